//! Gathers repetitions into a run's record.

use super::command::LocalCommand;
use super::judge::{Judgement, Zeros};
use super::tally::TallySummary;
use crate::analysis::series::deciding;
use crate::event::{Event, Events};
use crate::parse::{Findings, Format};
use crate::plan::{FinishedBuild, Plan, Profiling};
use crate::record::{
    ALLOW_FALLBACK, Clocks, Code, Diagnosis, FailureGroup, KeptFile, MetricTable, OpenClDevice,
    OutputCheck, OutputRule, Profile, RareMeasurement, Repetition, Request, Run, RunFolder, Status,
    Trust, TunerUse,
};
use crate::support::error::{Error, Result};
use crate::support::{limits, stats, text};
use std::time::{Duration, Instant};

const MAX_WARNINGS: usize = 200;
/// Fewer than one in so many dispatches with a tuned size are few.
const FEW_TUNED_OF: usize = 4;

/// After saving a run that goes on, the next save waits this many times as long as that one took.
const PAUSE_PER_SAVE_TIME: u32 = 100;
const MIN_PAUSE_BETWEEN_SAVES: Duration = Duration::from_millis(50);

/// All that is known of one repetition, ready to be added to its run.
pub(super) struct JudgedRepetition {
    /// Its status is still to be taken from the judgement.
    pub record: Repetition,
    pub findings: Findings,
    pub judgement: Judgement,
    pub tests: TallySummary,
}

/// A run's record while it grows.
pub(super) struct Recorder {
    pub run: Run,
    /// What goes into the run's `origin/`.
    pub kept_files: Vec<KeptFile>,
    measurements: MetricTable,
    zeros: Zeros,
    started: Instant,
    next_save: Instant,
    test_filter: Option<TestFilter>,
}

/// How a command can be made to run a single test.
struct TestFilter {
    variable: String,
    /// Says how to spell the variable's value.
    format: Format,
}

impl TestFilter {
    fn of(plan: &Plan) -> Option<Self> {
        Some(Self {
            variable: plan.launch.filter_variable.clone()?,
            format: plan.launch.parser?,
        })
    }
}

impl Recorder {
    pub(super) fn new(run: Run) -> Self {
        Self {
            run,
            kept_files: Vec::new(),
            measurements: MetricTable::default(),
            zeros: Zeros::default(),
            started: Instant::now(),
            next_save: Instant::now(),
            test_filter: None,
        }
    }

    /// Starts with what the plan says, and passes on the plan's warnings.
    pub(super) fn for_command(command: &LocalCommand<'_>, events: Events<'_>) -> Self {
        let plan = command.plan;
        let mut recorder = Self::new(Run {
            argv: command.argv.clone(),
            env: command.variables.clone(),
            ..describe(plan)
        });
        recorder.test_filter = TestFilter::of(plan);
        for build in plan.built.iter() {
            recorder.add_build(build.clone());
        }
        recorder.warn_all(&plan.warnings, events);
        recorder.warn_all(&command.counters.warnings, events);
        recorder
    }

    /// The time from the run's start to `moment`.
    pub(super) fn seconds_at(&self, moment: Instant) -> f64 {
        (moment - self.started).as_secs_f64()
    }

    /// The widest interval among the metrics that decide, as a fraction of its mean.
    pub(super) fn precision(&mut self) -> Option<f64> {
        if self.run.chosen_metric().is_none() {
            return self.measurements.precision();
        }
        self.update_metrics();
        let chosen = deciding::series(&self.run, self.run.chosen_metric());
        let precisions = chosen.iter().map(|series| stats::precision(&series.values));
        stats::max(&precisions.collect::<Option<Vec<_>>>()?)
    }

    pub(super) fn add_build(&mut self, build: FinishedBuild) {
        match &mut self.run.instance.known {
            Some(instance) if build.is_library => instance.provenance = build.provenance,
            _ => self.run.build = Some(build.provenance),
        }
    }

    pub(super) fn set_clocks(&mut self, clocks: &Clocks, warnings: &[String], events: Events<'_>) {
        self.run.clocks = clocks.clone();
        self.warn_all(warnings, events);
    }

    pub(super) fn warn_all(&mut self, warnings: &[String], events: Events<'_>) {
        for warning in warnings {
            self.warn(warning.clone(), events);
        }
    }

    /// Shows and records a warning, unless the run has it already.
    pub(super) fn warn(&mut self, warning: String, events: Events<'_>) {
        if self.run.warnings.len() < MAX_WARNINGS && !self.run.warnings.contains(&warning) {
            events(Event::Warning(&warning));
            self.run.warnings.push(warning);
        }
    }

