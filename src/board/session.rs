//! One use of the board's clocks, from the first check to the restore.

use super::guardian::{Guardian, Journal, Outcome, Reply, Request, Rights, Target};
use super::{Board, ClockRequest, Domain};
use crate::event::{Event, Events};
use crate::record::{ClockKind, ClockState, Clocks, DomainRecord};
use crate::support::error::{Error, Result};
use indexmap::IndexMap;

const NO_RIGHTS_HELP: &str = "run it on a terminal to give sudo a password, or see `armbench doctor` to grant the right for good";

pub(crate) struct Session<'a> {
    board: &'a Board,
    request: &'a ClockRequest,
    uses_gpu: bool,
    rights: Rights,
    /// `Err` holds why it could not be started.
    guardian: Option<std::result::Result<Guardian, String>>,
    domains: Vec<(Domain, Plan)>,
    has_changed: bool,
}

#[derive(Debug, Clone, PartialEq)]
enum Plan {
    Keep,
    Offline,
    /// With what came of it; `Pinned` until it is tried.
    Pin(u64, Outcome),
}

impl<'a> Session<'a> {
    /// Checks all that can be checked, and gets the rights, without changing anything.
    pub(crate) fn prepare(
        board: &'a Board,
        request: &'a ClockRequest,
        uses_gpu: bool,
        may_ask: bool,
    ) -> Result<Self> {
        let mut session = Self {
            board,
            request,
            uses_gpu,
            rights: Rights::Own,
            guardian: None,
            domains: Vec::new(),
            has_changed: false,
        };
        session.plan(board.domains.clone())?;
        session.rights = Rights::needed(board, session.wanted().map(|(domain, _)| domain));
        session.check()?;
        session.start_guardian(may_ask);
        session.check()?;
        Ok(session)
    }

    fn plan(&mut self, domains: Vec<Domain>) -> Result<()> {
        let steps = self.request.steps(&self.board.sysfs, &domains)?;
        let plan = |(domain, step): (Domain, Option<u64>)| {
            let plan = match step {
                _ if !domain.online => Plan::Offline,
                Some(hz) => Plan::Pin(
                    hz,
                    domain
                        .obstacle
                        .clone()
                        .map_or(Outcome::Pinned, Outcome::Refused),
                ),
                None => Plan::Keep,
            };
            (domain, plan)
        };
        self.domains = domains.into_iter().zip(steps).map(plan).collect();
        Ok(())
    }

    fn wanted(&self) -> impl Iterator<Item = (&Domain, u64)> {
        self.domains.iter().filter_map(|(domain, plan)| {
            if let Plan::Pin(hz, Outcome::Pinned) = plan {
                Some((domain, *hz))
            } else {
                None
            }
        })
    }

    fn has_leftovers(&self) -> bool {
        Journal::read(&self.rights.journal_folder(self.board))
            .map_or(true, |journal| !journal.active.is_empty())
    }

    fn start_guardian(&mut self, may_ask: bool) {
        if self.guardian.is_none() && (self.wanted().next().is_some() || self.has_leftovers()) {
            self.guardian = Some(Guardian::start(self.board, self.rights, may_ask));
        }
        if let Some(Err(reason)) = &self.guardian {
            for (_, plan) in &mut self.domains {
                if let Plan::Pin(_, outcome @ Outcome::Pinned) = plan {
                    *outcome = Outcome::Refused(reason.clone());
                }
            }
        }
    }

    fn guardian(&mut self) -> Option<&mut Guardian> {
        self.guardian.as_mut()?.as_mut().ok()
    }

    /// Undoes what a killed run left. The board's lock must be held.
    pub(crate) fn recover(&mut self, events: Events<'_>) -> Result<Vec<String>> {
        self.plan(self.board.current_domains())?;
        self.start_guardian(false);
        let Some(guardian) = self.guardian() else {
            let left = self.has_leftovers().then(|| {
                "a killed run left clocks pinned, and there is no right to restore them".to_owned()
            });
            return Ok(left.into_iter().collect());
        };
        let Reply {
            restored, warnings, ..
        } = guardian.ask(&Request::Recover)?;
        if !restored.is_empty() {
            events(Event::Note(&format!(
                "restored {}, which a killed run had left pinned",
                restored.join(", ")
            )));
        }
        Ok(warnings)
    }

