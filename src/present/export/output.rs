//! Writing that the formats share.

use crate::support::error::{Error, Result};
use serde_json::Value;
use std::fmt::Display;
use std::io::Write;

/// The error for a failed write, such as to a full disk.
pub(super) fn cannot_write(cause: impl Display) -> Error {
    Error::usage(format!("cannot write the export: {cause}"))
}

/// A JSON array that is written an item at a time, one on each line, without holding them all.
pub(super) struct JsonArrayWriter<'a> {
    out: &'a mut dyn Write,
    has_items: bool,
}

impl<'a> JsonArrayWriter<'a> {
    /// Writes `opening`, which is all the text before the first item, with the array's bracket.
    pub(super) fn open(out: &'a mut dyn Write, opening: &str) -> Result<Self> {
        out.write_all(opening.as_bytes()).map_err(cannot_write)?;
        Ok(Self {
            out,
            has_items: false,
        })
    }

    pub(super) fn push(&mut self, item: &Value) -> Result<()> {
        let separator = if self.has_items { "," } else { "" };
        self.has_items = true;
        write!(self.out, "{separator}\n{item}").map_err(cannot_write)
    }

    /// Writes `closing`, which is all the text after the last item, with the array's bracket.
    pub(super) fn close(self, closing: &str) -> Result<()> {
        writeln!(self.out, "\n{closing}").map_err(cannot_write)
    }
}
