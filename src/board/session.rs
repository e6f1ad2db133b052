//! One use of the board's clocks, from the first check to the restore.

use super::clock_plan::ClockPlan;
use super::guardian::{Guardian, GuardianRequest, Journal, PasswordPrompt, Reply, Rights};
use super::planned_domain::{Counting, Refusal};
use super::profile::PowerModeRule;
use super::request::ClockRequest;
use super::{Board, power_mode};
use crate::event::{Event, Events};
use crate::record::Clocks;
use crate::support::error::{Error, Result};

/// What a session must know besides the clock flags.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SessionOptions {
    pub uses_gpu: bool,
    pub prompt: PasswordPrompt,
    /// Whether a clock that cannot be pinned is only recorded, even if a flag asks for it.
    pub tolerates_refusals: bool,
}

/// What the guardian saw while it watched the pins.
#[derive(Debug, Default)]
pub(crate) struct PinReport {
    /// How clocks left their pins.
    pub departures: Vec<String>,
    /// What may have disturbed the work.
    pub warnings: Vec<String>,
}

/// The way to end a watch, so that the guardian takes its last readings while other work goes on.
#[derive(Default)]
pub(crate) struct WatchEnd<'a>(Option<&'a Guardian>);

impl WatchEnd<'_> {
    /// Only the first call counts.
    pub(crate) fn order(&mut self) {
        if let Some(guardian) = self.0.take() {
            guardian.end_watch();
        }
    }
}

/// Pins clocks through a guardian: `open`, `recover`, `pin`, any number of `watch`es, and then
/// `restore` or `hold`. Dropping it at any point restores what is not held.
pub(crate) struct ClockSession<'a> {
    board: &'a Board,
    plan: ClockPlan<'a>,
    rights: Rights,
    guardian: GuardianState,
    /// Whether the guardian has written any pin.
    is_pinning: bool,
    tolerates_refusals: bool,
    has_alternatives: bool,
}

/// Whether a session has a guardian. One is started only when there is work for it.
enum GuardianState {
    NotStarted,
    Running(Box<Guardian>),
    /// It could not be started, and is not tried again.
    Unavailable(Refusal),
}

impl<'a> ClockSession<'a> {
    /// Checks all that can be checked, and gets the rights, without changing anything.
    pub(crate) fn open(
        board: &'a Board,
        request: &'a ClockRequest,
        options: SessionOptions,
    ) -> Result<Self> {
        Self::open_with_alternatives(board, request, &[], options)
    }

