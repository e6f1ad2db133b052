//! The host's side of a target: reach it, put an agent and files on it, follow a job, and bring
//! the results home.

mod address;
mod agents;
mod architecture;
mod channel;
mod delivery;
mod job;
mod partition;
mod payload;
mod relocate;
mod results;
mod shell;
mod spool;
mod submit;
pub(crate) mod survey;
mod target;
mod ticket;
mod transport;

pub(crate) use address::Address;
pub(crate) use delivery::FinishedJob;
pub(crate) use job::RemoteJob;
pub(crate) use payload::JobPayload;
pub(crate) use target::{Target, Targets};
pub(crate) use ticket::Ticket;

use crate::event::Events;
use crate::project::home::Home;
use crate::project::platform::Platform;
use crate::support::error::Result;
use shell::Shell;
use survey::Survey;
use transport::Prompts;

/// A target that has answered. It can take jobs once it has an agent.
pub(crate) struct Remote {
    pub target: Target,
    pub survey: Survey,
    shell: Shell,
    /// The agent's path on the target. For Slurm, the paths of all agents that a node might run.
    pub agents: Vec<String>,
    home: Home,
}

/// How a job deals with the user on this machine.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SubmitOptions {
    /// Whether the program's output is passed on while it runs.
    pub is_live: bool,
    /// Whether ssh may ask for a password.
    pub may_ask: bool,
}

impl Remote {
    /// Connects, and asks the target what it is. `may_ask` allows ssh's prompts.
    pub(crate) fn reach(target: Target, home: &Home, may_ask: bool) -> Result<Self> {
        let prompts = if may_ask {
            Prompts::Allowed
        } else {
            Prompts::Forbidden
        };
        let shell = Shell::new(&target)?;
        let survey = Survey::take(&target, &shell, home, prompts)?;
        Ok(Self {
            target,
            survey,
            shell,
            agents: Vec::new(),
            home: home.clone(),
        })
    }

    /// Sends an agent, unless the target has a fitting one already.
    pub(crate) fn with_agent(mut self, events: Events<'_>) -> Result<Self> {
        self.agents = agents::install(&self, events)?;
        Ok(self)
    }

    pub(crate) fn platform(&self) -> Platform {
        let mut platform = Platform {
            target: self.target.name.clone(),
            arch: self.survey.arch.clone(),
            system: self.survey.system,
            toolchain: None,
            builder: None,
        };
        if self.target.builds {
            platform.builder = Some(self.survey.capacity);
        } else {
            platform.toolchain.clone_from(&self.target.toolchain);
        }
        platform
    }

    /// How many jobs to hand it at once. Slurm gets enough to keep every node busy.
    pub(crate) fn job_slots(&self) -> usize {
        if self.is_slurm() {
            2 * self.survey.nodes + 2
        } else {
            1
        }
    }

    pub(crate) fn is_slurm(&self) -> bool {
        matches!(self.target.url, Address::Slurm { .. })
    }
}
