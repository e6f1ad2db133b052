//! Instruments measure a repetition from outside the program.
//!
//! To add one, write a file here that implements [`Instrument`], and add a line to
//! [`Instruments::for_run`].
//!
//! Make a new figure a `Measurement` if it should be summed up over the repetitions and compared
//! between runs; the result's format then stays as it is. Make it a field of the repetition's
//! record (`record::Repetition`) if it should be stored for each repetition and not compared, as
//! `wall_s` is. Such a field must be cleared in `discard_figures` (`instrument.rs`), or it survives
//! a capture, whose overhead spoils the repetition's figures.
//!
//! What only the process's exit can tell goes in `ChildEnding`, which an instrument gets as
//! `Report::ending`. Collect it in `process/running.rs`, which waits for the exit, and copy it over
//! in `ChildCommand::run`. A suite that runs in parts sums them up with `ChildEnding::include`.

mod counters;
mod energy;
mod instrument;
mod opencl_profiler;
mod resources;
mod sensors;
mod shims;
mod wall_clock;

pub(super) use instrument::{RepetitionStart, Report, Watched};

use super::command::LocalCommand;
use super::conditions::Conditions;
use crate::board::ExitBell;
use crate::process::{Lookout, Watchdog};
use crate::record::RunFolder;
use crate::support::error::Result;
use crate::support::values::Variables;
use counters::EventMeter;
use energy::EnergyMeter;
use instrument::{Instrument, StartProgram};
use opencl_profiler::OpenClProfiler;
use resources::ResourceMeter;
use sensors::SensorLog;
use shims::ShimLoader;
use std::rc::Rc;
use wall_clock::WallClock;

/// The instruments of one plan's run.
#[derive(Default)]
pub(super) struct Instruments<'a> {
    list: Vec<Box<dyn Instrument + 'a>>,
}

impl<'a> Instruments<'a> {
    /// The list of instruments. Each one's constructor says whether this run gets it.
    ///
    /// The order matters twice. A later instrument watches from closer to the process, and it
    /// reports later, so it sees what the earlier ones have reported.
    pub(super) fn for_run<'board: 'a>(
        command: &'a LocalCommand<'a>,
        watchdog: &'a Watchdog,
        conditions: &Conditions<'board>,
        folder: &RunFolder,
    ) -> Result<Self> {
        let mut instruments = Self::default();
        instruments.add(OpenClProfiler::if_asked_for(command, folder));
        instruments.add(Some(ShimLoader::new(command)));
        instruments.add(SensorLog::if_board_has_sensors(conditions, folder)?);
        instruments.add(Some(WallClock::new(command.plan)));
        instruments.add(Some(EnergyMeter));
        instruments.add(Some(ResourceMeter));
        instruments.add(EventMeter::if_asked_for(command, watchdog));
        Ok(instruments)
    }

    fn add(&mut self, instrument: Option<impl Instrument + 'a>) {
        if let Some(instrument) = instrument {
            self.list.push(Box::new(instrument));
        }
    }

    /// Readies them for a repetition. Returns `env` with their changes.
    pub(super) fn prepare(&mut self, env: &Variables) -> Result<Variables> {
        let mut env = env.clone();
        for instrument in &mut self.list {
            instrument.prepare(&mut env)?;
        }
        Ok(env)
    }

    /// Valid from `prepare` until `report`.
    pub(super) fn lookout(&self) -> Option<Rc<dyn Lookout>> {
        self.list.iter().find_map(|instrument| instrument.lookout())
    }

    pub(super) fn exit_bell(&self) -> Option<ExitBell> {
        self.list
            .iter()
            .find_map(|instrument| instrument.exit_bell())
    }

    /// Runs the program inside all of them.
    pub(super) fn watch(&mut self, start: RepetitionStart, program: StartProgram<'_>) -> Watched {
        watch_nested(&mut self.list, start, program)
    }

    /// Has each of them add to the report. Returns their warnings.
    pub(super) fn report(&mut self, mut report: Report<'_>) -> Result<Vec<String>> {
        for instrument in &mut self.list {
            instrument.report(&mut report)?;
        }
        Ok(report.finish())
    }
}

fn watch_nested(
    instruments: &mut [Box<dyn Instrument + '_>],
    start: RepetitionStart,
    program: StartProgram<'_>,
) -> Watched {
    match instruments {
        [] => program(),
        [outer, inner @ ..] => outer.watch(start, Box::new(|| watch_nested(inner, start, program))),
    }
}
