//! OpenCL's scalar types: from literals to bytes, and back.

use std::str::FromStr;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Scalar {
    pub name: &'static str,
    pub size: usize,
    kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Signed,
    Unsigned,
    Real,
}

const fn scalar(name: &'static str, size: usize, kind: Kind) -> Scalar {
    Scalar { name, size, kind }
}

pub(crate) const UCHAR: Scalar = scalar("uchar", 1, Kind::Unsigned);
pub(crate) const SCALARS: [Scalar; 11] = [
    scalar("char", 1, Kind::Signed),
    UCHAR,
    scalar("short", 2, Kind::Signed),
    scalar("ushort", 2, Kind::Unsigned),
    scalar("int", 4, Kind::Signed),
    scalar("uint", 4, Kind::Unsigned),
    scalar("long", 8, Kind::Signed),
    scalar("ulong", 8, Kind::Unsigned),
    scalar("half", 2, Kind::Real),
    scalar("float", 4, Kind::Real),
    scalar("double", 8, Kind::Real),
];

/// As in C: `0x` is hexadecimal, and a leading 0 is octal.
pub(crate) fn integer(text: &str) -> Option<i128> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text).to_lowercase();
    let (digits, radix) = digits.strip_prefix("0x").map_or(
        (&*digits, if digits.starts_with('0') { 8 } else { 10 }),
        |digits| (digits, 16),
    );
    let size = i128::from(
        u64::from_str_radix(digits, radix)
            .ok()
            .filter(|_| !digits.starts_with('+'))?,
    );
    Some(if text.starts_with('-') { -size } else { size })
}

pub(crate) fn real(text: &str) -> Option<f64> {
    let lower = text.to_lowercase();
    let hexadecimal = || {
        hexf_parse::parse_hexf64(
            &if lower.contains('p') {
                lower.clone()
            } else {
                format!("{lower}p0")
            },
            false,
        )
        .ok()
    };
    if lower.contains('x') {
        hexadecimal()
    } else {
        lower.parse().ok()
    }
}

/// As CLTestbench does it: cut, not rounded, with no subnormal numbers.
fn half_bits(value: f32) -> u16 {
    let bits = value.to_bits();
    let sign = (bits >> 16) as u16 & 0x8000;
    match value.abs() {
        size if size.is_nan() => 0x7e00,
        size if size > 65504.0 => sign | 0x7c00,
        size if size < 2f32.powi(-14) => 0,
        _ => sign | (((bits & 0x7fff_ffff) >> 13) - (112 << 10)) as u16,
    }
}

impl FromStr for Scalar {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        SCALARS
            .into_iter()
            .find(|scalar| scalar.name == name)
            .ok_or_else(|| {
                format!(
                    "`{name}` is no type; {}",
                    crate::support::text::suggest(name, SCALARS.map(|scalar| scalar.name))
                )
            })
    }
}

impl Scalar {
    /// Every machine that armbench runs on is little-endian.
    pub(crate) fn pack(self, text: &str) -> Result<Vec<u8>, String> {
        let bits = 8 * self.size as u32;
        let range = match self.kind {
            Kind::Real => {
                let value = real(text).ok_or_else(|| format!("`{text}` is not a number"))?;
                return Ok(match self.size {
                    2 => half_bits(value as f32).to_le_bytes().into(),
                    // Parsed at its own width, since rounding twice can differ.
                    4 => text.parse().unwrap_or(value as f32).to_le_bytes().into(),
                    _ => value.to_le_bytes().into(),
                });
            }
            // At 64 bits, either sign wraps.
            _ if bits == 64 => i128::from(i64::MIN)..=u64::MAX.into(),
            Kind::Signed => -(1 << (bits - 1))..=(1 << (bits - 1)) - 1,
            Kind::Unsigned => 0..=(1 << bits) - 1,
        };
        let value = integer(text)
            .ok_or_else(|| format!("`{text}` is not a whole number of up to 64 bits"))?;
        if range.contains(&value) {
            Ok(value.to_le_bytes()[..self.size].into())
        } else {
            Err(format!("{text} does not fit in a {}", self.name))
        }
    }

