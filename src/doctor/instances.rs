//! The checks of the instances: whether each opens, is built, and has a driver that will do.

use super::check::Check;
use super::driver::Driver;
use crate::build;
use crate::project::home::Home;
use crate::project::instance::{Instance, InstanceListing, InstanceTree, Instances, git};
use crate::project::manifest::Adapter;
use crate::project::workspace::Workspace;
use crate::record::abbreviate;
use crate::support::error::Result;

pub(super) fn checks(workspace: &Workspace) -> Vec<Check> {
    let InstanceListing { instances, errors } = Instances::of(&workspace.home).list();
    let mut checks = Vec::new();
    for error in errors {
        checks.push(Check::broken("instance", error));
    }
    for instance in &instances {
        match checks_of(instance, workspace) {
            Ok(more) => checks.extend(more),
            Err(error) => checks.push(Check::broken(&instance.name, error)),
        }
    }
    if instances.is_empty() {
        checks.push(no_instance());
        checks.extend(Driver::of_instance(None).check_for_default_library(workspace));
    }
    checks
}

fn no_instance() -> Check {
    let adapter = Adapter::DEFAULT;
    Check::missing(
        "instances",
        format!(
            "there are none, so no {} command can run",
            adapter.display_name()
        ),
        format!(
            "armbench instance add {} --source DIR",
            adapter.library_name()
        ),
    )
}

fn checks_of(instance: &Instance, workspace: &Workspace) -> Result<Vec<Check>> {
    let library = workspace.library(&instance.library)?;
    let tree = InstanceTree::open(instance, &library)?;
    let mut checks = vec![build_check(&tree, &workspace.home)];

    if let Some(adapter) = library.adapter
        && adapter.uses_opencl(&tree.options(None))
    {
        let name = format!("{} OpenCL", instance.name);
        let driver = Driver::of_instance(instance.opencl_library.clone());
        checks.push(driver.check(&name, adapter, &workspace.home));
    }
    Ok(checks)
}

fn build_check(tree: &InstanceTree<'_>, home: &Home) -> Check {
    let name = &tree.instance.name;
    let description = format!(
        "{} {} in {}",
        tree.library.name,
        version_in_words(tree),
        tree.instance.path.display()
    );
    let is_built =
        tree.instance.is_prebuilt() || build::last_build(&tree.build_folder(home, None)).is_some();
    if is_built {
        return Check::ok(name, description);
    }
    let fix = format!("armbench compile --instance {name}");
    Check::missing(name, format!("{description} is not built"), fix)
}

fn version_in_words(tree: &InstanceTree<'_>) -> String {
    if let Some(version) = &tree.version {
        return version.clone();
    }
    let commit = tree
        .built_revision
        .clone()
        .or_else(|| git::head(&tree.instance.path));
    match commit.filter(|_| !tree.instance.is_installed()) {
        Some(commit) => format!("at commit {}", abbreviate(&commit)),
        None => "of unknown version".into(),
    }
}
