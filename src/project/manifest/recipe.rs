//! The `[build]` table of a library or a program.

use super::names::{self, VariableName};
use super::scope::TemplateScope;
use super::template;
use crate::support::error::Result;
use crate::support::values::{Pattern, TomlFile, Variables, Word};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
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
    /// A bundled recipe that gives the keys which this one leaves out.
    #[serde(rename = "recipe")]
    base: Option<BundledRecipe>,
    /// Argument lists, run in order in the source folder.
    #[serde(default = "no_commands")]
    #[schemars(with = "Vec<Vec<String>>", default = "Vec::<String>::new")]
    pub commands: Spanned<Vec<Vec<Spanned<String>>>>,
    /// For the recipe `cmake`: the folder of the source that has the `CMakeLists.txt` to start from.
    #[schemars(with = "Option<String>")]
    folder: Option<Spanned<String>>,
    /// For the recipe `cmake`: the targets to build, in place of all.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    targets: Vec<Spanned<String>>,
    /// Whether the commands leave the executables among the sources. They are then copied to the build folder.
    #[serde(default)]
    in_source: bool,
    /// Prints the steps that a build would take; counting them gives the progress bar its length.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub dry_run: Vec<Spanned<String>>,
    /// Matches the one line that each step prints.
    pub step: Option<Pattern>,
    /// How one option is spelled, from `${KEY}` and `${VALUE}`.
    #[schemars(with = "Option<String>")]
    pub option: Option<Spanned<String>>,
    /// Build options, which may use variables. A library's `[[options]]` and an instance's own win over them.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, Word>")]
    pub options: IndexMap<String, Spanned<Word>>,
    /// Which changes the commands notice by themselves. After any other, the build folder is emptied.
    pub notices: Option<Notices>,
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
    #[serde(default)]
    pub hints: Vec<BuildHint>,
}

/// What to advise when a build fails with a known message.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct BuildHint {
    pub regex: Pattern,
    pub help: String,
}

// A recipe in `meta/recipes/`.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum BundledRecipe {
    #[serde(alias = "CMake")]
    Cmake,
    #[serde(alias = "Make")]
    Make,
    #[serde(alias = "Meson")]
    Meson,
}

impl BundledRecipe {
    fn load(self) -> Recipe {
        let text = match self {
            Self::Cmake => include_str!("../../../meta/recipes/cmake.toml"),
            Self::Make => include_str!("../../../meta/recipes/make.toml"),
            Self::Meson => include_str!("../../../meta/recipes/meson.toml"),
        };
        toml::from_str(text).expect("the tests build with each bundled recipe")
    }
}

/// Which changes a build tool notices by itself, from the fewest to the most.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Notices {
    Nothing,
    /// An edit of a file that is compiled on its own, and is included by no other.
    CompiledFiles,
    /// An edit of any source file, headers too.
    Edits,
    /// Edits, options, flags and the compiler.
    Everything,
}

/// The default for `commands`. The key may be left out, since `recipe` can give it.
fn no_commands() -> Spanned<Vec<Vec<Spanned<String>>>> {
    Spanned::new(0..0, Vec::new())
}

impl Recipe {
    pub(crate) fn ignore_globs(&self) -> impl Iterator<Item = String> {
        self.ignore.iter().map(|glob| glob.get_ref().clone())
    }

    /// Whether `${variable}` occurs in any of the commands.
    pub(crate) fn uses(&self, variable: &str) -> bool {
        let mut words = self.commands.get_ref().iter().flatten();
        words.any(|word| template::uses(word.get_ref(), variable))
    }

    /// Fills in what the bundled recipe gives, and checks the whole. `outer_scope` has the
    /// variables of the program or library that the recipe belongs to.
    pub(super) fn complete(
        &mut self,
        file: &TomlFile,
        outer_scope: &TemplateScope<'_>,
    ) -> Result<()> {
        let is_plain_cmake =
            matches!(self.base, Some(BundledRecipe::Cmake)) && self.commands.get_ref().is_empty();
        if let Some(bundled) = self.base {
            self.inherit(bundled.load());
        }
        if is_plain_cmake {
            self.aim_cmake();
        } else if let Some(word) = self.folder.iter().chain(&self.targets).next() {
            let message = "`folder` and `targets` go with recipe = \"cmake\" and its own commands";
            return Err(file.error(word.span(), message));
        }
        self.check_has_commands(file)?;
        if self.in_source {
            let copy = ["cp", "--parents", "--", "${TARGET_NAMES}", "${BUILD_DIR}"];
            let words = copy.map(|word| Spanned::new(0..0, word.into()));
            self.commands.get_mut().push(words.into());
        }
        self.check_templates(file, outer_scope)?;
        self.check_globs(file)
    }

    fn inherit(&mut self, mut base: Self) {
        if self.commands.get_ref().is_empty() {
            self.commands = base.commands;
        }
        self.option = self.option.take().or(base.option);
        self.step = self.step.take().or(base.step);

        base.environment.append(&mut self.environment);
        self.environment = base.environment;
        base.needs.append(&mut self.needs);
        self.needs = base.needs;
    }

    /// Puts `folder` and `targets` into the bundled recipe's two commands.
    fn aim_cmake(&mut self) {
        let [configure, build] = &mut self.commands.get_mut()[..] else {
            return;
        };
        let source = configure.iter_mut().find(|word| word.get_ref() == ".");
        if let Some((source, folder)) = source.zip(self.folder.take()) {
            *source = folder;
        }
        if !self.targets.is_empty() {
            build.push(Spanned::new(0..0, "--target".into()));
            build.append(&mut self.targets);
        }
    }

    fn check_has_commands(&self, file: &TomlFile) -> Result<()> {
        let commands = self.commands.get_ref();
        if commands.is_empty() || commands.iter().any(Vec::is_empty) {
            let message = "a build needs commands, and each needs a program";
            let help = r#"for example: recipe = "cmake", or commands = [["make", "-j${JOBS}"]]"#;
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

        let value_scope = outer_scope.clone().with_variables(&self.environment);
        for value in self.options.values() {
            let text = Spanned::new(value.span(), value.get_ref().0.clone());
            value_scope.check(file, [&text])?;
        }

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
