//! The time from the program's start to its end.

use super::instrument::{Instrument, Report};
use crate::plan::Plan;
use crate::record::{Better, Measurement};
use crate::support::error::Result;

/// Records the wall time, and makes it the headline of a program that has no other.
pub(super) struct WallClock {
    /// A resumed run does only a part of its suite, and the time of a part is not the suite's.
    is_resumed: bool,
}

impl WallClock {
    pub(super) fn new(plan: &Plan) -> Self {
        Self {
            is_resumed: plan.request.resumes.is_some(),
        }
    }
}

impl Instrument for WallClock {
    fn report(&mut self, report: &mut Report<'_>) -> Result<()> {
        if report.was_suspended {
            return Ok(());
        }
        let seconds = report.ending.wall.as_secs_f64();
        report.repetition.record.wall_s = Some(seconds);

        let has_headline = report
            .measurements()
            .iter()
            .any(|measurement| measurement.primary);
        if report.has_passed() && !has_headline && !self.is_resumed {
            let headline = Measurement {
                primary: true,
                ..Measurement::single("wall time", seconds, "s", Better::Lower)
            };
            report.measurements().insert(0, headline);
        }
        Ok(())
    }
}
