//! What a result says about the instance that it measured.

use crate::build::Build;
use crate::project::instance::{InstanceTree, git};
use crate::record::{InstanceRecord, Provenance};
use crate::support::values::Variables;

/// Describes the instance for the result. `library_build` is the plan's build of the instance, if
/// it has one.
pub(super) fn instance_record(
    tree: &InstanceTree<'_>,
    library_build: Option<&Build>,
    options: Variables,
) -> InstanceRecord {
    let instance = tree.instance;
    let mut provenance = Provenance {
        version: tree.version.clone(),
        options,
        ..Provenance::default()
    };

    if instance.is_prebuilt() {
        provenance.revision.clone_from(&tree.built_revision);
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
        set: instance.options.clone(),
        provenance,
    }
}
