//! Whether two pieces of data agree, when rounding may differ.

use super::scalar::{self, Scalar};
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// The type to read data as, and how far two of its values may be apart.
///
/// For a floating-point value beyond 1, the limit is a fraction of the expected value.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Tolerance {
    pub(super) scalar: Scalar,
    pub(super) limit: f64,
}

impl From<Tolerance> for String {
    fn from(tolerance: Tolerance) -> Self {
        format!("{}:{}", tolerance.scalar.name, tolerance.limit)
    }
}

impl TryFrom<String> for Tolerance {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl FromStr for Tolerance {
    type Err = String;

    /// `TYPE` or `TYPE:LIMIT`.
    fn from_str(text: &str) -> Result<Self, String> {
        let (name, limit) = text.split_once(':').unwrap_or((text, "0"));
        let limit = scalar::parse_real(limit)
            .filter(|limit| limit.is_finite() && *limit >= 0.0)
            .ok_or("write a type and a tolerance, such as float:1e-4")?;
        Ok(Self {
            scalar: name.parse()?,
            limit,
        })
    }
}

impl Tolerance {
    pub(super) fn exact(scalar: Scalar) -> Self {
        Self { scalar, limit: 0.0 }
    }

    /// Says how `found` differs from `expected`. `None` if they agree.
    pub(super) fn difference(self, found: &[u8], expected: &[u8]) -> Option<String> {
        if found == expected {
            return None;
        }
        if found.len() != expected.len() {
            return Some(format!(
                "it has {} bytes, not {}",
                found.len(),
                expected.len()
            ));
        }

        let scalar = self.scalar;
        let pairs = found.chunks(scalar.size).zip(expected.chunks(scalar.size));
        let total = pairs.len();
        let mut mismatches = pairs
            .enumerate()
            .filter(|(_, (found, expected))| !self.agree(found, expected));
        let (index, (first_found, first_expected)) = mismatches.next()?;
        Some(format!(
            "{} of {total} {} values differ; value {index} is {}, not {}",
            1 + mismatches.count(),
            scalar.name,
            scalar.show(first_found),
            scalar.show(first_expected)
        ))
    }

    /// Whether two single values agree. Bytes left over after the last whole value must be equal.
    fn agree(self, found: &[u8], expected: &[u8]) -> bool {
        let scalar = self.scalar;
        if found == expected {
            return true;
        }
        if found.len() != scalar.size {
            return false;
        }
        if scalar.is_integer() {
            let distance = (scalar.read_integer(found) - scalar.read_integer(expected)).abs();
            return distance as f64 <= self.limit;
        }
        self.are_near(scalar.read_real(found), scalar.read_real(expected))
    }

    fn are_near(self, found: f64, expected: f64) -> bool {
        if found.is_nan() && expected.is_nan() {
            return true;
        }
        let allowed = self.limit * expected.abs().max(1.0);
        expected.is_finite() && (found - expected).abs() <= allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree_to_a_hundredth(found: f32, expected: f32) -> bool {
        let tolerance: Tolerance = "float:0.01".parse().unwrap();
        let difference = tolerance.difference(&found.to_le_bytes(), &expected.to_le_bytes());
        difference.is_none()
    }

    #[test]
    fn a_tolerance_is_absolute_near_zero_and_relative_beyond() {
        assert!(agree_to_a_hundredth(0.009, 0.0));
        assert!(!agree_to_a_hundredth(0.02, 0.0));
        assert!(agree_to_a_hundredth(1009.0, 1000.0));
        assert!(!agree_to_a_hundredth(1011.0, 1000.0));
    }

    #[test]
    fn nothing_finite_is_near_a_nan_or_an_infinity() {
        assert!(agree_to_a_hundredth(f32::NAN, -f32::NAN));
        assert!(!agree_to_a_hundredth(f32::NAN, 1.0));
        assert!(!agree_to_a_hundredth(1.0, f32::INFINITY));
    }
}
