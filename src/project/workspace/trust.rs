//! Which files armbench may act on though the user did not name them.
//!
//! Manifests and board profiles name commands, and on a shared board anyone can put such files
//! where armbench looks. So another user's are used only in a folder that the user has trusted.

use crate::event::Events;
use crate::process::lock::{Access, Lock, WhenBusy};
use crate::process::user_name;
use crate::project::home::Home;
use crate::support::error::{At, Error, Result};
use crate::support::values::TomlFile;
use crate::support::{files, text};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs;
use std::path::{self, Path, PathBuf};

/// The version of the format of `trusted.toml`.
const SCHEMA: u32 = 1;

/// The content of `trusted.toml`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TrustFile {
    schema: u32,
    /// Absolute, and without links.
    folders: BTreeSet<PathBuf>,
}

/// The folders in which this user accepts other users' files.
pub(crate) struct TrustedFolders<'a> {
    home: &'a Home,
}

impl<'a> TrustedFolders<'a> {
    pub(crate) fn of(home: &'a Home) -> Self {
        Self { home }
    }

    /// Fails if `file`, or a folder on the way to it from `folder`, is another user's, unless
    /// `folder` is trusted.
    pub(crate) fn check(&self, folder: &Path, file: &Path) -> Result<()> {
        let way = file.ancestors().take_while(|part| *part != folder);
        let foreign = way.filter_map(|part| Some((part, files::foreign_owner(part)?)));
        let Some((outermost, owner)) = foreign.last() else {
            return Ok(());
        };
        if self.list()?.contains(folder) {
            return Ok(());
        }

        let owner = user_name(owner).unwrap_or_else(|| format!("the user {owner}"));
        let folder = text::quote(&folder.to_string_lossy());
        let message = format!(
            "{} belongs to {owner}, and is not used: it could decide what runs with your rights",
            outermost.display()
        );
        Err(Error::usage(message).help(format!(
            "work in another folder, or if you trust all who can write there: armbench trust {folder}"
        )))
    }

    pub(crate) fn list(&self) -> Result<BTreeSet<PathBuf>> {
        let path = self.file();
        if !path.exists() {
            return Ok(BTreeSet::new());
        }
        let description = "the list of trusted folders";
        let file: TrustFile = TomlFile::read(&path)?.parse_versioned(SCHEMA, description)?;
        Ok(file.folders)
    }

    pub(crate) fn add(&self, folder: &Path, events: Events<'_>) -> Result<()> {
        let folder = fs::canonicalize(folder).at("find", folder)?;
        if !folder.is_dir() {
            let error = Error::usage(format!("{} is not a folder", folder.display()));
            return Err(error.help("name the workspace that holds it"));
        }
        files::utf8(&folder)?;

        let _lock = self.lock(events)?;
        let mut folders = self.list()?;
        folders.insert(folder);
        self.save(folders)
    }

    /// The folder need not exist any more.
    pub(crate) fn remove(&self, folder: &Path, events: Events<'_>) -> Result<()> {
        let resolved = fs::canonicalize(folder).or_else(|_| path::absolute(folder));
        let folder = resolved.at("resolve", folder)?;

        let _lock = self.lock(events)?;
        let mut folders = self.list()?;
        if !folders.remove(&folder) {
            let error = Error::usage(format!("{} is not trusted", folder.display()));
            return Err(error.help("`armbench trust` lists the folders that are"));
        }
        self.save(folders)
    }

    fn lock(&self, events: Events<'_>) -> Result<Lock> {
        let path = self.file().with_extension("lock");
        let resource = "the list of trusted folders";
        Lock::acquire(&path, Access::Exclusive, resource, WhenBusy::Wait, events)
    }

    fn save(&self, folders: BTreeSet<PathBuf>) -> Result<()> {
        let path = self.file();
        let content = TrustFile {
            schema: SCHEMA,
            folders,
        };
        let text = toml::to_string(&content).at("write", &path)?;
        files::write_atomically(&path, text.as_bytes()).at("write", &path)
    }

    fn file(&self) -> PathBuf {
        self.home.config.join("trusted.toml")
    }
}
