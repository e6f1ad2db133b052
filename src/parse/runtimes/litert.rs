//! LiteRT (TensorFlow Lite): `benchmark_model`, and the log and the JSON of `litert-benchmark`.
//!
//! ```text
//! INFO: count=5 first=1147 curr=10474 min=1026 max=13253 avg=5390.6 std=5357
//! INFO: Inference timings in us: Init: 176062, First inference: 73179, Warmup (avg): 27467.7, Inference (avg): 5390.6
//!
//! Warmup (first):        0.10 ms
//! Inference (avg):       0.01 ms (20 runs)
//! Fully accelerated:     False
//! ```

use super::litert_delegation::Delegation;
use super::litert_operators::OperatorTable;
use super::{
    FIRST_INFERENCE, INFERENCE, INITIALISATION, clipped, headline, mean_time, number, report_error,
};
use crate::parse::json_objects::JsonObjects;
use crate::parse::{Collector, FilterSyntax, FormatSpec, Parser, Reports};
use crate::record::{Better, Code, Diagnosis, Measurement, RAN_ON};
use crate::support::text::pattern;
use serde::Deserialize;

pub(in crate::parse) const SPEC: FormatSpec = FormatSpec {
    producer: "LiteRT",
    reports: Reports::Numbers,
    filter: FilterSyntax::Name,
    is_telltale,
    new_parser: || Box::<LitertParser>::default(),
};

/// Below this many milliseconds, `litert-benchmark`'s rounding is over 1% of a time.
const COARSELY_ROUNDED_MS: f64 = 0.5;

#[derive(Debug, Default)]
struct LitertParser {
    timings: Timings,
    /// Whether they are `benchmark_model`'s.
    is_in_microseconds: bool,
    has_ended: bool,
    delegation: Delegation,
    operators: OperatorTable,
    objects: JsonObjects,
    error: Option<String>,
}

/// The summary, by the names in `litert-benchmark`'s JSON.
#[derive(Debug, Default, Deserialize)]
struct Timings {
    #[serde(rename = "init_ms")]
    initialisation: Option<f64>,
    #[serde(rename = "warmup_first_ms")]
    first: Option<f64>,
    #[serde(rename = "avg_ms")]
    mean: Option<f64>,
    #[serde(rename = "min_ms")]
    min: Option<f64>,
    #[serde(rename = "max_ms")]
    max: Option<f64>,
    #[serde(rename = "median_ms")]
    median: Option<f64>,
    #[serde(rename = "num_runs")]
    count: Option<f64>,
}

/// What `litert-benchmark --result_json` writes.
#[derive(Deserialize)]
struct ResultFile {
    latency: Timings,
    accelerators: Vec<String>,
    fully_accelerated: bool,
}

impl Parser for LitertParser {
    fn read_line(&mut self, line: &str, _: &mut Collector<'_>) -> bool {
        let mut file: Option<ResultFile> = None;
        let is_json = self.objects.push_line(line, |object| file = Some(object));
        if let Some(file) = file {
            self.timings = file.latency;
            self.delegation.accelerators = Some(clipped(&file.accelerators.join(" | ")));
            self.delegation.is_fully_accelerated = Some(file.fully_accelerated);
            self.has_ended = true;
        }
        is_json || self.operators.read_line(line) || self.read_message(line.trim())
    }

    fn read_stderr_line(&mut self, line: &str) {
        self.read_message(line.trim());
    }

    fn finish(&mut self, collector: &mut Collector<'_>) {
        collector.findings.complete = self.has_ended && self.operators.is_whole();
        if !self.has_ended {
            self.objects.warn_of_damage(collector);
        }
        let requested = collector.request.backend();
        let fallback = self
            .delegation
            .fallback(requested, self.operators.undelegated());
        if let Some(fallback) = fallback {
            collector.fall_back(fallback);
        } else if let Some(error) = self.error.as_ref().filter(|_| !self.has_ended) {
            let cure = "check that this build has the model's operators, and the backend";
            report_error("LiteRT", error, cure, collector);
        }

        if self.has_ended && self.timings.count == Some(0.0) {
            let cause = "the model was never run";
            collector.fault(Diagnosis::new(
                Code::NoMetrics,
                cause,
                "leave --dry_run out",
            ));
        } else if self.has_ended {
            collector.fact(RAN_ON, &self.delegation.ran_on());
            self.report_timings(collector);
            self.operators.report(self.delegation.delegate(), collector);
        }
    }
}

