//! Starts the program as often as the plan asks, and reads each start's output.

use super::command::Command;
use super::conditions::Conditions;
use super::recorder::{Recorder, VerdictFile};
use super::verdict::{self, Expected};
use super::work_folder::WorkFolder;
use super::{nearest, saved_log};
use crate::error::{At, Error, Result};
use crate::event::{Event, Events};
use crate::manifest::Expect;
use crate::parse::{Reader, Reading, Setup, Verdict};
use crate::process::{Child, Ending, Watchdog, signals};
use crate::record::{Measurement, Repetition, RunFolder, Status};
use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

struct Repeater<'a> {
    command: &'a Command<'a>,
    watchdog: &'a Watchdog,
    folder: &'a RunFolder,
    verdicts: VerdictFile,
}

/// Stops at the first repetition that fails. A throttled one is made up for, within the plan's retries.
pub fn repeat(
    command: &Command<'_>,
    watchdog: &Watchdog,
    conditions: &mut Conditions<'_>,
    recorder: &mut Recorder,
    folder: &RunFolder,
    events: Events<'_>,
) -> Result<()> {
    let (wanted, retries) =
        command.plan.benchmark.as_ref().map_or((1, 0), |benchmark| (benchmark.repetitions, benchmark.retries));
    let mut repeater = Repeater { command, watchdog, folder, verdicts: VerdictFile::new(folder) };
    let path = folder.0.join("sensors.jsonl");
    let mut timeline: Box<dyn Write + Send> = if conditions.sensors.is_empty() {
        Box::new(io::sink())
    } else {
        Box::new(BufWriter::new(File::create(&path).at("write", &path)?))
    };
    let mut clean = 0;
    for number in 1..=wanted.saturating_add(retries) {
        conditions.rest(recorder, events)?;
        signals::check()?;
        events(Event::RepetitionStarted { number, wanted: number - 1 - clean + wanted });
        repeater.once(number, conditions, &mut timeline, recorder, events)?;
        let Some(repetition) = recorder.run.repetitions.last() else { break };
        events(Event::RepetitionEnded { number, repetition });
        clean += usize::from(!repetition.throttled);
        if repetition.status != Status::Passed || clean == wanted {
            break;
        }
        recorder.save_now_and_then(folder)?;
    }
    let throttled = recorder.run.repetitions.iter().filter(|repetition| repetition.throttled).count();
    if throttled > 0 && clean > 0 {
        recorder.warn(
            format!(
                "{throttled} of {} repetitions were throttled and are left out; the figures rest on {clean}",
                throttled + clean
            ),
            events,
        );
    }
    Ok(())
}

