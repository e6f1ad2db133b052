//! What an instance's files say about it: its version, its features and the options that it takes.

use super::Instance;
use super::prebuilt::{self, EmbeddedBuildInfo};
use crate::project::manifest::{Feature, Library};
use crate::project::platform::Platform;
use crate::support::error::{Error, Result};
use crate::support::values::Variables;
use crate::support::{files, text};
use regex::Match;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// An instance whose folder has been checked and read, with its library.
#[derive(Debug)]
pub(crate) struct InstanceTree<'a> {
    pub instance: &'a Instance,
    pub library: &'a Library,
    pub version: Option<String>,
    /// A prebuilt folder may come without its source.
    pub has_source: bool,
    /// The options that a prebuilt library says it was built with.
    pub built_options: Variables,
    /// The commit that a prebuilt library says it was built from.
    pub built_revision: Option<String>,
    /// What its builds are for, if not this machine.
    pub platform: Option<Platform>,
}

impl<'a> InstanceTree<'a> {
    /// Fails unless the instance's folder is what its kind calls for.
    pub(crate) fn open(instance: &'a Instance, library: &'a Library) -> Result<Self> {
        check_folder_exists(instance)?;
        if instance.is_installed() {
            check_may_be_installed(library)?;
        } else if instance.is_prebuilt() {
            check_has_build(instance, library)?;
        } else {
            check_can_be_built(instance, library)?;
        }

        // Which copy is installed shows only when it runs, and on which machine.
        let version =
            version_in_source(&instance.path, library).filter(|_| !instance.is_installed());
        let has_all_markers = missing_marker(&instance.path, library).is_none();
        let mut tree = Self {
            instance,
            library,
            has_source: has_all_markers || version.is_some(),
            version,
            built_options: Variables::new(),
            built_revision: None,
            platform: None,
        };

        // The built files outrank the source beside them, which may have moved on.
        if instance.is_prebuilt()
            && let Some(built) = EmbeddedBuildInfo::read(instance, library)
        {
            tree.version = built.version.or(tree.version);
            tree.built_revision = built.revision;
            tree.built_options = built.options;
        } else if instance.is_prebuilt() {
            tree.built_options = tree.presumed_options();
        }
        Ok(tree)
    }

    /// The path in a prebuilt folder's build of the executable called `name`, or `PREFIX_name`.
    pub(crate) fn search_executable(&self, name: &str) -> Result<String> {
        prebuilt::find_executable(self.instance, self.library, name)
    }

    /// Where a prebuilt folder has the executable that a build would put at `target`.
    pub(crate) fn locate_executable(&self, target: &str) -> Option<String> {
        prebuilt::locate_executable(self.instance, self.library, target)
    }

    /// Whether the tree has one of its library's `features`.
    /// `None` when neither the source nor a released version number is there to tell.
    pub(crate) fn has_feature(&self, name: &str) -> Option<bool> {
        let feature = self.library.features.get(name)?;
        let by_file = self.has_file_of(feature);
        let by_version = self.has_version_of(feature);

        if by_file == Some(true) {
            return Some(true);
        }
        if by_version.is_some() {
            return by_version;
        }
        // Without the source, a missing file proves nothing.
        if self.has_source { by_file } else { None }
    }

    /// Whether the tree has the feature's file, with the text it asks for. `None` if it names no
    /// file.
    fn has_file_of(&self, feature: &Feature) -> Option<bool> {
        let path = self.instance.path.join(feature.file.as_ref()?);
        Some(match &feature.contains {
            Some(wanted) => read_lossy(&path).is_some_and(|text| text.contains(wanted)),
            None => path.exists(),
        })
    }

    /// Whether the tree is at least the version that brought the feature. `None` if the feature
    /// names no version, or the tree is not a release.
    fn has_version_of(&self, feature: &Feature) -> Option<bool> {
        is_at_least(self.version.as_ref()?, feature.since.as_ref()?)
    }

    /// Fails if the tree's build files declare options, and `key` is not among them. Old versions
    /// of a library would silently ignore it.
    pub(crate) fn check_option(&self, key: &str) -> Result<()> {
        let declared = self.declared_options();
        if declared.is_empty() || declared.contains(key) {
            return Ok(());
        }

        let library = &self.library.name;
        let version = self.version.as_deref().unwrap_or("here");
        let message = format!("{library} {version} has no build option `{key}`");
        let hint = text::suggest(key, declared.iter().map(String::as_str));
        Err(Error::usage(message).help(hint))
    }

