//! Finds out which format a saved log is in.

use super::json::JsonParser;
use super::{Collector, Format, Parser, armcl};
use crate::record::{Code, Diagnosis};
use std::collections::VecDeque;

/// How much of the text before the first telltale line is kept for the parser.
const BACKLOG_BYTES: usize = 1 << 20;

/// Holds lines back until one gives the format away.
pub(super) struct Detector {
    backlog: VecDeque<String>,
    backlog_bytes: usize,
    /// Reads along, because plain JSON is what is left when no format shows.
    plain_json: JsonParser,
    /// The log's format, unless a telltale line shows another.
    pub hinted_format: Option<Format>,
}

impl Detector {
    pub(super) fn new() -> Self {
        Self {
            backlog: VecDeque::new(),
            backlog_bytes: 0,
            plain_json: JsonParser::guessing(),
            hinted_format: None,
        }
    }

    /// Returns the format, if this line gives it away.
    pub(super) fn read_line(
        &mut self,
        line: &str,
        collector: &mut Collector<'_>,
    ) -> Option<Format> {
        self.plain_json.read_line(line, collector);
        self.backlog.push_back(line.into());
        self.backlog_bytes += memory_for(line);

        if armcl::is_from_the_library(line) {
            self.hinted_format = Some(Format::Armcl);
        }
        let format = formats_shown_by(line).next();
        if format.is_none() {
            self.trim_backlog();
        }
        format
    }

    pub(super) fn read_overflow(&mut self, piece: &str) {
        self.plain_json.read_overflow(piece);
    }

    /// The lines that the format's parser has missed, up to and including the telltale one.
    pub(super) fn take_backlog(&mut self) -> VecDeque<String> {
        self.backlog_bytes = 0;
        std::mem::take(&mut self.backlog)
    }

    pub(super) fn finish_as_plain_json(mut self, collector: &mut Collector<'_>) {
        self.plain_json.finish(collector);
    }

    fn trim_backlog(&mut self) {
        while self.backlog_bytes > BACKLOG_BYTES
            && let Some(oldest) = self.backlog.pop_front()
        {
            self.backlog_bytes -= memory_for(&oldest);
        }
    }
}

/// Returns a fault if `line` was printed by another kind of program than the one whose format was
/// `detected`. The log then holds verdicts that no parser reads.
pub(super) fn second_format_in(line: &str, detected: Format) -> Option<Diagnosis> {
    let producer = detected.spec().producer;
    let second = formats_shown_by(line).find(|format| format.spec().producer != producer)?;

    let name = second.word();
    Some(Diagnosis::new(
        Code::MixedFormats,
        format!("the log also holds {name} output, which was not read"),
        "split the file, or read one part at a time with --format",
    ))
}

fn formats_shown_by(line: &str) -> impl Iterator<Item = Format> {
    Format::all().filter(|format| (format.spec().is_telltale)(line))
}

fn memory_for(line: &str) -> usize {
    line.len() + size_of::<String>()
}
