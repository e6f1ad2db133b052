//! Starting programs, and making sure that nothing of them is left.

pub(crate) mod affinity;
mod child;
mod identity;
pub(crate) mod lock;
mod running;
pub(crate) mod signals;
mod tree;
pub(crate) mod watchdog;

pub(crate) use child::{ChildCommand, ChildEnding, KillReason};
pub(crate) use identity::{is_root, own_binary, user_name};
pub(crate) use tree::in_own_group;
pub(crate) use watchdog::Watchdog;
