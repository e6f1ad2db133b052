//! Which rights the guardian needs, and the commands that start it with them.

use super::Journal;
use crate::board::{Board, Domain, profile};
use crate::process::{own_binary, user_name};
use crate::support::text;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// Where `doctor` says to put a copy that sudo may start without a password.
const INSTALLED_COPY: &str = "/usr/local/libexec/armbench-guardian";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rights {
    /// Root already, a stand-in for `/sys`, or clock files that the user may write.
    Own,
    Raised,
}

/// Both are emptied by a reboot and writable by root alone. Android has no `/run`.
pub(super) fn system_journal_folder() -> PathBuf {
    if Path::new("/run").is_dir() {
        "/run/armbench"
    } else {
        "/dev/armbench"
    }
    .into()
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

impl Rights {
    pub(crate) fn needed<'a>(board: &Board, mut domains: impl Iterator<Item = &'a Domain>) -> Self {
        if board.sysfs.stand_in().is_some() || is_root() {
            return Self::Own;
        }
        let is_denied = |file: &PathBuf| {
            board
                .sysfs
                .check_writable(file)
                .is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
        };
        let root_has_work =
            Journal::read(&system_journal_folder()).map_or(true, |journal| !journal.is_empty());
        if root_has_work || domains.any(|domain| domain.control_files().iter().any(is_denied)) {
            Self::Raised
        } else {
            Self::Own
        }
    }

    pub(crate) fn journal_folder(self, board: &Board) -> PathBuf {
        match board.sysfs.stand_in() {
            Some(_) => board.home.state.join("stand-in-clocks"),
            None if self == Self::Raised || is_root() => system_journal_folder(),
            None => board.home.state.join("clocks"),
        }
    }

    /// The commands to try, in order. None of them asks for a password.
    pub(super) fn commands(self, board: &Board) -> Vec<Vec<OsString>> {
        let (own, word) = (OsString::from(own_binary()), OsString::from);
        if self == Self::Own {
            let mut words = vec![own, word("own-guardian"), self.journal_folder(board).into()];
            words.extend(
                board
                    .sysfs
                    .stand_in()
                    .into_iter()
                    .flat_map(|folder| [word("--sysfs"), folder.into()]),
            );
            words.extend(
                board
                    .profile_files
                    .iter()
                    .flat_map(|file| [word("--profile"), file.into()]),
            );
            return vec![words];
        }
        let mut commands = Vec::new();
        if has_sudo() {
            let copy =
                profile::owned_by_root(Path::new(INSTALLED_COPY)).map(|_| word(INSTALLED_COPY));
            commands.extend(copy.into_iter().chain([own.clone()]).map(|binary| {
                vec![
                    word("sudo"),
                    word("-n"),
                    word("--"),
                    binary,
                    word("guardian"),
                ]
            }));
        }
        // Elsewhere, su would ask for root's password. AOSP's takes a uid, Magisk's takes -c.
        if Path::new("/system/bin/sh").exists() {
            let line = format!("{} guardian", text::quote(&own.to_string_lossy()));
            commands.push(vec![
                word("su"),
                word("0"),
                word("sh"),
                word("-c"),
                line.clone().into(),
            ]);
            commands.push(vec![word("su"), word("-c"), line.into()]);
        }
        commands
    }
}

/// The journals that hold something: the one for this user's own rights, and root's. `None` for one that cannot be read.
pub(crate) fn journals(board: &Board) -> Vec<(Rights, Option<Journal>)> {
    let mut rights = vec![Rights::Own, Rights::Raised];
    rights.dedup_by_key(|rights| rights.journal_folder(board));
    let read = rights
        .into_iter()
        .map(|rights| (rights, Journal::read(&rights.journal_folder(board)).ok()));
    read.filter(|(_, journal)| journal.as_ref().is_none_or(|journal| !journal.is_empty()))
        .collect()
}

pub(super) fn has_sudo() -> bool {
    which::which("sudo").is_ok()
}

/// The rule names its one argument, so it grants the guardian and nothing else of armbench.
pub(crate) fn grant_instructions() -> Vec<String> {
    let uid = rustix::process::getuid().as_raw();
    let name = user_name(uid).filter(|name| uid != 0 && text::is_plain_name(name));
    let user = name.unwrap_or_else(|| {
        if uid == 0 {
            "USER".into()
        } else {
            format!("#{uid}")
        }
    });
    vec![
        format!(
            "sudo install -D -o root -g root -m 755 {} {INSTALLED_COPY}",
            text::quote(&own_binary().to_string_lossy())
        ),
        format!(
            "echo '{user} ALL=(root) NOPASSWD: {INSTALLED_COPY} guardian' | sudo tee /etc/sudoers.d/armbench"
        ),
    ]
}
