//! Several variants, each against the same baseline.

use super::comparison::{self, change_cells, figure_cell};
use super::{Cell, Column, Lead, MetricLabels, Table, Tone, outputs};
use crate::analysis::compare::{Comparison, MetricChange, MetricKind, Verdict};
use indexmap::IndexSet;

/// With more deciding metrics than this, a variant's rows are those of its gravest verdicts.
const METRICS_SHOWN: usize = 4;

/// How many variants got each verdict, and then a sentence on each. There must be a comparison.
pub(crate) fn lead(comparisons: &[&Comparison]) -> Lead {
    let sentences = comparisons.iter().copied().map(comparison::in_brief);
    Lead {
        details: sentences.collect(),
        ..tally(comparisons)
    }
}

/// How many got each verdict.
pub(super) fn tally(comparisons: &[&Comparison]) -> Lead {
    let gravest_first = [
        Verdict::Wrong,
        Verdict::Slower,
        Verdict::Inconclusive,
        Verdict::Faster,
        Verdict::Same,
    ];
    let (broken, whole): (Vec<&Comparison>, Vec<_>) = comparisons
        .iter()
        .partition(|one| one.has_broken_off && one.verdict != Verdict::Wrong);
    let mut counts = Vec::new();
    if !broken.is_empty() {
        counts.push(format!("{} did not pass", broken.len()));
    }
    for verdict in gravest_first {
        let count = whole.iter().filter(|one| one.verdict == verdict).count();
        if count > 0 {
            counts.push(format!("{count} {}", verdict.word()));
        }
    }

    let first = &comparisons[0].a.label;
    let share_one = comparisons.iter().all(|one| one.a.label == *first);
    let baseline = if share_one { first } else { "their baselines" };
    let worst = comparisons.iter().map(|one| one.verdict).max();
    let title = format!("Against {baseline}: {}", counts.join(", "));
    let mut lead = Lead::new(title, worst.map(Tone::of_verdict).unwrap_or_default());
    if comparisons.iter().any(|one| one.regression) {
        lead.tone = Tone::Bad;
    }
    lead
}

/// The baseline's deciding metrics, and then each variant's.
pub(crate) fn table(comparisons: &[&Comparison]) -> Table {
    let first = comparisons[0];
    let mut lines: Vec<(Option<&Comparison>, &MetricChange)> = Vec::new();
    lines.extend(shown_changes(first).map(|change| (None, change)));
    for &comparison in comparisons {
        lines.extend(shown_changes(comparison).map(|change| (Some(comparison), change)));
    }
    let names = lines
        .iter()
        .map(|(_, change)| (change.test.as_deref(), change.name.as_str()));
    let labels = MetricLabels::new(names);

    let mut columns = vec![
        Column::text("Variant"),
        Column::text(labels.heading_or("Metric")),
        Column::number("Mean"),
        Column::number("Change"),
        Column::number("Interval"),
        Column::text("Verdict"),
        Column::number("Blocks"),
    ];
    let has_checks = comparisons.iter().any(|one| !one.outputs.checks.is_empty());
    columns.extend(has_checks.then(|| Column::number(outputs::ERROR_COLUMN)));
    let width = columns.len();
    let rows = lines
        .iter()
        .zip(labels.labels)
        .map(|(&(comparison, change), metric)| {
            let [of_baseline, own] = change.means();
            let (side, mean) = comparison.map_or((&first.a, of_baseline), |its| (&its.b, own));
            let mut row = vec![
                side.label.as_str().into(),
                metric.into(),
                figure_cell(mean, change),
            ];
            if let Some(comparison) = comparison {
                let [ratio, interval, mut verdict] = change_cells(change);
                if comparison.has_broken_off && comparison.verdict != Verdict::Wrong {
                    verdict = Cell::status(&comparison.b.status);
                }
                row.extend([ratio, interval, verdict]);
                row.push(comparison.blocks.unwrap_or_default().to_string().into());
                row.extend(has_checks.then(|| outputs::error_cell(&comparison.outputs)));
            }
            row.resize(width, Cell::default());
            row
        });
    Table::new(columns, rows)
}

fn shown_changes(comparison: &Comparison) -> impl Iterator<Item = &MetricChange> {
    let mut changes: Vec<&MetricChange> = comparison.changes(MetricKind::Primary).collect();
    if changes.len() > METRICS_SHOWN {
        changes.sort_by_key(|change| std::cmp::Reverse(change.verdict));
    }
    changes.into_iter().take(METRICS_SHOWN)
}

/// The comparisons' warnings, each once.
pub(crate) fn warnings(comparisons: &[&Comparison]) -> Vec<String> {
    let distinct: IndexSet<&String> = comparisons.iter().flat_map(|one| &one.warnings).collect();
    distinct.into_iter().cloned().collect()
}
