//! Hands work to a target as a job, and makes sense of how the job ended.

use super::lab::Lab;
use crate::board;
use crate::build::{self, Build, BuildReport};
use crate::execute::{self, RunOutcome};
use crate::plan::Plan;
use crate::process::lock::{Lock, WhenBusy};
use crate::process::signals;
use crate::project::manifest::Roots;
use crate::record::{StoredRun, TargetRecord};
use crate::remote::host::{
    FinishedJob, JobPayload, Remote, RemoteJob, SubmitOptions, Target, Ticket,
};
use crate::remote::protocol::{JobEnding, JobWork, ReportedRun};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::text;

/// Reaches `target`, and sees that an agent works on it.
pub(super) fn connect(lab: &Lab<'_>, target: Target) -> Result<Remote> {
    let remote = Remote::reach(target, lab.home(), lab.frontend.can_prompt())?;
    let consent = |offer: &str| {
        lab.frontend
            .confirm(&format!("{offer}\nBuild it?"), "--yes")
    };
    remote.with_agent(&consent, &mut lab.events())
}

/// Like [`connect`], but first reminds the user of a job there that was never fetched.
pub(crate) fn connect_for_new_job(lab: &Lab<'_>, target: Target) -> Result<Remote> {
    if Ticket::unattended(lab.home()).any(|ticket| ticket.target.url == target.url) {
        let name = text::quote(&target.name);
        lab.note(&format!(
            "{name} has a job that was never fetched; to get it: armbench target attach {name}"
        ));
    }
    connect(lab, target)
}

/// Makes `builds` on the target itself.
pub(super) fn compile(
    lab: &Lab<'_>,
    remote: &Remote,
    builds: &[Build],
    roots: &Roots,
    when_busy: WhenBusy,
) -> Result<Vec<BuildReport>> {
    let ending = perform(lab, remote, |payload| {
        payload.pack_builds(builds.to_vec(), roots, when_busy)
    })?;
    match ending {
        JobEnding::Compiled(built) => Ok(built),
        other => Err(failure(&remote.target.name, other)),
    }
}

/// Makes `builds` on this machine, unless the target could not run what they make.
pub(super) fn compile_here(
    lab: &Lab<'_>,
    remote: &Remote,
    builds: &[Build],
    roots: &Roots,
    when_busy: WhenBusy,
) -> Result<Vec<BuildReport>> {
    let mut reports = Vec::new();
    for build in builds {
        // The board is asked for only if the build is stale, and the check is due only then too.
        let check_and_open_board = || {
            remote.check_could_run(build, roots)?;
            lab.board()
        };
        let one = std::slice::from_ref(build);
        let events = &mut lab.events();
        reports.extend(execute::compile(
            one,
            roots,
            &check_and_open_board,
            when_busy,
            events,
        )?);
    }
    Ok(reports)
}

/// Runs `plans` on the target, and brings their results home.
pub(super) fn execute(lab: &Lab<'_>, remote: &Remote, plans: &[Plan]) -> Result<Vec<RunOutcome>> {
    let job = submit_plans(lab, remote, plans)?;
    let finished = job.follow(&mut lab.events())?;
    outcomes(&remote.target.name, finished)
}

/// Submits the work that `pack` describes, and follows it to its end.
pub(super) fn perform(
    lab: &Lab<'_>,
    remote: &Remote,
    pack: impl FnOnce(&mut JobPayload<'_>) -> Result<JobWork>,
) -> Result<JobEnding> {
    signals::catch()?;
    let job = submit(lab, remote, pack)?;
    Ok(job.follow(&mut lab.events())?.ending)
}

/// Starts `plans` on the target, and returns while they run.
pub(super) fn submit_plans<'a>(
    lab: &Lab<'_>,
    remote: &'a Remote,
    plans: &[Plan],
) -> Result<RemoteJob<'a>> {
    lab.store.check_writable()?;
    let mut plans = plans.to_vec();
    // Held until the files are sent, so that no other build changes them on the way.
    let _build_locks = if remote.target.builds {
        Vec::new()
    } else {
        cross_compile(lab, remote, &mut plans)?
    };
    for plan in &mut plans {
        plan.origin = plan.read_origin();
        if let Some(fingerprint) = plan.prebuilt_fingerprint()
            && let Some(instance) = &mut plan.instance
        {
            instance.provenance.fingerprint = Some(fingerprint);
        }
    }
    submit(lab, remote, |payload| payload.pack_plans(plans))
}

/// Makes the plans' builds on this machine, which leaves the target nothing to build. Returns
/// the locks of the build folders.
fn cross_compile(lab: &Lab<'_>, remote: &Remote, plans: &mut [Plan]) -> Result<Vec<Lock>> {
    let events = &mut lab.events();
    for plan in plans.iter() {
        compile_here(lab, remote, &plan.builds, &plan.roots, plan.when_busy)
            .inspect_err(|error| record_failed_build(lab, remote, plan, error))?;
    }

    let mut locks = Vec::new();
    for plan in plans {
        for build in std::mem::take(&mut plan.builds) {
            let (lock, provenance) = build::hold(&build, &plan.roots, plan.when_busy, events)?;
            locks.push(lock);
            plan.built.add(&build, provenance);
        }
    }
    Ok(locks)
}

