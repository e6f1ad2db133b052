//! A folder of the user's configuration, with one TOML file for each name.

use crate::event::Events;
use crate::process::lock::{Access, Lock, WhenBusy};
use crate::support::error::{At, Error, Result};
use crate::support::values::TomlFile;
use crate::support::{files, text};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs;
use std::path::{Path, PathBuf};

/// The user's named things of one kind: the instances, or the targets.
pub(crate) struct Registry {
    pub folder: PathBuf,
    /// What messages call one of them. The folder's name is its plural.
    noun: &'static str,
}

impl Registry {
    pub(crate) fn of(noun: &'static str, parent: &Path) -> Self {
        Self {
            folder: parent.join(format!("{noun}s")),
            noun,
        }
    }

    /// The names that have a file, sorted.
    pub(crate) fn names(&self) -> Vec<String> {
        files::names_in(&self.folder, ".toml")
    }

    /// Parses the file of `name`. Fails if its format is later than `newest_schema`.
    pub(crate) fn read<T: DeserializeOwned>(&self, name: &str, newest_schema: u32) -> Result<T> {
        self.require(name)?;
        let file = TomlFile::read(&self.file(name))?;
        file.parse_versioned(newest_schema, &format!("the {} `{name}`", self.noun))
    }

    pub(crate) fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let path = self.file(name);
        let text = toml::to_string(value).at("write", &path)?;
        files::write_atomically(&path, text.as_bytes()).at("write", &path)
    }

    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        self.require(name)?;
        let path = self.file(name);
        fs::remove_file(&path).at("remove", &path)
    }

    /// Fails, with a suggestion, unless `name` has a file.
    pub(crate) fn require(&self, name: &str) -> Result<()> {
        let names = self.names();
        if names.iter().any(|known| known == name) {
            return Ok(());
        }
        let hint = text::suggest(name, names.iter().map(String::as_str));
        Err(Error::usage(format!("there is no {} `{name}`", self.noun)).help(hint))
    }

    /// Hold this from seeing that a name is free until its file is written.
    pub(crate) fn lock(&self, events: Events<'_>) -> Result<Lock> {
        fs::create_dir_all(&self.folder).at("create", &self.folder)?;
        let description = format!("the list of {}s", self.noun);

        Lock::acquire(
            &self.folder,
            Access::Exclusive,
            &description,
            WhenBusy::Wait,
            events,
        )
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.toml"))
    }
}
