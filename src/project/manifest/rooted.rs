//! Text in which only the names of folders are still open.

use super::{ROOTS, template};
use crate::support::error::{Error, Result};
use crate::support::text;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Where each of the [`ROOTS`] is on this machine.
pub(crate) type Roots = BTreeMap<String, String>;

/// A template whose only variables are [`ROOTS`], such as `${BUILD_DIR}/main`.
/// Any machine can turn it into text, given its own [`Roots`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Rooted(pub String);

impl Rooted {
    /// Exactly `text`, whatever dollar signs it has.
    pub(crate) fn literal(text: &str) -> Self {
        Self(template::escape(text))
    }

    /// The folder that the root `name` stands for.
    pub(crate) fn root(name: &str) -> Self {
        Self(format!("${{{name}}}"))
    }

    /// A value from a manifest's `env`: it may name any of `roots`, and all else in it is text.
    pub(crate) fn from_env_value(value: &str, roots: &Roots) -> Self {
        let mut escaped = template::escape(value);
        for name in ROOTS {
            if roots.contains_key(name) {
                let mention = Self::root(name).0;
                // Undo the escaping for this root alone: `$${ROOT}` becomes `${ROOT}` again.
                escaped = escaped.replace(&template::escape(&mention), &mention);
            }
        }
        Self(escaped)
    }

    /// Fills in a manifest's template. A variable that `value_of` does not know is taken for a
    /// root, and stays as `${NAME}`. `None` when a `${NAME?}` in the template is empty.
    pub(crate) fn fill(text: &str, value_of: impl Fn(&str) -> Option<Self>) -> Option<Self> {
        let value_or_root = |name: &str| value_of(name).unwrap_or_else(|| Self::root(name)).0;
        template::expand_with(text, template::escape, value_or_root).map(Self)
    }

    /// Fills in one of a manifest's arguments: `${NAME?}` may give none, and `${NAME...}` several.
    pub(crate) fn fill_argument(
        text: &str,
        value_of: impl Fn(&str) -> Option<Self>,
    ) -> Result<Vec<Self>> {
        let Some(filled) = Self::fill(text, value_of) else {
            return Ok(Vec::new());
        };
        if !template::is_word_list(text) {
            return Ok(vec![filled]);
        }
        filled.split_words().ok_or_else(|| {
            let name = template::names(text).next().unwrap_or_default();
            let message = format!("{name} is split into words, and leaves a quote or a `\\` open");
            Error::usage(message).help(r"close the quote, or write \' for one that is text")
        })
    }

    /// `None` if a quote is left open.
    fn split_words(&self) -> Option<Vec<Self>> {
        Some(text::split_words(&self.0)?.into_iter().map(Self).collect())
    }

    /// This path, a slash, and the literal text `relative`.
    pub(crate) fn join(&self, relative: &str) -> Self {
        Self(format!("{}/{}", self.0, template::escape(relative)))
    }

    /// The rest of a path that starts in `root`. `None` for any other.
    pub(crate) fn relative_to(&self, root: &str) -> Option<String> {
        let prefix = format!("{}/", Self::root(root).0);
        let rest = Self(self.0.strip_prefix(&prefix)?.into());
        Some(rest.text(&Roots::new()))
    }

    /// What follows each mention of `root`, up to the next one.
    pub(crate) fn texts_after(&self, root: &str) -> Vec<String> {
        // No argument can hold a NUL, so it is free to mark the places.
        let marked = self.text(&Roots::from([(root.into(), "\0".into())]));
        marked.split('\0').skip(1).map(String::from).collect()
    }

    /// The text on the machine that has `roots`. A root that it lacks is empty.
    pub(crate) fn text(&self, roots: &Roots) -> String {
        let folder_of = |name: &str| roots.get(name).cloned().unwrap_or_default();
        template::expand(&self.0, folder_of).unwrap_or_default()
    }

    pub(crate) fn path(&self, roots: &Roots) -> PathBuf {
        self.text(roots).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_manifests_value_may_name_a_root() {
        let roots = Roots::from([("PROGRAM_DIR".into(), "/a $b".into())]);
        let text = "$${PROGRAM_DIR}/x ${OTHER} $$";
        assert_eq!(
            Rooted::from_env_value(text, &roots).text(&roots),
            "$/a $b/x ${OTHER} $$"
        );
        assert_eq!(Rooted::literal(text).text(&roots), text);
    }

    #[test]
    fn a_path_is_relative_only_to_the_root_that_it_starts_in() {
        let path = Rooted::root("BUILD_DIR").join("tests/a$b");
        assert_eq!(path.relative_to("BUILD_DIR").unwrap(), "tests/a$b");
        assert_eq!(path.relative_to("SOURCE_DIR"), None);
    }

    #[test]
    fn a_word_list_is_split_as_a_shell_would() {
        let split = |value| Rooted::fill_argument("${A...}", |_| Some(Rooted::literal(value)));
        let words = ["-O2", "a b", "#fff"].map(Rooted::literal);
        assert_eq!(split("-O2 'a b' #fff").unwrap(), words);
        assert!(split("it's open").unwrap_err().message.starts_with("A is"));
        assert!(split("").unwrap().is_empty());
    }
}
