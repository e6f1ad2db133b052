//! The checks of a target: the link and the cross compiler here, and its own `doctor` there.

use super::check::{Check, Examination, Health};
use crate::experiment::{Lab, relay};
use crate::remote::host::{Remote, Target};
use crate::support::error::{ErrorKind, Result};

pub(crate) fn examine_target(lab: &Lab<'_>, target: Target) -> Examination {
    let checks = match checks(lab, target) {
        Ok(checks) => checks,
        Err(error) => vec![Check::broken("target", error)],
    };
    Examination { checks }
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
    ["CC", "CXX"]
        .into_iter()
        .filter_map(|variable| platform.cross_compiler(variable))
        .map(|compiler| match which::which(&compiler.command) {
            Ok(path) => Check::ok(NAME, path.display().to_string()),
            Err(_) => Check::missing(
                NAME,
                format!("{} is not on PATH here", compiler.command),
                compiler.help,
            ),
        })
        .collect()
}

/// The checks of the target's own `doctor`. Whatever is broken there is, to this machine, trouble
/// with the board.
fn checks_made_there(lab: &Lab<'_>, remote: &Remote) -> Result<Vec<Check>> {
    let driver = remote.target.opencl_library.clone().unwrap_or_default();
    let flag = format!("--as-target={}", driver.display());
    let mut examination: Examination = relay::ask(lab, remote, &["doctor", &flag])?;
    for check in &mut examination.checks {
        if check.status == Health::Broken {
            check.failure = Some(ErrorKind::Board);
        }
    }
    Ok(examination.checks)
}
