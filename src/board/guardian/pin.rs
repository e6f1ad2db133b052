//! A pin that has been written, with what is needed to see whether it holds.

use super::gauge::{Baseline, Gauge, near_step};
use crate::board::profile::{EstimateRule, Source};
use crate::board::{Domain, sysfs};
use crate::support::units::frequency;
use rustix::fs::Access;
use std::path::Path;
use std::rc::Rc;
use std::thread;
use std::time::Duration;

/// How many readings of the hardware make a baseline.
const BASELINE_READINGS: usize = 16;
/// The time between two of them, since a driver may keep a reading for a while.
const BASELINE_INTERVAL: Duration = Duration::from_millis(5);
/// The user is told of an estimate that is low by more than one part in this many.
const NOTABLE_BIAS_PARTS: u64 = 10;

/// One domain at its step.
#[derive(Debug, Clone)]
pub(super) struct Pin {
    pub domain: Rc<Domain>,
    pub hz: u64,
    /// The kernel's view first, and after [`calibrate`] the readings of the hardware.
    pub gauges: Vec<Gauge>,
    /// Whether only its limits mean anything: the clock is a snapshot's, or that of an idle cluster
    /// which has yet to take its pin, and on which neither the guardian nor the program can run.
    pub is_clock_ignored: bool,
    /// Whether the baselines were taken while the pin held.
    pub is_calibrated: bool,
    estimate_rule: Option<EstimateRule>,
    /// What the hardware read, if that showed a cap.
    capped_at: Option<u64>,
    /// What an estimate read, if that was far below the pin.
    biased_to: Option<u64>,
}

impl Pin {
    pub(super) fn new(domain: Rc<Domain>, hz: u64, estimate_rule: Option<EstimateRule>) -> Self {
        Self {
            gauges: Vec::from_iter(Gauge::of_kernel(&domain, hz)),
            domain,
            hz,
            is_clock_ignored: false,
            is_calibrated: false,
            estimate_rule,
            capped_at: None,
            biased_to: None,
        }
    }

    /// Takes the clock's readings for meaningless, so that only the limits are watched.
    pub(super) fn ignore_clock(&mut self) {
        self.is_clock_ignored = true;
        self.gauges.clear();
    }

    /// How the kernel's view of the clock differs from the pin, if it does.
    pub(super) fn kernel_mismatch(&self) -> Option<String> {
        if let Some(evidence) = self.thermal_cap() {
            return Some(evidence);
        }
        let gauge = self.gauges.first().filter(|gauge| gauge.is_kernels_view)?;
        Some(gauge.deviation(&self.domain)?.describe())
    }

    /// Says that the driver's own file shows a cap below the pin, if it does.
    pub(super) fn thermal_cap(&self) -> Option<String> {
        let cap = self.domain.thermal_cap().filter(|cap| *cap < self.hz)?;
        Some(format!("heat caps it at {}", frequency::show(cap)))
    }

    /// How the hardware differed from the pin at the last calibration, if it did.
    pub(super) fn hardware_mismatch(&self) -> Option<String> {
        Some(format!("it ran at {}", frequency::show(self.capped_at?)))
    }

    fn hardware_sources(&self) -> &[Source] {
        match self.domain.rule.current.split_first() {
            Some((_kernels_view, others)) if !self.is_clock_ignored => others,
            _ => &[],
        }
    }

