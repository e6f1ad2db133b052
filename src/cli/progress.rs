//! Shows the executor's events: bars on a terminal, a few plain lines in a pipe.

use super::{output, summary};
use crate::event::{Event, Stream};
use crate::process::signals;
use crate::text;
use indicatif::{ProgressBar, ProgressStyle};
use std::cell::{Cell, RefCell};
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

/// Drawing takes CPU time from the benchmark, so it is rare.
const REDRAW: Duration = Duration::from_millis(500);
const BETWEEN_LINES: Duration = Duration::from_secs(30);

pub struct Progress {
    quiet: bool,
    json: bool,
    /// Whether the program's output is passed on.
    pub live: Cell<bool>,
    bar: RefCell<Option<ProgressBar>>,
    last_line: Cell<Instant>,
    wanted: Cell<usize>,
}

impl Progress {
    pub fn new(quiet: bool, json: bool) -> Self {
        Self { quiet, json, live: false.into(), bar: None.into(), last_line: Instant::now().into(), wanted: 0.into() }
    }

    pub fn draws_bars(&self) -> bool {
        !self.quiet && io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
    }

    pub fn events(&self) -> impl FnMut(Event<'_>) {
        |event: Event<'_>| self.show(event)
    }

    pub fn clear(&self) {
        self.bar.take().inspect(ProgressBar::finish_and_clear);
    }

    fn show(&self, event: Event<'_>) {
        match event {
            Event::Warning(text) => self.above_bar(|| output::warning(text)),
            Event::Output { stream, bytes } if self.live.get() => self.pass_on(stream, bytes),
            _ if self.quiet => {}
            Event::Note(text) => self.above_bar(|| output::note(text)),
            Event::BuildStarted { name, reason, jobs, log } => {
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
            Event::RepetitionStarted { number, wanted } => {
                self.wanted.set(wanted);
                if self.bar.borrow().is_none() && !self.live.get() {
                    self.start_bar("{spinner} {elapsed} repetition {prefix} {wide_msg}", None);
                }
                self.bar.borrow().iter().for_each(|bar| bar.set_prefix(format!("{number} of {wanted}")));
            }
            Event::Tested { counts } if counts.ran() > 1 => {
                self.bar.borrow().iter().for_each(|bar| bar.set_message(summary::counts(counts)))
            }
            Event::RepetitionEnded { number, repetition } => {
                let took = output::duration(repetition.wall_s.unwrap_or_default());
                let is_due = self.wanted.get() <= 20 || self.last_line.get().elapsed() > BETWEEN_LINES;
                if repetition.throttled {
                    self.line(&format!(
                        "Repetition {number} was throttled: {}",
                        repetition.throttle_reasons.join("; ")
                    ));
                } else if is_due && self.wanted.get() > 1 && !self.draws_bars() {
                    self.line(&format!(
                        "Repetition {number} of {}: {} in {took}",
                        self.wanted.get(),
                        repetition.status.word()
                    ));
                }
            }
            Event::Output { .. } | Event::Tested { .. } => {}
        }
    }

    fn build_progress(&self, done: u64, total: Option<u64>) {
        match total.filter(|total| *total > 0) {
            Some(total) if done == 0 => self.start_bar("{elapsed:>4} [{bar:30}] {pos}/{len} steps, {msg}", Some(total)),
            None if done == 0 => self.start_bar("{spinner} {elapsed} building", None),
            _ => {}
        }
        match &*self.bar.borrow() {
            Some(bar) => {
                let total = total.unwrap_or_default().max(done);
                // Steps come in bursts, so the mean over the whole build is steadier than a recent rate.
                let left = (done >= 3).then(|| bar.elapsed().mul_f64((total - done) as f64 / done as f64));
                bar.set_length(total);
                bar.set_message(left.map_or_else(
                    || "time left unknown".into(),
                    |left| format!("about {} left", indicatif::HumanDuration(left)),
                ));
                bar.set_position(done);
            }
            None if self.last_line.get().elapsed() > BETWEEN_LINES => {
                self.line(&format!("  {} done", text::count(done, "step")))
            }
            None => {}
        }
    }

    fn start_bar(&self, template: &str, length: Option<u64>) {
        self.clear();
        if let Some(style) = ProgressStyle::with_template(template).ok().filter(|_| self.draws_bars()) {
            let bar = ProgressBar::with_draw_target(length, indicatif::ProgressDrawTarget::stderr_with_hz(4));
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

    /// With `--json`, stdout holds the one document and nothing else.
    fn pass_on(&self, stream: Stream, bytes: &[u8]) {
        let written = match stream {
            Stream::Stdout if !self.json => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            _ => io::stderr().write_all(bytes),
        };
        if written.is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            signals::request_stop(signal_hook::consts::SIGPIPE);
        }
    }
}
