//! The numbers of a run: a measurement for each repetition, and a metric for them all.

use crate::support::stats;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

// The kernel that a metric times, with its graph node and its global and local work sizes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Kernel {
    pub name: String,
    pub node: Option<String>,
    pub gws: Option<Vec<u64>>,
    pub lws: Option<Vec<u64>>,
    pub dispatch: Option<u64>,
}

/// One quantity in one repetition.
#[derive(Debug, Clone, Default, PartialEq)]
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
        samples.retain(|sample| sample.is_finite());
        Self {
            mean: stats::mean(&samples),
            median: stats::median(&samples),
            min: stats::min(&samples),
            max: stats::max(&samples),
            samples,
            ..self
        }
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
    pub samples: Vec<Vec<f64>>,
}
