//! Checks a manifest's templates against the variables that they may use.

use super::names::VariableName;
use super::{ROOTS, template};
use crate::support::error::Result;
use crate::support::values::{TomlFile, Variables, Word};
use crate::support::{limits, text};
use indexmap::IndexMap;
use toml::Spanned;

/// The variables that a template may use. Of two with one name, the one added later counts.
#[derive(Debug, Clone, Default)]
pub(super) struct TemplateScope<'a> {
    /// Each variable's length in bytes, which bounds what a template expands to.
    lengths: IndexMap<&'a str, usize>,
}

impl<'a> TemplateScope<'a> {
    /// Adds variables that the manifest declares.
    pub(super) fn with_variables(mut self, variables: &'a Variables) -> Self {
        for (name, value) in variables {
            self.lengths.insert(name, value.len());
        }
        self
    }

    /// Adds the variables of a `for_each`, each at its longest value.
    pub(super) fn with_choices(mut self, choices: &'a IndexMap<VariableName, Vec<Word>>) -> Self {
        for (name, values) in choices {
            let longest = values.iter().map(|value| value.0.len()).max();
            self.lengths.insert(&name.0, longest.unwrap_or(0));
        }
        self
    }

    /// Adds variables that armbench sets. Their values are not known yet, and count as empty.
    pub(super) fn with_built_ins(mut self, names: &[&'a str]) -> Self {
        for name in names {
            self.lengths.insert(name, 0);
        }
        self
    }

    pub(super) fn contains(&self, name: &str) -> bool {
        self.lengths.contains_key(name)
    }

    pub(super) fn length_of(&self, name: &str) -> Option<usize> {
        self.lengths.get(name).copied()
    }

    /// Checks the syntax and the variables of one command's `templates`, and that together they do
    /// not expand to more than the limit.
    pub(super) fn check<'t>(
        &self,
        file: &TomlFile,
        templates: impl IntoIterator<Item = &'t Spanned<String>>,
    ) -> Result<()> {
        let mut expanded_bytes = 0;
        for text in templates {
            self.check_template(file, text)?;

            expanded_bytes = template::names(text.get_ref())
                .filter_map(|name| self.length_of(name))
                .fold(expanded_bytes, usize::saturating_add);
            if expanded_bytes > limits::EXPANSION_BYTES {
                let limit = limits::show_bytes(limits::EXPANSION_BYTES);
                let message = format!("with this, the command expands to more than {limit}");
                let help = "give the program long values in a file, under `inputs`";
                return Err(file.error(text.span(), message).help(help));
            }
        }
        Ok(())
    }

    fn check_template(&self, file: &TomlFile, declared: &Spanned<String>) -> Result<()> {
        let text = declared.get_ref();
        if let Err(cause) = template::pieces(text) {
            return Err(file.error(declared.span(), cause));
        }
        if text.contains('\0') {
            return Err(file.error(declared.span(), "a value cannot hold a NUL"));
        }
        if let Some(unknown) = template::names(text).find(|name| !self.contains(name)) {
            let error = file.error(declared.span(), format!("unknown variable `{unknown}`"));
            return Err(error.help(self.help_for_unknown(unknown)));
        }
        Ok(())
    }

    fn help_for_unknown(&self, name: &str) -> String {
        if let Some(near) = text::nearest(name, self.lengths.keys().copied()) {
            format!("did you mean `${{{near}}}`?")
        } else if ROOTS.contains(&name) {
            "it exists in a program that has a `library`".into()
        } else {
            format!("declare it under [env], or write `$${{{name}}}` to leave it to a shell")
        }
    }
}