    /// Returns warnings. After an error, dropping the session restores.
    pub(crate) fn pin(&mut self) -> Result<Vec<String>> {
        let targets: Vec<Target> = self
            .wanted()
            .map(|(domain, hz)| Target {
                folder: domain.folder.clone(),
                hz,
            })
            .collect();
        let mut warnings = Vec::new();
        if let Some(guardian) = self.guardian().filter(|_| !targets.is_empty()) {
            let reply = guardian.ask(&Request::Pin(targets))?;
            let wanted = self.domains.iter_mut().filter_map(|(_, plan)| {
                if let Plan::Pin(_, outcome @ Outcome::Pinned) = plan {
                    Some(outcome)
                } else {
                    None
                }
            });
            self.has_changed = reply
                .outcomes
                .iter()
                .any(|outcome| !matches!(outcome, Outcome::Refused(_)));
            wanted
                .zip(reply.outcomes)
                .for_each(|(slot, outcome)| *slot = outcome);
            warnings = reply.warnings;
        }
        self.check().map(|()| warnings)
    }

    /// Fails if a clock that a flag insists on is known not to be pinned.
    fn check(&self) -> Result<()> {
        for (kind, reason) in self.shortfalls(false) {
            if self.request.required || self.request.is_asked_by_flag(kind) {
                let flag = if self.request.is_asked_by_flag(kind) {
                    kind.flag()
                } else {
                    "--require-pinned"
                };
                let help = if reason.contains("no right") {
                    NO_RIGHTS_HELP.into()
                } else {
                    format!(
                        "`armbench clocks show` lists what was found; without {flag} it runs unpinned"
                    )
                };
                return Err(Error::board(format!(
                    "cannot pin the {} clock: {reason}",
                    kind.word()
                ))
                .help(help));
            }
        }
        Ok(())
    }

    /// Why clocks that were meant to be pinned are not.
    fn shortfalls(&self, counts_overridden: bool) -> Vec<(ClockKind, String)> {
        let mut shortfalls = Vec::new();
        for kind in ClockKind::ALL {
            let is_expected = self.request.is_asked_by_flag(kind)
                || (!self.request.keeps(kind) && (kind == ClockKind::Cpu || self.uses_gpu));
            if is_expected && !self.domains.iter().any(|(domain, _)| domain.kind == kind) {
                shortfalls.push((kind, format!("no {} clock was found in sysfs", kind.word())));
            }
            let mut by_reason: IndexMap<&str, Vec<&str>> = IndexMap::new();
            for (domain, plan) in self
                .domains
                .iter()
                .filter(|(domain, _)| domain.kind == kind)
            {
                match plan {
                    Plan::Pin(_, Outcome::Refused(reason)) => {
                        by_reason.entry(reason).or_default().push(&domain.name);
                    }
                    Plan::Pin(_, Outcome::Overridden(reason)) if counts_overridden => {
                        by_reason.entry(reason).or_default().push(&domain.name);
                    }
                    _ => {}
                }
            }
            shortfalls.extend(
                by_reason
                    .into_iter()
                    .map(|(reason, names)| (kind, format!("{}: {reason}", names.join(", ")))),
            );
        }
        shortfalls
    }

    /// One warning for all the clocks that stay unpinned against the user's wish.
    pub(crate) fn shortfall(&self, counts_overridden: bool) -> Option<String> {
        let reasons: Vec<String> = self
            .shortfalls(counts_overridden)
            .into_iter()
            .map(|(_, reason)| reason)
            .collect();
        (!reasons.is_empty()).then(|| reasons.join("; "))
    }

    pub(crate) fn is_pinning(&self) -> bool {
        self.has_changed
    }

