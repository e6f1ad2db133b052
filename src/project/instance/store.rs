//! Instances in the user's configuration, and which one was chosen last.

use super::{Instance, SCHEMA, git};
use crate::project::home::Home;
use crate::project::registry::Registry;
use crate::support::error::{At, Error, Result};
use crate::support::{files, text};
use std::fs;
use std::path::{Path, PathBuf};

/// The instances that are stored in a home.
pub(crate) struct Instances<'a> {
    home: &'a Home,
}

/// Every stored instance, read or not. One damaged file does not hide the others.
#[derive(Debug, Default)]
pub(crate) struct InstanceListing {
    pub instances: Vec<Instance>,
    /// One for each file that cannot be used.
    pub errors: Vec<Error>,
}

impl<'a> Instances<'a> {
    pub(crate) fn of(home: &'a Home) -> Self {
        Self { home }
    }

    pub(crate) fn get(&self, name: &str) -> Result<Instance> {
        let mut instance: Instance = self.registry().read(name, SCHEMA)?;
        instance.name = name.into();

        // The library's name becomes part of file names.
        let library = &instance.library;
        if !text::is_plain_name(library) {
            let message = format!("the instance `{name}` has no library `{library}`");
            let help = format!("`armbench instance remove {name}`, and add it again");
            return Err(Error::usage(message).help(help));
        }
        Ok(instance)
    }

    pub(crate) fn list(&self) -> InstanceListing {
        let mut listing = InstanceListing::default();
        for name in self.registry().names() {
            match self.get(&name) {
                Ok(instance) => listing.instances.push(instance),
                Err(error) => listing.errors.push(error),
            }
        }
        listing
    }

    /// The instances whose files are not damaged.
    pub(crate) fn readable(&self) -> Vec<Instance> {
        self.list().instances
    }

    /// The name of the instance of `library` that was chosen last.
    pub(crate) fn chosen(&self, library: &str) -> Option<String> {
        let text = fs::read_to_string(self.choice_file(library)).ok()?;
        Some(text.trim().into())
    }

    /// Makes `instance` the one that commands use for its library, unless they are told another.
    pub(crate) fn choose(&self, instance: &Instance) -> Result<()> {
        if self.was_chosen(instance) {
            return Ok(());
        }
        let path = self.choice_file(&instance.library);
        let line = format!("{}\n", instance.name);
        files::write_atomically(&path, line.as_bytes()).at("write", &path)
    }

    /// Removes the instance, and all that it has in the home. Returns the path
    /// of its clone if that is kept, because another instance uses it or it holds the user's work.
    pub(crate) fn remove(&self, name: &str) -> Result<Option<PathBuf>> {
        self.forget_choice_of(name)?;
        self.registry().remove(name)?;

        let mut to_delete = vec![self.home().instance_builds(name)];

        let clone = self.home().clone_of(name);
        let mut kept_clone = None;
        if clone.exists() {
            if self.can_delete_clone(&clone) {
                to_delete.push(clone);
            } else {
                kept_clone = Some(clone);
            }
        }

        for folder in to_delete {
            if folder.exists() {
                files::remove_tree(&folder).at("remove", &folder)?;
            }
        }
        Ok(kept_clone)
    }

    fn forget_choice_of(&self, name: &str) -> Result<()> {
        if let Ok(instance) = self.get(name)
            && self.was_chosen(&instance)
        {
            let path = self.choice_file(&instance.library);
            fs::remove_file(&path).at("remove", &path)?;
        }
        Ok(())
    }

    /// Whether deleting the clone would break no instance and lose none of the user's work.
    pub(super) fn can_delete_clone(&self, clone: &Path) -> bool {
        let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let real_clone = real(clone);
        let is_in_use = self
            .readable()
            .iter()
            .any(|instance| real(&instance.path).starts_with(&real_clone));
        !is_in_use && !git::holds_own_work(clone)
    }

    fn was_chosen(&self, instance: &Instance) -> bool {
        self.chosen(&instance.library).as_ref() == Some(&instance.name)
    }

    fn choice_file(&self, library: &str) -> PathBuf {
        self.registry().folder.join(format!("{library}.chosen"))
    }

    pub(super) fn registry(&self) -> Registry {
        Registry::of("instance", &self.home.instances_in)
    }

    fn home(&self) -> &Home {
        self.home
    }
}
