//! Starts of the program that are no repetitions: warm-ups, and those that time its kernels.

use super::command::LocalCommand;
use super::conditions::Conditions;
use super::instruments::Instruments;
use super::recorder::{JudgedRepetition, Recorder};
use super::repetition::RepetitionSetup;
use super::verdict_file::VerdictFile;
use super::work_folder::UntouchedFolder;
use crate::process::Watchdog;
use crate::record::RunFolder;
use crate::support::error::{At, Result};
use std::fs;

/// Starts that are made and judged as repetitions are, and keep their output in a folder of their
/// own inside the run's.
pub(super) struct SideStarts<'a> {
    command: &'a LocalCommand<'a>,
    watchdog: &'a Watchdog,
    pub folder: RunFolder,
    instruments: Instruments<'a>,
    verdicts: VerdictFile,
    untouched: UntouchedFolder,
    /// Never stored.
    recorder: Recorder,
}

impl<'a> SideStarts<'a> {
    pub(super) fn new<'board: 'a>(
        name: &str,
        command: &'a LocalCommand<'a>,
        watchdog: &'a Watchdog,
        conditions: &Conditions<'board>,
        run_folder: &RunFolder,
    ) -> Result<Self> {
        let folder = RunFolder::new(run_folder.path().join(name));
        fs::create_dir(folder.path()).at("create", folder.path())?;
        Ok(Self {
            command,
            watchdog,
            instruments: Instruments::for_run(command, watchdog, conditions, &folder)?,
            verdicts: VerdictFile::new(&folder),
            untouched: UntouchedFolder::default(),
            recorder: Recorder::for_command(command, &mut |_| {}),
            folder,
        })
    }

    /// Makes the start `number`, of which nothing is shown.
    pub(super) fn start(
        &mut self,
        number: usize,
        conditions: &mut Conditions<'_>,
    ) -> Result<JudgedRepetition> {
        let setup = RepetitionSetup {
            command: self.command,
            watchdog: self.watchdog,
            folder: &self.folder,
            number,
        };
        setup.run(
            &mut self.instruments,
            &mut self.verdicts,
            &mut self.untouched,
            &mut self.recorder,
            conditions,
            &mut |_| {},
        )
    }
}
