//! Where the user's configuration, builds and state live.

use crate::support::error::{At, Error, Result};
use crate::support::files::{self, HashCache};
use std::env;
use std::path::{Path, PathBuf};

/// armbench's folders for this user: XDG's three, or `ARMBENCH_HOME` for them all.
#[derive(Debug, Clone)]
pub(crate) struct Home {
    /// Targets, and the user's board profiles.
    pub config: PathBuf,
    /// Holds the registry of instances. It is `config`, except in a rerun.
    pub instances_in: PathBuf,
    /// Builds, clones and the unpacked bundled programs.
    pub data: PathBuf,
    /// The clock journal, when no raised rights are needed.
    pub state: PathBuf,
}

impl Home {
    pub(crate) fn from_environment() -> Result<Self> {
        if let Some(root) = path_variable("ARMBENCH_HOME") {
            let root = std::path::absolute(&root).at("resolve", &root)?;
            return Ok(Self {
                config: root.clone(),
                instances_in: root.clone(),
                data: root.clone(),
                state: root,
            });
        }

        let config = xdg_folder("XDG_CONFIG_HOME", ".config")?;
        Ok(Self {
            instances_in: config.clone(),
            config,
            data: xdg_folder("XDG_DATA_HOME", ".local/share")?,
            state: xdg_folder("XDG_STATE_HOME", ".local/state")?,
        })
    }

    /// Holds the instance's build folders, and those of the programs that are built on it.
    pub(crate) fn instance_builds(&self, instance: &str) -> PathBuf {
        self.data.join("builds").join(instance)
    }

    /// Holds the checkouts of revisions of the instance's source.
    pub(crate) fn checkouts_of(&self, instance: &str) -> PathBuf {
        self.instance_builds(instance).join("revisions")
    }

    /// Holds the checkouts of revisions of a folder that is no instance's, for one `purpose`.
    pub(crate) fn checkouts_of_folder(&self, purpose: &str, folder: &Path) -> PathBuf {
        let hash = files::short_hash(folder.as_os_str().as_encoded_bytes());
        self.data.join(format!("revisions/{purpose}-{hash}"))
    }

    /// Holds the clones that `instance add --git` makes.
    pub(super) fn clones(&self) -> PathBuf {
        self.data.join("sources/")
    }

    pub(super) fn clone_of(&self, instance: &str) -> PathBuf {
        self.clones().join(instance)
    }

    /// Holds a copy of each large input, for programs to read.
    pub(crate) fn spare_copies(&self) -> PathBuf {
        self.data.join("inputs")
    }

    pub(crate) fn hash_cache(&self) -> HashCache {
        HashCache::open(self.data.join("hashes.json"))
    }

    /// Holds one folder per release of the bundled files.
    pub(crate) fn unpacked(&self) -> PathBuf {
        self.data.join("bundled")
    }
}

/// armbench's folder in the one that `variable` names, or else in `default` below the user's home.
fn xdg_folder(variable: &str, default: &str) -> Result<PathBuf> {
    // The XDG specification says to ignore a relative path.
    if let Some(base) = path_variable(variable)
        && base.is_absolute()
    {
        return Ok(base.join("armbench"));
    }

    let Some(home) = env::home_dir().filter(|home| home.is_absolute()) else {
        let error = Error::usage("there is no home folder");
        return Err(error.help("set ARMBENCH_HOME to a writable folder"));
    };
    Ok(home.join(default).join("armbench"))
}

/// An environment variable that holds a path; an empty one counts as unset.
pub(crate) fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}
