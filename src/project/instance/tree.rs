//! What an instance's files say about it: version, features and build options.

use super::{Instance, Kind};
use crate::project::home::Home;
use crate::project::manifest::Library;
use crate::project::platform::{Platform, System};
use crate::support::error::{Error, Result};
use crate::support::text::{self, pattern};
use crate::support::values::Variables;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Debug)]
pub(crate) struct Tree<'a> {
    pub instance: &'a Instance,
    pub library: &'a Library,
    pub version: Option<String>,
    /// A prebuilt folder may come without its source.
    pub has_source: bool,
    /// Read from a prebuilt library.
    pub built_options: Variables,
    pub built_revision: Option<String>,
    /// What its builds are for, if not this machine.
    pub platform: Option<Platform>,
}

impl<'a> Tree<'a> {
    pub(crate) fn open(instance: &'a Instance, library: &'a Library) -> Result<Self> {
        let path = &instance.path;
        if !path.is_dir() {
            let error = Error::usage(format!(
                "the folder of instance `{}` is gone: {}",
                instance.name,
                path.display()
            ));
            return Err(error.help(format!(
                "put it back, or `armbench instance remove {}`",
                instance.name
            )));
        }
        let missing = library
            .markers
            .iter()
            .find(|marker| !path.join(marker).exists());
        let in_source = library.version.as_ref().and_then(|search| {
            search.files.iter().find_map(|file| {
                Some(
                    search
                        .regex
                        .first_value(&read(&path.join(file))?)?
                        .to_owned(),
                )
            })
        });
        let mut tree = Self {
            instance,
            library,
            has_source: missing.is_none() || in_source.is_some(),
            version: in_source,
            built_options: Variables::new(),
            built_revision: None,
            platform: None,
        };
        match (instance.kind, missing) {
            (Kind::Prebuilt, _) if tree.prebuilt_folder().is_none() => {
                let error = Error::usage(format!("{} has no build/ folder", path.display()));
                return Err(error.help(
                    "--prebuilt takes the folder that holds build/; use --source to have it built",
                ));
            }
            (Kind::Prebuilt, _) => tree.read_built_library(),
            _ if library.build.is_none() => {
                return Err(
                    Error::usage(format!("armbench does not build {}", library.name))
                        .help("build it yourself, and add its folder with --prebuilt"),
                );
            }
            (_, Some(marker)) => {
                let error = Error::usage(format!(
                    "{} is not a source tree of {}: it has no {marker}",
                    path.display(),
                    library.name
                ));
                return Err(error.help("name the top folder of the source"));
            }
            (_, None) => {}
        }
        Ok(tree)
    }

    fn prebuilt_folder(&self) -> Option<PathBuf> {
        let named = &self.library.prebuilt_folders;
        let names = named
            .iter()
            .map(String::as_str)
            .chain(named.is_empty().then_some("build"));
        names
            .map(|name| {
                self.instance
                    .path
                    .join(name)
                    .components()
                    .collect::<PathBuf>()
            })
            .find(|folder| folder.is_dir())
    }

    /// The path in the build of the executable called `name`, or `something_name`.
    pub(crate) fn search_executable(&self, name: &str) -> Result<String> {
        let top = self.prebuilt_folder().unwrap_or_default();
        let files = walkdir::WalkDir::new(&top)
            .max_depth(6)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        let is_executable = |path: &Path| {
            path.metadata().is_ok_and(|metadata| {
                metadata.is_file() && std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 != 0
            })
        };
        let found: Vec<String> = files
            .filter(|entry| is_executable(entry.path()))
            .filter_map(|entry| Some(entry.path().strip_prefix(&top).ok()?.to_str()?.into()))
            .collect();
        let names = || {
            found
                .iter()
                .map(|path| (path.rsplit('/').next().unwrap_or_default(), path))
        };
        let best = names()
            .find(|(own, _)| *own == name)
            .or_else(|| names().find(|(own, _)| own.ends_with(&format!("_{name}"))));
        let absent = || {
            Error::usage(format!(
                "instance `{}` has no executable {name}",
                self.instance.name
            ))
            .help(text::suggest(name, names().map(|(own, _)| own).take(100)))
        };
        best.map(|(_, path)| path.clone()).ok_or_else(absent)
    }

    /// The built files outrank the source beside them, which may have moved on.
    fn read_built_library(&mut self) {
        let Some(search) = &self.library.built else {
            return;
        };
        let Ok(regex) = regex::bytes::Regex::new(search.regex.as_str()) else {
            return;
        };
        for bytes in search
            .files
            .iter()
            .filter_map(|file| fs::read(self.instance.path.join("build").join(file)).ok())
        {
            let Some(found) = regex.captures(&bytes) else {
                continue;
            };
            let group = |name: &str| {
                found
                    .name(name)
                    .map(|text| String::from_utf8_lossy(text.as_bytes()).into_owned())
            };
            self.version = group("version").or(self.version.take());
            self.built_revision = group("revision");
            let options = group("options").unwrap_or_default();
            let pairs = pattern!(r"'(\w+)': '([^']*)'").captures_iter(&options);
            self.built_options = pairs
                .map(|pair| (pair[1].to_owned(), pair[2].to_owned()))
                .collect();
            return;
        }
    }

