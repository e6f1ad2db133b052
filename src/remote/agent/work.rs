//! The worker: the detached process that does a job.

use super::folder::JobFolder;
use super::trees;
use crate::board::Board;
use crate::board::guardian::PasswordPrompt;
use crate::build;
use crate::event::{Event, Events};
use crate::execute;
use crate::plan::Plan;
use crate::process::{own_binary, signals};
use crate::project::home::Home;
use crate::record::Store;
use crate::remote::protocol::{FinalReport, Job, JobEnding, JobWork, ReportedRun, SentEvent};
use crate::support::error::{At, Error, Result};
use crate::support::values::Span;
use crate::support::{limits, text};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

/// Counts of tests and of a build's steps only move a progress bar, so they are logged this rarely.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

/// How often the lease file is checked in the time that a job may go on without its host.
const LOOKS_PER_LEASE: u32 = 16;
const LONGEST_PAUSE_BETWEEN_LOOKS: Duration = Duration::from_secs(20);

/// How soon a relayed command is killed after a signal.
const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// Does the job, and leaves its events and its final report in its folder.
pub(super) fn work(folder: &JobFolder) -> Result<()> {
    signals::catch()?;
    let job = folder.read_job()?;
    if job.slurm.is_none() {
        // A session of its own lets the worker outlive the login that started it.
        let _ = rustix::process::setsid();
    }
    let is_abandoned = stop_when_lease_expires(folder.lease_file(), job.unattended_limit);
    let mut log = EventLog::open(folder, &job)?;

    let report = match perform(folder, &job, &mut |event| log.append(event)) {
        Ok(report) => report,
        Err(mut error) => {
            error.message = fit_in_report(&error.message);
            JobEnding::Failed(error).into()
        }
    };
    if is_abandoned.load(Ordering::SeqCst) {
        log.append(Event::Warning(&format!(
            "the job was ended, because no host had followed it for {}",
            Span(job.unattended_limit)
        )));
    }
    folder.write_report(&report)
}

/// Shortens `message`, since a report must fit in the disk space that was set aside for it.
fn fit_in_report(message: &str) -> String {
    text::head(message, limits::TEXT_BYTES).into()
}

/// Starts a thread that sends this process `SIGTERM` once the host has stayed away for `limit`. The
/// returned flag is set just before that, and tells this signal from any other.
fn stop_when_lease_expires(lease: PathBuf, limit: Duration) -> Arc<AtomicBool> {
    let is_abandoned = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&is_abandoned);
    thread::spawn(move || {
        wait_for_expiry(&lease, limit);
        flag.store(true, Ordering::SeqCst);
        let _ = signal_hook::low_level::raise(signal_hook::consts::SIGTERM);
    });
    is_abandoned
}

/// Returns once the lease has not been renewed for `limit`. The host renews it by making its file
/// longer.
fn wait_for_expiry(lease: &Path, limit: Duration) {
    let pause = (limit / LOOKS_PER_LEASE).min(LONGEST_PAUSE_BETWEEN_LOOKS);
    let mut known_length = None;
    let mut renewed = Instant::now();
    while renewed.elapsed() < limit {
        if let Ok(file) = lease.metadata()
            && known_length != Some(file.len())
        {
            known_length = Some(file.len());
            renewed = Instant::now();
        }
        thread::sleep(pause);
    }
}

/// The file of events that a follower passes on to the host.
struct EventLog {
    file: File,
    keeps_output: bool,
    last_progress: Instant,
}

impl EventLog {
    fn open(folder: &JobFolder, job: &Job) -> Result<Self> {
        let path = folder.events_file();
        let file = File::options().append(true).open(&path);
        Ok(Self {
            file: file.at("write", &path)?,
            keeps_output: job.is_live,
            last_progress: Instant::now(),
        })
    }

    fn append(&mut self, event: Event<'_>) {
        if !self.is_worth_logging(&event) {
            return;
        }
        if matches!(event, Event::Tested { .. } | Event::BuildProgress { .. }) {
            self.last_progress = Instant::now();
        }
        let line = format!("{}\n", serde_json::json!(SentEvent::of(event)));
        // A full disk is reported when the result cannot be written.
        let _ = self.file.write_all(line.as_bytes());
    }

