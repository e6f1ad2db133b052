//! The job itself.

use super::JobFolder;
use crate::board::Board;
use crate::build;
use crate::event::{Event, Events};
use crate::execute;
use crate::plan::Plan;
use crate::process::{own_binary, signals};
use crate::project::home::Home;
use crate::record::{Store, TargetRecord};
use crate::remote::protocol::{Ending, Job, SentEvent, Work};
use crate::support::error::{At, Error, Result};
use crate::support::text;
use crate::support::values::Span;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

/// Counts of tests and of a build's steps are only for a progress bar.
const BETWEEN_COUNTS: Duration = Duration::from_millis(500);

pub(crate) fn work(folder: &JobFolder) -> Result<()> {
    signals::catch()?;
    let job = folder.job()?;
    if job.slurm.is_none() {
        let _ = rustix::process::setsid();
    }
    let abandoned = watch_lease(folder, job.unattended);
    let path = folder.file(JobFolder::EVENTS);
    let (mut log, mut last_count) = (
        File::options()
            .append(true)
            .open(&path)
            .at("write", &path)?,
        Instant::now(),
    );
    let mut events = |event: Event<'_>| {
        match event {
            Event::Output { bytes, .. } if !job.is_live || bytes.is_empty() => return,
            Event::Tested { .. } | Event::BuildProgress { done: 1.., .. }
                if last_count.elapsed() < BETWEEN_COUNTS =>
            {
                return;
            }
            Event::Tested { .. } | Event::BuildProgress { .. } => last_count = Instant::now(),
            _ => {}
        }
        // A full disk shows when the result is written.
        let _ = log.write_all(format!("{}\n", serde_json::json!(SentEvent::of(event))).as_bytes());
    };
    let mut ending = perform(folder, &job, &mut events).unwrap_or_else(Ending::Failed);
    if abandoned.get().is_some() {
        events(Event::Warning(&format!(
            "the job was ended, because no host had followed it for {}",
            Span(job.unattended)
        )));
    }
    if let Ending::Failed(error) = &mut ending {
        error.message = text::head(&error.message, crate::support::limits::TEXT_BYTES).into();
    }
    let path = folder.file(JobFolder::ENDING);
    let file = File::options().write(true).open(&path).at("write", &path)?;
    file.write_all_at(serde_json::json!(ending).to_string().as_bytes(), 0)
        .and_then(|()| file.sync_data())
        .at("write", &path)
}

fn watch_lease(folder: &JobFolder, unattended: Duration) -> Arc<OnceLock<()>> {
    let (lease, abandoned) = (folder.file(JobFolder::LEASE), Arc::new(OnceLock::new()));
    let flag = abandoned.clone();
    thread::spawn(move || {
        let (mut known, mut since) = (None, Instant::now());
        while since.elapsed() < unattended {
            let length = lease.metadata().ok().map(|found| found.len());
            if length.is_some() && std::mem::replace(&mut known, length) != length {
                since = Instant::now();
            }
            thread::sleep((unattended / 16).min(Duration::from_secs(20)));
        }
        let _ = flag.set(());
        let _ = signal_hook::low_level::raise(signal_hook::consts::SIGTERM);
    });
    abandoned
}

fn perform(folder: &JobFolder, job: &Job, events: Events<'_>) -> Result<Ending> {
    // The job's folder is also its workspace, with the host's board profiles.
    let board = || Board::open(&Home::from_environment()?, &folder.0);
    match &job.work {
        Work::Run(plans) => {
            let ahead = job.sent.duration_since(SystemTime::now()).map_or_else(
                |behind| -behind.duration().as_secs_f64(),
                |ahead| ahead.as_secs_f64(),
            );
            let store = Store {
                folder: folder.file("results"),
                clock_error_s: job.slurm.is_none().then_some(ahead),
            };
            let target = TargetRecord {
                node: job
                    .slurm
                    .as_ref()
                    .and_then(|_| std::env::var("SLURMD_NODENAME").ok()),
                ..job.target.clone()
            };
            let plans = plans
                .iter()
                .map(|plan| {
                    settle(Plan {
                        target: Some(target.clone()),
                        ..plan.clone()
                    })
                })
                .collect::<Result<Vec<_>>>()?;
            let outcomes = execute::run(&plans, &board()?, &store, false, events)?;
            Ok(Ending::Ran(
                outcomes
                    .into_iter()
                    .map(|outcome| (outcome.stored.run.id, outcome.failure))
                    .collect(),
            ))
        }
        Work::Compile {
            builds,
            roots,
            waits,
        } => execute::compile(builds, roots, &board, *waits, events).map(Ending::Compiled),
        Work::Relay(words) => {
            let child = duct::cmd(own_binary(), words)
                .stdin_null()
                .stdout_capture()
                .stderr_capture()
                .unchecked()
                .start()
                .at("start", own_binary())?;
            while child
                .wait_timeout(Duration::from_millis(100))
                .at("wait for", own_binary())?
                .is_none()
            {
                signals::check().inspect_err(|_| _ = child.kill())?;
            }
            let output = child.into_output().at("wait for", own_binary())?;
            let code = output
                .status
                .code()
                .ok_or_else(|| Error::failed("armbench was killed"))?;
            let [stdout, stderr] =
                [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
            Ok(Ending::Relayed {
                code,
                stdout,
                stderr,
            })
        }
    }
}

/// Fills in what only the target knows.
fn settle(mut plan: Plan) -> Result<Plan> {
    for build in plan.builds.iter_mut().filter(|build| !build.may_start) {
        plan.warnings.extend(build::use_last(build, &plan.roots)?);
    }
    if let Some(opencl) = plan
        .launch
        .opencl
        .as_mut()
        .filter(|opencl| opencl.is_hosts_driver)
    {
        opencl
            .driver
            .take_if(|driver| fs::metadata(driver).is_err());
    }
    Ok(plan)
}