    fn whole(self, bytes: &[u8]) -> i128 {
        let is_negative = self.kind == Kind::Signed && bytes.last().is_some_and(|top| *top >= 0x80);
        bytes
            .iter()
            .rev()
            .fold(-i128::from(is_negative), |value, byte| {
                value << 8 | i128::from(*byte)
            })
    }

    fn value(self, bytes: &[u8]) -> f64 {
        match (self.kind, self.size, self.whole(bytes)) {
            (Kind::Real, 2, bits) => half::f16::from_bits(bits as u16).into(),
            (Kind::Real, 4, bits) => f32::from_bits(bits as u32).into(),
            (Kind::Real, _, bits) => f64::from_bits(bits as u64),
            (.., whole) => whole as f64,
        }
    }

    pub(crate) fn show(self, bytes: &[u8]) -> String {
        match (self.kind, self.size) {
            (Kind::Real, 8) => format!("{:?}", self.value(bytes)),
            (Kind::Real, _) => format!("{:?}", self.value(bytes) as f32),
            _ => self.whole(bytes).to_string(),
        }
    }
}

/// Two values agree if they differ by at most `limit`, or for large ones by that part of the expected one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Tolerance {
    pub scalar: Scalar,
    pub limit: f64,
}

impl FromStr for Tolerance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, limit) = text.split_once(':').unwrap_or((text, "0"));
        let limit = real(limit)
            .filter(|limit| limit.is_finite() && *limit >= 0.0)
            .ok_or("write a type and a tolerance, such as float:1e-4")?;
        Ok(Self {
            scalar: name.parse()?,
            limit,
        })
    }
}

impl Tolerance {
    pub(crate) const EXACT: Self = Self {
        scalar: UCHAR,
        limit: 0.0,
    };

    /// How they differ, if they do.
    pub(crate) fn difference(self, found: &[u8], expected: &[u8]) -> Option<String> {
        let (scalar, size) = (self.scalar, self.scalar.size);
        if found == expected || found.len() != expected.len() {
            return (found != expected)
                .then(|| format!("it has {} bytes, not {}", found.len(), expected.len()));
        }
        let agree = |found: &[u8], expected: &[u8]| {
            let (a, b) = (scalar.value(found), scalar.value(expected));
            let is_near = match scalar.kind {
                Kind::Real => {
                    (a.is_nan() && b.is_nan())
                        || (b.is_finite() && (a - b).abs() <= self.limit * b.abs().max(1.0))
                }
                _ => (scalar.whole(found) - scalar.whole(expected)).abs() as f64 <= self.limit,
            };
            found == expected || (found.len() == size && is_near)
        };
        let mut wrong = found
            .chunks(size)
            .zip(expected.chunks(size))
            .enumerate()
            .filter(|(_, (found, expected))| !agree(found, expected));
        let (index, (first, wanted)) = wrong.next()?;
        Some(format!(
            "{} of {} {} values differ; value {index} is {}, not {}",
            1 + wrong.count(),
            found.len().div_ceil(size),
            scalar.name,
            scalar.show(first),
            scalar.show(wanted)
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_are_cs_and_halves_are_cut() {
        let packed = |name: &str, text: &str| name.parse::<Scalar>().unwrap().pack(text).ok();
        assert_eq!(
            [
                packed("ushort", "010"),
                packed("short", "-0x2"),
                packed("half", "1.0009")
            ],
            [vec![8, 0], vec![0xfe, 0xff], vec![0, 0x3c]].map(Some)
        );
        assert_eq!(
            [
                packed("char", "128"),
                packed("uint", "-1"),
                packed("int", "08"),
                packed("int", "1.5")
            ],
            [None, None, None, None]
        );
    }

    #[test]
    fn a_tolerance_is_absolute_near_zero_and_relative_beyond() {
        let differ = |a: f32, b: f32| {
            "float:0.01"
                .parse::<Tolerance>()
                .unwrap()
                .difference(&a.to_le_bytes(), &b.to_le_bytes())
                .is_some()
        };
        assert!(!differ(0.009, 0.0) && !differ(1009.0, 1000.0) && !differ(f32::NAN, -f32::NAN));
        assert!(
            differ(0.02, 0.0)
                && differ(1011.0, 1000.0)
                && differ(f32::NAN, 1.0)
                && differ(1.0, f32::INFINITY)
        );
    }
}
