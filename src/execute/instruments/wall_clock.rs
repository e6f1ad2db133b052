//! The time from the program's start to its end.

use super::instrument::{Instrument, Report};
use crate::plan::Plan;
use crate::record::{Better, Measurement, WALL_TIME};
use crate::support::error::Result;

/// Records the wall time, and makes it the headline of a program that has no other.
pub(super) struct WallClock {
    /// Whether it is to be a metric even beside the program's own.
    decides: bool,
}

impl WallClock {
    pub(super) fn new(plan: &Plan) -> Self {
        Self {
            decides: plan.is_decided_by_total(WALL_TIME),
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

        let mut time = Measurement::single(WALL_TIME, seconds, "s", Better::Lower);
        let has_headline = report
            .measurements()
            .iter()
            .any(|measurement| measurement.primary);
        if report.is_whole() && !has_headline {
            time.primary = true;
            report.measurements().insert(0, time);
        } else if self.decides {
            report.add_total(time);
        }
        Ok(())
    }
}
