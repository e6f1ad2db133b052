//! Removes trees that have read-only folders, as copies of packaged data and some builds do.

use super::paths::entries_in;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

/// The owner may list, change and enter the folder.
const OWNER_MAY_DO_ALL: u32 = 0o700;

/// As [`fs::remove_dir_all`], but the user's own read-only folders do not stand in the way.
pub(crate) fn remove_tree(path: &Path) -> io::Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            make_folders_writable(path);
            fs::remove_dir_all(path)
        }
        removed => removed,
    }
}

/// Gives the user all rights to their own folders, from `top` down. It follows no link. Whatever
/// fails here shows in what the caller does next.
pub(crate) fn make_folders_writable(top: &Path) {
    let user = rustix::process::geteuid().as_raw();
    let mut waiting = vec![top.to_owned()];
    while let Some(path) = waiting.pop() {
        let Some(folder) = path.symlink_metadata().ok().filter(fs::Metadata::is_dir) else {
            continue;
        };
        let mode = folder.mode() | OWNER_MAY_DO_ALL;
        if folder.uid() == user && mode != folder.mode() {
            let _ = fs::set_permissions(&path, Permissions::from_mode(mode));
        }
        let subfolders =
            entries_in(&path).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        waiting.extend(subfolders.map(|entry| entry.path()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::symlink;

    fn mode_of(path: &Path) -> u32 {
        path.metadata().unwrap().mode() & 0o777
    }

    #[test]
    fn closed_folders_are_opened_and_no_link_is_followed() {
        let parent = tempfile::tempdir().unwrap();
        let [tree, inner, outside] =
            ["tree", "tree/inner", "outside"].map(|name| parent.path().join(name));
        fs::create_dir_all(&inner).unwrap();
        fs::create_dir(&outside).unwrap();
        symlink(&outside, inner.join("link")).unwrap();
        let close = || {
            for (folder, mode) in [(&inner, 0o000), (&tree, 0o555), (&outside, 0o500)] {
                fs::set_permissions(folder, Permissions::from_mode(mode)).unwrap();
            }
        };

        close();
        make_folders_writable(&tree);
        assert_eq!([mode_of(&tree), mode_of(&inner)], [0o755, 0o700]);

        close();
        remove_tree(&tree).unwrap();
        assert!(!tree.exists());
        assert_eq!(mode_of(&outside), 0o500);
    }
}
