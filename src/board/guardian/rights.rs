//! Which rights the guardian needs, and where each kind of guardian keeps its journal.

use super::journal::Journal;
use crate::board::{Board, Domain};
use crate::process::is_root;
use std::io;
use std::path::{Path, PathBuf};

/// The rights that a guardian runs with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rights {
    /// armbench's own. They do for root, a stand-in for `/sys`, or clock files that the user may
    /// write.
    Own,
    /// Root's, through sudo or su.
    Raised,
}

impl Rights {
    /// What it takes to pin `domains`, and to undo what earlier runs left.
    pub(crate) fn needed<'a>(board: &Board, domains: impl Iterator<Item = &'a Domain>) -> Self {
        if board.sysfs.stand_in().is_some() || is_root() {
            return Self::Own;
        }
        if root_has_work() {
            return Self::Raised;
        }

        for file in domains.flat_map(Domain::control_files) {
            if let Err(error) = board.sysfs.check_writable(&file)
                && error.kind() == io::ErrorKind::PermissionDenied
            {
                return Self::Raised;
            }
        }
        Self::Own
    }

    pub(crate) fn journal_folder(self, board: &Board) -> PathBuf {
        if board.sysfs.stand_in().is_some() {
            board.home.state.join("stand-in-clocks")
        } else if self == Self::Raised || is_root() {
            system_journal_folder()
        } else {
            board.home.state.join("clocks")
        }
    }
}

/// Whether root's journal has entries. One that cannot be read is taken to have some.
fn root_has_work() -> bool {
    match Journal::read(&system_journal_folder()) {
        Ok(journal) => !journal.is_empty(),
        Err(_) => true,
    }
}

/// Where root keeps its journal. Both places are emptied by a reboot, and only root can write them.
pub(super) fn system_journal_folder() -> PathBuf {
    // Android has no /run.
    if Path::new("/run").is_dir() {
        "/run/armbench".into()
    } else {
        "/dev/armbench".into()
    }
}

/// A journal that has entries to undo, or that cannot be read and so may have some.
pub(crate) struct PendingJournal {
    /// What it takes to undo its entries.
    pub rights: Rights,
    /// `None` if it cannot be read.
    pub journal: Option<Journal>,
}

/// This user's own journal and root's, less any that is known to be empty.
pub(crate) fn pending_journals(board: &Board) -> Vec<PendingJournal> {
    let mut all_rights = vec![Rights::Own, Rights::Raised];
    // For root, and with a stand-in, the two journals are one.
    all_rights.dedup_by_key(|rights| rights.journal_folder(board));

    let mut pending = Vec::new();
    for rights in all_rights {
        let journal = Journal::read(&rights.journal_folder(board)).ok();
        let is_known_empty = journal.as_ref().is_some_and(Journal::is_empty);
        if !is_known_empty {
            pending.push(PendingJournal { rights, journal });
        }
    }
    pending
}
