//! The board's clocks and heat around the repetitions.

use crate::board::{Board, Sensors, Session, thermal};
use crate::event::{Event, Events};
use crate::plan::{Benchmark, Cooldown, Plan};
use crate::process::signals;
use crate::record::{Clocks, DomainRecord, Repetition};
use crate::support::error::{Error, Result};
use std::io::Write;
use std::time::{Duration, Instant};

pub(crate) struct Conditions<'a> {
    board: &'a Board,
    benchmark: Option<(&'a Benchmark, Session<'a>)>,
    pub sensors: Sensors,
    /// The wait before pinning also serves the first repetition.
    is_rested: bool,
    pub clocks: Clocks,
}

impl<'a> Conditions<'a> {
    /// The first plan's conditions hold for all.
    pub(crate) fn prepare(plans: &'a [Plan], board: &'a Board, may_ask: bool) -> Result<Self> {
        let (plan, sensors) = (&plans[0], Sensors::of(board));
        let uses_gpu = plans
            .iter()
            .filter_map(|plan| plan.launch.opencl.as_ref())
            .any(|opencl| opencl.is_used);
        if plan
            .benchmark
            .as_ref()
            .is_some_and(|benchmark| benchmark.cooldown.is_some())
            && thermal::hottest(&sensors.zones).is_none()
        {
            return Err(Error::board(
                "--cooldown needs a temperature sensor, and this board shows none",
            )
            .help("use --sleep for a fixed pause"));
        }
        let session = |benchmark: &'a Benchmark| {
            Ok((
                benchmark,
                Session::prepare(board, &benchmark.clocks, uses_gpu, may_ask)?,
            ))
        };
        Ok(Self {
            board,
            benchmark: plan.benchmark.as_ref().map(session).transpose()?,
            sensors,
            is_rested: false,
            clocks: Clocks::default(),
        })
    }

    /// This, `rest` and `restore` return warnings.
    pub(crate) fn pin(&mut self, events: Events<'_>) -> Result<Vec<String>> {
        let Some((benchmark, session)) = &mut self.benchmark else {
            self.clocks = untouched(self.board);
            return Ok(Vec::new());
        };
        let mut warnings = session.recover(events)?;
        // A cool board shows its true limits.
        if let Some(cooldown) = benchmark.cooldown {
            warnings.extend(cool_down(&self.sensors, cooldown, events)?);
        }
        self.is_rested = true;
        warnings.extend(session.pin()?);
        warnings.extend(session.shortfall(false).map(|reason| {
            format!(
                "running with {} clocks: {reason}",
                if session.is_pinning() {
                    "some unpinned"
                } else {
                    "unpinned"
                }
            )
        }));
        self.clocks = session.record(None);
        Ok(warnings)
    }

    pub(crate) fn rest(&mut self, events: Events<'_>) -> Result<Option<String>> {
        let Some((benchmark, _)) = &self.benchmark else {
            return Ok(None);
        };
        signals::sleep(benchmark.sleep.map(|pause| pause.0).unwrap_or_default())?;
        let cooldown = benchmark
            .cooldown
            .filter(|_| !std::mem::take(&mut self.is_rested));
        cooldown.map_or(Ok(None), |cooldown| {
            cool_down(&self.sensors, cooldown, events)
        })
    }

    /// Runs `work` under watch. Returns what was seen, as the start of the repetition's record, and warnings.
    pub(crate) fn watch<T>(
        &mut self,
        repetition: (usize, Instant),
        timeline: &mut (dyn Write + Send),
        work: impl FnOnce() -> T,
    ) -> Result<(T, Repetition, Vec<String>)> {
        let sensed = || self.sensors.watch(repetition, timeline, work);
        let (((outcome, seen), mut reasons), is_pinned) = match &mut self.benchmark {
            Some((_, session)) => (session.watch(sensed)?, session.is_pinning()),
            None => ((sensed(), Vec::new()), false),
        };
        let flagged = seen
            .alarms
            .iter()
            .map(|alarm| format!("the firmware reported {alarm}"));
        let mut warnings = Vec::new();
        if is_pinned {
            reasons.extend(flagged);
        } else {
            warnings.extend(
                flagged.chain(
                    seen.cooling
                        .iter()
                        .map(|name| format!("the kernel was cooling the board with {name}")),
                ),
            );
        }
        let record = Repetition {
            throttled: !reasons.is_empty(),
            throttle_reasons: reasons,
            temperature: seen.temperature,
            energy: seen.energy,
            ..Repetition::default()
        };
        Ok((outcome, record, warnings))
    }

    pub(crate) fn restore(&mut self) -> Result<Vec<String>> {
        let Some((_, session)) = &mut self.benchmark else {
            return Ok(Vec::new());
        };
        let restored = session.restore();
        self.clocks = Clocks {
            restored: session.is_pinning().then_some(restored.is_ok()),
            ..session.record(Some(&self.clocks))
        };
        restored
    }
}

fn untouched(board: &Board) -> Clocks {
    let describe = |domain: &crate::board::Domain| DomainRecord {
        name: domain.name.clone(),
        kind: domain.kind,
        cpus: domain.cpus.clone(),
        governor: domain.governor(),
        pinned: false,
        hz: None,
        read_hz: domain.current(),
        reason: Some("left alone".into()),
    };
    let (reason, sysfs) = (
        Some("`run` leaves the clocks alone".into()),
        board.sysfs.stand_in().map(Into::into),
    );
    Clocks {
        reason,
        sysfs,
        domains: board.domains.iter().map(describe).collect(),
        ..Clocks::default()
    }
}

/// Returns a warning when the time limit ends the wait.
fn cool_down(sensors: &Sensors, cooldown: Cooldown, events: Events<'_>) -> Result<Option<String>> {
    let (start, mut has_told) = (Instant::now(), false);
    while let Some(celsius) =
        thermal::hottest(&sensors.zones).filter(|celsius| *celsius > cooldown.celsius)
    {
        if start.elapsed() > cooldown.limit.0 {
            return Ok(Some(format!(
                "the board did not cool to {} C within {}; going on warm",
                cooldown.celsius, cooldown.limit
            )));
        }
        if !std::mem::replace(&mut has_told, true) {
            events(Event::Note(&format!(
                "waiting for the board to cool from {celsius:.1} C to {} C",
                cooldown.celsius
            )));
        }
        signals::sleep(Duration::from_millis(200))?;
    }
    Ok(None)
}
