//! An instance together with its builds: how it stands, and how to replace or remove both.

use crate::event::{Event, Events};
use crate::process::lock::{Access, Lock, WhenBusy};
use crate::project::home::Home;
use crate::project::instance::{Instance, InstanceTree, Instances, NewInstance, git};
use crate::project::manifest::Library;
use crate::project::workspace::Workspace;
use crate::support::error::{At, Result};
use crate::support::values::Variables;
use crate::support::{files, text};
use serde::Serialize;
use std::fs;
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
    /// The commit that its source is at, or that a prebuilt library says it was built from.
    pub revision: Option<String>,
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
            revision: None,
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
        self.revision = if self.instance.is_prebuilt() {
            tree.built_revision.clone()
        } else {
            git::head(&self.instance.path)
        };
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

/// Registers an instance. If it takes the place of one in another tree, the builds that lie in that
/// tree are deleted, since nothing could find them again.
pub(crate) fn add(
    home: &Home,
    library: &Library,
    new: NewInstance,
    events: Events<'_>,
) -> Result<Instance> {
    let name = new.name.as_deref();
    let replaced = name.and_then(|name| Instances::of(home).get(name).ok());
    let instance = new.add(home, library, events)?;

    if let Some(replaced) = replaced.filter(|replaced| replaced.path != instance.path) {
        let folders = replaced.builds_in_tree(home);
        let _locks = lock_all(&folders, &replaced.name, events)?;
        delete_all(&folders)?;
    }
    Ok(instance)
}

/// Forgets an instance and deletes all its builds, once nothing uses them.
pub(crate) fn remove(home: &Home, name: &str, events: Events<'_>) -> Result<()> {
    let store = Instances::of(home);
    // An instance that is too damaged to find its tree can be removed too.
    let in_tree = store.get(name).map(|found| found.builds_in_tree(home));
    let in_tree = in_tree.unwrap_or_default();
    let in_home = if text::is_plain_name(name) {
        home.build_folders_of(name)
    } else {
        Vec::new()
    };
    let _locks = lock_all(&[in_tree.clone(), in_home].concat(), name, events)?;

    // These go first, because a clone that holds them would seem to have changes of the user's.
    delete_all(&in_tree)?;
    if let Some(kept_clone) = store.remove(name)? {
        events(Event::Warning(&format!(
            "the clone {} stays: it has changes of yours, or another instance uses it",
            kept_clone.display()
        )));
    }
    Ok(())
}

fn lock_all(folders: &[PathBuf], name: &str, events: Events<'_>) -> Result<Vec<Lock>> {
    let lock = |folder: &PathBuf| {
        super::lock_folder(folder, name, Access::Exclusive, WhenBusy::Wait, events)
    };
    folders.iter().map(lock).collect()
}

/// Deletes build folders, and the files that lie beside each.
fn delete_all(folders: &[PathBuf]) -> Result<()> {
    for folder in folders {
        for extension in super::SIDE_FILES {
            let _ = fs::remove_file(folder.with_added_extension(extension));
        }
        files::remove_tree(folder).at("remove", folder)?;
    }
    Ok(())
}
