//! What the integration tests share: a sandbox to run armbench in, and stand-ins for the world
//! around it. A sandbox's sysfs is always a stand-in, so no test touches this machine's clocks.
#![allow(dead_code, unused_imports, reason = "each test binary uses a part")]

pub(crate) mod armcl;
pub(crate) mod boards;
pub(crate) mod disk;
pub(crate) mod programs;
pub(crate) mod runs;
pub(crate) mod source_tree;
pub(crate) mod sysfs;
pub(crate) mod targets;

mod files;
mod json;
mod manual;
mod opencl;
mod output;
mod processes;
mod sandbox;
mod terminal;

pub(crate) use files::{
    checkout, entries_below, files_of_type, fixture, numbered, read_fixture, shared_samples,
};
pub(crate) use json::{
    Json, diagnosis_codes, metric, primary, primary_metrics, rounded, without_costs,
};
pub(crate) use opencl::{LINKED_TO_LOADER, system_loader};
pub(crate) use output::{Output, assert_contains, assert_lacks, finish, without_neighbours};
pub(crate) use processes::{
    SHORT_LIMIT, children, guardian_of, is_alive, is_stopped, kill_with_guardian, read_until,
    signal, signal_group, status_field, wait_for,
};
pub(crate) use sandbox::{BINARY, Sandbox};
pub(crate) use terminal::Terminal;
