//! Shows the events of builds and runs: bars on a terminal, a few plain lines in a pipe.

use super::live::LiveOutput;
use super::{layout, output};
use crate::event::{Event, LogPosition, Standing, Stream};
use crate::plan::Repetitions;
use crate::present::view;
use crate::record::{Counts, Repetition};
use crate::support::files;
use crate::support::text::{count, printable};
use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::{Duration, Instant};

/// Drawing takes CPU time from the benchmark, so it is rare.
const TICK_INTERVAL: Duration = Duration::from_secs(2);
const MAX_REDRAWS_PER_SECOND: u8 = 4;
/// Without bars, a sign of life comes about this often.
const LINE_INTERVAL: Duration = Duration::from_secs(30);
/// Without bars, each repetition gets a line if there are no more than these.
const MAX_LISTED_REPETITIONS: usize = 20;
/// Fewer steps or tests than these say too little about the time that is left.
const MIN_DONE_FOR_ESTIMATE: u64 = 3;

const PLANNING_BAR: &str = "{spinner} {elapsed} working out what to build";
const UNCOUNTED_BUILD_BAR: &str = "{spinner} {elapsed} building";
const BUILD_BAR: &str = "{elapsed:>4} [{bar:30}] {pos}/{len} steps, {msg}";
const REPETITION_BAR: &str = "{elapsed:>4} repetition {prefix} {msg}";
const STANDING_BAR: &str = "{elapsed:>4} {wide_msg}";
const TESTS_BAR: &str = "{elapsed:>4} [{bar:12}] {pos}/{len} tests, {wide_msg}";

/// What has been shown of the work so far.
pub(crate) struct Progress {
    is_quiet: bool,
    is_json: bool,
    /// Whether the program's output is passed on.
    is_output_live: Cell<bool>,
    is_in_parts: Cell<bool>,
    live_output: RefCell<Option<LiveOutput>>,
    bar: RefCell<Option<ProgressBar>>,
    /// With a bar of tests: how many had a verdict before this run.
    tests_done_earlier: Cell<Option<u64>>,
    last_line_at: Cell<Instant>,
    /// Without bars, a comparison gets a line whenever its blocks have doubled.
    blocks_at_last_line: Cell<usize>,
    repetition: RefCell<CurrentRepetition>,
    /// The notes and warnings so far, since several runs may give the same one.
    remarks: RefCell<HashSet<String>>,
}

/// The repetition that is running.
#[derive(Default)]
struct CurrentRepetition {
    /// Such as `2 of 5 on debug`.
    label: String,
    /// Whether the repetitions are few enough for this one to get a line where no bars are drawn.
    is_one_of_few: bool,
}

impl CurrentRepetition {
    /// `wanted` is `None` while the number of repetitions is open.
    fn new(number: usize, wanted: Option<usize>, variant: Option<&str>) -> Self {
        let mut label = number.to_string();
        if let Some(wanted) = wanted {
            label += &format!(" of {wanted}");
        }
        if let Some(variant) = variant {
            label += &format!(" on {}", printable(variant));
        }
        let is_one_of_few = match wanted {
            Some(wanted) => (2..=MAX_LISTED_REPETITIONS).contains(&wanted),
            // From the first look on, a comparison has lines of its own.
            None if variant.is_some() => number <= Repetitions::DEFAULT_COUNT,
            None => number <= MAX_LISTED_REPETITIONS,
        };
        Self {
            label,
            is_one_of_few,
        }
    }
}

impl Progress {
    pub(super) fn new(is_quiet: bool, is_json: bool) -> Self {
        Self {
            is_quiet,
            is_json,
            is_output_live: Cell::new(false),
            is_in_parts: Cell::new(false),
            live_output: RefCell::default(),
            bar: RefCell::default(),
            tests_done_earlier: Cell::new(None),
            last_line_at: Cell::new(Instant::now()),
            blocks_at_last_line: Cell::new(0),
            repetition: RefCell::default(),
            remarks: RefCell::default(),
        }
    }

    pub(super) fn draws_bars(&self) -> bool {
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        !self.is_quiet && io::stderr().is_terminal() && !is_dumb
    }

