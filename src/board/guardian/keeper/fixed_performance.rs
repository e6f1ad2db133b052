//! Android's fixed performance mode, which holds a phone's clocks without root.
//!
//! A vendor may ignore it, so only what a domain's limits show counts as a pin.

use super::Keeper;
use crate::board::guardian::journal::{Entry, Prior};
use crate::board::guardian::pin::Pin;
use crate::board::guardian::pinning;
use crate::board::guardian::polling::wait_until;
use crate::board::guardian::protocol::{PinOutcome, PinTarget, Reply};
use crate::board::guardian::restoring::Restoration;
use crate::board::phone::{self, Phone};
use crate::board::{Domain, discover};
use crate::support::units::frequency;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

const NAME: &str = "Android's fixed performance mode";

/// Stands for a domain's folder in the journal. An older guardian finds no such domain, and so
/// leaves the entry alone.
const JOURNAL_KEY: &str = "fixed-performance-mode";

/// How long the vendor's power service may take to move the limits.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) fn is_its_entry(entry: &Entry) -> bool {
    entry.folder == Path::new(JOURNAL_KEY)
}

impl Keeper {
    pub(in crate::board::guardian) fn fix_performance(
        &mut self,
        targets: &[PinTarget],
        reply: &mut Reply,
    ) -> Result<(), String> {
        let domains = discover::domains(&self.sysfs, &self.profiles);
        self.domains = domains.into_iter().map(Rc::new).collect();
        let find = |target: &PinTarget| {
            self.domains
                .iter()
                .find(|domain| domain.folder == target.folder)
                .cloned()
        };
        let wanted: Vec<Option<Rc<Domain>>> = targets.iter().map(find).collect();
        let held_count = || {
            wanted
                .iter()
                .flatten()
                .filter(|domain| held_at(domain).is_some())
                .count()
        };

        // Android does not tell whether the mode is on. If someone else holds a clock, it may be,
        // and turning it off afterwards would change the phone.
        let earlier_pins = self.own_pins.len();
        let mut enabling = Ok(());
        if held_count() == 0 {
            enabling = self.enable();
            wait_until(PATIENCE, || {
                enabling.is_err() || held_count() == wanted.len()
            });
        }

        for domain in wanted {
            let outcome = match (&enabling, domain) {
                (Err(cause), _) => {
                    PinOutcome::Refused(format!("the phone is not rooted, and {cause}"))
                }
                (Ok(()), None) => PinOutcome::Refused("it has gone".into()),
                (Ok(()), Some(domain)) => self.adopt(domain),
            };
            reply.outcomes.push(outcome);
        }
        if self.pins.is_empty() {
            return self.undo_unpinned(earlier_pins);
        }
        Ok(())
    }

    fn enable(&mut self) -> Result<(), String> {
        let phone = Phone::behind(&self.sysfs).ok_or("this is no phone")?;
        let entry = Entry {
            name: NAME.into(),
            folder: JOURNAL_KEY.into(),
            pinned_hz: 0,
            prior: Prior::Fixed(0),
            settings: BTreeMap::new(),
            woken_cpu: None,
            power_mode: None,
        };
        let is_left_over = self.journal.active_entry(&entry.folder).is_some();
        if !is_left_over {
            self.journal.active.push(entry);
        }
        self.save()?;

        let enabled = phone::set_fixed_performance(phone, true);
        let has_had_no_effect = enabled
            .as_ref()
            .is_err_and(|failure| !failure.has_timed_out);
        if has_had_no_effect && !is_left_over {
            self.journal.active.retain(|entry| !is_its_entry(entry));
            self.save()?;
        } else {
            self.own_pins.push(JOURNAL_KEY.into());
        }
        enabled.map_err(|failure| failure.message)
    }

    /// Watches `domain` as a pin, if its limits hold it at one step.
    fn adopt(&mut self, domain: Rc<Domain>) -> PinOutcome {
        let Some(hz) = held_at(&domain) else {
            return PinOutcome::Refused(describe_freedom(&domain));
        };
        let mut pins = [Pin::new(domain, hz, None)];
        let outcome = pinning::confirm(&mut pins, &self.sysfs, &self.coolers).remove(0);
        match outcome {
            PinOutcome::Overridden(reason) | PinOutcome::Refused(reason) => {
                PinOutcome::Refused(reason)
            }
            PinOutcome::Pinned | PinOutcome::FixedAt(_) => {
                self.pins.extend(pins);
                PinOutcome::FixedAt(hz)
            }
        }
    }

    pub(super) fn release_performance(&self) -> Restoration {
        let Some(phone) = Phone::behind(&self.sysfs) else {
            let cause = "this is no phone".into();
            return Restoration::Failed { cause };
        };
        match phone::set_fixed_performance(phone, false) {
            Ok(()) => Restoration::Written { warning: None },
            Err(failure) => Restoration::Failed {
                cause: failure.message,
            },
        }
    }
}

/// The one frequency that the domain's limits allow, if they allow no other.
fn held_at(domain: &Domain) -> Option<u64> {
    let range = domain.allowed_range()?;
    let has_choice = domain.lowest() < domain.highest();
    (has_choice && range.mismatch(range.max).is_none()).then_some(range.max)
}

fn describe_freedom(domain: &Domain) -> String {
    let limits = domain
        .allowed_range()
        .map_or("cannot be read".into(), |range| {
            format!(
                "stay at {} to {}",
                frequency::megahertz(range.min),
                frequency::show(range.max)
            )
        });
    format!("the phone is not rooted, and in {NAME} the limits {limits}")
}
