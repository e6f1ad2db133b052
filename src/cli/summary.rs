//! A run, on a terminal.

use super::Context;
use super::output::{self, table};
use crate::present::view;
use crate::record::{Run, RunFolder};
use crate::support::error::Result;
use crate::support::text;

const METRICS_SHOWN: usize = 24;
const ERRORS_SHOWN: usize = 10;

/// Ends a command that made a run. With `beside_output`, stdout belongs to the program's own output.
pub(crate) fn report(
    context: &Context,
    run: &Run,
    folder: Option<&RunFolder>,
    beside_output: bool,
) -> Result<()> {
    let printed = match (context.json, beside_output) {
        (true, _) => output::json(run),
        (false, false) => output::text(&describe(run, folder, METRICS_SHOWN)),
        (false, true) => {
            output::message(&format!("\n{}", describe(run, folder, METRICS_SHOWN)));
            Ok(())
        }
    };
    run.diagnoses
        .iter()
        .for_each(|diagnosis| output::problem(&diagnosis.cause, Some(&diagnosis.cure)));
    printed
}

pub(crate) fn describe(run: &Run, folder: Option<&RunFolder>, most_metrics: usize) -> String {
    let metrics = output::shortened(
        &view::run::primary_metrics(run),
        most_metrics,
        "`armbench results show` has them all",
    );
    let caveats = view::run::caveats(run)
        .into_iter()
        .map(|caveat| format!("\n({caveat})"));
    let facts = view::run::facts(run)
        .into_iter()
        .chain(folder.into_iter().flat_map(|folder| files(run, folder)));
    output::paragraphs([
        view::run::title(run),
        metrics + &caveats.collect::<String>(),
        output::render(&view::kernels::table(run, most_metrics / 2)),
        failures(run),
        table(&[], facts.map(|(label, fact)| vec![label.into(), fact])),
    ])
}

fn files(run: &Run, folder: &RunFolder) -> Vec<(&'static str, String)> {
    let kept = run
        .repetitions
        .last()
        .into_iter()
        .flat_map(|last| &last.outputs)
        .filter(|name| !name.ends_with("/armcl.json"));
    let kept: Vec<String> = kept
        .map(|name| output::path(&folder.0.join(name)))
        .collect();
    let kept = (!kept.is_empty()).then(|| ("Kept", kept.join("\n")));
    let replay = run.capture.as_ref().map(|capture| {
        let (count, size) = (
            text::count(capture.dispatches, "dispatch"),
            indicatif::BinaryBytes(capture.bytes),
        );
        let kernels = if let [only] = &capture.kernels[..] {
            only.clone()
        } else {
            text::count(capture.kernels.len(), "kernel")
        };
        (
            "Captured",
            format!(
                "{count} of {kernels}, {size}; its times are left out\narmbench cl {}",
                text::quote(&output::path(&folder.0.join(&capture.script)))
            ),
        )
    });
    kept.into_iter()
        .chain(replay)
        .chain([("Result", output::path(&folder.result_file()))])
        .collect()
}

/// Equal errors are shown once.
fn failures(run: &Run) -> String {
    let mut lines = Vec::new();
    let shown = &run.failure_groups[..run.failure_groups.len().min(ERRORS_SHOWN)];
    for group in shown {
        lines.push(format!(
            "{}: {}",
            text::count(group.count, "test"),
            if group.message.is_empty() {
                "failed"
            } else {
                &group.message
            }
        ));
        lines.extend(
            group
                .tests
                .iter()
                .map(|test| format!("    {}", text::head(test, 300))),
        );
        lines.extend((group.count > 3).then(|| format!("    and {} more", group.count - 3)));
        lines.extend(group.command.iter().map(|command| format!("  $ {command}")));
    }
    let unshown = shown.iter().fold(
        run.failures_omitted
            .saturating_add(run.failures.len() as u64),
        |left, group| left.saturating_sub(group.count),
    );
    lines.extend((unshown > 0).then(|| {
        format!(
            "... and {}; tests.jsonl has them all",
            text::count(unshown, "more failure")
        )
    }));
    if !run.unexpected_passes.is_empty() {
        lines.push(format!(
            "Unexpected passes: {} that the known-failures file lists",
            text::count(run.unexpected_passes.len(), "test")
        ));
        lines.extend(
            run.unexpected_passes
                .iter()
                .take(ERRORS_SHOWN)
                .map(|test| format!("    {}", text::head(test, 300))),
        );
    }
    lines.join("\n")
}
