//! An instance together with its builds: how it stands, and how to remove both.

use crate::event::{Event, Events};
use crate::process::lock::{Access, WhenBusy};
use crate::project::home::Home;
use crate::project::instance::{Instance, InstanceTree, Instances};
use crate::project::workspace::Workspace;
use crate::support::error::Result;
use crate::support::values::Variables;
use serde::Serialize;
use std::path::PathBuf;

/// An instance as it stands now, as `instance show --json` prints it.
#[derive(Serialize)]
pub(crate) struct InstanceStatus {
    /// Given here because `instance` does not serialise its name, which is that of its file.
    pub name: String,
    #[serde(flatten)]
    pub instance: Instance,
    /// Whether commands use it when they name no instance.
    pub chosen: bool,
    pub version: Option<String>,
    /// Its own options, over the library's defaults.
    pub build_options: Variables,
    pub build_dir: Option<PathBuf>,
    /// The targets of its last build.
    pub built: Vec<String>,
    pub compiler: Option<String>,
    /// Why it cannot be used.
    pub problem: Option<String>,
}

impl InstanceStatus {
    pub(crate) fn of(workspace: &Workspace, instance: Instance) -> Self {
        let mut status = Self {
            name: instance.name.clone(),
            chosen: is_in_use(&workspace.home, &instance),
            instance,
            version: None,
            build_options: Variables::new(),
            build_dir: None,
            built: Vec::new(),
            compiler: None,
            problem: None,
        };
        if let Err(error) = status.read_tree(workspace) {
            status.problem = Some(error.message);
        }
        status
    }

    /// Fills in what the instance's source tree and its last build show.
    fn read_tree(&mut self, workspace: &Workspace) -> Result<()> {
        let library = workspace.library(&self.instance.library)?;
        let tree = InstanceTree::open(&self.instance, &library)?;
        let folder = tree.build_folder(&workspace.home, None);
        if let Some(build) = super::last_build(&folder) {
            self.compiler = build.provenance.compiler;
            self.built = build.targets;
        }
        self.version.clone_from(&tree.version);
        self.build_options = tree.options(None);
        self.build_dir = Some(folder);
        Ok(())
    }
}

/// The first instance that commands use when they name none.
pub(crate) fn in_use(home: &Home) -> Option<Instance> {
    let instances = Instances::of(home).readable();
    instances
        .into_iter()
        .find(|instance| is_in_use(home, instance))
}

/// Whether it is the chosen instance of its library, or the only one.
fn is_in_use(home: &Home, instance: &Instance) -> bool {
    let registry = Instances::of(home);
    if registry.chosen(&instance.library).as_ref() == Some(&instance.name) {
        return true;
    }
    let all = registry.readable();
    let of_same_library = all.iter().filter(|other| other.library == instance.library);
    of_same_library.count() == 1
}

/// Forgets an instance and deletes its builds, once nothing uses them.
pub(crate) fn remove(workspace: &Workspace, name: &str, events: Events<'_>) -> Result<()> {
    // An instance that is too damaged to find its builds can be removed too.
    let folders = own_build_folders(workspace, name).unwrap_or_default();
    let mut locks = Vec::new();
    for folder in &folders {
        locks.push(super::lock_folder(
            folder,
            name,
            Access::Exclusive,
            WhenBusy::Wait,
            events,
        )?);
    }

    if let Some(kept_clone) = Instances::of(&workspace.home).remove(name, folders)? {
        events(Event::Warning(&format!(
            "the clone {} stays: it has changes of yours, or another instance uses it",
            kept_clone.display()
        )));
    }
    Ok(())
}

fn own_build_folders(workspace: &Workspace, name: &str) -> Result<Vec<PathBuf>> {
    let instance = Instances::of(&workspace.home).get(name)?;
    let library = workspace.library(&instance.library)?;
    Ok(InstanceTree::open(&instance, &library)?.own_builds(&workspace.home))
}
