//! Whose a file is, on a machine that several users share.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

const ROOT: u32 = 0;
const WRITABLE_BY_OTHERS: u32 = 0o002;

/// The owner of `path`, or of what it links to, if that is another user. `None` for a file that is
/// not there.
pub(crate) fn foreign_owner(path: &Path) -> Option<u32> {
    let itself = path.symlink_metadata().ok()?;
    let mut owners = vec![itself.uid()];
    if itself.is_symlink() {
        owners.extend(path.metadata().map(|target| target.uid()));
    }
    owners.into_iter().find(|owner| is_another_user(*owner))
}

/// Whether `uid` is neither this user's nor root's. Under sudo, whoever typed it is this user too.
pub(super) fn is_another_user(uid: u32) -> bool {
    let own = rustix::process::geteuid().as_raw();
    let is_behind_sudo = || std::env::var("SUDO_UID").is_ok_and(|text| text.parse() == Ok(uid));
    !(uid == ROOT || uid == own || (own == ROOT && is_behind_sudo()))
}

/// Whether every user can take a name in `folder`, as in `/tmp`.
pub(crate) fn is_open_to_all(folder: &Path) -> bool {
    folder
        .metadata()
        .is_ok_and(|folder| folder.mode() & WRITABLE_BY_OTHERS != 0)
}
