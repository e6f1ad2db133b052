//! `meta/libraries/NAME.toml`: how to recognise, version and build a source tree.
//!
//! The doc comments of these types and their fields are published in the JSON Schema.

use super::names::{self, VariableName};
use super::scope::TemplateScope;
use super::{BUILD_DIR, Recipe, SOURCE_DIR};
use crate::parse::Symptom;
use crate::project::platform::System;
use crate::record::KeptFile;
use crate::support::error::Result;
use crate::support::values::{Pattern, TomlFile, Variables, Word};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

// What is true of every instance of a library.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Library {
    #[serde(skip)]
    pub name: String,
    // `None` if it is bundled.
    #[serde(skip)]
    pub manifest: Option<KeptFile>,
    #[serde(default)]
    pub description: String,
    /// Built-in knowledge of the library's arguments and output.
    pub adapter: Option<Adapter>,
    /// Files that every source tree has.
    #[serde(default)]
    pub markers: Vec<String>,
    pub version: Option<Search>,
    /// What a built file says about itself, in the groups `version`, `options` and `revision`.
    pub built: Option<Search>,
    /// Where the tree declares its build options.
    pub declared_options: Option<Search>,
    #[serde(default)]
    pub features: IndexMap<String, Feature>,
    #[serde(default)]
    pub options: Vec<OptionRule>,
    /// Options that `--env` sets through their upper-case name.
    #[serde(default)]
    pub variables: Vec<String>,
    /// The option that takes a target's `--toolchain`.
    pub toolchain_option: Option<String>,
    /// The option that takes the compilers' own prefix, where the other tools have another, as in Android's NDK.
    pub compiler_option: Option<String>,
    /// With this feature, the build folder must lie under the tree's own `build/`.
    pub builds_in_tree_if: Option<String>,
    /// Where a prebuilt tree keeps its files: the first of these that exists. By default `build`.
    #[serde(default)]
    pub prebuilt_folders: Vec<String>,
    /// Whether an executable is searched for by name anywhere in the build.
    #[serde(default)]
    pub searches_executables: bool,
    /// Where else a prebuilt instance may have an executable, as an installation has it in `bin`.
    #[serde(default)]
    pub executable_folders: Vec<String>,
    /// The folders of the build, besides its top, that have shared libraries.
    #[serde(default)]
    pub loader_folders: Vec<String>,
    /// Globs for the library's own files in a prebuilt folder that holds others' too. A change to them makes it another build.
    #[serde(default)]
    pub own_files: Vec<String>,
    /// Whether `instance add --installed` can take it from the machine that runs.
    #[serde(default)]
    pub may_be_installed: bool,
    /// Without one, the library has only prebuilt instances.
    pub build: Option<Recipe>,
    #[serde(default)]
    pub symptoms: Vec<Symptom>,
}

impl Library {
    pub(crate) fn parse(name: &str, file: &TomlFile) -> Result<Self> {
        let mut library: Self = file.parse()?;
        library.name = name.into();

        if let Some(recipe) = &mut library.build {
            let scope = TemplateScope::default().with_built_ins(&[SOURCE_DIR, BUILD_DIR]);
            recipe.complete(file, &scope)?;
        }
        Ok(library)
    }
}

// A library that has code of its own in `plan::adapter`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Adapter {
    Armcl,
}

// A regex, and the files of a tree to try it on, in order. Those of a `version` may be globs.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Search {
    pub files: Vec<String>,
    pub regex: Pattern,
}

/// A tree has a feature when it has the file (with the text), or is at least the version.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Feature {
    pub file: Option<String>,
    pub contains: Option<String>,
    pub since: Option<String>,
}

/// Build options, and when they apply. Those with a `word_size` win over an instance's own.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OptionRule {
    #[serde(default)]
    pub machines: Vec<String>,
    pub feature: Option<String>,
    pub word_size: Option<u8>,
    /// Whether the rule is for builds that another kind of machine runs.
    pub cross: Option<bool>,
    pub system: Option<System>,
    /// Whether it says what a prebuilt folder was built with, if that does not tell by itself.
    #[serde(default)]
    pub prebuilt: bool,
    #[serde(deserialize_with = "names::variables")]
    #[schemars(with = "IndexMap<VariableName, Word>")]
    pub set: Variables,
}
