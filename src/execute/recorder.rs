//! Gathers repetitions into a run's record.

use super::command::Command;
use super::tally::Digest;
use super::verdict::Judgement;
use crate::event::{Event, Events};
use crate::parse::{Format, Reading};
use crate::plan::Plan;
use crate::record::{
    Better, Clocks, Code, Diagnosis, Measurement, MetricTable, Profile, Provenance, Repetition,
    Request, Run, RunFolder, Status, Trust,
};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::text;
use std::time::{Duration, Instant};

pub(crate) struct Recorder {
    pub run: Run,
    table: MetricTable,
    /// A capture slows the program, so none of its times is kept.
    is_capturing: bool,
    started: Instant,
    next_save: Instant,
    /// The variable that selects tests, and the format that says how.
    filter: Option<(String, Format)>,
}

impl Recorder {
    pub(crate) fn for_run(run: Run) -> Self {
        Self {
            run,
            table: MetricTable::default(),
            is_capturing: false,
            started: Instant::now(),
            next_save: Instant::now(),
            filter: None,
        }
    }

    pub(crate) fn new(plan: &Plan, command: &Command<'_>, events: Events<'_>) -> Self {
        let mut run = Run {
            name: plan.name.clone(),
            program: Some(plan.program.clone()),
            command: plan.command.clone(),
            profile: plan.profiling.as_ref().map(|asked| Profile {
                intercept: asked.intercept.word(),
                local_sizes: asked.local_sizes.clone(),
                ..Profile::default()
            }),
            argv: command.argv.clone(),
            env: command.variables.clone(),
            tags: plan.tags.clone(),
            target: plan.target.clone(),
            format: plan.launch.parser.map(Format::word),
            request: Some(Request {
                flags: plan.flags(),
                ..plan.request.clone()
            }),
            ..Run::new(match (&plan.command, &plan.benchmark) {
                (None, _) => "profile",
                (_, Some(_)) => "benchmark",
                _ => "run",
            })
        };
        run.instance.known = plan.instance.clone();
        let mut recorder = Self {
            filter: plan.launch.filter_variable.clone().zip(plan.launch.parser),
            ..Self::for_run(run)
        };
        recorder.is_capturing = plan
            .profiling
            .as_ref()
            .is_some_and(|profiling| profiling.capture.is_some());
        plan.built
            .iter()
            .for_each(|(is_library, provenance)| recorder.built(*is_library, provenance.clone()));
        plan.warnings
            .iter()
            .for_each(|warning| recorder.warn(warning.clone(), events));
        recorder
    }

    pub(crate) fn seconds_at(&self, moment: Instant) -> f64 {
        (moment - self.started).as_secs_f64()
    }

    pub(crate) fn built(&mut self, is_library: bool, provenance: Provenance) {
        match &mut self.run.instance.known {
            Some(instance) if is_library => instance.provenance = provenance,
            _ => self.run.build = Some(provenance),
        }
    }

    /// Verdicts from two builds must not end up in one result.
    pub(crate) fn check_resumable(&self, plan: &Plan) -> Result<()> {
        let Some((id, then)) = plan
            .selection
            .earlier
            .as_ref()
            .and_then(|earlier| Some((&earlier.id, earlier.resumes_build.as_ref()?)))
        else {
            return Ok(());
        };
        if self
            .run
            .instance
            .known
            .as_ref()
            .is_some_and(|now| now.provenance == *then)
        {
            return Ok(());
        }
        Err(Error::usage(format!(
            "the library has been built anew since {id}, so that run cannot be resumed"
        ))
        .help("run it again from the start, or use --rerun-failed"))
    }

    /// The command line that runs `test` again.
    fn reproduce(&self, test: &str) -> Option<String> {
        let mut env = self.run.request.as_ref()?.env.clone();
        env.extend(
            self.filter
                .iter()
                .map(|(variable, format)| (variable.clone(), format.filter_for(test))),
        );
        self.run.command_line_with(
            "run",
            &env,
            self.run
                .target
                .iter()
                .map(|target| format!("--target={}", target.name))
                .collect(),
        )
    }

    pub(crate) fn under(&mut self, clocks: &Clocks, warnings: &[String], events: Events<'_>) {
        self.run.clocks = clocks.clone();
        warnings
            .iter()
            .for_each(|warning| self.warn(warning.clone(), events));
    }

    pub(crate) fn precision(&self) -> Option<f64> {
        self.table.precision()
    }

    fn renew_metrics(&mut self) {
        self.run.metrics = self.table.metrics();
        self.run.headline = self.run.find_headline();
    }

    pub(crate) fn warn(&mut self, warning: String, events: Events<'_>) {
        if self.run.warnings.len() < 200 && !self.run.warnings.contains(&warning) {
            events(Event::Warning(&warning));
            self.run.warnings.push(warning);
        }
    }

