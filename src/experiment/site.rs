//! Where plans are carried out: on this machine, or on a target.

use super::jobs;
use super::lab::{ExperimentEvent, Lab};
use crate::board::guardian::PasswordPrompt;
use crate::board::machine;
use crate::build::{Build, BuildReport};
use crate::execute::{self, RunOutcome};
use crate::plan::Plan;
use crate::process::lock::WhenBusy;
use crate::process::{self, signals};
use crate::project::manifest::Roots;
use crate::project::platform::Platform;
use crate::record::Machine;
use crate::remote::host::{Remote, Target};
use crate::support::error::{Error, Result};

/// A machine that builds and runs for an experiment.
pub(super) enum Site {
    Local,
    Remote(Box<Remote>),
}

impl Site {
    /// Reaches `target` and puts an agent on it. `None` is this machine.
    pub(super) fn open(lab: &Lab<'_>, target: Option<Target>) -> Result<Self> {
        let Some(target) = target else {
            return Ok(Self::Local);
        };
        let remote = jobs::connect_for_new_job(lab, target)?;
        Ok(Self::Remote(Box::new(remote)))
    }

    /// Like [`Site::open`], for work that only builds. Cross-compiling must know what the target
    /// is, but needs no agent on it.
    pub(super) fn open_for_building(lab: &Lab<'_>, target: Option<Target>) -> Result<Self> {
        match target {
            Some(target) if !target.builds => {
                let remote = Remote::reach(target, lab.home(), lab.frontend.can_prompt())?;
                Ok(Self::Remote(Box::new(remote)))
            }
            target => Self::open(lab, target),
        }
    }

    /// Opens at least one site. Targets that do not answer are left out, as long as one does.
    pub(super) fn open_all(lab: &Lab<'_>, targets: Vec<Target>) -> Result<Vec<Self>> {
        if targets.is_empty() {
            return Ok(vec![Self::Local]);
        }
        let mut sites = Vec::new();
        let mut errors = Vec::new();
        for target in targets {
            match Self::open(lab, Some(target)) {
                Ok(site) => sites.push(site),
                Err(error) => errors.push(error),
            }
        }

        // If no target answered, the last error is returned, and only the others are reported.
        let fatal = if sites.is_empty() { errors.pop() } else { None };
        for error in &errors {
            lab.emit(ExperimentEvent::TargetLost(error));
        }
        match fatal {
            Some(error) => Err(error),
            None => Ok(sites),
        }
    }

    pub(super) fn remote(&self) -> Option<&Remote> {
        match self {
            Self::Local => None,
            Self::Remote(remote) => Some(remote),
        }
    }

    /// What builds are made for. `None` for this machine.
    pub(super) fn platform(&self) -> Option<Platform> {
        self.remote().map(Remote::platform)
    }

    /// `None` for a target.
    pub(super) fn local_machine(&self, lab: &Lab<'_>) -> Result<Option<Machine>> {
        match self {
            Self::Local => Ok(Some(machine::describe(&lab.board()?.sysfs))),
            Self::Remote(_) => Ok(None),
        }
    }

    /// How many boards the site has: one, or for a Slurm partition one for each node.
    pub(super) fn board_count(&self) -> usize {
        self.remote().map_or(1, |remote| remote.survey.nodes)
    }

    /// The target, if it makes its own builds.
    pub(super) fn builder(&self) -> Option<&Remote> {
        self.remote().filter(|remote| remote.target.builds)
    }

    /// Brings `builds` up to date.
    pub(super) fn compile(
        &self,
        lab: &Lab<'_>,
        builds: &[Build],
        roots: &Roots,
        when_busy: WhenBusy,
    ) -> Result<Vec<BuildReport>> {
        signals::catch()?;
        let has_work = builds.iter().any(|build| build.may_start);
        match (self.builder(), self.remote()) {
            (Some(remote), _) if has_work => jobs::compile(lab, remote, builds, roots, when_busy),
            (None, Some(remote)) => jobs::compile_here(lab, remote, builds, roots, when_busy),
            _ => execute::compile(builds, roots, &|| lab.board(), when_busy, &mut lab.events()),
        }
    }

    /// Brings the plan's builds up to date. If that fails, the plan gets a failed run.
    pub(super) fn compile_for_run(&self, lab: &Lab<'_>, plan: &Plan) -> Result<()> {
        let Err(error) = self.compile(lab, &plan.builds, &plan.roots, plan.when_busy) else {
            return Ok(());
        };
        self.record_failed_build(lab, plan, &error);
        Err(error)
    }

    pub(super) fn record_failed_build(&self, lab: &Lab<'_>, plan: &Plan, error: &Error) {
        if let Self::Remote(remote) = self {
            return jobs::record_failed_build(lab, remote, plan, error);
        }
        let machine = lab.board().map(|board| machine::describe(&board.sysfs));
        execute::record_failed_build(plan, error, machine.ok(), lab.store, &mut lab.events());
    }

    /// Runs the plans under one pin, taking turns. There is an outcome for each.
    pub(super) fn execute(&self, lab: &Lab<'_>, plans: &[Plan]) -> Result<Vec<RunOutcome>> {
        signals::catch()?;
        let outcomes = match self {
            Self::Local => execute_locally(lab, plans),
            Self::Remote(remote) => jobs::execute(lab, remote, plans),
        };
        lab.emit(ExperimentEvent::OutputEnded);
        outcomes
    }
}

fn execute_locally(lab: &Lab<'_>, plans: &[Plan]) -> Result<Vec<RunOutcome>> {
    if is_under_sudo() {
        lab.note(
            "under sudo the program runs as root and root owns the results; \
             armbench asks for root itself, for the clocks alone",
        );
    }
    let board = lab.board()?;
    let prompt = PasswordPrompt::allowed_if(lab.frontend.can_prompt());
    execute::run(plans, &board, lab.store, prompt, &mut lab.events())
}

fn is_under_sudo() -> bool {
    process::is_root() && std::env::var_os("SUDO_UID").is_some_and(|uid| uid != "0")
}
