//! Gathers the samples that a metric's regex matches, for each test that it names.

use super::Collector;
use super::findings::dropped_measurements_warning;
use super::metric_pattern::{MatchedValue, MetricMatch, MetricPattern};
use super::metric_rules::MetricRule;
use crate::record::{Code, Diagnosis, Measurement};
use crate::support::{limits, text};
use indexmap::IndexMap;

/// How much of a match a message quotes.
const QUOTED_BYTES: usize = 40;
const TEST_NAME_BYTES: usize = 1_000;
/// The samples that are kept of all the tests of one metric together.
const MAX_KEPT_SAMPLES: usize = limits::MEASUREMENTS_BYTES / size_of::<f64>();

const USE_THE_PLACEHOLDER: &str = "write ${NUMBER} for the number in its regex";

/// What one rule's regex has matched so far.
pub(super) struct RegexMetric<'a> {
    rule: &'a MetricRule,
    regex: &'a MetricPattern,
    by_test: IndexMap<Option<String>, Samples>,
    kept_samples: usize,
    has_missed_a_number: bool,
}

/// The samples of one metric of one test.
struct Samples {
    /// The first of them. The fields below cover them all.
    kept: Vec<f64>,
    count: usize,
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
            by_test: IndexMap::new(),
            kept_samples: 0,
            has_missed_a_number: false,
        })
    }

    pub(super) fn read_line(&mut self, line: &str, collector: &mut Collector<'_>) {
        if !self.regex.is_match(line) {
            self.warn_of_missed_number(line, collector);
            return;
        }
        for found in self.regex.matches(line) {
            self.read_match(&found, collector);
        }
    }

    fn warn_of_missed_number(&mut self, line: &str, collector: &mut Collector<'_>) {
        if !self.has_missed_a_number
            && let Some(number) = self.regex.missed_number(line)
        {
            self.has_missed_a_number = true;
            collector.warn(&format!(
                "metric `{}` does not match {}, so numbers like it were left out; \
                 {USE_THE_PLACEHOLDER}",
                self.rule.name,
                quoted(number)
            ));
        }
    }

    fn read_match(&mut self, found: &MetricMatch<'_>, collector: &mut Collector<'_>) {
        let name = &self.rule.name;
        match found.value {
            MatchedValue::Sample(sample) => self.add(found.test, sample, collector),
            MatchedValue::NoFiniteNumber(text) => collector.warn(&format!(
                "metric `{name}` matched {}, which is no finite number and was left out",
                quoted(text)
            )),
            MatchedValue::Cut { part, whole } => {
                let [part, whole] = [part, whole].map(quoted);
                let cause = format!("metric `{name}` matched only {part} of the number {whole}");
                refuse_number(cause, USE_THE_PLACEHOLDER, collector);
            }
            MatchedValue::Ambiguous(number) => {
                let number = quoted(number);
                let cause =
                    format!("metric `{name}` met {number}, whose value depends on a locale");
                let cure = "print plain numbers, as with --env LC_ALL=C; \
                            if these are two numbers, write what parts them in the regex";
                refuse_number(cause, cure, collector);
            }
        }
    }

    fn add(&mut self, test: Option<&str>, sample: f64, collector: &mut Collector<'_>) {
        let test = test.map(|test| text::head(test, TEST_NAME_BYTES).to_owned());
        if self.by_test.len() == limits::MEASUREMENTS && !self.by_test.contains_key(&test) {
            collector.warn(&dropped_measurements_warning("20,000"));
            return;
        }

        let samples = self.by_test.entry(test).or_insert_with(Samples::new);
        samples.count_in(sample);
        if samples.kept.len() < limits::SAMPLES && self.kept_samples < MAX_KEPT_SAMPLES {
            samples.kept.push(sample);
            self.kept_samples += 1;
        }
    }

    pub(super) fn finish(self, collector: &mut Collector<'_>) {
        let name = &self.rule.name;
        for group in self.regex.unknown_groups() {
            collector.warn(&format!(
                "the group `{group}` in the regex of metric `{name}` is ignored: \
                 only `value` and `test` have a meaning"
            ));
        }

        for (test, samples) in self.by_test {
            if !samples.are_all_kept() {
                collector.warn(&format!(
                    "metric `{name}` has over 100,000 samples: its mean, min and max cover them \
                     all, and only the raw output keeps them"
                ));
            }
            let measurement = self.rule.label(Measurement {
                test,
                ..samples.into_measurement()
            });
            // The manifest asked for this one, so the limit on a parser's measurements does not
            // apply.
            collector.findings.measurements.push(measurement);
        }
    }
}

/// Fails the repetition. To leave the number out would not do: those that are cut are the largest
/// or the smallest, so the mean of the rest is wrong too.
fn refuse_number(cause: String, cure: &str, collector: &mut Collector<'_>) {
    let faults = &collector.findings.faults;
    if !faults.iter().any(|fault| fault.code == Code::CutNumber) {
        collector.warn(&format!("{cause}; it was left out"));
        collector.fault(Diagnosis::new(Code::CutNumber, cause, cure));
    }
}

fn quoted(text: &str) -> String {
    format!("`{}`", text::head(text, QUOTED_BYTES))
}

impl Samples {
    fn new() -> Self {
        Self {
            kept: Vec::new(),
            count: 0,
            sum: 0.0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
        }
    }

    fn count_in(&mut self, sample: f64) {
        self.count += 1;
        self.sum += sample;
        self.min = self.min.min(sample);
        self.max = self.max.max(sample);
    }

    fn are_all_kept(&self) -> bool {
        self.count == self.kept.len()
    }

    fn into_measurement(self) -> Measurement {
        if self.are_all_kept() {
            return Measurement::default().with_samples(self.kept);
        }
        let mean = self.sum / self.count as f64;
        Measurement {
            mean: mean.is_finite().then_some(mean),
            min: Some(self.min),
            max: Some(self.max),
            ..Measurement::default()
        }
    }
}
