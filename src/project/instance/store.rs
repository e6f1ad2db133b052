//! Instances in the user's configuration, and which one was chosen last.

use super::{Instance, SCHEMA, git};
use crate::project::home::Home;
use crate::project::registry::Registry;
use crate::support::error::{At, Error, Result};
use crate::support::{files, text};
use std::fs;
use std::path::{Path, PathBuf};

pub(crate) struct Instances<'a>(pub &'a Home);

impl Instances<'_> {
    pub(super) fn registry(&self) -> Registry {
        Registry::of("instance", self.0)
    }

    fn choice_file(&self, library: &str) -> PathBuf {
        self.registry().folder.join(format!("{library}.chosen"))
    }

    pub(crate) fn get(&self, name: &str) -> Result<Instance> {
        let instance = Instance {
            name: name.into(),
            ..self.registry().read(name, SCHEMA)?
        };
        if !text::is_plain_name(&instance.library) {
            let error = Error::usage(format!(
                "the instance `{name}` has no library `{}`",
                instance.library
            ));
            return Err(error.help(format!(
                "`armbench instance remove {name}`, and add it again"
            )));
        }
        Ok(instance)
    }

    /// The instances that open, and the errors of those that do not.
    pub(crate) fn all(&self) -> (Vec<Instance>, Vec<Error>) {
        let (mut instances, mut errors) = (Vec::new(), Vec::new());
        for name in self.registry().names() {
            match self.get(&name) {
                Ok(instance) => instances.push(instance),
                Err(error) => errors.push(error),
            }
        }
        (instances, errors)
    }

    pub(crate) fn chosen(&self, library: &str) -> Option<String> {
        Some(
            fs::read_to_string(self.choice_file(library))
                .ok()?
                .trim()
                .into(),
        )
    }

    pub(crate) fn choose(&self, instance: &Instance) -> Result<()> {
        if self.chosen(&instance.library).as_ref() == Some(&instance.name) {
            return Ok(());
        }
        let path = self.choice_file(&instance.library);
        files::write_atomically(&path, format!("{}\n", instance.name).as_bytes()).at("write", &path)
    }

    /// Also deletes `builds`, and its folders in the home. Returns its clone, if that has to stay.
    pub(crate) fn remove(&self, name: &str, builds: Vec<PathBuf>) -> Result<Option<PathBuf>> {
        if let Some(instance) = self
            .get(name)
            .ok()
            .filter(|instance| self.chosen(&instance.library).as_deref() == Some(name))
        {
            let choice = self.choice_file(&instance.library);
            fs::remove_file(&choice).at("remove", &choice)?;
        }
        self.registry().remove(name)?;
        let mut clone = Some(self.0.clone_of(name)).filter(|clone| clone.exists());
        let folders = builds.into_iter().chain([self.0.instance_builds(name)]);
        for folder in folders
            .chain(clone.take_if(|clone| self.can_spare(clone)))
            .filter(|folder| folder.exists())
        {
            fs::remove_dir_all(&folder).at("remove", &folder)?;
        }
        Ok(clone)
    }

    /// Whether deleting the clone would break no instance and lose none of the user's work.
    pub(super) fn can_spare(&self, clone: &Path) -> bool {
        !self
            .all()
            .0
            .iter()
            .any(|other| other.path.starts_with(clone))
            && !git::holds_own_work(clone)
    }
}
