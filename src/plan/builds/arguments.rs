//! Fills in the templates of a recipe's commands.

use crate::project::manifest::recipe_variable::{
    BUILD_DIR_OPTION, JOBS, KEY, OPTIONS, TARGET_NAMES, TARGETS,
};
use crate::project::manifest::{Recipe, Rooted};
use crate::support::error::Result;
use crate::support::values::Variables;
use indexmap::IndexMap;
use toml::Spanned;

/// How an option is spelled, unless the recipe has an `option` key.
const DEFAULT_OPTION_TEMPLATE: &str = "${KEY}=${VALUE}";

/// A recipe, and the values of all the variables that it may use.
pub(super) struct RecipeValues<'a> {
    pub recipe: &'a Recipe,
    /// The root that is built into.
    pub folder_root: &'a str,
    pub variables: &'a IndexMap<String, Rooted>,
    pub options: &'a Variables,
    /// Relative to the build folder.
    pub targets: &'a [String],
    pub jobs: usize,
}

impl RecipeValues<'_> {
    pub(super) fn commands(&self) -> Result<Vec<Vec<Rooted>>> {
        let commands = self.recipe.commands.get_ref();
        commands.iter().map(|words| self.arguments(words)).collect()
    }

    pub(super) fn dry_run(&self) -> Result<Vec<Rooted>> {
        self.arguments(&self.recipe.dry_run)
    }

    /// The commands as the build's identity sees them: with one job and no targets, since neither
    /// changes the contents of a built file.
    pub(super) fn commands_for_identity(&self) -> Result<Vec<Vec<Rooted>>> {
        let neutral = Self {
            jobs: 1,
            targets: &[],
            ..*self
        };
        neutral.commands()
    }

    fn arguments(&self, words: &[Spanned<String>]) -> Result<Vec<Rooted>> {
        let mut arguments = Vec::new();
        for word in words {
            arguments.extend(self.expand(word.get_ref())?);
        }
        Ok(arguments)
    }

    /// A word that is exactly one of the list variables becomes one argument for each item.
    fn expand(&self, word: &str) -> Result<Vec<Rooted>> {
        if let Some(rest) = word.strip_prefix("${")
            && let Some(name) = rest.strip_suffix('}')
            && let Some(items) = self.list(name)
        {
            return Ok(items);
        }
        Rooted::fill_argument(word, |name| self.value_of(name))
    }

    /// The value of the variable `name`. Inside a longer word, a list's items are joined by spaces.
    fn value_of(&self, name: &str) -> Option<Rooted> {
        if let Some(items) = self.list(name) {
            let templates: Vec<String> = items.into_iter().map(|item| item.0).collect();
            return Some(Rooted(templates.join(" ")));
        }
        let declared = self.variables.get(name).cloned();
        match name {
            JOBS => Some(Rooted::literal(&self.jobs.to_string())),
            BUILD_DIR_OPTION => declared.or_else(|| Some(Rooted::root(self.folder_root))),
            _ => declared,
        }
    }

    /// The items of the list variable `name`, or `None` if it is not a list variable.
    fn list(&self, name: &str) -> Option<Vec<Rooted>> {
        let targets = self.targets.iter();
        let folder = Rooted::root(self.folder_root);
        match name {
            OPTIONS => Some(self.option_arguments()),
            TARGETS => Some(targets.map(|target| folder.join(target)).collect()),
            TARGET_NAMES => Some(targets.map(|target| Rooted::literal(target)).collect()),
            _ => None,
        }
    }

    /// An argument for each build option, such as `opencl=1`. An option is left out if its value is
    /// empty and the recipe spells it with `${VALUE?}`.
    fn option_arguments(&self) -> Vec<Rooted> {
        let template = match &self.recipe.option {
            Some(template) => template.get_ref(),
            None => DEFAULT_OPTION_TEMPLATE,
        };
        let spell = |key: &str, value: &str| {
            Rooted::fill(template, |name| {
                Some(Rooted::literal(if name == KEY { key } else { value }))
            })
        };
        self.options
            .iter()
            .filter_map(|(key, value)| spell(key, value))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_split_when_alone_and_joined_within_a_word() {
        let recipe =
            r#"commands = [["-j${JOBS}", "${OPTIONS}", "only ${TARGET_NAMES}", "${TARGETS}"]]"#;
        let values = RecipeValues {
            recipe: &toml::from_str(recipe).unwrap(),
            folder_root: "BUILD_DIR",
            variables: &IndexMap::new(),
            options: &Variables::from([("flags".into(), "-O1 -g".into())]),
            targets: &["a".into(), "b".into()],
            jobs: 4,
        };
        let rooted = |word: &str| Rooted(word.into());

        let expected = [
            "-j4",
            "flags=-O1 -g",
            "only a b",
            "${BUILD_DIR}/a",
            "${BUILD_DIR}/b",
        ];
        assert_eq!(values.commands().unwrap(), [expected.map(rooted)]);

        let for_identity = ["-j1", "flags=-O1 -g", "only "];
        assert_eq!(
            values.commands_for_identity().unwrap(),
            [for_identity.map(rooted)]
        );
    }
}
