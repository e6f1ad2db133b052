//! Turns a program's output into findings, line by line and in bounded memory.
//! Nothing here knows of processes or files.
//!
//! A [`Reader`] cuts the output into lines and gives them to one format's [`Parser`], which tells a
//! [`Collector`] what it finds. The result is a [`Reading`].
//!
//! # Adding a parser
//!
//! 1. Write one file with a type that implements [`Parser`], and a [`FormatSpec`] named `SPEC`.
//!    `ckw.rs` is a short one to copy.
//! 2. Enter it in this file: a variant of [`Format`], which [`Format::spec`] maps to that `SPEC`.
//!
//! `--format`, a manifest's `parser`, detection and fuzzing all follow from that entry.

// The parsers.
mod armcl;
mod ckw;
mod clpeak;
mod cts;
mod google_benchmark;
mod gtest;
mod json;
mod ocltst;
mod runtimes;
mod workbench;

// What they share, and what drives them.
mod backend_request;
mod deaths;
mod decorations;
mod detection;
mod findings;
mod json_metric;
mod json_objects;
mod json_text;
mod lines;
mod metric_pattern;
mod metric_rules;
mod numbers;
mod reader;
mod reading;
mod regex_metric;
mod router;
mod rule_samples;
mod running_samples;
mod symptoms;
#[cfg(test)]
mod tests;

pub(crate) use backend_request::BackendRequest;
pub(crate) use findings::{Collector, Findings, ParsedVerdict};
pub(crate) use lines::{LinePiece, LineSplitter};
pub(crate) use metric_rules::MetricRule;
pub(crate) use numbers::parse as number;
pub(crate) use reader::{OutputEnd, Reader, ReaderOptions};
pub(crate) use reading::Reading;
pub(crate) use symptoms::{SeenSymptom, Symptom};
pub(crate) use workbench::WorkbenchFinding;

use crate::record::TestStatus;
use crate::support::text::pattern;
use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// A kind of output that armbench can read. A `///` comment here would change `--help` and schemas.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ValueEnum, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Format {
    Armcl,
    ArmclJson,
    Ckw,
    Cts,
    Ocltst,
    Clpeak,
    Gtest,
    GoogleBenchmark,
    Json,
    Workbench,
    LlamaBench,
    LlamaOps,
    Onnxruntime,
    Litert,
    Armnn,
    Onednn,
}

impl Format {
    fn spec(self) -> &'static FormatSpec {
        match self {
            Self::Armcl => &armcl::pretty::SPEC,
            Self::ArmclJson => &armcl::json::SPEC,
            Self::Ckw => &ckw::SPEC,
            Self::Cts => &cts::SPEC,
            Self::Ocltst => &ocltst::SPEC,
            Self::Clpeak => &clpeak::SPEC,
            Self::Gtest => &gtest::SPEC,
            Self::GoogleBenchmark => &google_benchmark::SPEC,
            Self::Json => &json::SPEC,
            Self::Workbench => &workbench::SPEC,
            Self::LlamaBench => &runtimes::llama_bench::SPEC,
            Self::LlamaOps => &runtimes::llama_ops::SPEC,
            Self::Onnxruntime => &runtimes::onnxruntime::SPEC,
            Self::Litert => &runtimes::litert::SPEC,
            Self::Armnn => &runtimes::armnn::SPEC,
            Self::Onednn => &runtimes::onednn::SPEC,
        }
    }

    /// Every format, in the order that detection tries them.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        // A line of these formats may quote any text, which could pass for another format.
        const TRIED_FIRST: [Format; 2] = [Format::Workbench, Format::ArmclJson];

        let declared = Self::value_variants().iter().copied();
        let others = declared.filter(|format| !TRIED_FIRST.contains(format));
        TRIED_FIRST.into_iter().chain(others)
    }

    /// Its name for `--format`, and in manifests and results.
    pub(crate) fn word(self) -> String {
        self.to_possible_value()
            .map(|value| value.get_name().into())
            .unwrap_or_default()
    }

    /// Whether an inference runtime prints it, so that a [`BackendRequest`] applies.
    pub(crate) fn is_of_runtime(self) -> bool {
        runtimes::FORMATS.contains(&self)
    }

    pub(crate) fn has_tests(self) -> bool {
        self.spec().reports != Reports::Numbers
    }

    /// Whether a program that is no suite, and is there to be timed, may report itself as one test.
    pub(crate) fn has_examples(self) -> bool {
        self == Self::Armcl
    }

    /// Whether the output is there for its numbers.
    pub(crate) fn measures(self) -> bool {
        self.spec().reports != Reports::Tests
    }

    /// What the producer's own filter takes to select just `test`.
    pub(crate) fn filter_for(self, test: &str) -> String {
        match self.spec().filter {
            FilterSyntax::Name => test.into(),
            FilterSyntax::Regex => regex_for_exactly(test),
        }
    }
}

/// All that the rest of armbench knows about a format.
struct FormatSpec {
    /// Who prints it. One log may mix the formats of one producer.
    producer: &'static str,
    reports: Reports,
    filter: FilterSyntax,
    /// Whether a line gives the format away: no other producer would print it.
    is_telltale: fn(&str) -> bool,
    new_parser: fn() -> Box<dyn Parser>,
}

/// What a format's output is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Reports {
    /// Verdicts, with or without measurements.
    Tests,
    /// Tests that are there to be timed.
    TimedTests,
    /// Measurements and no tests.
    Numbers,
}

/// How a producer is told which test to run.
#[derive(Debug, Clone, Copy)]
enum FilterSyntax {
    Name,
    Regex,
}

/// Reads one format.
trait Parser {
    /// Takes a line of stdout, and returns whether it belongs to the format. A line that does not
    /// is searched for symptoms, which are known error messages.
    fn read_line(&mut self, line: &str, collector: &mut Collector<'_>) -> bool;

    /// Whether it is certain that no line of `lines` would change anything. That makes floods quick.
    fn ignores(&self, _lines: &str) -> bool {
        false
    }

    /// Takes a further piece of a line that was too long to arrive whole.
    fn read_overflow(&mut self, _piece: &str) {}

    /// Takes a line of a running program's stderr. In a saved log, those come to `read_line`.
    fn read_stderr_line(&mut self, _line: &str) {}

    /// Reports what was held back, whether the output was complete, and any test left open.
    fn finish(&mut self, collector: &mut Collector<'_>);
}

/// Gives the verdict of a test that has no id.
fn report_test(collector: &mut Collector<'_>, test: &str, status: TestStatus, message: &str) {
    collector.verdict(ParsedVerdict {
        test,
        id: None,
        status,
        message,
    });
}

fn regex_for_exactly(text: &str) -> String {
    // Only these signs are special in every dialect of regex, and that of C++ rejects a backslash
    // before any other sign.
    let special_sign = pattern!(r"[\\.*+?()\[\]{}|^$]");
    format!("^{}$", special_sign.replace_all(text, r"\$0"))
}
