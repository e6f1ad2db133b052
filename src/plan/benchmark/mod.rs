//! How often to start a program, and under which conditions.

use crate::board::ClockRequest;
use crate::record::MetricName;
use crate::record::bisection::SoughtChange;
use crate::support::units::Percent;
use crate::support::values::Span;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

/// Seeds are small enough for any JSON reader, and to type.
const SEED_LIMIT: u64 = 1_000_000;

/// What makes a run a benchmark: pinned clocks, and repetitions.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Benchmark {
    pub repetitions: Repetitions,
    /// How many throttled repetitions are made up for.
    pub retries: usize,
    pub clocks: ClockRequest,
    pub cooldown: Option<Cooldown>,
    /// A pause between repetitions.
    pub sleep: Option<Span>,
    /// Decides the order of interleaved plans.
    pub seed: u64,
    #[serde(default)]
    pub aim: Aim,
    /// How many blocks `--repetitions auto` makes even if they take longer than its budget.
    #[serde(default)]
    pub min_blocks: usize,
}

/// What `--repetitions auto` goes on for.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) enum Aim {
    /// A precise mean for each plan.
    #[default]
    Precision,
    /// A verdict on each plan against the first.
    Verdict(VerdictAim),
    /// For three plans: whether the second is like the first or like the last.
    Side(SoughtChange),
}

/// The terms on which the verdicts will be given.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct VerdictAim {
    /// Given if it takes the place of the default and of the manifest's.
    pub threshold: Option<Percent>,
    /// How many comparisons share the risk of a false alarm, if other experiments' do too.
    pub comparisons: usize,
    /// Given if the other deciding metrics need no verdict.
    pub only: Option<MetricName>,
}

impl Aim {
    pub(crate) fn is_precision(&self) -> bool {
        matches!(self, Self::Precision)
    }
}

impl Benchmark {
    pub(crate) const DEFAULT_RETRIES: usize = 3;

    /// With a random seed, and no pauses.
    pub(crate) fn new(repetitions: Repetitions, clocks: ClockRequest) -> Self {
        Self {
            repetitions,
            retries: Self::DEFAULT_RETRIES,
            clocks,
            cooldown: None,
            sleep: None,
            seed: fastrand::u64(..SEED_LIMIT),
            aim: Aim::Precision,
            min_blocks: 0,
        }
    }
}

/// How many times to start the program: the value of `--repetitions`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Repetitions {
    Exactly(usize),
    /// Until each primary metric's interval is within `precision` of its mean, or `budget` has
    /// passed.
    Auto {
        precision: Percent,
        budget: Span,
    },
}

impl Repetitions {
    pub(crate) const MAX: usize = 1_000_000;

    pub(crate) const DEFAULT_COUNT: usize = 5;

    pub(crate) const DEFAULT_AUTO: Self = Self::Auto {
        precision: Percent(0.01),
        budget: Span(Duration::from_mins(10)),
    };

    /// Applies `--precision` and `--budget`. `None` if either is given for a fixed number.
    pub(crate) fn with_auto_settings(
        self,
        new_precision: Option<Percent>,
        new_budget: Option<Span>,
    ) -> Option<Self> {
        match self {
            Self::Auto { precision, budget } => Some(Self::Auto {
                precision: new_precision.unwrap_or(precision),
                budget: new_budget.unwrap_or(budget),
            }),
            Self::Exactly(_) if new_precision.is_some() || new_budget.is_some() => None,
            Self::Exactly(_) => Some(self),
        }
    }
}

impl Default for Repetitions {
    fn default() -> Self {
        Self::Exactly(Self::DEFAULT_COUNT)
    }
}

impl FromStr for Repetitions {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "auto" {
            return Ok(Self::DEFAULT_AUTO);
        }
        match text.parse() {
            Ok(count @ 1..=Self::MAX) => Ok(Self::Exactly(count)),
            _ => Err(format!("give a number from 1 to {}, or auto", Self::MAX)),
        }
    }
}

/// A wait before each repetition, until the board is no hotter than `celsius`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Cooldown {
    pub celsius: f64,
    /// The longest wait.
    pub limit: Span,
}

impl Cooldown {
    pub(crate) const DEFAULT_LIMIT: Span = Span(Duration::from_mins(5));

    const PLAUSIBLE_CELSIUS: RangeInclusive<f64> = 0.0..=150.0;

    /// Reads `50`, `50C` or `50 °C`.
    pub(crate) fn parse_celsius(text: &str) -> Result<f64, String> {
        let number = text.trim_end_matches(['C', 'c', '°', ' ']);
        match number.parse() {
            Ok(degrees) if Self::PLAUSIBLE_CELSIUS.contains(&degrees) => Ok(degrees),
            _ => Err("write a temperature from 0C to 150C, such as 50C".into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_auto_takes_a_precision() {
        let precision = Some(Percent(0.05));
        let auto: Repetitions = "auto".parse().unwrap();
        let expected = Repetitions::Auto {
            precision: Percent(0.05),
            budget: "10m".parse().unwrap(),
        };
        assert_eq!(auto.with_auto_settings(precision, None), Some(expected));

        let fixed = Repetitions::Exactly(2);
        assert_eq!(fixed.with_auto_settings(precision, None), None);
        assert_eq!(fixed.with_auto_settings(None, None), Some(fixed));
    }

    #[test]
    fn a_temperature_must_be_plausible() {
        assert_eq!(Cooldown::parse_celsius("50 °C"), Ok(50.0));
        for wrong in ["-1C", "151", "NaN", "C"] {
            assert!(Cooldown::parse_celsius(wrong).is_err(), "{wrong}");
        }
    }
}
