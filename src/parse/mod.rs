//! Turns a program's output into findings, line by line and in bounded memory.
//! Nothing here knows of processes or files.

mod armcl;
mod ckw;
mod clpeak;
mod cts;
mod findings;
mod google_benchmark;
mod gtest;
mod json;
mod json_text;
mod lines;
mod metric_rules;
mod ocltst;
mod reader;
mod symptoms;
mod workbench;

pub(crate) use findings::{Collector, Findings, Verdict};
pub(crate) use lines::{Line, Lines};
pub(crate) use metric_rules::MetricRule;
pub(crate) use reader::{Reader, Reading, Setup};
pub(crate) use symptoms::{Symptom, Symptoms};
pub(crate) use workbench::Finding;

use serde::{Deserialize, Serialize};

/// One output format.
trait Parser {
    /// Returns whether the line belongs to the format; the others are searched for symptoms.
    fn line(&mut self, line: &str, out: &mut Collector<'_>) -> bool;

    /// A further piece of a line that was too long to arrive whole.
    fn overflow(&mut self, _piece: &str) {}

    /// A line of stderr, when it is kept apart.
    fn error_line(&mut self, _line: &str) {}

    fn finish(&mut self, out: &mut Collector<'_>);
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, schemars::JsonSchema,
)]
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
}

impl Format {
    /// In the order that detection tries them.
    pub(crate) const ALL: [Self; 10] = [
        Self::Workbench,
        Self::ArmclJson,
        Self::Armcl,
        Self::Ckw,
        Self::Cts,
        Self::Ocltst,
        Self::Clpeak,
        Self::Gtest,
        Self::GoogleBenchmark,
        Self::Json,
    ];

    pub(crate) fn word(self) -> String {
        clap::ValueEnum::to_possible_value(&self)
            .map(|value| value.get_name().into())
            .unwrap_or_default()
    }

    pub(crate) fn has_tests(self) -> bool {
        self != Self::Json
    }

    /// Whether its tests are there to be timed.
    pub(crate) fn measures(self) -> bool {
        matches!(self, Self::Clpeak | Self::GoogleBenchmark | Self::Json)
    }

    /// What the producer's own filter takes to select just `test`.
    pub(crate) fn filter_for(self, test: &str) -> String {
        match self {
            Self::Cts | Self::Gtest | Self::Ocltst => test.into(),
            // Only these are special in every dialect, and C++'s rejects an escape before other signs.
            _ => format!(
                "^{}$",
                crate::support::text::pattern!(r"[\\.*+?()\[\]{}|^$]").replace_all(test, r"\$0")
            ),
        }
    }

    /// Whether no other producer would print `line`. Plain JSON is what is left when none shows.
    fn is_shown_by(self, line: &str) -> bool {
        match self {
            Self::Armcl => armcl::Pretty::recognises(line),
            Self::ArmclJson => armcl::Json::recognises(line),
            Self::Ckw => ckw::Ckw::recognises(line),
            Self::Cts => cts::Cts::recognises(line),
            Self::Ocltst => ocltst::Ocltst::recognises(line),
            Self::Clpeak => clpeak::Clpeak::recognises(line),
            Self::Gtest => gtest::Gtest::recognises(line),
            Self::GoogleBenchmark => google_benchmark::GoogleBenchmark::recognises(line),
            Self::Workbench => workbench::Workbench::recognises(line),
            Self::Json => false,
        }
    }

    fn parser(self) -> Box<dyn Parser> {
        match self {
            Self::Armcl => Box::<armcl::Pretty>::default(),
            Self::ArmclJson => Box::<armcl::Json>::default(),
            Self::Workbench => Box::new(workbench::Workbench),
            Self::Ckw => Box::<ckw::Ckw>::default(),
            Self::Cts => Box::<cts::Cts>::default(),
            Self::Ocltst => Box::<ocltst::Ocltst>::default(),
            Self::Clpeak => Box::<clpeak::Clpeak>::default(),
            Self::Gtest => Box::<gtest::Gtest>::default(),
            Self::GoogleBenchmark => Box::<google_benchmark::GoogleBenchmark>::default(),
            Self::Json => Box::<json::Json>::default(),
        }
    }
}

#[cfg(test)]
mod tests;

#[cfg(test)]
fn read(format: Format, text: &str) -> Findings {
    let mut ignore = |_: &Verdict<'_>| {};
    let mut reader = Reader::new(
        Setup {
            format: Some(format),
            is_saved_log: true,
            ..Setup::default()
        },
        &mut ignore,
    );
    reader.feed(crate::event::Stream::Stdout, text.as_bytes());
    reader.finish().findings
}
