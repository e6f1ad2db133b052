//! The options that an instance is built with, and the folders that it is built in.
//!
//! A `word_size` is a program's demand for a 32-bit or a 64-bit build; `None` makes no demand.

use super::{Instance, InstanceTree, Instances, prebuilt};
use crate::project::home::Home;
use crate::project::manifest::OptionRule;
use crate::project::platform::{Platform, System};
use crate::support::files;
use crate::support::text::pattern;
use crate::support::values::Variables;
use std::path::{Path, PathBuf};

/// What stands before an instance's name in a build folder that lies in its tree.
const IN_TREE_PREFIX: &str = "armbench-";

impl InstanceTree<'_> {
    /// The options to build with. Each of these overrides those before it: the library's defaults
    /// for the platform, the platform's toolchain, the instance's own options, and what `word_size`
    /// calls for. A prebuilt instance has the options that it was built with.
    pub(crate) fn options(&self, word_size: Option<u8>) -> Variables {
        if self.instance.is_prebuilt() {
            return self.built_options.clone();
        }

        let mut options = self.options_from_rules(None);
        options.extend(self.toolchain_options());
        options.extend(self.instance.options.clone());
        if word_size.is_some() {
            options.extend(self.options_from_rules(word_size));
        }
        options
    }

    fn toolchain_options(&self) -> Variables {
        let mut options = Variables::new();
        let Some(platform) = self.cross_platform() else {
            return options;
        };
        let (Some(compilers), Some(tools)) = (&platform.toolchain, platform.tool_prefix()) else {
            return options;
        };
        if let Some(option) = &self.library.toolchain_option {
            options.insert(option.clone(), tools.clone());
        }
        if let Some(option) = &self.library.compiler_option
            && *compilers != tools
        {
            options.insert(option.clone(), compilers.clone());
        }
        options
    }

    /// What the library's rules say that a prebuilt folder was built with.
    pub(super) fn presumed_options(&self) -> Variables {
        let rules = self.library.options.iter();
        rules
            .filter(|rule| rule.prebuilt && self.meets_conditions_of(rule))
            .flat_map(|rule| rule.set.clone())
            .collect()
    }

    /// What the library's rules set, of those that have exactly this `word_size`.
    fn options_from_rules(&self, word_size: Option<u8>) -> Variables {
        self.library
            .options
            .iter()
            .filter(|rule| !rule.prebuilt && rule.word_size == word_size)
            .filter(|rule| self.meets_conditions_of(rule))
            .flat_map(|rule| rule.set.clone())
            .collect()
    }

    fn meets_conditions_of(&self, rule: &OptionRule) -> bool {
        let platform = self.platform.as_ref();
        let arch = platform.map_or(std::env::consts::ARCH, |platform| &platform.arch);
        let system = platform.map_or(System::Glibc, |platform| platform.system);
        let is_cross = self.cross_platform().is_some();

        let arch_fits = rule.machines.is_empty() || rule.machines.iter().any(|name| name == arch);
        arch_fits
            && rule.cross.is_none_or(|wanted| wanted == is_cross)
            && rule.system.is_none_or(|wanted| wanted == system)
            && rule
                .feature
                .as_ref()
                .is_none_or(|name| self.surely_has(name))
    }

    /// Where the instance's built files are, or will be.
    pub(crate) fn build_folder(&self, home: &Home, word_size: Option<u8>) -> PathBuf {
        let instance = self.instance;
        if instance.is_prebuilt() {
            return prebuilt::build_folder(instance, self.library).unwrap_or_default();
        }

        let suffix = self.folder_suffix(word_size);
        if self.builds_in_tree() {
            let name = format!("{IN_TREE_PREFIX}{}{suffix}", instance.name);
            instance.path.join("build").join(name)
        } else {
            let name = format!("build{suffix}");
            home.instance_builds(&instance.name).join(name)
        }
    }

    /// What ends the build folder's name, such as `-aarch64-32`. Another platform or word size has
    /// a folder of its own, so that switching costs no rebuild.
    fn folder_suffix(&self, word_size: Option<u8>) -> String {
        let mut suffix = String::new();
        if let Some(platform) = self.cross_platform() {
            suffix += &platform.folder_suffix();
        }
        if let Some(bits) = word_size
            && self.options(word_size) != self.options(None)
        {
            suffix += &format!("-{bits}");
        }
        suffix
    }

    /// Whether this version of the library can only build under its tree's own `build/`.
    pub(crate) fn builds_in_tree(&self) -> bool {
        let feature = self.library.builds_in_tree_if.as_ref();
        feature.is_some_and(|name| self.surely_has(name))
    }

    fn surely_has(&self, feature: &str) -> bool {
        self.has_feature(feature) == Some(true)
    }

    /// The platform, if building for it takes a cross compiler.
    fn cross_platform(&self) -> Option<&Platform> {
        self.platform
            .as_ref()
            .filter(|platform| platform.is_cross())
    }
}

impl Instance {
    /// The build folders that armbench has made inside the instance's tree, for any platform.
    pub(crate) fn builds_in_tree(&self, home: &Home) -> Vec<PathBuf> {
        if self.is_prebuilt() {
            return Vec::new();
        }
        // `armbench-a-32` is the folder of the instance `a-32`, if there is one, and not of `a`.
        let mut rivals = Instances::of(home).readable();
        rivals.retain(|other| other.path == self.path && other.name.len() > self.name.len());

        let mut folders = folders_in(&self.path.join("build"));
        folders.retain(|folder| {
            self.may_own(folder) && !rivals.iter().any(|rival| rival.may_own(folder))
        });
        folders
    }

    /// Whether a folder in the tree has the instance's name, and then a platform, a word size and a
    /// variant's mark.
    fn may_own(&self, folder: &Path) -> bool {
        let any_suffix = pattern!(concat!(
            r"^(?:-(?:aarch64|arm|x86_64|x86|riscv64)(?:-android)?(?:-[0-9a-f]{8})?)?",
            r"(?:-32|-64)?(?:-v[0-9a-f]{8})?$",
        ));
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let suffix = name.strip_prefix(&format!("{IN_TREE_PREFIX}{}", self.name));
        suffix.is_some_and(|suffix| any_suffix.is_match(suffix))
    }
}

impl Home {
    /// The build folders that the home holds for an instance, and for the programs built on it.
    pub(crate) fn build_folders_of(&self, instance: &str) -> Vec<PathBuf> {
        let top = self.instance_builds(instance);
        let of_programs = top.join("program-builds");
        let mut folders = folders_in(&top);
        folders.retain(|folder| *folder != of_programs && *folder != self.checkouts_of(instance));
        folders.extend(folders_in(&of_programs));
        folders
    }
}

/// Sorted, so that all processes lock them in one order.
fn folders_in(parent: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = files::entries_in(parent)
        .map(|entry| entry.path())
        .collect();
    paths.retain(|path| path.is_dir());
    paths.sort();
    paths
}
