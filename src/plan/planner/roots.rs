//! Where the folders that a manifest names are on this machine.

use super::BuildSettings;
use crate::project::bundle;
use crate::project::home::Home;
use crate::project::instance::InstanceTree;
use crate::project::manifest::{
    BUILD_DIR, LIBRARY_BUILD_DIR, PROGRAM_DIR, Program, Roots, SOURCE_DIR,
};
use crate::project::platform::Platform;
use crate::support::error::Result;
use crate::support::files;
use std::path::{Path, PathBuf};

/// The roots that `program` has. Fails for a path that is not UTF-8.
pub(super) fn resolve(
    program: &Program,
    tree: Option<&InstanceTree<'_>>,
    settings: &BuildSettings,
    home: &Home,
) -> Result<Roots> {
    let mut roots = Roots::new();
    set_root(&mut roots, PROGRAM_DIR, &program.files)?;

    if let Some(tree) = tree {
        let usual = match &settings.parent_folder {
            Some(parent) if !tree.builds_in_tree() && !tree.instance.is_prebuilt() => {
                parent.join("library")
            }
            _ => tree.build_folder(home, program.word_size),
        };
        let library_build = marked(usual, settings.marks.library.as_deref());
        set_root(&mut roots, SOURCE_DIR, &tree.instance.path)?;
        set_root(&mut roots, LIBRARY_BUILD_DIR, &library_build)?;
        set_root(&mut roots, BUILD_DIR, &library_build)?;
    }
    if program.build.is_some() {
        let usual = match &settings.parent_folder {
            Some(parent) => parent.join("program"),
            None => program_build_folder(program, tree, settings.platform.as_ref(), home),
        };
        let own_build = marked(usual, settings.marks.program.as_deref());
        // This replaces the library's folder, which `BUILD_DIR` names only for a program that has
        // no build of its own.
        set_root(&mut roots, BUILD_DIR, &own_build)?;
    }
    Ok(roots)
}

/// The folder beside the `usual` one that has a variant's `mark`.
fn marked(usual: PathBuf, mark: Option<&str>) -> PathBuf {
    let mut path = usual.into_os_string();
    if let Some(mark) = mark {
        path.push(format!("-v{mark}"));
    }
    path.into()
}

fn set_root(roots: &mut Roots, name: &str, folder: &Path) -> Result<()> {
    roots.insert(name.into(), files::utf8(folder)?.into());
    Ok(())
}

/// A program has a build for each instance and platform. The hash of its folder tells it from
/// other programs of the same name. Users' builds are found by this name, so it must not change.
fn program_build_folder(
    program: &Program,
    tree: Option<&InstanceTree<'_>>,
    platform: Option<&Platform>,
    home: &Home,
) -> PathBuf {
    let parent = match tree {
        Some(tree) => home.instance_builds(&tree.instance.name),
        None => home.data.clone(),
    };
    let folder_hash = files::short_hash(program.folder.as_os_str().as_encoded_bytes());
    let suffix = platform.map(Platform::folder_suffix).unwrap_or_default();

    let name = format!("{}-{folder_hash}{suffix}", program.name);
    parent.join("program-builds").join(name)
}

/// Makes sure that a `${PROGRAM_DIR}` among the bundled programs exists, if it may be read.
pub(super) fn unpack_if_needed(program: &Program, home: &Home) -> Result<()> {
    let has_bundled_files = program.files.starts_with(home.unpacked());
    // A bundled program that only runs its library is just a manifest, and reads no files. A
    // program of the user's that extends it is not exempt, since it may name those files.
    let reads_own_files = program.build.is_some()
        || program
            .commands
            .values()
            .any(|command| command.uses(PROGRAM_DIR));
    let only_runs_library = program.is_bundled && program.library.is_some() && !reads_own_files;

    if has_bundled_files && !only_runs_library {
        bundle::unpack(home)?;
    }
    Ok(())
}
