//! A run, as the terminal shows it.

use super::{layout, output};
use crate::present::view;
use crate::project::manifest::Adapter;
use crate::record::{Captured, FailureGroup, Run, RunFolder};
use crate::support::error::Result;
use crate::support::{files, text};
use indicatif::BinaryBytes;

const METRICS_SHOWN: usize = 24;
/// How many groups of failures are shown, and how many unexpected passes.
const FAILURES_SHOWN: usize = 10;
/// A group of failures names so many of its tests.
const TESTS_NAMED_IN_GROUP: u64 = 3;
const TEST_NAME_BYTES: usize = 300;

/// How a command that made a run ends.
#[derive(Clone, Copy)]
pub(crate) enum SummaryForm {
    Json,
    Text,
    /// On stderr, since stdout has the program's own output.
    TextAfterOutput,
}

/// Prints the run, and then why it did not pass.
pub(crate) fn print(run: &Run, folder: Option<&RunFolder>, form: SummaryForm) -> Result<()> {
    match form {
        SummaryForm::Json => output::json(run)?,
        SummaryForm::Text => output::text(&describe(run, folder, METRICS_SHOWN)),
        SummaryForm::TextAfterOutput => {
            output::message(&format!("\n{}", describe(run, folder, METRICS_SHOWN)));
        }
    }
    print_diagnoses(run);
    Ok(())
}

pub(crate) fn print_diagnoses(run: &Run) {
    for diagnosis in &run.diagnoses {
        output::problem(&diagnosis.cause, Some(&diagnosis.cure));
    }
}

/// The run's title, metrics, kernels, failures and conditions, as paragraphs. `folder` is `None`
/// for a run that is not stored.
pub(crate) fn describe(run: &Run, folder: Option<&RunFolder>, max_metrics: usize) -> String {
    let max_kernels = max_metrics / 2;
    layout::paragraphs([
        view::run::title(run),
        metrics(run, max_metrics),
        layout::all_rows(&view::kernels::table(run, max_kernels)),
        failures(run),
        facts(run, folder),
    ])
}

fn metrics(run: &Run, max_rows: usize) -> String {
    let table = view::run::primary_metrics(run);
    let mut text = layout::first_rows(&table, max_rows, "`armbench results show` has them all");
    for caveat in view::run::caveats(run) {
        text += &format!("\n({caveat})");
    }
    text
}

fn facts(run: &Run, folder: Option<&RunFolder>) -> String {
    let facts = view::facts::conditions(run).into_iter();
    let mut rows: Vec<_> = facts
        .map(|fact| vec![fact.topic.label().into(), fact.text])
        .collect();
    if let Some(folder) = folder {
        let kept = kept_outputs(run, folder);
        if !kept.is_empty() {
            rows.push(vec!["Kept".into(), kept.join("\n")]);
        }
        if let Some(capture) = &run.capture {
            rows.push(vec!["Captured".into(), describe_capture(capture, folder)]);
        }
        rows.push(vec!["Result".into(), files::shown(&folder.result_file())]);
    }
    layout::columns(rows)
}

/// The paths of the last repetition's outputs that the user asked for.
fn kept_outputs(run: &Run, folder: &RunFolder) -> Vec<String> {
    let Some(last) = run.repetitions.last() else {
        return Vec::new();
    };
    last.outputs
        .iter()
        .filter(|name| !Adapter::is_own_file(name))
        .map(|name| files::shown(&folder.path().join(name)))
        .collect()
}

fn describe_capture(capture: &Captured, folder: &RunFolder) -> String {
    let dispatches = text::count(capture.dispatches, "dispatch");
    let captured = match (&capture.kernels[..], capture.number) {
        ([only], Some(number)) => format!("{only}#{number}"),
        ([only], None) => format!("{dispatches} of {only}"),
        (several, _) => format!("{dispatches} of {}", text::count(several.len(), "kernel")),
    };
    let size = BinaryBytes(capture.bytes);
    let script = text::quote(&files::shown(&folder.path().join(&capture.script)));
    let mut lines = vec![format!("{captured}, {size}; its times are left out")];
    let replay = folder.path().join(&capture.script);
    lines.extend(capture.places(replay.parent().unwrap_or(folder.path())));
    lines.push(format!("armbench cl {script}"));
    lines.join("\n")
}

/// The failed tests, grouped so that equal errors are shown once, and then the unexpected passes.
fn failures(run: &Run) -> String {
    let mut lines = Vec::new();
    let mut unshown = run
        .failures_omitted
        .saturating_add(run.failures.len() as u64);
    for group in run.failure_groups.iter().take(FAILURES_SHOWN) {
        lines.extend(failure_group_lines(group));
        unshown = unshown.saturating_sub(group.count);
    }
    if unshown > 0 {
        let more = text::count(unshown, "more failure");
        lines.push(format!("... and {more}; tests.jsonl has them all"));
    }

    if !run.unexpected_passes.is_empty() {
        let tests = text::count(run.unexpected_passes.len(), "test");
        lines.push(format!(
            "Unexpected passes: {tests} that the known-failures file lists"
        ));
        let shown = run.unexpected_passes.iter().take(FAILURES_SHOWN);
        lines.extend(shown.map(|test| test_line(test)));
    }
    lines.join("\n")
}

fn failure_group_lines(group: &FailureGroup) -> Vec<String> {
    let message = if group.message.is_empty() {
        "failed"
    } else {
        &group.message
    };
    let mut lines = vec![format!("{}: {message}", text::count(group.count, "test"))];
    lines.extend(group.tests.iter().map(|test| test_line(test)));
    if group.count > TESTS_NAMED_IN_GROUP {
        let unnamed = group.count - TESTS_NAMED_IN_GROUP;
        lines.push(format!("    and {unnamed} more"));
    }
    if let Some(command) = &group.command {
        lines.push(format!("  $ {command}"));
    }
    lines
}

fn test_line(name: &str) -> String {
    format!("    {}", text::head(name, TEST_NAME_BYTES))
}
