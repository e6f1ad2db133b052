//! Shows the executor's events: bars on a terminal, a few plain lines in a pipe.

use super::live::Live;
use super::output;
use crate::event::Event;
use crate::present::view;
use crate::record::Counts;
use crate::support::text;
use indicatif::{ProgressBar, ProgressStyle};
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

/// Drawing takes CPU time from the benchmark, so it is rare.
const REDRAW: Duration = Duration::from_secs(2);
const BETWEEN_LINES: Duration = Duration::from_secs(30);

pub(crate) struct Progress {
    quiet: bool,
    json: bool,
    /// Whether the program's output is passed on.
    pub live: Cell<bool>,
    bar: RefCell<Option<ProgressBar>>,
    last_line: Cell<Instant>,
    /// Such as `2 of 5`, and whether each repetition is worth a line.
    repetition: RefCell<(String, bool)>,
    /// Several runs may give one warning or note.
    said: RefCell<HashSet<String>>,
    /// The tests that were done before this run, when there is a bar of tests.
    tests_before: Cell<Option<u64>>,
    output: RefCell<Option<Live>>,
}

impl Progress {
    pub(crate) fn new(quiet: bool, json: bool) -> Self {
        Self {
            quiet,
            json,
            live: false.into(),
            bar: None.into(),
            last_line: Instant::now().into(),
            repetition: RefCell::default(),
            said: RefCell::default(),
            tests_before: None.into(),
            output: None.into(),
        }
    }

    pub(crate) fn draws_bars(&self) -> bool {
        !self.quiet
            && io::stderr().is_terminal()
            && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
    }

    pub(crate) fn events(&self) -> impl FnMut(Event<'_>) {
        |event: Event<'_>| self.show(event)
    }

    pub(crate) fn clear(&self) {
        self.bar.take().inspect(ProgressBar::finish_and_clear);
        self.tests_before.set(None);
    }

    /// Lets the reader take the rest of the program's output. Returns whether it did.
    pub(crate) fn finish(&self) -> bool {
        let is_taken = self.output.take().is_none_or(Live::finish);
        if is_taken {
            self.clear();
        }
        is_taken
    }

    pub(crate) fn say(&self, text: &str) {
        if !self.quiet {
            self.line(text);
        }
    }

    fn show(&self, event: Event<'_>) {
        match event {
            Event::Warning(text) | Event::Note(text)
                if !self.said.borrow_mut().insert(text.into()) => {}
            Event::Warning(text) => self.above_bar(|| output::warning(text)),
            Event::Output {
                stream,
                bytes,
                kept,
            } if self.live.get() => {
                self.output
                    .borrow_mut()
                    .get_or_insert_with(|| Live::start(self.json))
                    .push(stream, bytes, kept, self.bar.borrow().clone());
            }
            _ if self.quiet => {}
            Event::Note(text) => self.above_bar(|| output::note(text)),
            Event::BuildStarted {
                name,
                reason,
                jobs,
                log,
            } => {
                self.line(&format!(
                    "Building {name} with {} ({reason}); the log is {}",
                    text::count(jobs, "job"),
                    output::path(log)
                ));
                self.start_bar("{spinner} {elapsed} working out what to build", None);
            }
            Event::BuildProgress { done, total } => self.build_progress(done, total),
            Event::BuildEnded { seconds, succeeded } => {
                self.clear();
                if succeeded {
                    self.line(&format!("Built in {}", output::duration(seconds)));
                }
            }
            Event::RepetitionStarted {
                number,
                wanted,
                instance,
            } => {
                let place = [
                    Some(number.to_string()),
                    wanted.map(|wanted| format!("of {wanted}")),
                    instance.map(|name| format!("on {name}")),
                ];
                let place = place.into_iter().flatten().collect::<Vec<_>>().join(" ");
                self.repetition.replace((
                    place.clone(),
                    (2..=20).contains(&wanted.unwrap_or(number.max(2))),
                ));
                if self.bar.borrow().is_none() && !self.live.get() {
                    self.start_bar("{elapsed:>4} repetition {prefix} {msg}", None);
                }
                self.bar
                    .borrow()
                    .iter()
                    .for_each(|bar| bar.set_prefix(place.clone()));
            }
            Event::TestsPlanned { done, left } => {
                self.start_bar(
                    "{elapsed:>4} [{bar:12}] {pos}/{len} tests, {wide_msg}",
                    Some(done + left),
                );
                self.tests_before.set(Some(done));
            }
            Event::Tested { counts } if counts.ran() > 0 => self.test_progress(counts),
            Event::RepetitionEnded { number, repetition } => {
                let took = output::duration(repetition.wall_s.unwrap_or_default());
                let (place, is_one_of_few) = self.repetition.take();
                let is_due =
                    is_one_of_few || (number > 1 && self.last_line.get().elapsed() > BETWEEN_LINES);
                if repetition.throttled {
                    self.line(&format!(
                        "Repetition {number} was throttled: {}",
                        repetition.throttle_reasons.join("; ")
                    ));
                } else if is_due && !self.draws_bars() {
                    self.line(&format!(
                        "Repetition {place}: {} in {took}",
                        repetition.status.word()
                    ));
                }
            }
            Event::Output { .. } | Event::Tested { .. } => {}
        }
    }

