//! What one plan's run keeps from each repetition to the next.

use super::command::LocalCommand;
use super::conditions::Conditions;
use super::hooks::HookRunner;
use super::instruments::Instruments;
use super::judge::Judgement;
use super::recorder::{JudgedRepetition, Recorder};
use super::repetition::RepetitionSetup;
use super::scouting::Scout;
use super::side_starts::SideStarts;
use super::stopping::{Completion, VariantProgress};
use super::subject::SubjectWatch;
use super::verdict_file::VerdictFile;
use super::work_folder::{UntouchedFolder, WorkFolder};
use crate::analysis::outputs::KeptOutputs;
use crate::analysis::series::deciding;
use crate::event::{Event, Events};
use crate::plan::Capture;
use crate::process::{Watchdog, signals};
use crate::record::{Code, Measurement, RunInProgress, Status, Store, Trust, Variant};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::{files, text};

/// The folders, inside the run's, of the starts that are no repetitions.
const WARMUP_FOLDER: &str = "warmup";
const KERNELS_FOLDER: &str = "kernels";

/// The commands that one plan starts.
pub(super) struct VariantCommands<'a> {
    pub main: LocalCommand<'a>,
    /// Given if the kernels are timed in starts of their own.
    pub kernel_timing: Option<LocalCommand<'a>>,
}

/// One plan's run while it goes on. Plans that take turns are the variants of a comparison.
pub(super) struct VariantRun<'a> {
    command: &'a LocalCommand<'a>,
    watchdog: &'a Watchdog,
    folder: RunInProgress,
    subject: SubjectWatch,
    verdicts: VerdictFile,
    untouched: UntouchedFolder,
    instruments: Instruments<'a>,
    kernel_timing: Option<SideStarts<'a>>,
    progress: VariantProgress,
    /// Whether anything of it was started, so that there may be something to clean up.
    has_begun: bool,
    pub recorder: Recorder,
    pub state: VariantState,
}

/// Whether a variant gets more repetitions.
pub(super) enum VariantState {
    Running,
    Complete(Completion),
    /// A repetition could not be made.
    Aborted(Error),
}

/// A variant whose repetitions are over, and whose result is still to be saved.
pub(super) struct EndedVariant {
    pub recorder: Recorder,
    pub folder: RunInProgress,
    /// What cut the repetitions short.
    pub error: Option<Error>,
}

impl<'a> VariantRun<'a> {
    /// Makes the run's folder in `store`.
    pub(super) fn new<'board: 'a>(
        commands: &'a VariantCommands<'a>,
        watchdog: &'a Watchdog,
        conditions: &Conditions<'board>,
        mut recorder: Recorder,
        store: &Store,
    ) -> Result<Self> {
        let command = &commands.main;
        let folder = store.create(&mut recorder.run)?;
        if let Err(error) = folder.keep(&recorder.kept_files) {
            // A part of them would be rerun as if it were the whole.
            let _ = files::remove_tree(&folder.origin_folder());
            recorder
                .run
                .warnings
                .push(format!("the run keeps no manifests or edits: {error}"));
        }
        let kernel_timing = commands
            .kernel_timing
            .as_ref()
            .map(|timing| SideStarts::new(KERNELS_FOLDER, timing, watchdog, conditions, &folder));
        Ok(Self {
            command,
            watchdog,
            instruments: Instruments::for_run(command, watchdog, conditions, &folder)?,
            kernel_timing: kernel_timing.transpose()?,
            verdicts: VerdictFile::new(&folder),
            untouched: UntouchedFolder::default(),
            folder,
            subject: SubjectWatch::start(command),
            progress: VariantProgress::default(),
            has_begun: false,
            recorder,
            state: VariantState::Running,
        })
    }

    /// What tells it from the others that take turns.
    pub(super) fn title(&self) -> Option<String> {
        let plan = self.command.plan;
        let instance = || Some(plan.instance.as_ref()?.name.clone());
        plan.variant.as_ref().map(Variant::title).or_else(instance)
    }

    /// The CPUs that it is kept on.
    pub(super) fn cpus(&self) -> Option<&[usize]> {
        self.command.cpus.as_deref()
    }

    pub(super) fn outputs(&self) -> KeptOutputs {
        KeptOutputs::of(&self.recorder.run, &self.folder)
    }

    pub(super) fn is_running(&self) -> bool {
        matches!(self.state, VariantState::Running)
    }

