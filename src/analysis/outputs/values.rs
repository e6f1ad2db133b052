//! Reads the values of a file one at a time, so that its size does not matter.

use super::npy::{NpyHeader, invalid};
use crate::record::ValueType;
use crate::support::text::pattern;
use crate::support::{files, limits};
use std::collections::VecDeque;
use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

const BUFFER_BYTES: usize = 64 << 10;
/// No number holds one of these, so a text can be cut at them.
const SEPARATORS: &[u8] = b" \t\r\n,;|";

/// One value. A large integer would lose its last digits as a real.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Value {
    Integer(i128),
    Single(f32),
    Double(f64),
}

impl Value {
    pub(super) fn real(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Single(real) => real.into(),
            Self::Double(real) => real,
        }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => write!(f, "{integer}"),
            Self::Single(real) => write!(f, "{real:?}"),
            Self::Double(real) => write!(f, "{real:?}"),
        }
    }
}

/// The values of one file. An error of the kind `InvalidData` is about its content.
pub(super) struct Values {
    source: BufReader<Box<dyn Read>>,
    /// Never `Npy`.
    value_type: ValueType,
    pub header: Option<NpyHeader>,
    /// Those that have been decoded and not yet taken.
    ready: VecDeque<Value>,
    decoded: u64,
}

impl Values {
    pub(super) fn open(path: &Path, value_type: ValueType) -> io::Result<Self> {
        if !path.metadata()?.is_file() {
            return Err(invalid("is not a plain file"));
        }
        let mut file = File::open(path)?;
        let header = (value_type == ValueType::Npy)
            .then(|| NpyHeader::read(&mut file))
            .transpose()?;
        let source: Box<dyn Read> = match value_type {
            ValueType::Text => Box::new(files::decoded(file)),
            _ => Box::new(file),
        };
        Ok(Self {
            source: BufReader::with_capacity(BUFFER_BYTES, source),
            value_type: header
                .as_ref()
                .map_or(value_type, |header| header.number_type),
            header,
            ready: VecDeque::new(),
            decoded: 0,
        })
    }

    /// `None` at the end of the file.
    pub(super) fn take(&mut self) -> io::Result<Option<Value>> {
        while self.ready.is_empty() {
            let mut piece = Vec::with_capacity(BUFFER_BYTES);
            self.source
                .by_ref()
                .take(BUFFER_BYTES as u64)
                .read_to_end(&mut piece)?;
            if piece.is_empty() {
                return self.check_is_whole().map(|()| None);
            }
            if self.value_type == ValueType::Text {
                self.decode_text(piece)?;
            } else {
                self.decode_binary(piece)?;
            }
            self.decoded += self.ready.len() as u64;
        }
        Ok(self.ready.pop_front())
    }

    fn check_is_whole(&self) -> io::Result<()> {
        match &self.header {
            Some(header) if header.numbers != self.decoded => Err(invalid(format!(
                "has {} of the {} values that its header announces",
                self.decoded, header.numbers
            ))),
            _ => Ok(()),
        }
    }

    fn decode_binary(&mut self, mut piece: Vec<u8>) -> io::Result<()> {
        let size = size_of_value(self.value_type);
        if !piece.len().is_multiple_of(size) {
            return Err(invalid(format!("ends inside a value of {size} bytes")));
        }
        let is_big_endian = self
            .header
            .as_ref()
            .is_some_and(|header| header.is_big_endian);
        for bytes in piece.chunks_exact_mut(size) {
            if is_big_endian {
                bytes.reverse();
            }
            self.ready.push_back(decode(bytes, self.value_type));
        }
        Ok(())
    }

    /// Reads on to the end of the word in which `piece` stops.
    fn decode_text(&mut self, mut piece: Vec<u8>) -> io::Result<()> {
        while let Some(&byte) = self.source.fill_buf()?.first()
            && !SEPARATORS.contains(&byte)
        {
            if piece.len() > limits::LINE.bytes {
                let limit = limits::show_bytes(limits::LINE.bytes);
                return Err(invalid(format!(
                    "has {limit} without a space or a comma, so is no text"
                )));
            }
            piece.push(byte);
            self.source.consume(1);
        }
        self.ready
            .extend(numbers_in(&String::from_utf8_lossy(&piece)));
        Ok(())
    }
}