    fn build_progress(&self, done: u64, total: Option<u64>) {
        match total.filter(|total| *total > 0) {
            Some(total) if done == 0 => self.start_bar(
                "{elapsed:>4} [{bar:30}] {pos}/{len} steps, {msg}",
                Some(total),
            ),
            None if done == 0 => self.start_bar("{spinner} {elapsed} building", None),
            _ => {}
        }
        match &*self.bar.borrow() {
            Some(bar) => {
                let total = total.unwrap_or_default().max(done);
                bar.set_length(total);
                bar.set_message(time_left(bar, done, total - done));
                bar.set_position(done);
            }
            None if self.last_line.get().elapsed() > BETWEEN_LINES => {
                self.line(&format!("  {} done", text::count(done, "step")));
            }
            None => {}
        }
    }

    fn test_progress(&self, counts: &Counts) {
        match (&*self.bar.borrow(), self.tests_before.get()) {
            (Some(bar), Some(before)) => {
                let left = time_left(
                    bar,
                    counts.total().saturating_sub(before),
                    bar.length()
                        .unwrap_or_default()
                        .saturating_sub(counts.total()),
                );
                bar.set_message(format!("{left}; {}", view::run::counts(counts)));
                bar.set_position(counts.total());
            }
            (Some(bar), None) if counts.ran() > 1 => bar.set_message(view::run::counts(counts)),
            (None, _) if !self.live.get() && self.last_line.get().elapsed() > BETWEEN_LINES => {
                self.line(&format!("  {}", view::run::counts(counts)));
            }
            _ => {}
        }
    }

    fn start_bar(&self, template: &str, length: Option<u64>) {
        self.clear();
        if let Some(style) = ProgressStyle::with_template(template)
            .ok()
            .filter(|_| self.draws_bars())
        {
            let bar = ProgressBar::with_draw_target(
                length,
                indicatif::ProgressDrawTarget::stderr_with_hz(4),
            );
            bar.set_style(style.progress_chars("=> ").tick_chars(r"|/-\ "));
            bar.enable_steady_tick(REDRAW);
            self.bar.replace(Some(bar));
        }
    }

    fn above_bar(&self, print: impl FnOnce()) {
        match &*self.bar.borrow() {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    fn line(&self, text: &str) {
        self.last_line.set(Instant::now());
        self.above_bar(|| output::message(text));
    }
}

/// Work comes in bursts, so the mean over all of it is steadier than a recent rate.
fn time_left(bar: &ProgressBar, done: u64, left: u64) -> String {
    let estimate = (done >= 3).then(|| bar.elapsed().mul_f64(left as f64 / done as f64));
    estimate.map_or_else(
        || "time left unknown".into(),
        |time| format!("about {} left", indicatif::HumanDuration(time)),
    )
}
