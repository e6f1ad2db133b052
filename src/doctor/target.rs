//! `doctor` for a target: the link and the cross compiler are checked here, and the rest there.

use super::check::{Check, Examination, Health};
use super::self_test::SelfTest;
use crate::board::snapshot::Snapshot;
use crate::experiment::{Lab, relay};
use crate::project::ndk;
use crate::project::platform::System;
use crate::remote::host::{Remote, Target};
use crate::support::error::{ErrorKind, Result};

pub(crate) fn examine_target(lab: &Lab<'_>, target: Target) -> Examination {
    let checks = match checks(lab, target) {
        Ok(checks) => checks,
        Err(error) => vec![Check::broken("target", error)],
    };
    Examination { checks }
}

pub(crate) fn self_test_of_target(lab: &Lab<'_>, target: Target) -> Result<SelfTest> {
    let remote = relay::connect(lab, target)?;
    relay::ask(
        lab,
        &remote,
        &["doctor", "--self-test", &driver_flag(&remote)],
    )
}

pub(crate) fn snapshot_of_target(lab: &Lab<'_>, target: Target) -> Result<Snapshot> {
    let remote = relay::connect(lab, target)?;
    relay::ask(lab, &remote, &["doctor", "--send-snapshot"])
}

/// Tells the target's `doctor` that a host asks, and which OpenCL driver that host has set for it.
fn driver_flag(remote: &Remote) -> String {
    let driver = remote.target.opencl_library.clone().unwrap_or_default();
    format!("--as-target={}", driver.display())
}

fn checks(lab: &Lab<'_>, target: Target) -> Result<Vec<Check>> {
    let remote = relay::connect(lab, target)?;
    let mut checks = vec![link_check(&remote)];
    checks.extend(cross_compiler_checks(&remote));
    checks.extend(checks_made_there(lab, &remote)?);
    Ok(checks)
}

fn link_check(remote: &Remote) -> Check {
    let url = &remote.target.url;
    let agents = remote.agents.join(" or ");
    Check::ok(
        "target",
        format!("{url} answers, and has the agent {agents}"),
    )
}

/// Whether the target's C and C++ cross compilers are on this machine. Empty if it needs none.
fn cross_compiler_checks(remote: &Remote) -> Vec<Check> {
    const NAME: &str = "cross compiler";
    let platform = remote.platform();
    let spare = platform.spare_toolchain.as_ref();
    if platform.system == System::Android && platform.is_cross() && platform.toolchain.is_none() {
        let detail = "there is no NDK here, so only programs that link with -static can be built";
        return vec![Check::missing(NAME, detail, ndk::ADVICE)];
    }
    ["CC", "CXX"]
        .into_iter()
        .filter_map(|variable| platform.cross_compiler(variable))
        .map(|compiler| {
            if let Ok(path) = which::which(&compiler.command) {
                return Check::ok(NAME, path.display().to_string());
            }
            let mut detail = format!("{} is not on PATH here", compiler.command);
            if spare.is_some() {
                detail += "; zig builds programs, but a library only with `--toolchain zig`";
            }
            Check::missing(NAME, detail, compiler.help)
        })
        .collect()
}

/// The checks of the target's own `doctor`. Whatever is broken there is, to this machine, trouble
/// with the board.
fn checks_made_there(lab: &Lab<'_>, remote: &Remote) -> Result<Vec<Check>> {
    let mut examination: Examination = relay::ask(lab, remote, &["doctor", &driver_flag(remote)])?;
    for check in &mut examination.checks {
        if check.status == Health::Broken {
            check.failure = Some(ErrorKind::Board);
        }
    }
    Ok(examination.checks)
}
