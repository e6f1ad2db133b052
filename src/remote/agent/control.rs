//! Starts and stops a job.

use super::blobs::BlobStore;
use super::folder::{JobFolder, Worker};
use super::{follow, link, slurm, trees};
use crate::board::machine::boot_id;
use crate::process::own_binary;
use crate::remote::protocol::Message;
use crate::support::error::{At, Error, Result};
use crate::support::files::Flock;
use rustix::process::{Pid, Signal, kill_process};
use std::fs::File;
use std::io::{self, Write};
use std::process::{Command, Stdio};

/// Starts the job and follows it. If files are missing, it only tells the host which.
pub(super) fn submit(folder: &JobFolder) -> Result<()> {
    let job = folder.read_job()?;
    link::start_heartbeat(job.link_timeout);

    let blobs = BlobStore::of(folder);
    let missing = blobs.receive(folder, &job.files)?;
    if !missing.is_empty() {
        return link::send(&Message::Missing(missing));
    }
    trees::fill_own(folder, &blobs, &job.files)?;
    folder.create_files()?;

    match &job.slurm {
        Some(request) => slurm::submit(folder, request)?,
        None => start_worker(folder).at("start the job in", &folder.path)?,
    }
    link::send(&Message::Started)?;
    let events_seen = 0;
    follow::follow(folder, events_seen)
}

/// Starts `armbench agent work` in the background, and notes its process id in the worker file.
///
/// A lock on that file shows that the worker lives. It is taken here and the worker inherits it
/// with its stdin, so there is no moment when the job looks dead.
fn start_worker(folder: &JobFolder) -> io::Result<()> {
    let mut worker_file = File::options()
        .read(true)
        .append(true)
        .create_new(true)
        .open(folder.worker_file())?;
    worker_file.flock()?;

    let child = Command::new(own_binary())
        .args(["agent", "work"])
        .arg(&folder.path)
        .current_dir(&folder.path)
        .stdin(worker_file.try_clone()?)
        .stdout(Stdio::null())
        .stderr(File::create(folder.log_file())?)
        .spawn()?;

    let worker = Worker::Process {
        boot_id: boot_id(),
        pid: child.id().to_string(),
    };
    worker_file.write_all(worker.to_line().as_bytes())
}

/// Asks the job to end, because the host got `signal`. It does nothing to a job that has ended.
pub(super) fn stop(folder: &JobFolder, signal: i32) -> Result<()> {
    match folder.read_worker() {
        Some(Worker::Slurm { job_id }) => slurm::cancel(&job_id),
        Some(Worker::Process { pid, .. }) if folder.is_worker_alive() => stop_process(&pid, signal),
        _ => Ok(()),
    }
}

/// An interrupt is passed on as it is, and any other signal as `SIGTERM`.
fn stop_process(pid: &str, host_signal: i32) -> Result<()> {
    let Some(pid) = ordinary_process(pid) else {
        return Ok(());
    };
    let signal = if host_signal == Signal::INT.as_raw() {
        Signal::INT
    } else {
        Signal::TERM
    };
    kill_process(pid, signal).map_err(|cause| Error::board(format!("cannot stop the job: {cause}")))
}

/// Parses the worker's process id. It refuses 1 and below, so that a damaged worker file cannot
/// make us signal init, or a whole group of processes.
fn ordinary_process(pid: &str) -> Option<Pid> {
    let pid: i32 = pid.parse().ok()?;
    if pid > 1 { Pid::from_raw(pid) } else { None }
}
