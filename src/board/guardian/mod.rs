//! The clock guardian: a small process that alone writes clock files, and puts them back
//! when armbench asks or is gone. It takes one line of JSON for each request and answers with one.
//!
//! A request names only domains and steps. The guardian finds the files itself, so nothing that
//! the user controls can aim its rights at another file.

mod client;
mod control;
mod journal;
mod keeper;
mod rights;
mod server;
mod snapshot;
mod watch;

pub(crate) use client::Guardian;
pub(crate) use journal::Journal;
pub(crate) use rights::{Rights, grant_instructions, journals};
pub(crate) use server::{serve_raised, serve_with_own_rights};

use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// A root-owned copy may be older than the armbench that talks to it.
const PROTOCOL: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Target {
    pub folder: PathBuf,
    pub hz: u64,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Request {
    /// Undoes what a killed run left. Every session starts with it.
    Recover,
    Pin(Vec<Target>),
    StartWatch,
    EndWatch,
    /// Keeps the pin after this guardian has gone.
    Hold,
    /// Undoes this guardian's pin.
    Restore,
    /// Undoes the held pin too.
    Release,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Reply {
    pub protocol: u32,
    pub error: Option<String>,
    pub warnings: Vec<String>,
    /// For `Pin`: one for each target.
    pub outcomes: Vec<Outcome>,
    /// For `EndWatch`: how clocks left their pins.
    pub departures: Vec<String>,
    /// The names of the domains that were put back.
    pub restored: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Outcome {
    Pinned,
    /// The pin is written, but heat or firmware holds the clock elsewhere for now.
    Overridden(String),
    /// The domain is as it was.
    Refused(String),
}
