//! OpenCL's scalar types: from literals to bytes, and back.
//!
//! Every machine that armbench runs on is little-endian.

use crate::support::text;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// One of OpenCL C's types for a single number.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Scalar {
    pub name: &'static str,
    /// In bytes.
    pub size: usize,
    encoding: Encoding,
}

/// How the bits of a scalar are read.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Encoding {
    Signed,
    Unsigned,
    Half,
    Float,
    Double,
}

pub(super) const UCHAR: Scalar = Scalar::new("uchar", 1, Encoding::Unsigned);

pub(super) const SCALARS: [Scalar; 11] = [
    Scalar::new("char", 1, Encoding::Signed),
    UCHAR,
    Scalar::new("short", 2, Encoding::Signed),
    Scalar::new("ushort", 2, Encoding::Unsigned),
    Scalar::new("int", 4, Encoding::Signed),
    Scalar::new("uint", 4, Encoding::Unsigned),
    Scalar::new("long", 8, Encoding::Signed),
    Scalar::new("ulong", 8, Encoding::Unsigned),
    Scalar::new("half", 2, Encoding::Half),
    Scalar::new("float", 4, Encoding::Float),
    Scalar::new("double", 8, Encoding::Double),
];

impl FromStr for Scalar {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if let Some(scalar) = SCALARS.iter().find(|scalar| scalar.name == name) {
            return Ok(*scalar);
        }
        let suggestion = text::suggest(name, SCALARS.map(|scalar| scalar.name));
        Err(format!("`{name}` is no type; {suggestion}"))
    }
}

impl Scalar {
    const fn new(name: &'static str, size: usize, encoding: Encoding) -> Self {
        Self {
            name,
            size,
            encoding,
        }
    }

    pub(super) fn is_integer(self) -> bool {
        matches!(self.encoding, Encoding::Signed | Encoding::Unsigned)
    }

    /// The bytes of the number that `literal` spells.
    pub(super) fn pack(self, literal: &str) -> Result<Vec<u8>, String> {
        let real = || parse_real(literal).ok_or_else(|| format!("`{literal}` is not a number"));
        match self.encoding {
            Encoding::Signed | Encoding::Unsigned => self.pack_integer(literal),
            Encoding::Half => Ok(half_bits(narrow(real()?)).to_le_bytes().into()),
            Encoding::Float => {
                let rounded_twice = narrow(real()?);
                // A decimal is parsed at its own width, since rounding twice can differ.
                let float: f32 = literal.parse().unwrap_or(rounded_twice);
                Ok(float.to_le_bytes().into())
            }
            Encoding::Double => Ok(real()?.to_le_bytes().into()),
        }
    }

    fn pack_integer(self, literal: &str) -> Result<Vec<u8>, String> {
        let Some(value) = parse_integer(literal) else {
            return Err(format!(
                "`{literal}` is not a whole number of up to 64 bits"
            ));
        };
        if !self.integer_range().contains(&value) {
            return Err(format!("{literal} does not fit in a {}", self.name));
        }
        Ok(value.to_le_bytes()[..self.size].into())
    }

    fn integer_range(self) -> RangeInclusive<i128> {
        let bits = 8 * self.size;
        if bits == 64 {
            // Both `long` and `ulong` take either sign, and wrap.
            i128::from(i64::MIN)..=i128::from(u64::MAX)
        } else if self.encoding == Encoding::Signed {
            -(1 << (bits - 1))..=(1 << (bits - 1)) - 1
        } else {
            0..=(1 << bits) - 1
        }
    }

    /// One value, as a literal.
    pub(super) fn show(self, bytes: &[u8]) -> String {
        match self.encoding {
            Encoding::Signed | Encoding::Unsigned => self.read_integer(bytes).to_string(),
            Encoding::Half | Encoding::Float => format!("{:?}", narrow(self.read_real(bytes))),
            Encoding::Double => format!("{:?}", self.read_real(bytes)),
        }
    }

