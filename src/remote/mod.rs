//! Running on a target: the host's side, the agent's side, and the messages between them.

pub mod agent;
pub mod host;
pub mod protocol;
