//! The board's clocks, heat, power and throttle flags, sampled while the program runs.

use super::instrument::{Instrument, RepetitionStart, Report, StartProgram, Watched};
use crate::board::{self, CountedEvents, ExitBell, SensorWatch, Sensors};
use crate::execute::conditions::Conditions;
use crate::record::{Energy, RunFolder, Temperature};
use crate::support::error::{At, Result};
use std::fs::File;
use std::io::BufWriter;
use std::mem;

/// Writes the run's timeline of samples, and notices when the board protects itself.
pub(super) struct SensorLog<'a> {
    sensors: &'a Sensors,
    watch: SensorWatch,
    is_pinned: bool,
    /// This, `energy` and `events` hold the latest repetition's figures, from `watch` until `report`.
    temperature: Option<Temperature>,
    energy: Vec<Energy>,
    events: Vec<CountedEvents>,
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
            watch: SensorWatch::start(sensors, BufWriter::new(file)),
            is_pinned: conditions.is_pinned(),
            temperature: None,
            energy: Vec::new(),
            events: Vec::new(),
        }))
    }

    /// A burst spoils a pinned repetition. A few events are only told of, since some boards count a
    /// few every second.
    fn judge_events(&self, watched: &mut Watched) {
        for CountedEvents {
            name,
            count,
            is_burst,
        } in &self.events
        {
            if *is_burst && self.is_pinned {
                watched
                    .throttle_reasons
                    .push(format!("the board counted {count} {name}"));
            } else if *count > 0 {
                watched.warnings.push(format!(
                    "the board counted {name}, each of which slows it for a moment; \
                     the result has each repetition's `hardware_events`"
                ));
            }
        }
    }
}

impl Instrument for SensorLog<'_> {
    fn exit_bell(&self) -> Option<ExitBell> {
        self.sensors.has_totals().then(|| self.watch.bell())
    }

    fn watch(&mut self, start: RepetitionStart, program: StartProgram<'_>) -> Watched {
        let (mut watched, observation) = self.watch.observe(start.number, start.instant, program);
        self.temperature = observation.temperature;
        self.energy = observation.energy;
        self.events = observation.events;
        self.judge_events(&mut watched);
        watched.warnings.extend(board::stuck_warnings());
        if observation.is_energy_lost {
            let warning = "a sensor was slow to answer, so a repetition has no energy";
            watched.warnings.push(warning.into());
        }

        let mut alarms = Vec::new();
        for alarm in &observation.alarms {
            alarms.push(format!("the firmware reported {alarm}"));
        }
        for source in &observation.unreadable {
            alarms.push(format!("{source} can no longer be read"));
        }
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
        let counts = self
            .events
            .drain(..)
            .map(|events| (events.name, events.count));
        record.hardware_events = counts.collect();
        Ok(())
    }
}
