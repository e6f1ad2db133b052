//! One repetition: starts the program under the instruments, and judges it.

use super::command::LocalCommand;
use super::conditions::Conditions;
use super::hooks::HookRunner;
use super::instruments::{Instruments, RepetitionStart, Report, Watched};
use super::judge::{self, Expected, Judgement};
use super::logs::Logs;
use super::recorder::{JudgedRepetition, Recorder};
use super::starter::{Blame, Execution, Starter};
use super::tally::{Tally, TallySummary};
use super::verdict_file::VerdictFile;
use super::work_folder::{self, UntouchedFolder, WorkFolder};
use super::{nearest, output_checks, result_files, suite};
use crate::board::WatchEnd;
use crate::event::{Events, Stream};
use crate::process::{ChildEnding, Stall, Watchdog, signals};
use crate::record::{Code, Repetition, RunFolder, Status};
use crate::support::error::{Error, Result};
use std::time::Instant;

/// Which repetition to make of which command, and where to keep what it leaves.
pub(super) struct RepetitionSetup<'a> {
    pub command: &'a LocalCommand<'a>,
    pub watchdog: &'a Watchdog,
    pub folder: &'a RunFolder,
    /// Counts from 1.
    pub number: usize,
}

/// The program's execution, and what was seen around it.
struct Observed {
    execution: Execution,
    start_instant: Instant,
    throttle_reasons: Vec<String>,
    warnings: Vec<String>,
    /// Whether armbench or the program was stopped for a time.
    was_suspended: bool,
}

impl RepetitionSetup<'_> {
    /// Makes the repetition. `recorder` gets its warnings, and is still to be given the rest.
    pub(super) fn run(
        &self,
        instruments: &mut Instruments<'_>,
        verdicts: &mut VerdictFile,
        untouched: &mut UntouchedFolder,
        recorder: &mut Recorder,
        conditions: &mut Conditions<'_>,
        events: Events<'_>,
    ) -> Result<JudgedRepetition> {
        let plan = self.command.plan;
        let mut work = WorkFolder::create(self.command, self.folder, self.number, untouched)?;
        let folder = work.path().to_owned();
        let hooks = HookRunner {
            command: self.command,
            watchdog: self.watchdog,
            clean_folder: &folder,
        };
        hooks.prepare()?;
        let env = instruments.prepare(&self.command.env)?;
        let logs = Logs::new(self.folder, self.number);
        let tally = Tally::for_plan(plan, verdicts, self.number);
        let mut starter = Starter::new(self.command, self.watchdog, &folder, &env, logs, tally);
        starter.lookout = instruments.lookout();
        starter.exit_bell = instruments.exit_bell();

        // The guardian takes its last readings while the repetition is judged.
        let (judged, pins) = conditions.watch_pin(|watch_end| {
            let observed = self.observe(&mut starter, instruments, watch_end, events)?;
            let has_left_company = observed.execution.ending.disturbances.left_company;
            let repetition =
                self.conclude(observed, &mut starter, &work, instruments, recorder, events)?;
            // A process that could not be ended may still write there.
            let removed = if has_left_company {
                work.remove()
            } else {
                work.hand_on(untouched)
            };
            if let Err(error) = removed {
                recorder.warn(error.message, events);
            }
            Ok::<_, Error>(repetition)
        })?;
        let mut repetition = judged?;
        recorder.warn_all(&pins.warnings, events);
        let record = &mut repetition.record;
        record.throttle_reasons.splice(..0, pins.departures);
        record.throttled = !record.throttle_reasons.is_empty();

        Ok(repetition)
    }

    /// Judges the execution, and has the instruments add to that.
    fn conclude(
        &self,
        observed: Observed,
        starter: &mut Starter<'_>,
        work: &WorkFolder<'_>,
        instruments: &mut Instruments<'_>,
        recorder: &mut Recorder,
        events: Events<'_>,
    ) -> Result<JudgedRepetition> {
        starter.logs.complete()?;
        let ending = observed.execution.ending;
        let was_suspended = observed.was_suspended;
        let mut repetition = self.evaluate(observed, starter, work, recorder, events)?;

        let report = Report::new(
            self.number,
            &ending,
            was_suspended,
            &mut repetition,
            &mut recorder.run,
        );
        let warnings = instruments.report(report)?;
        recorder.warn_all(&warnings, events);
        self.folder.share_outputs(self.number, &repetition.record);
        Ok(repetition)
    }

    /// Executes the program inside the instruments, and then ends the watch on the pin.
    fn observe(
        &self,
        starter: &mut Starter<'_>,
        instruments: &mut Instruments<'_>,
        watch_end: &mut WatchEnd<'_>,
        events: Events<'_>,
    ) -> Result<Observed> {
        // Forget any suspension before the start, which does not concern this repetition.
        signals::take_suspension();
        let start = RepetitionStart {
            number: self.number,
            instant: Instant::now(),
        };
        let program = Box::new(|| {
            let execution = self.execute(starter, events);
            watch_end.order();
            Watched::new(execution)
        });
        let watched = instruments.watch(start, program);

        let execution = watched.execution?;
        let was_armbench_suspended = signals::take_suspension() && signals::pending().is_none();
        let disturbances = disturbances(&execution.ending, was_armbench_suspended);
        let mut observed = Observed {
            was_suspended: was_armbench_suspended || execution.ending.disturbances.was_stopped,
            execution,
            start_instant: start.instant,
            throttle_reasons: watched.throttle_reasons,
            warnings: watched.warnings,
        };
        if self.command.plan.benchmark.is_some() {
            observed.throttle_reasons.extend(disturbances);
        } else {
            observed.warnings.extend(disturbances);
        }
        Ok(observed)
    }

    fn execute(&self, starter: &mut Starter<'_>, events: Events<'_>) -> Result<Execution> {
        match &self.command.plan.launch.suite {
            Some(suite) => suite::run(starter, suite, self.folder, events),
            None => starter.start(None, Blame::OpenTest, events),
        }
    }

    /// Reads the program's result files, judges it, and keeps its outputs.
    fn evaluate(
        &self,
        mut observed: Observed,
        starter: &mut Starter<'_>,
        work: &WorkFolder<'_>,
        recorder: &mut Recorder,
        events: Events<'_>,
    ) -> Result<JudgedRepetition> {
        let launch = &self.command.plan.launch;
        let reading = &mut observed.execution.reading;
        let kept = work.keep_files(launch)?;
        result_files::read(launch, &kept, &mut starter.tally, reading)?;
        let tests = starter.tally.finish(&mut reading.findings)?;
        let mut judgement = self.judge(&observed.execution, &tests, starter);
        recorder.add_output_checks(output_checks::check(
            self.command.plan,
            &kept,
            &mut judgement,
        )?);

        recorder.warn_all(&observed.warnings, events);
        if judgement.has_passed() {
            recorder.warn_all(&work_folder::deliver_all(&launch.outputs, &kept), events);
        }
        if let Some(warning) = leftovers_warning(&observed.execution.ending) {
            recorder.warn(warning.into(), events);
        }

        Ok(JudgedRepetition {
            record: Repetition {
                start_s: Some(recorder.seconds_at(observed.start_instant)),
                restarts: starter.restarts(),
                outputs: kept.names(),
                output_hashes: output_checks::hashes(self.command.plan, &kept),
                ..self.record_of(&observed)
            },
            findings: observed.execution.reading.findings,
            judgement,
            tests,
        })
    }

    /// Judges the execution, and adds what only the plan or the suite can tell. If no test ran,
    /// this may start the program again to list the tests that come nearest.
    fn judge(
        &self,
        execution: &Execution,
        tests: &TallySummary,
        starter: &Starter<'_>,
    ) -> Judgement {
        let plan = self.command.plan;
        let expected = Expected {
            expect: plan.launch.expect,
            metrics: &plan.launch.metrics,
            checks: plan.launch.checks.as_ref(),
            has_excused_failures: tests.has_excused_failures,
        };
        let mut judgement = judge::judge(&execution.reading, Some(&execution.ending), &expected);

        // A shard or a resumed run can be empty though its filter matches.
        if judgement.status == Status::NoTests
            && !plan.selection.is_narrowed()
            && let Some(listing) = &plan.launch.listing
        {
            judgement.diagnoses = vec![nearest::diagnose(listing, starter)];
        }
        if let Some(stall) = execution.ending.stall {
            explain_stall(stall, &mut judgement);
        }
        if let Some(diagnosis) = &execution.unconfirmed_crashes {
            if judgement.has_passed() {
                judgement.status = Status::Crashed;
            }
            judgement.diagnoses.push(diagnosis.clone());
        }
        judgement
    }

    /// How the program ended, what disturbed it, and where its output is.
    fn record_of(&self, observed: &Observed) -> Repetition {
        let ending = &observed.execution.ending;
        Repetition {
            exit_code: ending.exit_code,
            signal: programs_own_signal(ending),
            throttle_reasons: observed.throttle_reasons.clone(),
            stdout: Some(Logs::file_name(self.number, Stream::Stdout)),
            stderr: Some(Logs::file_name(self.number, Stream::Stderr)),
            ..Repetition::default()
        }
    }
}

