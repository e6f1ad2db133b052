//! Tells the host what a job does, until the job has ended and its results are sent.

use super::folder::{JobFolder, Worker};
use super::slurm::QueueMonitor;
use super::watcher::FolderWatcher;
use super::{link, results};
use crate::board::machine::boot_id;
use crate::remote::protocol::{FinalReport, Job, JobEnding, Message};
use crate::support::error::{At, Error, Result};
use crate::support::text;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::time::Duration;

/// The longest pause between two looks at the job, when a change to its files ends the pause.
const WATCHED_PAUSE: Duration = Duration::from_secs(2);

/// The same, when changes may go unnoticed.
const UNWATCHED_PAUSE: Duration = Duration::from_millis(250);

/// How much of a dead worker's log is shown.
const LOG_EXCERPT_BYTES: usize = 500;

/// Sends the job's events as they come, then its report, then its results.
///
/// `events_seen` is how many events the host has had already, over an earlier link.
pub(super) fn follow(folder: &JobFolder, events_seen: usize) -> Result<()> {
    let events_file = folder.events_file();
    if !events_file.try_exists().at("read", &events_file)? {
        let ending = JobEnding::Lost("the target has no record of it".into());
        link::send(&Message::Ended(ending.into()))?;
        return link::send(&Message::Complete);
    }
    // The host removes a job that has no record, so one that cannot be read must be an error.
    let job = folder.read_job()?;
    let events = File::open(&events_file).at("read", &events_file)?;
    link::start_heartbeat(job.link_timeout);

    let events = EventRelay {
        log: BufReader::new(events),
        path: events_file,
        line: Vec::new(),
        to_skip: events_seen,
    };
    let report = relay_until_ended(folder, &job, events)?;
    link::send(&Message::Ended(report))?;

    results::send(&folder.results_folder())
        .map_err(|cause| Error::board(format!("cannot send the results: {cause}")))?;
    link::send(&Message::Complete)
}

fn relay_until_ended(folder: &JobFolder, job: &Job, mut events: EventRelay) -> Result<FinalReport> {
    let watcher = FolderWatcher::new(&folder.path);
    let mut queue = job.slurm.is_some().then(|| QueueMonitor::new(folder));

    // Nothing tells of a write to a shared disk by another machine, such as Slurm's node.
    let pause = if watcher.is_active() && queue.is_none() {
        WATCHED_PAUSE
    } else {
        UNWATCHED_PAUSE
    };

    loop {
        // A worker writes its events, then its report, and then exits.
        // Looking at these in the opposite order misses none of them.
        let death = match &mut queue {
            Some(queue) => queue.cause_of_death()?,
            None => cause_of_death(folder),
        };
        let report = folder.read_report();
        events.send_new()?;

        if let Some(report) = report {
            return Ok(report);
        }
        if let Some(cause) = death {
            return Ok(JobEnding::Lost(cause).into());
        }
        watcher.wait(pause);
    }
}

/// The best guess at why a worker process has gone without a report. `None` while it lives.
fn cause_of_death(folder: &JobFolder) -> Option<String> {
    if folder.is_worker_alive() {
        return None;
    }
    if let Some(Worker::Process {
        boot_id: started_in,
        ..
    }) = folder.read_worker()
        && started_in != boot_id()
    {
        return Some("the board rebooted during it".into());
    }

    let log = fs::read_to_string(folder.log_file()).unwrap_or_default();
    let excerpt = text::head(log.trim(), LOG_EXCERPT_BYTES);
    if excerpt.is_empty() {
        Some("armbench was killed there, perhaps because memory ran out".into())
    } else {
        Some(format!("armbench ended with: {excerpt}"))
    }
}

/// Passes the lines of a job's event log to the host, as the log grows.
struct EventRelay {
    log: BufReader<File>,
    path: PathBuf,
    /// The start of a line that the worker has not finished writing.
    line: Vec<u8>,
    /// How many more lines to pass over, because the host has had them already.
    to_skip: usize,
}

impl EventRelay {
    fn send_new(&mut self) -> Result<()> {
        while let Some(event) = self.next_whole_line()? {
            if self.to_skip > 0 {
                self.to_skip -= 1;
            } else {
                link::send(&Message::Event(event))?;
            }
        }
        Ok(())
    }

    fn next_whole_line(&mut self) -> Result<Option<String>> {
        self.log
            .read_until(b'\n', &mut self.line)
            .at("read", &self.path)?;
        if !self.line.ends_with(b"\n") {
            return Ok(None);
        }
        let line = std::mem::take(&mut self.line);
        Ok(Some(String::from_utf8_lossy(&line).into_owned()))
    }
}
