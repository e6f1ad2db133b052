//! Any JSON, such as CK's `tmp-ck-timer.json`. Each number is a metric, named by its path.
//!
//! ```text
//! {"execution_time": 1.25, "state": {"sizes": [10, 20]}}
//! ```
//!
//! This gives `execution_time` one sample, and `state.sizes` two.

use super::json_metric::JsonMetric;
use super::json_text::JsonText;
use super::{Collector, FilterSyntax, FormatSpec, MetricRule, Parser, Reports};
use crate::record::{Better, Measurement};
use crate::support::limits;
use crate::support::text::{self, pattern};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

pub(super) const SPEC: FormatSpec = FormatSpec {
    producer: "any program",
    reports: Reports::Numbers,
    filter: FilterSyntax::Regex,
    // Detection falls back on this format when no other shows.
    is_telltale: |_| false,
    new_parser: || Box::<JsonParser>::default(),
};

/// CK's own timers, in seconds.
const CK_TIME: &str = "execution_time";
const CK_KERNEL_TIME_PREFIX: &str = "execution_time_kernel_";

/// Numbers with a longer path are left out.
const PATH_BYTES: usize = 1_000;
/// How many paths the warning about values that were left out names, and how much of each.
const NAMED_PATHS: usize = 10;
const NAMED_PATH_BYTES: usize = 200;

/// Keeps the text, and reads it at the end.
#[derive(Debug, Default)]
pub(super) struct JsonParser {
    text: JsonText,
    is_guessing: bool,
}

impl JsonParser {
    /// For text that nobody said is in this format. A report of failures must not pass for figures,
    /// so this parser takes only CK's timers, or nothing but numbers with harmless names.
    pub(super) fn guessing() -> Self {
        Self {
            is_guessing: true,
            ..Self::default()
        }
    }
}

impl Parser for JsonParser {
    fn read_line(&mut self, line: &str, _: &mut Collector<'_>) -> bool {
        self.text.push_line(line);
        false
    }

    fn read_overflow(&mut self, piece: &str) {
        self.text.push_overflow(piece);
    }

    fn finish(&mut self, collector: &mut Collector<'_>) {
        let mut numbers = JsonNumbers::default();
        let mut has_only_numbers = true;
        let rules = collector.metric_rules;
        let mut chosen: Vec<JsonMetric<'_>> = rules.iter().filter_map(JsonMetric::new).collect();
        self.text.warn_if_too_large(collector);
        let read = self.text.read_documents(|document| {
            has_only_numbers &= holds_only_numbers(document);
            numbers.gather("", document);
            for metric in &mut chosen {
                metric.read_document(document, collector);
            }
        });
        collector.findings.complete = read.are_whole;

        let is_from_ck = numbers.by_path.contains_key(CK_TIME);
        if self.is_guessing && !is_from_ck {
            let may_report_failures = numbers.by_path.keys().any(|path| hints_at_failure(path));
            if may_report_failures || !has_only_numbers {
                return;
            }
        }

        if let Some(warning) = &read.syntax_error {
            collector.warn(warning);
        }
        collector.has_json_numbers = !numbers.by_path.is_empty();
        if !rules.iter().any(MetricRule::reads_rows) {
            numbers.warn_of_left_out(collector);
        }
        if !chosen.is_empty() {
            for metric in chosen {
                let measurements = metric.finish(collector);
                collector.findings.measurements.extend(measurements);
            }
            return;
        }
        for (path, samples) in numbers.by_path {
            let mut measurement = measurement_for(path).with_samples(samples);
            measurement.primary = !is_from_ck || measurement.name == CK_TIME;
            collector.measure(measurement);
        }
    }
}

/// The numbers in the documents so far.
#[derive(Default)]
struct JsonNumbers {
    by_path: IndexMap<String, Vec<f64>>,
    /// The first few paths whose values look like figures, and could not be taken.
    left_out: IndexSet<String>,
    has_left_out_more: bool,
}

