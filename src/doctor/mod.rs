//! What this machine or a target lacks, and how to fix it.

mod board;
mod check;
mod driver;
mod instances;
mod self_test;
mod target;

pub(crate) use check::{Check, Examination};
pub(crate) use driver::driver_problem;
pub(crate) use self_test::{Finding, self_test};
pub(crate) use target::{examine_target, self_test_of_target, snapshot_of_target};

use crate::experiment::Lab;
use crate::project::manifest::Adapter;
use crate::project::workspace::Workspace;
use crate::record::Store;
use crate::support::error::Error;
use driver::Driver;

pub(crate) fn examine_this_machine(lab: &Lab<'_>) -> Examination {
    let mut checks = board::checks(lab);
    checks.extend(tool_checks());
    checks.extend(instances::checks(lab.workspace));
    checks.extend(program_checks(lab.workspace));
    checks.push(results_check(lab.store));
    Examination { checks }
}

/// Only what a host needs of this machine as its target: the board, and the OpenCL driver at
/// `driver_path`, or the usual one if that is empty.
pub(crate) fn examine_for_host(lab: &Lab<'_>, driver_path: &str) -> Examination {
    let driver = Driver::of_target(driver_path);
    let mut checks = board::checks(lab);
    checks.extend(driver.check_for_default_library(lab.workspace));
    Examination { checks }
}

fn tool_checks() -> Vec<Check> {
    let mut checks = vec![tool_check("cc", "cpu-baseline", "build-essential")];
    for tool in Adapter::DEFAULT.build_tools() {
        checks.push(tool_check(tool.name, tool.purpose, tool.package));
    }
    checks.push(tool_check("git", "instance add --git", "git"));
    checks
}

fn tool_check(tool: &str, purpose: &str, debian_package: &str) -> Check {
    match which::which(tool) {
        Ok(path) => Check::ok(tool, path.display().to_string()),
        Err(_) => Check::missing(
            tool,
            format!("needed for {purpose}"),
            format!("sudo apt install {debian_package}"),
        ),
    }
}

/// How many manifests load, and then each that does not.
fn program_checks(workspace: &Workspace) -> Vec<Check> {
    let names = workspace.program_names();
    let broken: Vec<Check> = names
        .iter()
        .filter_map(|name| workspace.program(Some(name)).err())
        .map(|error| Check::broken("program", error))
        .collect();

    let loading = names.len() - broken.len();
    let mut checks = vec![Check::ok("programs", format!("{loading} that load"))];
    checks.extend(broken);
    checks
}

/// Whether results can be stored. It tries a file in the nearest folder that exists, so that
/// `doctor` creates no folder.
fn results_check(store: &Store) -> Check {
    let folder = std::path::absolute(&store.folder).unwrap_or_default();
    if let Some(existing) = folder.ancestors().find(|folder| folder.exists())
        && let Err(cause) = tempfile::tempfile_in(existing)
    {
        let error = Error::usage(format!("cannot write in {}: {cause}", folder.display()));
        return Check::broken(
            "results",
            error.help("name another folder with --results-dir"),
        );
    }
    Check::ok("results", folder.display().to_string())
}
