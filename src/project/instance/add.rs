//! Registering an instance.

use super::{Instance, InstanceKind, InstanceTree, Instances, SCHEMA, git};
use crate::event::{Event, Events};
use crate::project::home::Home;
use crate::project::manifest::Library;
use crate::support::error::{At, Error, Result};
use crate::support::files::Scratch;
use crate::support::text;
use crate::support::values::Variables;
use std::fs;
use std::path::{Path, PathBuf};

/// Where a new instance's files come from.
pub(crate) enum InstanceOrigin {
    Source(PathBuf),
    Prebuilt(PathBuf),
    Git {
        url: String,
        git_ref: Option<String>,
    },
}

/// What `instance add` was asked for.
pub(crate) struct NewInstance {
    pub origin: InstanceOrigin,
    /// Without one, the name comes from the library and its version.
    pub name: Option<String>,
    pub options: Variables,
    pub opencl_library: Option<PathBuf>,
    /// Whether it may take the name of an instance that exists.
    pub replace: bool,
}

impl NewInstance {
    /// Checks the instance, clones it if need be, and stores it. Adding the same thing twice gives
    /// the instance that is already there.
    pub(crate) fn add(
        self,
        home: &Home,
        library: &Library,
        events: Events<'_>,
    ) -> Result<Instance> {
        self.check()?;
        let mut instance = self.draft(library)?;

        let store = Instances::of(home);
        let _registry_lock = store.registry().lock(events)?;
        if let Some(existing) = self.find_duplicate(&instance, &store) {
            return Ok(existing);
        }
        let taken_names = store.registry().names();
        self.check_name_is_free(&taken_names)?;

        let new_clone = self.clone_if_needed(&mut instance, home, events)?;
        let tree = InstanceTree::open(&instance, library)?;
        for option in instance.options.keys() {
            tree.check_option(option)?;
        }

        instance.name = match self.name {
            Some(name) => name,
            None => first_free_name(&default_name(&tree), &taken_names, home),
        };
        match new_clone {
            Some(scratch) => register_with_clone(&mut instance, &scratch, home)?,
            None => store.registry().write(&instance.name, &instance)?,
        }
        Ok(instance)
    }

    fn check(&self) -> Result<()> {
        if let Some(name) = &self.name
            && !text::is_plain_name(name)
        {
            let error = Error::usage(format!("`{name}` cannot name an instance"));
            return Err(error.help(text::PLAIN_NAME_RULE));
        }
        if self.options.contains_key("build_dir") {
            let error = Error::usage("armbench chooses `build_dir`, one for each instance");
            return Err(error.help("set ARMBENCH_HOME to move the builds"));
        }
        Ok(())
    }

    /// The instance without its name and, if it is to be cloned, without its path.
    fn draft(&self, library: &Library) -> Result<Instance> {
        let mut instance = Instance {
            schema: SCHEMA,
            name: String::new(),
            library: library.name.clone(),
            kind: self.origin.kind(),
            path: PathBuf::new(),
            url: None,
            git_ref: None,
            opencl_library: None,
            options: self.options.clone(),
        };
        match &self.origin {
            InstanceOrigin::Source(path) | InstanceOrigin::Prebuilt(path) => {
                instance.path = resolve_folder(path)?;
            }
            InstanceOrigin::Git { url, git_ref } => {
                instance.url = Some(url.clone());
                instance.git_ref.clone_from(git_ref);
            }
        }
        if let Some(driver) = &self.opencl_library {
            instance.opencl_library = Some(resolve_driver(driver)?);
        }
        Ok(instance)
    }

    /// A stored instance that is just what is asked for, and whose folder is still there.
    fn find_duplicate(&self, draft: &Instance, store: &Instances<'_>) -> Option<Instance> {
        store.readable().into_iter().find(|stored| {
            let name_fits = self.name.as_ref().is_none_or(|name| *name == stored.name);
            name_fits && matches_draft(stored, draft) && stored.path.is_dir()
        })
    }

    fn check_name_is_free(&self, taken_names: &[String]) -> Result<()> {
        if let Some(name) = &self.name
            && taken_names.contains(name)
            && !self.replace
        {
            let error = Error::usage(format!("there is already an instance `{name}`"));
            return Err(error.help("choose another --name, or add --replace"));
        }
        Ok(())
    }

