//! Sets the board's conditions around the repetitions: pins its clocks, lets it cool, and restores
//! it.

use super::cooldown;
use crate::board::guardian::PasswordPrompt;
use crate::board::{
    Board, ClockRequest, ClockSession, Domain, PinReport, Sensors, SessionOptions, WatchEnd,
    power_mode,
};
use crate::event::Events;
use crate::plan::{Benchmark, Plan};
use crate::process::signals;
use crate::record::{Clocks, DomainRecord};
use crate::support::error::{Error, Result};
use std::mem;
use std::sync::Arc;
use std::time::Duration;

/// The clocks and heat that all the variants of a run share. Dropping it restores the clocks.
pub(super) struct Conditions<'a> {
    board: &'a Board,
    sensors: &'a Arc<Sensors>,
    /// `None` for a plain run, which leaves the board alone.
    control: Option<Control<'a>>,
    clocks: Clocks,
}

/// A benchmark's hold on the board.
struct Control<'a> {
    benchmark: &'a Benchmark,
    session: ClockSession<'a>,
    /// Whether the board cooled before pinning, so that the first repetition need not wait again.
    has_just_cooled: bool,
    /// What the session has pinned, or is about to.
    request: &'a ClockRequest,
    /// The other requests that have had a turn, each with the record of its last.
    earlier_turns: Vec<(&'a ClockRequest, Clocks)>,
    /// Why the clocks did not come back between two turns.
    failed_restore: Option<Error>,
}

impl<'a> Conditions<'a> {
    /// Checks what the benchmark asks for and gets the rights, without changing anything.
    pub(super) fn prepare(
        benchmark: Option<&'a Benchmark>,
        plans: &'a [Plan],
        board: &'a Board,
        sensors: &'a Arc<Sensors>,
        prompt: PasswordPrompt,
    ) -> Result<Self> {
        let mut control = None;
        if let Some(benchmark) = benchmark {
            if benchmark.cooldown.is_some() {
                cooldown::check_possible(board, sensors)?;
            }
            let uses_gpu = plans.iter().any(|plan| plan.launch.uses_opencl());
            let options = SessionOptions {
                uses_gpu,
                prompt,
                tolerates_refusals: false,
            };
            let request = &benchmark.clocks;
            let mut others: Vec<&ClockRequest> = plans.iter().filter_map(request_of).collect();
            others.retain(|other| *other != request);
            control = Some(Control {
                benchmark,
                session: ClockSession::open_with_alternatives(board, request, &others, options)?,
                has_just_cooled: false,
                request,
                earlier_turns: Vec::new(),
                failed_restore: None,
            });
        }
        Ok(Self {
            board,
            sensors,
            control,
            clocks: Clocks::default(),
        })
    }