    /// The integer that `bytes` hold. They may be fewer than the type has, at the end of some data.
    pub(super) fn read_integer(self, bytes: &[u8]) -> i128 {
        let has_top_bit = bytes.last().is_some_and(|top| *top >= 0x80);
        let is_negative = self.encoding == Encoding::Signed && has_top_bit;

        let mut value = if is_negative { -1 } else { 0 };
        for byte in bytes.iter().rev() {
            value = (value << 8) | i128::from(*byte);
        }
        value
    }

    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "the integer holds no more bits than the type has"
    )]
    pub(super) fn read_real(self, bytes: &[u8]) -> f64 {
        let integer = self.read_integer(bytes);
        match self.encoding {
            Encoding::Signed | Encoding::Unsigned => integer as f64,
            Encoding::Half => half::f16::from_bits(integer as u16).into(),
            Encoding::Float => f32::from_bits(integer as u32).into(),
            Encoding::Double => f64::from_bits(integer as u64),
        }
    }

    /// One value of any type.
    pub(super) fn read(self, bytes: &[u8]) -> f64 {
        if self.is_integer() {
            self.read_integer(bytes) as f64
        } else {
            self.read_real(bytes)
        }
    }

    /// Appends the nearest value of a floating-point type.
    #[expect(clippy::cast_possible_truncation, reason = "it rounds")]
    pub(super) fn push_real(self, value: f64, bytes: &mut Vec<u8>) {
        match self.encoding {
            Encoding::Half => bytes.extend(half::f16::from_f64(value).to_le_bytes()),
            Encoding::Float => bytes.extend((value as f32).to_le_bytes()),
            _ => bytes.extend(value.to_le_bytes()),
        }
    }
}

/// As in C: `0x` starts a hexadecimal number, and 0 an octal one.
pub(super) fn parse_integer(literal: &str) -> Option<i128> {
    let unsigned = literal.strip_prefix(['-', '+']).unwrap_or(literal);
    let unsigned = unsigned.to_lowercase();
    let (digits, radix) = match unsigned.strip_prefix("0x") {
        Some(digits) => (digits, 16),
        None if unsigned.starts_with('0') => (unsigned.as_str(), 8),
        None => (unsigned.as_str(), 10),
    };

    // `from_str_radix` would take this for a sign.
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Some(if literal.starts_with('-') {
        -magnitude
    } else {
        magnitude
    })
}

/// A decimal number, or a hexadecimal one with or without its exponent.
pub(super) fn parse_real(literal: &str) -> Option<f64> {
    let mut literal = literal.to_lowercase();
    if !literal.contains('x') {
        return literal.parse().ok();
    }
    if !literal.contains('p') {
        literal.push_str("p0");
    }
    let allows_underscores = false;
    hexf_parse::parse_hexf64(&literal, allows_underscores).ok()
}

#[expect(clippy::cast_possible_truncation, reason = "rounding is the purpose")]
fn narrow(value: f64) -> f32 {
    value as f32
}

/// Converts as CLTestbench does: bits are cut off, not rounded, and subnormal numbers become 0.
#[expect(
    clippy::cast_possible_truncation,
    reason = "a half in range has 15 bits and a sign"
)]
fn half_bits(value: f32) -> u16 {
    const NAN: u16 = 0x7e00;
    const INFINITY: u16 = 0x7c00;
    const SIGN: u16 = 0x8000;
    const LARGEST: f32 = 65504.0;
    const SMALLEST_NORMAL: f32 = 1.0 / 16384.0;
    const FRACTION_BITS: u32 = 10;
    /// A float has 23 bits of fraction.
    const BITS_CUT_OFF: u32 = 23 - FRACTION_BITS;
    const EXPONENT_BIAS_DIFFERENCE: u32 = 127 - 15;

    let sign = if value.is_sign_negative() { SIGN } else { 0 };
    let magnitude = value.abs();
    if magnitude.is_nan() {
        NAN
    } else if magnitude > LARGEST {
        sign | INFINITY
    } else if magnitude < SMALLEST_NORMAL {
        0
    } else {
        let shortened = magnitude.to_bits() >> BITS_CUT_OFF;
        sign | (shortened - (EXPONENT_BIAS_DIFFERENCE << FRACTION_BITS)) as u16
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packed(name: &str, literal: &str) -> Option<Vec<u8>> {
        name.parse::<Scalar>().unwrap().pack(literal).ok()
    }

    #[test]
    fn integers_are_written_as_in_c() {
        assert_eq!(packed("ushort", "010").unwrap(), [8, 0]);
        assert_eq!(packed("short", "-0x2").unwrap(), [0xfe, 0xff]);
        assert_eq!(packed("int", "08"), None);
        assert_eq!(packed("int", "1.5"), None);
    }

    #[test]
    fn an_integer_must_fit_its_type() {
        assert_eq!(packed("char", "128"), None);
        assert_eq!(packed("uint", "-1"), None);
        assert_eq!(packed("ulong", "-1").unwrap(), [0xff; 8]);
    }

    #[test]
    fn a_half_is_cut_and_not_rounded() {
        assert_eq!(packed("half", "1.0009").unwrap(), [0, 0x3c]);
        assert_eq!(half_bits(-2.0), 0xc000);
        assert_eq!(half_bits(1e5), 0x7c00);
        assert_eq!(half_bits(-1e-5), 0);
    }
}
