//! Targets in the user's configuration.

use super::Address;
use crate::error::{At, Error, Result};
use crate::home::Home;
use crate::manifest::{Span, TomlFile};
use crate::{files, text};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

/// The format of `targets/NAME.toml`.
const SCHEMA: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    schema: u32,
    /// Its URL, if it has no other.
    #[serde(skip)]
    pub name: String,
    pub url: Address,
    /// The agent's folder there.
    pub dir: Option<String>,
    /// A binary here.
    pub agent: Option<PathBuf>,
    pub toolchain: Option<String>,
    /// A driver there.
    pub opencl_library: Option<PathBuf>,
    /// Whether it builds for itself.
    #[serde(default)]
    pub builds: bool,
    pub unattended: Option<Span>,
}

impl Target {
    pub fn at(url: Address) -> Self {
        let (dir, agent, toolchain, opencl_library, builds, unattended) = Default::default();
        Self { schema: SCHEMA, name: url.to_string(), url, dir, agent, toolchain, opencl_library, builds, unattended }
    }

    /// How long a job goes on without its host.
    pub fn unattended(&self) -> Duration {
        self.unattended.map_or(Duration::from_secs(30 * 60), |span| span.0)
    }

    /// How long a silent link is waited for.
    pub fn patience(&self) -> Duration {
        self.unattended().clamp(Duration::from_secs(3), Duration::from_secs(30))
    }
}

pub struct Targets<'a>(pub &'a Home);

impl Targets<'_> {
    fn file(&self, name: &str) -> PathBuf {
        self.0.config.join("targets").join(format!("{name}.toml"))
    }

    pub fn names(&self) -> Vec<String> {
        files::names_in(&self.0.config.join("targets"), ".toml")
    }

    fn require(&self, name: &str) -> Result<()> {
        let names = self.names();
        let hint = format!(
            "{}; a URL such as ssh://user@host works too",
            text::suggest(name, names.iter().map(String::as_str))
        );
        names
            .contains(&name.to_owned())
            .then_some(())
            .ok_or_else(|| Error::usage(format!("there is no target `{name}`")).help(hint))
    }

    /// `wanted` is a name or a URL.
    pub fn get(&self, wanted: &str) -> Result<Target> {
        if wanted.contains("://") {
            return wanted.parse().map(Target::at).map_err(Error::usage);
        }
        self.require(wanted)?;
        let target = TomlFile::read(&self.file(wanted))?.parse_versioned(SCHEMA, &format!("the target `{wanted}`"))?;
        Ok(Target { name: wanted.into(), ..target })
    }

    pub fn add(&self, target: &Target, replaces: bool) -> Result<()> {
        let path = self.file(&target.name);
        if !text::is_plain_name(&target.name) {
            return Err(Error::usage(format!("`{}` cannot name a target", target.name)).help(text::PLAIN_NAME_RULE));
        }
        if path.exists() && !replaces {
            return Err(Error::usage(format!("there is a target `{}` already", target.name))
                .help("add --replace, or choose another name"));
        }
        let content = toml::to_string(target).at("write", &path)?;
        fs::create_dir_all(self.0.config.join("targets"))
            .and_then(|()| files::write_atomically(&path, content.as_bytes()))
            .at("write", &path)
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        self.require(name)?;
        fs::remove_file(self.file(name)).at("remove", self.file(name))
    }
}
