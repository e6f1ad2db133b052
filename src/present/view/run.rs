//! What one run was, and what came of it.

use super::{Cell, Column, Lead, MetricLabels, Table, Tone, quantity_or_dash};
use crate::analysis::anomalies;
use crate::plan::adapter::naming::short_metric_name;
use crate::record::setting_name::COMMAND;
use crate::record::{Commit, Counts, Metric, Run, Status};
use crate::support::text;
use crate::support::units::display::percent;
use indexmap::IndexSet;

/// With more primary metrics than this, the lead leaves them all to the table.
const MAX_METRICS_IN_LEAD: usize = 3;
/// How many bytes of a failure's message are shown.
const LONGEST_MESSAGE: usize = 500;

/// What ran: a program's command, a command line, or a parsed log.
pub(crate) fn subject(run: &Run) -> String {
    match (&run.program, &run.command) {
        (Some(program), Some(command)) => format!("{program} {command}"),
        (Some(program), None) => run.setting(COMMAND).unwrap_or(program).into(),
        (None, _) => format!("{} log", run.format.as_deref().unwrap_or_default()),
    }
}

/// A row for each run, with its first figure.
pub(crate) fn list<'a>(runs: impl Iterator<Item = &'a Run>) -> Table {
    let mut columns =
        Vec::from(["Run", "Of", "Commit", "Board", "Status", "Metric"].map(Column::text));
    columns.push(Column::number("Mean"));
    let row = |run: &Run| {
        let metric = run.primary_metrics().next();
        vec![
            run.id.as_str().into(),
            subject(run).into(),
            run.commit().map(Commit::label).unwrap_or_default().into(),
            run.board_title().into(),
            Cell::status(&run.status),
            metric
                .map_or("", |metric| short_metric_name(&metric.name))
                .into(),
            metric
                .map(|metric| Cell::quantity(metric.mean, &metric.unit))
                .unwrap_or_default(),
        ]
    };
    Table::new(columns, runs.map(row)).trimmed()
}

/// What ran, on which instance, and how it ended.
pub(crate) fn title(run: &Run) -> String {
    let mut title = subject(run);
    if let Some(instance) = &run.instance.known {
        title += &format!(" on {}", instance.name);
        if let Some(version) = &instance.provenance.version {
            title += &format!(" ({version})");
        }
    }
    format!("{title}: {}", run.status.word())
}

/// The title, then what went wrong, then the figures if they are few.
pub(crate) fn lead(run: &Run) -> Lead {
    let mut lead = Lead::new(title(run), Tone::of_status(&run.status));
    for diagnosis in &run.diagnoses {
        lead.details.push(diagnosis.cause.clone());
    }
    if run.primary_metrics().count() <= MAX_METRICS_IN_LEAD {
        lead.details
            .extend(run.primary_metrics().map(figure_in_words));
    }
    lead
}

fn figure_in_words(metric: &Metric) -> String {
    let name = short_metric_name(&metric.name);
    let mean = quantity_or_dash(metric.mean, &metric.unit);
    match precision(metric) {
        Some(fraction) => format!("{name}: {mean} ± {}", percent(fraction)),
        None => format!("{name}: {mean}"),
    }
}

/// The counts of tests that are not zero, such as `12 passed, 1 failed`.
pub(crate) fn counts(counts: &Counts) -> String {
    let labelled = [
        (counts.passed, "passed"),
        (counts.failed, "failed"),
        (counts.crashed, "crashed"),
        (counts.skipped, "skipped"),
        (counts.expected_failures, "failed as expected"),
        (counts.disabled, "disabled"),
        (counts.listed, "listed"),
    ];
    let parts: Vec<String> = labelled
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, label)| format!("{count} {label}"))
        .collect();
    parts.join(", ")
}

pub(crate) fn primary_metrics(run: &Run) -> Table {
    let labels = MetricLabels::of_metrics(run.primary_metrics());
    let columns = [
        Column::text(labels.heading_or("Metric")),
        Column::number("Mean"),
        Column::number("95% interval"),
        Column::number("Min"),
        Column::number("Max"),
    ];
    let rows = run
        .primary_metrics()
        .zip(labels.labels)
        .map(|(metric, label)| {
            vec![
                label.into(),
                Cell::quantity(metric.mean, &metric.unit),
                Cell::plus_minus(precision(metric)),
                Cell::quantity(metric.min, ""),
                Cell::quantity(metric.max, ""),
            ]
        });
    Table::new(columns, rows)
}

/// Half the 95% interval, as a fraction of the mean.
fn precision(metric: &Metric) -> Option<f64> {
    let half_width = (metric.ci_high? - metric.ci_low?) / 2.0;
    let fraction = half_width / metric.mean?.abs();
    fraction.is_finite().then_some(fraction)
}

/// The failed tests that the result lists.
pub(crate) fn failures(run: &Run) -> Table {
    let rows = run.failures.iter().map(|failure| {
        vec![
            failure.test.as_str().into(),
            Cell::from(failure.status.word()).toned(Tone::Bad),
            text::head(&failure.message, LONGEST_MESSAGE).into(),
        ]
    });
    Table::new(["Test", "Status", "Message"].map(Column::text), rows).trimmed()
}

/// What a reader of the primary metrics must know.
pub(crate) fn caveats(run: &Run) -> Vec<String> {
    let notes: IndexSet<&String> = run
        .primary_metrics()
        .filter_map(|metric| metric.note.as_ref())
        .collect();
    let mut caveats: Vec<String> = notes.into_iter().cloned().collect();
    caveats.extend(anomalies::describe(run));

    let has_figures = run.primary_metrics().next().is_some();
    if has_figures && run.status != Status::Passed {
        caveats.push("what was measured in a run that did not pass".into());
    }
    caveats
}
