//! Running on a target: the host's side, the agent's side, and the messages between them.

pub(crate) mod agent;
pub(crate) mod host;
pub(crate) mod protocol;
