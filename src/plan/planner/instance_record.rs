//! What a result says about the instance that it measured.

use crate::build::Build;
use crate::project::instance::{Instance, InstanceTree, git};
use crate::record::{InstanceRecord, Provenance};
use crate::support::files;
use crate::support::values::Variables;
use std::path::{Path, PathBuf};

/// Describes the instance for the result. `library_build` is the plan's build of the instance, if
/// it has one.
pub(super) fn instance_record(
    tree: &InstanceTree<'_>,
    library_build: Option<&Build>,
    options: Variables,
    executable: &Path,
) -> InstanceRecord {
    let instance = tree.instance;
    let mut provenance = Provenance {
        version: tree.version.clone(),
        options,
        ..Provenance::default()
    };

    if instance.is_prebuilt() {
        provenance.revision.clone_from(&tree.built_revision);
        provenance.fingerprint = Some(prebuilt_fingerprint(instance, executable));
    } else if library_build.is_none() {
        // With a build, there is no need to ask git: the build's stamp replaces this provenance.
        let revision = git::revision(&instance.path);
        provenance.revision = revision.commit;
        provenance.dirty = revision.is_dirty;
    }

    InstanceRecord {
        name: instance.name.clone(),
        library: instance.library.clone(),
        kind: instance.kind.word().into(),
        path: instance.path.clone(),
        opencl_library: instance.opencl_library.clone(),
        provenance,
    }
}

/// A hash of the sizes and dates of the shared libraries and the executable.
/// Nothing else tells when a prebuilt folder's files were replaced.
fn prebuilt_fingerprint(instance: &Instance, executable: &Path) -> String {
    let folder = instance.path.join("build");
    let mut paths: Vec<PathBuf> = files::names_in(&folder, ".so")
        .into_iter()
        .map(|stem| folder.join(stem + ".so"))
        .collect();
    paths.push(executable.into());

    let signatures: String = paths
        .iter()
        .filter_map(|path| path.metadata().ok())
        .map(|metadata| files::signature(&metadata))
        .collect();
    files::short_hash(signatures)
}