    pub(super) fn add(&mut self, repetition: JudgedRepetition, events: Events<'_>) {
        let JudgedRepetition {
            mut record,
            mut findings,
            judgement,
            tests,
        } = repetition;
        self.note_fallback(&mut findings, events);
        self.warn_all(&findings.warnings, events);
        self.warn_of_unexpected_passes(&tests, events);

        let trust = if record.throttled {
            Trust::Void
        } else {
            judgement.trust
        };
        if trust != Trust::Void {
            let lost = &mut self.run.lost_figures;
            lost.extend(findings.lost_figures);
            lost.truncate(limits::MEASUREMENTS);
        }
        self.zeros.find_in(&findings.measurements, trust);
        self.measurements
            .add_repetition(findings.measurements, trust);

        // Counts are of tests, not of tests times repetitions. They come from the last repetition
        // that was not interrupted.
        if judgement.status != Status::Interrupted || self.run.repetitions.is_empty() {
            self.run.counts = findings.counts;
            self.set_failures(tests);
        }

        self.run.reported.extend(findings.facts);
        if let Some(device) = findings.device {
            self.set_device(device);
        }
        // A repetition that does not pass is the last, so its diagnoses are the run's.
        self.run.diagnoses = judgement.diagnoses;
        record.status = judgement.status;
        self.run.repetitions.push(record);
    }

    pub(super) fn set_tuner_use(&mut self, used: TunerUse, events: Events<'_>) {
        if used.tuned * FEW_TUNED_OF < used.dispatches {
            let warning = format!(
                "{}, so this is {} untuned; a line holds for one kernel, shape, type and device",
                used.describe(),
                if used.tuned == 0 { "wholly" } else { "mostly" }
            );
            self.warn(warning, events);
        }
        self.run.tuner_file = Some(used);
    }

    /// Keeps the worst check of each file.
    pub(super) fn add_output_checks(&mut self, checks: Vec<OutputCheck>) {
        for check in checks {
            let known = &mut self.run.output_checks;
            match known.iter_mut().find(|known| known.file == check.file) {
                Some(known) if check.is_worse_than(known) => *known = check,
                Some(_) => {}
                None => known.push(check),
            }
        }
    }

    /// The figures of work that ran elsewhere carry a note, wherever they are shown.
    fn note_fallback(&mut self, findings: &mut Findings, events: Events<'_>) {
        let Some(fallback) = findings.fallback.take() else {
            return;
        };
        for measurement in findings.measurements.iter_mut().filter(|one| one.primary) {
            measurement.note = Some("not wholly on the backend that was asked for".into());
        }
        if fallback.allowed {
            self.warn(
                format!("{ALLOW_FALLBACK} accepts that {}", fallback.cause),
                events,
            );
        }
        self.run.fallback = Some(fallback);
    }

    fn warn_of_unexpected_passes(&mut self, tests: &TallySummary, events: Events<'_>) {
        if tests.unexpected_passes.is_empty() {
            return;
        }
        let passes = text::count(tests.unexpected_passes.len(), "test");
        let warning = format!("{passes} in the known-failures file passed");
        self.warn(warning, events);
    }

    fn set_failures(&mut self, tests: TallySummary) {
        self.run.failures = tests.failures;
        self.run.failures_omitted = tests.failures_omitted;
        self.run.failure_groups = self.with_commands(tests.failure_groups);
        self.run.unexpected_passes = tests.unexpected_passes;
    }

    /// Records the device as the machine's. The run of a saved log has no machine, and drops it.
    fn set_device(&mut self, device: OpenClDevice) {
        if let Some(machine) = &mut self.run.machine.known {
            machine.opencl = Some(device);
        }
    }

    /// Gives each group the command line that runs its first test again.
    fn with_commands(&self, mut groups: Vec<FailureGroup>) -> Vec<FailureGroup> {
        for group in &mut groups {
            group.command = group
                .tests
                .first()
                .and_then(|test| self.command_to_rerun(test));
        }
        groups
    }

    fn command_to_rerun(&self, test: &str) -> Option<String> {
        let mut env = self.run.request.as_ref()?.env.clone();
        if let Some(filter) = &self.test_filter {
            env.insert(filter.variable.clone(), filter.format.filter_for(test));
        }
        let mut flags = Vec::new();
        if let Some(target) = &self.run.target {
            flags.push(format!("--target={}", target.name));
        }
        self.run.command_line_with("run", &env, flags)
    }

    /// Saves the unfinished run, unless the last save was too recent. So a killed run keeps what it
    /// measured, at a cost that stays small beside the run.
    pub(super) fn save_now_and_then(&mut self, folder: &RunFolder) -> Result<()> {
        let started = Instant::now();
        if started < self.next_save {
            return Ok(());
        }
        self.update_metrics();
        folder.save(&self.run)?;

        let pause = started.elapsed() * PAUSE_PER_SAVE_TIME;
        self.next_save = Instant::now() + pause.max(MIN_PAUSE_BETWEEN_SAVES);
        Ok(())
    }

