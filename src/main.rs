//! Data flows one way: `manifest` and flags → `plan` → `execute` → `record` → `cli`.
#![cfg_attr(fuzzing, no_main, allow(unused))]

mod agent;
mod board;
mod build;
mod bundle;
mod cli;
mod compare;
mod elf;
mod error;
mod event;
mod execute;
mod export;
mod files;
#[cfg(any(test, fuzzing))]
mod fuzz;
mod home;
mod import;
mod instance;
mod limits;
mod manifest;
mod opencl;
mod parse;
mod plan;
mod platform;
mod probe;
mod process;
mod profile;
mod record;
mod registry;
mod remote;
mod report;
#[cfg(test)]
mod seeded;
mod stats;
mod sweep;
mod text;
mod units;
mod values;
mod view;
mod workbench;
mod workspace;

fn main() -> std::process::ExitCode {
    cli::main()
}
