//! The files of one job on a target.

use crate::remote::protocol::{FinalReport, JOB_FILE, Job, LEASE_FILE};
use crate::support::error::{At, Error, Result};
use crate::support::files::{self, Flock};
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// The name of the file that takes the worker's stderr.
pub(super) const LOG_FILE: &str = "agent.log";

/// The disk space that is set aside for the final report.
const REPORT_BYTES: usize = 32 << 10;

/// The first word of the worker file for a Slurm job. For a process, that word is the boot id.
const SLURM_MARK: &str = "slurm";

/// `jobs/ID` in the agent's folder.
pub(super) struct JobFolder {
    pub path: PathBuf,
}

impl JobFolder {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path }
    }

    /// Fails if the job's folder is another user's, in a place such as `/tmp`. A reboot may have
    /// emptied that place since the host learnt the path, and freed the name for anyone.
    pub(super) fn own(path: PathBuf) -> Result<Self> {
        let folder = Self::new(path);
        let place = folder.agent_folder().parent();
        if place.is_some_and(files::is_open_to_all) && files::foreign_owner(&folder.path).is_some()
        {
            let message = format!("{} belongs to another user", folder.path.display());
            return Err(Error::board(message).help("`armbench target attach --forget` gives it up"));
        }
        Ok(folder)
    }

    /// The folder that holds `jobs/`, two levels up.
    pub(super) fn agent_folder(&self) -> &Path {
        self.path.ancestors().nth(2).unwrap_or(&self.path)
    }

    pub(super) fn events_file(&self) -> PathBuf {
        self.path.join("events.jsonl")
    }

    pub(super) fn lease_file(&self) -> PathBuf {
        self.path.join(LEASE_FILE)
    }

    pub(super) fn log_file(&self) -> PathBuf {
        self.path.join(LOG_FILE)
    }

    /// It holds a [`Worker`]. A worker that is a process keeps it locked for as long as it lives.
    pub(super) fn worker_file(&self) -> PathBuf {
        self.path.join("worker")
    }

    pub(super) fn results_folder(&self) -> PathBuf {
        self.path.join("results")
    }

    fn report_file(&self) -> PathBuf {
        self.path.join("ending.json")
    }

    pub(super) fn read_job(&self) -> Result<Job> {
        let path = self.path.join(JOB_FILE);
        let json = fs::read(&path).at("read", &path)?;
        serde_json::from_slice(&json).at("read", &path)
    }

    /// Makes the files that the worker and the host will write to.
    pub(super) fn create_files(&self) -> Result<()> {
        let create = |path: PathBuf, content: &str| fs::write(&path, content).at("write", &path);

        // The report's space is taken in advance, so that a full disk can still be reported.
        create(self.report_file(), &" ".repeat(REPORT_BYTES))?;
        create(self.events_file(), "")?;
        // An armbench that the job starts then takes nothing above this folder for its workspace.
        create(self.path.join("armbench.toml"), "")?;
        create(self.lease_file(), "")
    }

    /// Writes the report over the blanks that [`Self::create_files`] left, and so needs no new
    /// space.
    pub(super) fn write_report(&self, report: &FinalReport) -> Result<()> {
        let path = self.report_file();
        let json = serde_json::json!(report).to_string();
        let file = File::options().write(true).open(&path).at("write", &path)?;
        file.write_all_at(json.as_bytes(), 0).at("write", &path)?;
        file.sync_data().at("write", &path)
    }

    /// `None` until the job has ended.
    pub(super) fn read_report(&self) -> Option<FinalReport> {
        let json = fs::read(self.report_file()).ok()?;
        serde_json::from_slice(&json).ok()
    }

    pub(super) fn read_worker(&self) -> Option<Worker> {
        let line = fs::read_to_string(self.worker_file()).ok()?;
        Worker::from_line(&line)
    }

    /// Whether a worker process still holds its lock on the worker file.
    pub(super) fn is_worker_alive(&self) -> bool {
        File::open(self.worker_file()).is_ok_and(|file| file.try_flock_shared().is_err())
    }
}

/// What does a job's work.
#[derive(Debug, PartialEq)]
pub(super) enum Worker {
    Process { boot_id: String, pid: String },
    Slurm { job_id: String },
}

impl Worker {
    pub(super) fn to_line(&self) -> String {
        match self {
            Self::Process { boot_id, pid } => format!("{boot_id} {pid}\n"),
            Self::Slurm { job_id } => format!("{SLURM_MARK} {job_id}\n"),
        }
    }

    fn from_line(line: &str) -> Option<Self> {
        let worker = match line.trim_end().split_once(' ')? {
            (SLURM_MARK, job_id) => Self::Slurm {
                job_id: job_id.into(),
            },
            (boot_id, pid) => Self::Process {
                boot_id: boot_id.into(),
                pid: pid.into(),
            },
        };
        Some(worker)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workers_line_reads_back() {
        for line in ["slurm 17\n", "0b6f-41c2 4242\n"] {
            assert_eq!(Worker::from_line(line).unwrap().to_line(), line);
        }
        let job_id = "17".to_owned();
        assert_eq!(
            Worker::from_line("slurm 17"),
            Some(Worker::Slurm { job_id })
        );
        assert_eq!(Worker::from_line(""), None);
    }
}