    /// As [`Self::open`], for a session that will also [`Self::switch_to`] the `alternatives`.
    pub(crate) fn open_with_alternatives(
        board: &'a Board,
        request: &'a ClockRequest,
        alternatives: &[&'a ClockRequest],
        options: SessionOptions,
    ) -> Result<Self> {
        let mut plans = Vec::new();
        // `request` comes last, to be the plan that stays.
        for request in alternatives.iter().copied().chain([request]) {
            let mut plan = ClockPlan::new(board, request, options.uses_gpu);
            plan.apply_to(board.domains.clone())?;
            // Nobody is asked for a password if the run would fail anyway.
            if !options.tolerates_refusals {
                plan.check()?;
            }
            plans.push(plan);
        }

        let mut session = Self {
            board,
            plan: ClockPlan::new(board, request, options.uses_gpu),
            rights: Rights::needed(board, plans.iter().flat_map(ClockPlan::domains_to_pin)),
            guardian: GuardianState::NotStarted,
            is_pinning: false,
            tolerates_refusals: options.tolerates_refusals,
            has_alternatives: !alternatives.is_empty(),
        };
        for plan in plans {
            session.plan = plan;
            session.start_guardian_if_needed(options.prompt);
            // Checked again, because a guardian that did not start leaves every pin refused.
            session.check()?;
        }
        Ok(session)
    }

    /// After `restore`, readies the session to `pin` what another request asks for.
    pub(crate) fn switch_to(&mut self, request: &'a ClockRequest) -> Result<()> {
        self.is_pinning = false;
        self.plan = ClockPlan::new(self.board, request, self.plan.uses_gpu);
        let domains = self.board.current_domains();
        self.plan.apply_to(domains)?;
        // A new guardian could pin nothing, since it has not taken over the journal.
        if matches!(self.guardian, GuardianState::NotStarted) && self.has_work_for_guardian() {
            return Err(Error::board("the clock guardian has gone"));
        }
        self.start_guardian_if_needed(PasswordPrompt::Forbidden);
        Ok(())
    }

    fn check(&self) -> Result<()> {
        if self.tolerates_refusals {
            return Ok(());
        }
        self.plan.check()
    }

    /// Undoes what a killed run left, and returns warnings. The board's lock must be held.
    pub(crate) fn recover(&mut self, events: Events<'_>) -> Result<Vec<String>> {
        // The wait for the lock may have been long, so the plan is made again for the board as it
        // is now.
        let domains = self.board.current_domains();
        self.plan.apply_to(domains)?;
        self.start_guardian_if_needed(PasswordPrompt::Forbidden);

        let GuardianState::Running(guardian) = &mut self.guardian else {
            if !self.has_leftovers() {
                return Ok(Vec::new());
            }
            let warning = "a killed run left clocks pinned, and there is no right to restore them";
            return Ok(vec![warning.into()]);
        };

        let mut reply = guardian.ask(&GuardianRequest::Recover)?;
        reply
            .warnings
            .extend(guardian.outdated_warning().map(String::from));
        if !reply.restored.is_empty() {
            let names = reply.restored.join(", ");
            let note = format!("restored {names}, which a killed run had left pinned");
            events(Event::Note(&note));
        }
        Ok(reply.warnings)
    }

    fn start_guardian_if_needed(&mut self, prompt: PasswordPrompt) {
        if matches!(self.guardian, GuardianState::NotStarted) && self.has_work_for_guardian() {
            let mut launched = Guardian::launch(self.board, self.rights, prompt);
            if launched.is_err() && self.may_use_fixed_performance() {
                self.rights = Rights::Own;
                self.plan.uses_fixed_performance = true;
                launched = Guardian::launch(self.board, self.rights, prompt);
            }
            self.guardian = match launched {
                Ok(guardian) => GuardianState::Running(Box::new(guardian)),
                Err(reason) => GuardianState::Unavailable(Refusal {
                    reason,
                    lacks_rights: self.rights == Rights::Raised,
                }),
            };
        }
        if let GuardianState::Unavailable(refusal) = &self.guardian {
            self.plan.refuse_all(refusal);
        }
    }

    /// A phone can hold its clocks without root, but only all at once and where its vendor chose.
    fn may_use_fixed_performance(&self) -> bool {
        let lacks_root = self.rights == Rights::Raised;
        lacks_root && !self.has_alternatives && self.plan.has_no_wishes() && self.board.is_phone()
    }

    fn has_work_for_guardian(&self) -> bool {
        self.plan.domains_to_pin().next().is_some() || self.has_leftovers()
    }

    /// Whether the journal holds a run's pins. One that cannot be read is taken to hold some.
    fn has_leftovers(&self) -> bool {
        match Journal::read(&self.rights.journal_folder(self.board)) {
            Ok(journal) => !journal.active.is_empty(),
            Err(_) => true,
        }
    }

    /// Has the guardian pin the planned clocks, and returns its warnings. After an error, dropping
    /// the session restores them.
    pub(crate) fn pin(&mut self) -> Result<Vec<String>> {
        self.plan_for_power_mode()?;
        let mut warnings = Vec::new();
        let targets = self.plan.targets();
        if let GuardianState::Running(guardian) = &mut self.guardian
            && !targets.is_empty()
        {
            let request = if self.plan.uses_fixed_performance {
                GuardianRequest::FixPerformance(targets)
            } else {
                GuardianRequest::Pin(targets)
            };
            let reply = guardian.ask(&request)?;
            self.is_pinning = reply.outcomes.iter().any(|outcome| !outcome.is_refused());
            self.plan.note_outcomes(reply.outcomes);
            warnings = reply.warnings;
        }

        self.check()?;
        warnings.extend(self.plan.judge_power_mode());
        Ok(warnings)
    }

    /// The mode's limits are read last of all, when no killed run's pin and no heat should hide them.
    fn plan_for_power_mode(&mut self) -> Result<()> {
        if PowerModeRule::of(&self.board.sysfs, &self.board.profiles).is_none() {
            return Ok(());
        }
        let mut domains = self.board.current_domains();
        self.plan.power_mode = power_mode::apply(self.board, &mut domains);
        self.plan.apply_to(domains)?;
        self.start_guardian_if_needed(PasswordPrompt::Forbidden);
        Ok(())
    }

    pub(crate) fn is_pinning(&self) -> bool {
        self.is_pinning
    }

    /// Why clocks that the user wanted pinned got no pin, if there are any.
    pub(crate) fn why_pins_are_missing(&self) -> Option<String> {
        self.plan.describe_shortfalls(Counting::Refused)
    }

    /// As [`Self::why_pins_are_missing`], and also why a pin is overridden, as by heat.
    pub(crate) fn why_pins_do_not_hold(&self) -> Option<String> {
        self.plan
            .describe_shortfalls(Counting::RefusedAndOverridden)
    }

    /// Runs `work`, and says how clocks left their pins meanwhile. `work` may end the watch early.
    pub(crate) fn watch<T>(
        &mut self,
        work: impl FnOnce(&mut WatchEnd<'_>) -> T,
    ) -> Result<(T, PinReport)> {
        let guardian = match &mut self.guardian {
            GuardianState::Running(guardian) if self.is_pinning => guardian,
            _ => return Ok((work(&mut WatchEnd::default()), PinReport::default())),
        };

        guardian.start_watch()?;
        let mut end = WatchEnd(Some(guardian));
        let outcome = work(&mut end);
        end.order();
        let report = match guardian.watch_report() {
            Ok(reply) => PinReport {
                departures: reply.departures,
                warnings: reply.warnings,
            },
            Err(error) => PinReport {
                departures: vec![format!("{error}, so the clocks were not watched")],
                warnings: Vec::new(),
            },
        };

        if report.departures.is_empty() {
            // Any cap that was there at the start has lifted.
            self.plan.clear_overrides();
        }
        Ok((outcome, report))
    }

    /// Keeps the pins after this session, until `clocks restore`.
    pub(crate) fn hold(&mut self) -> Result<()> {
        if let GuardianState::Running(guardian) = &mut self.guardian {
            guardian.ask(&GuardianRequest::Hold)?;
        }
        Ok(())
    }

    /// Undoes this session's pins. Returns warnings.
    pub(crate) fn restore(&mut self) -> Result<Vec<String>> {
        let GuardianState::Running(guardian) = &mut self.guardian else {
            return Ok(Vec::new());
        };
        let reply = match guardian.send(&GuardianRequest::Restore) {
            Some(reply) => reply,
            None => self.restore_through_new_guardian()?,
        };

        match reply.error {
            None => Ok(reply.warnings),
            Some(message) => Err(Error::board(&message)
                .quoting(&message)
                .help("try `armbench clocks restore`; a reboot also resets every clock")),
        }
    }

    /// Has a new guardian undo the journal's entries, for when this session's own was killed.
    fn restore_through_new_guardian(&mut self) -> Result<Reply> {
        self.guardian = GuardianState::NotStarted;
        let mut successor = Guardian::launch(self.board, self.rights, PasswordPrompt::Forbidden)
            .map_err(|cause| Error::board(&cause).quoting(&cause))?;
        let mut reply = successor.ask(&GuardianRequest::Recover)?;
        drop(successor);

        // `Recover` only warns of what it cannot undo, but here that is this session's own pin.
        if self.has_leftovers() {
            reply.error = Some(reply.warnings.join("; "));
        }
        Ok(reply)
    }

    /// The clocks as a result gives them. Each domain's measured frequency is copied from the
    /// `earlier` record if there is one, since the clocks may be restored by now.
    pub(crate) fn record(&self, earlier: Option<&Clocks>) -> Clocks {
        self.plan.record(earlier)
    }
}
