//! A stored run in other tools' formats.

mod csv;
mod dvdt;
mod junit;
mod lava;
mod markdown;
mod trace;
mod trackers;

pub(crate) use dvdt::write as write_dvdt;

use crate::analysis::compare::Comparison;
use crate::record::{Better, Stored};
use crate::support::error::{Error, Result};
use std::io::Write;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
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

impl Format {
    pub(crate) fn is_json(self) -> bool {
        matches!(
            self,
            Self::Bencher | Self::GithubBenchmark | Self::Trace | Self::DvdtProf
        )
    }
}

pub(crate) struct Export<'a> {
    pub stored: &'a Stored,
    /// An earlier run, and how this one compares with it.
    pub baseline: Option<(&'a Stored, &'a Comparison)>,
    pub better: Option<Better>,
}

impl Export<'_> {
    /// Returns a warning, if there is one.
    pub(crate) fn write(&self, format: Format, out: &mut dyn Write) -> Result<Option<String>> {
        let (Stored { run, folder }, mut warning) = (self.stored, None);
        match (format, self.baseline) {
            (Format::Markdown, Some((baseline, comparison))) => written(write!(
                out,
                "{}",
                markdown::of_comparison(comparison, &baseline.run, run)
            )),
            (Format::Markdown, None) => written(write!(out, "{}", markdown::of_run(run))),
            (Format::Junit, baseline) => written(junit::write(
                self.stored,
                baseline.map(|(_, comparison)| comparison),
                out,
            )),
            (_, Some(_)) => Err(Error::usage(
                "only markdown and junit can show a --baseline",
            )),
            (Format::Csv, _) => csv::metrics(self.stored, out),
            (Format::CsvSamples, _) => csv::samples(run, out),
            (Format::Bencher, _) => written(writeln!(out, "{:#}", trackers::bencher(run)?)),
            (Format::GithubBenchmark, _) => {
                let entries;
                (entries, warning) = trackers::github(run, self.better)?;
                written(writeln!(out, "{entries:#}"))
            }
            (Format::Lava, _) => written(lava::write(self.stored, out)),
            (Format::Trace, _) => trace::write(run, folder, out),
            (Format::DvdtProf, _) => dvdt::write(run, run.repetitions.last(), folder, out),
        }?;
        Ok(warning)
    }
}

/// The items of a JSON array, one on each line, without holding them all.
struct JsonLines<'a> {
    out: &'a mut dyn Write,
    is_first: bool,
}

impl<'a> JsonLines<'a> {
    fn open(out: &'a mut dyn Write, opening: &str) -> Result<Self> {
        written(out.write_all(opening.as_bytes()))?;
        Ok(Self {
            out,
            is_first: true,
        })
    }

    fn push(&mut self, item: &serde_json::Value) -> Result<()> {
        written(write!(
            self.out,
            "{}\n{item}",
            if std::mem::take(&mut self.is_first) {
                ""
            } else {
                ","
            }
        ))
    }

    fn close(self, closing: &str) -> Result<()> {
        written(writeln!(self.out, "\n{closing}"))
    }
}

fn written(outcome: std::result::Result<(), impl std::fmt::Display>) -> Result<()> {
    outcome.map_err(|cause| Error::usage(format!("cannot write the export: {cause}")))
}
