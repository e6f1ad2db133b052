//! One repetition: starts the program, reads its output, and records it.

use super::command::Command;
use super::conditions::Conditions;
use super::profiler::Profiler;
use super::recorder::Recorder;
use super::starter::Starter;
use super::tally::{Tally, VerdictFile};
use super::verdict::{self, Expected};
use super::work_folder::WorkFolder;
use super::{nearest, saved_log, suite};
use crate::event::{Events, Kept};
use crate::opencl::profiler::Window;
use crate::parse::{Reading, Setup};
use crate::process::{Watchdog, signals};
use crate::record::{Code, Diagnosis, Measurement, Repetition, RunFolder, Status, Store};
use crate::support::error::{At, Error, Result};
use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::time::Instant;

/// One plan's run, while it goes on.
pub(crate) struct Repeater<'a> {
    command: &'a Command<'a>,
    watchdog: &'a Watchdog,
    pub recorder: Recorder,
    pub folder: RunFolder,
    verdicts: VerdictFile,
    timeline: Box<dyn Write + Send>,
    pub throttled: usize,
    pub is_done: bool,
    /// What kept a repetition from being made.
    pub stopped: Option<Error>,
}

impl<'a> Repeater<'a> {
    pub(crate) fn new(
        command: &'a Command<'a>,
        watchdog: &'a Watchdog,
        mut recorder: Recorder,
        store: &Store,
        has_sensors: bool,
    ) -> Result<Self> {
        let folder = store.create(&mut recorder.run)?;
        let timeline: Box<dyn Write + Send> = match has_sensors {
            true => Box::new(BufWriter::new(
                File::create(folder.sensors_file()).at("write", folder.sensors_file())?,
            )),
            false => Box::new(io::sink()),
        };
        let verdicts = VerdictFile::new(&folder);
        Ok(Self {
            command,
            watchdog,
            recorder,
            folder,
            verdicts,
            timeline,
            throttled: 0,
            is_done: false,
            stopped: None,
        })
    }

    pub(crate) fn instance(&self) -> Option<&'a str> {
        self.command
            .plan
            .instance
            .as_ref()
            .map(|instance| instance.name.as_str())
    }

    pub(crate) fn has_only_passed(&self) -> bool {
        self.stopped.is_none()
            && self
                .recorder
                .run
                .repetitions
                .last()
                .is_some_and(|last| last.status == Status::Passed)
    }

    pub(crate) fn once(
        &mut self,
        number: usize,
        conditions: &mut Conditions<'_>,
        events: Events<'_>,
    ) -> Result<()> {
        let (recorder, timeline) = (&mut self.recorder, &mut self.timeline);
        let (plan, launch) = (self.command.plan, &self.command.plan.launch);
        let work = WorkFolder::create(plan, &self.folder, number)?;
        let logs = ["stdout", "stderr"].map(|stream| format!("repetition-{number}.{stream}"));
        let create = |name: &String| {
            let file = File::options()
                .read(true)
                .write(true)
                .create_new(true)
                .open(self.folder.0.join(name));
            file.map(|file| Kept {
                file: file.into(),
                offset: 0,
            })
            .at("write", self.folder.0.join(name))
        };
        let profiler = Profiler::start(self.command, &self.folder)?;
        let mut starter = Starter {
            env: profiler
                .as_ref()
                .map_or(&self.command.env, |profiler| &profiler.env),
            command: self.command,
            watchdog: self.watchdog,
            work: launch.start.as_ref().map_or(&work.0, |start| &start.folder),
            logs: [create(&logs[0])?, create(&logs[1])?],
            tally: Tally::new(
                Some(&mut self.verdicts),
                number,
                plan.known_failures.as_ref(),
                launch.only.as_ref(),
            ),
            starts: 0,
            elapsed: Default::default(),
        };
        starter.tally.listing = launch.lists.then(String::new);
        signals::take_suspension();
        let (begun, window) = (Instant::now(), Window::open());
        let (started, mut seen, mut warnings) =
            conditions.watch((number, begun), timeline, || match &launch.suite {
                Some(suite) => suite::run(&mut starter, suite, &self.folder, events),
                None => starter
                    .start(&[], true, events)
                    .map(|(ending, reading)| suite::Outcome {
                        ending,
                        reading,
                        unexplained: None,
                    }),
            })?;
        let suite::Outcome {
            ending,
            mut reading,
            unexplained,
        } = started?;

        let was_suspended = signals::take_suspension() && signals::pending().is_none();
        if was_suspended {
            let reason =
                "armbench was suspended, so it saw neither the program's end nor the clocks";
            seen.throttled |= plan.benchmark.is_some();
            if seen.throttled {
                &mut seen.throttle_reasons
            } else {
                &mut warnings
            }
            .push(reason.into());
        }
        let mut outputs = read_files(&mut starter, &work, &self.folder, &mut reading)?;
        let digest = std::mem::take(&mut starter.tally).finish(&mut reading.findings)?;
        let excuses_exit = digest.has_excused_failures;
        let expected = Expected {
            expect: launch.expect,
            metrics: &launch.metrics,
            checks: launch.checks.as_ref(),
            excuses_exit,
        };
        let mut judgement = verdict::judge(&reading, Some(&ending), &expected);
        let is_narrowed = plan.selection.is_narrowed();
        if let Some(listing) = launch
            .listing
            .as_ref()
            .filter(|_| judgement.status == Status::NoTests && !is_narrowed)
        {
            judgement.diagnoses = vec![nearest::diagnose(listing, &starter)];
        }
        if let Some(unexplained) = unexplained {
            judgement.status = if judgement.status == Status::Passed {
                Status::Crashed
            } else {
                judgement.status
            };
            judgement.diagnoses.push(unexplained);
        }
        let (kept, missing) = work.keep_outputs(
            plan,
            &self.folder,
            number,
            judgement.status == Status::Passed,
        )?;
        outputs.extend(kept);
        warnings.extend(missing);
        warnings.extend(
            ending
                .has_left_others
                .then(|| "the program left processes running, and they were ended".into()),
        );
        warnings
            .into_iter()
            .for_each(|warning| recorder.warn(warning, events));
        let restarts = starter.starts.saturating_sub(1);
        if let Some(profiler) = profiler {
            let profiled = profiler.finish(window.close(), &self.folder, number)?;
            profiled.judge(&mut judgement);
            profiled.record(recorder, events);
            reading
                .findings
                .measurements
                .extend(profiled.measurements());
            seen.profile = Some(profiled.activity);
        }
        let [stdout, stderr] = logs.map(Some);
        // A signal of ours is no fact about the program.
        let signal = ending.signal.filter(|_| ending.stop.is_none());
        let (start_s, wall_s) = (
            Some(recorder.seconds_at(begun)),
            (!was_suspended).then_some(ending.wall.as_secs_f64()),
        );
        let record = Repetition {
            exit_code: ending.exit_code,
            signal,
            start_s,
            wall_s,
            restarts,
            stdout,
            stderr,
            outputs,
            ..seen
        };
        recorder.add(record, reading, judgement, digest, events);
        Ok(())
    }
}

