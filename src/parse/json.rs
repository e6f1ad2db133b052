//! Any JSON, such as CK's `tmp-ck-timer.json`. Each number is a metric, named by its path.

use super::json_text::JsonText;
use super::{Collector, Parser};
use crate::record::{Better, Measurement};
use crate::support::limits;
use crate::support::text::pattern;
use indexmap::IndexMap;
use serde_json::Value;

/// CK's own timers, in seconds.
const CK_TIME: &str = "execution_time";

#[derive(Debug, Default)]
pub(crate) struct Json {
    text: JsonText,
    /// Whether nobody said that the text is this format. Then a report of failures must not pass for figures.
    is_guess: bool,
}

/// A list of numbers, or a key that comes again in a later document, gives several samples.
fn gather(path: &str, value: &Value, samples: &mut IndexMap<String, Vec<f64>>) {
    let below = |key: &str| {
        if path.is_empty() {
            key.into()
        } else {
            format!("{path}.{key}")
        }
    };
    match value {
        _ if path.len() > 1_000 => {}
        // One more than fits, so that the warning comes.
        Value::Number(_) if samples.len() > limits::MEASUREMENTS && !samples.contains_key(path) => {
        }
        Value::Number(number) => samples
            .entry(path.into())
            .or_default()
            .extend(number.as_f64()),
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, value)| gather(&below(key), value, samples)),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                if item.is_number() {
                    gather(path, item, samples);
                } else {
                    gather(&below(&index.to_string()), item, samples);
                }
            }
        }
        _ => {}
    }
}

fn holds_only_numbers(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().all(holds_only_numbers),
        Value::Array(items) => items.iter().all(holds_only_numbers),
        other => other.is_number() || other.is_null(),
    }
}

impl Json {
    pub(crate) fn guess() -> Self {
        Self {
            is_guess: true,
            ..Self::default()
        }
    }
}

impl Parser for Json {
    fn line(&mut self, line: &str, _: &mut Collector<'_>) -> bool {
        self.text.line(line);
        false
    }

    fn overflow(&mut self, piece: &str) {
        self.text.overflow(piece);
    }

    fn finish(&mut self, out: &mut Collector<'_>) {
        let (mut samples, mut only_numbers) = (IndexMap::new(), true);
        out.findings.complete = self.text.documents(out, |document, _| {
            only_numbers &= holds_only_numbers(&document);
            gather("", &document, &mut samples);
        });
        let is_cks = samples.contains_key(CK_TIME);
        if self.is_guess
            && !is_cks
            && (!only_numbers
                || samples
                    .keys()
                    .any(|name| pattern!("(?i)fail|error|crash").is_match(name)))
        {
            return;
        }
        for (name, samples) in samples {
            let is_time = name == CK_TIME || name.starts_with("execution_time_kernel_");
            let (unit, better) = if is_time {
                ("s", Some(Better::Lower))
            } else {
                ("", None)
            };
            out.measure(
                Measurement {
                    primary: !is_cks || name == CK_TIME,
                    name,
                    unit: unit.into(),
                    better,
                    ..Measurement::default()
                }
                .with_samples(samples),
            );
        }
    }
}
