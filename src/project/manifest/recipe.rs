//! The `[build]` table of a library or a program.

use super::names::{self, VariableName};
use super::scope::TemplateScope;
use crate::support::error::Result;
use crate::support::values::{Pattern, TomlFile, Variables, Word};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

/// The variables that armbench sets for a recipe's templates.
pub(crate) mod recipe_variable {
    /// How many compilers may run at once.
    pub(crate) const JOBS: &str = "JOBS";

    /// The build folder as the build's own option takes it: in the tree's `build/`, just its name.
    pub(crate) const BUILD_DIR_OPTION: &str = "BUILD_DIR_OPTION";

    /// The list of build options, each spelled as the recipe's `option` says.
    pub(crate) const OPTIONS: &str = "OPTIONS";

    /// The list of files to build, with their full paths.
    pub(crate) const TARGETS: &str = "TARGETS";

    /// The list of files to build, relative to the build folder.
    pub(crate) const TARGET_NAMES: &str = "TARGET_NAMES";

    /// In `option`: the option's name.
    pub(crate) const KEY: &str = "KEY";

    /// In `option`: the option's value.
    pub(crate) const VALUE: &str = "VALUE";
}

// How to build a tree with its own build system.
// The doc comments of its fields are published in the JSON Schema.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Recipe {
    /// Argument lists, run in order in the source folder.
    #[schemars(with = "Vec<Vec<String>>")]
    pub commands: Spanned<Vec<Vec<Spanned<String>>>>,
    /// Prints the steps that a build would take; counting them gives the progress bar its length.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub dry_run: Vec<Spanned<String>>,
    /// Matches the one line that each step prints.
    pub step: Option<Pattern>,
    /// How one option is spelled, from `${KEY}` and `${VALUE}`.
    #[schemars(with = "Option<String>")]
    pub option: Option<Spanned<String>>,
    /// Finds the compiler's command in the build log.
    pub compiler: Option<Pattern>,
    /// Variables of the user's environment that change the build, with their defaults.
    #[serde(default, deserialize_with = "names::variables")]
    #[schemars(with = "IndexMap<VariableName, Word>")]
    pub environment: Variables,
    /// Other defaults for those variables, when this machine builds for a target.
    #[serde(default, deserialize_with = "names::variables")]
    #[schemars(with = "IndexMap<VariableName, Word>")]
    pub for_targets: Variables,
    /// Programs that must be on PATH, each with how to get it.
    #[serde(default)]
    pub needs: Variables,
    /// Globs for files in the source folder that do not affect the build.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub ignore: Vec<Spanned<String>>,
    /// Files of the library's build that this one links to; they are built first.
    #[serde(default)]
    pub library_files: Vec<String>,
    pub megabytes_per_job: Option<u64>,
}

impl Recipe {
    pub(crate) fn ignore_globs(&self) -> impl Iterator<Item = String> {
        self.ignore.iter().map(|glob| glob.get_ref().clone())
    }

    /// `outer_scope` has the variables of the program or library that the recipe belongs to.
    pub(super) fn check(&self, file: &TomlFile, outer_scope: &TemplateScope<'_>) -> Result<()> {
        self.check_has_commands(file)?;
        self.check_templates(file, outer_scope)?;
        self.check_globs(file)
    }

    fn check_has_commands(&self, file: &TomlFile) -> Result<()> {
        let commands = self.commands.get_ref();
        if commands.is_empty() || commands.iter().any(Vec::is_empty) {
            let message = "a build needs commands, and each needs a program";
            let help = r#"for example: commands = [["make", "-j${JOBS}"]]"#;
            return Err(file.error(self.commands.span(), message).help(help));
        }
        Ok(())
    }

    fn check_templates(&self, file: &TomlFile, outer_scope: &TemplateScope<'_>) -> Result<()> {
        use recipe_variable::{BUILD_DIR_OPTION, JOBS, KEY, OPTIONS, TARGET_NAMES, TARGETS, VALUE};

        let command_scope = outer_scope
            .clone()
            .with_variables(&self.environment)
            .with_built_ins(&[JOBS, BUILD_DIR_OPTION, OPTIONS, TARGETS, TARGET_NAMES]);
        let words = self.commands.get_ref().iter().flatten();
        command_scope.check(file, words.chain(&self.dry_run))?;

        let option_scope = TemplateScope::default().with_built_ins(&[KEY, VALUE]);
        option_scope.check(file, &self.option)
    }

    fn check_globs(&self, file: &TomlFile) -> Result<()> {
        for glob in &self.ignore {
            if let Err(error) = glob::Pattern::new(glob.get_ref()) {
                return Err(file.error(glob.span(), format!("bad glob: {}", error.msg)));
            }
        }
        Ok(())
    }
}
