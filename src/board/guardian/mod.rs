//! The clock guardian: a small process that alone writes clock files, and puts them back when
//! armbench asks or is gone. It is the only part of armbench that runs with raised rights.
//!
//! It keeps three promises:
//!
//! 1. A request names only domains and steps. The guardian finds the files itself, so nothing that
//!    the user controls can aim its rights at another file.
//! 2. Nothing is changed before the journal says how to undo it, and an entry leaves the journal
//!    only after it has been written back. So a later guardian can finish for one that was killed.
//! 3. However its input ends, it undoes its own pins before it exits, unless told to hold them.
//!
//! armbench's side is `rights`, `launch` and `client`. Both sides know `protocol` and `journal`.
//! The guardian's side starts in `server`, which hands each request to the `keeper`.

mod client;
mod control;
mod counters;
mod doubt;
mod gauge;
mod journal;
mod journal_lock;
mod keeper;
mod launch;
mod ownership;
mod pin;
mod pinning;
mod polling;
mod priors;
mod protocol;
mod restoring;
mod rights;
mod server;
mod watch;

pub(crate) use client::{Guardian, PasswordPrompt};
pub(super) use counters::KernelCounters;
pub(crate) use journal::{Entry, Journal};
pub(crate) use launch::grant_instructions;
pub(crate) use protocol::{GuardianRequest, PinOutcome, PinTarget, Reply};
pub(crate) use rights::{Rights, pending_journals};
pub(crate) use server::{serve_raised, serve_with_own_rights};