/// Stores the run of a plan whose build for the target failed.
pub(super) fn record_failed_build(lab: &Lab<'_>, remote: &Remote, plan: &Plan, error: &Error) {
    let mut plan = plan.clone();
    plan.target = Some(TargetRecord {
        name: remote.target.name.clone(),
        url: remote.target.url.to_string(),
        node: None,
    });
    execute::record_failed_build(&plan, error, None, lab.store, &mut lab.events());
}

/// Starts the work that `pack` describes as a job on the target, and returns while it runs.
fn submit<'a>(
    lab: &Lab<'_>,
    remote: &'a Remote,
    pack: impl FnOnce(&mut JobPayload<'_>) -> Result<JobWork>,
) -> Result<RemoteJob<'a>> {
    let board_profiles = board::own_profiles(lab.home(), &lab.workspace.root);
    let mut payload = JobPayload::new(remote, &board_profiles)?;
    let work = pack(&mut payload)?;
    signals::check()?;

    let options = SubmitOptions {
        is_live: lab.is_output_live(),
        may_ask: lab.frontend.can_prompt(),
    };
    remote.start_job(&payload, work, lab.store, options, &mut lab.events())
}

/// An outcome for each plan of a job that ran plans on `target`.
pub(super) fn outcomes(target: &str, finished: FinishedJob) -> Result<Vec<RunOutcome>> {
    let FinishedJob { ending, mut runs } = finished;
    let JobEnding::Ran(reports) = ending else {
        return Err(mention_kept_runs(failure(target, ending), &runs));
    };
    if reports.is_empty() {
        return Err(Error::board(format!("{target} sent no result")));
    }

    let mut outcomes = Vec::new();
    for ReportedRun { id, failure } in reports {
        let Some(place) = runs.iter().position(|stored| stored.run.id == id) else {
            return Err(Error::board(format!(
                "{target} did not send the result {id}"
            )));
        };
        let stored = runs.swap_remove(place);
        let failure = failure.or(stored.run.status.failure());
        outcomes.push(RunOutcome {
            stored,
            failure: as_seen_by_host(failure, signals::pending()),
        });
    }
    Ok(outcomes)
}

/// Why a job did not give what was asked of it.
pub(super) fn failure(target: &str, ending: JobEnding) -> Error {
    match ending {
        JobEnding::Failed(mut error) => {
            if let Some(kind) = as_seen_by_host(Some(error.kind), signals::pending()) {
                error.kind = kind;
            }
            error
        }
        JobEnding::Lost(cause) => match signals::check() {
            Err(stopped) => stopped,
            Ok(()) => Error::board(format!("the job on {target} was lost: {cause}")),
        },
        _ => Error::board(format!("{target} answered for another kind of job")),
    }
}

/// What a job's failure means on this machine, the host. `own_signal` is the signal that the host
/// has received, if any. A job that a signal ended while the host had none counts as trouble with
/// the board.
fn as_seen_by_host(failure: Option<ErrorKind>, own_signal: Option<i32>) -> Option<ErrorKind> {
    match (failure, own_signal) {
        (Some(ErrorKind::Board), _) | (Some(ErrorKind::Signal(_)), None) => Some(ErrorKind::Board),
        (_, Some(signal)) => Some(ErrorKind::Signal(signal)),
        (failure, None) => failure,
    }
}

/// Adds to the error's help the ids of `runs`, which were fetched although their job failed.
fn mention_kept_runs(mut error: Error, runs: &[StoredRun]) -> Error {
    let mut help = Vec::from_iter(error.help.take());
    if !runs.is_empty() {
        let ids: Vec<&str> = runs.iter().map(|stored| stored.run.id.as_str()).collect();
        help.push(format!(
            "what it had recorded is stored as {}",
            ids.join(", ")
        ));
    }
    error.help(help.join("; "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use ErrorKind::{Board, Failed, Signal};

    #[test]
    fn a_signal_counts_only_if_this_machine_had_it() {
        assert_eq!(as_seen_by_host(Some(Signal(15)), None), Some(Board));
        assert_eq!(as_seen_by_host(Some(Signal(15)), Some(2)), Some(Signal(2)));
        assert_eq!(as_seen_by_host(None, Some(2)), Some(Signal(2)));
    }

    #[test]
    fn trouble_with_the_board_outranks_a_signal() {
        assert_eq!(as_seen_by_host(Some(Board), Some(2)), Some(Board));
    }

    #[test]
    fn other_endings_stay_as_they_are() {
        assert_eq!(as_seen_by_host(Some(Failed), None), Some(Failed));
        assert_eq!(as_seen_by_host(None, None), None);
    }
}
