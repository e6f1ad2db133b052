//! What an instrument is: the moments at which it acts, and what it is given at each.

use crate::board::ExitBell;
use crate::execute::recorder::JudgedRepetition;
use crate::execute::starter::Execution;
use crate::process::{ChildEnding, Lookout};
use crate::record::{Measurement, Run};
use crate::support::error::Result;
use crate::support::values::Variables;
use std::rc::Rc;
use std::time::Instant;

/// Measures each repetition of a run. The methods are called in this order, once a repetition.
pub(super) trait Instrument {
    /// Gets ready, before anything is timed. It may change the program's environment.
    fn prepare(&mut self, _env: &mut Variables) -> Result<()> {
        Ok(())
    }

    /// What is to see the program's processes while they run. Only one instrument may have one.
    fn lookout(&self) -> Option<Rc<dyn Lookout>> {
        None
    }

    /// What is to hear of the program's exit, which may come long before `watch` returns. Only one
    /// instrument may have one.
    fn exit_bell(&self) -> Option<ExitBell> {
        None
    }

    /// Starts measuring, calls `program`, and stops. Slow work belongs in `prepare` and `report`.
    fn watch(&mut self, _start: RepetitionStart, program: StartProgram<'_>) -> Watched {
        program()
    }

    /// Adds what it measured, once the program's own output has been read and judged.
    fn report(&mut self, report: &mut Report<'_>) -> Result<()>;
}

/// Which repetition starts, and the moment from which its times count.
#[derive(Debug, Clone, Copy)]
pub(in crate::execute) struct RepetitionStart {
    pub number: usize,
    pub instant: Instant,
}

/// Runs the program to its end, inside the instruments that come later in the list.
pub(super) type StartProgram<'a> = Box<dyn FnOnce() -> Watched + 'a>;

/// The program's execution, and the disturbances that instruments noticed during it.
pub(in crate::execute) struct Watched {
    pub execution: Result<Execution>,
    /// Any of these keeps the repetition's numbers from being counted.
    pub throttle_reasons: Vec<String>,
    pub warnings: Vec<String>,
}

impl Watched {
    pub(in crate::execute) fn new(execution: Result<Execution>) -> Self {
        Self {
            execution,
            throttle_reasons: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

/// A repetition that has ended, for the instruments to add to.
pub(in crate::execute) struct Report<'a> {
    pub number: usize,
    /// How the process ended.
    pub ending: &'a ChildEnding,
    /// Whether armbench or the program was stopped for a time, which makes the wall time wrong.
    pub was_suspended: bool,
    /// Its record, its measurements and its judgement, which an instrument may overturn.
    pub repetition: &'a mut JudgedRepetition,
    /// For what holds for all the repetitions.
    pub run: &'a mut Run,
    warnings: Vec<String>,
    overheads: Vec<Overhead>,
}

/// What an instrument's own cost does to a repetition's figures, whoever took them.
#[derive(Debug, Clone, Copy)]
pub(super) enum Overhead {
    /// They stand, with this note on the primary ones.
    Noted(&'static str),
    /// None of them is kept.
    Ruinous,
}

impl<'a> Report<'a> {
    pub(in crate::execute) fn new(
        number: usize,
        ending: &'a ChildEnding,
        was_suspended: bool,
        repetition: &'a mut JudgedRepetition,
        run: &'a mut Run,
    ) -> Self {
        Self {
            number,
            ending,
            was_suspended,
            repetition,
            run,
            warnings: Vec::new(),
            overheads: Vec::new(),
        }
    }

    pub(super) fn has_passed(&self) -> bool {
        self.repetition.judgement.has_passed()
    }

    /// The program's own measurements, and those that instruments have added.
    pub(super) fn measurements(&mut self) -> &mut Vec<Measurement> {
        &mut self.repetition.findings.measurements
    }

    /// Whether the repetition did all of the command's work. A resumed run does only a part of its
    /// suite.
    pub(super) fn is_whole(&self) -> bool {
        let request = self.run.request.as_ref();
        self.has_passed() && request.is_none_or(|request| request.resumes.is_none())
    }

    /// Adds a figure of the whole process, unless the program has one of that name itself.
    pub(super) fn add_total(&mut self, total: Measurement) {
        let is_namesake = |own: &Measurement| own.test.is_none() && own.name == total.name;
        if self.is_whole() && !self.measurements().iter().any(is_namesake) {
            self.measurements().push(total);
        }
    }

    pub(super) fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    /// It takes effect after the last instrument has reported.
    pub(super) fn declare_overhead(&mut self, overhead: Overhead) {
        self.overheads.push(overhead);
    }

    /// Applies the overheads, and returns the warnings.
    pub(super) fn finish(self) -> Vec<String> {
        for overhead in self.overheads {
            match overhead {
                Overhead::Noted(note) => note_primaries(self.repetition, note),
                Overhead::Ruinous => discard_figures(self.repetition),
            }
        }
        self.warnings
    }
}

fn note_primaries(repetition: &mut JudgedRepetition, note: &str) {
    let measurements = repetition.findings.measurements.iter_mut();
    for measurement in measurements.filter(|measurement| measurement.primary) {
        measurement.note = Some(match &measurement.note {
            Some(earlier) => format!("{earlier}; {note}"),
            None => note.into(),
        });
    }
}

/// Clears every figure that an instrument's cost would distort, in the measurements and in the
/// repetition's record.
fn discard_figures(repetition: &mut JudgedRepetition) {
    repetition.findings.measurements.clear();
    repetition.record.wall_s = None;
    repetition.record.user_s = None;
    repetition.record.system_s = None;
    repetition.record.peak_memory_bytes = None;
    repetition.record.energy.clear();
    repetition.record.profile = None;
}
