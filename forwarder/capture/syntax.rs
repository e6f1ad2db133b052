//! How the workbench's language spells values.

use crate::api::{cl_uint, size_t};

/// A larger `uint` is written in hexadecimal: it is more likely a float's bits or a negative number
/// than a count.
const LARGEST_DECIMAL: u32 = (1 << 28) - 1;

/// The sizes of a dispatch. Those that the program left out are empty.
pub(crate) struct NdRange<'a> {
    pub global: &'a [size_t],
    pub local: &'a [size_t],
    pub offset: &'a [size_t],
}

impl NdRange<'_> {
    /// The first arguments of a `run`. They go by position, so an offset needs a local size before
    /// it, even an empty one.
    pub(super) fn arguments(&self) -> Vec<String> {
        let has_offset = self.offset.iter().any(|&start| start > 0);
        let mut arguments = vec![tuple(self.global)];
        if has_offset || !self.local.is_empty() {
            arguments.push(tuple(self.local));
        }
        if has_offset {
            arguments.push(tuple(self.offset));
        }
        arguments
    }
}

fn tuple(sizes: &[size_t]) -> String {
    if sizes.is_empty() {
        return String::new();
    }
    format!("({})", comma_separated(sizes))
}

pub(super) fn comma_separated(items: impl IntoIterator<Item: ToString>) -> String {
    let words: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    words.join(", ")
}

pub(super) fn quoted(text: &str) -> String {
    let escaped = text
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('\n', r"\n");
    format!("\"{escaped}\"")
}

/// The expression for a file's content.
pub(super) fn file(name: &str) -> String {
    format!("file({})", quoted(name))
}

/// The word that a table of `formats` has for `value`, or else the number.
pub(super) fn word(table: &[(&str, cl_uint)], value: cl_uint) -> String {
    match table.iter().find(|(_, listed)| *listed == value) {
        Some((word, _)) => (*word).to_string(),
        None => format!("{value:#x}"),
    }
}

/// The expression for plain data, such as `uint(7)`. The driver does not say what type a value has,
/// so its bits are written as `uint` values, or as `uchar` if they do not divide into those.
pub(super) fn literal(bytes: &[u8]) -> String {
    let (words, []) = bytes.as_chunks() else {
        return format!("uchar({})", comma_separated(bytes));
    };
    let numbers = words.iter().map(|word| uint(u32::from_ne_bytes(*word)));
    format!("uint({})", comma_separated(numbers))
}

fn uint(number: u32) -> String {
    if number <= LARGEST_DECIMAL {
        number.to_string()
    } else {
        format!("{number:#x}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_written_as_words_where_it_can_be() {
        assert_eq!(literal(&7u32.to_ne_bytes()), "uint(7)");
        assert_eq!(literal(&1f32.to_ne_bytes()), "uint(0x3f800000)");
        assert_eq!(literal(&[1, 2]), "uchar(1, 2)");
    }

    #[test]
    fn an_offset_keeps_the_place_of_the_local_size() {
        let mut range = NdRange {
            global: &[8, 4],
            local: &[],
            offset: &[0, 0],
        };
        assert_eq!(range.arguments(), ["(8, 4)"]);
        range.offset = &[0, 2];
        assert_eq!(range.arguments(), ["(8, 4)", "", "(0, 2)"]);
    }
}
