//! What is to become of each clock in a session, and what did. Nothing here changes the board.

use super::domain::Domain;
use super::guardian::{PinOutcome, PinTarget};
use super::planned_domain::{Counting, PinStatus, PlannedDomain, Refusal, keep_flag};
use super::request::{ClockRequest, REQUIRE_FLAG};
use super::steps;
use super::{Board, hidden};
use crate::record::{ClockKind, ClockState, Clocks, PowerMode};
use crate::support::error::{Error, Result};
use crate::support::units::frequency;
use indexmap::IndexMap;

const PHONE_RIGHTS_HELP: &str = "a chosen clock needs `adb root` or su; with no clock flag, \
                                 armbench uses Android's fixed performance mode";
const NO_RIGHTS_HELP: &str = "run it on a terminal to give sudo a password, \
                              or see `armbench doctor` to grant the right for good";

/// A request, applied to a board's domains.
pub(super) struct ClockPlan<'a> {
    board: &'a Board,
    request: &'a ClockRequest,
    domains: Vec<PlannedDomain>,
    /// Whether the program uses a GPU, so that a board without a GPU clock falls short.
    pub uses_gpu: bool,
    /// Looked up just before the pin.
    pub power_mode: Option<PowerMode>,
    /// Whether Android holds the clocks, at steps of its own choice.
    pub uses_fixed_performance: bool,
}

/// Clocks of one kind that were meant to be pinned and are not, for one reason.
struct Shortfall {
    kind: ClockKind,
    /// Names the domains, and gives the reason.
    description: String,
    lacks_rights: bool,
}

impl<'a> ClockPlan<'a> {
    /// A plan that has no domains yet.
    pub(super) fn new(board: &'a Board, request: &'a ClockRequest, uses_gpu: bool) -> Self {
        Self {
            board,
            request,
            domains: Vec::new(),
            uses_gpu,
            power_mode: None,
            uses_fixed_performance: false,
        }
    }

    /// Plans anew for `domains`, and forgets what was known of the earlier ones.
    pub(super) fn apply_to(&mut self, domains: Vec<Domain>) -> Result<()> {
        let steps = steps::choose(self.request, &self.board.sysfs, &domains)?;
        self.domains = domains
            .into_iter()
            .zip(steps)
            .map(|(domain, step)| PlannedDomain::new(domain, step))
            .collect();
        Ok(())
    }

    /// Whether the user left every clock to armbench.
    pub(super) fn has_no_wishes(&self) -> bool {
        ClockKind::ALL
            .iter()
            .all(|kind| self.request.choice(*kind).is_none())
    }

    pub(super) fn domains_to_pin(&self) -> impl Iterator<Item = &Domain> {
        self.domains
            .iter()
            .filter(|planned| planned.pinned_hz().is_some())
            .map(|planned| &planned.domain)
    }

    /// What to ask of the guardian.
    pub(super) fn targets(&self) -> Vec<PinTarget> {
        let mut targets = Vec::new();
        for planned in &self.domains {
            if let Some(hz) = planned.pinned_hz() {
                let folder = planned.domain.folder.clone();
                targets.push(PinTarget { folder, hz });
            }
        }
        targets
    }

    /// Takes the guardian's answer to [`Self::targets`], in the same order.
    pub(super) fn note_outcomes(&mut self, outcomes: Vec<PinOutcome>) {
        let mut outcomes = outcomes.into_iter();
        for planned in &mut self.domains {
            if let Some(hz) = planned.pinned_hz()
                && let Some(outcome) = outcomes.next()
            {
                planned.status = match outcome {
                    PinOutcome::Pinned => PinStatus::Pinned { hz },
                    PinOutcome::FixedAt(hz) => PinStatus::Pinned { hz },
                    PinOutcome::Overridden(reason) => PinStatus::Overridden { hz, reason },
                    PinOutcome::Refused(reason) => PinStatus::refused(reason),
                };
            }
        }
    }

    /// Marks every domain that was to be pinned as refused, for when there is no guardian to ask.
    pub(super) fn refuse_all(&mut self, refusal: &Refusal) {
        for planned in &mut self.domains {
            if planned.pinned_hz().is_some() {
                planned.status = PinStatus::Refused(refusal.clone());
            }
        }
    }

    /// Counts the overridden domains as pinned, for when every written pin has been seen to hold.
    pub(super) fn clear_overrides(&mut self) {
        for planned in &mut self.domains {
            if let PinStatus::Overridden { hz, .. } = planned.status {
                planned.status = PinStatus::Pinned { hz };
            }
        }
    }

    /// Notes in the power mode whether a pin lies above it, and returns a warning if one does.
    pub(super) fn judge_power_mode(&mut self) -> Option<String> {
        let mode = self.power_mode.as_mut()?;
        let mut excesses = Vec::new();
        for planned in &self.domains {
            if let PinStatus::Pinned { hz } | PinStatus::Overridden { hz, .. } = planned.status
                && let Some(&limit) = mode.limits_hz.get(&planned.domain.name)
                && hz > limit
            {
                let limit = frequency::show(limit);
                excesses.push(format!("{} above {limit}", planned.domain.name));
            }
        }
        mode.exceeded = !excesses.is_empty();
        mode.exceeded.then(|| {
            let excesses = excesses.join(", ");
            format!("as asked, this leaves the board's power mode, with {excesses}; its supply and cooling may not cope")
        })
    }

