//! Figures as people read them.

use std::ops::Range;

/// The magnitudes that are written without an exponent.
const PLAIN_SIZES: Range<f64> = 1e-9..1e15;
/// The significant digits that follow the first.
const FURTHER_DIGITS: usize = 3;

/// A number with its unit, which may be empty.
pub(crate) fn quantity(value: f64, unit: &str) -> String {
    format!("{} {unit}", number(value)).trim_end().into()
}

/// A number with four significant digits, or all of its whole digits if it has more.
pub(crate) fn number(value: f64) -> String {
    if value == 0.0 {
        return format!("{value:.0}");
    }
    if !PLAIN_SIZES.contains(&value.abs()) {
        return format!("{value:.FURTHER_DIGITS$e}");
    }

    #[expect(
        clippy::cast_possible_truncation,
        reason = "a whole number from -9 to 15"
    )]
    let exponent = value.abs().log10().floor() as isize;
    let decimals = FURTHER_DIGITS.saturating_add_signed(-exponent);
    format!("{value:.decimals$}")
}

pub(crate) fn mebibytes(bytes: f64) -> String {
    quantity(bytes / f64::from(1 << 20), "MiB")
}

pub(crate) fn percent(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_four_significant_digits() {
        assert_eq!(number(0.0), "0");
        assert_eq!(number(0.012_345_6), "0.01235");
        assert_eq!(number(-12.0), "-12.00");
        assert_eq!(number(123_456.7), "123457");
        assert_eq!(number(2e15), "2.000e15");
    }
}
