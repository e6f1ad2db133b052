//! Gathers the samples of one of a manifest's metrics, for each test and kernel that they are of.

use super::Collector;
use super::findings::dropped_measurements_warning;
use super::metric_pattern::SampleLabels;
use super::metric_rules::MetricRule;
use super::running_samples::RunningSamples;
use crate::record::{Code, Diagnosis, Kernel, LostFigure, Measurement};
use crate::support::{limits, text, units};
use indexmap::{IndexMap, IndexSet};

const LABEL_BYTES: usize = 1_000;
/// The samples that are kept of all the tests of one metric together.
const MAX_KEPT_SAMPLES: usize = limits::MEASUREMENTS_BYTES / size_of::<f64>();

/// What one rule has found so far.
pub(super) struct RuleSamples<'a> {
    pub rule: &'a MetricRule,
    series: IndexMap<SeriesKey, Series>,
    /// Those that had a value that is no finite number.
    spoilt: IndexSet<SeriesKey>,
    kept_samples: usize,
}

#[derive(PartialEq, Eq, Hash)]
struct SeriesKey {
    test: Option<String>,
    kernel: Option<String>,
}

impl SeriesKey {
    fn of(labels: SampleLabels<'_>) -> Self {
        Self {
            test: labels.test.map(clipped),
            kernel: labels.kernel.map(clipped),
        }
    }

    fn metric_name(&self, rule: &MetricRule) -> String {
        match &self.kernel {
            Some(kernel) => rule.name_for_kernel(kernel),
            None => rule.name.clone(),
        }
    }
}

/// The samples of one test or kernel.
#[derive(Default)]
struct Series {
    /// The rule's, or else that of the first sample.
    unit: String,
    cold: RunningSamples,
    warm: RunningSamples,
}

impl<'a> RuleSamples<'a> {
    pub(super) fn new(rule: &'a MetricRule) -> Self {
        Self {
            rule,
            series: IndexMap::new(),
            spoilt: IndexSet::new(),
            kept_samples: 0,
        }
    }

    pub(super) fn add(
        &mut self,
        value: f64,
        labels: SampleLabels<'_>,
        collector: &mut Collector<'_>,
    ) {
        let key = SeriesKey::of(labels);
        if self.series.len() == limits::MEASUREMENTS && !self.series.contains_key(&key) {
            collector.warn(&dropped_measurements_warning("20,000"));
            return;
        }

        let rule = self.rule;
        let series = self.series.entry(key).or_insert_with(|| Series {
            unit: match labels.unit {
                Some(unit) if rule.unit.is_empty() => clipped(unit),
                _ => rule.unit.clone(),
            },
            ..Series::default()
        });
        let unit = labels.unit.unwrap_or(&series.unit);
        let Some(factor) = units::factor(unit, &series.unit) else {
            collector.fault(mixed_units(rule, unit, &series.unit));
            return;
        };

        let is_cold = series.cold.count() < rule.warmup;
        let samples = if is_cold {
            &mut series.cold
        } else {
            &mut series.warm
        };
        if samples.count() < limits::SAMPLES && self.kept_samples < MAX_KEPT_SAMPLES {
            samples.keep(value * factor);
            self.kept_samples += 1;
        } else {
            samples.count_in(value * factor);
        }
    }

    /// Takes note of a value that is no finite number.
    pub(super) fn leave_out(&mut self, labels: SampleLabels<'_>) {
        if self.spoilt.len() < limits::MEASUREMENTS {
            self.spoilt.insert(SeriesKey::of(labels));
        }
    }

    pub(super) fn finish(self, collector: &mut Collector<'_>) -> Vec<Measurement> {
        let rule = self.rule;
        let name = &rule.name;
        for key in self.spoilt {
            if !self.series.contains_key(&key) {
                collector.findings.lost_figures.push(LostFigure {
                    name: key.metric_name(rule),
                    test: key.test,
                    kernel: key.kernel,
                });
            }
        }

        let mut measurements = Vec::new();
        for (key, series) in self.series {
            if !series.warm.are_all_kept() {
                collector.warn(&format!(
                    "metric `{name}` has over 100,000 samples: its mean, min and max cover them \
                     all, and only the raw output keeps them"
                ));
            }
            if series.warm.count() == 0 && series.cold.count() > 0 && key.kernel.is_none() {
                collector.fault(only_warmup(rule, series.cold.count()));
            }
            measurements.extend(series.into_measurements(rule, &key));
        }
        measurements
    }
}

impl Series {
    /// That of the warm samples, and that of the cold ones unless they are a kernel's.
    fn into_measurements(self, rule: &MetricRule, key: &SeriesKey) -> Vec<Measurement> {
        let labelled = |name: String, samples: RunningSamples| Measurement {
            test: key.test.clone(),
            name,
            unit: self.unit.clone(),
            better: Some(rule.better),
            may_be_zero: rule.allow_zero,
            has_varying_unit: rule.unit.is_empty() && !self.unit.is_empty(),
            ..samples.into_measurement()
        };

        let mut measurements = Vec::new();
        if self.warm.count() > 0 {
            measurements.push(Measurement {
                primary: key.kernel.is_none(),
                kernel: key.kernel.as_ref().map(Kernel::named),
                ..labelled(key.metric_name(rule), self.warm)
            });
        }
        if self.cold.count() > 0 && key.kernel.is_none() {
            measurements.push(labelled(format!("{} (warm-up)", rule.name), self.cold));
        }
        measurements
    }
}

fn clipped(label: &str) -> String {
    text::head(label, LABEL_BYTES).into()
}

fn mixed_units(rule: &MetricRule, found: &str, wanted: &str) -> Diagnosis {
    let (name, found) = (&rule.name, clipped(found));
    Diagnosis::new(
        Code::MixedUnits,
        format!("metric `{name}` has a sample in `{found}`, which does not convert to `{wanted}`"),
        "give each quantity a metric of its own",
    )
}

fn only_warmup(rule: &MetricRule, count: usize) -> Diagnosis {
    let (name, samples) = (&rule.name, text::count(count, "sample"));
    Diagnosis::new(
        Code::NoMetrics,
        format!(
            "metric `{name}` has only {samples}, and `warmup` drops the first {}",
            rule.warmup
        ),
        "make the program run more iterations, or lower `warmup`",
    )
}