    /// Fails if a clock that a flag insists on is known not to be pinned.
    pub(super) fn check(&self) -> Result<()> {
        for shortfall in self.shortfalls(Counting::Refused) {
            if self.request.is_asked_by_flag(shortfall.kind) {
                return Err(shortfall.to_error(shortfall.kind.flag(), self.board));
            }
            if self.request.required {
                return Err(shortfall.to_error(REQUIRE_FLAG, self.board));
            }
        }
        Ok(())
    }

    /// One sentence about all the clocks that stay unpinned against the user's wish.
    pub(super) fn describe_shortfalls(&self, counting: Counting) -> Option<String> {
        let descriptions: Vec<String> = self
            .shortfalls(counting)
            .into_iter()
            .map(|shortfall| shortfall.description)
            .collect();
        (!descriptions.is_empty()).then(|| descriptions.join("; "))
    }

    fn shortfalls(&self, counting: Counting) -> Vec<Shortfall> {
        let mut shortfalls = Vec::new();
        for kind in ClockKind::ALL {
            if self.expects(kind) && self.of_kind(kind).next().is_none() {
                let mut description = format!("no {} clock was found in sysfs", kind.word());
                if let Some(denial) = hidden::why_no_clock(self.board, kind) {
                    description += &format!(" ({denial})");
                }
                shortfalls.push(Shortfall {
                    kind,
                    description,
                    lacks_rights: false,
                });
            }
            shortfalls.extend(self.unpinned_by_reason(kind, counting));
        }
        shortfalls
    }

    /// Whether the board ought to have a clock of `kind` to pin.
    fn expects(&self, kind: ClockKind) -> bool {
        let is_used = kind == ClockKind::Cpu || self.uses_gpu;
        self.request.is_asked_by_flag(kind) || (is_used && !self.request.keeps(kind))
    }

    /// The unpinned domains of `kind`, as one shortfall for each reason.
    fn unpinned_by_reason(&self, kind: ClockKind, counting: Counting) -> Vec<Shortfall> {
        let mut by_reason: IndexMap<&str, Vec<&PlannedDomain>> = IndexMap::new();
        for planned in self.of_kind(kind) {
            if let Some(reason) = planned.status.shortfall_reason(counting) {
                by_reason.entry(reason).or_default().push(planned);
            }
        }
        by_reason
            .iter()
            .map(|(reason, domains)| Shortfall::of(kind, domains, reason))
            .collect()
    }

    fn of_kind(&self, kind: ClockKind) -> impl Iterator<Item = &PlannedDomain> {
        self.domains
            .iter()
            .filter(move |planned| planned.domain.kind == kind)
    }

    /// The clocks as a result gives them. Each domain's measured frequency is copied from the
    /// `earlier` record if there is one, since the clocks may be restored by now.
    pub(super) fn record(&self, earlier: Option<&Clocks>) -> Clocks {
        let mut domains = Vec::new();
        for (index, planned) in self.domains.iter().enumerate() {
            let read_hz = match earlier.and_then(|clocks| clocks.domains.get(index)) {
                Some(record) => record.read_hz,
                None => planned.domain.current(),
            };
            domains.push(planned.record(self.request, read_hz));
        }

        let mut reason = self.why_not_all_pinned();
        let state = if !domains.iter().any(|domain| domain.pinned) {
            reason.get_or_insert_with(|| "no clock was asked to be pinned".into());
            ClockState::Unpinned
        } else if reason.is_some() {
            ClockState::Partial
        } else {
            ClockState::Pinned
        };
        Clocks {
            state,
            reason,
            domains,
            restored: None,
            power_mode: self.power_mode.clone(),
            fixed_performance_mode: self.uses_fixed_performance && state != ClockState::Unpinned,
            sysfs: self.board.sysfs.stand_in().map(Into::into),
        }
    }

    /// The shortfalls, and the flags that kept a CPU or GPU clock, as one sentence. A memory clock
    /// is kept by default, so keeping it is no reason.
    fn why_not_all_pinned(&self) -> Option<String> {
        let mut reasons = Vec::new();
        reasons.extend(self.describe_shortfalls(Counting::RefusedAndOverridden));
        for kind in [ClockKind::Cpu, ClockKind::Gpu] {
            let mut domains = self.of_kind(kind);
            if domains.any(|planned| planned.status == PinStatus::Kept) {
                reasons.push(keep_flag(kind));
            }
        }
        (!reasons.is_empty()).then(|| reasons.join("; "))
    }
}

impl Shortfall {
    fn of(kind: ClockKind, domains: &[&PlannedDomain], reason: &str) -> Self {
        let names: Vec<&str> = domains
            .iter()
            .map(|planned| planned.domain.name.as_str())
            .collect();
        Self {
            kind,
            description: format!("{}: {reason}", names.join(", ")),
            lacks_rights: domains.iter().any(|planned| planned.status.lacks_rights()),
        }
    }

    /// The error that ends a run because `flag` insists on these clocks.
    fn to_error(&self, flag: &str, board: &Board) -> Error {
        let help = if self.lacks_rights && board.is_phone() {
            PHONE_RIGHTS_HELP.into()
        } else if self.lacks_rights {
            NO_RIGHTS_HELP.into()
        } else {
            format!("`armbench clocks show` lists what was found; without {flag} it runs unpinned")
        };
        let kind = self.kind.word();
        Error::board(format!("cannot pin the {kind} clock: {}", self.description))
            .quoting(&self.description)
            .help(help)
    }
}
