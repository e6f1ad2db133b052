//! Which files a process with root's rights may trust.

use crate::board::Sysfs;
use crate::process::is_root;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

const WRITABLE_BY_GROUP_OR_OTHERS: u32 = 0o022;
/// In a folder with this bit, such as `/tmp`, only its owner can remove or rename a file.
const STICKY: u32 = 0o1000;

/// Whether this guardian may rely on `path`. As root on a real board, it relies only on what is
/// root's.
pub(super) fn may_trust(sysfs: &Sysfs, path: &Path) -> bool {
    let is_root_on_real_board = sysfs.stand_in().is_none() && is_root();
    !is_root_on_real_board || is_owned_by_root(path)
}

/// Whether nobody but root can change or replace what is at `path`.
pub(super) fn is_owned_by_root(path: &Path) -> bool {
    let Ok(real) = fs::canonicalize(path) else {
        return false;
    };
    // A user's link to some other file of root's is not a profile of root's.
    let root_owns_links = path
        .ancestors()
        .all(|part| mode_if_root_owns(part).is_some());
    let mut folders_above = real.ancestors().skip(1);

    root_owns_links
        && mode_if_root_owns(&real).is_some_and(only_owner_writes)
        && folders_above.all(|folder| mode_if_root_owns(folder).is_some_and(protects_entries))
}

/// The mode of `path` itself, not of what it links to, if root owns it.
fn mode_if_root_owns(path: &Path) -> Option<u32> {
    let metadata = fs::symlink_metadata(path).ok()?;
    (metadata.uid() == 0).then_some(metadata.mode())
}

fn only_owner_writes(mode: u32) -> bool {
    mode & WRITABLE_BY_GROUP_OR_OTHERS == 0
}

/// Whether others cannot replace root's entries in a folder of root's.
fn protects_entries(folder_mode: u32) -> bool {
    only_owner_writes(folder_mode) || folder_mode & STICKY != 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sticky_folder_protects_its_entries_but_is_not_safe_itself() {
        assert!(protects_entries(0o755));
        assert!(!protects_entries(0o775));

        assert!(protects_entries(0o1777));
        assert!(!only_owner_writes(0o1777));
    }
}
