//! Google Benchmark's JSON, and its console table.

use super::json_text::JsonText;
use super::{Collector, Parser, Verdict};
use crate::record::{Better, Measurement, TestStatus};
use crate::support::limits;
use crate::support::text::{self, pattern};
use indexmap::IndexMap;
use serde_json::{Value, json};

const NOT_COUNTERS: [&str; 6] = [
    "family_index",
    "per_family_instance_index",
    "repetitions",
    "repetition_index",
    "threads",
    "iterations",
];

#[derive(Debug, Default)]
pub(crate) struct GoogleBenchmark {
    json: JsonText,
    is_in_table: bool,
    ends_with_prompt: bool,
    benchmarks: IndexMap<String, Benchmark>,
    samples: usize,
    /// Whether a row was not read, which may have been a failure.
    is_too_large: bool,
}

#[derive(Debug, Default)]
struct Benchmark {
    status: TestStatus,
    message: String,
    unit: String,
    samples: IndexMap<String, Vec<f64>>,
    /// All there is with `--benchmark_report_aggregates_only`.
    means: IndexMap<String, f64>,
}

fn is_table_header(line: &str) -> bool {
    pattern!(r"^\s*Benchmark +Time +CPU +Iterations").is_match(line)
}

impl GoogleBenchmark {
    pub(crate) fn recognises(line: &str) -> bool {
        is_table_header(line)
            || pattern!(r#""(?:cpu_scaling_enabled|library_build_type)"\s*:"#).is_match(line)
    }

    fn row(&mut self, row: &Value) {
        let Some(name) = row["name"].as_str() else {
            return;
        };
        let suffix = pattern!(r"^(.*)_(mean|median|stddev|cv|BigO|RMS)$")
            .captures(name)
            .filter(|_| row["run_type"] != "iteration")
            .map(|found| found.extract::<2>().1);
        let aggregate = row["aggregate_name"]
            .as_str()
            .or(suffix.map(|[_, kind]| kind));
        let (is_error, is_skip) = (row["error_occurred"] == true, row["skipped"] == true);
        if aggregate.is_some_and(|kind| kind != "mean")
            || !(is_error || is_skip || row["time_unit"].is_string())
        {
            return;
        }
        let name = row["run_name"]
            .as_str()
            .or(suffix.map(|[name, _]| name))
            .unwrap_or(name);
        let name = text::head(name, 1_000);
        self.is_too_large |= self.samples * size_of::<f64>() >= limits::MEASUREMENTS_BYTES
            || (self.benchmarks.len() >= limits::MEASUREMENTS
                && !self.benchmarks.contains_key(name));
        if self.is_too_large {
            return;
        }
        let benchmark = self.benchmarks.entry(name.into()).or_default();
        if is_error || is_skip {
            benchmark.status = benchmark.status.max(if is_error {
                TestStatus::Failed
            } else {
                TestStatus::Skipped
            });
            benchmark.message = text::head(
                row["error_message"]
                    .as_str()
                    .or(row["skip_message"].as_str())
                    .unwrap_or_default(),
                1_000,
            )
            .into();
            return;
        }
        benchmark.unit = row["time_unit"].as_str().unwrap_or_default().into();
        let numbers = row
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !NOT_COUNTERS.contains(&key.as_str()));
        for (key, value) in numbers.filter_map(|(key, value)| Some((key.clone(), value.as_f64()?)))
        {
            match benchmark.samples.entry(key.clone()).or_default() {
                _ if aggregate.is_some() => _ = benchmark.means.insert(key, value),
                samples => samples.push(value),
            }
            self.samples += 1;
        }
    }

    /// The table's counters are scaled by 1000 or 1024 without saying which, so only its times are read.
    fn table_row(&mut self, line: &str) -> bool {
        let timed = pattern!(r"^(\S.*?) +([0-9.e+]+) (ns|us|ms|s) +([0-9.e+]+) (?:ns|us|ms|s) +\d");
        if let Some((_, [name, real, unit, cpu])) =
            timed.captures(line).map(|found| found.extract())
        {
            self.row(&json!({ "name": name, "real_time": real.parse::<f64>().ok(), "cpu_time": cpu.parse::<f64>().ok(), "time_unit": unit }));
        } else if let Some((_, [name, kind, message])) =
            pattern!(r"^(\S.*?) +(ERROR OCCURRED|SKIPPED): '(.*)'")
                .captures(line)
                .map(|found| found.extract())
        {
            self.row(&json!({ "name": name, "error_occurred": kind != "SKIPPED", "skipped": kind == "SKIPPED", "error_message": message }));
        } else {
            return false;
        }
        true
    }
}

impl Parser for GoogleBenchmark {
    fn line(&mut self, line: &str, _: &mut Collector<'_>) -> bool {
        self.is_in_table |= is_table_header(line);
        self.ends_with_prompt = line.trim_end().ends_with(['$', '#']);
        if !self.is_in_table {
            self.json.line(line);
        }
        (self.is_in_table && self.table_row(line.trim())) || Self::recognises(line)
    }

    fn overflow(&mut self, piece: &str) {
        self.json.overflow(piece);
    }

    fn finish(&mut self, out: &mut Collector<'_>) {
        let is_whole = std::mem::take(&mut self.json).documents(out, |document, out| {
            document["benchmarks"]
                .as_array()
                .into_iter()
                .flatten()
                .for_each(|row| self.row(row));
            if document["context"]["library_build_type"] == "debug" {
                out.fact("library_build_type", "debug");
            }
        });
        // The table has no end marker: only a cut inside a line shows.
        out.findings.complete = if self.is_in_table {
            out.ended_by_itself || out.ends_with_line_break || self.ends_with_prompt
        } else {
            is_whole
        };
        if self.is_too_large {
            out.findings.complete = false;
            out.warn("only the first 20,000 benchmarks, or 64 MiB of samples, were read");
        }
        for (test, benchmark) in std::mem::take(&mut self.benchmarks) {
            out.verdict(Verdict {
                test: &test,
                id: None,
                status: benchmark.status,
                message: &benchmark.message,
            });
            for (name, samples) in benchmark
                .samples
                .into_iter()
                .filter(|_| benchmark.status == TestStatus::Passed)
            {
                let (unit, better) = match name.as_str() {
                    "real_time" | "cpu_time" => (benchmark.unit.as_str(), Some(Better::Lower)),
                    "bytes_per_second" => ("B/s", Some(Better::Higher)),
                    "items_per_second" => ("1/s", Some(Better::Higher)),
                    _ => ("", None),
                };
                let mean = benchmark.means.get(&name).copied();
                let one = Measurement {
                    test: Some(test.clone()),
                    primary: name == "real_time",
                    name,
                    unit: unit.into(),
                    better,
                    ..Measurement::default()
                };
                out.measure(if samples.is_empty() {
                    Measurement { mean, ..one }
                } else {
                    one.with_samples(samples)
                });
            }
        }
    }
}
