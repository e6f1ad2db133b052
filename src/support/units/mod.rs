//! Converts between the spellings and scales of one quantity.

pub(crate) mod display;
pub(crate) mod frequency;

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::str::FromStr;

/// Each quantity's spellings, with their size in its first.
const QUANTITIES: [&[(&str, f64)]; 8] = [
    &[
        ("s", 1.0),
        ("sec", 1.0),
        ("second", 1.0),
        ("seconds", 1.0),
        ("min", 60.0),
        ("h", 3600.0),
    ],
    &[("B", 1.0), ("bytes", 1.0)],
    &[("B/s", 1.0), ("Bps", 1.0), ("BPS", 1.0), ("bytes/s", 1.0)],
    &[("FLOPS", 1.0), ("FLOP/s", 1.0), ("flops", 1.0)],
    &[("OPS", 1.0), ("IOPS", 1.0), ("ops/s", 1.0), ("op/s", 1.0)],
    &[("Hz", 1.0)],
    &[("J", 1.0), ("Wh", 3600.0)],
    &[("W", 1.0)],
];

const PREFIXES: [(&str, f64); 17] = [
    ("", 1.0),
    ("n", 1e-9),
    ("nano", 1e-9),
    ("u", 1e-6),
    ("µ", 1e-6),
    ("μ", 1e-6),
    ("micro", 1e-6),
    ("m", 1e-3),
    ("milli", 1e-3),
    ("k", 1e3),
    ("K", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("Ki", 1024.0),
    ("Mi", 1_048_576.0),
    ("Gi", 1_073_741_824.0),
];

fn read(unit: &str) -> Option<(usize, f64)> {
    PREFIXES.iter().find_map(|(prefix, scale)| {
        let rest = unit.trim().strip_prefix(prefix)?;
        QUANTITIES
            .iter()
            .enumerate()
            .find_map(|(quantity, spellings)| {
                spellings
                    .iter()
                    .find(|(spelling, _)| *spelling == rest)
                    .map(|(_, size)| (quantity, scale * size))
            })
    })
}

/// What a value in `from` is multiplied by to be in `to`. `None` for different quantities.
pub(crate) fn factor(from: &str, to: &str) -> Option<f64> {
    if from == to {
        return Some(1.0);
    }
    read(from)
        .zip(read(to))
        .filter(|(from, to)| from.0 == to.0)
        .map(|(from, to)| from.1 / to.1)
}

/// A size such as `64M` or `2GiB`.
pub(crate) fn bytes(text: &str) -> Result<u64, String> {
    let found = crate::support::text::pattern!(r"^([0-9.]+) ?([A-Za-z]*)$")
        .captures(text)
        .map(|found| found.extract().1);
    let size = found.and_then(|[number, unit]| {
        Some(number.parse::<f64>().ok()? * factor(unit, "B").or(factor(&format!("{unit}B"), "B"))?)
    });
    size.filter(|size| *size >= 1.0)
        .map(|size| size as u64)
        .ok_or_else(|| "write a size such as 64M or 2GiB".into())
}

/// Held as a fraction.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Percent(pub f64);

/// A bare `0.02` could mean 2% or 0.02%, so a number under 1 needs its sign.
impl FromStr for Percent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = text
            .strip_suffix('%')
            .unwrap_or(text)
            .trim()
            .parse::<f64>()
            .ok();
        let is_clear = |number: &f64| text.ends_with('%') || *number == 0.0 || *number >= 1.0;
        let percent = number
            .filter(|number| (0.0..=1000.0).contains(number))
            .filter(is_clear);
        percent
            .map(|percent| Self(percent / 100.0))
            .ok_or_else(|| "write a percentage with its sign, such as 2% or 0.5%".into())
    }
}

impl Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", (self.0 * 1e10).round() / 1e8)
    }
}

#[cfg(test)]
mod tests {
    use super::factor;

    #[test]
    fn only_one_quantity_converts() {
        let cases = [
            ("s", "ms", 1e3),
            ("min", "sec", 60.0),
            ("GBPS", "MB/s", 1e3),
            ("KiB", "B", 1024.0),
            ("fps", "fps", 1.0),
        ];
        assert!(
            cases
                .into_iter()
                .all(|(from, to, expected)| factor(from, to) == Some(expected))
        );
        assert!((factor("µs", "ns").unwrap() - 1e3).abs() < 1e-9);
        assert_eq!(
            [factor("ms", "GB/s"), factor("", "s"), factor("m", "s")],
            [None; 3]
        );
    }
}
