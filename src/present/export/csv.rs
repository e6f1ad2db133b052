//! Tables for spreadsheets.

use super::written;
use crate::record::{Better, Run, Stored, TestStatus};
use crate::support::error::Result;
use crate::support::text;
use std::collections::HashMap;
use std::io::Write;

/// A spreadsheet would run a cell that starts like a formula. An apostrophe in front keeps it text.
fn cell(text: Option<&str>) -> String {
    let text = text::printable(text.unwrap_or_default());
    let is_formula =
        text.starts_with(['\t', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}

fn number(value: Option<f64>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn write_rows(
    run: &Run,
    header: &str,
    rows: impl Iterator<Item = Vec<String>>,
    out: &mut dyn Write,
) -> Result<()> {
    let instance = run
        .instance
        .known
        .as_ref()
        .map(|instance| instance.name.as_str());
    let start = [
        Some(run.id.as_str()),
        run.program.as_deref(),
        run.command.as_deref(),
        instance,
        Some(run.status.word()),
    ]
    .map(cell);
    let mut writer = csv::Writer::from_writer(out);
    written(
        writer.write_record(
            ["run", "program", "command", "instance", "run_status"]
                .into_iter()
                .chain(header.split(' ')),
        ),
    )?;
    for row in rows {
        written(writer.write_record(start.iter().chain(&row)))?;
    }
    written(writer.flush())
}

/// A row for each metric, and one for each test that has none.
pub(crate) fn metrics(Stored { run, folder }: &Stored, out: &mut dyn Write) -> Result<()> {
    let header = "test status name kernel unit primary better repetitions mean ci_low ci_high stddev median min max note";
    let mut measured: HashMap<&str, Option<TestStatus>> = run
        .metrics
        .iter()
        .filter_map(|metric| Some((metric.test.as_deref()?, None)))
        .collect();
    for verdict in folder.verdicts(run).take_while(|_| !run.metrics.is_empty()) {
        measured
            .get_mut(verdict.test.as_str())
            .into_iter()
            .for_each(|worst| *worst = (*worst).max(Some(verdict.status)));
    }
    let metrics = run.metrics.iter().map(|metric| {
        let kernel = metric.kernel.as_ref().map(|kernel| kernel.name.as_str());
        let texts = [
            metric.test.as_deref(),
            metric
                .test
                .as_deref()
                .and_then(|test| measured[test])
                .map(TestStatus::word),
            Some(&metric.name),
            kernel,
            Some(&metric.unit),
        ];
        let better = metric.better.map_or("", |better| {
            if better == Better::Lower {
                "lower"
            } else {
                "higher"
            }
        });
        let numbers = [
            metric.mean,
            metric.ci_low,
            metric.ci_high,
            metric.stddev,
            metric.median,
            metric.min,
            metric.max,
        ];
        [
            &texts.map(cell)[..],
            &[
                metric.primary.to_string(),
                better.into(),
                metric.counted.len().to_string(),
            ],
            &numbers.map(number),
            &[cell(metric.note.as_deref())],
        ]
        .concat()
    });
    let tests = folder
        .verdicts(run)
        .filter(|verdict| !measured.contains_key(verdict.test.as_str()))
        .map(|verdict| {
            let mut row = vec![cell(Some(&verdict.test)), verdict.status.word().into()];
            row.resize(header.split(' ').count(), String::new());
            row
        });
    write_rows(run, header, metrics.chain(tests), out)
}

/// A row for each iteration.
pub(crate) fn samples(run: &Run, out: &mut dyn Write) -> Result<()> {
    let rows = run.metrics.iter().flat_map(|metric| {
        let samples = metric
            .samples
            .iter()
            .enumerate()
            .flat_map(|(index, samples)| {
                samples.iter().zip(1..).map(move |sample| (index, sample))
            });
        samples.map(|(index, (value, iteration)): (usize, (&f64, usize))| {
            let texts = [
                metric.test.as_deref(),
                Some(&metric.name),
                Some(&metric.unit),
            ]
            .map(cell);
            let counted = metric.counted.binary_search(&index).is_ok();
            [
                &texts[..],
                &[
                    (index + 1).to_string(),
                    iteration.to_string(),
                    counted.to_string(),
                    value.to_string(),
                ],
            ]
            .concat()
        })
    });
    write_rows(
        run,
        "test name unit repetition iteration counted value",
        rows,
        out,
    )
}