    /// Runs `work`, and says how clocks left their pins meanwhile.
    pub(crate) fn watch<T>(&mut self, work: impl FnOnce() -> T) -> Result<(T, Vec<String>)> {
        let has_changed = self.has_changed;
        let Some(guardian) = self.guardian().filter(|_| has_changed) else {
            return Ok((work(), Vec::new()));
        };
        guardian.ask(&Request::StartWatch)?;
        let outcome = work();
        let departures = guardian.ask(&Request::EndWatch).map_or_else(
            |error| vec![format!("{error}, so the clocks were not watched")],
            |reply| reply.departures,
        );
        if departures.is_empty() {
            // The cap that was there at the start has lifted.
            for (_, plan) in &mut self.domains {
                if let Plan::Pin(_, outcome @ Outcome::Overridden(_)) = plan {
                    *outcome = Outcome::Pinned;
                }
            }
        }
        Ok((outcome, departures))
    }

    pub(crate) fn hold(&mut self) -> Result<()> {
        self.guardian()
            .map_or(Ok(()), |guardian| guardian.ask(&Request::Hold).map(drop))
    }

    /// Returns warnings.
    pub(crate) fn restore(&mut self) -> Result<Vec<String>> {
        let reply = match self
            .guardian()
            .map(|guardian| guardian.send(&Request::Restore))
        {
            None => return Ok(Vec::new()),
            Some(Some(reply)) => reply,
            // The guardian was killed; another one replays its journal.
            Some(None) => {
                self.guardian = None;
                let reply = Guardian::start(self.board, self.rights, false)
                    .map_err(Error::board)?
                    .ask(&Request::Recover)?;
                Reply {
                    error: self.has_leftovers().then(|| reply.warnings.join("; ")),
                    ..reply
                }
            }
        };
        reply.error.map_or(Ok(reply.warnings), |error| {
            Err(Error::board(error)
                .help("try `armbench clocks restore`; a reboot also resets every clock"))
        })
    }

    /// `read_hz` comes from `earlier` if given, since the clocks may be restored by now.
    pub(crate) fn record(&self, earlier: Option<&Clocks>) -> Clocks {
        let describe = |(index, (domain, plan)): (usize, &(Domain, Plan))| {
            let (hz, reason) = match plan {
                Plan::Keep if domain.kind == ClockKind::Memory && self.request.memory.is_none() => {
                    (None, Some("not asked for".into()))
                }
                Plan::Keep => (None, Some(format!("{} keep", domain.kind.flag()))),
                Plan::Offline => (None, Some("offline".into())),
                Plan::Pin(hz, Outcome::Pinned) => (Some(*hz), None),
                Plan::Pin(_, Outcome::Refused(reason) | Outcome::Overridden(reason)) => {
                    (None, Some(reason.clone()))
                }
            };
            let read_hz = earlier
                .and_then(|clocks| clocks.domains.get(index))
                .map_or_else(|| domain.current(), |record| record.read_hz);
            DomainRecord {
                name: domain.name.clone(),
                kind: domain.kind,
                cpus: domain.cpus.clone(),
                governor: domain.governor(),
                pinned: hz.is_some(),
                hz,
                read_hz,
                reason,
            }
        };
        let domains: Vec<DomainRecord> = self.domains.iter().enumerate().map(describe).collect();
        let is_kept = |kind: &ClockKind| {
            self.domains
                .iter()
                .any(|(domain, plan)| domain.kind == *kind && *plan == Plan::Keep)
        };
        let kept = [ClockKind::Cpu, ClockKind::Gpu]
            .into_iter()
            .filter(is_kept)
            .map(|kind| format!("{} keep", kind.flag()));
        let reasons: Vec<String> = self.shortfall(true).into_iter().chain(kept).collect();
        let state = match (
            domains.iter().any(|domain| domain.pinned),
            reasons.is_empty(),
        ) {
            (true, true) => ClockState::Pinned,
            (true, false) => ClockState::Partial,
            (false, _) => ClockState::Unpinned,
        };
        let reason = (state != ClockState::Pinned).then(|| {
            if reasons.is_empty() {
                "no clock was asked to be pinned".into()
            } else {
                reasons.join("; ")
            }
        });
        Clocks {
            state,
            reason,
            domains,
            restored: None,
            sysfs: self.board.sysfs.stand_in().map(Into::into),
        }
    }
}
