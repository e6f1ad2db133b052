//! armbench on a target, working for a host. A job runs detached and writes only to its folder, so the link
//! may drop at any moment; following it is a separate process that can be started again.
//!
//! The agent's folder holds `agents/` and `files/` by content hash, `jobs/ID/`, and for builds `trees/`.

mod files;
mod follow;
pub(crate) mod slurm;
mod work;

use crate::board::machine::boot_id;
use crate::remote::protocol::{Job, Message};
use crate::support::error::{At, Error, Result};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Also found by searching a binary that cannot run here.
pub(crate) const IDENTITY: &str = concat!(
    "armbench-agent:",
    env!("CARGO_PKG_VERSION"),
    "+",
    env!("SOURCE_DIGEST"),
    ";"
);

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Action {
    Identify,
    /// Takes in the files that came with the job. If none is missing, starts and follows it.
    Submit {
        job: PathBuf,
    },
    Work {
        job: PathBuf,
    },
    Follow {
        job: PathBuf,
        seen: usize,
    },
    Stop {
        job: PathBuf,
        signal: i32,
    },
}

/// The files of one job.
pub(crate) struct JobFolder(pub PathBuf);

impl JobFolder {
    pub(crate) const JOB: &str = "job.json";
    /// Grows whenever the host shows that it is still there.
    pub(crate) const LEASE: &str = "lease";
    const EVENTS: &str = "events.jsonl";
    const ENDING: &str = "ending.json";
    /// Locked while the job works. It holds the boot's id and the worker's process id, or Slurm's id of the job.
    const WORKER: &str = "worker";
    const LOG: &str = "agent.log";

    fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    fn agent_folder(&self) -> &Path {
        self.0.ancestors().nth(2).unwrap_or(&self.0)
    }

    fn job(&self) -> Result<Job> {
        let path = self.file(Self::JOB);
        serde_json::from_slice(&fs::read(&path).at("read", &path)?).at("read", &path)
    }

    fn worker(&self) -> Option<(String, String)> {
        let text = fs::read_to_string(self.file(Self::WORKER)).ok()?;
        text.trim_end()
            .split_once(' ')
            .map(|(place, id)| (place.into(), id.into()))
    }

    fn is_working(&self) -> bool {
        File::open(self.file(Self::WORKER)).is_ok_and(|file| file.try_lock_shared().is_err())
    }
}

pub(crate) fn serve(action: Action) -> Result<()> {
    let outcome = match action {
        Action::Identify => follow::send(&Message::Identity(IDENTITY.into())),
        Action::Work { job } => return work::work(&JobFolder(job)),
        Action::Submit { job } => submit(&JobFolder(job)),
        Action::Follow { job, seen } => follow::follow(&JobFolder(job), seen),
        Action::Stop { job, signal } => stop(&JobFolder(job), signal),
    };
    outcome.or_else(|error| follow::send(&Message::Failed(error)))
}

fn submit(folder: &JobFolder) -> Result<()> {
    let job = folder.job()?;
    follow::keep_talking(job.patience);
    let missing = files::receive(folder, &job.files)?;
    if !missing.is_empty() {
        return follow::send(&Message::Missing(missing));
    }
    files::lay_out(folder, &job.files)?;
    // The room for the last word is taken now, so that a full disk can still be reported.
    for (name, room) in [
        (JobFolder::ENDING, 32 << 10),
        (JobFolder::EVENTS, 0),
        (JobFolder::LEASE, 0),
    ] {
        fs::write(folder.file(name), " ".repeat(room)).at("write", folder.file(name))?;
    }
    match &job.slurm {
        Some(request) => slurm::submit(folder, request)?,
        None => start_worker(folder).at("start the job in", &folder.0)?,
    }
    follow::send(&Message::Started)?;
    follow::follow(folder, 0)
}

/// The worker inherits the lock as its stdin, so there is no moment when the job looks dead.
fn start_worker(folder: &JobFolder) -> std::io::Result<()> {
    let lock = File::options()
        .read(true)
        .append(true)
        .create_new(true)
        .open(folder.file(JobFolder::WORKER))?;
    lock.lock()?;
    let mut command = Command::new(crate::process::own_binary());
    command
        .args(["agent", "work"])
        .arg(&folder.0)
        .current_dir(&folder.0);
    command
        .stdin(lock.try_clone()?)
        .stdout(Stdio::null())
        .stderr(File::create(folder.file(JobFolder::LOG))?);
    let worker = command.spawn()?;
    std::io::Write::write_all(
        &mut &lock,
        format!("{} {}\n", boot_id(), worker.id()).as_bytes(),
    )
}

fn stop(folder: &JobFolder, signal: i32) -> Result<()> {
    use rustix::process::{Pid, Signal, kill_process};
    match folder.worker() {
        Some((place, id)) if place == slurm::PLACE => slurm::cancel(&id),
        Some((_, pid)) if folder.is_working() => {
            let signal = if signal == Signal::INT.as_raw() {
                Signal::INT
            } else {
                Signal::TERM
            };
            let pid = pid
                .parse()
                .ok()
                .filter(|pid| *pid > 1)
                .and_then(Pid::from_raw);
            pid.map_or(Ok(()), |pid| kill_process(pid, signal))
                .map_err(|cause| Error::board(format!("cannot stop the job: {cause}")))
        }
        _ => Ok(()),
    }
}
