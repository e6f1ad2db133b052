//! The numbers of a run: a measurement for each repetition, and a metric for them all.

use super::profile::PROFILER;
use crate::support::text::pattern;
use crate::support::{stats, units};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The metrics that armbench takes of any process.
pub(crate) const WALL_TIME: &str = "wall time";
pub(crate) const CPU_TIME: &str = "cpu time";
pub(crate) const PEAK_MEMORY: &str = "peak memory";
/// A runtime's cold pass through a model.
pub(crate) const FIRST_INFERENCE: &str = "first inference";

/// By the name of a metric or a kernel: the smallest change that counts, as a fraction.
pub(crate) type Thresholds = IndexMap<String, f64>;

/// One repetition's samples. A run may have millions, so each copy of its metrics shares them.
pub(crate) type Samples = Arc<[f64]>;

// Which way a metric improves.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Better {
    #[default]
    Lower,
    Higher,
}

// The kernel or operator that a metric times, with its graph node and its global and local work sizes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Kernel {
    pub name: String,
    pub node: Option<String>,
    pub gws: Option<Vec<u64>>,
    pub lws: Option<Vec<u64>>,
    pub dispatch: Option<u64>,
    /// Where a runtime ran the operator, by the runtime's own name for that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backend: Option<String>,
    /// Which of the backend's routines ran it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub implementation: Option<String>,
    /// How many calls each figure is the sum of, if more than one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls: Option<u64>,
}

impl Kernel {
    pub(crate) fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    /// Such as `CpuAcc (a64_hybrid_fp32_mla_8x4)`.
    pub(crate) fn ran_on(&self) -> Option<String> {
        match (&self.backend, &self.implementation) {
            (Some(backend), Some(implementation)) => Some(format!("{backend} ({implementation})")),
            (backend, implementation) => backend.clone().or(implementation.clone()),
        }
    }
}

/// What a metric with a `kernel` times.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum KernelKind {
    #[default]
    Kernel,
    /// A runtime's, timed for one pass through the model.
    Operator,
    /// oneDNN's, which knows of no passes. It is timed for a whole start of the program.
    Primitive,
}

impl KernelKind {
    /// The metrics of operators and primitives have that word for their instrument.
    pub(crate) fn of_instrument(instrument: &str) -> Self {
        let mut kinds = [Self::Operator, Self::Primitive].into_iter();
        kinds
            .find(|kind| kind.word() == instrument)
            .unwrap_or_default()
    }

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Kernel => "kernel",
            Self::Operator => "operator",
            Self::Primitive => "primitive",
        }
    }

    pub(crate) fn heading(self) -> &'static str {
        match self {
            Self::Kernel => "Kernel",
            Self::Operator => "Operator",
            Self::Primitive => "Primitive",
        }
    }
}

/// What tells one of a run's metrics or kernels from the others.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct MetricName {
    pub test: Option<String>,
    pub name: String,
}

/// What a message calls the metric `name` of `test`.
pub(crate) fn metric_title(name: &str, test: Option<&str>) -> String {
    match test {
        Some(test) => format!("`{name}` of {test}"),
        None => format!("`{name}`"),
    }
}

// A metric for which some repetition gave only values such as NaN.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct LostFigure {
    pub test: Option<String>,
    pub name: String,
    /// The name of the kernel that it times.
    pub kernel: Option<String>,
}

/// One quantity in one repetition.
#[derive(Debug, Clone, Default, PartialEq)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "they are independent facts, not states"
)]
pub(crate) struct Measurement {
    pub test: Option<String>,
    pub name: String,
    /// Whether it is one of the figures that the run is for, and not a detail.
    pub primary: bool,
    pub kernel: Option<Kernel>,
    pub unit: String,
    /// `None` for readings that are neither, such as timestamps.
    pub better: Option<Better>,
    /// What a reader must know before trusting the figures.
    pub note: Option<String>,
    pub mean: Option<f64>,
    pub median: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// Empty when the program gave only statistics.
    pub samples: Vec<f64>,
    /// Whether samples were left out because they are no finite numbers.
    pub has_lost_samples: bool,
    /// Whether zero or less is a true reading, although this may be a time or a rate.
    pub may_be_zero: bool,
    /// Whether the program chooses the unit anew each time, as `980 us` and then `1.02 ms`.
    pub has_varying_unit: bool,
}

impl Measurement {
    /// A measurement with one sample.
    pub(crate) fn single(name: impl Into<String>, value: f64, unit: &str, better: Better) -> Self {
        let measurement = Self {
            name: name.into(),
            unit: unit.into(),
            better: Some(better),
            ..Self::default()
        };
        measurement.with_samples(vec![value])
    }