impl LitertParser {
    /// Returns whether the line is one of LiteRT's.
    fn read_message(&mut self, line: &str) -> bool {
        let logged = pattern!(
            r"^(?:(?:[-\d]+ [:\d]+ )?([A-Z]+) benchmark_litert_model|(INFO|WARN|WARNING|ERROR|VERBOSE)): "
        );
        let (level, message) = match logged.captures(line) {
            Some(groups) => {
                let level = groups.get(1).or(groups.get(2)).map(|level| level.as_str());
                (level, &line[groups.get_match().end()..])
            }
            None => (None, line),
        };
        if level == Some("ERROR") {
            self.error.get_or_insert_with(|| clipped(message));
        }

        // Arm NN's delegate adds its own log.
        let is_from_armnn = pattern!("^(?:Info|Warning|Debug): ").is_match(line);
        self.has_ended |= line.starts_with("Fully accelerated:") && self.timings.mean.is_some();
        self.delegation.read_message(message)
            || self.read_timings(message).is_some()
            || level.is_some()
            || is_from_armnn
    }

    /// `None` if the message has none.
    fn read_timings(&mut self, message: &str) -> Option<()> {
        let timings = &mut self.timings;
        let summary = pattern!(concat!(
            r"^Inference timings in us: Init: (\S+), First inference: (\S+), ",
            r"Warmup \(avg\): \S+, Inference \(avg\): (\S+)$",
        ));
        if let Some(groups) = summary.captures(message) {
            let (_, figures) = groups.extract();
            [timings.initialisation, timings.first, timings.mean] = figures.map(number);
            self.is_in_microseconds = true;
            self.has_ended = true;
        } else if message.starts_with("count=") && !self.has_ended {
            // The warm-up has such a line too, and that of the run comes after it.
            let figure = |name: &str| {
                let mut pairs = message.split(' ').filter_map(|pair| pair.split_once('='));
                number(pairs.find(|(key, _)| *key == name)?.1)
            };
            [timings.count, timings.min, timings.max, timings.median] =
                ["count", "min", "max", "median"].map(figure);
        } else {
            let groups = pattern!(r"^([\w ()]+): +(\S+) ms").captures(message)?;
            let figure = match &groups[1] {
                "Model initialization" => &mut timings.initialisation,
                "Warmup (first)" => &mut timings.first,
                "Inference (avg)" => &mut timings.mean,
                "Inference (min)" => &mut timings.min,
                "Inference (max)" => &mut timings.max,
                "Inference (median)" => &mut timings.median,
                _ => return None,
            };
            *figure = number(&groups[2]);
        }
        Some(())
    }

    fn report_timings(&self, collector: &mut Collector<'_>) {
        let timings = &self.timings;
        let unit = if self.is_in_microseconds { "us" } else { "ms" };
        let mean = timings.mean.unwrap_or(f64::NAN);
        let is_coarse = !self.is_in_microseconds && mean < COARSELY_ROUNDED_MS;
        collector.measure(headline(Measurement {
            min: timings.min,
            max: timings.max,
            median: timings.median,
            note: is_coarse.then(|| "litert-benchmark rounds to 0.01 ms".into()),
            ..mean_time(INFERENCE, mean, unit)
        }));

        for (name, time) in [
            (FIRST_INFERENCE, timings.first),
            (INITIALISATION, timings.initialisation),
        ] {
            if let Some(time) = time {
                collector.measure(Measurement::single(name, time, unit, Better::Lower));
            }
        }
    }
}

fn is_telltale(line: &str) -> bool {
    pattern!(concat!(
        r"^\s*(?:INFO: )?(?:STARTING!\s*$|Log parameter values verbosely|Inference timings in us: )",
        r"|\b[A-Z]+ benchmark_litert_model: |^\s*Model initialization: +\S+ ms",
        r#"|"fully_accelerated"\s*:"#,
    ))
    .is_match(line)
}
