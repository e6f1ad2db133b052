//! Text in which only the names of folders are still open.

use super::{ROOTS, template};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Where each named folder is on this machine.
pub(crate) type Roots = BTreeMap<String, String>;

/// A template whose only variables are [`ROOTS`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Rooted(pub String);

impl Rooted {
    pub(crate) fn literal(text: &str) -> Self {
        Self(template::escape(text))
    }

    pub(crate) fn root(name: &str) -> Self {
        Self(format!("${{{name}}}"))
    }

    /// A value from a manifest's `env`: it may name a root, and all else in it is text.
    pub(crate) fn value(text: &str, roots: &Roots) -> Self {
        let named = ROOTS
            .iter()
            .filter(|root| roots.contains_key(**root))
            .map(|root| Self::root(root).0);
        Self(named.fold(template::escape(text), |text, root| {
            text.replace(&template::escape(&root), &root)
        }))
    }

    /// Fills in a manifest's template. `None` when a `${NAME?}` in it is empty.
    pub(crate) fn fill(text: &str, value_of: impl Fn(&str) -> Option<Self>) -> Option<Self> {
        template::expand_with(text, template::escape, |name| {
            value_of(name).unwrap_or_else(|| Self::root(name)).0
        })
        .map(Self)
    }

    /// Fills in one of a manifest's arguments, which may give none or several.
    pub(crate) fn fill_argument(text: &str, value_of: impl Fn(&str) -> Option<Self>) -> Vec<Self> {
        match Self::fill(text, value_of) {
            Some(words) if template::is_word_list(text) => shlex::split(&words.0)
                .unwrap_or_else(|| words.0.split_whitespace().map(Into::into).collect())
                .into_iter()
                .map(Self)
                .collect(),
            one => one.into_iter().collect(),
        }
    }

    pub(crate) fn join(&self, relative: &str) -> Self {
        Self(format!("{}/{}", self.0, template::escape(relative)))
    }

    /// The rest of a path that starts in `root`.
    pub(crate) fn under(&self, root: &str) -> Option<String> {
        let rest = self
            .0
            .strip_prefix(&Self::root(root).0)?
            .strip_prefix('/')?;
        Some(Self(rest.into()).text(&Roots::new()))
    }

    /// What follows each mention of `root`.
    pub(crate) fn after(&self, root: &str) -> Vec<String> {
        let marked = self.text(&Roots::from([(root.into(), "\0".into())]));
        marked.split('\0').skip(1).map(Into::into).collect()
    }

    pub(crate) fn text(&self, roots: &Roots) -> String {
        template::expand(&self.0, |name| roots.get(name).cloned().unwrap_or_default())
            .unwrap_or_default()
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
            Rooted::value(text, &roots).text(&roots),
            "$/a $b/x ${OTHER} $$"
        );
        assert_eq!(Rooted::literal(text).text(&roots), text);
    }
}
