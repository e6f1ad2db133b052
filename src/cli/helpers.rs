//! The entries of armbench's helper processes: armbench starts itself with one of these as its
//! first argument. They are not for users.

use super::args::ProbeArgs;
use super::exit::Exit;
use super::terminal::output;
use super::{commands, completion};
use crate::board::{self, guardian};
use crate::opencl::driver::{Device, OpenClLibrary};
use crate::opencl::{profiler, spin, workbench};
use crate::process::watchdog;
use crate::remote::agent;
use crate::support::error::Result;
use clap::{Parser, Subcommand};
use serde::Serialize;
use std::path::PathBuf;
use std::process::ExitCode;

// The helper processes.
#[derive(Debug, Parser)]
enum Helper {
    // Works on a target, for a host.
    Agent {
        #[command(subcommand)]
        action: agent::AgentCommand,
    },
    // The clock guardian as root. Users' sudo rules name this word, so it must never change.
    Guardian,
    // The clock guardian with the user's own rights.
    OwnGuardian {
        journal_folder: PathBuf,
        #[arg(long)]
        sysfs: Option<PathBuf>,
        #[arg(long)]
        profile: Vec<PathBuf>,
    },
    // Reads and writes the kernel's files, where a driver that hangs does no harm.
    SysfsProxy,
    // Ends the program's processes if armbench dies.
    Watchdog {
        marker: String,
    },
    // Asks an OpenCL driver what it is, where the driver's crash does no harm.
    OpenclDevice {
        names: Vec<String>,
    },
    // Times a fixed kernel, for the self-test.
    OpenclSpin {
        #[arg(long)]
        library: Option<String>,
        #[arg(long)]
        rounds: Option<u32>,
    },
    // Does the work of `cl`, where the driver's crash does no harm.
    OpenclWorkbench,
    // The executable of the program `opencl-probe`.
    OpenclProbe(ProbeArgs),
    // Gives a shell the names that complete a command line. Users' completion scripts name this word.
    CompleteNames {
        words: Vec<String>,
    },
    /// Other releases call this one, for `--forwarder`.
    OpenclForwarder,
}

/// If the first argument names a helper, does its work and returns the exit code. This comes before
/// all else, so that the guardian reads no workspace, variable or `@file`.
pub(super) fn serve_if_asked() -> Option<ExitCode> {
    let first_argument = std::env::args_os().nth(1)?;
    if !Helper::has_subcommand(first_argument.to_str()?) {
        return None;
    }
    let outcome = serve(Helper::parse()).map(|()| Exit::Passed);
    let as_json = false;
    Some(output::conclude(outcome, as_json))
}

fn serve(helper: Helper) -> Result<()> {
    match helper {
        Helper::Agent { action } => agent::serve(action)?,
        Helper::Guardian => guardian::serve_raised()?,
        Helper::OwnGuardian {
            journal_folder,
            sysfs,
            profile,
        } => guardian::serve_with_own_rights(sysfs, journal_folder, profile)?,
        Helper::SysfsProxy => board::serve_as_proxy(),
        Helper::Watchdog { marker } => watchdog::serve(&marker),
        Helper::OpenclDevice { names } => {
            let device = OpenClLibrary::load(&names).and_then(|library| library.device(None, None));
            answer_for_driver(device.map(Device::describe));
        }
        Helper::OpenclSpin { library, rounds } => {
            answer_for_driver(spin::measure(library.as_deref(), rounds));
        }
        Helper::OpenclWorkbench => workbench::isolation::serve()?,
        Helper::OpenclProbe(args) => commands::probe::probe(args)?,
        Helper::CompleteNames { words } => output::text(&completion::names(&words)?.join("\n")),
        Helper::OpenclForwarder => output::raw(profiler::EMBEDDED),
    }
    Ok(())
}

/// Prints the outcome as JSON on a line of its own: a driver may have printed half a line before it.
fn answer_for_driver(outcome: Result<impl Serialize>) {
    let answer = outcome.map_err(|error| error.message);
    output::raw(format!("\n{}\n", serde_json::json!(answer)).as_bytes());
}
