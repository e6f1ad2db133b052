//! Running on a target: the host's side, the agent's side, and the messages between them.
//!
//! Neither side imports the other. They share `protocol`, and two helpers for foreign programs.

pub(crate) mod agent;
mod complaint;
pub(crate) mod host;
pub(crate) mod protocol;
mod slurm_command;
