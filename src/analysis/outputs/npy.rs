//! The header of NumPy's `.npy` format.

use crate::record::ValueType;
use crate::support::text::pattern;
use std::io::{self, Read};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy itself reads no longer one unless it is told to.
const MAX_HEADER_BYTES: u64 = 10_000;

/// What the header says of the data that follows it.
#[derive(Debug, PartialEq)]
pub(super) struct NpyHeader {
    /// Of one number. A complex value is two.
    pub number_type: ValueType,
    pub is_big_endian: bool,
    pub is_column_major: bool,
    pub shape: Vec<u64>,
    pub numbers: u64,
}

impl NpyHeader {
    pub(super) fn read(file: &mut impl Read) -> io::Result<Self> {
        let not_npy = || invalid("is not a .npy file");
        let mut start = [0; MAGIC.len() + 2];
        file.read_exact(&mut start).map_err(|_| not_npy())?;
        let length_bytes = match start.strip_prefix(MAGIC) {
            Some([1, _]) => 2,
            Some([2 | 3, _]) => 4,
            _ => return Err(not_npy()),
        };
        let mut length = [0; 8];
        file.read_exact(&mut length[..length_bytes])
            .map_err(|_| not_npy())?;

        let mut header = Vec::new();
        let length = u64::from_le_bytes(length).min(MAX_HEADER_BYTES);
        file.take(length).read_to_end(&mut header)?;
        Self::parse(&String::from_utf8_lossy(&header))
            .filter(|_| length < MAX_HEADER_BYTES)
            .ok_or_else(|| invalid("is no .npy array of plain numbers"))
    }

    /// `header` is a Python dictionary.
    fn parse(header: &str) -> Option<Self> {
        let descr = pattern!(r#"descr['"]\s*:\s*['"]([<>|=]?)(\w+)['"]"#).captures(header)?;
        let order = pattern!(r#"fortran_order['"]\s*:\s*(True|False)"#).captures(header)?;
        let shape = pattern!(r#"shape['"]\s*:\s*\(([^)]*)\)"#).captures(header)?;

        let sides = pattern!(r"\d+").find_iter(&shape[1]);
        let shape: Vec<u64> = sides
            .map(|side| side.as_str().parse().ok())
            .collect::<Option<_>>()?;
        let (number_type, parts) = number_type(&descr[2])?;
        let long_sides = shape.iter().filter(|side| **side > 1).count();
        Some(Self {
            number_type,
            is_big_endian: &descr[1] == ">",
            is_column_major: &order[1] == "True" && long_sides > 1,
            numbers: shape
                .iter()
                .try_fold(parts, |count, side| count.checked_mul(*side))?,
            shape,
        })
    }
}

/// The type of a value's numbers, and how many of them it has.
fn number_type(code: &str) -> Option<(ValueType, u64)> {
    Some(match code {
        "f2" => (ValueType::F16, 1),
        "f4" => (ValueType::F32, 1),
        "f8" => (ValueType::F64, 1),
        "c8" => (ValueType::F32, 2),
        "c16" => (ValueType::F64, 2),
        "i1" => (ValueType::I8, 1),
        "i2" => (ValueType::I16, 1),
        "i4" => (ValueType::I32, 1),
        "i8" => (ValueType::I64, 1),
        "u1" | "b1" => (ValueType::U8, 1),
        "u2" => (ValueType::U16, 1),
        "u4" => (ValueType::U32, 1),
        "u8" => (ValueType::U64, 1),
        _ => return None,
    })
}

/// An error about a file's content. `problem` can follow "it".
pub(super) fn invalid(problem: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_header_gives_type_order_and_shape() {
        let header = "{'descr': '>c8', 'fortran_order': True, 'shape': (2L, 3L), }";
        let wanted = NpyHeader {
            number_type: ValueType::F32,
            is_big_endian: true,
            is_column_major: true,
            shape: vec![2, 3],
            numbers: 12,
        };
        assert_eq!(NpyHeader::parse(header), Some(wanted));
        assert_eq!(NpyHeader::parse(&header.replace(">c8", "|O")), None);
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn the_count_is_the_product_of_the_sides_or_the_header_is_refused(
            shape in prop::collection::vec(prop_oneof![0..5_u64, any::<u64>()], 0..4),
        ) {
            let sides: Vec<String> = shape.iter().map(|side| format!("{side},")).collect();
            let header = format!("{{'shape':({}),'fortran_order':False,'descr':'<f4'}}", sides.join(" "));
            let product = shape.iter().try_fold(1_u64, |count, side| count.checked_mul(*side));
            prop_assert_eq!(NpyHeader::parse(&header).map(|header| header.numbers), product);
        }
    }
}
