//! A selection of runs, or a sweep, in one file.

use super::csv::{self, Header};
use super::junit::{self, JunitSuite};
use super::output::cannot_write;
use super::{ExportFormat, markdown};
use crate::analysis::ranking::{RankedPoint, Ranking};
use crate::present::view;
use crate::record::{RunFolder, StoredRun};
use crate::support::error::{Error, Result};
use std::io::Write;

pub(crate) fn write_runs(
    folders: &[RunFolder],
    format: ExportFormat,
    out: &mut dyn Write,
) -> Result<()> {
    match format {
        ExportFormat::Markdown => {
            write!(out, "{}", markdown::of_runs(&in_brief(folders)?)).map_err(cannot_write)
        }
        ExportFormat::Junit => {
            let runs = in_brief(folders)?;
            let suites: Vec<JunitSuite<'_>> = runs
                .iter()
                .map(|stored| JunitSuite::of(stored, None))
                .collect();
            junit::write("armbench", &suites, out).map_err(cannot_write)
        }
        _ => write_table(folders.iter(), format, out),
    }
}

pub(crate) fn write_sweep(
    ranking: &Ranking,
    format: ExportFormat,
    out: &mut dyn Write,
) -> Result<()> {
    match format {
        ExportFormat::Markdown => {
            write!(out, "{}", markdown::of_sweep(ranking)).map_err(cannot_write)
        }
        ExportFormat::Junit => {
            let suites: Vec<JunitSuite<'_>> = ranking
                .points
                .iter()
                .map(|point| suite_of(ranking, point))
                .collect();
            junit::write(&ranking.name, &suites, out).map_err(cannot_write)
        }
        _ => {
            let stored = ranking
                .points
                .iter()
                .filter_map(|point| point.stored.as_ref());
            write_table(stored.map(|stored| &stored.folder), format, out)
        }
    }
}

fn suite_of<'a>(ranking: &Ranking, ranked: &'a RankedPoint) -> JunitSuite<'a> {
    let without_run = ranked.point.error.as_deref().unwrap_or("it has not run");
    JunitSuite {
        name: view::sweep::label(&ranked.point, &ranking.axes),
        stored: ranked.stored.as_ref().ok_or(without_run),
        comparison: ranked.comparison.as_ref(),
    }
}

/// One run is read at a time, since there may be thousands.
fn write_table<'a>(
    folders: impl Iterator<Item = &'a RunFolder>,
    format: ExportFormat,
    out: &mut dyn Write,
) -> Result<()> {
    let mut header = Header::Written;
    for folder in folders {
        let stored = folder.clone().open()?;
        let written = match format {
            ExportFormat::Csv => csv::write_metrics(&stored, header, out),
            ExportFormat::CsvSamples => csv::write_samples(&stored.run, header, out),
            _ => return Err(one_run_only()),
        };
        written.map_err(cannot_write)?;
        header = Header::LeftOut;
    }
    Ok(())
}

fn one_run_only() -> Error {
    Error::usage("only csv, csv-samples, markdown and junit can hold several runs")
        .help("name one run; `latest` is the newest that is selected")
}

/// The runs, with only their primary metrics.
fn in_brief(folders: &[RunFolder]) -> Result<Vec<StoredRun>> {
    let open = |folder: &RunFolder| {
        let mut stored = folder.clone().open()?;
        stored.run.metrics.retain(|metric| metric.primary);
        Ok(stored)
    };
    folders.iter().map(open).collect()
}
