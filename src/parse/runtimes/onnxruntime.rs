//! ONNX Runtime: the summary of `onnxruntime_perf_test`, that of the wheel's `onnxruntime_test`,
//! and the profile that either writes.
//!
//! ```text
//! First inference time cost: 196 ms
//! Average inference time cost total: 98.961997 ms
//! P50 Latency: 0.0995086 s
//!
//! avg latency: 0.17092955000634902 ms
//! ```

use super::onnxruntime_profile::Profile;
use super::{
    FIRST_INFERENCE, INFERENCE, INITIALISATION, clipped, headline, mean_time, number, report_error,
};
use crate::parse::json_objects::JsonObjects;
use crate::parse::{Collector, FilterSyntax, FormatSpec, Parser, Reports};
use crate::record::{Better, Fallback, Measurement};
use crate::support::text::pattern;
use crate::support::units;
use std::collections::HashMap;

pub(in crate::parse) const SPEC: FormatSpec = FormatSpec {
    producer: "ONNX Runtime",
    reports: Reports::Numbers,
    filter: FilterSyntax::Name,
    is_telltale,
    new_parser: || Box::<OnnxruntimeParser>::default(),
};

const UNIT: &str = "ms";

/// The labels of the times. Their units differ from line to line.
const SESSION: &str = "Session creation time cost";
const FIRST: &str = "First inference time cost";
const AVERAGE: &str = "Average inference time cost";
const MIN: &str = "Min Latency";
const MAX: &str = "Max Latency";
const MEDIAN: &str = "P50 Latency";
const AVERAGE_WITH_COLD_PASS: &str = "avg latency";
const LABELS: [&str; 7] = [
    SESSION,
    FIRST,
    AVERAGE,
    MIN,
    MAX,
    MEDIAN,
    AVERAGE_WITH_COLD_PASS,
];

#[derive(Debug, Default)]
struct OnnxruntimeParser {
    /// By their labels, in milliseconds.
    times: HashMap<&'static str, f64>,
    version: Option<String>,
    missing_provider: Option<Fallback>,
    /// Whether the session was made again, on the CPU alone.
    has_retried: bool,
    error: Option<String>,
    events: JsonObjects,
    profile: Profile,
}

impl Parser for OnnxruntimeParser {
    fn read_line(&mut self, line: &str, _: &mut Collector<'_>) -> bool {
        let is_json = self
            .events
            .push_line(line, |event| self.profile.read_event(&event));
        if is_json {
            return self.profile.has_events();
        }
        self.read_message(line.trim())
    }

    fn read_overflow(&mut self, piece: &str) {
        self.events
            .push_overflow(piece, |event| self.profile.read_event(&event));
    }

    fn read_stderr_line(&mut self, line: &str) {
        self.read_message(line.trim());
    }

    fn finish(&mut self, collector: &mut Collector<'_>) {
        let parser = std::mem::take(self);
        let summary = parser.summary();
        collector.findings.complete = if parser.profile.has_events() {
            parser.events.is_whole()
        } else {
            !summary.is_empty()
        };

        if summary.is_empty() || parser.profile.has_events() {
            parser.events.warn_of_damage(collector);
        }
        if let Some(version) = &parser.version {
            collector.fact("version", version);
        }
        if let Some(fallback) = parser.missing_provider {
            collector.fall_back(fallback);
        } else if parser.has_retried {
            collector.fall_back(Fallback::total("the CPU", "a provider failed to start"));
        }
        if let Some(error) = parser.error.filter(|_| summary.is_empty()) {
            let cure = "check that this build reads the model, and has the backend";
            report_error("ONNX Runtime", &error, cure, collector);
        }
        for measurement in summary {
            collector.measure(measurement);
        }
        parser.profile.report(collector);
    }
}

impl OnnxruntimeParser {
    /// Returns whether the line is one of ONNX Runtime's.
    fn read_message(&mut self, line: &str) -> bool {
        if let Some((label, time)) = labelled_time(line) {
            self.times.insert(label, time);
        } else if let Some(version) = line.strip_prefix("ONNX Runtime version: ") {
            self.version = Some(clipped(version));
        } else if let Some(fallback) = missing_provider(line) {
            self.missing_provider = Some(fallback);
        } else if pattern!(r"^Falling back to \[.*\] and retrying").is_match(line) {
            self.has_retried = true;
        } else if let Some(error) = error_in(line) {
            self.error = Some(clipped(error));
        } else {
            return false;
        }
        true
    }

    /// The headline first. Empty if there is none.
    fn summary(&self) -> Vec<Measurement> {
        let time = |label: &str| self.times.get(label).copied();
        let whole = if let Some(mean) = time(AVERAGE) {
            Measurement {
                min: time(MIN),
                max: time(MAX),
                median: time(MEDIAN),
                ..mean_time(INFERENCE, mean, UNIT)
            }
        } else if let Some(mean) = time(AVERAGE_WITH_COLD_PASS) {
            Measurement {
                note: Some("includes the cold first pass".into()),
                ..mean_time(AVERAGE_WITH_COLD_PASS, mean, UNIT)
            }
        } else {
            return Vec::new();
        };

        let mut measurements = vec![headline(whole)];
        for (label, name) in [(FIRST, FIRST_INFERENCE), (SESSION, INITIALISATION)] {
            let single = |time| Measurement::single(name, time, UNIT, Better::Lower);
            measurements.extend(time(label).map(single));
        }
        measurements
    }
}

fn labelled_time(line: &str) -> Option<(&'static str, f64)> {
    let groups = pattern!(r"^([\w ]+?)(?: total)?: *(\S+) (s|ms|us)$").captures(line)?;
    let (_, [label, value, unit]) = groups.extract();
    let label = LABELS.into_iter().find(|known| *known == label)?;
    let time = number(value)? * units::factor(unit, UNIT)?;
    time.is_finite().then_some((label, time))
}

/// From Python, a provider that is missing is only warned of.
fn missing_provider(line: &str) -> Option<Fallback> {
    let missing = pattern!(concat!(
        r"Specified provider '(\w+)' is not in available provider names\.?",
        r"\s*(?:Available providers: '(.*)')?",
    ));
    let groups = missing.captures(line)?;
    let mut reason = format!("this build has no {}", &groups[1]);
    if let Some(available) = groups.get(2) {
        reason += &format!(", only {}", available.as_str());
    }
    Some(Fallback::total("the CPU", &reason))
}

fn error_in(line: &str) -> Option<&str> {
    let error = pattern!(concat!(
        r"\[ONNXRuntimeError\] : \d+ : \w+ : (.*)",
        r"|^(\w+ is not supported in this build)",
        r"|^Run failed: ?(.*)",
    ));
    let groups = error.captures(line)?;
    Some(groups.iter().skip(1).flatten().next()?.as_str())
}

fn is_telltale(line: &str) -> bool {
    pattern!(concat!(
        r"^\s*(?:(?:Session creation|First inference|Average inference) time cost",
        r"|avg latency: \S+ ms\s*$)",
        r"|\[ONNXRuntimeError\] : \d+ : ",
        r"|Specified provider '\w+' is not in available provider names",
        r#"|"name"\s*:\s*"(?:model_loading_uri|model_loading_array|session_initialization)""#,
    ))
    .is_match(line)
}