    pub(super) fn sensors(&self) -> &'a Arc<Sensors> {
        self.sensors
    }

    /// What the plan's result says of the clocks, as of their last change.
    pub(super) fn clocks_of(&self, plan: &Plan) -> &Clocks {
        let mut turns = self.control.iter().flat_map(|held| &held.earlier_turns);
        let earlier = turns.find(|(request, _)| Some(*request) == request_of(plan));
        earlier.map_or(&self.clocks, |(_, clocks)| clocks)
    }

    /// Whether any clock is held.
    pub(super) fn is_pinned(&self) -> bool {
        self.control
            .as_ref()
            .is_some_and(|control| control.session.is_pinning())
    }

    /// Pins the clocks for a benchmark, or only reads them for a plain run. Returns warnings.
    pub(super) fn pin(&mut self, events: Events<'_>) -> Result<Vec<String>> {
        let Some(control) = &mut self.control else {
            self.clocks = untouched_clocks(self.board);
            return Ok(Vec::new());
        };
        let session = &mut control.session;
        let mut warnings = session.recover(events)?;

        // A hot board may have lowered its top frequencies, so it cools before they are pinned.
        if let Some(cooldown) = control.benchmark.cooldown {
            warnings.extend(cooldown::wait(self.sensors, cooldown, events)?);
            control.has_just_cooled = true;
        }

        warnings.extend(control.pin(&mut self.clocks)?);
        Ok(warnings)
    }

    /// Whether the clocks are as `plan` wants them.
    pub(super) fn suit(&self, plan: &Plan) -> bool {
        self.control.as_ref().map(|control| control.request) == request_of(plan)
    }

    /// Pins the clocks as `plan` wants them, unless they are so. Returns warnings.
    ///
    /// They are restored in between, so each pin starts from the board as the user left it.
    pub(super) fn switch_to(&mut self, plan: &'a Plan) -> Result<Vec<String>> {
        let (Some(control), Some(wanted)) = (&mut self.control, request_of(plan)) else {
            return Ok(Vec::new());
        };
        if control.request == wanted {
            return Ok(Vec::new());
        }
        let mut warnings = control.restore(&mut self.clocks)?;

        let ended = mem::replace(&mut control.request, wanted);
        let turns = &mut control.earlier_turns;
        turns.push((ended, mem::take(&mut self.clocks)));
        if let Some(place) = turns.iter().position(|(request, _)| *request == wanted) {
            (_, self.clocks) = turns.swap_remove(place);
        }
        control.session.switch_to(wanted)?;
        warnings.extend(control.pin(&mut self.clocks)?);
        Ok(warnings)
    }

    /// Waits before a repetition, as `--sleep` and `--cooldown` ask. Returns warnings.
    pub(super) fn rest(&mut self, events: Events<'_>) -> Result<Vec<String>> {
        let Some(control) = &mut self.control else {
            return Ok(Vec::new());
        };
        let pause = control
            .benchmark
            .sleep
            .map_or(Duration::ZERO, |pause| pause.0);
        signals::sleep(pause)?;

        let has_just_cooled = mem::take(&mut control.has_just_cooled);
        match control.benchmark.cooldown {
            Some(cooldown) if !has_just_cooled => cooldown::wait(self.sensors, cooldown, events),
            _ => Ok(Vec::new()),
        }
    }

    /// Does `work`, and also returns each way in which a clock left its pin meanwhile.
    pub(super) fn watch_pin<T>(
        &mut self,
        work: impl FnOnce(&mut WatchEnd<'_>) -> T,
    ) -> Result<(T, PinReport)> {
        match &mut self.control {
            Some(control) => control.session.watch(work),
            None => Ok((work(&mut WatchEnd::default()), PinReport::default())),
        }
    }

    /// Puts the clocks back as they were. Returns warnings.
    pub(super) fn restore(&mut self) -> Result<Vec<String>> {
        match &mut self.control {
            Some(control) => control.restore(&mut self.clocks),
            None => Ok(Vec::new()),
        }
    }
}

impl Control<'_> {
    fn pin(&mut self, record: &mut Clocks) -> Result<Vec<String>> {
        let mut warnings = self.session.pin()?;
        warnings.extend(unpinned_warning(&self.session));
        *record = self.session.record(None);
        Ok(warnings)
    }

    fn restore(&mut self, record: &mut Clocks) -> Result<Vec<String>> {
        // The guardian tries once, and would find nothing left to do.
        if let Some(error) = &self.failed_restore {
            return Err(error.clone());
        }
        let restored = self.session.restore();
        *record = Clocks {
            restored: self.session.is_pinning().then_some(restored.is_ok()),
            ..self.session.record(Some(record))
        };
        self.failed_restore = restored.as_ref().err().cloned();
        restored
    }
}

fn request_of(plan: &Plan) -> Option<&ClockRequest> {
    Some(&plan.benchmark.as_ref()?.clocks)
}

fn unpinned_warning(session: &ClockSession<'_>) -> Option<String> {
    let reason = session.why_pins_are_missing()?;
    let extent = if session.is_pinning() {
        "some unpinned"
    } else {
        "unpinned"
    };
    Some(format!("running with {extent} clocks: {reason}"))
}

fn untouched_clocks(board: &Board) -> Clocks {
    Clocks {
        reason: Some("`run` leaves the clocks alone".into()),
        sysfs: board.sysfs.stand_in().map(Into::into),
        domains: board.read_each_domain(untouched_domain),
        power_mode: power_mode::of(board),
        ..Clocks::default()
    }
}

fn untouched_domain(domain: &Domain) -> DomainRecord {
    DomainRecord {
        name: domain.name.clone(),
        kind: domain.kind,
        cpus: domain.cpus.clone(),
        governor: domain.governor(),
        pinned: false,
        hz: None,
        read_hz: domain.current(),
        reason: Some("left alone".into()),
    }
}
