//! Registering an instance.

use super::clone::{self, GitClone};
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

/// The folder of an installed instance, for a program that is built against it.
const SYSTEM_PREFIX: &str = "/usr";

/// Where a new instance's files come from.
pub(crate) enum InstanceOrigin {
    Source(PathBuf),
    Prebuilt(PathBuf),
    Installed,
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
    /// the instance that is already there; with `replace`, a clone moves to where its ref now is.
    pub(crate) fn add(
        mut self,
        home: &Home,
        library: &Library,
        events: Events<'_>,
    ) -> Result<Instance> {
        self.check()?;
        let mut instance = self.draft(library)?;

        let store = Instances::of(home);
        let _registry_lock = store.registry().lock(events)?;
        if let Some(existing) = self.find_duplicate(&instance, &store) {
            if !self.replace {
                warn_if_ref_has_moved(&existing, events)?;
                return Ok(existing);
            }
            self.name = Some(existing.name);
        }
        let taken_names = store.registry().names();
        self.check_name_is_free(&taken_names)?;

        if let Some(name) = &self.name
            && instance.kind == InstanceKind::Git
            && is_clone_of_instance(name, home)
        {
            instance.name.clone_from(name);
            instance.path = home.clone_of(name);
            return replace_in_clone(instance, home, library, events);
        }

        let new_clone = clone_if_needed(&mut instance, home, events)?;
        let tree = open_checked(&instance, library)?;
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
            InstanceOrigin::Installed => instance.path = SYSTEM_PREFIX.into(),
            InstanceOrigin::Git { url, git_ref } => {
                instance.url = Some(clone::absolute_url(url));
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
}

/// Fails unless the instance's folder is a tree of the library, and has each of its options.
fn open_checked<'a>(instance: &'a Instance, library: &'a Library) -> Result<InstanceTree<'a>> {
    let tree = InstanceTree::open(instance, library)?;
    for option in instance.options.keys() {
        tree.check_option(option)?;
    }
    Ok(tree)
}

fn clone_of(instance: &Instance) -> Option<GitClone<'_>> {
    Some(GitClone {
        url: instance.url.as_ref()?,
        folder: &instance.path,
    })
}

/// Gives a git instance its path. Its clone lies in the scratch folder that is returned, since the
/// name of its real folder may depend on the version inside it.
fn clone_if_needed(
    draft: &mut Instance,
    home: &Home,
    events: Events<'_>,
) -> Result<Option<Scratch>> {
    let Some(url) = &draft.url else {
        return Ok(None);
    };
    let scratch = Scratch::within(&home.clones())?;
    draft.path = scratch.path().join("clone");
    events(Event::Note(&format!("cloning {url}")));

    let folder = &draft.path;
    GitClone { url, folder }.create(draft.git_ref.as_deref())?;
    Ok(Some(scratch))
}

/// Whether there is an instance `name` that has a clone of its own.
fn is_clone_of_instance(name: &str, home: &Home) -> bool {
    let stored = Instances::of(home).get(name);
    stored
        .is_ok_and(|stored| stored.path == home.clone_of(name) && git::head(&stored.path).is_some())
}

/// Moves the clone of the instance that is replaced, so that the next build has little to do.
/// If the new instance is refused, the clone goes back.
fn replace_in_clone(
    instance: Instance,
    home: &Home,
    library: &Library,
    events: Events<'_>,
) -> Result<Instance> {
    let (Some(clone), Some(before)) = (clone_of(&instance), git::head(&instance.path)) else {
        return Err(Error::usage(format!(
            "{} is no clone",
            instance.path.display()
        )));
    };
    events(Event::Note(&format!("fetching from {}", clone.url)));
    let commit = clone.current_commit(instance.git_ref.as_deref())?;

    let registry = Instances::of(home).registry();
    let replaced = clone
        .move_to(&commit)
        .and_then(|()| open_checked(&instance, library))
        .and_then(|_| registry.write(&instance.name, &instance));
    if replaced.is_err() && git::head(&instance.path).as_ref() != Some(&before) {
        clone.check_out(&before)?;
    }
    replaced?;
    clone.set_origin();
    Ok(instance)
}

/// Adding an instance again changes nothing, which someone who wants its ref's newest commit must
/// hear of. A repository that cannot be reached is no obstacle.
fn warn_if_ref_has_moved(existing: &Instance, events: Events<'_>) -> Result<()> {
    let (Some(clone), Some(head)) = (clone_of(existing), git::head(&existing.path)) else {
        return Ok(());
    };
    match clone.current_commit(existing.git_ref.as_deref()) {
        Ok(commit) if commit != head => events(Event::Warning(&format!(
            "the instance `{}` stays at {}, while {} is now at {}; --replace moves it",
            existing.name,
            git::abbreviate(&head),
            existing.git_ref.as_deref().unwrap_or("HEAD"),
            git::abbreviate(&commit)
        ))),
        Err(error) if error.is_signal() => return Err(error),
        _ => {}
    }
    Ok(())
}

impl InstanceOrigin {
    fn kind(&self) -> InstanceKind {
        match self {
            Self::Source(_) => InstanceKind::Source,
            Self::Prebuilt(_) => InstanceKind::Prebuilt,
            Self::Installed => InstanceKind::Installed,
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
        comparable.url = comparable.url.as_deref().map(clone::absolute_url);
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
    if tree.instance.is_installed() {
        return format!("{library}-installed");
    }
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
