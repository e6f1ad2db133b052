//! The state of a git work tree, as a result records it.

use super::git::{git, git_bytes};
use super::repository::UsersRepository;
use crate::record::{Source, SourceKind};
use crate::support::limits;
use crate::support::text::pattern;
use std::path::Path;

/// A work tree's commit, and its edits.
pub(crate) struct WorkTree {
    pub source: Source,
    /// `None` if there are no edits, or more than a result keeps.
    pub diff: Option<Vec<u8>>,
}

impl WorkTree {
    /// `None` unless git tracks a file in `folder`. If that is in a checkout of armbench's,
    /// `users_folder` is what it stands in for.
    pub(crate) fn read(folder: &Path, users_folder: Option<&Path>, of: SourceKind) -> Option<Self> {
        // Most folders are in no repository, which takes no process to see.
        folder.ancestors().find(|top| top.join(".git").exists())?;
        let own = UsersRepository::around(folder, "").ok()?;
        let commit = own.facts_of("HEAD").ok()?;
        let diff = edits(&own.top)?;
        let users = match users_folder {
            Some(folder) => UsersRepository::around(folder, "").ok()?,
            None => own,
        };
        Some(Self {
            source: Source {
                of,
                url: remote_url(&users.top),
                repository: users.top,
                subfolder: users.subfolder,
                commit,
                dirty: !diff.is_empty(),
            },
            diff: (1..=limits::KEPT_DIFF_BYTES)
                .contains(&diff.len())
                .then_some(diff),
        })
    }
}

/// Plumbing, because the user's settings would change what `git diff` prints.
fn edits(top: &Path) -> Option<Vec<u8>> {
    let args = [
        "diff-index",
        "--patch",
        "--binary",
        "--ignore-submodules=untracked",
        "HEAD",
        "--",
    ];
    git_bytes(top, &args, limits::KEPT_DIFF_BYTES + 1)
}

/// That of `origin`, or else of the first remote.
fn remote_url(top: &Path) -> Option<String> {
    let listing = git(top, &["config", "--get-regexp", r"^remote\..*\.url$"]).ok()?;
    let remotes = listing.lines().filter_map(|line| line.split_once(' '));
    let (_, url) = remotes.min_by_key(|(key, _)| *key != "remote.origin.url")?;
    Some(without_secrets(url))
}

/// Over HTTP a token may stand in the place of the user's name, or in the query. ssh needs the name.
fn without_secrets(url: &str) -> String {
    let with_scheme = pattern!(r"(?s)^(?<scheme>[^/]*://)(?:(?<user>[^:/@]*).*@)?(?<rest>[^?#]*)");
    let Some(parts) = with_scheme.captures(url) else {
        return pattern!(r"^([^:/@]*):[^/]*@([^/]*:)")
            .replace(url, "$1@$2")
            .into();
    };
    let (scheme, rest) = (&parts["scheme"], &parts["rest"]);
    match parts.name("user") {
        Some(user) if scheme.contains("ssh") => format!("{scheme}{}@{rest}", user.as_str()),
        _ => format!("{scheme}{rest}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn an_address_keeps_all_but_its_secrets() {
        for (given, kept) in [
            ("https://me:secret@host/a.git", "https://host/a.git"),
            ("https://secret@host/a.git", "https://host/a.git"),
            (
                "https://host/a.git?private_token=secret",
                "https://host/a.git",
            ),
            ("ssh://git:secret@host:22/a.git", "ssh://git@host:22/a.git"),
            ("me:secret@host:a.git", "me@host:a.git"),
            ("git@host:team/a.git", "git@host:team/a.git"),
            ("/srv/a@b.git", "/srv/a@b.git"),
        ] {
            assert_eq!(without_secrets(given), kept);
        }
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn no_part_of_a_password_stays(password in "[x@:/?#%]{0,8}") {
            let url = format!("https://me:{password}@host/a.git");
            prop_assert_eq!(without_secrets(&url), "https://host/a.git");
        }
    }
}
