//! Any JSON, such as CK's `tmp-ck-timer.json`. Each number is a metric, named by its path.

use super::json_text::JsonText;
use super::{Collector, Parser};
use crate::record::{Better, Measurement};
use indexmap::IndexMap;
use serde_json::Value;

/// CK's own timers, in seconds.
const CK_TIME: &str = "execution_time";

#[derive(Debug, Default)]
pub struct Json(JsonText);

/// A list of numbers, or a key that comes again in a later document, gives several samples.
fn gather(path: &str, value: &Value, samples: &mut IndexMap<String, Vec<f64>>) {
    let below = |key: &str| if path.is_empty() { key.into() } else { format!("{path}.{key}") };
    match value {
        _ if path.len() > 1_000 || samples.len() > 20_000 => {}
        Value::Number(number) => samples.entry(path.into()).or_default().extend(number.as_f64()),
        Value::Object(fields) => fields.iter().for_each(|(key, value)| gather(&below(key), value, samples)),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                if item.is_number() {
                    gather(path, item, samples)
                } else {
                    gather(&below(&index.to_string()), item, samples)
                }
            }
        }
        _ => {}
    }
}

impl Parser for Json {
    fn line(&mut self, line: &str, _: &mut Collector<'_>) -> bool {
        self.0.line(line);
        false
    }

    fn overflow(&mut self, piece: &str) {
        self.0.overflow(piece);
    }

    fn finish(&mut self, out: &mut Collector<'_>) {
        let mut samples = IndexMap::new();
        out.findings.complete = self.0.documents(out, |document, _| gather("", &document, &mut samples));
        let is_cks = samples.contains_key(CK_TIME);
        for (name, samples) in samples {
            let is_time = name == CK_TIME || name.starts_with("execution_time_kernel_");
            let (unit, better) = if is_time { ("s", Some(Better::Lower)) } else { ("", None) };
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
