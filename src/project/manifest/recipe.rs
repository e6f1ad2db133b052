//! The `[build]` table of a library or a program.

use super::{names, template};
use crate::support::error::Result;
use crate::support::values::{Pattern, TomlFile, Variables};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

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
    #[schemars(with = "indexmap::IndexMap<names::Name, crate::support::values::Word>")]
    pub environment: Variables,
    /// Other defaults for those variables, when this machine builds for a target.
    #[serde(default, deserialize_with = "names::variables")]
    #[schemars(with = "indexmap::IndexMap<names::Name, crate::support::values::Word>")]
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
    pub(super) fn check(&self, file: &TomlFile, variables: &template::Known<'_>) -> Result<()> {
        if self.commands.get_ref().is_empty() || self.commands.get_ref().iter().any(Vec::is_empty) {
            let error = file.error(
                self.commands.span(),
                "a build needs commands, and each needs a program",
            );
            return Err(error.help(r#"for example: commands = [["make", "-j${JOBS}"]]"#));
        }
        let mut known = variables.clone();
        known.extend(template::known(
            &[
                "JOBS",
                "BUILD_DIR_OPTION",
                "OPTIONS",
                "TARGETS",
                "TARGET_NAMES",
            ],
            &self.environment,
        ));
        template::check(
            file,
            self.commands
                .get_ref()
                .iter()
                .flatten()
                .chain(&self.dry_run),
            &known,
        )?;
        template::check(file, &self.option, &[("KEY", 0), ("VALUE", 0)].into())?;
        for glob in &self.ignore {
            glob::Pattern::new(glob.get_ref())
                .map_err(|error| file.error(glob.span(), format!("bad glob: {}", error.msg)))?;
        }
        Ok(())
    }
}