    pub(super) fn progress(&self) -> VariantProgress {
        self.progress
    }

    /// Whether [`Self::scout`] has anything to find out.
    pub(super) fn needs_scouting(&self) -> bool {
        let seeks_slowest = self
            .command
            .capture()
            .and_then(Capture::seeks_slowest_of)
            .is_some();
        seeks_slowest || self.tuner_file_to_count().is_some()
    }

    fn tuner_file_to_count(&self) -> Option<&'a str> {
        let plan = self.command.plan;
        let is_timed = plan.benchmark.is_some() && self.command.capture().is_none();
        plan.launch
            .tuner_file
            .as_deref()
            .filter(|_| is_timed && plan.launch.uses_opencl())
    }

    pub(super) fn scout(
        &mut self,
        conditions: &mut Conditions<'_>,
        events: Events<'_>,
    ) -> Result<()> {
        self.has_begun = true;
        let scout = Scout {
            command: self.command,
            watchdog: self.watchdog,
            run_folder: &self.folder,
        };
        if let Some(asked) = self.command.capture()
            && let Some(pattern) = asked.seeks_slowest_of()
        {
            events(Event::Note("profiling, to find the slowest dispatch"));
            let _ = self
                .command
                .slowest
                .set(scout.find_slowest(asked, pattern, conditions)?);
        }

        let Some(name) = self.tuner_file_to_count() else {
            return Ok(());
        };
        events(Event::Note(&format!(
            "profiling, to see which dispatches take a size from {name}"
        )));
        match scout.count_tuned(name, conditions) {
            Ok(used) => self.recorder.set_tuner_use(used, events),
            Err(error) if error.kind == ErrorKind::Usage => {
                let warning =
                    format!("it is not known which dispatches take a size from {name}: {error}");
                self.recorder.warn(warning, events);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Makes the starts that only fill caches. Fails if one does not pass.
    pub(super) fn warm_up(
        &mut self,
        conditions: &mut Conditions<'_>,
        events: Events<'_>,
    ) -> Result<()> {
        let count = self.command.plan.launch.hooks.warmup;
        let note = format!("warming up with {}", text::count(count, "start"));
        events(Event::Note(&note));
        self.has_begun = true;

        let (command, watchdog) = (self.command, self.watchdog);
        let mut starts =
            SideStarts::new(WARMUP_FOLDER, command, watchdog, conditions, &self.folder)?;
        for number in 1..=count {
            let start = starts.start(number, conditions)?;
            signals::check()?;
            if let Some(diagnosis) = start.judgement.diagnoses.first() {
                let message = format!("warm-up {number} did not pass: {}", diagnosis.cause);
                let folder = files::shown(starts.folder.path());
                return Err(Error::usage(message).help(format!("its output is in {folder}")));
            }
        }
        Ok(())
    }

    /// Makes and records the repetition `number`. After an error there must be no other.
    pub(super) fn repeat(
        &mut self,
        number: usize,
        conditions: &mut Conditions<'_>,
        events: Events<'_>,
    ) -> Result<()> {
        self.subject.check()?;
        self.has_begun = true;
        let setup = RepetitionSetup {
            command: self.command,
            watchdog: self.watchdog,
            folder: &self.folder,
            number,
        };
        let made = setup.run(
            &mut self.instruments,
            &mut self.verdicts,
            &mut self.untouched,
            &mut self.recorder,
            conditions,
            events,
        );
        // Dropping the instruments removes their scratch files at once, since the other variants
        // may need the disk.
        let mut repetition = made.inspect_err(|_| self.instruments = Instruments::default())?;

        let timed = self.time_kernels(number, &mut repetition, conditions);
        self.recorder.add(repetition, events);
        self.note_repetition(number, events);
        timed?;
        self.check_deciding_metric()
    }

    /// Adds the kernels' times from a second start to a repetition that counts.
    fn time_kernels(
        &mut self,
        number: usize,
        repetition: &mut JudgedRepetition,
        conditions: &mut Conditions<'_>,
    ) -> Result<()> {
        // After a fallback, the second start is what names the operators.
        let has_fallen_back = has_only_fallen_back(&repetition.judgement);
        let counts = repetition.judgement.has_passed() && !repetition.record.throttled;
        let is_timed = repetition
            .findings
            .measurements
            .iter()
            .any(is_own_kernel_time);
        let Some(starts) = self
            .kernel_timing
            .as_mut()
            .filter(|_| (counts || has_fallen_back) && !is_timed)
        else {
            return Ok(());
        };
        let timed = starts.start(number, conditions)?;
        signals::check()?;

        add_second_start(timed, repetition);
        Ok(())
    }

    fn note_repetition(&mut self, number: usize, events: Events<'_>) {
        if let Some(repetition) = self.recorder.run.repetitions.last() {
            self.progress.repetitions += 1;
            self.progress.throttled += usize::from(repetition.throttled);
            self.progress.has_failed = repetition.status != Status::Passed;
            events(Event::RepetitionEnded { number, repetition });
        }
    }

    /// Fails if the first clean repetition lacks the metric that `--metric` names.
    fn check_deciding_metric(&mut self) -> Result<()> {
        let is_first_clean = self.progress.clean() == 1 && !self.progress.has_failed;
        if !is_first_clean || self.recorder.run.chosen_metric().is_none() {
            return Ok(());
        }
        self.recorder.update_metrics();
        let run = &self.recorder.run;
        deciding::check(run, run.chosen_metric())
    }

    pub(super) fn save_now_and_then(&mut self) -> Result<()> {
        self.recorder.save_now_and_then(&self.folder)
    }

    /// Cleans up, and closes the run's open files. `interruption` is the error that ended the
    /// schedule, if one did.
    pub(super) fn end(mut self, interruption: Option<&Error>, events: Events<'_>) -> EndedVariant {
        // The last repetition may have read the file before its change, or after.
        if let (VariantState::Complete(_), Err(change)) = (&self.state, self.subject.check()) {
            let warning = format!("{change}, so the last repetition may be of either version");
            self.recorder.warn(warning, events);
        }
        let cleaned = self.clean_up();
        let mut error = match self.state {
            VariantState::Running => interruption.cloned(),
            VariantState::Complete(_) => None,
            VariantState::Aborted(error) => Some(error),
        };
        match cleaned {
            Err(failure) if error.is_some() || self.progress.has_failed => {
                self.recorder.warn(failure.message, events);
            }
            Err(failure) => error = Some(failure),
            Ok(()) => {}
        }
        EndedVariant {
            recorder: self.recorder,
            folder: self.folder,
            error,
        }
    }

    fn clean_up(&mut self) -> Result<()> {
        let plan = self.command.plan;
        if !self.has_begun || plan.launch.hooks.cleanup.is_empty() {
            return Ok(());
        }
        let no_repetition = 0;
        let work = WorkFolder::create(
            self.command,
            &self.folder,
            no_repetition,
            &mut self.untouched,
        )?;
        let hooks = HookRunner {
            command: self.command,
            watchdog: self.watchdog,
            clean_folder: work.path(),
        };
        hooks.clean_up()
    }
}

/// Gives `repetition` the kernels' times of the start that was `timed`, or else its failure.
fn add_second_start(mut timed: JudgedRepetition, repetition: &mut JudgedRepetition) {
    let findings = &mut repetition.findings;
    if !timed.judgement.has_passed() && !has_only_fallen_back(&timed.judgement) {
        if repetition.judgement.has_passed() {
            repetition.judgement = timed.judgement;
            for diagnosis in &mut repetition.judgement.diagnoses {
                diagnosis.cause = format!("with its kernels timed, {}", diagnosis.cause);
            }
        }
        return;
    }

    // That a backend is missing altogether says more than a list of all the operators.
    let is_explained = findings
        .fallback
        .as_ref()
        .is_some_and(|first| first.is_total);
    if let Some(fallback) = timed.findings.fallback.filter(|_| !is_explained) {
        findings.fallback = Some(fallback);
        repetition.judgement = timed.judgement;
    }
    if !timed.record.throttled {
        timed.findings.measurements.retain(is_own_kernel_time);
        findings.measurements.extend(timed.findings.measurements);
    }
}

fn has_only_fallen_back(judgement: &Judgement) -> bool {
    let mut codes = judgement.diagnoses.iter().map(|diagnosis| &diagnosis.code);
    judgement.trust != Trust::Void && codes.any(|code| *code == Code::FellBack)
}

/// Whether the program itself timed a kernel. The profiler times those of every start.
fn is_own_kernel_time(measurement: &Measurement) -> bool {
    measurement.kernel.is_some() && !measurement.is_from_profiler()
}
