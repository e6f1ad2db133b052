//! Where the user's configuration, builds and state live.

use crate::support::error::{At, Error, Result};
use std::env;
use std::path::PathBuf;

#[derive(Debug, Clone)]
pub(crate) struct Home {
    /// Instances, and the user's board profiles.
    pub config: PathBuf,
    /// Builds, clones and the unpacked bundled programs.
    pub data: PathBuf,
    /// The clock journal, when no raised rights are needed.
    pub state: PathBuf,
}

/// A variable that holds a path; an empty one counts as unset.
pub(crate) fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

impl Home {
    pub(crate) fn from_environment() -> Result<Self> {
        if let Some(root) = path_variable("ARMBENCH_HOME") {
            let root = std::path::absolute(&root).at("resolve", &root)?;
            return Ok(Self {
                config: root.clone(),
                data: root.clone(),
                state: root,
            });
        }
        let xdg = |variable: &str, fallback: &str| {
            path_variable(variable)
                .filter(|path| path.is_absolute())
                .or_else(|| {
                    env::home_dir()
                        .filter(|home| home.is_absolute())
                        .map(|home| home.join(fallback))
                })
                .map(|path| path.join("armbench"))
                .ok_or_else(|| {
                    Error::usage("there is no home folder")
                        .help("set ARMBENCH_HOME to a writable folder")
                })
        };
        Ok(Self {
            config: xdg("XDG_CONFIG_HOME", ".config")?,
            data: xdg("XDG_DATA_HOME", ".local/share")?,
            state: xdg("XDG_STATE_HOME", ".local/state")?,
        })
    }

    pub(crate) fn instance_builds(&self, instance: &str) -> PathBuf {
        self.data.join("builds").join(instance)
    }

    pub(crate) fn clone_of(&self, instance: &str) -> PathBuf {
        self.data.join("sources").join(instance)
    }

    /// Holds one folder per release of the bundled files.
    pub(crate) fn unpacked(&self) -> PathBuf {
        self.data.join("bundled")
    }
}