    pub(super) fn update_metrics(&mut self) {
        self.run.metrics = self.measurements.metrics();
        self.zeros.withhold_figures(&mut self.run.metrics);
        self.run.rare_measurements = self.measurements.rare_measurements();
        self.run.headline = self.run.find_headline();
    }

    /// Gives the run its metrics and its status. `run_error` is what cut the repetitions short,
    /// and `restore_error` is what kept the clocks from coming back.
    pub(super) fn finish(
        mut self,
        run_error: Option<&Error>,
        restore_error: Option<&Error>,
        events: Events<'_>,
    ) -> Run {
        if let Some(warning) = partly_throttled(&self.run.repetitions) {
            self.warn(warning, events);
        }
        self.update_metrics();
        if let Some(warning) = changing_names(&self.run.rare_measurements) {
            self.warn(warning, events);
        }
        self.warn_all(&deciding::idle_thresholds(&self.run), events);

        let mut run = self.run;
        let last = run.repetitions.last();
        run.status = last.map(|last| last.status.clone()).unwrap_or_default();
        if let Some(error) = run_error {
            record_error(error, &mut run);
        } else if run.status == Status::Passed
            && let Some(diagnosis) = wholly_throttled(&run.repetitions)
        {
            run.status = Status::Throttled;
            run.diagnoses.push(diagnosis);
        }
        self.zeros.judge(&mut run);

        if let Some(error) = restore_error {
            run.diagnoses
                .push(Diagnosis::of_error(Code::ClocksNotRestored, error));
        }
        run
    }
}

/// A run that has no repetition yet.
pub(super) fn describe(plan: &Plan) -> Run {
    let mut run = Run {
        name: plan.name.clone(),
        program: Some(plan.program.clone()),
        command: plan.command.clone(),
        profile: plan.profiling.as_ref().map(empty_profile),
        build_commands: plan.origin.build_commands.clone(),
        thresholds: plan.launch.thresholds.clone(),
        output_rules: rules_for_comparisons(plan),
        tags: plan.tags.clone(),
        target: plan.target.clone(),
        variant: plan.variant.clone(),
        format: plan.launch.parser.map(Format::word),
        request: Some(Request {
            flags: plan.flags(),
            ..plan.request.clone()
        }),
        ..Run::new(mode(plan))
    };
    run.instance.known.clone_from(&plan.instance);
    run
}

fn rules_for_comparisons(plan: &Plan) -> Vec<OutputRule> {
    let outputs = plan.launch.outputs.iter();
    let without_expected = outputs.filter(|output| output.expected.is_none());
    without_expected
        .filter_map(|output| output.rule.clone())
        .collect()
}

/// The subcommand that makes such a plan.
fn mode(plan: &Plan) -> &'static str {
    if plan.is_of_profile() {
        "profile"
    } else if plan.benchmark.is_some() {
        "benchmark"
    } else {
        "run"
    }
}

fn empty_profile(profiling: &Profiling) -> Profile {
    Profile {
        intercept: profiling.intercept.word(),
        local_sizes: profiling.local_sizes.clone(),
        ..Profile::default()
    }
}

fn record_error(error: &Error, run: &mut Run) {
    if error.is_signal() {
        run.status = Status::Interrupted;
        run.diagnoses
            .push(Diagnosis::of_error(Code::Interrupted, error));
    } else {
        run.status = Status::Failed;
        run.diagnoses
            .push(Diagnosis::of_error(Code::CannotRun, error));
    }
}

/// A warning if some measurements have found no place among the metrics.
fn changing_names(rare: &[RareMeasurement]) -> Option<String> {
    let example = &rare.first()?.name;
    let count = text::count(rare.len(), "measurement");
    Some(format!(
        "names such as `{example}` change from one repetition to the next, so they have no \
         statistics; the result's `rare_measurements` has {count}"
    ))
}

/// A warning if some repetitions were throttled and some were not.
fn partly_throttled(repetitions: &[Repetition]) -> Option<String> {
    let all = repetitions.len();
    let throttled = repetitions
        .iter()
        .filter(|repetition| repetition.throttled)
        .count();
    let clean = all - throttled;
    if throttled == 0 || clean == 0 {
        return None;
    }
    Some(format!(
        "{throttled} of {all} repetitions were throttled and are left out; the figures rest on {clean}"
    ))
}

/// A diagnosis if every repetition was throttled.
fn wholly_throttled(repetitions: &[Repetition]) -> Option<Diagnosis> {
    if !repetitions.iter().all(|repetition| repetition.throttled) {
        return None;
    }
    let all = match repetitions.len() {
        1 => "the only one was".into(),
        count => format!("all {count} were"),
    };
    let reasons = repetitions.last()?.throttle_reasons.join("; ");
    Some(Diagnosis::new(
        Code::Throttled,
        format!("no repetition was clean, so there is no figure: {all} throttled ({reasons})"),
        "if heat or power did it, pin a lower step with --cpu-freq or --gpu-freq, add --cooldown 50C, or cool the board and check its power supply",
    ))
}
