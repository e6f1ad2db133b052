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

/// The version of the format of `targets/NAME.toml`.
const SCHEMA: u32 = 1;

const DEFAULT_UNATTENDED_LIMIT: Duration = Duration::from_mins(30);
const SHORTEST_LINK_TIMEOUT: Duration = Duration::from_secs(3);
const LONGEST_LINK_TIMEOUT: Duration = Duration::from_secs(30);

/// Another machine to run on, or a partition of a cluster, as the user declared it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Target {
    schema: u32,
    /// The name of its file, or else its URL.
    #[serde(skip)]
    pub name: String,
    pub url: Address,
    /// The agent's folder on the target.
    pub dir: Option<String>,
    /// The binary on this machine to send as the agent.
    pub agent: Option<PathBuf>,
    /// What stands before `gcc` in the name of its cross compiler.
    pub toolchain: Option<String>,
    /// The OpenCL driver on the target.
    pub opencl_library: Option<PathBuf>,
    /// Whether it builds for itself.
    #[serde(default)]
    pub builds: bool,
    pub unattended: Option<Span>,
    /// Whether an agent may be built for it without asking.
    #[serde(skip)]
    pub may_build_agent: bool,
}

impl Target {
    /// A target with no name of its own and no settings.
    pub(crate) fn from_address(url: Address) -> Self {
        Self {
            schema: SCHEMA,
            name: url.to_string(),
            url,
            dir: None,
            agent: None,
            toolchain: None,
            opencl_library: None,
            builds: false,
            unattended: None,
            may_build_agent: false,
        }
    }

    /// How long a job goes on without its host.
    pub(super) fn unattended_limit(&self) -> Duration {
        self.unattended
            .map_or(DEFAULT_UNATTENDED_LIMIT, |span| span.0)
    }

    /// How long a link may be silent before it counts as lost.
    pub(super) fn link_timeout(&self) -> Duration {
        self.unattended_limit()
            .clamp(SHORTEST_LINK_TIMEOUT, LONGEST_LINK_TIMEOUT)
    }
}

/// The targets that have a name in this configuration.
pub(crate) struct Targets<'a> {
    home: &'a Home,
}

impl<'a> Targets<'a> {
    pub(crate) fn of(home: &'a Home) -> Self {
        Self { home }
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.registry().names()
    }

    pub(crate) fn get(&self, name_or_url: &str) -> Result<Target> {
        if name_or_url.contains("://") {
            let address = name_or_url.parse().map_err(Error::usage)?;
            Ok(Target::from_address(address))
        } else {
            self.read(name_or_url)
        }
    }

    fn read(&self, name: &str) -> Result<Target> {
        if let Err(mut error) = self.registry().require(name) {
            if let Some(help) = &mut error.help {
                help.push_str("; a URL such as ssh://user@host works too");
            }
            return Err(error);
        }
        let mut target: Target = self.registry().read(name, SCHEMA)?;
        target.name = name.into();
        Ok(target)
    }

    pub(crate) fn add(&self, target: &Target, may_replace: bool, events: Events<'_>) -> Result<()> {
        let name = &target.name;
        if !text::is_plain_name(name) {
            let error = Error::usage(format!("`{name}` cannot name a target"));
            return Err(error.help(text::PLAIN_NAME_RULE));
        }

        let _lock = self.registry().lock(events)?;
        if self.names().contains(name) && !may_replace {
            let error = Error::usage(format!("there is a target `{name}` already"));
            return Err(error.help("add --replace, or choose another name"));
        }
        self.registry().write(name, target)
    }

    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        self.registry().remove(name)
    }

    fn registry(&self) -> Registry {
        Registry::of("target", &self.home.config)
    }
}
