//! Runs a job as one exclusive Slurm job.
//!
//! This code runs where `sbatch` is. The node must see the same job folder.

use super::folder::{JobFolder, LOG_FILE, Worker};
use super::link;
use crate::remote::complaint::Complaint;
use crate::remote::protocol::{Message, SlurmRequest};
use crate::remote::slurm_command;
use crate::support::error::{At, Error, Result};
use crate::support::text;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

/// The states that a job never leaves.
const FINAL_STATES: [&str; 10] = [
    "COMPLETED",
    "FAILED",
    "CANCELLED",
    "TIMEOUT",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "BOOT_FAIL",
    "DEADLINE",
    "PREEMPTED",
    "REVOKED",
];

/// Reasons for a pending job that only mean that it waits for its turn.
const ORDINARY_WAITS: [&str; 3] = ["None", "Resources", "Priority"];

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// A shared disk may show the job's report this long after the job has left the queue.
const SHARED_DISK_LAG: Duration = Duration::from_secs(2);

/// How much of the last line of a dead job's log is shown.
const LOG_EXCERPT_BYTES: usize = 300;

/// Puts the job in Slurm's queue, and notes its id in the job's folder.
pub(super) fn submit(folder: &JobFolder, request: &SlurmRequest) -> Result<()> {
    let script = folder.path.join("job.sh");
    fs::write(&script, batch_script(folder, &request.agents)).at("write", &script)?;

    let args = sbatch_args(folder, request, &script);
    let answer = slurm_command::run("sbatch", &args).map_err(Complaint::into_error)?;
    let Some(job_id) = job_id_in(&answer) else {
        return Err(Error::board(format!(
            "sbatch gave no job id, but `{answer}`"
        )));
    };

    let worker = Worker::Slurm {
        job_id: job_id.into(),
    };
    let worker_file = folder.worker_file();
    let noted = fs::write(&worker_file, worker.to_line()).at("write", &worker_file);
    if noted.is_err() {
        // Without its id, nobody could follow the job or stop it later.
        let _ = cancel(job_id);
    }
    noted
}

/// The script that the node runs: it hands the job to the first of `agents` that works there.
///
/// Nodes share a disk, but each has its own clocks. So each gets its own `ARMBENCH_HOME`, where the
/// journal of its clock settings is kept.
fn batch_script(folder: &JobFolder, agents: &[String]) -> String {
    let job_folder = text::quote(&folder.path.to_string_lossy());
    let agent_folder = text::quote(&folder.agent_folder().to_string_lossy());
    let agents = text::command_line(agents);
    format!(
        r#"#!/bin/sh
export ARMBENCH_HOME={agent_folder}/nodes/"$SLURMD_NODENAME"
for agent in {agents}; do
  "$agent" agent identify > /dev/null && exec "$agent" agent work {job_folder}
done
echo 'no agent runs on this node' >&2
exit 1
"#
    )
}

fn sbatch_args(folder: &JobFolder, request: &SlurmRequest, script: &Path) -> Vec<String> {
    let mut args = vec![
        "--parsable".into(),
        "--exclusive".into(),
        "--no-requeue".into(),
        "--nodes=1".into(),
        "--job-name=armbench".into(),
        format!("--partition={}", request.partition),
        format!("--chdir={}", folder.path.display()),
        format!("--output={LOG_FILE}"),
    ];
    if let Some(node) = &request.node {
        args.push(format!("--nodelist={node}"));
    }
    args.push(script.to_string_lossy().into_owned());
    args
}

/// Finds the job's id in what `sbatch --parsable` printed, whose last line is `ID` or `ID;CLUSTER`.
fn job_id_in(answer: &str) -> Option<&str> {
    let job_id = answer.lines().last()?.split(';').next()?;
    job_id.parse::<u64>().is_ok().then_some(job_id)
}

pub(super) fn cancel(job_id: &str) -> Result<()> {
    slurm_command::run("scancel", &[job_id]).map_err(Complaint::into_error)?;
    Ok(())
}

/// What `squeue` says about a job.
#[derive(Debug)]
enum QueueStatus {
    Pending {
        reason: String,
    },
    /// Running, or in any other state that will pass.
    Active,
    Gone(Departure),
    /// `squeue` failed. That says nothing of the job: Slurm's controller may be busy or restarting.
    Unavailable(Complaint),
}

/// How a job left the queue.
#[derive(Debug, PartialEq)]
enum Departure {
    /// In one of the [`FINAL_STATES`].
    Ended { state: String },
    /// Slurm no longer has a record of it.
    Forgotten,
}

impl QueueStatus {
    fn ask(job_id: &str) -> Self {
        let args = [
            "--noheader",
            "--states=all",
            "--format=%T|%r",
            "--jobs",
            job_id,
        ];
        match slurm_command::run("squeue", &args) {
            Ok(answer) => Self::read(&answer),
            Err(complaint) if complaint.text.contains("Invalid job id") => {
                Self::Gone(Departure::Forgotten)
            }
            Err(complaint) => Self::Unavailable(complaint),
        }
    }