    /// The names of the options that the tree's build files declare. Empty if that is not known.
    fn declared_options(&self) -> BTreeSet<String> {
        let mut declared = BTreeSet::new();
        let Some(search) = &self.library.declared_options else {
            return declared;
        };
        for file in &search.files {
            if let Some(text) = read_lossy(&self.instance.path.join(file)) {
                declared.extend(search.regex.values(&text).map(String::from));
            }
        }
        declared
    }
}

fn check_folder_exists(instance: &Instance) -> Result<()> {
    if instance.path.is_dir() {
        return Ok(());
    }
    let name = &instance.name;
    let path = instance.path.display();
    let message = format!("the folder of instance `{name}` is gone: {path}");
    let help = format!("put it back, or `armbench instance remove {name}`");
    Err(Error::usage(message).help(help))
}

fn check_may_be_installed(library: &Library) -> Result<()> {
    if library.may_be_installed {
        return Ok(());
    }
    let error = Error::usage(format!("armbench needs the folder of {}", library.name));
    Err(error.help("name it with --source or --prebuilt"))
}

fn check_has_build(instance: &Instance, library: &Library) -> Result<()> {
    if prebuilt::build_folder(instance, library).is_some() {
        return Ok(());
    }
    let message = format!("{} has no build/ folder", instance.path.display());
    let help = "--prebuilt takes the folder that holds build/; use --source to have it built";
    Err(Error::usage(message).help(help))
}

fn check_can_be_built(instance: &Instance, library: &Library) -> Result<()> {
    let name = &library.name;
    if library.build.is_none() {
        let error = Error::usage(format!("armbench does not build {name}"));
        return Err(error.help("build it yourself, and add its folder with --prebuilt"));
    }
    if let Some(marker) = missing_marker(&instance.path, library) {
        let path = instance.path.display();
        let message = format!("{path} is not a source tree of {name}: it has no {marker}");
        return Err(Error::usage(message).help("name the top folder of the source"));
    }
    Ok(())
}

/// A file that every source tree of the library has, and `folder` lacks.
fn missing_marker<'a>(folder: &Path, library: &'a Library) -> Option<&'a String> {
    let mut markers = library.markers.iter();
    markers.find(|marker| !folder.join(marker).exists())
}

fn version_in_source(folder: &Path, library: &Library) -> Option<String> {
    let search = library.version.as_ref()?;
    let mut paths = search
        .files
        .iter()
        .flat_map(|glob| files::matching(folder, glob));
    paths.find_map(|path| {
        let text = read_lossy(&path)?;
        let groups = search.regex.captures(&text)?;
        if groups.name("major").is_none() {
            return search.regex.first_value(&text).map(String::from);
        }
        let parts = ["major", "minor", "patch"].map(|name| groups.name(name));
        let parts: Vec<&str> = parts.iter().flatten().map(Match::as_str).collect();
        Some(parts.join("."))
    })
}

/// Whether `version` is `minimum` or later. `None` unless `version` is a release's: a development
/// checkout calls itself v0.0.
fn is_at_least(version: &str, minimum: &str) -> Option<bool> {
    let version = version_numbers(version);
    let major = *version.first()?;
    if major == 0 {
        return None;
    }
    Some(version >= version_numbers(minimum))
}

/// Turns `v24.08` into `[24, 8]`.
fn version_numbers(version: &str) -> Vec<u32> {
    version
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|part| part.parse().ok())
        .collect()
}

fn read_lossy(path: &Path) -> Option<String> {
    let bytes = fs::read(path).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::is_at_least;

    #[test]
    fn versions_are_compared_by_their_numbers() {
        assert_eq!(is_at_least("v18.08", "18.08"), Some(true));
        assert_eq!(is_at_least("v18.11", "18.8"), Some(true));
        assert_eq!(is_at_least("v18.05", "18.08"), Some(false));
    }

    #[test]
    fn a_development_version_tells_nothing() {
        assert_eq!(is_at_least("v0.0-unreleased", "18.08"), None);
        assert_eq!(is_at_least("main", "18.08"), None);
    }
}
