//! Gathers repetitions into a run's record.

use super::command::Command;
use super::verdict::Judgement;
use crate::error::{At, Error, Exit, Result};
use crate::event::{Event, Events};
use crate::parse::{Reading, Verdict};
use crate::plan::{Build, Plan};
use crate::record::{
    Better, Diagnosis, Measurement, MetricTable, Provenance, Repetition, Run, RunFolder, Status, Trust,
};
use serde::Serialize;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub struct Recorder {
    pub run: Run,
    table: MetricTable,
    next_save: Instant,
}

impl Recorder {
    pub fn for_run(run: Run) -> Self {
        Self { run, table: MetricTable::default(), next_save: Instant::now() }
    }

    pub fn new(plan: &Plan, command: &Command<'_>, events: Events<'_>) -> Self {
        let mut run = Run {
            name: plan.name.clone(),
            program: Some(plan.program.clone()),
            command: Some(plan.command.clone()),
            argv: command.argv.clone(),
            env: command.variables.clone(),
            tags: plan.tags.clone(),
            format: plan.launch.parser.map(|format| format.word().into()),
            ..Run::new(if plan.benchmark.is_some() { "benchmark" } else { "run" })
        };
        run.instance.known = plan.instance.clone();
        let mut recorder = Self::for_run(run);
        plan.warnings.iter().for_each(|warning| recorder.warn(warning.clone(), events));
        recorder
    }

    pub fn built(&mut self, build: &Build, provenance: Provenance) {
        match &mut self.run.instance.known {
            Some(instance) if build.is_library => instance.provenance = provenance,
            _ => self.run.build = Some(provenance),
        }
    }

    pub fn warn(&mut self, warning: String, events: Events<'_>) {
        if self.run.warnings.len() < 200 && !self.run.warnings.contains(&warning) {
            events(Event::Warning(&warning));
            self.run.warnings.push(warning);
        }
    }

    pub fn add(&mut self, mut repetition: Repetition, reading: Reading, judgement: Judgement, events: Events<'_>) {
        let findings = reading.findings;
        findings.warnings.into_iter().for_each(|warning| self.warn(warning, events));
        let (mut measurements, has_passed) = (findings.measurements, judgement.status == Status::Passed);
        let has_headline = measurements.iter().any(|one| one.primary);
        if let Some(seconds) = repetition.wall_s.filter(|_| has_passed && !has_headline) {
            measurements.insert(
                0,
                Measurement { primary: true, ..Measurement::single("wall time", seconds, "s", Better::Lower) },
            );
        }
        for energy in repetition.energy.iter().filter(|_| has_passed) {
            measurements.push(Measurement::single(
                format!("energy/{}", energy.rail),
                energy.joules,
                "J",
                Better::Lower,
            ));
            measurements.push(Measurement::single(format!("power/{}", energy.rail), energy.watts, "W", Better::Lower));
        }
        self.table.add_repetition(measurements, if repetition.throttled { Trust::Void } else { judgement.trust });

        // Counts are of tests, not of tests times repetitions: they are the last repetition's.
        let run = &mut self.run;
        if judgement.status != Status::Interrupted || run.repetitions.is_empty() {
            (run.counts, run.failures, run.failures_omitted) =
                (findings.counts, findings.failures, findings.failures_omitted);
        }
        run.reported.extend(findings.facts);
        (run.diagnoses, repetition.status) = (judgement.diagnoses, judgement.status);
        run.repetitions.push(repetition);
    }

    /// So that a killed run keeps what it measured, at a cost that stays small beside the run.
    pub fn save_now_and_then(&mut self, folder: &RunFolder) -> Result<()> {
        let start = Instant::now();
        if start >= self.next_save {
            self.run.metrics = self.table.metrics();
            folder.save(&self.run)?;
            self.next_save = Instant::now() + (start.elapsed() * 20).max(Duration::from_millis(50));
        }
        Ok(())
    }

    /// `stopped` is what cut the repetitions short, and `unrestored` what kept the clocks from coming back.
    pub fn finish(mut self, stopped: Option<Error>, unrestored: Option<&Error>) -> Run {
        let run = &mut self.run;
        run.metrics = self.table.metrics();
        run.status = run.repetitions.last().map(|last| last.status.clone()).unwrap_or_default();
        let diagnose =
            |code: &str, error: &Error| Diagnosis::new(code, &error.message, error.help.as_deref().unwrap_or_default());
        if let Some(error) = &stopped {
            let is_signal = matches!(error.exit, Exit::Signal(_));
            run.status = if is_signal { Status::Interrupted } else { Status::Failed };
            run.diagnoses.push(diagnose(if is_signal { "interrupted" } else { "cannot-run" }, error));
        } else if run.status == Status::Passed && run.repetitions.iter().all(|repetition| repetition.throttled) {
            let reasons = run.repetitions.last().map(|last| last.throttle_reasons.join("; ")).unwrap_or_default();
            let cause = format!(
                "no repetition was clean, so there is no figure: all {} were throttled ({reasons})",
                run.repetitions.len()
            );
            run.status = Status::Throttled;
            run.diagnoses.push(Diagnosis::new("throttled", cause, "pin a lower step with --cpu-freq or --gpu-freq, add --cooldown 50C, or cool the board and check its power supply"));
        }
        run.diagnoses.extend(unrestored.map(|error| diagnose("clocks-not-restored", error)));
        self.run
    }
}

/// `tests.jsonl`, made when the first verdict comes.
pub struct VerdictFile {
    path: PathBuf,
    file: io::Result<Option<BufWriter<File>>>,
}

impl VerdictFile {
    pub fn new(folder: &RunFolder) -> Self {
        Self { path: folder.verdicts_file(), file: Ok(None) }
    }

    pub fn write(&mut self, repetition: usize, verdict: &Verdict<'_>) {
        #[derive(Serialize)]
        struct Row<'a> {
            repetition: usize,
            #[serde(flatten)]
            verdict: &'a Verdict<'a>,
        }
        let Ok(slot) = &mut self.file else { return };
        let opened = slot.take().map_or_else(|| File::create(&self.path).map(BufWriter::new), Ok);
        self.file = opened.and_then(|mut file| {
            serde_json::to_writer(&mut file, &Row { repetition, verdict })?;
            file.write_all(b"\n").map(|()| Some(file))
        });
    }

    pub fn flush(&mut self) -> Result<()> {
        match &mut self.file {
            Ok(file) => file.as_mut().map_or(Ok(()), Write::flush).at("write", &self.path),
            Err(error) => Err(error).at("write", &self.path),
        }
    }
}
