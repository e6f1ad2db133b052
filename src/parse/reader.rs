//! Feeds a program's output to its parser, its metric rules and the symptom search.

use super::metric_rules::{self, Matches};
use super::{
    Collector, Findings, Format, Line, Lines, MetricRule, Parser, Symptom, Symptoms, Verdict,
    findings,
};
use crate::event::Stream;
use crate::record::{Code, Diagnosis, TestStatus};
use crate::support::{limits, text};
use std::collections::VecDeque;

/// How much text before the first telling line is kept for the parser.
const LOOK_BACK_BYTES: usize = 1 << 20;
const LAST_ERROR_LINES: usize = 5;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Setup<'a> {
    pub format: Option<Format>,
    /// A saved log: its format is detected unless given, and its two streams may be mixed.
    pub is_saved_log: bool,
    pub drops_timings: bool,
    pub metrics: &'a [MetricRule],
    pub symptoms: &'a [Symptom],
}

#[derive(Debug, Default)]
pub(crate) struct Reading {
    pub format: Option<Format>,
    /// Whether any line belonged to the format.
    pub recognised: bool,
    pub findings: Findings,
    /// Each with whether it is fatal.
    pub symptoms: Vec<(Diagnosis, bool)>,
    pub last_errors: Vec<String>,
}

impl Reading {
    /// Adds what a later start of the same program gave, or a file that it wrote.
    pub(crate) fn absorb(&mut self, later: Self) {
        let (own, mut new) = (&mut self.findings, later.findings);
        own.counts.add(new.counts);
        own.failures.extend(
            new.failures
                .into_iter()
                .take(limits::FAILURES.saturating_sub(own.failures.len())),
        );
        if own.measurements.len() < limits::MEASUREMENTS {
            own.measurements.extend(new.measurements);
        } else if !new.measurements.is_empty() {
            new.warnings.push(findings::only_the_first("20,000"));
        }
        own.facts.extend(new.facts);
        own.device = new.device.or(own.device.take());
        new.warnings
            .retain(|warning| !own.warnings.contains(warning));
        own.warnings.extend(new.warnings);
        own.faults.extend(new.faults);
        own.faults.dedup_by(|a, b| a.code == b.code);
        (own.complete, own.aborts_to_fail, own.open_test) =
            (new.complete, new.aborts_to_fail, new.open_test);
        for symptom in later.symptoms {
            if !self
                .symptoms
                .iter()
                .any(|(known, _)| known.code == symptom.0.code)
            {
                self.symptoms.push(symptom);
            }
        }
        (self.format, self.recognised) = (later.format, self.recognised || later.recognised);
        if !later.last_errors.is_empty() {
            self.last_errors = later.last_errors;
        }
    }
}

pub(crate) struct Reader<'a> {
    stdout: Lines,
    stderr: Lines,
    consumers: Consumers<'a>,
}

struct Consumers<'a> {
    format: Option<Format>,
    parser: Option<Box<dyn Parser>>,
    /// Lines that wait for the format to show, and their size.
    undetected: Option<(VecDeque<String>, usize)>,
    /// Reads along meanwhile, in case the text is plain JSON.
    fallback: Box<dyn Parser>,
    is_detected: bool,
    rules: &'a [MetricRule],
    recognised: bool,
    metrics: Vec<Matches<'a>>,
    symptoms: Symptoms<'a>,
    last_errors: VecDeque<String>,
    out: Collector<'a>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(setup: Setup<'a>, on_verdict: &'a mut dyn FnMut(&Verdict<'_>)) -> Self {
        let (mut stdout, mut out) = (Lines::default(), Collector::new(on_verdict));
        (
            stdout.strips_timestamps,
            out.drops_timings,
            out.ended_by_itself,
        ) = (setup.is_saved_log, setup.drops_timings, !setup.is_saved_log);
        let consumers = Consumers {
            format: setup.format,
            parser: setup.format.map(Format::parser),
            undetected: (setup.is_saved_log && setup.format.is_none()).then(Default::default),
            fallback: Box::new(super::json::Json::guess()),
            is_detected: setup.is_saved_log && setup.format.is_none(),
            rules: setup.metrics,
            recognised: false,
            metrics: setup.metrics.iter().filter_map(Matches::new).collect(),
            symptoms: Symptoms::new(setup.symptoms),
            last_errors: VecDeque::new(),
            out,
        };
        Self {
            stdout,
            stderr: Lines::default(),
            consumers,
        }
    }

    pub(crate) fn feed(&mut self, stream: Stream, bytes: &[u8]) {
        let consumers = &mut self.consumers;
        if stream == Stream::Stderr {
            self.stderr.push(bytes, |line| consumers.error(line));
        } else if consumers.parser.is_some()
            || consumers.undetected.is_some()
            || !consumers.metrics.is_empty()
        {
            self.stdout.push(bytes, |line| consumers.output(line));
        }
    }

    pub(crate) fn finish(self) -> Reading {
        self.finish_after(None)
    }

    /// `death` is how the process ended, if it did not exit by itself: the test it was in takes
    /// the blame, unless the text is empty.
    pub(crate) fn finish_after(mut self, death: Option<&str>) -> Reading {
        let mut consumers = self.consumers;
        self.stderr.flush(|line| consumers.error(line));
        consumers.out.ended_by_itself &= death.is_none();
        consumers.out.ends_with_line_break = death.is_none() && !self.stdout.is_mid_line();
        // A number that was cut in two would be a wrong number.
        if death.is_some() && self.stdout.is_mid_line() {
            self.stdout = Lines::default();
        }
        self.stdout.flush(|line| consumers.output(line));
        let Consumers {
            mut format,
            parser,
            undetected,
            fallback,
            rules,
            mut recognised,
            metrics,
            mut symptoms,
            last_errors,
            mut out,
            ..
        } = consumers;
        if let Some(mut parser) = parser.or(undetected.as_ref().map(|_| fallback)) {
            parser.finish(&mut out);
        }
        if (undetected.is_some() || format == Some(Format::Json))
            && !out.findings.measurements.is_empty()
        {
            (format, recognised) = (Some(Format::Json), true);
            metric_rules::pick_from_json(rules, &mut out.findings.measurements);
        }
        if let Some((message, (test, id))) = death
            .filter(|death| !death.is_empty())
            .zip(out.findings.open_test.clone())
        {
            out.verdict(Verdict {
                test: &test,
                id,
                status: TestStatus::Crashed,
                message,
            });
        }
        metrics
            .into_iter()
            .for_each(|matches| matches.finish(&mut out));
        out.findings
            .failures
            .iter()
            .flat_map(|failure| failure.message.lines())
            .for_each(|line| symptoms.line(line));
        Reading {
            format,
            recognised,
            findings: out.findings,
            symptoms: symptoms.seen,
            last_errors: last_errors.into(),
        }
    }
}