    /// `None` when neither the source nor a released version number is there to tell.
    pub(crate) fn has(&self, feature: &str) -> Option<bool> {
        let feature = self.library.features.get(feature)?;
        let in_file = feature
            .file
            .as_ref()
            .map(|file| self.instance.path.join(file))
            .map(|path| match &feature.contains {
                Some(wanted) => read(&path).is_some_and(|text| text.contains(wanted)),
                None => path.exists(),
            });
        let version = self
            .version
            .as_deref()
            .map(numbers)
            .filter(|numbers| numbers.first().is_some_and(|major| *major > 0));
        let by_version = feature
            .since
            .as_deref()
            .zip(version)
            .map(|(since, version)| version >= numbers(since));
        match (in_file, by_version) {
            (Some(true), _) | (_, Some(true)) => Some(true),
            (Some(false), None) if !self.has_source => None,
            _ => in_file.or(by_version),
        }
    }

    /// The library's defaults for the platform, then the instance's own, then what `word_size` calls for.
    pub(crate) fn options(&self, word_size: Option<u8>) -> Variables {
        if self.instance.kind == Kind::Prebuilt {
            return self.built_options.clone();
        }
        let (arch, system) = self
            .platform
            .as_ref()
            .map_or((std::env::consts::ARCH, System::Glibc), |platform| {
                (&platform.arch, platform.system)
            });
        let cross = self
            .platform
            .as_ref()
            .filter(|platform| platform.is_cross());
        let toolchain = self
            .library
            .toolchain_option
            .clone()
            .zip(cross.and_then(|platform| platform.toolchain.clone()));
        let rules = |word_size: Option<u8>| {
            let applies = self.library.options.iter().filter(move |rule| {
                rule.word_size == word_size
                    && (rule.machines.is_empty()
                        || rule.machines.iter().any(|machine| machine == arch))
                    && rule.cross.is_none_or(|wanted| wanted == cross.is_some())
                    && rule.system.is_none_or(|wanted| wanted == system)
                    && rule
                        .feature
                        .as_ref()
                        .is_none_or(|feature| self.has(feature) == Some(true))
            });
            applies.flat_map(|rule| rule.set.clone())
        };
        let forced = word_size.into_iter().flat_map(|size| rules(Some(size)));
        rules(None)
            .chain(toolchain)
            .chain(self.instance.options.clone())
            .chain(forced)
            .collect()
    }

    /// Builds for another platform or word size have their own folder, so that switching costs no rebuild.
    pub(crate) fn build_folder(&self, home: &Home, word_size: Option<u8>) -> PathBuf {
        if self.instance.kind == Kind::Prebuilt {
            return self.prebuilt_folder().unwrap_or_default();
        }
        let suffix = word_size
            .filter(|_| self.options(word_size) != self.options(None))
            .map(|size| format!("-{size}"));
        let suffix = self
            .platform
            .iter()
            .filter(|platform| platform.is_cross())
            .map(Platform::suffix)
            .chain(suffix)
            .collect::<String>();
        if self.builds_in_tree() {
            return self
                .instance
                .path
                .join("build")
                .join(format!("armbench-{}{suffix}", self.instance.name));
        }
        home.instance_builds(&self.instance.name)
            .join(format!("build{suffix}"))
    }

    /// The build folders that armbench has made for it.
    pub(crate) fn own_builds(&self, home: &Home) -> Vec<PathBuf> {
        let native = [None, Some(32)].map(|size| self.build_folder(home, size));
        // Builds for targets lie beside those, with the architecture after the name.
        let with_targets = native.iter().flat_map(|folder| {
            ["", "-aarch64", "-arm", "-x86_64"]
                .map(|arch| PathBuf::from(format!("{}{arch}", folder.display())))
        });
        let made =
            with_targets.filter(|folder| self.instance.kind != Kind::Prebuilt && folder.exists());
        Vec::from_iter(made.collect::<BTreeSet<_>>())
    }

    pub(crate) fn builds_in_tree(&self) -> bool {
        self.library
            .builds_in_tree_if
            .as_ref()
            .is_some_and(|feature| self.has(feature) == Some(true))
    }

    /// Old versions of a build ignore an option that they do not know, so it is checked here.
    pub(crate) fn check_option(&self, key: &str) -> Result<()> {
        let Some(search) = &self.library.declared_options else {
            return Ok(());
        };
        let texts: Vec<String> = search
            .files
            .iter()
            .filter_map(|file| read(&self.instance.path.join(file)))
            .collect();
        let declared: BTreeSet<&str> = texts
            .iter()
            .flat_map(|text| search.regex.values(text))
            .collect();
        if declared.is_empty() || declared.contains(key) {
            return Ok(());
        }
        let version = self.version.as_deref().unwrap_or("here");
        Err(Error::usage(format!(
            "{} {version} has no build option `{key}`",
            self.library.name
        ))
        .help(text::suggest(key, declared)))
    }
}

fn read(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}

fn numbers(version: &str) -> Vec<u32> {
    version
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|part| part.parse().ok())
        .collect()
}
