//! A manifest's own `metrics`: a regex whose matches are samples, or a path into JSON.

use super::metric_pattern::MetricPattern;
use crate::record::{Better, Measurement};
use crate::support::units::Threshold;
use crate::support::values::Pattern;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// How to find one metric in a program's output.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MetricRule {
    pub name: String,
    /// Each match is one sample: the `${NUMBER}` in it, or its group `value`. A group `test` gives each test a metric of its own.
    #[schemars(with = "Option<Pattern>")]
    pub regex: Option<MetricPattern>,
    /// A path into the program's JSON, such as `timings.total`.
    pub json: Option<String>,
    #[serde(default)]
    pub unit: String,
    #[serde(default)]
    pub better: Better,
    /// Allows a time or a rate of zero or less, which otherwise fails the run.
    #[serde(default)]
    pub allow_zero: bool,
    pub threshold: Option<Threshold>,
}

impl MetricRule {
    /// Makes `numbers` the primary metric that this rule names.
    pub(super) fn label(&self, numbers: Measurement) -> Measurement {
        Measurement {
            name: self.name.clone(),
            unit: self.unit.clone(),
            better: Some(self.better),
            primary: true,
            may_be_zero: self.allow_zero,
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
