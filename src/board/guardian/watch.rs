//! Sees whether a clock leaves its pin. Samples catch a firmware cap; the kernel's counters catch
//! a dip between two samples. Nothing here changes the board.

use super::counters::{KernelCounters, Testimony};
use super::gauge::{Deviation, Gauge};
use super::pin::Pin;
use super::polling::{POLL_INTERVAL, wait_until};
use super::protocol::Reply;
use crate::board::pace::FRESH_FOR;
use crate::board::thermal::Cooler;
use crate::board::{Domain, Sysfs, cpus, sysfs};
use crate::support::units::frequency;
use indexmap::IndexMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};
use std::{mem, thread};

/// How many readings in a row, a poll's interval apart, must deviate alike. Noise strays past a
/// baseline about once in eight readings, so it does that less than once in 100,000 samples.
const LASTING_READINGS: u32 = 10;
/// How long limits may be unreadable, as they are while the kernel works on them.
const UNREADABLE_PATIENCE: Duration = Duration::from_millis(100);
/// The least time between two readings of a gauge that takes time from the program.
const COSTLY_INTERVAL: Duration = Duration::from_secs(2);

/// The watch over the pins during one repetition.
pub(super) struct PinWatch {
    sysfs: Sysfs,
    pins: Vec<Pin>,
    /// For each pin.
    counters_at_start: Vec<KernelCounters>,
    unpinned: Vec<Rc<Domain>>,
    coolers: Vec<Cooler>,
    last_costly_sample: Instant,
    /// The first departure of each domain, by its name.
    departures: IndexMap<String, String>,
}

/// Which gauges a sample reads.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Gauges {
    All,
    Cheap,
}

/// A gauge that has deviated at every reading of this sample so far.
struct Suspect<'a> {
    pin: &'a Pin,
    gauge: &'a Gauge,
    deviation: Deviation,
}

/// A cooling device that is lowering a clock.
struct WorkingCooler<'a> {
    cooler: &'a Cooler,
    state: u64,
}

impl PinWatch {
    pub(super) fn start(
        sysfs: Sysfs,
        pins: Vec<Pin>,
        mut unpinned: Vec<Rc<Domain>>,
        coolers: Vec<Cooler>,
    ) -> Self {
        // An offline domain may wake, which matters only if others of its kind are pinned.
        unpinned.retain(|domain| {
            domain.online || pins.iter().any(|pin| pin.domain.kind == domain.kind)
        });
        let mut watch = Self {
            counters_at_start: Vec::new(),
            sysfs,
            pins,
            unpinned,
            coolers,
            last_costly_sample: Instant::now(),
            departures: IndexMap::new(),
        };
        watch.counters_at_start = watch.read_everything();
        watch
    }

    /// Takes a sample of all gauges, and returns each pin's counters.
    fn read_everything(&mut self) -> Vec<KernelCounters> {
        let mut files = self.files_to_sample(Gauges::All);
        let domains = self.pins.iter().map(|pin| &pin.domain);
        files.extend(domains.flat_map(|domain| KernelCounters::files(domain)));

        sysfs::read_together(files, || {
            let read = |pin| KernelCounters::read(pin, &self.sysfs);
            let counters = self.pins.iter().map(read).collect();
            self.note_departures(Gauges::All);
            counters
        })
    }

    /// Looks at each pinned domain while the program runs.
    pub(super) fn sample(&mut self) {
        let wanted = if self.last_costly_sample.elapsed() < COSTLY_INTERVAL {
            Gauges::Cheap
        } else {
            self.last_costly_sample = Instant::now();
            Gauges::All
        };
        sysfs::read_together(self.files_to_sample(wanted), || {
            self.note_departures(wanted);
        });
    }

    /// Adds to `reply` how clocks left their pins since the start, and what is in doubt. If all
    /// held, it returns a watch that starts from these last readings.
    pub(super) fn end(mut self, reply: &mut Reply) -> Option<Self> {
        let counters = self.read_everything();
        for ((pin, now), before) in self.pins.iter().zip(&counters).zip(&self.counters_at_start) {
            let name = &pin.domain.name;
            if pin.is_clock_ignored || self.has_left(pin) {
                continue;
            }
            match now.since(before) {
                Testimony::Held => {}
                Testimony::Left(evidence) => {
                    self.departures
                        .insert(name.clone(), departure(pin, &evidence));
                }
                Testimony::Doubt(doubt) => {
                    reply
                        .warnings
                        .push(format!("{name}, during a repetition: {doubt}"));
                }
            }
        }

        reply.departures = mem::take(&mut self.departures).into_values().collect();
        reply.warnings.extend(sysfs::stuck_warnings());

        self.counters_at_start = counters;
        self.last_costly_sample = Instant::now();
        let has_held = reply.departures.is_empty() && reply.warnings.is_empty();
        // A new watch would take the missing baselines.
        let has_baselines = self.pins.iter().all(|pin| pin.is_calibrated);
        (has_held && has_baselines).then_some(self)
    }

    /// Whether its last readings can stand for this moment.
    pub(super) fn is_fresh(&self) -> bool {
        self.last_costly_sample.elapsed() < FRESH_FOR
    }

    fn note_wakings(&mut self) {
        for domain in self.unpinned.iter().filter(|domain| !domain.online) {
            if cpus::is_domain_online(&self.sysfs, domain) {
                let waking = format!("{} came online, unpinned", domain.name);
                self.departures.insert(domain.name.clone(), waking);
            }
        }
    }

