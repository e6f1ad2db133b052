//! The workspace, and how its programs and libraries add to and override the bundled ones.

use crate::project::bundle;
use crate::project::home::Home;
use crate::project::manifest::{Library, Program};
use crate::support::error::{At, Error, Result};
use crate::support::values::TomlFile;
use crate::support::{files, limits, text};
use serde::Deserialize;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

const MANIFEST: &str = "program.toml";
const DEFAULT_PROGRAM: &str = "test-armcl-opencl";

/// `armbench.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    default_program: Option<String>,
    results_dir: Option<PathBuf>,
}

#[derive(Debug)]
pub(crate) struct Workspace {
    pub root: PathBuf,
    pub current_folder: PathBuf,
    pub home: Home,
    settings: Settings,
}

/// Where a program's manifest is.
#[derive(Debug, Clone, PartialEq)]
struct Place {
    name: String,
    folder: PathBuf,
    bundled: Option<&'static str>,
}

impl Workspace {
    pub(crate) fn find() -> Result<Self> {
        let current_folder = std::env::current_dir().at("read", "the current folder")?;
        let marked = current_folder
            .ancestors()
            .find(|folder| folder.join("armbench.toml").is_file());
        let settings = match marked {
            Some(root) => TomlFile::read(&root.join("armbench.toml"))?.parse()?,
            None => Settings::default(),
        };
        let above_programs = || {
            current_folder
                .ancestors()
                .find(|folder| holds_programs(folder))?
                .parent()
        };
        let root = marked
            .or_else(above_programs)
            .unwrap_or(&current_folder)
            .to_owned();
        Ok(Self {
            root,
            current_folder,
            home: Home::from_environment()?,
            settings,
        })
    }

    pub(crate) fn results_folder(&self) -> PathBuf {
        // The unpacked programs move with each release; results made from there must not.
        let is_unpacked = fs::canonicalize(self.home.unpacked())
            .is_ok_and(|folder| self.root.starts_with(folder));
        let root = if is_unpacked {
            &self.home.data
        } else {
            &self.root
        };
        root.join(
            self.settings
                .results_dir
                .as_deref()
                .unwrap_or(Path::new("results")),
        )
    }

    pub(crate) fn program_names(&self) -> BTreeSet<String> {
        let own = programs_in(&self.root.join("programs"));
        bundle::between("programs/", "/program.toml")
            .map(|(name, _)| name.into())
            .chain(own)
            .collect()
    }

    pub(crate) fn library_names(&self) -> BTreeSet<String> {
        let own = files::names_in(&self.root.join("meta/libraries"), ".toml");
        bundle::between("meta/libraries/", ".toml")
            .map(|(name, _)| name.into())
            .chain(own)
            .collect()
    }

    /// `wanted` is a name, `program:NAME` or a folder.
    pub(crate) fn program(&self, wanted: Option<&str>) -> Result<Program> {
        self.load(&self.locate(wanted)?, 0)
    }

    /// Works on a program whose manifest is broken, too.
    pub(crate) fn program_folder(&self, wanted: Option<&str>) -> Result<PathBuf> {
        let place = self.locate(wanted)?;
        if place.bundled.is_some() {
            bundle::unpack(&self.home)?;
        }
        Ok(place.folder)
    }

    pub(crate) fn finds(&self, name: &str, folder: &Path) -> bool {
        self.own(name)
            .or_else(|| self.bundled(name))
            .is_some_and(|place| place.folder == folder)
    }

    pub(crate) fn library(&self, name: &str) -> Result<Library> {
        let relative = format!("meta/libraries/{name}.toml");
        let own = self.root.join(&relative);
        let file = match bundle::file(&relative) {
            _ if text::is_plain_name(name) && own.is_file() => TomlFile::read(&own)?,
            Some(text) => TomlFile::bundled(&relative, text),
            None => {
                let hint = text::suggest(name, self.library_names().iter().map(String::as_str));
                return Err(Error::usage(format!("there is no library `{name}`")).help(hint));
            }
        };
        Library::parse(name, &file)
    }

    fn locate(&self, wanted: Option<&str>) -> Result<Place> {
        let Some(wanted) = wanted else {
            // `tmp/` counts as the program's folder, since CK users work there.
            let mut near =
                self.current_folder
                    .ancestors()
                    .take(if self.current_folder.ends_with("tmp") {
                        2
                    } else {
                        1
                    });
            return match near.find_map(in_folder) {
                Some(place) => Ok(place),
                None => self.locate(Some(
                    self.settings
                        .default_program
                        .as_deref()
                        .unwrap_or(DEFAULT_PROGRAM),
                )),
            };
        };
        let name = wanted.strip_prefix("program:").unwrap_or(wanted);
        let path = self.current_folder.join(wanted);
        let folder = if path.ends_with(MANIFEST) {
            path.parent().unwrap_or(&path)
        } else {
            &path
        };
        self.own(name)
            .or_else(|| self.bundled(name))
            .or_else(|| in_folder(folder))
            .ok_or_else(|| {
                if folder.is_dir() {
                    return Error::usage(format!("there is no {MANIFEST} in {wanted}"))
                        .help("`armbench list` shows the programs");
                }
                let hint = text::suggest(name, self.program_names().iter().map(String::as_str));
                Error::usage(format!("there is no program `{name}`")).help(hint)
            })
    }

    fn own(&self, name: &str) -> Option<Place> {
        let place = in_folder(&self.root.join("programs").join(name))
            .filter(|_| !name.contains('/') && !name.starts_with('.'))?;
        Some(Place {
            name: name.into(),
            ..place
        })
    }

    fn bundled(&self, name: &str) -> Option<Place> {
        let text = bundle::file(&format!("programs/{name}/{MANIFEST}"))?;
        Some(Place {
            name: name.into(),
            folder: bundle::program_folder(&self.home, name),
            bundled: Some(text),
        })
    }

    fn load(&self, place: &Place, depth: usize) -> Result<Program> {
        let file = match place.bundled {
            Some(text) => TomlFile::bundled(&format!("programs/{}/{MANIFEST}", place.name), text),
            None => TomlFile::read(&place.folder.join(MANIFEST))?,
        };
        let parent = |name: &str| {
            if depth >= limits::EXTENDS_DEPTH {
                return Err(Error::usage(format!(
                    "`{}` extends itself, through `{name}`, or more than {depth} others",
                    place.name
                )));
            }
            // A program may extend the bundled one that it overrides.
            let found = self
                .own(name)
                .filter(|own| own != place)
                .or_else(|| self.bundled(name));
            found
                .map(|parent| self.load(&parent, depth + 1))
                .transpose()
        };
        let mut program = Program::parse(
            &place.name,
            &place.folder,
            &file,
            &parent,
            &self.library_names(),
        )?;
        program.is_bundled = place.bundled.is_some();
        Ok(program)
    }
}

fn in_folder(folder: &Path) -> Option<Place> {
    let folder = fs::canonicalize(folder)
        .ok()
        .filter(|folder| folder.join(MANIFEST).is_file())?;
    Some(Place {
        name: folder.file_name()?.to_string_lossy().into(),
        folder,
        bundled: None,
    })
}

/// A `programs` folder that has nothing to do with us does not make a workspace.
fn holds_programs(folder: &Path) -> bool {
    folder.ends_with("programs") && programs_in(folder).next().is_some()
}

fn programs_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.path().join(MANIFEST).is_file())
        .filter_map(|entry| entry.file_name().into_string().ok())
}
