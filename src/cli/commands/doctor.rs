//! `doctor`.

use crate::cli::args::TargetArgs;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::terminal::layout;
use crate::doctor::{self, Check};
use crate::experiment::TargetChoice;
use crate::support::error::Result;

/// `as_target` is given when a host asks, with that host's setting of the OpenCL driver.
pub(super) fn doctor(
    context: &Context,
    target: TargetArgs,
    as_target: Option<String>,
) -> Result<Exit> {
    let lab = context.lab();
    let findings = match (TargetChoice::from(target).only(&lab)?, as_target) {
        (Some(target), _) => doctor::examine_target(&lab, target),
        (None, Some(driver)) => doctor::examine_for_host(&lab, &driver),
        (None, None) => doctor::examine_this_machine(&lab),
    };
    context.answer(&findings, || {
        layout::columns(findings.checks.iter().map(row))
    })?;
    Ok(findings.failure().into())
}

fn row(check: &Check) -> Vec<String> {
    let mut detail = check.detail.clone();
    if let Some(fix) = &check.fix {
        detail += &format!("\nfix: {fix}");
    }
    vec![check.status.word().into(), check.name.clone(), detail]
}
