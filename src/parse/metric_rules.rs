//! A manifest's own `metrics`: each match of a regex is one sample, or a path picks numbers from JSON.

use super::Collector;
use crate::record::{Better, Measurement};
use crate::support::values::Pattern;
use crate::support::{limits, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MetricRule {
    pub name: String,
    /// Each match of its group `value` is one sample.
    pub regex: Option<Pattern>,
    /// A path into the program's JSON, such as `timings.total`.
    pub json: Option<String>,
    #[serde(default)]
    pub unit: String,
    #[serde(default)]
    pub better: Better,
}

pub(crate) struct Matches<'a> {
    rule: &'a MetricRule,
    regex: &'a Pattern,
    samples: Vec<f64>,
    count: u64,
    sum: f64,
    min: f64,
    max: f64,
}

impl<'a> Matches<'a> {
    pub(crate) fn new(rule: &'a MetricRule) -> Option<Self> {
        Some(Self {
            rule,
            regex: rule.regex.as_ref()?,
            samples: Vec::new(),
            count: 0,
            sum: 0.0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
        })
    }

    pub(crate) fn line(&mut self, line: &str, out: &mut Collector<'_>) {
        if !self.regex.is_match(line) {
            return;
        }
        for text in self
            .regex
            .captures_iter(line)
            .filter_map(|found| number_in(line, &found))
        {
            let Some(value) = text.parse::<f64>().ok().filter(|value| value.is_finite()) else {
                out.warn(&format!(
                    "metric `{}` matched `{}`, which is no finite number and was left out",
                    self.rule.name,
                    text::head(text, 40)
                ));
                continue;
            };
            (self.count, self.sum, self.min, self.max) = (
                self.count + 1,
                self.sum + value,
                self.min.min(value),
                self.max.max(value),
            );
            if self.samples.len() < limits::SAMPLES {
                self.samples.push(value);
            }
        }
    }

    pub(crate) fn finish(self, out: &mut Collector<'_>) {
        if self.count == 0 {
            return;
        }
        let MetricRule {
            name, unit, better, ..
        } = self.rule.clone();
        let measurement = Measurement {
            name,
            unit,
            better: Some(better),
            primary: true,
            ..Measurement::default()
        };
        if self.count == self.samples.len() as u64 {
            return out
                .findings
                .measurements
                .push(measurement.with_samples(self.samples));
        }
        out.warn(&format!("metric `{}` has over 100,000 samples: its mean, min and max cover them all, and only the raw output keeps them", self.rule.name));
        let mean = Some(self.sum / self.count as f64).filter(|mean| mean.is_finite());
        out.findings.measurements.push(Measurement {
            mean,
            min: Some(self.min),
            max: Some(self.max),
            ..measurement
        });
    }
}

/// A match's value. If the match ends or starts at the comma of a number such as `1,5`, that whole number.
fn number_in<'a>(line: &'a str, found: &regex::Captures<'a>) -> Option<&'a str> {
    let (value, whole) = (found.name("value")?, found.get_match());
    let is_cut = (value.end() == whole.end() && line[value.end()..].starts_with(','))
        || (value.start() == whole.start() && line[..value.start()].ends_with(','));
    let around = || {
        let is_part = |byte: &u8| b"0123456789.,".contains(byte);
        let before = line[..value.start()]
            .bytes()
            .rev()
            .take(40)
            .take_while(is_part)
            .count();
        let after = line[value.end()..]
            .bytes()
            .take(40)
            .take_while(is_part)
            .count();
        line[value.start() - before..value.end() + after]
            .trim()
            .trim_matches(['.', ','])
    };
    let is_one = |text: &&str| {
        text::pattern!(r"^[-+]?(\d+,\d+|\d{1,3}(\.\d{3})+,\d+|\d{1,3}(,\d{3})+(\.\d+)?)$")
            .is_match(text)
    };
    is_cut
        .then(around)
        .filter(is_one)
        .or(Some(value.as_str().trim()))
}

/// With rules that name paths, only those numbers are metrics.
pub(crate) fn pick_from_json(rules: &[MetricRule], numbers: &mut Vec<Measurement>) {
    let pick = |rule: &MetricRule| {
        let found = numbers
            .iter()
            .find(|one| Some(&one.name) == rule.json.as_ref())?
            .clone();
        Some(Measurement {
            name: rule.name.clone(),
            unit: rule.unit.clone(),
            better: Some(rule.better),
            primary: true,
            ..found
        })
    };
    if rules.iter().any(|rule| rule.json.is_some()) {
        *numbers = rules.iter().filter_map(pick).collect();
    }
}