impl Consumers<'_> {
    fn output(&mut self, line: Line<'_>) {
        match (line, &mut self.parser) {
            (Line::Start(line), _) if self.undetected.is_some() => self.detect(line),
            (Line::Start(line), parser) => {
                self.metrics
                    .iter_mut()
                    .for_each(|matches| matches.line(line, &mut self.out));
                match parser
                    .as_mut()
                    .map(|parser| parser.line(line, &mut self.out))
                {
                    Some(true) => self.recognised = true,
                    Some(false) => self.foreign(line),
                    None => {}
                }
            }
            (Line::Overflow(piece), parser) => {
                if !self.metrics.is_empty() {
                    self.out
                        .warn("metrics were searched in only the first 256 KiB of a longer line");
                }
                parser
                    .as_mut()
                    .or(self.undetected.as_ref().map(|_| &mut self.fallback))
                    .into_iter()
                    .for_each(|parser| parser.overflow(piece));
            }
        }
    }

    /// A line that the parser did not know. If it shows another format, the log holds verdicts that nobody reads.
    fn foreign(&mut self, line: &str) {
        self.symptoms.line(line);
        let Some(own) = self.format.filter(|_| self.is_detected) else {
            return;
        };
        let is_related = |other: &Format| {
            other.word().starts_with(&own.word()) || own.word().starts_with(&other.word())
        };
        if let Some(other) = Format::ALL
            .into_iter()
            .find(|other| other.is_shown_by(line) && !is_related(other))
        {
            let cause = format!(
                "the log also holds {} output, which was not read",
                other.word()
            );
            self.out.fault(Diagnosis::new(
                Code::MixedFormats,
                cause,
                "split the file, or read one part at a time with --format",
            ));
        }
    }

    fn detect(&mut self, line: &str) {
        let Some((mut waiting, mut size)) = self.undetected.take() else {
            return;
        };
        self.fallback.line(line, &mut self.out);
        waiting.push_back(line.into());
        size += line.len() + size_of::<String>();
        self.format = Format::ALL
            .into_iter()
            .find(|format| format.is_shown_by(line));
        if let Some(format) = self.format {
            (self.parser, self.recognised) = (Some(format.parser()), true);
            return waiting
                .iter()
                .for_each(|line| self.output(Line::Start(line)));
        }
        while size > LOOK_BACK_BYTES {
            size -= waiting
                .pop_front()
                .map_or(size, |line| line.len() + size_of::<String>());
        }
        self.undetected = Some((waiting, size));
    }

    fn error(&mut self, line: Line<'_>) {
        let Line::Start(line) = line else { return };
        self.metrics
            .iter_mut()
            .for_each(|matches| matches.line(line, &mut self.out));
        self.symptoms.line(line);
        self.parser
            .iter_mut()
            .for_each(|parser| parser.error_line(line));
        if line.contains(char::is_alphanumeric) {
            let mut slot = if self.last_errors.len() == LAST_ERROR_LINES {
                self.last_errors.pop_front()
            } else {
                None
            }
            .unwrap_or_default();
            text::head(line.trim_end(), 300).clone_into(&mut slot);
            self.last_errors.push_back(slot);
        }
    }
}
