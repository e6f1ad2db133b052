//! Finds the samples of a metric that has a `json` path, in whole documents or in chosen rows.

use super::Collector;
use super::metric_pattern::SampleLabels;
use super::metric_rules::{Fields, MetricRule};
use super::rule_samples::RuleSamples;
use crate::record::Measurement;
use serde_json::Value;
use std::borrow::Cow;
use std::slice;

/// As `rows`: the document itself.
const TOP: &str = ".";

/// What one rule's path has led to so far.
pub(super) struct JsonMetric<'a> {
    path: &'a str,
    samples: RuleSamples<'a>,
}

impl<'a> JsonMetric<'a> {
    /// `None` if the rule has no path.
    pub(super) fn new(rule: &'a MetricRule) -> Option<Self> {
        Some(Self {
            path: rule.json.as_deref()?,
            samples: RuleSamples::new(rule),
        })
    }

    pub(super) fn read_document(&mut self, document: &Value, collector: &mut Collector<'_>) {
        let rule = self.samples.rule;
        let rows = match rule.rows.as_deref() {
            None if !rule.reads_rows() => slice::from_ref(document),
            None | Some(TOP) => items_of(document),
            Some(path) => find(document, path).map_or(&[][..], items_of),
        };
        for row in rows.iter().filter(|row| is_chosen(row, rule)) {
            self.read_row(row, collector);
        }
    }

    fn read_row(&mut self, row: &Value, collector: &mut Collector<'_>) {
        let rule = self.samples.rule;
        let Some(found) = find(row, self.path) else {
            return;
        };
        let [test, kernel] = [&rule.test, &rule.kernel].map(|fields| {
            let fields = fields.as_ref()?;
            Some(label(row, fields, rule, collector))
        });
        let unit = rule.unit_field.as_ref();
        let unit = unit.and_then(|path| find(row, path)?.as_str());
        let labels = SampleLabels {
            test: test.as_deref(),
            kernel: kernel.as_deref(),
            unit,
        };

        for item in items_of(found) {
            if let Some(value) = item.as_f64() {
                self.samples.add(value, labels, collector);
                continue;
            }
            self.samples.leave_out(labels);
            // Of other such values the parser warns, by their paths in the document.
            if rule.reads_rows() {
                let fault = match item {
                    Value::String(quoted) if quoted.trim().parse().is_ok_and(f64::is_finite) => {
                        "a number in quotes"
                    }
                    _ => "no finite number",
                };
                collector.warn(&format!(
                    "metric `{}` met a `{}` that is {fault}, which was left out",
                    rule.name, self.path
                ));
            }
        }
    }

    pub(super) fn finish(self, collector: &mut Collector<'_>) -> Vec<Measurement> {
        self.samples.finish(collector)
    }
}

/// What `path` leads to. Its steps are keys and indexes with dots between, and a key may have dots.
fn find<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    let child = |step: &str| match value {
        Value::Array(items) => items.get(step.parse::<usize>().ok()?),
        _ => value.get(step),
    };
    child(path).or_else(|| {
        let mut dots = path.match_indices('.');
        dots.find_map(|(dot, _)| find(child(&path[..dot])?, &path[dot + 1..]))
    })
}

fn items_of(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(slice::from_ref(value), Vec::as_slice)
}

fn is_chosen(row: &Value, rule: &MetricRule) -> bool {
    rule.conditions
        .iter()
        .all(|(path, wanted)| match find(row, path) {
            Some(Value::Number(number)) => number.as_f64() == wanted.0.parse().ok(),
            Some(value) => as_text(value) == wanted.0,
            None => false,
        })
}

/// Such as `gemm size=512`. A text speaks for itself, and any other value gets its field's name.
fn label(row: &Value, fields: &Fields, rule: &MetricRule, collector: &mut Collector<'_>) -> String {
    let mut parts = Vec::new();
    for path in fields.paths() {
        match find(row, path) {
            Some(Value::String(text)) => parts.push(text.clone()),
            Some(value) => parts.push(format!("{path}={value}")),
            None => {
                collector.warn(&format!(
                    "a row of metric `{}` has no field `{path}` to name it by",
                    rule.name
                ));
                parts.push(format!("no {path}"));
            }
        }
    }
    parts.join(" ")
}

fn as_text(value: &Value) -> Cow<'_, str> {
    value
        .as_str()
        .map_or_else(|| value.to_string().into(), Cow::from)
}
