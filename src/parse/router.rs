//! Sends each line to those who want it: the parser, the metric rules, and the searches for
//! symptoms and for a death.

use super::deaths::{self, DeathWatch};
use super::detection::{self, Detector};
use super::findings::OpenTest;
use super::lines::PlainLines;
use super::regex_metric::RegexMetric;
use super::symptoms::SymptomSearch;
use super::{Collector, Format, LinePiece, ParsedVerdict, Parser, Reading, Symptom};
use crate::record::TestStatus;
use crate::support::text;
use std::collections::VecDeque;
use std::mem;

const STDERR_TAIL_LINES: usize = 5;
const STDERR_TAIL_LINE_BYTES: usize = 300;

/// Who parses stdout.
pub(super) enum Parsing {
    /// Nobody: the program has no format.
    Off,
    /// A saved log has not shown its format yet.
    Detecting(Detector),
    Active(ActiveParser),
}

/// The parser of a known format.
pub(super) struct ActiveParser {
    format: Format,
    parser: Box<dyn Parser>,
    was_detected: bool,
    has_taken_a_line: bool,
}

impl ActiveParser {
    fn new(format: Format, was_detected: bool) -> Self {
        Self {
            format,
            parser: (format.spec().new_parser)(),
            was_detected,
            has_taken_a_line: false,
        }
    }

    /// Whether a suite has begun and not ended, so that a line may be a test's own.
    fn is_amid_tests(&self, collector: &Collector<'_>) -> bool {
        self.has_taken_a_line && !self.format.measures() && !collector.findings.complete
    }
}

impl Parsing {
    pub(super) fn given(format: Format) -> Self {
        Self::Active(ActiveParser::new(format, false))
    }

    pub(super) fn detecting() -> Self {
        Self::Detecting(Detector::new())
    }

    fn detected(format: Format) -> Self {
        Self::Active(ActiveParser::new(format, true))
    }
}

/// Everything that reads lines, and what it has found so far.
pub(super) struct LineRouter<'a> {
    pub collector: Collector<'a>,
    parsing: Parsing,
    /// Whether any line belonged to the format.
    recognised: bool,
    regex_metrics: Vec<RegexMetric<'a>>,
    /// Sees every line, also those that the parser takes.
    fatal_symptoms: SymptomSearch<'a>,
    symptoms: SymptomSearch<'a>,
    deaths: DeathWatch,
    stderr_tail: VecDeque<String>,
}

impl<'a> LineRouter<'a> {
    pub(super) fn new(parsing: Parsing, symptoms: &'a [Symptom], collector: Collector<'a>) -> Self {
        let metric_rules = collector.metric_rules;
        Self {
            collector,
            parsing,
            recognised: false,
            regex_metrics: metric_rules.iter().filter_map(RegexMetric::new).collect(),
            fatal_symptoms: SymptomSearch::for_fatal(symptoms),
            symptoms: SymptomSearch::for_explanations(symptoms),
            deaths: DeathWatch::default(),
            stderr_tail: VecDeque::new(),
        }
    }

    /// Whether anything in stdout can change the result. If not, it need not be cut into lines.
    pub(super) fn wants_stdout(&self) -> bool {
        !matches!(self.parsing, Parsing::Off)
            || !self.regex_metrics.is_empty()
            || self.fatal_symptoms.is_looking()
    }

    pub(super) fn read_stdout(&mut self, piece: LinePiece<'_>) {
        self.fatal_symptoms.read_line(piece.text());
        match piece {
            LinePiece::Start(line) => self.read_stdout_line(line),
            LinePiece::Overflow(text) => self.read_overflow(text),
        }
    }

    /// As [`Self::read_stdout`] for each of the lines. In a flood, one search of them all is much
    /// quicker than a search of each.
    pub(super) fn read_plain_stdout(&mut self, lines: PlainLines<'_>) {
        let lacks_fatal = self.fatal_symptoms.rules_out(lines.text);
        let lacks_others = self.is_format_settled()
            && self.symptoms.rules_out(lines.text)
            && deaths::rules_out(lines.text);
        if lacks_fatal && lacks_others && self.has_no_reader_for(lines.text) {
            return;
        }

        lines.for_each(|line, is_verbatim| {
            if !(lacks_fatal && is_verbatim) {
                self.fatal_symptoms.read_line(line);
            }
            if lacks_others && is_verbatim {
                self.match_metrics(line);
                self.offer_to_parser(line);
            } else {
                self.read_stdout_line(line);
            }
        });
    }

    /// Whether neither a metric nor the parser can find anything in `lines`.
    fn has_no_reader_for(&self, lines: &str) -> bool {
        let is_ignored =
            matches!(&self.parsing, Parsing::Active(active) if active.parser.ignores(lines));
        is_ignored && self.regex_metrics.is_empty()
    }

    /// Whether no line has to be searched for the signs of a format.
    fn is_format_settled(&self) -> bool {
        match &self.parsing {
            Parsing::Off => true,
            Parsing::Detecting(_) => false,
            Parsing::Active(active) => !active.was_detected,
        }
    }

    fn read_stdout_line(&mut self, line: &str) {
        let Parsing::Detecting(detector) = &mut self.parsing else {
            self.match_metrics(line);
            self.parse_line(line);
            return;
        };

        if let Some(format) = detector.read_line(line, &mut self.collector) {
            let backlog = detector.take_backlog();
            self.read_as(format, backlog);
        }
    }