/// Keeps and reads the files that hold results. Returns their names in the run's folder.
fn read_files(
    starter: &mut Starter<'_>,
    work: &WorkFolder,
    folder: &RunFolder,
    reading: &mut Reading,
) -> Result<Vec<String>> {
    let (launch, number) = (&starter.command.plan.launch, starter.tally.repetition);
    let mut kept = Vec::new();
    if let Some(name) = &launch.parse_file {
        kept.extend(work.keep(name, folder, number)?);
        let paths: Vec<_> = launch
            .metrics
            .iter()
            .filter(|rule| rule.json.is_some())
            .cloned()
            .collect();
        let setup = Setup {
            format: launch.parser,
            metrics: &paths,
            drops_timings: starter.setup().drops_timings,
            ..Setup::default()
        };
        match kept.last() {
            Some(file) => reading.absorb(saved_log::read_file(
                &folder.0.join(file),
                setup,
                &mut |verdict| starter.tally.add(verdict),
            )?),
            None => reading.findings.faults.push(Diagnosis::new(
                Code::NoFile,
                format!("the program did not write {name}"),
                "it must write the file in its working folder",
            )),
        }
    }
    if let Some((name, format)) = &launch.samples
        && let Some(file) = work.keep(name, folder, number)?
    {
        let raw = saved_log::read_file(
            &folder.0.join(&file),
            Setup {
                format: Some(*format),
                ..Setup::default()
            },
            &mut |_| {},
        )?;
        add_samples(
            &mut reading.findings.measurements,
            raw.findings.measurements,
        );
        kept.push(file);
    }
    Ok(kept)
}

/// Puts raw samples in place of printed statistics. Measurements with one name pair up in order.
fn add_samples(printed: &mut [Measurement], raw: Vec<Measurement>) {
    let mut samples: HashMap<(Option<String>, String, String), VecDeque<Vec<f64>>> = HashMap::new();
    for one in raw {
        samples
            .entry((one.test, one.name, one.unit))
            .or_default()
            .push_back(one.samples);
    }
    for one in printed {
        let found = samples
            .get_mut(&(one.test.clone(), one.name.clone(), one.unit.clone()))
            .and_then(VecDeque::pop_front);
        if let Some(found) = found.filter(|found| !found.is_empty()) {
            *one = std::mem::take(one).with_samples(found);
        }
    }
}
