//! Google Benchmark's JSON, and its console table.
//!
//! ```text
//! {"context": {"library_build_type": "release"}, "benchmarks": [
//!   {"name": "Count/8", "run_type": "iteration", "real_time": 0.04, "time_unit": "us"}]}
//!
//! Benchmark                  Time             CPU   Iterations
//! Count/8                0.040 us        0.040 us       348106
//! Count/8_mean           0.040 us        0.040 us            2
//! Broken            ERROR OCCURRED: 'no device'
//! ```

use super::json_text::JsonText;
use super::{Collector, FilterSyntax, FormatSpec, Parser, Reports, report_test};
use crate::record::{Better, Measurement, TestStatus};
use crate::support::limits;
use crate::support::text::{self, pattern};
use indexmap::IndexMap;
use serde_json::{Value, json};
use std::mem;

pub(super) const SPEC: FormatSpec = FormatSpec {
    producer: "Google Benchmark",
    reports: Reports::TimedTests,
    filter: FilterSyntax::Regex,
    is_telltale,
    new_parser: || Box::<GoogleBenchmarkParser>::default(),
};

/// The numbers of a row that measure nothing.
const BOOKKEEPING_KEYS: [&str; 6] = [
    "family_index",
    "per_family_instance_index",
    "repetitions",
    "repetition_index",
    "threads",
    "iterations",
];
const NAME_BYTES: usize = 1_000;
const MESSAGE_BYTES: usize = 1_000;

/// Gathers the rows by benchmark. A row of the table is first put in the form that the JSON has.
#[derive(Debug, Default)]
struct GoogleBenchmarkParser {
    json: JsonText,
    is_in_table: bool,
    /// Whether the last line looks like a shell's prompt, as it may in a pasted log.
    ends_with_prompt: bool,
    benchmarks: IndexMap<String, BenchmarkRows>,
    numbers_kept: usize,
    /// Whether a row was not read, which may have been a failure.
    is_too_large: bool,
}

/// What all the rows of one benchmark say.
#[derive(Debug, Default)]
struct BenchmarkRows {
    status: TestStatus,
    message: String,
    time_unit: String,
    quantities: IndexMap<String, BenchmarkQuantity>,
}

/// A time or a counter of one benchmark.
#[derive(Debug, Default)]
struct BenchmarkQuantity {
    samples: Vec<f64>,
    /// The mean that the program reports. With `--benchmark_report_aggregates_only`, no samples
    /// come with it.
    mean: Option<f64>,
}

impl Parser for GoogleBenchmarkParser {
    fn read_line(&mut self, line: &str, _: &mut Collector<'_>) -> bool {
        self.is_in_table |= is_table_header(line);
        self.ends_with_prompt = line.trim_end().ends_with(['$', '#']);

        if !self.is_in_table {
            self.json.push_line(line);
        } else if let Some(row) = table_row_as_json(line.trim()) {
            self.read_row(&row);
            return true;
        }
        is_telltale(line)
    }

    fn read_overflow(&mut self, piece: &str) {
        self.json.push_overflow(piece);
    }

    fn finish(&mut self, collector: &mut Collector<'_>) {
        let is_json_whole = self.read_json(collector);
        let is_whole = if self.is_in_table {
            // The table has no end marker, so it counts as whole unless it stops inside a line.
            collector.ended_by_itself || collector.ends_with_line_break || self.ends_with_prompt
        } else {
            is_json_whole
        };
        collector.findings.complete = is_whole && !self.is_too_large;
        if self.is_too_large {
            collector.warn("only the first 20,000 benchmarks, or 64 MiB of samples, were read");
        }

        for (name, benchmark) in mem::take(&mut self.benchmarks) {
            benchmark.report(&name, collector);
        }
    }
}

impl GoogleBenchmarkParser {
    /// Reads the rows of the JSON that was kept. Returns whether there was JSON, and all of it was
    /// whole.
    fn read_json(&mut self, collector: &mut Collector<'_>) -> bool {
        let json = mem::take(&mut self.json);
        json.warn_if_too_large(collector);
        let read = json.read_documents(|document| {
            for row in document["benchmarks"].as_array().into_iter().flatten() {
                self.read_row(row);
            }
            if document["context"]["library_build_type"] == "debug" {
                collector.fact("library_build_type", "debug");
            }
        });
        read.are_whole
    }

    fn read_row(&mut self, json: &Value) {
        let Some(row) = ReportRow::parse(json) else {
            return;
        };
        self.is_too_large |= !self.can_keep(row.benchmark);
        if self.is_too_large {
            return;
        }

        let benchmark = self.benchmarks.entry(row.benchmark.into()).or_default();
        if row.status != TestStatus::Passed {
            benchmark.status = benchmark.status.max(row.status);
            benchmark.message = row.message().into();
            return;
        }

        benchmark.time_unit = row.time_unit().into();
        for (name, value) in row.quantities() {
            let quantity = benchmark.quantities.entry(name.into()).or_default();
            if row.is_mean {
                quantity.mean = value.is_finite().then_some(value);
            } else {
                quantity.samples.push(value);
            }
            self.numbers_kept += 1;
        }
    }

    fn can_keep(&self, benchmark: &str) -> bool {
        let numbers_fit = self.numbers_kept * size_of::<f64>() < limits::MEASUREMENTS_BYTES;
        let name_fits =
            self.benchmarks.len() < limits::MEASUREMENTS || self.benchmarks.contains_key(benchmark);
        numbers_fit && name_fits
    }
}

impl BenchmarkRows {
    fn report(self, test: &str, collector: &mut Collector<'_>) {
        report_test(collector, test, self.status, &self.message);
        if self.status != TestStatus::Passed {
            return;
        }
        for (name, quantity) in self.quantities {
            collector.measure(quantity.into_measurement(test, name, &self.time_unit));
        }
    }
}

