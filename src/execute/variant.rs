//! What one plan's run keeps from each repetition to the next.

use super::command::LocalCommand;
use super::conditions::Conditions;
use super::instruments::Instruments;
use super::recorder::Recorder;
use super::repetition::RepetitionSetup;
use super::stopping::{Completion, VariantProgress};
use super::subject::SubjectWatch;
use super::verdict_file::VerdictFile;
use crate::event::{Event, Events};
use crate::process::Watchdog;
use crate::record::{RunInProgress, Status, Store};
use crate::support::error::{Error, Result};

/// One plan's run while it goes on. Plans that take turns are the variants of a comparison.
pub(super) struct VariantRun<'a> {
    command: &'a LocalCommand<'a>,
    watchdog: &'a Watchdog,
    folder: RunInProgress,
    subject: SubjectWatch,
    verdicts: VerdictFile,
    instruments: Instruments<'a>,
    progress: VariantProgress,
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
        command: &'a LocalCommand<'a>,
        watchdog: &'a Watchdog,
        conditions: &Conditions<'board>,
        mut recorder: Recorder,
        store: &Store,
    ) -> Result<Self> {
        let folder = store.create(&mut recorder.run)?;
        Ok(Self {
            command,
            watchdog,
            instruments: Instruments::for_run(command, conditions, &folder)?,
            verdicts: VerdictFile::new(&folder),
            folder,
            subject: SubjectWatch::start(command),
            progress: VariantProgress::default(),
            recorder,
            state: VariantState::Running,
        })
    }

    pub(super) fn instance_name(&self) -> Option<&str> {
        let instance = self.command.plan.instance.as_ref()?;
        Some(&instance.name)
    }

    pub(super) fn is_running(&self) -> bool {
        matches!(self.state, VariantState::Running)
    }

    pub(super) fn progress(&self) -> VariantProgress {
        self.progress
    }

    /// Makes and records the repetition `number`. After an error there must be no other.
    pub(super) fn repeat(
        &mut self,
        number: usize,
        conditions: &mut Conditions<'_>,
        events: Events<'_>,
    ) -> Result<()> {
        self.subject.check()?;
        let setup = RepetitionSetup {
            command: self.command,
            watchdog: self.watchdog,
            folder: &self.folder,
            number,
        };
        let made = setup.run(
            &mut self.instruments,
            &mut self.verdicts,
            &mut self.recorder,
            conditions,
            events,
        );
        if let Err(error) = made {
            // Dropping the instruments removes their scratch files at once, since the other
            // variants may need the disk.
            self.instruments = Instruments::default();
            return Err(error);
        }

        if let Some(repetition) = self.recorder.run.repetitions.last() {
            self.progress.repetitions += 1;
            self.progress.throttled += usize::from(repetition.throttled);
            self.progress.has_failed = repetition.status != Status::Passed;
            events(Event::RepetitionEnded { number, repetition });
        }
        Ok(())
    }

    pub(super) fn save_now_and_then(&mut self) -> Result<()> {
        self.recorder.save_now_and_then(&self.folder)
    }

    /// Closes the run's open files. `interruption` is the error that ended the schedule, if one
    /// did.
    pub(super) fn end(mut self, interruption: Option<&Error>, events: Events<'_>) -> EndedVariant {
        // The last repetition may have read the file before its change, or after.
        if let (VariantState::Complete(_), Err(change)) = (&self.state, self.subject.check()) {
            let warning = format!("{change}, so the last repetition may be of either version");
            self.recorder.warn(warning, events);
        }
        let error = match self.state {
            VariantState::Running => interruption.cloned(),
            VariantState::Complete(_) => None,
            VariantState::Aborted(error) => Some(error),
        };
        EndedVariant {
            recorder: self.recorder,
            folder: self.folder,
            error,
        }
    }
}
