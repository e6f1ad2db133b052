//! How a run's outputs are to be checked, and what came of a check.

use super::{Repetition, Run, Status};
use crate::support::text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// How the values in a file are stored. Binary numbers are little-endian.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ValueType {
    Bytes,
    F16,
    Bf16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    Npy,
    Text,
}

const TYPE_NAMES: [(&str, ValueType); 15] = [
    ("bytes", ValueType::Bytes),
    ("f16", ValueType::F16),
    ("bf16", ValueType::Bf16),
    ("f32", ValueType::F32),
    ("f64", ValueType::F64),
    ("i8", ValueType::I8),
    ("i16", ValueType::I16),
    ("i32", ValueType::I32),
    ("i64", ValueType::I64),
    ("u8", ValueType::U8),
    ("u16", ValueType::U16),
    ("u32", ValueType::U32),
    ("u64", ValueType::U64),
    ("npy", ValueType::Npy),
    ("text", ValueType::Text),
];

impl ValueType {
    /// The type of a file for which none is given.
    pub(crate) fn by_ending(name: &str) -> Self {
        match name.rsplit_once('.') {
            Some((_, ending)) if ending.eq_ignore_ascii_case("npy") => Self::Npy,
            _ => Self::Bytes,
        }
    }
}

impl FromStr for ValueType {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let mut known = TYPE_NAMES.into_iter();
        match known.find(|(spelling, _)| spelling.eq_ignore_ascii_case(name.trim())) {
            Some((_, found)) => Ok(found),
            None => Err(format!(
                "`{}` is no type of output; the types are {}",
                text::gist(name),
                TYPE_NAMES.map(|(spelling, _)| spelling).join(", ")
            )),
        }
    }
}

/// How one output is checked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct OutputRule {
    pub file: String,
    #[serde(rename = "type")]
    pub value_type: ValueType,
    pub tolerance: f64,
}

/// What an output was compared with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reference {
    Expected,
    Baseline,
}

/// How far an output is from the wanted one, in the repetition where it is furthest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct OutputCheck {
    pub file: String,
    pub matches: bool,
    /// Null if it has no size: a NaN or an infinity is on one side only, or `problem` is set.
    pub max_error: Option<f64>,
    /// The index of the value with that error, from 0. Null if all are equal.
    pub at: Option<u64>,
    /// How many values are beyond the tolerance.
    pub differing: u64,
    pub values: u64,
    pub tolerance: f64,
    pub against: Reference,
    /// The two values at `at`, as text, since either may be a NaN.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wanted: Option<String>,
    /// Why the values cannot be set side by side, such as another length.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

impl OutputCheck {
    pub(crate) fn is_worse_than(&self, other: &Self) -> bool {
        let error = |check: &Self| check.max_error.unwrap_or(f64::INFINITY);
        error(self) > error(other)
    }

    /// A clause that starts with the file's name.
    pub(crate) fn describe(&self) -> String {
        let file = &self.file;
        let reference = match self.against {
            Reference::Expected => "the expected one",
            Reference::Baseline => "the baseline's",
        };
        if let Some(problem) = &self.problem {
            return format!("{file} does not match {reference}: {problem}");
        }
        let (Some(at), Some(found), Some(wanted)) = (self.at, &self.found, &self.wanted) else {
            return format!("{file} equals {reference}");
        };

        let tolerance = show_error(self.tolerance);
        let error = self.max_error.map(show_error);
        if self.matches {
            let error = error.unwrap_or_default();
            return format!("{file} is within {error} of {reference} (tolerance {tolerance})");
        }
        let share = format!(
            "{} of {}",
            self.differing,
            text::count(self.values, "value")
        );
        let worst = match error {
            Some(error) => format!("the largest error, {error}, is at index {at}"),
            None => format!("the worst is at index {at}"),
        };
        format!(
            "{file} differs from {reference} in {share} (tolerance {tolerance}); \
             {worst}: {found} in place of {wanted}"
        )
    }
}

/// An error or a tolerance, to two or three digits.
pub(crate) fn show_error(error: f64) -> String {
    let rounded: f64 = format!("{error:.2e}").parse().unwrap_or(error);
    if rounded == 0.0 || (0.001..1000.0).contains(&rounded) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// The folder, inside the run's, that has the files of the repetition `number`, from 1.
pub(crate) fn repetition_folder(number: usize) -> String {
    format!("repetition-{number}")
}

impl Run {
    /// Each with its number.
    pub(crate) fn passed_repetitions(&self) -> impl Iterator<Item = (usize, &Repetition)> {
        let numbered = (1..).zip(&self.repetitions);
        numbered.filter(|(_, repetition)| repetition.status == Status::Passed)
    }

    pub(crate) fn misses_expected_output(&self) -> bool {
        self.output_checks.iter().any(|check| !check.matches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_short_at_any_size() {
        let shown = [0.0, 0.3, 0.012_345, 1e-4, 2.345_6e-7, 12_345.0].map(show_error);
        assert_eq!(shown, ["0", "0.3", "0.0123", "1e-4", "2.35e-7", "1.23e4"]);
    }
}
