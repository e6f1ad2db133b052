//! A manifest's own `metrics`: a regex whose matches are samples, or a path into JSON.

use super::metric_pattern::MetricPattern;
use crate::record::{Better, Measurement};
use crate::support::units::Threshold;
use crate::support::values::{Pattern, Word};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::slice;

// How to find one metric in a program's output.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MetricRule {
    pub name: String,
    /// Each match is one sample: the `${NUMBER}` in it, or its group `value`. The groups `test`, `kernel` and `unit` say what it is of.
    #[schemars(with = "Option<Pattern>")]
    pub regex: Option<MetricPattern>,
    /// A path into the program's JSON, such as `timings.total`. With `rows`, it starts at each row.
    pub json: Option<String>,
    /// The path of a list in the JSON, each item of which is a row. With `.`, each document is one, as in JSON Lines.
    pub rows: Option<String>,
    /// Only the rows count whose fields have these values.
    #[serde(default, rename = "where")]
    pub conditions: IndexMap<String, Word>,
    /// The fields of a row that name its test.
    pub test: Option<Fields>,
    /// The fields of a row that name its kernel or operator.
    pub kernel: Option<Fields>,
    /// The field of a row that has its unit.
    pub unit_field: Option<String>,
    #[serde(default)]
    pub unit: String,
    #[serde(default)]
    pub better: Better,
    /// How many of the first samples of each start are cold. They get a metric of their own.
    #[serde(default)]
    pub warmup: usize,
    /// Allows a time or a rate of zero or less, which otherwise fails the run.
    #[serde(default)]
    pub allow_zero: bool,
    pub threshold: Option<Threshold>,
}

// The paths of some fields of a row.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a field's name, or a list of them")]
pub(crate) enum Fields {
    One(String),
    Several(Vec<String>),
}

impl Fields {
    pub(super) fn paths(&self) -> &[String] {
        match self {
            Self::One(path) => slice::from_ref(path),
            Self::Several(paths) => paths,
        }
    }
}

impl MetricRule {
    /// Whether it has any of the keys that choose and label rows of JSON.
    pub(crate) fn reads_rows(&self) -> bool {
        self.rows.is_some()
            || !self.conditions.is_empty()
            || self.test.is_some()
            || self.kernel.is_some()
            || self.unit_field.is_some()
    }

    /// Whether `measurement` is this rule's, or that of one of its kernels.
    pub(crate) fn gave(&self, measurement: &Measurement) -> bool {
        match &measurement.kernel {
            Some(kernel) => measurement.name == self.name_for_kernel(&kernel.name),
            None => measurement.name == self.name,
        }
    }

    /// The rule's name stands where a kernel's metric has its instrument.
    pub(super) fn name_for_kernel(&self, kernel: &str) -> String {
        format!("{}/{kernel}", self.name)
    }
}
