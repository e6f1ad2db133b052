//! The host's side of a target: reach it, put an agent and files on it, follow a job, and bring the results home.

mod address;
mod agents;
mod hashes;
mod job;
mod parcel;
mod results;
mod shell;
mod spool;
pub(crate) mod survey;
mod target;
mod ticket;
mod transport;

pub(crate) use address::Address;
pub(crate) use job::{Finished, Running};
pub(crate) use parcel::Parcel;
pub(crate) use target::{Target, Targets};
pub(crate) use ticket::Ticket;

use crate::event::Events;
use crate::project::home::Home;
use crate::project::platform::Platform;
use crate::support::error::Result;
use shell::Shell;
use survey::Survey;

/// A target that has answered, with an agent that works on it.
pub(crate) struct Remote {
    pub target: Target,
    pub survey: Survey,
    shell: Shell,
    /// Its path on the target. For Slurm, that of each that a node may be able to run.
    pub agents: Vec<String>,
    home: Home,
}

impl Remote {
    /// `may_ask` leaves time for ssh's prompts.
    pub(crate) fn reach(target: Target, home: &Home, may_ask: bool) -> Result<Self> {
        let shell = Shell::new(&target)?;
        let survey = Survey::take(&target, &shell, home, may_ask)?;
        Ok(Self {
            target,
            survey,
            shell,
            agents: Vec::new(),
            home: home.clone(),
        })
    }

    pub(crate) fn with_agent(mut self, events: Events<'_>) -> Result<Self> {
        self.agents = agents::install(&self, events)?;
        Ok(self)
    }

    pub(crate) fn platform(&self) -> Platform {
        let (target, survey) = (&self.target, &self.survey);
        Platform {
            target: target.name.clone(),
            arch: survey.arch.clone(),
            system: survey.system,
            toolchain: target.toolchain.clone().filter(|_| !target.builds),
            builder: target.builds.then_some(survey.capacity),
        }
    }

    /// How many jobs to hand it at once. Slurm gets enough to keep every node busy.
    pub(crate) fn room(&self) -> usize {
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