impl BenchmarkQuantity {
    fn into_measurement(self, test: &str, name: String, time_unit: &str) -> Measurement {
        let (unit, better) = match name.as_str() {
            "real_time" | "cpu_time" => (time_unit, Some(Better::Lower)),
            "bytes_per_second" => ("B/s", Some(Better::Higher)),
            "items_per_second" => ("1/s", Some(Better::Higher)),
            _ => ("", None),
        };
        let measurement = Measurement {
            test: Some(test.into()),
            primary: name == "real_time",
            name,
            unit: unit.into(),
            better,
            mean: self.mean,
            ..Measurement::default()
        };

        if self.samples.is_empty() {
            measurement
        } else {
            measurement.with_samples(self.samples)
        }
    }
}

/// An item of the JSON's `benchmarks`: one repetition of a benchmark, or their mean.
struct ReportRow<'a> {
    json: &'a Value,
    benchmark: &'a str,
    status: TestStatus,
    is_mean: bool,
}

impl<'a> ReportRow<'a> {
    /// Reads one item of `benchmarks`. Returns `None` for an item of no use: an aggregate other
    /// than the mean, or one with neither times nor a verdict.
    fn parse(json: &'a Value) -> Option<Self> {
        let name = json["name"].as_str()?;
        let aggregate = if json["run_type"] == "iteration" {
            None
        } else {
            AggregateName::parse(name)
        };
        let statistic = json["aggregate_name"].as_str();
        let is_mean = match statistic.or(aggregate.map(|name| name.statistic)) {
            None => false,
            Some("mean") => true,
            Some(_) => return None,
        };

        let error = json["error_message"].as_str().unwrap_or_default();
        let status = if json["error_occurred"] == true && !tells_of_missing_feature(error) {
            TestStatus::Failed
        } else if json["error_occurred"] == true || json["skipped"] == true {
            TestStatus::Skipped
        } else if json["time_unit"].is_string() {
            TestStatus::Passed
        } else {
            return None;
        };

        let name = aggregate.map_or(name, |name| name.benchmark);
        let benchmark = json["run_name"].as_str().unwrap_or(name);
        Some(Self {
            json,
            benchmark: text::head(benchmark, NAME_BYTES),
            status,
            is_mean,
        })
    }

    fn message(&self) -> &'a str {
        let error = self.json["error_message"].as_str();
        let message = error.or(self.json["skip_message"].as_str());
        text::head(message.unwrap_or_default(), MESSAGE_BYTES)
    }

    fn time_unit(&self) -> &'a str {
        self.json["time_unit"].as_str().unwrap_or_default()
    }

    /// The times and counters, by name. `JsonText` has put `null` for those that are not finite.
    fn quantities(&self) -> impl Iterator<Item = (&'a str, f64)> {
        let fields = self.json.as_object().into_iter().flatten();
        fields
            .filter(|(key, _)| !BOOKKEEPING_KEYS.contains(&key.as_str()))
            .filter(|(_, value)| value.is_number() || value.is_null())
            .map(|(key, value)| (key.as_str(), value.as_f64().unwrap_or(f64::NAN)))
    }
}

/// XNNPACK skips a kernel that the CPU cannot run by reporting such an error.
fn tells_of_missing_feature(error: &str) -> bool {
    pattern!(r"(?i)^(?:architecture unsupported|unsupported (?:architecture|cpu feature|hardware)s?|no [\w .+-]+ extensions?)$")
        .is_match(error.trim())
}

/// `Count/8_mean`. In the table and in old JSON, only such a name marks an aggregate.
#[derive(Clone, Copy)]
struct AggregateName<'a> {
    benchmark: &'a str,
    statistic: &'a str,
}

impl<'a> AggregateName<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let suffixed = pattern!(r"^(.*)_(mean|median|stddev|cv|BigO|RMS)$");
        let (_, [benchmark, statistic]) = suffixed.captures(name)?.extract();
        Some(Self {
            benchmark,
            statistic,
        })
    }
}

/// Turns a row of the console table into the item that the JSON would have for it. The table's
/// counters are scaled by 1000 or 1024 without saying which, so only its times are read.
fn table_row_as_json(line: &str) -> Option<Value> {
    let timed_row = pattern!(concat!(
        r"^(\S.*?) +([-+0-9.e]+|-?nan|-?inf) (ns|us|ms|s)",
        r" +([-+0-9.e]+|-?nan|-?inf) (?:ns|us|ms|s) +\d",
    ));
    if let Some(groups) = timed_row.captures(line) {
        let (_, [name, real_time, unit, cpu_time]) = groups.extract();
        return Some(json!({
            "name": name,
            "real_time": real_time.parse::<f64>().ok(),
            "cpu_time": cpu_time.parse::<f64>().ok(),
            "time_unit": unit,
        }));
    }

    let untimed_row = pattern!(r"^(\S.*?) +(ERROR OCCURRED|SKIPPED): '(.*)'");
    let (_, [name, word, message]) = untimed_row.captures(line)?.extract();
    Some(json!({
        "name": name,
        "error_occurred": word == "ERROR OCCURRED",
        "skipped": word == "SKIPPED",
        "error_message": message,
    }))
}

fn is_telltale(line: &str) -> bool {
    is_table_header(line) || has_context_key(line)
}

fn is_table_header(line: &str) -> bool {
    pattern!(r"^\s*Benchmark +Time +CPU +Iterations").is_match(line)
}

fn has_context_key(line: &str) -> bool {
    pattern!(r#""(?:cpu_scaling_enabled|library_build_type)"\s*:"#).is_match(line)
}