    /// `readings` has those of each hardware source.
    fn take_baselines(&mut self, readings: Vec<Vec<u64>>) {
        self.gauges.retain(|gauge| gauge.is_kernels_view);
        self.capped_at = None;
        self.biased_to = None;

        let near = near_step(&self.domain, self.hz);
        let sources = self.hardware_sources().to_vec();
        let rule = self.estimate_rule.as_ref();
        for (source, readings) in sources.iter().zip(readings) {
            let Some(baseline) = Baseline::of(readings) else {
                let file = self.domain.folder.join(&source.file);
                if rule.is_none() && may_read(&file) {
                    self.gauges
                        .push(Gauge::of_silent_hardware(source, *near.start()));
                }
                continue;
            };
            let floor = baseline.floor(self.hz, &near, rule);
            if floor.is_err() {
                self.capped_at = Some(baseline.median);
            } else if rule.is_some() && baseline.median < self.hz - self.hz / NOTABLE_BIAS_PARTS {
                self.biased_to = Some(baseline.median);
            }
            let (Ok(floor) | Err(floor)) = floor;
            self.gauges.push(Gauge::of_hardware(source, floor, rule));
        }
    }
}

/// Takes the baselines of those pins that have none from a time when they held.
pub(super) fn calibrate(pins: &mut [Pin]) {
    let mut due: Vec<&mut Pin> = pins.iter_mut().filter(|pin| !pin.is_calibrated).collect();
    // This comes first, because a reading of the hardware can change the kernel's view.
    let were_holding: Vec<bool> = due
        .iter()
        .map(|pin| pin.kernel_mismatch().is_none())
        .collect();
    let readings = read_hardware(&due);

    for ((pin, readings), was_holding) in due.iter_mut().zip(readings).zip(were_holding) {
        pin.take_baselines(readings);
        pin.is_calibrated = was_holding && pin.capped_at.is_none();
    }
}

/// For each pin, and for each of its hardware sources, the readings for a baseline.
fn read_hardware(pins: &[&mut Pin]) -> Vec<Vec<Vec<u64>>> {
    let mut files = Vec::new();
    let mut readings = Vec::new();
    for pin in pins {
        let sources = pin.hardware_sources().iter();
        files.extend(sources.map(|source| pin.domain.folder.join(&source.file)));
        readings.push(vec![Vec::new(); pin.hardware_sources().len()]);
    }
    if !files.iter().any(|file| may_read(file)) {
        return readings;
    }

    for _ in 0..BASELINE_READINGS {
        sysfs::read_together(files.clone(), || {
            for (pin, of_pin) in pins.iter().zip(&mut readings) {
                for (source, of_source) in pin.hardware_sources().iter().zip(of_pin) {
                    of_source.extend(pin.domain.read_clock(source));
                }
            }
        });
        thread::sleep(BASELINE_INTERVAL);
    }
    readings
}

/// Only root may ask the hardware of a CPU.
fn may_read(file: &Path) -> bool {
    rustix::fs::access(file, Access::READ_OK).is_ok()
}

/// Tells of the pins whose clocks should show, and do not.
pub(super) fn silence_warning(pins: &[Pin]) -> Option<String> {
    let is_silent = |pin: &&Pin| {
        let kernels_view = pin.gauges.iter().find(|gauge| gauge.is_kernels_view);
        kernels_view.is_some_and(|gauge| gauge.is_silent(&pin.domain))
    };
    let silent = pins.iter().filter(is_silent);
    let names: Vec<&str> = silent.map(|pin| pin.domain.name.as_str()).collect();
    if names.is_empty() {
        return None;
    }
    Some(format!(
        "the kernel shows no clock for {}, so its pin is known only from its limits",
        names.join(", ")
    ))
}

/// Tells of the estimates that lie so far below their pins that they could hide a cap.
pub(super) fn bias_warning(pins: &[Pin]) -> Option<String> {
    let mut biased = pins.iter().filter_map(|pin| Some((pin, pin.biased_to?)));
    let (pin, reading) = biased.next()?;
    let others = match biased.count() {
        0 => String::new(),
        count => format!(" (and so for {count} more)"),
    };
    Some(format!(
        "the driver of {} estimates {} for its pin at {}{others}. That is taken as normal, so a cap \
         that was already there is not seen; `armbench doctor --self-test` times the clock",
        pin.domain.name,
        frequency::show(reading),
        frequency::show(pin.hz),
    ))
}
