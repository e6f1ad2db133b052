//! The board's clocks, heat, power and throttle flags, sampled while the program runs.

use super::instrument::{Instrument, RepetitionStart, Report, StartProgram, Watched};
use crate::board::Sensors;
use crate::execute::conditions::Conditions;
use crate::record::{Energy, RunFolder, Temperature};
use crate::support::error::{At, Result};
use std::fs::File;
use std::io::BufWriter;
use std::mem;

/// Writes the run's timeline of samples, and notices when the board protects itself.
pub(super) struct SensorLog<'a> {
    sensors: &'a Sensors,
    timeline: BufWriter<File>,
    is_pinned: bool,
    /// This and `energy` hold the latest repetition's figures, from `watch` until `report`.
    temperature: Option<Temperature>,
    energy: Vec<Energy>,
}

impl<'a> SensorLog<'a> {
    pub(super) fn if_board_has_sensors(
        conditions: &Conditions<'a>,
        folder: &RunFolder,
    ) -> Result<Option<Self>> {
        let sensors = conditions.sensors();
        if sensors.is_empty() {
            return Ok(None);
        }
        let path = folder.sensors_file();
        let file = File::create(&path).at("write", &path)?;
        Ok(Some(Self {
            sensors,
            timeline: BufWriter::new(file),
            is_pinned: conditions.is_pinned(),
            temperature: None,
            energy: Vec::new(),
        }))
    }
}

impl Instrument for SensorLog<'_> {
    fn watch(&mut self, start: RepetitionStart, program: StartProgram<'_>) -> Watched {
        let (mut watched, observation) =
            self.sensors
                .observe(start.number, start.instant, &mut self.timeline, program);
        self.temperature = observation.temperature;
        self.energy = observation.energy;

        let alarms = observation
            .alarms
            .iter()
            .map(|alarm| format!("the firmware reported {alarm}"));
        if self.is_pinned {
            // Cooling that moves a pinned clock is caught by the watch on the pin.
            watched.throttle_reasons.extend(alarms);
        } else {
            // Unpinned clocks promised nothing, so the numbers stand.
            watched.warnings.extend(alarms);
            for cooler in &observation.cooling {
                watched
                    .warnings
                    .push(format!("the kernel was cooling the board with {cooler}"));
            }
        }
        watched
    }

    fn report(&mut self, report: &mut Report<'_>) -> Result<()> {
        let record = &mut report.repetition.record;
        record.temperature = self.temperature.take();
        record.energy = mem::take(&mut self.energy);
        Ok(())
    }
}