    pub(crate) fn add(
        &mut self,
        mut repetition: Repetition,
        reading: Reading,
        judgement: Judgement,
        mut digest: Digest,
        events: Events<'_>,
    ) {
        let findings = reading.findings;
        findings
            .warnings
            .into_iter()
            .for_each(|warning| self.warn(warning, events));
        let (mut measurements, has_passed) =
            (findings.measurements, judgement.status == Status::Passed);
        // The time of a part of a suite is not the suite's.
        let is_part = self
            .run
            .request
            .as_ref()
            .is_some_and(|request| request.resumes.is_some());
        let has_headline = is_part || measurements.iter().any(|one| one.primary);
        if let Some(seconds) = repetition.wall_s.filter(|_| has_passed && !has_headline) {
            measurements.insert(
                0,
                Measurement {
                    primary: true,
                    ..Measurement::single("wall time", seconds, "s", Better::Lower)
                },
            );
        }
        if let Some(profile) = &self.run.profile {
            let note = if profile.local_sizes.iter().all(|size| size.dispatches == 0) {
                "taken with the profiler on"
            } else {
                "taken with the profiler on and local sizes overridden"
            };
            for one in measurements.iter_mut().filter(|one| one.primary) {
                one.note = Some(
                    one.note
                        .as_ref()
                        .map_or_else(|| note.into(), |own| format!("{own}; {note}")),
                );
            }
        }
        for energy in repetition.energy.iter().filter(|_| has_passed) {
            measurements.push(Measurement::single(
                format!("energy/{}", energy.rail),
                energy.joules,
                "J",
                Better::Lower,
            ));
            measurements.push(Measurement::single(
                format!("power/{}", energy.rail),
                energy.watts,
                "W",
                Better::Lower,
            ));
        }
        if self.is_capturing {
            (
                measurements,
                repetition.wall_s,
                repetition.energy,
                repetition.profile,
            ) = Default::default();
        }
        self.table.add_repetition(
            measurements,
            if repetition.throttled {
                Trust::Void
            } else {
                judgement.trust
            },
        );

        digest.groups.iter_mut().for_each(|group| {
            group.command = group.tests.first().and_then(|test| self.reproduce(test));
        });
        if !digest.unexpected_passes.is_empty() {
            self.warn(
                format!(
                    "{} in the known-failures file passed",
                    text::count(digest.unexpected_passes.len(), "test")
                ),
                events,
            );
        }

        // Counts are of tests, not of tests times repetitions: they are the last repetition's.
        let run = &mut self.run;
        if judgement.status != Status::Interrupted || run.repetitions.is_empty() {
            (run.failure_groups, run.unexpected_passes) = (digest.groups, digest.unexpected_passes);
            (run.counts, run.failures, run.failures_omitted) = (
                findings.counts,
                findings.failures,
                findings.failures_omitted,
            );
        }
        run.reported.extend(findings.facts);
        run.machine
            .known
            .iter_mut()
            .zip(findings.device)
            .for_each(|(machine, device)| machine.opencl = Some(device));
        (run.diagnoses, repetition.status) = (judgement.diagnoses, judgement.status);
        run.repetitions.push(repetition);
    }

    /// So that a killed run keeps what it measured, at a cost that stays small beside the run.
    pub(crate) fn save_now_and_then(&mut self, folder: &RunFolder) -> Result<()> {
        let start = Instant::now();
        if start >= self.next_save {
            self.renew_metrics();
            folder.save(&self.run)?;
            self.next_save = Instant::now() + (start.elapsed() * 20).max(Duration::from_millis(50));
        }
        Ok(())
    }

    /// `stopped` is what cut the repetitions short, and `unrestored` what kept the clocks from coming back.
    pub(crate) fn finish(
        mut self,
        stopped: Option<Error>,
        unrestored: Option<&Error>,
        events: Events<'_>,
    ) -> Run {
        let (all, throttled) = (
            self.run.repetitions.len(),
            self.run
                .repetitions
                .iter()
                .filter(|one| one.throttled)
                .count(),
        );
        if (1..all).contains(&throttled) {
            self.warn(
                format!(
                    "{throttled} of {all} repetitions were throttled and are left out; the figures rest on {}",
                    all - throttled
                ),
                events,
            );
        }
        self.renew_metrics();
        let run = &mut self.run;
        run.status = run
            .repetitions
            .last()
            .map(|last| last.status.clone())
            .unwrap_or_default();

        if let Some(error) = &stopped {
            let is_signal = matches!(error.kind, ErrorKind::Signal(_));
            run.status = if is_signal {
                Status::Interrupted
            } else {
                Status::Failed
            };
            run.diagnoses.push(Diagnosis::of_error(
                if is_signal {
                    Code::Interrupted
                } else {
                    Code::CannotRun
                },
                error,
            ));
        } else if run.status == Status::Passed
            && run
                .repetitions
                .iter()
                .all(|repetition| repetition.throttled)
        {
            let reasons = run
                .repetitions
                .last()
                .map(|last| last.throttle_reasons.join("; "))
                .unwrap_or_default();
            let cause = format!(
                "no repetition was clean, so there is no figure: all {} were throttled ({reasons})",
                run.repetitions.len()
            );
            run.status = Status::Throttled;
            run.diagnoses.push(Diagnosis::new(Code::Throttled, cause, "pin a lower step with --cpu-freq or --gpu-freq, add --cooldown 50C, or cool the board and check its power supply"));
        }
        run.diagnoses
            .extend(unrestored.map(|error| Diagnosis::of_error(Code::ClocksNotRestored, error)));
        self.run
    }
}
