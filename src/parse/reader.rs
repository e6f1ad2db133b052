//! The way in: a program's output goes in as bytes, and a [`Reading`] comes out.

use super::router::{LineRouter, Parsing};
use super::{
    BackendRequest, Collector, Format, LineSplitter, MetricRule, ParsedVerdict, Reading, Symptom,
};
use crate::event::Stream;

/// What to look for in the output.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ReaderOptions<'a> {
    pub format: Option<Format>,
    /// A saved log: its format is detected unless given, and its two streams may be mixed.
    pub is_saved_log: bool,
    /// Set for suites whose timings measure the checking and not the library.
    pub drops_timings: bool,
    pub metrics: &'a [MetricRule],
    pub symptoms: &'a [Symptom],
    pub backend: Option<&'a BackendRequest>,
}

/// Why there is no more output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum OutputEnd<'a> {
    /// The program exited by itself, or the log is at its end.
    Natural,
    /// The program died or was stopped. The test that it was in has crashed, with this message.
    BlamesOpenTest(&'a str),
    /// The program died or was stopped. The test that it was in gets no verdict.
    BlamesNoTest,
}

/// Reads the two streams of one start of a program, or one saved log.
pub(crate) struct Reader<'a> {
    stdout: LineSplitter,
    stderr: LineSplitter,
    router: LineRouter<'a>,
}

impl<'a> Reader<'a> {
    /// `on_verdict` hears of each test as soon as its verdict is known.
    pub(crate) fn new(
        options: ReaderOptions<'a>,
        on_verdict: &'a mut dyn FnMut(&ParsedVerdict<'_>),
    ) -> Self {
        let mut collector = Collector::new(on_verdict);
        collector.drops_timings = options.drops_timings;
        collector.ended_by_itself = !options.is_saved_log;
        collector.metric_rules = options.metrics;
        collector.request = options.backend.cloned().unwrap_or_default();

        let parsing = match options.format {
            Some(format) => Parsing::given(format),
            None if options.is_saved_log => Parsing::detecting(),
            None => Parsing::Off,
        };
        let stdout = if options.is_saved_log {
            LineSplitter::for_saved_log()
        } else {
            LineSplitter::default()
        };
        Self {
            stdout,
            stderr: LineSplitter::default(),
            router: LineRouter::new(parsing, options.symptoms, collector),
        }
    }

    /// Takes the next bytes of a stream, which may start and stop anywhere in a line.
    pub(crate) fn feed(&mut self, stream: Stream, bytes: &[u8]) {
        if stream == Stream::Stderr {
            let router = &mut self.router;
            self.stderr.push(bytes, |piece| router.read_stderr(piece));
        } else if self.wants(stream) {
            self.feed_stdout(bytes);
        }
    }

    /// Whether anything in `stream` can change the result.
    pub(crate) fn wants(&self, stream: Stream) -> bool {
        stream == Stream::Stderr || self.router.wants_stdout()
    }

    fn feed_stdout(&mut self, mut bytes: &[u8]) {
        let router = &mut self.router;
        if let Some((before, lines, after)) = self.stdout.split_at_plain_lines(bytes) {
            self.stdout.push(before, |piece| router.read_stdout(piece));
            router.read_plain_stdout(lines);
            bytes = after;
        }
        self.stdout.push(bytes, |piece| router.read_stdout(piece));
    }

    /// Returns all that was found in output that came to its natural end.
    pub(crate) fn finish(self) -> Reading {
        self.finish_at(OutputEnd::Natural)
    }

    /// Returns all that was found in output that ended as `end` says.
    pub(crate) fn finish_at(mut self, end: OutputEnd<'_>) -> Reading {
        let mut router = self.router;
        let is_natural = end == OutputEnd::Natural;
        let is_mid_line = self.stdout.is_mid_line();
        router.collector.ended_by_itself &= is_natural;
        router.collector.ends_with_line_break = is_natural && !is_mid_line;

        // A line that the program's death cut short gives no number: half a number is a wrong one.
        if is_natural || !self.stderr.is_mid_line() {
            self.stderr.flush(|piece| router.read_stderr(piece));
        } else {
            self.stderr.flush(|piece| router.read_stderr_message(piece));
        }
        if is_natural || !is_mid_line {
            self.stdout.flush(|piece| router.read_stdout(piece));
        }

        let crash_message = match end {
            OutputEnd::BlamesOpenTest(message) => Some(message),
            OutputEnd::Natural | OutputEnd::BlamesNoTest => None,
        };
        router.finish(crash_message)
    }
}