    fn is_worth_logging(&self, event: &Event<'_>) -> bool {
        match event {
            Event::Output { bytes, .. } => self.keeps_output && !bytes.is_empty(),
            Event::Tested { .. } | Event::BuildProgress { done: 1.., .. } => {
                self.last_progress.elapsed() >= PROGRESS_INTERVAL
            }
            _ => true,
        }
    }
}

fn perform(folder: &JobFolder, job: &Job, events: Events<'_>) -> Result<FinalReport> {
    let _sources = trees::hold_lasting(folder, &job.files, job.work.when_busy(), events)?;
    match &job.work {
        JobWork::Run(plans) => run_plans(folder, job, plans, events),
        JobWork::Compile {
            builds,
            roots,
            when_busy,
        } => {
            let built =
                execute::compile(builds, roots, &|| open_board(folder), *when_busy, events)?;
            Ok(JobEnding::Compiled(built).into())
        }
        JobWork::Relay(args) => Ok(relay(args)?.into()),
    }
}

/// The job's folder serves as the workspace: it holds the host's board profiles.
fn open_board(folder: &JobFolder) -> Result<Board> {
    Board::open(&Home::from_environment()?, &folder.path)
}

fn run_plans(
    folder: &JobFolder,
    job: &Job,
    plans: &[Plan],
    events: Events<'_>,
) -> Result<FinalReport> {
    let store = Store::on_target(folder.results_folder(), clock_error_s(job), job.newest_run);
    let plans = plans
        .iter()
        .map(|plan| complete(plan.clone(), job))
        .collect::<Result<Vec<_>>>()?;
    let prompt = PasswordPrompt::Forbidden;
    let outcomes = execute::run(&plans, &open_board(folder)?, &store, prompt, events)?;

    let full_disk = outcomes
        .iter()
        .flat_map(|outcome| &outcome.stored.run.diagnoses)
        .find(|diagnosis| diagnosis.is_disk_full)
        .map(|diagnosis| fit_in_report(&diagnosis.cause));
    let runs = outcomes
        .into_iter()
        .map(|outcome| ReportedRun {
            id: outcome.stored.run.id,
            failure: outcome.failure,
        })
        .collect();
    Ok(FinalReport {
        ending: JobEnding::Ran(runs),
        full_disk,
    })
}

/// How many seconds the host's clock is ahead of this machine's, judged by when the job was sent.
/// `None` under Slurm, where the job may have waited in the queue for any time since.
fn clock_error_s(job: &Job) -> Option<f64> {
    if job.slurm.is_some() {
        return None;
    }
    match job.sent_at.duration_since(SystemTime::now()) {
        Ok(ahead) => Some(ahead.as_secs_f64()),
        Err(behind) => Some(-behind.duration().as_secs_f64()),
    }
}

/// Fills in what only the target knows.
fn complete(mut plan: Plan, job: &Job) -> Result<Plan> {
    let mut target = job.target.clone();
    if job.slurm.is_some() {
        target.node = std::env::var("SLURMD_NODENAME").ok();
    }
    plan.target = Some(target);

    // Where the plan may not build, it uses what was last built on this machine.
    for build in plan.builds.iter_mut().filter(|build| !build.may_start) {
        if let Some(warning) = build::adopt_last_build(build, &plan.roots)? {
            plan.warnings.push(warning);
        }
    }

    // A driver that was chosen for the host is used only if the target has it too.
    if let Some(opencl) = &mut plan.launch.opencl
        && opencl.is_hosts_driver
        && opencl
            .driver
            .as_ref()
            .is_some_and(|driver| fs::metadata(driver).is_err())
    {
        opencl.driver = None;
    }
    Ok(plan)
}

/// Runs another command of armbench, and captures what it prints.
fn relay(args: &[String]) -> Result<JobEnding> {
    let binary = own_binary();
    let child = duct::cmd(&binary, args)
        .stdin_null()
        .stdout_capture()
        .stderr_capture()
        .unchecked()
        .start()
        .at("start", &binary)?;

    while child
        .wait_timeout(SIGNAL_CHECK_INTERVAL)
        .at("wait for", &binary)?
        .is_none()
    {
        if let Err(signal) = signals::check() {
            let _ = child.kill();
            return Err(signal);
        }
    }

    let output = child.into_output().at("wait for", &binary)?;
    let Some(code) = output.status.code() else {
        return Err(Error::failed("armbench was killed"));
    };
    Ok(JobEnding::Relayed {
        code,
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    })
}
