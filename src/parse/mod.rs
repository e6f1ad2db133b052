//! Turns a program's output into findings, line by line and in bounded memory.
//! Nothing here knows of processes or files.

mod armcl;
mod findings;
mod lines;
mod metric_rules;
mod reader;
mod symptoms;

pub use findings::{Collector, Findings, Verdict};
pub use lines::{Line, Lines};
pub use reader::{Reader, Reading, Setup};
pub use symptoms::Symptoms;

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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Armcl,
    ArmclJson,
}

impl Format {
    /// In the order that detection tries them.
    pub const ALL: [Self; 2] = [Self::ArmclJson, Self::Armcl];

    pub fn word(self) -> &'static str {
        match self {
            Self::Armcl => "armcl",
            Self::ArmclJson => "armcl-json",
        }
    }

    /// Whether no other producer would print `line`.
    fn is_shown_by(self, line: &str) -> bool {
        match self {
            Self::Armcl => armcl::Pretty::recognises(line),
            Self::ArmclJson => armcl::Json::recognises(line),
        }
    }

    fn parser(self) -> Box<dyn Parser> {
        match self {
            Self::Armcl => Box::<armcl::Pretty>::default(),
            Self::ArmclJson => Box::<armcl::Json>::default(),
        }
    }
}

/// Property tests draw the same cases on every run.
#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(42);
    proptest::test_runner::Config { cases: 200, rng_seed, failure_persistence: None, ..Default::default() }
}

#[cfg(test)]
fn read(format: Format, text: &str) -> Findings {
    let mut ignore = |_: &Verdict<'_>| {};
    let mut reader = Reader::new(Setup { format: Some(format), ..Setup::default() }, &mut ignore);
    reader.feed(crate::event::Stream::Stdout, text.as_bytes());
    reader.finish().findings
}
