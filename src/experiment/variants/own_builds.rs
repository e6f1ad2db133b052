//! Gives a variant build folders of its own, wherever it could not share the usual ones.
//!
//! Variants take turns, so all their builds must exist at once. And the user's usual build must
//! still be there afterwards.

use super::revisions::RevisionFolder;
use crate::build::Build;
use crate::plan::FolderMarks;
use crate::support::files;

/// The marks for a variant that needs `builds`. `usual` are those without its settings.
pub(in crate::experiment) fn marks(
    builds: &[Build],
    usual: &[Build],
    revision: Option<&RevisionFolder>,
) -> FolderMarks {
    let mark = |is_library: bool| {
        let own = identity(builds, is_library);
        let own_settings = own.filter(|_| own != identity(usual, is_library));
        // A checkout keeps its folders from commit to commit, so that they are built on.
        let checkout = revision.map(|revision| revision.folder.display());
        let distinction = match (checkout, own_settings) {
            (None, None) => return None,
            (None, Some(settings)) => settings.into(),
            (Some(checkout), settings) => format!("{checkout}\0{}", settings.unwrap_or_default()),
        };
        Some(files::short_hash(distinction))
    };
    FolderMarks {
        library: mark(true).filter(|_| identity(builds, true).is_some()),
        program: mark(false),
    }
}

fn identity(builds: &[Build], is_library: bool) -> Option<&str> {
    let build = builds.iter().find(|build| build.is_library == is_library)?;
    Some(&build.identity)
}
