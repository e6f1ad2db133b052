//! A job as one exclusive Slurm job. This part runs where `sbatch` is, and the node sees the same folder.

use super::{JobFolder, follow};
use crate::remote::protocol::{Message, SlurmRequest};
use crate::support::error::{At, Error, Result};
use crate::support::text;
use std::fs;
use std::time::{Duration, Instant};

/// Stands in the worker's file where a boot's id would.
pub(crate) const PLACE: &str = "slurm";
const ENDED: [&str; 10] = [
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

/// One of Slurm's commands: its output, or what it complained of.
pub(crate) fn ask(words: &[&str]) -> std::result::Result<String, String> {
    let command = duct::cmd(words[0], &words[1..])
        .stdin_null()
        .stdout_capture()
        .stderr_capture()
        .unchecked();
    let output = command
        .run()
        .map_err(|cause| format!("cannot start {}: {cause}", words[0]))?;
    let [stdout, stderr] = [&output.stdout, &output.stderr]
        .map(|bytes| String::from_utf8_lossy(bytes).trim().to_owned());
    if output.status.success() {
        Ok(stdout)
    } else {
        Err(stderr)
    }
}

pub(crate) fn submit(folder: &JobFolder, request: &SlurmRequest) -> Result<()> {
    let [job, base] =
        [&*folder.0, folder.agent_folder()].map(|path| text::quote(&path.to_string_lossy()));
    // Nodes share a disk, but each has clocks, and so a journal, of its own.
    let script = format!(
        "#!/bin/sh\nexport ARMBENCH_HOME={base}/nodes/\"$SLURMD_NODENAME\"\nfor agent in {}; do\n  \"$agent\" agent identify > /dev/null && exec \"$agent\" agent work {job}\ndone\n\
         echo 'no agent runs on this node' >&2\nexit 1\n",
        text::command_line(&request.agents)
    );
    let path = folder.file("job.sh");
    fs::write(&path, script).at("write", &path)?;
    let mut words = vec![
        format!("--partition={}", request.partition),
        format!("--chdir={}", folder.0.display()),
        format!("--output={}", JobFolder::LOG),
    ];
    words.extend(
        request
            .node
            .iter()
            .map(|node| format!("--nodelist={node}"))
            .chain([path.to_string_lossy().into()]),
    );
    let fixed = [
        "sbatch",
        "--parsable",
        "--exclusive",
        "--no-requeue",
        "--nodes=1",
        "--job-name=armbench",
    ];
    let answer = ask(&fixed
        .into_iter()
        .chain(words.iter().map(String::as_str))
        .collect::<Vec<_>>())
    .map_err(Error::board)?;
    let id = answer
        .lines()
        .last()
        .and_then(|line| line.split(';').next())
        .filter(|id| id.parse::<u64>().is_ok());
    let id = id.ok_or_else(|| Error::board(format!("sbatch gave no job id, but `{answer}`")))?;
    let worker = folder.file(JobFolder::WORKER);
    fs::write(&worker, format!("{PLACE} {id}\n"))
        .at("write", &worker)
        .inspect_err(|_| _ = cancel(id))
}

pub(crate) fn cancel(id: &str) -> Result<()> {
    ask(&["scancel", id]).map(drop).map_err(Error::board)
}

/// Success is taken from the job's own last word. Slurm is asked, ever more rarely, only to learn that none will come.
pub(crate) struct Watch<'a> {
    folder: &'a JobFolder,
    started: Instant,
    next: Instant,
    reason: String,
    /// A shared disk may show the last word a little after the job has left the queue.
    ended: Option<String>,
}

impl<'a> Watch<'a> {
    pub(crate) fn new(folder: &'a JobFolder) -> Self {
        Self {
            folder,
            started: Instant::now(),
            next: Instant::now() + Duration::from_secs(1),
            reason: String::new(),
            ended: None,
        }
    }

    pub(crate) fn death(&mut self) -> Result<Option<String>> {
        if Instant::now() < self.next {
            return Ok(None);
        }
        let Some((_, id)) = self.folder.worker() else {
            return Ok(Some("it was never handed to Slurm".into()));
        };
        if let Some(how) = &self.ended {
            let advice = match fs::read_to_string(self.folder.file(JobFolder::LOG)) {
                Ok(log) => log
                    .lines()
                    .last()
                    .map(|line| format!("; its log ends: {}", text::head(line, 300)))
                    .unwrap_or_default(),
                Err(_) if how.contains("FAILED") => format!(
                    "; does the node see {}? If not, name a shared folder with `target add --dir`",
                    self.folder.agent_folder().display()
                ),
                Err(_) => String::new(),
            };
            return Ok(Some(format!("Slurm's job {id} {how}{advice}")));
        }
        match ask(&[
            "squeue",
            "--noheader",
            "--states=all",
            "--format=%T|%r",
            "--jobs",
            &id,
        ])
        .as_deref()
        .map(|line| line.split_once('|'))
        {
            Ok(Some((state, _))) if ENDED.contains(&state) => {
                self.ended = Some(format!("ended as {state}"));
            }
            Ok(Some(("PENDING", reason)))
                if !["None", "Resources", "Priority", self.reason.as_str()].contains(&reason) =>
            {
                follow::send(&Message::Note(format!("Slurm's job {id} waits: {reason}")))?;
                self.reason = reason.into();
            }
            Ok(Some(_)) => {}
            // The controller may only be busy or restarting.
            Err(complaint) if !complaint.contains("Invalid job id") => follow::send(
                &Message::Note(format!("cannot ask Slurm, and waiting on: {complaint}")),
            )?,
            _ => self.ended = Some("is no longer known to it".into()),
        }
        let pause = if self.ended.is_some() {
            Duration::from_secs(2)
        } else {
            (self.started.elapsed() / 10).clamp(Duration::from_secs(1), Duration::from_secs(30))
        };
        self.next = Instant::now() + pause;
        Ok(None)
    }
}
