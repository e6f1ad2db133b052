//! Starting programs, and making sure that nothing of them is left.

mod adoption;
pub(crate) mod affinity;
mod child;
mod exit_waiter;
mod family;
mod identity;
mod invocation;
pub(crate) mod lock;
mod neighbours;
mod pace;
mod patrol;
mod running;
mod sibling;
pub(crate) mod signals;
mod stat;
mod supervisor;
mod tree;
mod usage;
pub(crate) mod watchdog;

pub(crate) use child::{ChildCommand, ChildEnding, KillReason};
pub(crate) use identity::{is_root, own_binary, user_name};
pub(crate) use neighbours::NeighbourWatch;
pub(crate) use pace::{CoreShare, thread_cpu_time};
pub(crate) use patrol::{Lookout, Stall};
pub(crate) use stat::ProcessStat;
pub(crate) use tree::in_own_group;
pub(crate) use watchdog::Watchdog;
