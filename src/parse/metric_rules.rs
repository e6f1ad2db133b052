//! A manifest's own `metrics`: a regex whose matches are samples, or a path into JSON.

use super::Collector;
use crate::record::{Better, Measurement};
use crate::support::limits;
use crate::support::text::{self, pattern};
use crate::support::values::Pattern;
use regex::{Captures, Match};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How much of a match that is no number a warning quotes.
const QUOTED_BYTES: usize = 40;
/// How far to each side of a match the rest of its number is looked for.
const NUMBER_REACH_BYTES: usize = 40;

// How to find one metric in a program's output.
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

impl MetricRule {
    /// Makes `numbers` the primary metric that this rule names.
    fn label(&self, numbers: Measurement) -> Measurement {
        Measurement {
            name: self.name.clone(),
            unit: self.unit.clone(),
            better: Some(self.better),
            primary: true,
            ..numbers
        }
    }

    fn pick_from(&self, json_numbers: &[Measurement]) -> Option<Measurement> {
        let path = self.json.as_ref()?;
        let picked = json_numbers.iter().find(|number| number.name == *path)?;
        Some(self.label(picked.clone()))
    }
}

/// If any rule names a path, keeps only the numbers that rules name.
pub(super) fn pick_from_json(rules: &[MetricRule], json_numbers: &mut Vec<Measurement>) {
    if rules.iter().any(|rule| rule.json.is_some()) {
        let picked = rules.iter().filter_map(|rule| rule.pick_from(json_numbers));
        *json_numbers = picked.collect();
    }
}

/// The samples that one rule's regex has matched so far.
pub(super) struct RegexMetric<'a> {
    rule: &'a MetricRule,
    regex: &'a Pattern,
    /// The first [`limits::SAMPLES`] of them. The fields below cover them all.
    samples: Vec<f64>,
    count: u64,
    sum: f64,
    min: f64,
    max: f64,
}

impl<'a> RegexMetric<'a> {
    /// Starts to gather the samples of `rule`. Returns `None` if the rule has no regex.
    pub(super) fn new(rule: &'a MetricRule) -> Option<Self> {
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

    pub(super) fn read_line(&mut self, line: &str, collector: &mut Collector<'_>) {
        // This test comes first for speed: capturing allocates, even where nothing matches.
        if !self.regex.is_match(line) {
            return;
        }

        for groups in self.regex.captures_iter(line) {
            let Some(number) = matched_number(line, &groups) else {
                continue;
            };
            match number.parse::<f64>() {
                Ok(sample) if sample.is_finite() => self.add(sample),
                _ => collector.warn(&format!(
                    "metric `{}` matched `{}`, which is no finite number and was left out",
                    self.rule.name,
                    text::head(number, QUOTED_BYTES)
                )),
            }
        }
    }

    fn add(&mut self, sample: f64) {
        self.count += 1;
        self.sum += sample;
        self.min = self.min.min(sample);
        self.max = self.max.max(sample);
        if self.samples.len() < limits::SAMPLES {
            self.samples.push(sample);
        }
    }

    pub(super) fn finish(self, collector: &mut Collector<'_>) {
        if self.count == 0 {
            return;
        }

        let has_every_sample = self.count == self.samples.len() as u64;
        let numbers = if has_every_sample {
            Measurement::default().with_samples(self.samples)
        } else {
            collector.warn(&format!(
                "metric `{}` has over 100,000 samples: its mean, min and max cover them all, \
                 and only the raw output keeps them",
                self.rule.name
            ));
            self.statistics_alone()
        };

        // The manifest asked for this one, so the limit on a parser's measurements does not apply.
        let measurement = self.rule.label(numbers);
        collector.findings.measurements.push(measurement);
    }

    fn statistics_alone(&self) -> Measurement {
        let mean = self.sum / self.count as f64;
        Measurement {
            mean: mean.is_finite().then_some(mean),
            min: Some(self.min),
            max: Some(self.max),
            ..Measurement::default()
        }
    }
}

/// The text of the group `value`. If the match is only one side of a number with a comma, such as
/// the `1` of `1,5`, this returns that whole number. It then fails to parse, and the `1` does not
/// pass for a sample.
fn matched_number<'a>(line: &'a str, groups: &Captures<'a>) -> Option<&'a str> {
    let value = groups.name("value")?;
    let whole = groups.get_match();
    let starts_at_comma = value.start() == whole.start() && line[..value.start()].ends_with(',');
    let ends_at_comma = value.end() == whole.end() && line[value.end()..].starts_with(',');

    if starts_at_comma || ends_at_comma {
        let widened = with_digits_around(line, value);
        if is_one_number_with_commas(widened) {
            return Some(widened);
        }
    }
    Some(value.as_str().trim())
}

fn with_digits_around<'a>(line: &'a str, value: Match<'_>) -> &'a str {
    let before = numeric_length(line[..value.start()].bytes().rev());
    let after = numeric_length(line[value.end()..].bytes());
    let widened = &line[value.start() - before..value.end() + after];
    widened.trim().trim_matches(['.', ','])
}

/// How many of the first `bytes` can be part of a number.
fn numeric_length(bytes: impl Iterator<Item = u8>) -> usize {
    bytes
        .take(NUMBER_REACH_BYTES)
        .take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b','))
        .count()
}

/// `1,5`, `1.234,5` or `1,234.5`, and not a list such as `1.5,2.5`.
fn is_one_number_with_commas(text: &str) -> bool {
    let number = pattern!(r"^[-+]?(\d+,\d+|\d{1,3}(\.\d{3})+,\d+|\d{1,3}(,\d{3})+(\.\d+)?)$");
    number.is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn time_in(line: &str) -> Option<&str> {
        let groups = pattern!(r"took (?<value>[\d.]+)").captures(line)?;
        matched_number(line, &groups)
    }

    #[test]
    fn a_number_is_not_cut_at_its_own_comma() {
        assert_eq!(time_in("took 1,5 ms"), Some("1,5"));
        assert_eq!(time_in("took 1,234.5 ms"), Some("1,234.5"));
    }

    #[test]
    fn a_comma_after_a_number_ends_it() {
        assert_eq!(time_in("took 1.5, then"), Some("1.5"));
        assert_eq!(time_in("took 1.5,2.5"), Some("1.5"));
    }
}
