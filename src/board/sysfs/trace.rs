//! Lists the paths that some work looks at, so that a snapshot needs no list of its own.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

thread_local! {
    /// `None` unless [`paths_used_by`] is at work.
    static USED: RefCell<Option<BTreeSet<PathBuf>>> = const { RefCell::new(None) };
}

/// The paths that `work` reads, resolves or finds on this thread. Some may not exist.
pub(in crate::board) fn paths_used_by(work: impl FnOnce()) -> BTreeSet<PathBuf> {
    USED.set(Some(BTreeSet::new()));
    work();
    USED.take().unwrap_or_default()
}

pub(super) fn note(path: &Path) {
    USED.with_borrow_mut(|used| {
        if let Some(used) = used {
            used.insert(path.into());
        }
    });
}
