//! JSON that is indented for people, but keeps each list of numbers on one line. A result may hold
//! millions of samples, and their indentation would take more room than they do.

use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter, Serializer};
use std::io::{self, Write};

const INDENT: &[u8] = b"  ";

/// Writes `value` and a line break, without holding the text in memory.
pub(crate) fn write(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    let mut serializer = Serializer::with_formatter(&mut *out, Layout::default());
    value.serialize(&mut serializer)?;
    out.write_all(b"\n")
}

/// Like serde_json's pretty formatter, except that a number stays on the line that its list is on.
#[derive(Default)]
struct Layout {
    /// For each list or object that is open: whether it has begun a line.
    open: Vec<bool>,
    /// Whether an item of a list comes next, whose line is not yet decided.
    is_before_item: bool,
}

impl Layout {
    fn begin_line<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        if let Some(has_lines) = self.open.last_mut() {
            *has_lines = true;
        }
        self.indent(out)
    }

    fn indent<W: ?Sized + Write>(&self, out: &mut W) -> io::Result<()> {
        out.write_all(b"\n")?;
        self.open.iter().try_for_each(|_| out.write_all(INDENT))
    }

    /// Gives the value that comes next a line of its own, if it is an item of a list.
    fn before_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        if std::mem::take(&mut self.is_before_item) {
            self.begin_line(out)?;
        }
        Ok(())
    }

    fn begin<W: ?Sized + Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.before_value(out)?;
        self.open.push(false);
        out.write_all(bracket)
    }

    fn end<W: ?Sized + Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        self.is_before_item = false;
        if self.open.pop() == Some(true) {
            self.indent(out)?;
        }
        out.write_all(bracket)
    }
}

impl Formatter for Layout {
    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.begin(out, b"[")
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.end(out, b"]")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.is_before_item = true;
        CompactFormatter.begin_array_value(out, first)
    }

    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.begin(out, b"{")
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.end(out, b"}")
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        CompactFormatter.begin_object_key(out, first)?;
        self.begin_line(out)
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }

    fn begin_string<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.before_value(out)?;
        out.write_all(b"\"")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn only_numbers_share_a_line() {
        let value =
            json!({ "samples": [[1.5, 2.5], []], "tags": ["a"], "means": [null, 2], "env": {} });
        let mut text = Vec::new();
        super::write(&mut text, &value).unwrap();

        let expected = r#"{
  "samples": [
    [1.5,2.5],
    []
  ],
  "tags": [
    "a"
  ],
  "means": [null,2],
  "env": {}
}
"#;
        assert_eq!(String::from_utf8(text).unwrap(), expected);
    }
}