impl Repeater<'_> {
    fn once(
        &mut self,
        number: usize,
        conditions: &mut Conditions<'_>,
        timeline: &mut (dyn Write + Send),
        recorder: &mut Recorder,
        events: Events<'_>,
    ) -> Result<()> {
        let (plan, launch) = (self.command.plan, &self.command.plan.launch);
        let work = WorkFolder::create(plan, self.folder, number)?;
        let logs = ["stdout", "stderr"].map(|stream| format!("repetition-{number}.{stream}"));
        let (started, seen, mut warnings) =
            conditions.watch(number, timeline, || self.start(number, &work.0, &logs, events))?;
        let (ending, mut reading) = started?;

        let mut outputs = Vec::new();
        if let Some((name, format)) = &launch.samples
            && let Some(kept) = work.keep(name, self.folder, number)?
        {
            let raw = saved_log::read_file(&self.folder.0.join(&kept), *format)?;
            add_samples(&mut reading.findings.measurements, raw.findings.measurements);
            outputs.push(kept);
        }
        let expected = Expected { expect: launch.expect, metrics: &launch.metrics, checks: launch.checks.as_ref() };
        let mut judgement = verdict::judge(&reading, Some(&ending), &expected);
        if let Some(listing) = launch.listing.as_ref().filter(|_| judgement.status == Status::NoTests) {
            judgement.diagnoses = vec![nearest::diagnose(listing, self.command, &work.0, self.watchdog)];
        }
        let (kept, missing) = work.keep_outputs(plan, self.folder, number, judgement.status == Status::Passed)?;
        outputs.extend(kept);
        warnings.extend(missing);
        warnings.into_iter().for_each(|warning| recorder.warn(warning, events));
        let [stdout, stderr] = logs.map(Some);
        // A signal of ours is no fact about the program.
        let signal = ending.signal.filter(|_| ending.stop.is_none());
        let record = Repetition {
            exit_code: ending.exit_code,
            signal,
            wall_s: Some(ending.wall.as_secs_f64()),
            stdout,
            stderr,
            outputs,
            ..seen
        };
        recorder.add(record, reading, judgement, events);
        Ok(())
    }

    fn start(
        &mut self,
        number: usize,
        work: &Path,
        logs: &[String; 2],
        events: Events<'_>,
    ) -> Result<(Ending, Reading)> {
        let (command, launch) = (self.command, &self.command.plan.launch);
        let create = |name: &String| File::create(self.folder.0.join(name)).at("write", self.folder.0.join(name));
        let mut files = [create(&logs[0])?, create(&logs[1])?];
        let mut on_verdict = |verdict: &Verdict<'_>| self.verdicts.write(number, verdict);
        let drops_timings = launch.expect == Expect::Tests;
        let setup = Setup {
            format: launch.parser,
            is_saved_log: false,
            drops_timings,
            metrics: &launch.metrics,
            symptoms: &launch.symptoms,
        };
        let mut reader = Reader::new(setup, &mut on_verdict);
        let child = Child {
            timeout: launch.timeout.map(|limit| limit.0),
            idle_timeout: launch.idle_timeout.map(|limit| limit.0),
            terminal: launch.terminal,
            cpus: command.cpus.as_deref(),
            ..Child::new(&command.argv, &command.env, work)
        };
        let mut failure = None;
        let ending = child.run(self.watchdog, |stream, bytes| {
            failure = failure.take().or(files[stream as usize].write_all(bytes).err());
            reader.feed(stream, bytes);
            events(Event::Output { stream, bytes });
            events(Event::Tested { counts: reader.counts() });
            failure.is_none()
        });
        let ending = ending.map_err(|cause| cannot_start(&command.argv[0], &cause))?;
        let reading = reader.finish_after(verdict::death(&ending).as_deref());
        failure.map_or(Ok(()), Err).at("write the program's output to", &self.folder.0)?;
        self.verdicts.flush()?;
        Ok((ending, reading))
    }
}

fn cannot_start(executable: &str, cause: &io::Error) -> Error {
    let help = match rustix::io::Errno::from_io_error(cause) {
        Some(rustix::io::Errno::NOEXEC) => "it is built for another kind of machine, or is a script without a #! line",
        Some(rustix::io::Errno::NOENT) => {
            "its interpreter is missing: the #! line's program, or the loader for its word size (libc6:armhf for 32-bit Arm)"
        }
        _ => "check that it starts from a shell",
    };
    Error::usage(format!("cannot start {executable}: {cause}")).help(help)
}

/// Puts raw samples in place of printed statistics. Measurements with one name pair up in order.
fn add_samples(printed: &mut [Measurement], raw: Vec<Measurement>) {
    let mut samples: HashMap<(Option<String>, String, String), VecDeque<Vec<f64>>> = HashMap::new();
    for one in raw {
        samples.entry((one.test, one.name, one.unit)).or_default().push_back(one.samples);
    }
    for one in printed {
        let found =
            samples.get_mut(&(one.test.clone(), one.name.clone(), one.unit.clone())).and_then(VecDeque::pop_front);
        if let Some(found) = found.filter(|found| !found.is_empty()) {
            *one = std::mem::take(one).with_samples(found);
        }
    }
}
