//! The entries of armbench's helper processes. They are not for users, and may change in any release.

use super::output;
use crate::board::guardian;
use crate::cli::exit::Exit;
use crate::opencl::driver;
use crate::process;
use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Debug, Parser)]
enum Helper {
    Agent {
        #[command(subcommand)]
        action: crate::remote::agent::Action,
    },
    Guardian,
    OwnGuardian {
        journal_folder: PathBuf,
        #[arg(long)]
        sysfs: Option<PathBuf>,
        #[arg(long)]
        profile: Vec<PathBuf>,
    },
    Watchdog {
        marker: String,
    },
    OpenclDevice {
        names: Vec<String>,
    },
    OpenclProbe(super::args::ProbeArgs),
    /// Other releases call this one, for `--forwarder`.
    OpenclForwarder,
}

/// Comes before all else, so that the guardian reads no workspace, variable or `@file`.
pub(crate) fn serve_if_asked() -> Option<ExitCode> {
    let name = std::env::args_os().nth(1)?;
    if !<Helper as clap::Subcommand>::has_subcommand(name.to_str()?) {
        return None;
    }
    let outcome = match Helper::parse() {
        Helper::Agent { action } => crate::remote::agent::serve(action),
        Helper::Guardian => guardian::serve_raised(),
        Helper::OwnGuardian {
            journal_folder,
            sysfs,
            profile,
        } => guardian::serve_with_own_rights(sysfs, journal_folder, profile),
        Helper::Watchdog { marker } => {
            process::watchdog::serve(&marker);
            Ok(())
        }
        Helper::OpenclProbe(args) => super::probe::probe(args),
        Helper::OpenclForwarder => output::raw(crate::opencl::profiler::EMBEDDED),
        Helper::OpenclDevice { names } => {
            let device =
                driver::Library::load(&names).and_then(|library| library.device(None, None));
            let answer = serde_json::json!(
                device
                    .map(driver::Device::describe)
                    .map_err(|error| error.message)
            );
            output::raw(format!("\n{answer}\n").as_bytes())
        }
    };
    Some(output::conclude(outcome.map(|()| Exit::Passed), false))
}
