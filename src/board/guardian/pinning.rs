//! The checks before a pin and after it. Nothing here writes a file.

use super::control::KERNEL_LAG;
use super::journal::Journal;
use super::pin::{self, Pin};
use super::polling::wait_until;
use super::protocol::PinOutcome;
use crate::board::domain::is_same_frequency;
use crate::board::thermal::{self, Cooler};
use crate::board::{Domain, Sysfs};
use crate::process::{affinity, signals};
use std::rc::Rc;
use std::time::{Duration, Instant};

/// How many looks in a row must show the pins, since the first may predate the writes' effect.
const GOOD_LOOKS: u32 = 3;
/// How long a thread keeps an idle cluster awake.
const WAKING_TIME: Duration = Duration::from_micros(200);
/// How long a slowed cluster's clock is waited for. Not every driver shows it.
const SLOWING_PATIENCE: Duration = Duration::from_millis(600);

/// Checks that `domain` may be pinned at `hz`. The error says why not.
pub(super) fn admit(
    domain: &Domain,
    hz: u64,
    journal: &Journal,
    sysfs: &Sysfs,
) -> Result<(), String> {
    if let Some(obstacle) = &domain.obstacle {
        return Err(obstacle.clone());
    }
    if !domain.online {
        return Err("it is offline".into());
    }
    if !domain.can_run_at(hz) {
        return Err("its steps have changed".into());
    }
    if journal.active_entry(&domain.folder).is_some() {
        return Err("an earlier pin of it could not be undone".into());
    }

    for file in domain.control_files() {
        if let Err(cause) = sysfs.check_writable(&file) {
            return Err(format!("cannot write {}: {cause}", file.display()));
        }
    }
    Ok(())
}

/// Waits for the written pins to show, takes their baselines, and says what came of each.
pub(super) fn confirm(pins: &mut [Pin], sysfs: &Sysfs, coolers: &[Cooler]) -> Vec<PinOutcome> {
    let mut outcomes = Vec::new();
    let mut good_looks = 0;
    wait_until(KERNEL_LAG, || {
        outcomes = pins
            .iter_mut()
            .map(|pin| look(pin, sysfs, coolers))
            .collect();
        if outcomes
            .iter()
            .all(|outcome| *outcome == PinOutcome::Pinned)
        {
            good_looks += 1;
        } else {
            good_looks = 0;
        }
        good_looks >= GOOD_LOOKS || signals::pending().is_some()
    });

    // Firmware may take its own time, after the kernel.
    wait_until(KERNEL_LAG, || {
        pin::calibrate(pins);
        let mut judged = pins.iter().zip(&outcomes);
        let is_lagging = judged.any(|(pin, outcome)| {
            *outcome == PinOutcome::Pinned && pin.hardware_mismatch().is_some()
        });
        !is_lagging || signals::pending().is_some()
    });
    for (pin, outcome) in pins.iter().zip(&mut outcomes) {
        if let (PinOutcome::Pinned, Some(mismatch)) = (&outcome, pin.hardware_mismatch()) {
            *outcome = PinOutcome::Overridden(mismatch);
        }
    }
    outcomes
}

/// Judges a written pin by reading back the domain's limits, and then the kernel's view of its clock.
fn look(pin: &mut Pin, sysfs: &Sysfs, coolers: &[Cooler]) -> PinOutcome {
    let Some(range) = pin.domain.allowed_range() else {
        return PinOutcome::Refused("its setting cannot be read back".into());
    };
    if let Some(mismatch) = range.mismatch(pin.hz) {
        if range.max < pin.hz && thermal::cooling_state(&pin.domain, coolers) > 0 {
            return PinOutcome::Overridden(format!("it is too hot, and {mismatch}"));
        }
        return PinOutcome::Refused(format!("after the write, {mismatch}"));
    }

    let Some(mismatch) = pin.kernel_mismatch() else {
        return PinOutcome::Pinned;
    };
    // A stand-in's CPUs are not this machine's, so it says nothing that they are out of reach.
    let is_real_cluster = !pin.domain.cpus.is_empty() && sysfs.stand_in().is_none();
    if is_real_cluster && !wake(&pin.domain) {
        pin.ignore_clock();
    }
    PinOutcome::Overridden(mismatch)
}

/// Runs a thread on the cluster for a moment, and returns whether that is allowed. With fast
/// switching, a clock moves only when its cluster next schedules something.
fn wake(cluster: &Domain) -> bool {
    let stay_awake = || {
        let start = Instant::now();
        while start.elapsed() < WAKING_TIME {}
    };
    affinity::run_on(&cluster.cpus, stay_awake).is_some()
}

/// Waits for clusters whose limits were set to their lowest step to run at it.
pub(super) fn wait_until_slow(clusters: &[Rc<Domain>]) {
    wait_until(SLOWING_PATIENCE, || {
        let mut are_all_slow = true;
        for cluster in clusters {
            let clock = cluster.current();
            if clock.is_some_and(|hz| !is_same_frequency(hz, cluster.lowest())) {
                wake(cluster);
                are_all_slow = false;
            }
        }
        are_all_slow
    });
}
