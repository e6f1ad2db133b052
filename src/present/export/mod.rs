//! Stored runs in other tools' formats.

mod csv;
mod dvdt;
mod junit;
mod lava;
mod markdown;
mod output;
mod several;
mod trace;
mod trackers;

pub(crate) use dvdt::write as write_dvdt;
pub(crate) use several::{write_runs, write_sweep};

use crate::analysis::compare::Comparison;
use crate::record::{Better, Run, StoredRun};
use crate::support::error::{Error, Result};
use csv::Header;
use junit::JunitSuite;
use output::cannot_write;
use std::io::Write;

// The formats of `results export`. The comments on the variants are its help text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum ExportFormat {
    /// A row for each metric, and for each test without one
    Csv,
    /// A row for each iteration
    CsvSamples,
    /// For a pull request
    Markdown,
    /// For GitLab and Jenkins
    Junit,
    /// Bencher Metric Format
    Bencher,
    /// For github-action-benchmark's custom tools
    GithubBenchmark,
    /// Test-case signals, to print in a LAVA test shell
    Lava,
    /// A timeline for ui.perfetto.dev: calls, kernels, clocks and temperature
    Trace,
    /// The last repetition's OpenCL calls, as dvdt-prof wrote them
    DvdtProf,
}

impl ExportFormat {
    pub(crate) fn is_json(self) -> bool {
        matches!(
            self,
            Self::Bencher | Self::GithubBenchmark | Self::Trace | Self::DvdtProf
        )
    }

    fn can_show_baseline(self) -> bool {
        matches!(self, Self::Markdown | Self::Junit)
    }
}

/// A run to export, with the choices that some formats take.
pub(crate) struct RunExport<'a> {
    pub stored: &'a StoredRun,
    pub baseline: Option<Baseline<'a>>,
    /// For github-action-benchmark: the direction of the metrics to export.
    pub better: Option<Better>,
}

/// An earlier run, and how the exported one compares with it.
#[derive(Clone, Copy)]
pub(crate) struct Baseline<'a> {
    pub run: &'a Run,
    pub comparison: &'a Comparison,
}

impl RunExport<'_> {
    /// Writes the run to `out` in `format`. Returns a warning for the user, if there is one.
    pub(crate) fn write(
        &self,
        format: ExportFormat,
        out: &mut dyn Write,
    ) -> Result<Option<String>> {
        if self.baseline.is_some() && !format.can_show_baseline() {
            return Err(Error::usage(
                "only markdown and junit can show a --baseline",
            ));
        }

        let StoredRun { run, folder } = self.stored;
        match format {
            ExportFormat::Csv => {
                csv::write_metrics(self.stored, Header::Written, out).map_err(cannot_write)?;
            }
            ExportFormat::CsvSamples => {
                csv::write_samples(run, Header::Written, out).map_err(cannot_write)?;
            }
            ExportFormat::Markdown => write!(out, "{}", self.markdown()).map_err(cannot_write)?,
            ExportFormat::Junit => {
                let comparison = self.baseline.map(|baseline| baseline.comparison);
                let suite = JunitSuite::of(self.stored, comparison);
                junit::write(&suite.name.clone(), &[suite], out).map_err(cannot_write)?;
            }
            ExportFormat::Bencher => trackers::write_bencher(run, out)?,
            ExportFormat::GithubBenchmark => return trackers::write_github(run, self.better, out),
            ExportFormat::Lava => lava::write(self.stored, out).map_err(cannot_write)?,
            ExportFormat::Trace => trace::write(run, folder, out)?,
            ExportFormat::DvdtProf => dvdt::write(run, run.repetitions.last(), folder, out)?,
        }
        Ok(None)
    }

    fn markdown(&self) -> String {
        let run = &self.stored.run;
        match self.baseline {
            Some(baseline) => markdown::of_comparison(baseline.comparison, baseline.run, run),
            None => markdown::of_run(run),
        }
    }
}