    pub(super) fn make_output_live(&self) {
        self.is_output_live.set(true);
    }

    /// Takes the bar away.
    pub(super) fn clear(&self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
        self.tests_done_earlier.set(None);
    }

    /// Waits until the rest of the program's output is written, and then takes the bar away.
    /// Returns `false` if it gave up waiting, after a signal.
    pub(super) fn finish(&self) -> bool {
        let is_all_taken = self.live_output.take().is_none_or(LiveOutput::finish);
        if is_all_taken {
            self.clear();
        }
        is_all_taken
    }

    /// Announces one of many experiments, whose repetitions are too many to get a line each.
    pub(super) fn begin_part(&self, line: &str) {
        self.is_in_parts.set(true);
        self.say(line);
    }

    /// A line of progress, which `--quiet` leaves out.
    pub(super) fn say(&self, line: &str) {
        if !self.is_quiet {
            self.last_line_at.set(Instant::now());
            self.above_bar(|| output::message(line));
        }
    }

    #[expect(
        clippy::needless_pass_by_value,
        reason = "events are handed over by value"
    )]
    pub(crate) fn show(&self, event: Event<'_>) {
        match event {
            Event::Warning(text) => self.remark_once(text, output::warning),
            Event::Output {
                stream,
                bytes,
                kept,
            } => self.pass_on(stream, bytes, kept),
            _ if self.is_quiet => {}
            Event::Note(text) => self.remark_once(text, output::note),
            Event::BuildStarted {
                name,
                reason,
                jobs,
                log,
            } => self.build_started(name, reason, jobs, log),
            Event::BuildProgress { done, total } => self.build_advanced(done, total),
            Event::BuildEnded { seconds, succeeded } => {
                self.clear();
                if succeeded {
                    self.say(&format!("Built in {}", layout::duration(seconds)));
                }
            }
            Event::RepetitionStarted {
                number,
                wanted,
                variant,
            } => self.repetition_started(CurrentRepetition::new(number, wanted, variant)),
            Event::Undecided(standing) => self.block_ended(standing),
            Event::TestsPlanned { done, left } => {
                self.start_bar(TESTS_BAR, Some(done + left));
                self.tests_done_earlier.set(Some(done));
            }
            Event::Tested { counts } => self.tests_advanced(counts),
            Event::RepetitionEnded { number, repetition } => {
                self.repetition_ended(number, repetition);
            }
        }
    }

    fn remark_once(&self, text: &str, print: fn(&str)) {
        let is_new = self.remarks.borrow_mut().insert(text.into());
        if is_new {
            self.above_bar(|| print(text));
        }
    }

    fn pass_on(&self, stream: Stream, bytes: &[u8], kept: Option<&LogPosition>) {
        if !self.is_output_live.get() {
            return;
        }
        let mut live_output = self.live_output.borrow_mut();
        let live_output = live_output.get_or_insert_with(|| LiveOutput::start(self.is_json));
        live_output.push(stream, bytes, kept, self.bar.borrow().clone());
    }

    fn build_started(&self, name: &str, reason: &str, jobs: usize, log: &Path) {
        self.say(&format!(
            "Building {name} with {} ({reason}); the log is {}",
            count(jobs, "job"),
            files::shown(log)
        ));
        self.start_bar(PLANNING_BAR, None);
    }

    fn build_advanced(&self, done: u64, total: Option<u64>) {
        let total = total.unwrap_or_default();
        // A build reports 0 steps done as it starts. A total of 0 means that none were counted.
        match (done, total) {
            (0, 0) => self.start_bar(UNCOUNTED_BUILD_BAR, None),
            (0, _) => self.start_bar(BUILD_BAR, Some(total)),
            _ => {}
        }

        if let Some(bar) = &*self.bar.borrow() {
            // A build may take more steps than were counted.
            let total = total.max(done);
            bar.set_length(total);
            bar.set_message(time_left(bar, done, total - done));
            bar.set_position(done);
        } else if self.is_line_due() {
            self.say(&format!("  {} done", count(done, "step")));
        }
    }

    fn repetition_started(&self, repetition: CurrentRepetition) {
        if self.bar.borrow().is_none() && !self.is_output_live.get() {
            self.start_bar(REPETITION_BAR, None);
        }
        if let Some(bar) = &*self.bar.borrow() {
            bar.set_prefix(repetition.label.clone());
        }
        self.repetition.replace(repetition);
    }

    fn tests_advanced(&self, counts: &Counts) {
        if counts.ran() == 0 {
            return;
        }
        let summary = || view::run::counts(counts);
        match (&*self.bar.borrow(), self.tests_done_earlier.get()) {
            (Some(tests_bar), Some(done_earlier)) => {
                let done = counts.total();
                let left = tests_bar.length().unwrap_or_default().saturating_sub(done);
                let estimate = time_left(tests_bar, done.saturating_sub(done_earlier), left);
                tests_bar.set_message(format!("{estimate}; {}", summary()));
                tests_bar.set_position(done);
            }
            (Some(repetition_bar), None) if counts.ran() > 1 => {
                repetition_bar.set_message(summary());
            }
            (None, _) if !self.is_output_live.get() && self.is_line_due() => {
                self.say(&format!("  {}", summary()));
            }
            _ => {}
        }
    }

    fn repetition_ended(&self, number: usize, repetition: &Repetition) {
        let current = self.repetition.take();
        if repetition.throttled {
            let reasons = repetition.throttle_reasons.join("; ");
            self.say(&format!("Repetition {number} was throttled: {reasons}"));
            return;
        }
        let is_listed = current.is_one_of_few && !self.is_in_parts.get();
        let deserves_line = is_listed || (number > 1 && self.is_line_due());
        if deserves_line && !self.draws_bars() {
            self.say(&format!(
                "Repetition {}: {} in {}",
                current.label,
                repetition.status.word(),
                layout::duration(repetition.wall_s.unwrap_or_default())
            ));
        }
    }

    /// From here on the bar shows the interval, which matters more than whose turn it is.
    fn block_ended(&self, standing: &Standing) {
        let interval = view::comparison::interval_in_words(standing.interval, standing.better);
        let variant = printable(&standing.variant);
        let blocks = standing.blocks;
        let has_doubled = blocks >= 2 * self.blocks_at_last_line.get();
        if let Some(bar) = &*self.bar.borrow() {
            if let Ok(style) = ProgressStyle::with_template(STANDING_BAR) {
                bar.set_style(style);
            }
            bar.set_message(format!("{blocks} blocks: {interval} for {variant}"));
        } else if (has_doubled && !self.is_in_parts.get()) || self.is_line_due() {
            self.blocks_at_last_line.set(blocks);
            self.say(&format!("After {blocks} blocks, {variant} is {interval}"));
        }
    }

    fn is_line_due(&self) -> bool {
        self.last_line_at.get().elapsed() > LINE_INTERVAL
    }

    /// Replaces the bar. Where no bars are drawn, there is then none.
    fn start_bar(&self, template: &str, length: Option<u64>) {
        self.clear();
        if !self.draws_bars() {
            return;
        }
        let Ok(style) = ProgressStyle::with_template(template) else {
            return;
        };
        let target = ProgressDrawTarget::stderr_with_hz(MAX_REDRAWS_PER_SECOND);
        let bar = ProgressBar::with_draw_target(length, target);
        bar.set_style(style.progress_chars("=> ").tick_chars(r"|/-\ "));
        bar.enable_steady_tick(TICK_INTERVAL);
        self.bar.replace(Some(bar));
    }

    fn above_bar(&self, print: impl FnOnce()) {
        match &*self.bar.borrow() {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

/// Such as `about 3 minutes left`. Work comes in bursts, so the estimate uses the mean rate since
/// the bar began, which is steadier than a recent rate.
fn time_left(bar: &ProgressBar, done: u64, left: u64) -> String {
    if done < MIN_DONE_FOR_ESTIMATE {
        return "time left unknown".into();
    }
    let estimate = bar.elapsed().mul_f64(left as f64 / done as f64);
    format!("about {} left", HumanDuration(estimate))
}
