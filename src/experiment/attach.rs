//! Jobs on targets that nobody follows, since a link was lost or armbench was killed.

use super::jobs;
use super::lab::{ExperimentEvent, Lab};
use crate::execute::RunOutcome;
use crate::process::signals;
use crate::remote::host::{Targets, Ticket};
use crate::remote::protocol::JobEnding;
use crate::support::error::{Error, Result};

/// What to do with a job that is still running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IfRunning {
    Follow,
    Stop,
}

/// What was brought home of some jobs.
#[derive(Default)]
pub(crate) struct Fetched {
    pub outcomes: Vec<RunOutcome>,
    /// One for each job that failed, or could not be fetched.
    pub errors: Vec<Error>,
}

/// Follows the jobs that `wanted` names to their end, and stores their runs. `wanted` is a target
/// or a job; `None` is all of them.
pub(crate) fn fetch(lab: &Lab<'_>, wanted: Option<&str>, if_running: IfRunning) -> Result<Fetched> {
    let tickets = tickets(lab, wanted)?;
    signals::catch()?;
    lab.make_output_live();

    let mut fetched = Fetched::default();
    for ticket in tickets {
        match fetch_job(lab, ticket, if_running) {
            Ok(outcomes) => fetched.outcomes.extend(outcomes),
            Err(error) => fetched.errors.push(error),
        }
    }
    Ok(fetched)
}

/// Gives up the jobs that `wanted` names, and returns their ids.
pub(crate) fn forget(lab: &Lab<'_>, wanted: Option<&str>) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    for ticket in tickets(lab, wanted)? {
        ids.push(ticket.job.clone());
        ticket.discard();
    }
    Ok(ids)
}

/// The tickets of the unfetched jobs that `wanted` names. It is an error if there is none.
fn tickets(lab: &Lab<'_>, wanted: Option<&str>) -> Result<Vec<Ticket>> {
    let unattended = Ticket::unattended(lab.home());
    let tickets: Vec<Ticket> = match wanted {
        None => unattended.collect(),
        Some(name) => {
            let url = Targets::of(lab.home())
                .get(name)
                .ok()
                .map(|target| target.url);
            let is_wanted = |ticket: &Ticket| {
                ticket.name == name
                    || ticket.job == name
                    || url.as_ref() == Some(&ticket.target.url)
            };
            unattended.filter(is_wanted).collect()
        }
    };

    if tickets.is_empty() {
        return Err(Error::usage(match wanted {
            Some(name) => format!("no job waits to be fetched from {name}"),
            None => "no job waits to be fetched".into(),
        }));
    }
    Ok(tickets)
}

fn fetch_job(lab: &Lab<'_>, ticket: Ticket, if_running: IfRunning) -> Result<Vec<RunOutcome>> {
    signals::check()?;
    let target_name = ticket.name.clone();
    let remote = jobs::connect(lab, ticket.target.clone())?;
    let job = remote.attach(ticket);
    if if_running == IfRunning::Stop {
        job.stop()?;
    }

    let finished = job.follow(&mut lab.events());
    lab.emit(ExperimentEvent::OutputEnded);
    let finished = finished?;
    match finished.ending {
        JobEnding::Compiled(_) | JobEnding::Relayed { .. } => Ok(Vec::new()),
        _ => jobs::outcomes(&target_name, finished),
    }
}
