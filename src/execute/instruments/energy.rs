//! The energy and mean power of each of the board's power rails.

use super::instrument::{Instrument, Report};
use crate::record::{Better, Energy, Measurement};
use crate::support::error::Result;

/// Makes metrics of the rails' totals. It must come after the sensor log, whose thread samples
/// the rails along with everything else, so that a repetition pays for one thread only.
pub(super) struct EnergyMeter;

impl Instrument for EnergyMeter {
    fn report(&mut self, report: &mut Report<'_>) -> Result<()> {
        if report.has_passed() {
            let rails = &report.repetition.record.energy;
            let measurements: Vec<Measurement> = rails.iter().flat_map(measurements_of).collect();
            report.measurements().extend(measurements);
        }
        Ok(())
    }
}

fn measurements_of(energy: &Energy) -> [Measurement; 2] {
    let rail = &energy.rail;
    [
        Measurement::single(format!("energy/{rail}"), energy.joules, "J", Better::Lower),
        Measurement::single(format!("power/{rail}"), energy.watts, "W", Better::Lower),
    ]
}
