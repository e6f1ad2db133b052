//! A folder of the user's configuration, with one TOML file for each name.

use crate::event::Events;
use crate::process::lock::{self, Access, Lock};
use crate::project::home::Home;
use crate::support::error::{At, Error, Result};
use crate::support::values::TomlFile;
use crate::support::{files, text};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs;
use std::path::PathBuf;

pub(crate) struct Registry {
    pub folder: PathBuf,
    noun: &'static str,
}

impl Registry {
    pub(crate) fn of(noun: &'static str, home: &Home) -> Self {
        Self {
            folder: home.config.join(format!("{noun}s")),
            noun,
        }
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.toml"))
    }

    pub(crate) fn names(&self) -> Vec<String> {
        files::names_in(&self.folder, ".toml")
    }

    pub(crate) fn require(&self, name: &str) -> Result<()> {
        let names = self.names();
        if names.iter().any(|known| known == name) {
            return Ok(());
        }
        let hint = text::suggest(name, names.iter().map(String::as_str));
        Err(Error::usage(format!("there is no {} `{name}`", self.noun)).help(hint))
    }

    pub(crate) fn read<T: DeserializeOwned>(&self, name: &str, schema: u32) -> Result<T> {
        self.require(name)?;
        TomlFile::read(&self.file(name))?
            .parse_versioned(schema, &format!("the {} `{name}`", self.noun))
    }

    /// Held from seeing that a name is free until it is written.
    pub(crate) fn lock(&self, events: Events<'_>) -> Result<Lock> {
        fs::create_dir_all(&self.folder).at("create", &self.folder)?;
        lock::acquire(
            &self.folder,
            Access::Exclusive,
            &format!("the list of {}s", self.noun),
            true,
            events,
        )
    }

    pub(crate) fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let path = self.file(name);
        files::write_atomically(&path, toml::to_string(value).at("write", &path)?.as_bytes())
            .at("write", &path)
    }

    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        self.require(name)?;
        fs::remove_file(self.file(name)).at("remove", self.file(name))
    }
}
