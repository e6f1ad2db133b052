//! The checks before a pin and after it. Nothing here changes the board.

use super::control::KERNEL_LAG;
use super::journal::Journal;
use super::polling::wait_until;
use super::protocol::{PinOutcome, PinTarget};
use crate::board::thermal::{self, Cooler};
use crate::board::{Domain, Sysfs, profile};
use crate::process::signals;

/// How many looks in a row must show the pins, since the first may predate the writes' effect.
const GOOD_LOOKS: u32 = 3;

/// The domain that `target` names, if it may be pinned at that step. The error says why not.
pub(super) fn admit<'a>(
    target: &PinTarget,
    domains: &'a [Domain],
    journal: &Journal,
    sysfs: &Sysfs,
) -> Result<&'a Domain, String> {
    let Some(domain) = domains.iter().find(|domain| domain.folder == target.folder) else {
        return Err(format!(
            "with raised rights only built-in and root-owned profiles count; copy yours to {}",
            profile::SYSTEM_FOLDER
        ));
    };
    if let Some(obstacle) = &domain.obstacle {
        return Err(obstacle.clone());
    }
    if !domain.online {
        return Err("it is offline".into());
    }
    if !domain.can_run_at(target.hz) {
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
    Ok(domain)
}

/// One target, after the guardian has tried to write its pin.
pub(super) struct PinAttempt {
    pub hz: u64,
    /// The domain whose pin was written, or why there is none.
    pub written: Result<Domain, String>,
}

/// Waits for the written pins to show, and says what came of each attempt.
pub(super) fn confirm(attempts: &[PinAttempt], coolers: &[Cooler]) -> Vec<PinOutcome> {
    let mut outcomes = Vec::new();
    let mut good_looks = 0;
    wait_until(KERNEL_LAG, || {
        outcomes = attempts.iter().map(|pin| pin.outcome(coolers)).collect();
        if every_written_pin_shows(attempts, &outcomes) {
            good_looks += 1;
        } else {
            good_looks = 0;
        }
        good_looks >= GOOD_LOOKS || signals::pending().is_some()
    });
    outcomes
}

fn every_written_pin_shows(attempts: &[PinAttempt], outcomes: &[PinOutcome]) -> bool {
    attempts
        .iter()
        .zip(outcomes)
        .all(|(attempt, outcome)| attempt.written.is_err() || *outcome == PinOutcome::Pinned)
}

impl PinAttempt {
    /// What came of this attempt, as the board shows it at this moment.
    fn outcome(&self, coolers: &[Cooler]) -> PinOutcome {
        match &self.written {
            Ok(domain) => read_outcome(domain, self.hz, coolers),
            Err(reason) => PinOutcome::Refused(reason.clone()),
        }
    }
}

/// Judges a written pin by reading back the domain's limits, and then its clock.
fn read_outcome(domain: &Domain, hz: u64, coolers: &[Cooler]) -> PinOutcome {
    let is_capped = domain.allowed_range().is_some_and(|range| range.max < hz);
    let is_capped_by_heat = is_capped && thermal::cooling_state(domain, coolers) > 0;
    let limits_mismatch = domain.limits_mismatch(hz);
    if domain.allowed_range().is_none() {
        return PinOutcome::Refused("its setting cannot be read back".into());
    }

    if let Some(mismatch) = limits_mismatch {
        if is_capped_by_heat {
            return PinOutcome::Overridden(format!("it is too hot, and {mismatch}"));
        }
        return PinOutcome::Refused(format!("after the write, {mismatch}"));
    }
    match domain.clock_mismatch(hz) {
        Some(mismatch) => PinOutcome::Overridden(mismatch),
        None => PinOutcome::Pinned,
    }
}
