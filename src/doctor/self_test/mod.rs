//! `doctor --self-test`: shows on the board itself that its clocks follow a pin, and come back.
//!
//! A first trial pins every clock at its highest step and times each one's `work`. Then each kind of
//! clock in turn goes to its lowest step, while the others stay high, and its work is timed again.

mod finding;
mod restoring;
mod sensors;
mod speed;
mod victim;
mod work;

pub(crate) use finding::{Finding, SelfTest};

use crate::board::guardian::PasswordPrompt;
use crate::board::trial::{self, BoardSettings, Trial};
use crate::board::{Board, Observation, Sensors, hold};
use crate::event::{Event, Events};
use crate::process::lock::{Access, WhenBusy};
use crate::process::{Watchdog, signals};
use crate::record::{ClockKind, Clocks};
use crate::support::error::Result;
use indexmap::{IndexMap, IndexSet};
use restoring::Original;
use std::sync::Arc;
use work::{Times, Worker};

/// How many more times the memory is timed at both steps. Its speed-up has no figure to match, so
/// only repeating tells it from noise.
const MEMORY_RETRIALS: usize = 2;

/// `opencl_library` names the GPU's driver, if it is not the usual one.
pub(crate) fn self_test(
    board: &Board,
    opencl_library: Option<&str>,
    prompt: PasswordPrompt,
    events: Events<'_>,
) -> Result<SelfTest> {
    signals::catch()?;
    let watchdog = Watchdog::start()?;
    let sensors = Sensors::of(board);
    let board_lock = board.acquire(Access::Exclusive, WhenBusy::Wait, events)?;
    // What a killed run left is not the state to come back to.
    hold::recover(board, prompt, events)?;
    let settings = BoardSettings::of(board);

    let mut tester = Tester {
        board,
        sensors: &sensors,
        prompt,
        worker: Worker::new(opencl_library, &watchdog),
        observations: Vec::new(),
        warnings: IndexSet::new(),
    };
    events(Event::Note("timing the highest steps"));
    let mut highest = tester.trial(None, &ClockKind::ALL, events)?;
    let mut lowest = IndexMap::new();
    for kind in ClockKind::ALL {
        let mut domains = highest.clocks.domains.iter();
        if domains.any(|domain| domain.kind == kind && domain.pinned) {
            let note = format!("timing the lowest {} step", kind.word());
            events(Event::Note(&note));
            lowest.insert(kind, tester.trial(Some(kind), &[kind], events)?);
        }
    }
    if let Some(slowed) = lowest.get_mut(&ClockKind::Memory) {
        tester.retry_memory(&mut highest, slowed, events)?;
    }
    for warning in &tester.warnings {
        events(Event::Warning(warning));
    }
    drop(board_lock);

    let mut findings = clock_findings(board, &highest, &lowest);
    events(Event::Note("killing a pinned benchmark"));
    let original = Original {
        settings,
        requests: highest.requests,
    };
    findings.push(restoring::test(board, &original, &highest.clocks, events)?);
    findings.extend(power_mode_finding(&highest.clocks));
    findings.extend(sensors::findings(&sensors, &tester.observations));
    Ok(SelfTest { findings })
}

/// Makes the trials, and gathers what they have in common.
struct Tester<'a> {
    board: &'a Board,
    sensors: &'a Arc<Sensors>,
    prompt: PasswordPrompt,
    worker: Worker<'a>,
    observations: Vec<Observation>,
    warnings: IndexSet<String>,
}

impl Tester<'_> {
    /// Times the memory again, and keeps the times that show the least speed-up.
    fn retry_memory(
        &mut self,
        highest: &mut Trial<Times>,
        lowest: &mut Trial<Times>,
        events: Events<'_>,
    ) -> Result<()> {
        let memory = ClockKind::Memory;
        for _ in 0..MEMORY_RETRIALS {
            merge(highest, self.trial(None, &[memory], events)?, f64::max);
            merge(
                lowest,
                self.trial(Some(memory), &[memory], events)?,
                f64::min,
            );
        }
        Ok(())
    }

    /// Times the work of these `kinds` of clock, with the kind that is `slowed` at its lowest step.
    fn trial(
        &mut self,
        slowed: Option<ClockKind>,
        kinds: &[ClockKind],
        events: Events<'_>,
    ) -> Result<Trial<Times>> {
        let timed_work = |clocks: &Clocks| {
            let work = || {
                kinds
                    .iter()
                    .flat_map(|kind| self.worker.time(*kind, clocks))
                    .collect()
            };
            let (times, observation) = self.sensors.observe_own_work(work);
            self.observations.push(observation);
            times
        };
        let trial = trial::run(self.board, slowed, self.prompt, events, timed_work)?;
        signals::check()?;

        // The password is asked for once at most.
        self.prompt = PasswordPrompt::Forbidden;
        self.warnings.extend(trial.warnings.iter().cloned());
        Ok(trial)
    }
}

/// Adds a `retrial` to `trial`. Of two times for a clock, `choose` gives the one to keep.
fn merge(trial: &mut Trial<Times>, retrial: Trial<Times>, choose: fn(f64, f64) -> f64) {
    trial.departures.extend(retrial.departures);
    for (name, again) in retrial.outcome {
        if let (Some(Ok(seconds)), Ok(again)) = (trial.outcome.get_mut(&name), again) {
            *seconds = choose(*seconds, again);
        }
    }
}

fn clock_findings(
    board: &Board,
    highest: &Trial<Times>,
    lowest: &IndexMap<ClockKind, Trial<Times>>,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    if !board
        .domains
        .iter()
        .any(|domain| domain.kind == ClockKind::Cpu)
    {
        let fix = "virtual machines have none; on a board, load its cpufreq driver";
        findings.push(Finding::untrusted("CPU clocks", "none was found", fix));
    }
    for clock in &highest.clocks.domains {
        let is_offline = board
            .domains
            .iter()
            .any(|domain| domain.name == clock.name && !domain.online);
        findings.push(if is_offline {
            Finding::untested(&clock.name, "it is offline", None)
        } else {
            speed::judge(clock, &highest.outcome, lowest.get(&clock.kind))
        });
    }
    if !board
        .domains
        .iter()
        .any(|domain| domain.kind == ClockKind::Gpu)
    {
        let fix = "if the board has a GPU, describe its files in a board profile";
        findings.push(Finding::untested("GPU clock", "none was found", Some(fix)));
    }

    if !lowest.is_empty() {
        let trials = lowest.values().chain([highest]);
        findings.push(holding_finding(
            trials.flat_map(|trial| &trial.departures).collect(),
        ));
    }
    findings
}

fn holding_finding(departures: IndexSet<&String>) -> Finding {
    const NAME: &str = "holding";
    if departures.is_empty() {
        return Finding::trusted(NAME, "no clock was seen off its pin");
    }
    let lines: Vec<&str> = departures.into_iter().map(String::as_str).collect();
    let fix = "such repetitions are left out. Cool the board, pin a lower step, or stop what else sets the clocks";
    Finding::untrusted(NAME, lines.join("\n"), fix)
}

fn power_mode_finding(clocks: &Clocks) -> Option<Finding> {
    let mode = clocks.power_mode.as_ref()?;
    Some(Finding::trusted(
        "power mode",
        format!("`max` stays within the mode: {}", mode.describe()),
    ))
}