impl JsonNumbers {
    /// Adds each number in `value`, which lies at `path`, to the samples of the number's own path.
    /// A list of numbers, or a key that comes again in a later document, gives several samples.
    fn gather(&mut self, path: &str, value: &Value) {
        if path.len() > PATH_BYTES {
            self.leave_out(path);
            return;
        }

        match value {
            Value::Number(number) => self.add(path, number.as_f64()),
            Value::Object(fields) => {
                for (key, field) in fields {
                    self.gather(&child_path(path, key), field);
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    if item.is_object() || item.is_array() {
                        self.gather(&child_path(path, &index.to_string()), item);
                    } else {
                        self.gather(path, item);
                    }
                }
            }
            // CK's timer stays the headline, so that no other number takes its place.
            _ if path == CK_TIME => self.add(path, Some(f64::NAN)),
            Value::Null => self.leave_out(path),
            Value::String(text) if text.trim().parse::<f64>().is_ok() => self.leave_out(path),
            Value::Bool(_) | Value::String(_) => {}
        }
    }

    fn add(&mut self, path: &str, sample: Option<f64>) {
        // This takes one path more than a result holds, so that the collector warns.
        if self.by_path.len() <= limits::MEASUREMENTS || self.by_path.contains_key(path) {
            self.by_path.entry(path.into()).or_default().extend(sample);
        }
    }

    fn leave_out(&mut self, path: &str) {
        let path = text::head(path, NAMED_PATH_BYTES);
        if self.left_out.len() < NAMED_PATHS {
            self.left_out.insert(path.into());
        } else {
            self.has_left_out_more |= !self.left_out.contains(path);
        }
    }

    fn warn_of_left_out(&self, collector: &mut Collector<'_>) {
        if self.left_out.is_empty() {
            return;
        }
        let paths: Vec<String> = self
            .left_out
            .iter()
            .map(|path| format!("`{path}`"))
            .collect();
        let more = if self.has_left_out_more {
            " and more"
        } else {
            ""
        };
        collector.warn(&format!(
            "values that are null, NaN, infinite, in quotes or too deep were left out of the \
             JSON's figures: {}{more}",
            paths.join(", ")
        ));
    }
}

fn child_path(path: &str, key: &str) -> String {
    if path.is_empty() {
        key.into()
    } else {
        format!("{path}.{key}")
    }
}

/// `null` counts as a number, since `JsonText` puts it in the place of `NaN`.
fn holds_only_numbers(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().all(holds_only_numbers),
        Value::Array(items) => items.iter().all(holds_only_numbers),
        Value::Number(_) | Value::Null => true,
        Value::Bool(_) | Value::String(_) => false,
    }
}

fn hints_at_failure(path: &str) -> bool {
    pattern!("(?i)fail|error|crash").is_match(path)
}

/// A measurement named `path`, with no samples yet. Only for CK's timers is it known what the unit
/// is, and which way is better.
fn measurement_for(path: String) -> Measurement {
    let mut measurement = Measurement::default();
    if path == CK_TIME || path.starts_with(CK_KERNEL_TIME_PREFIX) {
        measurement.unit = "s".into();
        measurement.better = Some(Better::Lower);
    }
    measurement.name = path;
    measurement
}

#[cfg(test)]
mod tests {
    use crate::parse::Format;
    use crate::parse::tests::read;

    #[test]
    fn json_among_other_text_gives_samples() {
        let log = r#"starting {
            {"a": {"t": 1, "bad": NaN}}
            noise
            {"a": {"t": [2, 3]}, "s": "NaN"}
            done"#;
        let findings = read(Format::Json, log);

        assert!(findings.complete);
        assert_eq!(findings.measurements.len(), 1);
        assert_eq!(findings.measurements[0].name, "a.t");
        assert_eq!(findings.measurements[0].samples, [1.0, 2.0, 3.0]);
    }

    #[test]
    fn what_is_no_finite_number_is_named() {
        for value in [
            "NaN",
            "-nan",
            "+Inf",
            "-Infinity",
            "null",
            r#""NaN""#,
            r#""2""#,
        ] {
            let findings = read(Format::Json, &format!(r#"{{"t": [1, {value}, 3]}}"#));

            assert_eq!(findings.measurements[0].samples, [1.0, 3.0], "{value}");
            assert!(findings.warnings[0].ends_with(": `t`"), "{value}");
        }
    }

    #[test]
    fn a_damaged_document_is_not_complete() {
        assert!(!read(Format::Json, "{\"a\": 1,\n\"b\": oops}\n").complete);
    }
}