    /// Takes its statistics from `samples`, less any that JSON cannot hold.
    pub(crate) fn with_samples(self, mut samples: Vec<f64>) -> Self {
        let given = samples.len();
        samples.retain(|sample| sample.is_finite());
        Self {
            has_lost_samples: samples.len() < given,
            mean: stats::mean(&samples),
            median: stats::median(&samples),
            min: stats::min(&samples),
            max: stats::max(&samples),
            samples,
            ..self
        }
    }

    /// Does nothing if `unit` is one of another quantity.
    pub(super) fn convert_to(&mut self, unit: &str) {
        let Some(factor) = units::factor(&self.unit, unit) else {
            return;
        };
        let statistics = [
            &mut self.mean,
            &mut self.median,
            &mut self.min,
            &mut self.max,
        ];
        for value in statistics.into_iter().flatten().chain(&mut self.samples) {
            *value *= factor;
        }
        self.unit = unit.into();
    }

    pub(crate) fn as_lost_figure(&self) -> LostFigure {
        LostFigure {
            test: self.test.clone(),
            name: self.name.clone(),
            kernel: self.kernel.as_ref().map(|kernel| kernel.name.clone()),
        }
    }

    pub(crate) fn is_from_profiler(&self) -> bool {
        self.name.split('/').next() == Some(PROFILER)
    }

    /// What a message calls it.
    pub(crate) fn title(&self) -> String {
        metric_title(&self.name, self.test.as_deref())
    }

    /// For a primary time or rate: a value that no real work gives. That is a negative sample, or a
    /// mean of zero. Zeros among other samples only show a coarse timer.
    pub(crate) fn impossible_value(&self) -> Option<f64> {
        if !self.primary || self.may_be_zero {
            return None;
        }
        let negative_sample = self.min.filter(|min| *min < 0.0);
        let value = negative_sample.or(self.mean.filter(|mean| *mean <= 0.0))?;
        Metric::is_time_or_rate(&self.unit).then_some(value)
    }
}

// One quantity over a whole run. `means` and `samples` have an item for each repetition.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Metric {
    pub test: Option<String>,
    pub name: String,
    pub primary: bool,
    pub kernel: Option<Kernel>,
    pub unit: String,
    /// `None` for readings that are neither, such as timestamps.
    pub better: Option<Better>,
    pub note: Option<String>,
    pub mean: Option<f64>,
    pub median: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// Of the counted repetitions' means.
    pub stddev: Option<f64>,
    /// The mean's 95% interval.
    #[serde(default)]
    pub ci_low: Option<f64>,
    #[serde(default)]
    pub ci_high: Option<f64>,
    /// The indexes of counted repetitions that lie far from the others.
    #[serde(default)]
    pub outliers: Vec<usize>,
    /// A steady change from the first repetition to the last, as a fraction of the mean.
    #[serde(default)]
    pub drift: Option<f64>,
    /// The indexes of the repetitions that the statistics come from.
    pub counted: Vec<usize>,
    pub means: Vec<Option<f64>>,
    #[schemars(with = "Vec<Vec<f64>>")]
    pub samples: Vec<Samples>,
}

impl Metric {
    /// Whether `unit` is one of a quantity that real work always gives more than zero of.
    pub(crate) fn is_time_or_rate(unit: &str) -> bool {
        let unit = unit.trim().to_lowercase();
        let is_time = |word: &str| {
            let singular = word.strip_suffix('s').unwrap_or(word);
            let has_seconds = |spelling| units::factor(spelling, "s").is_some();
            has_seconds(word) || has_seconds(singular) || singular == "cycle"
        };
        let rate = pattern!("^[kmgtp]?i?(?:(?:fl|i)?ops|[bfiq]ps|hz|texels)$");
        // A time may stand on either side of a slash: `ms/frame`, `tokens/s`.
        unit.split('/').any(is_time) || rate.is_match(&unit)
    }

    /// Leaves the metric without statistics, and keeps what each repetition gave.
    pub(crate) fn count_no_repetition(&mut self) {
        for statistic in [
            &mut self.mean,
            &mut self.median,
            &mut self.min,
            &mut self.max,
            &mut self.stddev,
            &mut self.ci_low,
            &mut self.ci_high,
            &mut self.drift,
        ] {
            *statistic = None;
        }
        self.outliers.clear();
        self.counted.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_rates_are_known_by_their_units() {
        for unit in [
            "ms", "µs", "US", "seconds", "us/disp", "GB/s", "tokens/s", "GFLOPS", "GBPS", "fps",
        ] {
            assert!(Metric::is_time_or_rate(unit), "{unit}");
        }
        for unit in ["", "bytes", "errors", "dB", "%", "J", "loops", "drops"] {
            assert!(!Metric::is_time_or_rate(unit), "{unit}");
        }
    }
}
