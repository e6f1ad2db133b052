//! armbench on a target, working for a host.
//!
//! A job runs detached and writes only to its own folder, so the link may drop at any moment.
//! Following the job is the work of another process, which the host can start again.
//!
//! The agent's folder holds:
//! - `agents/` and `files/`: binaries and blobs, named by the hash of their content;
//! - `jobs/ID/`: one job;
//! - `trees/`: sources and builds, which outlast the jobs.

mod blobs;
mod control;
mod folder;
mod follow;
mod link;
mod results;
mod slurm;
mod trees;
mod watcher;
mod work;

use crate::remote::protocol::{AGENT_IDENTITY, Message};
use crate::support::error::Result;
use folder::JobFolder;
use std::path::PathBuf;

// What `armbench agent` is asked to do. `job` is the job's folder.
#[derive(Debug, clap::Subcommand)]
pub(crate) enum AgentCommand {
    Identify,
    /// Takes in the files that came with the job. If none is missing, starts and follows it.
    Submit {
        job: PathBuf,
    },
    Work {
        job: PathBuf,
    },
    Follow {
        job: PathBuf,
        seen: usize,
    },
    Stop {
        job: PathBuf,
        signal: i32,
    },
}

/// Carries out `command`. An error goes to the host as a message, if a host is listening.
pub(crate) fn serve(command: AgentCommand) -> Result<()> {
    let result = match command {
        // The worker is detached. Its errors go to stderr, which is the job's log.
        AgentCommand::Work { job } => return work::work(&JobFolder::new(job)),
        AgentCommand::Identify => link::send(&Message::Identity(AGENT_IDENTITY.into())),
        AgentCommand::Submit { job } => JobFolder::own(job).and_then(|job| control::submit(&job)),
        AgentCommand::Follow { job, seen } => {
            JobFolder::own(job).and_then(|job| follow::follow(&job, seen))
        }
        AgentCommand::Stop { job, signal } => {
            JobFolder::own(job).and_then(|job| control::stop(&job, signal))
        }
    };
    result.or_else(|error| link::send(&Message::Failed(error)))
}
