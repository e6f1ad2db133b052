//! Instances in the user's configuration, and which one was chosen last.

use super::{Instance, SCHEMA};
use crate::error::{At, Error, Result};
use crate::home::Home;
use crate::manifest::TomlFile;
use crate::{files, text};

use std::fs;
use std::path::{Path, PathBuf};

pub struct Instances<'a>(pub &'a Home);

impl Instances<'_> {
    fn folder(&self) -> PathBuf {
        self.0.config.join("instances")
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder().join(format!("{name}.toml"))
    }

    fn choice_file(&self, library: &str) -> PathBuf {
        self.folder().join(format!("{library}.chosen"))
    }

    pub fn names(&self) -> Vec<String> {
        files::names_in(&self.folder(), ".toml")
    }

    pub fn require(&self, name: &str) -> Result<()> {
        let names = self.names();
        if names.iter().any(|known| known == name) {
            return Ok(());
        }
        let hint = text::suggest(name, names.iter().map(String::as_str));
        Err(Error::usage(format!("there is no instance `{name}`")).help(hint))
    }

    pub fn get(&self, name: &str) -> Result<Instance> {
        self.require(name)?;
        let instance = TomlFile::read(&self.file(name))?.parse_versioned(SCHEMA, &format!("the instance `{name}`"))?;
        Ok(Instance { name: name.into(), ..instance })
    }

    /// The instances that open, and the errors of those that do not.
    pub fn all(&self) -> (Vec<Instance>, Vec<Error>) {
        let (mut instances, mut errors) = (Vec::new(), Vec::new());
        for name in self.names() {
            match self.get(&name) {
                Ok(instance) => instances.push(instance),
                Err(error) => errors.push(error),
            }
        }
        (instances, errors)
    }

    pub fn chosen(&self, library: &str) -> Option<String> {
        Some(fs::read_to_string(self.choice_file(library)).ok()?.trim().into())
    }

    pub fn choose(&self, instance: &Instance) -> Result<()> {
        if self.chosen(&instance.library).as_ref() == Some(&instance.name) {
            return Ok(());
        }
        self.write(&self.choice_file(&instance.library), &format!("{}\n", instance.name))
    }

    pub(super) fn save(&self, instance: &Instance) -> Result<()> {
        let path = self.file(&instance.name);
        self.write(&path, &toml::to_string(instance).at("write", &path)?)
    }

    pub fn forget(&self, name: &str) -> Result<()> {
        if let Some(instance) =
            self.get(name).ok().filter(|instance| self.chosen(&instance.library).as_deref() == Some(name))
        {
            let choice = self.choice_file(&instance.library);
            fs::remove_file(&choice).at("remove", &choice)?;
        }
        fs::remove_file(self.file(name)).at("remove", self.file(name))
    }

    fn write(&self, path: &Path, content: &str) -> Result<()> {
        fs::create_dir_all(self.folder()).at("create", self.folder())?;
        files::write_atomically(path, content.as_bytes()).at("write", path)
    }
}
