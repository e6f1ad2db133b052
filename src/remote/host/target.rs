//! Targets in the user's configuration.

use super::Address;
use crate::event::Events;
use crate::project::home::Home;
use crate::project::registry::Registry;
use crate::support::error::{Error, Result};
use crate::support::text;
use crate::support::values::Span;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;

/// The format of `targets/NAME.toml`.
const SCHEMA: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Target {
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
    pub(crate) fn at(url: Address) -> Self {
        let (dir, agent, toolchain, opencl_library, builds, unattended) = Default::default();
        Self {
            schema: SCHEMA,
            name: url.to_string(),
            url,
            dir,
            agent,
            toolchain,
            opencl_library,
            builds,
            unattended,
        }
    }

    /// How long a job goes on without its host.
    pub(crate) fn unattended(&self) -> Duration {
        self.unattended
            .map_or(Duration::from_secs(30 * 60), |span| span.0)
    }

    /// How long a silent link is waited for.
    pub(crate) fn patience(&self) -> Duration {
        self.unattended()
            .clamp(Duration::from_secs(3), Duration::from_secs(30))
    }
}

pub(crate) struct Targets<'a>(pub &'a Home);

impl Targets<'_> {
    fn registry(&self) -> Registry {
        Registry::of("target", self.0)
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.registry().names()
    }

    /// `wanted` is a name or a URL.
    pub(crate) fn get(&self, wanted: &str) -> Result<Target> {
        if wanted.contains("://") {
            return wanted.parse().map(Target::at).map_err(Error::usage);
        }
        self.registry().require(wanted).map_err(|error| Error {
            help: error
                .help
                .map(|hint| format!("{hint}; a URL such as ssh://user@host works too")),
            ..error
        })?;
        Ok(Target {
            name: wanted.into(),
            ..self.registry().read(wanted, SCHEMA)?
        })
    }

    pub(crate) fn add(&self, target: &Target, replaces: bool, events: Events<'_>) -> Result<()> {
        if !text::is_plain_name(&target.name) {
            return Err(
                Error::usage(format!("`{}` cannot name a target", target.name))
                    .help(text::PLAIN_NAME_RULE),
            );
        }
        let _alone = self.registry().lock(events)?;
        if self.names().contains(&target.name) && !replaces {
            return Err(
                Error::usage(format!("there is a target `{}` already", target.name))
                    .help("add --replace, or choose another name"),
            );
        }
        self.registry().write(&target.name, target)
    }

    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        self.registry().remove(name)
    }
}
