//! The host's side of a target: reach it, put an agent and files on it, follow a job, and bring
//! the results home.

mod address;
mod agent_build;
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
mod system_libraries;
mod target;
mod ticket;
mod transport;

pub(crate) use address::Address;
pub(crate) use agent_build::{AgentBuild, AgentKind};
pub(crate) use delivery::FinishedJob;
pub(crate) use job::RemoteJob;
pub(crate) use payload::JobPayload;
pub(crate) use target::{Target, Targets};
pub(crate) use ticket::Ticket;

use crate::event::Events;
use crate::project::home::Home;
use crate::project::ndk;
use crate::project::platform::{Platform, System};
use crate::project::zig::{self, Linking};
use crate::support::error::Result;
use agents::Consent;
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
    pub(crate) fn with_agent(mut self, consent: Consent<'_>, events: Events<'_>) -> Result<Self> {
        self.agents = agents::install(&self, consent, events)?;
        Ok(self)
    }

    pub(crate) fn platform(&self) -> Platform {
        let mut platform = self.platform_as_declared();
        if platform.toolchain.as_deref() == Some(zig::TOOLCHAIN_NAME) {
            // Without zig, the build says how to get it.
            platform.toolchain = self.zig_toolchain().or(platform.toolchain);
        } else if self.lacks_cross_compiler() {
            platform.spare_toolchain = self.zig_toolchain();
        }
        platform
    }

    fn platform_as_declared(&self) -> Platform {
        let Survey { arch, system, .. } = &self.survey;
        let mut platform = Platform {
            target: self.target.name.clone(),
            arch: arch.clone(),
            system: *system,
            toolchain: None,
            spare_toolchain: None,
            builder: None,
        };
        if self.target.builds {
            platform.builder = Some(self.survey.capacity);
        } else if self.target.toolchain.is_none() && *system == System::Android {
            platform.toolchain = ndk::compiler_prefix(arch);
        } else {
            platform.toolchain.clone_from(&self.target.toolchain);
        }
        platform
    }

    fn lacks_cross_compiler(&self) -> bool {
        let compiler = self.platform_as_declared().cross_compiler("CC");
        compiler.is_some_and(|compiler| which::which(compiler.command).is_err())
    }

    fn zig_toolchain(&self) -> Option<String> {
        let linking = match self.survey.system {
            System::Glibc => Linking::OldGlibc,
            System::Android | System::Other => Linking::Static,
        };
        zig::toolchain(&self.home, &self.survey.arch, linking).ok()?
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