    /// `answer` is `STATE|REASON`, or empty for a job that Slurm has dropped from its records.
    fn read(answer: &str) -> Self {
        match answer.split_once('|') {
            None => Self::Gone(Departure::Forgotten),
            Some(("PENDING", reason)) => Self::Pending {
                reason: reason.into(),
            },
            Some((state, _)) if FINAL_STATES.contains(&state) => Self::Gone(Departure::Ended {
                state: state.into(),
            }),
            Some(_) => Self::Active,
        }
    }
}

/// Asks Slurm, ever more rarely, whether a job is still in its queue.
///
/// This only finds out that no report will come. Success is taken from the job's own report.
pub(super) struct QueueMonitor<'a> {
    folder: &'a JobFolder,
    started: Instant,
    next_look: Instant,
    /// Why the job is pending, as the user was last told.
    reason_shown: String,
    departure: Option<Departure>,
}

impl<'a> QueueMonitor<'a> {
    pub(super) fn new(folder: &'a JobFolder) -> Self {
        let now = Instant::now();
        Self {
            folder,
            started: now,
            next_look: now + SHORTEST_PAUSE,
            reason_shown: String::new(),
            departure: None,
        }
    }

    /// Why the job can no longer write a report. `None` while it still may.
    pub(super) fn cause_of_death(&mut self) -> Result<Option<String>> {
        if Instant::now() < self.next_look {
            return Ok(None);
        }
        let Some(Worker::Slurm { job_id }) = self.folder.read_worker() else {
            return Ok(Some("it was never handed to Slurm".into()));
        };
        // A departure is reported one pause after it was seen, so that a late report can appear.
        if let Some(departure) = &self.departure {
            return Ok(Some(self.explain(&job_id, departure)));
        }

        self.look_at_queue(&job_id)?;
        self.next_look = Instant::now() + self.pause();
        Ok(None)
    }

    fn look_at_queue(&mut self, job_id: &str) -> Result<()> {
        match QueueStatus::ask(job_id) {
            QueueStatus::Pending { reason } if self.is_news(&reason) => {
                let note = format!("Slurm's job {job_id} waits: {reason}");
                link::send(&Message::Note(note))?;
                self.reason_shown = reason;
            }
            QueueStatus::Pending { .. } | QueueStatus::Active => {}
            QueueStatus::Gone(departure) => self.departure = Some(departure),
            QueueStatus::Unavailable(complaint) => {
                let note = format!("cannot ask Slurm, and waiting on: {complaint}");
                link::send(&Message::Note(note))?;
            }
        }
        Ok(())
    }

    /// Whether the user should be told that the job is pending for this `reason`.
    fn is_news(&self, reason: &str) -> bool {
        !ORDINARY_WAITS.contains(&reason) && reason != self.reason_shown
    }

    /// The time until the next look. While the job is in the queue, it grows with the time waited.
    fn pause(&self) -> Duration {
        if self.departure.is_some() {
            return SHARED_DISK_LAG;
        }
        (self.started.elapsed() / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
    }

    fn explain(&self, job_id: &str, departure: &Departure) -> String {
        let summary = match departure {
            Departure::Ended { state } => format!("Slurm's job {job_id} ended as {state}"),
            Departure::Forgotten => format!("Slurm's job {job_id} is no longer known to it"),
        };
        match self.clue(departure) {
            Some(clue) => format!("{summary}; {clue}"),
            None => summary,
        }
    }

    /// A hint at why the job left the queue without a report.
    fn clue(&self, departure: &Departure) -> Option<String> {
        if let Ok(log) = fs::read_to_string(self.folder.log_file()) {
            let last_line = text::head(log.lines().last()?, LOG_EXCERPT_BYTES);
            return Some(format!("its log ends: {last_line}"));
        }

        // A job that fails without even making its log may not have found its folder.
        match departure {
            Departure::Ended { state } if state == "FAILED" => Some(format!(
                "does the node see {}? If not, name a shared folder with `target add --dir`",
                self.folder.agent_folder().display()
            )),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_job_id_is_on_the_last_line() {
        assert_eq!(job_id_in("17"), Some("17"));
        assert_eq!(job_id_in("a warning\n17;cluster"), Some("17"));
        assert_eq!(job_id_in("Submitted"), None);
        assert_eq!(job_id_in(""), None);
    }

    #[test]
    fn only_a_final_state_or_no_answer_means_that_a_job_has_gone() {
        let is_gone = |answer| matches!(QueueStatus::read(answer), QueueStatus::Gone(_));
        assert!(is_gone("NODE_FAIL|None"));
        assert!(is_gone(""));
        assert!(!is_gone("PENDING|Priority"));
        assert!(!is_gone("COMPLETING|None"));
    }

    #[test]
    fn the_node_tries_each_agent_in_turn() {
        let folder = JobFolder::new("/shared/jobs/1".into());
        let expected = "#!/bin/sh\n\
            export ARMBENCH_HOME=/shared/nodes/\"$SLURMD_NODENAME\"\n\
            for agent in a b; do\n  \
            \"$agent\" agent identify > /dev/null && exec \"$agent\" agent work /shared/jobs/1\n\
            done\n\
            echo 'no agent runs on this node' >&2\n\
            exit 1\n";
        assert_eq!(batch_script(&folder, &["a".into(), "b".into()]), expected);
    }
}
