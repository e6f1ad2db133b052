//! Any JSON, such as CK's `tmp-ck-timer.json`. Each number is a metric, named by its path.
//!
//! ```text
//! {"execution_time": 1.25, "state": {"sizes": [10, 20]}}
//! ```
//!
//! This gives `execution_time` one sample, and `state.sizes` two.

use super::json_text::JsonText;
use super::{Collector, FilterSyntax, FormatSpec, Parser, Reports};
use crate::record::{Better, Measurement};
use crate::support::limits;
use crate::support::text::pattern;
use indexmap::IndexMap;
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

type SamplesByPath = IndexMap<String, Vec<f64>>;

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
        let mut numbers = SamplesByPath::new();
        let mut has_only_numbers = true;
        self.text.warn_if_too_large(collector);
        collector.findings.complete = self.text.read_documents(|document| {
            has_only_numbers &= holds_only_numbers(document);
            gather_numbers("", document, &mut numbers);
        });

        let is_from_ck = numbers.contains_key(CK_TIME);
        if self.is_guessing && !is_from_ck {
            let may_report_failures = numbers.keys().any(|path| hints_at_failure(path));
            if may_report_failures || !has_only_numbers {
                return;
            }
        }

        for (path, samples) in numbers {
            let mut measurement = measurement_for(path).with_samples(samples);
            measurement.primary = !is_from_ck || measurement.name == CK_TIME;
            collector.measure(measurement);
        }
    }
}

/// Adds each number in `value`, which lies at `path`, to the samples of the number's own path. A
/// list of numbers, or a key that comes again in a later document, gives several samples.
fn gather_numbers(path: &str, value: &Value, numbers: &mut SamplesByPath) {
    if path.len() > PATH_BYTES {
        return;
    }

    match value {
        Value::Number(number) => {
            // This takes one path more than a result holds, so that the collector warns.
            if numbers.len() <= limits::MEASUREMENTS || numbers.contains_key(path) {
                let samples = numbers.entry(path.into()).or_default();
                samples.extend(number.as_f64());
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                gather_numbers(&child_path(path, key), field, numbers);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                if item.is_number() {
                    gather_numbers(path, item, numbers);
                } else {
                    gather_numbers(&child_path(path, &index.to_string()), item, numbers);
                }
            }
        }
        Value::Null | Value::Bool(_) | Value::String(_) => {}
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
    fn a_damaged_document_is_not_complete() {
        assert!(!read(Format::Json, "{\"a\": 1,\n\"b\": oops}\n").complete);
    }
}