    /// Gives a git instance its path. A new clone lies in the scratch folder that is returned,
    /// since the name of its real folder may depend on the version inside it.
    fn clone_if_needed(
        &self,
        draft: &mut Instance,
        home: &Home,
        events: Events<'_>,
    ) -> Result<Option<Scratch>> {
        let InstanceOrigin::Git { url, git_ref } = &self.origin else {
            return Ok(None);
        };
        if let Some(clone) = self.reusable_clone(draft, home) {
            draft.path = clone;
            return Ok(None);
        }

        let scratch = Scratch::within(&home.clones())?;
        draft.path = scratch.path().join("clone");
        events(Event::Note(&format!("cloning {url}")));
        git::clone(url, git_ref.as_deref(), &draft.path)?;
        Ok(Some(scratch))
    }

    /// The clone of the instance that is being replaced, if it has the same URL and ref.
    fn reusable_clone(&self, draft: &Instance, home: &Home) -> Option<PathBuf> {
        let replaced = Instances::of(home).get(self.name.as_ref()?).ok()?;
        let has_same_origin = replaced.url == draft.url && replaced.git_ref == draft.git_ref;
        (has_same_origin && replaced.path.is_dir()).then_some(replaced.path)
    }
}

impl InstanceOrigin {
    fn kind(&self) -> InstanceKind {
        match self {
            Self::Source(_) => InstanceKind::Source,
            Self::Prebuilt(_) => InstanceKind::Prebuilt,
            Self::Git { .. } => InstanceKind::Git,
        }
    }
}

/// Whether the two are equal in all that a draft has.
fn matches_draft(stored: &Instance, draft: &Instance) -> bool {
    let mut comparable = stored.clone();
    comparable.name.clear();
    if comparable.kind == InstanceKind::Git {
        comparable.path.clear();
    }
    comparable == *draft
}

/// The canonical path of a folder that can be read.
fn resolve_folder(path: &Path) -> Result<PathBuf> {
    let folder = fs::canonicalize(path).at("open the folder", path)?;
    fs::read_dir(&folder).at("open the folder", path)?;
    Ok(folder)
}

/// The absolute path of an OpenCL driver. Symbolic links are not resolved, so that the instance
/// follows a driver upgrade.
fn resolve_driver(path: &Path) -> Result<PathBuf> {
    if !path.is_file() {
        let message = format!("the OpenCL library {} is not a file", path.display());
        let help = "name the driver itself, such as /usr/lib/aarch64-linux-gnu/libmali.so";
        return Err(Error::usage(message).help(help));
    }
    std::path::absolute(path).at("resolve", path)
}

/// Such as `armcl-24.08`, or just `armcl` if the version is unknown or cannot be part of a name.
fn default_name(tree: &InstanceTree<'_>) -> String {
    let library = &tree.library.name;
    if let Some(version) = &tree.version {
        let name = format!("{library}-{}", version.trim_start_matches('v'));
        if text::is_plain_name(&name) {
            return name;
        }
    }
    library.clone()
}

/// The first of `base`, `base-2`, `base-3` and so on that neither an instance nor a clone has.
fn first_free_name(base: &str, taken_names: &[String], home: &Home) -> String {
    let mut name = base.to_owned();
    let mut number = 1;
    while taken_names.contains(&name) || home.clone_of(&name).exists() {
        number += 1;
        name = format!("{base}-{number}");
    }
    name
}

/// Moves the instance's clone out of `scratch` to its real folder, and stores the instance.
/// Whatever is moved into `scratch` is deleted with it.
fn register_with_clone(instance: &mut Instance, scratch: &Scratch, home: &Home) -> Result<()> {
    let store = Instances::of(home);
    let destination = home.clone_of(&instance.name);

    // An earlier attempt may have been killed between moving its clone and storing its instance.
    if destination.exists() && store.can_delete_clone(&destination) {
        // If this fails, so does the next move, with a better message.
        let _ = fs::rename(&destination, scratch.path().join("earlier"));
    }
    fs::rename(&instance.path, &destination)
        .at("move the clone to", &destination)
        .map_err(|error| {
            error.help("an earlier clone is there: move it away, or choose another --name")
        })?;
    let scratch_path = std::mem::replace(&mut instance.path, destination);

    let written = store.registry().write(&instance.name, instance);
    if written.is_err() {
        let _ = fs::rename(&instance.path, scratch_path);
    }
    written
}
