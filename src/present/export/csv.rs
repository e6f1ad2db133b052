//! Tables for spreadsheets.

use crate::analysis::circumstances::instance_name;
use crate::record::{Better, Metric, Run, StoredRun, TestStatus, TestVerdict};
use crate::support::text;
use std::collections::HashMap;
use std::io::Write;

/// Every row of both tables starts with these, so that the files of several runs can be joined.
const RUN_COLUMNS: [&str; 5] = ["run", "program", "command", "instance", "run_status"];
/// And it ends with these, which came later.
const ORIGIN_COLUMNS: [&str; 5] = ["commit", "dirty", "board", "started", "variant"];
const METRIC_COLUMNS: [&str; 16] = [
    "test",
    "status",
    "name",
    "kernel",
    "unit",
    "primary",
    "better",
    "repetitions",
    "mean",
    "ci_low",
    "ci_high",
    "stddev",
    "median",
    "min",
    "max",
    "note",
];
const SAMPLE_COLUMNS: [&str; 7] = [
    "test",
    "name",
    "unit",
    "repetition",
    "iteration",
    "counted",
    "value",
];

/// Whether a table begins here, or goes on after another run's rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Header {
    Written,
    LeftOut,
}

/// A row for each metric, and one for each test that has none. A run with neither gets one too.
pub(super) fn write_metrics(
    stored: &StoredRun,
    header: Header,
    out: &mut dyn Write,
) -> csv::Result<()> {
    let StoredRun { run, folder } = stored;
    let measured_tests = statuses_of_measured_tests(stored);
    let mut table = RunTable::start(run, &METRIC_COLUMNS, header, out)?;
    if run.metrics.is_empty() && run.counts.total() == 0 {
        table.write_row(&[const { String::new() }; METRIC_COLUMNS.len()])?;
    }

    for metric in &run.metrics {
        let status = metric.test.as_deref().and_then(|test| measured_tests[test]);
        table.write_row(&metric_row(metric, status))?;
    }
    for verdict in folder.verdicts(run) {
        if !measured_tests.contains_key(verdict.test.as_str()) {
            table.write_row(&test_row(&verdict))?;
        }
    }
    table.finish()
}

/// A row for each iteration.
pub(super) fn write_samples(run: &Run, header: Header, out: &mut dyn Write) -> csv::Result<()> {
    let mut table = RunTable::start(run, &SAMPLE_COLUMNS, header, out)?;
    for metric in &run.metrics {
        for (repetition, samples) in metric.samples.iter().enumerate() {
            for (iteration, value) in samples.iter().enumerate() {
                table.write_row(&sample_row(metric, repetition, iteration, *value))?;
            }
        }
    }
    table.finish()
}

/// The tests that have metrics, each with the worst of its verdicts, if it has any.
fn statuses_of_measured_tests(
    StoredRun { run, folder }: &StoredRun,
) -> HashMap<&str, Option<TestStatus>> {
    let tests = run
        .metrics
        .iter()
        .filter_map(|metric| metric.test.as_deref());
    let mut statuses: HashMap<_, _> = tests.map(|test| (test, None)).collect();
    // A suite that measures nothing may have a million verdicts, which need not be read twice.
    if statuses.is_empty() {
        return statuses;
    }

    for verdict in folder.verdicts(run) {
        if let Some(worst) = statuses.get_mut(verdict.test.as_str()) {
            *worst = Some(verdict.status).max(*worst);
        }
    }
    statuses
}

fn metric_row(metric: &Metric, status: Option<TestStatus>) -> [String; METRIC_COLUMNS.len()] {
    let kernel = metric.kernel.as_ref().map(|kernel| kernel.name.as_str());
    let better = match metric.better {
        Some(Better::Lower) => "lower",
        Some(Better::Higher) => "higher",
        None => "",
    };
    [
        optional_text_cell(metric.test.as_deref()),
        optional_text_cell(status.map(TestStatus::word)),
        text_cell(&metric.name),
        optional_text_cell(kernel),
        text_cell(&metric.unit),
        metric.primary.to_string(),
        better.into(),
        metric.counted.len().to_string(),
        number_cell(metric.mean),
        number_cell(metric.ci_low),
        number_cell(metric.ci_high),
        number_cell(metric.stddev),
        number_cell(metric.median),
        number_cell(metric.min),
        number_cell(metric.max),
        optional_text_cell(metric.note.as_deref()),
    ]
}

fn test_row(verdict: &TestVerdict) -> Vec<String> {
    let mut row = vec![text_cell(&verdict.test), verdict.status.word().into()];
    row.resize(METRIC_COLUMNS.len(), String::new());
    row
}

/// The row of one iteration. `repetition` and `iteration` count from 0, and the table from 1.
fn sample_row(
    metric: &Metric,
    repetition: usize,
    iteration: usize,
    value: f64,
) -> [String; SAMPLE_COLUMNS.len()] {
    let is_counted = metric.counted.binary_search(&repetition).is_ok();
    [
        optional_text_cell(metric.test.as_deref()),
        text_cell(&metric.name),
        text_cell(&metric.unit),
        (repetition + 1).to_string(),
        (iteration + 1).to_string(),
        is_counted.to_string(),
        value.to_string(),
    ]
}

/// A spreadsheet would run a cell that starts like a formula. An apostrophe in front keeps it text.
fn text_cell(text: &str) -> String {
    let text = text::printable(text);
    let is_formula =
        text.starts_with(['\t', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula {
        format!("'{text}")
    } else {
        text.into()
    }
}

fn optional_text_cell(text: Option<&str>) -> String {
    text_cell(text.unwrap_or_default())
}

fn number_cell(value: Option<f64>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A table that is being written, whose rows all start with the same run.
struct RunTable<'a> {
    writer: csv::Writer<&'a mut dyn Write>,
    run_cells: [String; RUN_COLUMNS.len()],
    origin_cells: [String; ORIGIN_COLUMNS.len()],
}

impl<'a> RunTable<'a> {
    /// `columns` stand between those of the run.
    fn start(
        run: &Run,
        columns: &[&str],
        header: Header,
        out: &'a mut dyn Write,
    ) -> csv::Result<Self> {
        let mut writer = csv::Writer::from_writer(out);
        if header == Header::Written {
            writer.write_record(RUN_COLUMNS.iter().chain(columns).chain(&ORIGIN_COLUMNS))?;
        }

        let run_cells = [
            text_cell(&run.id),
            optional_text_cell(run.program.as_deref()),
            optional_text_cell(run.command.as_deref()),
            optional_text_cell(instance_name(run)),
            text_cell(run.status.word()),
        ];
        let commit = run.commit();
        let origin_cells = [
            optional_text_cell(commit.map(|commit| commit.hash)),
            commit
                .map(|commit| commit.is_edited.to_string())
                .unwrap_or_default(),
            text_cell(&run.board_title()),
            text_cell(&run.started),
            optional_text_cell(run.variant.as_ref().map(|variant| variant.label.as_str())),
        ];
        Ok(Self {
            writer,
            run_cells,
            origin_cells,
        })
    }

    fn write_row(&mut self, cells: &[String]) -> csv::Result<()> {
        self.writer
            .write_record(self.run_cells.iter().chain(cells).chain(&self.origin_cells))
    }

    fn finish(mut self) -> csv::Result<()> {
        Ok(self.writer.flush()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_stays_text() {
        assert_eq!(text_cell("=1+1"), "'=1+1");
        assert_eq!(text_cell("  @SUM(A1)"), "'  @SUM(A1)");
        assert_eq!(text_cell("a=1"), "a=1");
    }
}
