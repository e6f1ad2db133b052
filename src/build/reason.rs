//! Why a build has to run, and how that is said to the user.

use crate::support::values::Variables;
use std::collections::BTreeSet;
use std::fmt::{self, Display};

/// Why a build folder cannot be used as it is.
#[derive(Debug)]
pub(super) enum BuildReason {
    /// The user passed `--clean`.
    Clean,
    First,
    /// The folder is there, but has no stamp.
    Unfinished,
    /// Holds the changes, in words.
    OptionsChanged(Vec<String>),
    /// The commands or their environment changed, but no option did.
    SettingsChanged,
    SourceChanged,
    CompilerChanged,
    /// Holds the name of a program that the build starts, or of a library that it links to.
    OutsideFileChanged(String),
    /// Holds the name of the file.
    FileMissing(String),
}

impl BuildReason {
    /// The reason when a build's identity is not that of the last one.
    pub(super) fn of_new_identity(old_options: &Variables, new_options: &Variables) -> Self {
        let keys: BTreeSet<&String> = old_options.keys().chain(new_options.keys()).collect();
        let mut changes = Vec::new();
        for key in keys {
            let before = old_options.get(key).map(String::as_str);
            let after = new_options.get(key).map(String::as_str);
            if before != after {
                let before = before.unwrap_or("unset");
                let after = after.unwrap_or("unset");
                changes.push(format!("{key}: {before} to {after}"));
            }
        }

        if changes.is_empty() {
            Self::SettingsChanged
        } else {
            Self::OptionsChanged(changes)
        }
    }
}

impl Display for BuildReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Clean => f.write_str("--clean"),
            Self::First => f.write_str("first build"),
            Self::Unfinished => f.write_str("the last build did not finish"),
            Self::OptionsChanged(changes) => write!(f, "options changed ({})", changes.join(", ")),
            Self::SettingsChanged => f.write_str("the build's settings changed"),
            Self::SourceChanged => f.write_str("the source changed"),
            Self::CompilerChanged => f.write_str("the compiler changed"),
            Self::OutsideFileChanged(name) => write!(f, "{name} changed"),
            Self::FileMissing(name) => write!(f, "{name} is not built yet"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(pairs: &[(&str, &str)]) -> Variables {
        pairs
            .iter()
            .map(|&(key, value)| (key.into(), value.into()))
            .collect()
    }

    #[test]
    fn changed_options_are_named_in_alphabetical_order() {
        let before = options(&[("os", "linux"), ("debug", "0")]);
        let after = options(&[("os", "linux"), ("debug", "1"), ("asserts", "1")]);
        assert_eq!(
            BuildReason::of_new_identity(&before, &after).to_string(),
            "options changed (asserts: unset to 1, debug: 0 to 1)"
        );
    }

    #[test]
    fn with_the_same_options_the_settings_changed() {
        let same = options(&[("os", "linux")]);
        assert_eq!(
            BuildReason::of_new_identity(&same, &same).to_string(),
            "the build's settings changed"
        );
    }
}