    /// Notes the first sign that each domain has left its pin.
    fn note_departures(&mut self, wanted: Gauges) {
        let mut evidence: Vec<(&Pin, String)> = Vec::new();
        let mut suspects = Vec::new();
        let working = working_coolers(&self.coolers);
        for pin in self.pins.iter().filter(|pin| !self.has_left(pin)) {
            match self.evidence_against(pin, &working) {
                Some(found) => evidence.push((pin, found)),
                None => suspects.extend(Suspect::among(pin, wanted)),
            }
        }
        for suspect in confirm(suspects) {
            evidence.push((suspect.pin, suspect.deviation.describe()));
        }

        for (pin, found) in evidence {
            self.departures
                .entry(pin.domain.name.clone())
                .or_insert_with(|| departure(pin, &found));
        }
        self.note_wakings();
    }

    fn has_left(&self, pin: &Pin) -> bool {
        self.departures.contains_key(&pin.domain.name)
    }

    fn files_to_sample(&self, wanted: Gauges) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = self.coolers.iter().map(Cooler::state_file).collect();
        for pin in self.pins.iter().filter(|pin| !self.has_left(pin)) {
            let domain = &pin.domain;
            files.extend(cpus::online_files(&self.sysfs, domain));
            files.extend(domain.cap_file());
            files.extend(domain.control_files());
            files.extend(domain.sleep_file("runtime_status"));
            files.extend(wanted.of(pin).map(|gauge| gauge.file(domain)));
        }
        files
    }

    /// What shows at this moment, apart from its gauges, that a clock is off its pin.
    fn evidence_against(&self, pin: &Pin, working: &[WorkingCooler<'_>]) -> Option<String> {
        if !cpus::is_domain_online(&self.sysfs, &pin.domain) {
            return Some("it went offline".into());
        }
        if let Some(evidence) = pin.thermal_cap().or_else(|| limits_mismatch(pin)) {
            return Some(evidence);
        }

        let WorkingCooler { cooler, state } = working.iter().find(|working| {
            working.cooler.may_cool(&pin.domain) && self.must_break_a_pin(working)
        })?;
        Some(format!("{} was in cooling state {state}", cooler.name))
    }

    /// Whether every domain that the cooler may belong to is pinned above its cap.
    /// A pin below the cap is not touched by it.
    fn must_break_a_pin(&self, working: &WorkingCooler<'_>) -> bool {
        let may_be_cooled = |domain: &Domain| working.cooler.may_cool(domain);
        if self.unpinned.iter().any(|domain| may_be_cooled(domain)) {
            return false;
        }
        let is_above_cap = |pin: &Pin| {
            let cap = pin.domain.cap_at(working.state);
            cap.is_some_and(|cap| cap < pin.hz)
        };
        let mut cooled = self.pins.iter().filter(|pin| may_be_cooled(&pin.domain));
        cooled.all(is_above_cap)
    }
}

impl Gauges {
    fn of(self, pin: &Pin) -> impl Iterator<Item = &Gauge> {
        let gauges = pin.gauges.iter();
        gauges.filter(move |gauge| self == Self::All || !gauge.is_costly)
    }
}

impl<'a> Suspect<'a> {
    /// Those of the pin's gauges that deviate at this moment.
    fn among(pin: &'a Pin, wanted: Gauges) -> impl Iterator<Item = Self> {
        wanted.of(pin).filter_map(move |gauge| {
            let deviation = gauge.deviation(&pin.domain)?;
            Some(Self {
                pin,
                gauge,
                deviation,
            })
        })
    }

    fn is_proven(&self) -> bool {
        self.gauge.is_proof(self.deviation, &self.pin.domain)
    }

    fn still_deviates(&self) -> bool {
        let now = self.gauge.deviation(&self.pin.domain);
        now.is_some_and(|now| now.is_like(self.deviation))
    }
}

/// The suspects whose deviation is no noise.
fn confirm(suspects: Vec<Suspect<'_>>) -> Vec<Suspect<'_>> {
    let (mut confirmed, mut doubtful): (Vec<_>, Vec<_>) =
        suspects.into_iter().partition(Suspect::is_proven);
    for _ in 1..LASTING_READINGS {
        if doubtful.is_empty() {
            break;
        }
        thread::sleep(POLL_INTERVAL);
        doubtful.retain(Suspect::still_deviates);
    }
    confirmed.append(&mut doubtful);
    confirmed
}

fn limits_mismatch(pin: &Pin) -> Option<String> {
    let mut range = None;
    wait_until(UNREADABLE_PATIENCE, || {
        range = pin.domain.allowed_range();
        range.is_some()
    });
    match range {
        Some(range) => range.mismatch(pin.hz),
        None => Some("its limits can no longer be read".into()),
    }
}

fn working_coolers(coolers: &[Cooler]) -> Vec<WorkingCooler<'_>> {
    let mut working = Vec::new();
    for cooler in coolers {
        let state = cooler.state();
        if state > 0 {
            working.push(WorkingCooler { cooler, state });
        }
    }
    working
}

fn departure(pin: &Pin, evidence: &str) -> String {
    let step = frequency::show(pin.hz);
    format!("{} left its pin at {step}: {evidence}", pin.domain.name)
}
