//! Converts between the spellings and scales of one quantity.

use crate::support::text::pattern;

/// What a unit measures. Only units of one quantity convert.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Quantity {
    Time,
    Data,
    Bandwidth,
    FloatRate,
    OperationRate,
    Frequency,
    Energy,
    Power,
}

/// A unit, as a multiple of its quantity's base unit.
#[derive(Debug, Clone, Copy)]
struct Scale {
    quantity: Quantity,
    size: f64,
}

/// Each prefix, with what it multiplies by. The first that leaves a known unit counts, so `min` is
/// a minute and not a milli-inch.
const PREFIXES: [(&str, f64); 17] = [
    ("", 1.0),
    ("n", 1e-9),
    ("nano", 1e-9),
    ("u", 1e-6),
    // The micro sign and the Greek letter look alike.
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

/// What a value in `from` is multiplied by to be in `to`. `None` for different quantities.
pub(crate) fn factor(from: &str, to: &str) -> Option<f64> {
    if from == to {
        return Some(1.0);
    }
    let from = Scale::of(from)?;
    let to = Scale::of(to)?;
    if from.quantity != to.quantity {
        return None;
    }
    Some(from.size / to.size)
}

impl Scale {
    fn of(unit: &str) -> Option<Self> {
        PREFIXES.iter().find_map(|(prefix, multiplier)| {
            let bare = Self::of_unprefixed(unit.trim().strip_prefix(prefix)?)?;
            Some(Self {
                size: multiplier * bare.size,
                ..bare
            })
        })
    }

    fn of_unprefixed(unit: &str) -> Option<Self> {
        let (quantity, size) = match unit {
            "s" | "sec" | "second" | "seconds" => (Quantity::Time, 1.0),
            "min" => (Quantity::Time, 60.0),
            "h" => (Quantity::Time, 3600.0),
            "B" | "bytes" => (Quantity::Data, 1.0),
            "B/s" | "Bps" | "BPS" | "bytes/s" => (Quantity::Bandwidth, 1.0),
            "FLOPS" | "FLOP/s" | "flops" => (Quantity::FloatRate, 1.0),
            "OPS" | "IOPS" | "ops/s" | "op/s" => (Quantity::OperationRate, 1.0),
            "Hz" => (Quantity::Frequency, 1.0),
            "J" => (Quantity::Energy, 1.0),
            "Wh" => (Quantity::Energy, 3600.0),
            "W" => (Quantity::Power, 1.0),
            _ => return None,
        };
        Some(Self { quantity, size })
    }
}

/// The bytes in a size such as `64M` or `2GiB`.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "the size is positive; a part of a byte is dropped, and a huge size saturates"
)]
pub(crate) fn parse_size(text: &str) -> Result<u64, String> {
    match size_in_bytes(text) {
        Some(bytes) if bytes >= 1.0 => Ok(bytes as u64),
        _ => Err("write a size such as 64M or 2GiB".into()),
    }
}

fn size_in_bytes(text: &str) -> Option<f64> {
    let captures = pattern!(r"^([0-9.]+) ?([A-Za-z]*)$").captures(text)?;
    let (_, [number, unit]) = captures.extract();
    // The B may be left out.
    let bytes_per_unit = factor(unit, "B").or_else(|| factor(&format!("{unit}B"), "B"))?;
    Some(number.parse::<f64>().ok()? * bytes_per_unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_of_one_quantity_convert() {
        assert_eq!(factor("s", "ms"), Some(1e3));
        assert_eq!(factor("min", "sec"), Some(60.0));
        assert_eq!(factor("GBPS", "MB/s"), Some(1e3));
        assert_eq!(factor("KiB", "B"), Some(1024.0));
        assert!((factor("µs", "ns").unwrap() - 1e3).abs() < 1e-9);
    }

    #[test]
    fn other_units_convert_only_to_themselves() {
        assert_eq!(factor("fps", "fps"), Some(1.0));
        assert_eq!(factor("ms", "GB/s"), None);
        assert_eq!(factor("", "s"), None);
        assert_eq!(factor("m", "s"), None);
    }

    #[test]
    fn a_size_may_leave_out_its_b() {
        assert_eq!(parse_size("64M"), Ok(64_000_000));
        assert_eq!(parse_size("2GiB"), Ok(2 << 30));
        assert!(parse_size("0").is_err());
    }
}
