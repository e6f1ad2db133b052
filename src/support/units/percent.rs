//! Percentages, as files and flags spell them.

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::str::FromStr;

const LARGEST_PERCENTAGE: f64 = 1000.0;

/// A percentage, held as a fraction: 2% is `Percent(0.02)`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Percent(pub f64);

impl FromStr for Percent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match percentage_in(text) {
            Some(percentage) => Ok(Self(percentage / 100.0)),
            None => Err("write a percentage with its sign, such as 2% or 0.5%".into()),
        }
    }
}

fn percentage_in(text: &str) -> Option<f64> {
    let digits = text.strip_suffix('%').unwrap_or(text);
    let number: f64 = digits.trim().parse().ok()?;

    // A bare `0.02` could mean 2% or 0.02%.
    let is_ambiguous = !text.ends_with('%') && number > 0.0 && number < 1.0;
    let is_in_range = (0.0..=LARGEST_PERCENTAGE).contains(&number);
    (is_in_range && !is_ambiguous).then_some(number)
}

impl Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Rounded to eight decimals, so that 7% does not come back as 7.000000000000001%.
        let percentage = (self.0 * 1e10).round() / 1e8;
        write!(f, "{percentage}%")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_under_one_needs_its_sign() {
        assert_eq!("0.5%".parse(), Ok(Percent(0.005)));
        assert_eq!("2".parse(), Ok(Percent(0.02)));
        assert_eq!("0".parse(), Ok(Percent(0.0)));
        assert!("0.5".parse::<Percent>().is_err());
    }
}
