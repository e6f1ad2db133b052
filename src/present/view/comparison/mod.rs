//! Two runs, side by side: the baseline `a`, and the candidate `b`.

mod lead;

pub(super) use lead::{
    backend_sentences, change_sentence, culprit_sentence, how_to_settle, in_brief, size_in_words,
};
pub(crate) use lead::{interval_in_words, lead, threshold_in_words};

use super::table::NO_FIGURE;
use super::{Cell, Column, MetricLabels, Table, Tone, outputs};
use crate::analysis::compare::{ChangedTests, Comparison, MetricChange, MetricKind, Presence};
use crate::record::PEAK_MEMORY;
use crate::support::text;
use crate::support::units::display::{mebibytes, quantity};

/// From this ratio on, a change reads better as a multiple than as a percentage.
const SMALLEST_MULTIPLE: f64 = 10.0;
/// As the ratio of its ends.
const WIDEST_INTERVAL_SHOWN: f64 = 1000.0;
/// A run's id fits, and many a command line does not.
const LONGEST_COLUMN_TITLE: usize = 24;
/// How many bytes of a test's name are shown.
const LONGEST_TEST_NAME: usize = 300;

/// The metrics of one kind in both runs.
pub(crate) fn table(comparison: &Comparison, kind: MetricKind) -> Table {
    let changes = || comparison.changes(kind);
    let labels =
        MetricLabels::new(changes().map(|change| (change.test.as_deref(), change.name.as_str())));
    let heading = match kind {
        MetricKind::Primary => labels.heading_or("Metric"),
        MetricKind::Kernel => comparison.kernel_kind.heading().into(),
        MetricKind::Other => labels.heading_or("Other metric"),
    };

    let mut titles = [comparison.a.label.as_str(), &comparison.b.label];
    if titles
        .iter()
        .any(|title| title.chars().count() > LONGEST_COLUMN_TITLE)
    {
        titles = ["Baseline", "Candidate"];
    }
    let columns = [
        Column::text(heading),
        Column::number(titles[0]),
        Column::number(titles[1]),
        Column::number("Change"),
        Column::number("Interval"),
        Column::number("Explains"),
        Column::number(outputs::ERROR_COLUMN),
        Column::text("Verdict"),
    ];
    let rows = changes()
        .zip(labels.labels)
        .map(|(change, label)| row(change, label, comparison));
    Table::new(columns, rows).trimmed()
}

fn row(change: &MetricChange, label: String, comparison: &Comparison) -> Vec<Cell> {
    let error = match change.kind {
        MetricKind::Primary => outputs::error_cell(&comparison.outputs),
        _ => Cell::default(),
    };
    let [mean_a, mean_b] = change.means().map(|mean| figure_cell(mean, change));
    let [ratio, interval, verdict] = change_cells(change);
    let explains = Cell::figure(change.explains, whole_percent);
    vec![
        label.into(),
        mean_a,
        mean_b,
        ratio,
        interval,
        explains,
        error,
        verdict,
    ]
}

/// One run's figure for the metric of `change`.
pub(super) fn figure_cell(mean: Option<f64>, change: &MetricChange) -> Cell {
    Cell::figure(mean, |mean| figure_in_words(mean, change))
}

fn figure_in_words(mean: f64, change: &MetricChange) -> String {
    if change.name == PEAK_MEMORY && change.unit == "bytes" {
        return mebibytes(mean);
    }
    quantity(mean, &change.unit)
}

/// The change, its interval and its verdict.
pub(super) fn change_cells(change: &MetricChange) -> [Cell; 3] {
    let interval = match interval_ends(change) {
        Some([low, high]) => format!("{low} to {high}"),
        None if change.interval().is_some() => "too wide".into(),
        None => NO_FIGURE.into(),
    };
    let verdict = match change.presence {
        Presence::Both => Cell::verdict(change.verdict),
        Presence::Appeared => Cell::from("appeared").toned(Tone::Unsure),
        Presence::Vanished => Cell::from("vanished").toned(Tone::Unsure),
    };
    [
        Cell::figure(change.ratio, ratio_as_change),
        Cell {
            order: change.ratio_low,
            ..interval.into()
        },
        verdict,
    ]
}

/// The tests whose verdict changed, new failures first.
pub(crate) fn tests(comparison: &Comparison) -> Table {
    let tests = &comparison.tests;
    let rows = test_rows(&tests.new_failures, "new failure", Tone::Bad)
        .chain(test_rows(&tests.fixes, "fixed", Tone::Good))
        .chain(test_rows(
            &tests.not_run_again,
            "not run again",
            Tone::Unsure,
        ));
    Table::new(["Change", "Test", "Message"].map(Column::text), rows).trimmed()
}

fn test_rows(group: &ChangedTests, label: &str, tone: Tone) -> impl Iterator<Item = Vec<Cell>> {
    group.tests.iter().map(move |test| {
        // A test with no status in the baseline can only be in the group of new failures.
        let label = match test.a {
            Some(_) => label,
            None => "new failure, not run before",
        };
        vec![
            Cell::from(label).toned(tone),
            text::head(&test.test, LONGEST_TEST_NAME).into(),
            test.message.as_str().into(),
        ]
    })
}

/// The change that a ratio stands for, such as `+4.5%` for 1.045 or `12 times` for 12.
pub(crate) fn ratio_as_change(ratio: f64) -> String {
    if ratio >= SMALLEST_MULTIPLE {
        format!("{ratio:.0} times")
    } else {
        format!("{:+.1}%", 100.0 * (ratio - 1.0))
    }
}

/// The low and the high end of the change's interval, in words. `None` if it has none that tells
/// anything.
fn interval_ends(change: &MetricChange) -> Option<[String; 2]> {
    ends_in_words(change.interval()?)
}

/// Both ends are percentages, or both are multiples.
fn ends_in_words([low, high]: [f64; 2]) -> Option<[String; 2]> {
    if high < SMALLEST_MULTIPLE {
        return Some([low, high].map(ratio_as_change));
    }
    if low <= 1.0 || high / low > WIDEST_INTERVAL_SHOWN {
        return None;
    }
    let low = if low < SMALLEST_MULTIPLE {
        format!("{low:.1} times")
    } else {
        ratio_as_change(low)
    };
    Some([low, ratio_as_change(high)])
}

fn whole_percent(fraction: f64) -> String {
    // Adding zero turns -0 into 0.
    format!("{}%", (100.0 * fraction).round() + 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_of_an_interval_have_one_form_or_are_left_out() {
        let words = |interval| ends_in_words(interval).map(|ends| ends.join(" to "));
        assert_eq!(words([0.9, 2.5]).unwrap(), "-10.0% to +150.0%");
        assert_eq!(words([2.369, 14.2]).unwrap(), "2.4 times to 14 times");
        assert_eq!(words([106.0, 196.0]).unwrap(), "106 times to 196 times");
        assert_eq!(words([1e-9, 3.4e9]), None);
        assert_eq!(words([1.5, 3.4e9]), None);
    }
}
