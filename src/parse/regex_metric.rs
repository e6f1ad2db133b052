//! Finds the samples of a metric that has a regex.

use super::Collector;
use super::metric_pattern::{MatchedValue, MetricMatch, MetricPattern};
use super::metric_rules::MetricRule;
use super::rule_samples::RuleSamples;
use crate::record::{Code, Diagnosis};
use crate::support::text;

/// How much of a match a message quotes.
const QUOTED_BYTES: usize = 40;

const USE_THE_PLACEHOLDER: &str = "write ${NUMBER} for the number in its regex";

/// What one rule's regex has matched so far.
pub(super) struct RegexMetric<'a> {
    regex: &'a MetricPattern,
    samples: RuleSamples<'a>,
    has_missed_a_number: bool,
}

impl<'a> RegexMetric<'a> {
    /// Starts to gather the samples of `rule`. Returns `None` if the rule has no regex.
    pub(super) fn new(rule: &'a MetricRule) -> Option<Self> {
        Some(Self {
            regex: rule.regex.as_ref()?,
            samples: RuleSamples::new(rule),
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
                self.samples.rule.name,
                quoted(number)
            ));
        }
    }

    fn read_match(&mut self, found: &MetricMatch<'_>, collector: &mut Collector<'_>) {
        let name = &self.samples.rule.name;
        match found.value {
            MatchedValue::Sample(sample) => self.samples.add(sample, found.labels, collector),
            MatchedValue::NoFiniteNumber(text) => {
                collector.warn(&format!(
                    "metric `{name}` matched {}, which is no finite number and was left out",
                    quoted(text)
                ));
                self.samples.leave_out(found.labels);
            }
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

    pub(super) fn finish(self, collector: &mut Collector<'_>) {
        let name = &self.samples.rule.name;
        for group in self.regex.unknown_groups() {
            collector.warn(&format!(
                "the group `{group}` in the regex of metric `{name}` is ignored: \
                 only `value`, `test`, `kernel` and `unit` have a meaning"
            ));
        }

        // The manifest asked for these, so the limit on a parser's measurements does not apply.
        let measurements = self.samples.finish(collector);
        collector.findings.measurements.extend(measurements);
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
