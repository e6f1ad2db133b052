//! `doctor`, with its self-test and its snapshot.

use crate::board::guardian::PasswordPrompt;
use crate::board::snapshot::Snapshot;
use crate::cli::args::DoctorArgs;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::terminal::{self, layout, output};
use crate::doctor::{self, Check, Finding};
use crate::experiment::TargetChoice;
use crate::present::view::Column;
use crate::remote::host::Target;
use crate::support::error::Result;
use crate::support::{files, text};
use serde_json::json;
use std::path::Path;

pub(super) fn doctor(context: &Context, args: DoctorArgs) -> Result<Exit> {
    let lab = context.lab();
    let target = TargetChoice::from(args.target).only(&lab)?;
    // A host that asks gives its setting of the OpenCL driver.
    let hosts_driver = args.as_target.as_deref();

    if args.self_test {
        self_test(context, target, hosts_driver)
    } else if let Some(file) = &args.snapshot {
        snapshot(context, target, file)
    } else if args.send_snapshot {
        output::json(&Snapshot::of(&lab.board()?))?;
        Ok(Exit::Passed)
    } else {
        examine(context, target, hosts_driver)
    }
}

fn examine(context: &Context, target: Option<Target>, hosts_driver: Option<&str>) -> Result<Exit> {
    let lab = context.lab();
    let findings = match (target, hosts_driver) {
        (Some(target), _) => doctor::examine_target(&lab, target),
        (None, Some(driver)) => doctor::examine_for_host(&lab, driver),
        (None, None) => doctor::examine_this_machine(&lab),
    };
    context.answer(&findings, || {
        layout::columns(findings.checks.iter().map(check_row))
    })?;
    Ok(findings.failure().into())
}

fn check_row(check: &Check) -> Vec<String> {
    let detail = with_fix(&check.detail, check.fix.as_deref());
    vec![check.status.word().into(), check.name.clone(), detail]
}

fn self_test(
    context: &Context,
    target: Option<Target>,
    hosts_driver: Option<&str>,
) -> Result<Exit> {
    let lab = context.lab();
    let test = if let Some(target) = target {
        doctor::self_test_of_target(&lab, target)?
    } else {
        let driver = hosts_driver.filter(|driver| !driver.is_empty());
        let prompt = PasswordPrompt::allowed_if(terminal::is_interactive());
        doctor::self_test(&lab.board()?, driver, prompt, &mut context.events())?
    };
    context.answer(&test, || {
        let header = ["What", "Trusted", "Why"].map(Column::text);
        layout::table(&header, test.findings.iter().map(finding_row))
    })?;
    Ok(if test.has_untrusted() {
        Exit::BOARD
    } else {
        Exit::Passed
    })
}

fn finding_row(finding: &Finding) -> Vec<String> {
    let detail = with_fix(&finding.detail, finding.fix.as_deref());
    vec![finding.name.clone(), finding.trust.word().into(), detail]
}

fn with_fix(detail: &str, fix: Option<&str>) -> String {
    match fix {
        Some(fix) => format!("{detail}\nfix: {fix}"),
        None => detail.into(),
    }
}

fn snapshot(context: &Context, target: Option<Target>, file: &Path) -> Result<Exit> {
    let lab = context.lab();
    let snapshot = match target {
        Some(target) => doctor::snapshot_of_target(&lab, target)?,
        None => Snapshot::of(&lab.board()?),
    };
    snapshot.save(file)?;

    let shown = files::shown(file);
    let answer = json!({ "snapshot": shown, "files": snapshot.file_count() });
    context.answer(&answer, || {
        let count = text::count(snapshot.file_count(), "file");
        let quoted = text::quote(&shown);
        format!(
            "Saved {count} in {shown}.\nTry it with: ARMBENCH_SYSFS={quoted} armbench clocks show"
        )
    })
}
