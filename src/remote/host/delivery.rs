//! What is done on this machine with a job that has come home.

use super::{Remote, Ticket, results};
use crate::event::{Event, Events};
use crate::record::{Store, StoredRun};
use crate::remote::protocol::{FinalReport, JobEnding, ReportedRun};
use crate::support::error::Result;
use crate::support::files;
use std::fs::File;

/// All that the agent sends when a job has ended.
pub(super) struct Delivery {
    pub report: FinalReport,
    /// The job's results, as a compressed tar.
    pub archive: File,
}

/// A job that has ended and been fetched.
pub(crate) struct FinishedJob {
    pub ending: JobEnding,
    /// All that it recorded, also runs that were cut short.
    pub runs: Vec<StoredRun>,
}

impl Delivery {
    /// Stores the runs, and gives the user the outputs that they asked for.
    pub(super) fn accept(
        self,
        remote: &Remote,
        ticket: &Ticket,
        events: Events<'_>,
    ) -> Result<FinishedJob> {
        let Self { report, archive } = self;
        // `copies` has an entry for each plan, even for one that wants no copies.
        let has_plans = !ticket.copies.is_empty();
        let runs = if has_plans {
            results::store(archive, &Store::new(ticket.results.clone()))?
        } else {
            Vec::new()
        };

        if let JobEnding::Ran(reported_runs) = &report.ending {
            copy_outputs(ticket, reported_runs, &runs, events);
        }
        if let Some(cause) = &report.full_disk {
            events(Event::Warning(&remote.shell.full_disk_warning(cause)));
        }
        Ok(FinishedJob {
            ending: explain(report.ending, remote, ticket),
            runs,
        })
    }
}

/// Copies the outputs that the user asked for, from the last repetition of each run that passed.
fn copy_outputs(
    ticket: &Ticket,
    reported_runs: &[ReportedRun],
    runs: &[StoredRun],
    events: Events<'_>,
) {
    for (reported, copies) in reported_runs.iter().zip(&ticket.copies) {
        if reported.failure.is_some() {
            continue;
        }
        let Some(stored) = runs.iter().find(|stored| stored.run.id == reported.id) else {
            continue;
        };
        let last = stored.run.repetitions.len();
        for (name, destination) in copies {
            let output = stored
                .folder
                .path()
                .join(format!("repetition-{last}/{name}"));
            if let Err(error) = files::copy(&output, destination) {
                events(Event::Warning(&error.message));
            }
        }
    }
}

/// Adds to a bad ending what only the host knows: the target's name, or that the target has
/// rebooted since the job began.
fn explain(ending: JobEnding, remote: &Remote, ticket: &Ticket) -> JobEnding {
    let has_rebooted = !remote.is_slurm() && ticket.boot_id != remote.survey.boot_id;
    match ending {
        JobEnding::Failed(error) => JobEnding::Failed(remote.shell.blame(error)),
        JobEnding::Lost(_) if has_rebooted => {
            JobEnding::Lost("the board rebooted during it".into())
        }
        other => other,
    }
}