/// The reasons why a repetition that ended so is not clean, other than the board's.
fn disturbances(ending: &ChildEnding, was_armbench_suspended: bool) -> Vec<String> {
    let mut reasons = Vec::new();
    if was_armbench_suspended {
        reasons.push("armbench was suspended, so it saw neither the program's end nor the clocks");
    } else if ending.disturbances.was_stopped {
        reasons.push("a process of the program was stopped for a time");
    }
    if ending.disturbances.had_company {
        reasons.push("a process of an earlier repetition was still running");
    }
    reasons.into_iter().map(String::from).collect()
}

fn leftovers_warning(ending: &ChildEnding) -> Option<&'static str> {
    if ending.disturbances.left_company {
        Some("the program left processes running that could not be ended")
    } else if ending.left_processes_running {
        Some("the program left processes running, and they were ended")
    } else {
        None
    }
}

/// The judge knows only that the program was silent. No longer time limit would have helped.
fn explain_stall(stall: Stall, judgement: &mut Judgement) {
    for diagnosis in &mut judgement.diagnoses {
        if matches!(diagnosis.code, Code::TimedOut | Code::HungAtExit) {
            diagnosis.cause = format!("the program {}, and was ended", stall.cause());
            diagnosis.cure = stall.cure().into();
        }
    }
}

/// The signal that killed the program, unless armbench sent it, which says nothing about the
/// program.
fn programs_own_signal(ending: &ChildEnding) -> Option<i32> {
    if ending.stop.is_some() {
        None
    } else {
        ending.signal
    }
}
