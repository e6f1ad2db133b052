//! armbench builds, runs and benchmarks compute libraries on Arm boards.
//!
//! Data flows one way: `project` → `plan` → `experiment` → `execute` → `record` → `analysis` →
//! `present`. `docs/architecture.md` is the map.
#![cfg_attr(fuzzing, no_main, allow(unused))]

mod analysis;
mod board;
mod build;
mod cli;
mod doctor;
mod event;
mod execute;
mod experiment;
#[cfg(any(test, fuzzing))]
mod fuzz;
mod opencl;
mod parse;
mod plan;
mod present;
mod process;
mod project;
mod record;
mod remote;
mod support;

fn main() -> std::process::ExitCode {
    cli::main()
}
