//! Runs plans on this machine: check, build, pin, repeat, restore, record.
//!
//! From the outside in: `run` holds the locks and the pin, `schedule` gives each `variant` its
//! turns, `repetition` makes one turn under the `instruments`, and `starter` starts the process.
//! Then `judge` says whether the repetition passed, and `recorder` adds it to the result.

mod builds;
mod capture;
mod command;
mod conditions;
mod cooldown;
mod counting;
mod failed_build;
mod failure_groups;
mod goal;
mod hooks;
mod instruments;
mod judge;
mod log_reader;
mod logs;
mod nearest;
mod output_checks;
mod recorder;
mod repetition;
mod result_files;
mod run;
mod saved_log;
mod schedule;
mod scouting;
mod shards;
mod side_starts;
mod starter;
mod stopping;
mod subject;
mod suite;
mod tally;
mod variant;
mod verdict_file;
mod work_folder;

pub(crate) use builds::compile;
pub(crate) use failed_build::record_failed_build;
pub(crate) use hooks::set_up;
pub(crate) use run::{RunOutcome, run};
pub(crate) use saved_log::parse_log;
pub(crate) use shards::merge_shards;
pub(crate) use suite::UNCONFIRMED_CRASHES_FILE;
