//! Who may use a file that armbench writes.

use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};
use std::fs::{File, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

/// The umask narrows this, as it does for a shell's `>`.
const NEW_FILE_MODE: u32 = 0o666;
const OWNER_ONLY_MODE: u32 = 0o600;
const PUBLIC_MODE: u32 = 0o644;
const PERMISSION_BITS: u32 = 0o777;
const GROUP_BITS: u32 = 0o070;
const OTHERS_BITS: u32 = 0o007;

/// The attribute that holds a file's access control list.
const ACL: &str = "system.posix_acl_access";
/// Room for a list of 500 entries.
const ACL_BYTES: usize = 4096;

/// The rights that a file is to get.
pub(super) enum FileAccess {
    /// Those that the umask leaves.
    New,
    /// Those of the file that it replaces.
    Like(Box<Metadata>),
    /// Everyone may read it, whatever the umask.
    Public,
}

impl FileAccess {
    pub(super) fn to_replace(path: &Path) -> Self {
        match path.metadata() {
            Ok(earlier) if earlier.is_file() => Self::Like(Box::new(earlier)),
            _ => Self::New,
        }
    }

    /// The mode to create the file with, which is never wider than the one that it gets.
    pub(super) fn first_mode(&self) -> u32 {
        match self {
            Self::New => NEW_FILE_MODE,
            Self::Like(_) | Self::Public => OWNER_ONLY_MODE,
        }
    }

    /// Gives these rights to `file`, which is to become `path`. A file system that has no modes or
    /// owners refuses, and that is no reason to lose the content.
    pub(super) fn grant(&self, file: &File, path: &Path) {
        let mode = match self {
            Self::New => return,
            Self::Public => PUBLIC_MODE,
            Self::Like(earlier) => {
                copy_acl(path, file);
                copy_owner(earlier, file)
            }
        };
        let _ = file.set_permissions(Permissions::from_mode(mode));
    }
}

/// Gives `file` the owner and group of `earlier`, as far as this user may. Returns its due mode.
fn copy_owner(earlier: &Metadata, file: &File) -> u32 {
    let mode = earlier.mode() & PERMISSION_BITS;
    let has_same_group = fchown(file, None, Some(earlier.gid())).is_ok();
    let _ = fchown(file, Some(earlier.uid()), None);
    if has_same_group {
        mode
    } else {
        without_group_privileges(mode)
    }
}

/// What one group was allowed beyond everyone else must not pass to another group.
fn without_group_privileges(mode: u32) -> u32 {
    let others_rights_as_group = (mode & OTHERS_BITS) << 3;
    mode & (!GROUP_BITS | others_rights_as_group)
}

/// With a list, a mode's group bits are only a limit on its entries. Without, they would be rights.
fn copy_acl(from: &Path, to: &File) {
    let mut list = [0; ACL_BYTES];
    let _ = match getxattr(from, ACL, &mut list[..]) {
        Ok(length) => fsetxattr(to, ACL, &list[..length], XattrFlags::empty()),
        // The new file may have got one from its folder.
        Err(_) => fremovexattr(to, ACL),
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_group_gets_no_more_than_everyone_had() {
        assert_eq!(without_group_privileges(0o660), 0o600);
        assert_eq!(without_group_privileges(0o664), 0o644);
        assert_eq!(without_group_privileges(0o604), 0o604);
    }
}