    /// Gives the parser of a format that was detected the lines that it has missed.
    fn read_as(&mut self, format: Format, backlog: VecDeque<String>) {
        self.parsing = Parsing::detected(format);
        self.recognised = true;
        for held_line in backlog {
            self.read_stdout_line(&held_line);
        }
    }

    fn match_metrics(&mut self, line: &str) {
        for metric in &mut self.regex_metrics {
            metric.read_line(line, &mut self.collector);
        }
    }

    /// Returns whether the line belongs to the format.
    fn offer_to_parser(&mut self, line: &str) -> bool {
        let Parsing::Active(active) = &mut self.parsing else {
            return false;
        };
        let is_taken = active.parser.read_line(line, &mut self.collector);
        if is_taken {
            self.recognised = true;
            active.has_taken_a_line = true;
            self.deaths.note_sign_of_life();
        }
        is_taken
    }

    fn parse_line(&mut self, line: &str) {
        if self.offer_to_parser(line) {
            return;
        }
        self.symptoms.read_line(line);
        let Parsing::Active(active) = &self.parsing else {
            return;
        };

        let is_amid_tests = active.is_amid_tests(&self.collector);
        self.deaths.read_line(line, is_amid_tests);
        if active.was_detected
            && let Some(fault) = detection::second_format_in(line, active.format)
        {
            self.collector.fault(fault);
        }
    }

    fn read_overflow(&mut self, text: &str) {
        if !self.regex_metrics.is_empty() {
            let warning = "metrics were searched in only the first 256 KiB of a longer line";
            self.collector.warn(warning);
        }
        match &mut self.parsing {
            Parsing::Off => {}
            Parsing::Detecting(detector) => detector.read_overflow(text),
            Parsing::Active(active) => active.parser.read_overflow(text),
        }
    }

    pub(super) fn read_stderr(&mut self, piece: LinePiece<'_>) {
        if let LinePiece::Start(line) = piece {
            self.match_metrics(line);
        }
        self.read_stderr_message(piece);
    }

    /// Takes a line of stderr, and no number from it.
    pub(super) fn read_stderr_message(&mut self, piece: LinePiece<'_>) {
        self.fatal_symptoms.read_line(piece.text());
        let LinePiece::Start(line) = piece else {
            return;
        };

        self.symptoms.read_line(line);
        if let Parsing::Active(active) = &mut self.parsing {
            active.parser.read_stderr_line(line);
        }
        if line.contains(char::is_alphanumeric) {
            self.keep_in_stderr_tail(line);
        }
    }

    fn keep_in_stderr_tail(&mut self, line: &str) {
        // The oldest line's buffer is used again, so that a flood allocates nothing.
        let mut buffer = if self.stderr_tail.len() == STDERR_TAIL_LINES {
            self.stderr_tail.pop_front().unwrap_or_default()
        } else {
            String::new()
        };
        text::head(line.trim_end(), STDERR_TAIL_LINE_BYTES).clone_into(&mut buffer);
        self.stderr_tail.push_back(buffer);
    }

    /// Returns all that was found. With `crash_message`, the test that the output stopped in is
    /// reported as crashed, with that message.
    pub(super) fn finish(mut self, crash_message: Option<&str>) -> Reading {
        let format = self.finish_parsing();
        self.warn_of_death_on_stderr();
        if let Some(message) = crash_message {
            self.crash_open_test(message);
        }
        for metric in self.regex_metrics {
            metric.finish(&mut self.collector);
        }

        let findings = self.collector.findings;
        // The parser claimed the lines of failed tests, so the symptom search has not seen them.
        for message in &findings.failure_messages {
            for line in message.lines() {
                self.symptoms.read_line(line);
            }
        }

        let mut seen_symptoms = self.fatal_symptoms.finish();
        seen_symptoms.extend(self.symptoms.finish());
        Reading {
            format,
            recognised: self.recognised,
            findings,
            seen_symptoms,
            death: self.deaths.finish(),
            last_errors: self.stderr_tail.into(),
        }
    }

    /// A script may hide its program's death. This is only a warning, since nothing shows when the
    /// line was printed, or whether the process that died was the one that matters.
    fn warn_of_death_on_stderr(&mut self) {
        if self.collector.ended_by_itself
            && let Some(last_line) = self.stderr_tail.back()
            && let Some(death) = deaths::death_in(last_line)
        {
            self.collector.warn(&format!(
                "a process that the program started has died: stderr ends with `{death}`"
            ));
        }
    }

    /// Tells the parser that the output has ended. Returns the format that the output had.
    fn finish_parsing(&mut self) -> Option<Format> {
        if let Parsing::Detecting(detector) = &mut self.parsing
            && let Some(format) = detector.hinted_format
        {
            let backlog = detector.take_backlog();
            self.read_as(format, backlog);
        }

        let format = match mem::replace(&mut self.parsing, Parsing::Off) {
            Parsing::Off => return None,
            Parsing::Detecting(mut detector) => {
                for line in detector.take_backlog() {
                    self.deaths.read_line(&line, false);
                }
                detector.finish_as_plain_json(&mut self.collector);
                None
            }
            Parsing::Active(mut active) => {
                active.parser.finish(&mut self.collector);
                Some(active.format)
            }
        };

        if self.collector.has_json_numbers {
            self.recognised = true;
            return Some(Format::Json);
        }
        format
    }

    fn crash_open_test(&mut self, message: &str) {
        if let Some(OpenTest { name: test, id }) = self.collector.findings.open_test.clone() {
            self.collector.verdict(ParsedVerdict {
                test: &test,
                id,
                status: TestStatus::Crashed,
                message,
            });
        }
    }
}