/// Digits inside a word, as in `conv2` or `Float32`, are part of a name.
fn numbers_in(text: &str) -> impl Iterator<Item = Value> {
    let word_or_number = pattern!(concat!(
        r"[-+−]?(?:0[xX][0-9a-fA-F]+(?:(?:\.[0-9a-fA-F]*)?[pP][-+]?[0-9]+)?",
        r"|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:(?:[eE][-+]?|D[-+])[0-9]+)?",
        r"|[A-Za-z_][A-Za-z0-9_]*)",
    ));
    word_or_number.find_iter(text).filter_map(|found| {
        let word = found.as_str();
        let integer = word.parse().ok().or_else(|| {
            let digits = word.strip_prefix("0x").or(word.strip_prefix("0X"))?;
            i128::from_str_radix(digits, 16).ok()
        });
        integer
            .map(Value::Integer)
            .or_else(|| crate::parse::number(word).map(Value::Double))
    })
}

fn size_of_value(value_type: ValueType) -> usize {
    match value_type {
        ValueType::F16 | ValueType::Bf16 | ValueType::I16 | ValueType::U16 => 2,
        ValueType::F32 | ValueType::I32 | ValueType::U32 => 4,
        ValueType::F64 | ValueType::I64 | ValueType::U64 => 8,
        _ => 1,
    }
}

#[expect(
    clippy::cast_possible_truncation,
    reason = "the bits are no more than the type has"
)]
fn decode(little_endian: &[u8], value_type: ValueType) -> Value {
    let mut padded = [0; 8];
    padded[..little_endian.len()].copy_from_slice(little_endian);
    let bits = u64::from_le_bytes(padded);
    let unused_bits = 64 - 8 * little_endian.len();
    match value_type {
        ValueType::F16 => Value::Single(half::f16::from_bits(bits as u16).into()),
        ValueType::Bf16 => Value::Single(half::bf16::from_bits(bits as u16).into()),
        ValueType::F32 => Value::Single(f32::from_bits(bits as u32)),
        ValueType::F64 => Value::Double(f64::from_bits(bits)),
        ValueType::I8 | ValueType::I16 | ValueType::I32 | ValueType::I64 => {
            Value::Integer(((bits << unused_bits).cast_signed() >> unused_bits).into())
        }
        _ => Value::Integer(bits.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn read(content: &[u8], value_type: ValueType) -> io::Result<Vec<Value>> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, content)?;
        let mut values = Values::open(file.path(), value_type)?;
        std::iter::from_fn(|| values.take().transpose()).collect()
    }

    #[test]
    fn a_text_has_numbers_in_any_spelling_and_names_are_none() {
        let text = "conv2, Float32: [-1.5e-3;+7] 0x1F −2.5 1.5D+02 -nan Inf info 3ms";
        let found: Vec<String> = numbers_in(text).map(|value| value.to_string()).collect();
        assert_eq!(
            found,
            ["-0.0015", "7", "31", "-2.5", "150.0", "NaN", "inf", "3"]
        );
    }

    #[test]
    fn binary_values_keep_their_sign_and_all_their_digits() {
        assert_eq!(decode(&[0xfe, 0xff], ValueType::I16), Value::Integer(-2));
        assert_eq!(
            decode(&[0xff; 8], ValueType::U64),
            Value::Integer(u64::MAX.into())
        );
        assert_eq!(decode(&[0x00, 0xc0], ValueType::F16), Value::Single(-2.0));
        assert_eq!(decode(&[0xc0, 0x3f], ValueType::Bf16), Value::Single(1.5));
    }

    #[test]
    fn no_number_is_cut_where_a_piece_of_a_long_line_ends() {
        let values = read("123456,".repeat(30_000).as_bytes(), ValueType::Text).unwrap();
        assert_eq!(values, vec![Value::Integer(123_456); 30_000]);
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn printed_numbers_read_back(
            numbers in prop::collection::vec(-1e30..1e30_f64, 0..20),
            separator in "[ ,;\t\n]|\r\n|, ",
        ) {
            let printed: Vec<String> = numbers.iter().map(|number| format!("{number:e}")).collect();
            let values = read(printed.join(&separator).as_bytes(), ValueType::Text).unwrap();
            prop_assert_eq!(values.into_iter().map(Value::real).collect::<Vec<_>>(), numbers);
        }

        #[test]
        fn a_npy_file_that_is_cut_anywhere_is_refused(length in 0..77_usize) {
            let header = b"\x93NUMPY\x01\x00\x3b\x00{'descr': '<f4', 'fortran_order': False, 'shape': (2,), } \n";
            let whole = [&header[..], &[0; 8]].concat();
            prop_assert_eq!(read(&whole, ValueType::Npy).unwrap().len(), 2);
            prop_assert!(read(&whole[..length], ValueType::Npy).is_err());
        }
    }
}
