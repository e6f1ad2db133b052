//! Power rails in hwmon, and the energy that goes through them.

use super::sysfs::{self, Sysfs};
use crate::record::Energy;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

/// The channels of a chip that are looked for.
const CHANNELS: RangeInclusive<u32> = 1..=16;
/// The INA3221's channels above this are shunts and sums.
const LAST_INA3221_RAIL: u32 = 3;
const MICROS_PER_UNIT: f64 = 1e6;

/// One supply whose power can be read.
#[derive(Debug, Clone)]
pub(super) struct Rail {
    pub name: String,
    sensor: RailSensor,
}

/// The files that measure a rail, the best kind first.
#[derive(Debug, Clone)]
enum RailSensor {
    /// A counter.
    Microjoules(PathBuf),
    Microwatts(PathBuf),
    /// The INA3221 has no power file.
    CurrentAndVoltage {
        milliamperes: PathBuf,
        millivolts: PathBuf,
    },
}

/// The board's rails. One whose name is taken gets its chip's folder added.
pub(super) fn rails(sysfs: &Sysfs) -> Vec<Rail> {
    let mut rails: Vec<Rail> = Vec::new();
    for chip in sysfs.glob("/sys/class/hwmon/hwmon*") {
        for mut rail in CHANNELS.filter_map(|channel| Rail::find(&chip, channel)) {
            if rails.iter().any(|other| other.name == rail.name) {
                rail.name = format!("{} ({})", rail.name, sysfs::file_name(&chip));
            }
            rails.push(rail);
        }
    }
    rails
}

impl Rail {
    pub(super) fn files(&self) -> Vec<PathBuf> {
        match &self.sensor {
            RailSensor::Microjoules(file) | RailSensor::Microwatts(file) => vec![file.clone()],
            RailSensor::CurrentAndVoltage {
                milliamperes,
                millivolts,
            } => vec![milliamperes.clone(), millivolts.clone()],
        }
    }

    fn find(chip: &Path, channel: u32) -> Option<Self> {
        let sensor = RailSensor::find(chip, channel)?;
        let chip_name = sysfs::read(chip.join("name")).unwrap_or_else(|| sysfs::file_name(chip));
        if chip_name == "ina3221" && channel > LAST_INA3221_RAIL {
            return None;
        }

        let label = sensor
            .label_prefixes()
            .iter()
            .find_map(|prefix| sysfs::read(chip.join(format!("{prefix}{channel}_label"))));
        let name = match label {
            Some(label) => label,
            None if channel == 1 => chip_name,
            None => format!("{chip_name} {channel}"),
        };
        Some(Self { name, sensor })
    }
}

impl RailSensor {
    fn find(chip: &Path, channel: u32) -> Option<Self> {
        let readable_input = |prefix: &str| {
            let file = chip.join(format!("{prefix}{channel}_input"));
            (file.exists() && sysfs::read_number(&file).is_some()).then_some(file)
        };
        if let Some(file) = readable_input("energy") {
            return Some(Self::Microjoules(file));
        }
        if let Some(file) = readable_input("power") {
            return Some(Self::Microwatts(file));
        }
        Some(Self::CurrentAndVoltage {
            milliamperes: readable_input("curr")?,
            millivolts: readable_input("in")?,
        })
    }

    /// The kinds of hwmon file whose label may name this rail.
    fn label_prefixes(&self) -> [&'static str; 2] {
        match self {
            Self::Microjoules(_) => ["energy", "power"],
            Self::Microwatts(_) | Self::CurrentAndVoltage { .. } => ["power", "in"],
        }
    }

    /// Joules for a counter, else watts.
    fn read(&self) -> Option<f64> {
        let number = |file: &Path| sysfs::read_number(file).map(|number| number as f64);
        let micros = match self {
            Self::Microjoules(file) | Self::Microwatts(file) => number(file)?,
            Self::CurrentAndVoltage {
                milliamperes,
                millivolts,
            } => number(milliamperes)? * number(millivolts)?,
        };
        Some(micros / MICROS_PER_UNIT)
    }
}

/// Adds up one rail's energy over a repetition.
#[derive(Debug)]
pub(super) struct RailMeter {
    rail: Rail,
    first: Option<RailReading>,
    last: Option<RailReading>,
    joules: f64,
    has_wrapped: bool,
    /// Whether the latest sample got no reading.
    is_silent: bool,
}

/// What a rail's sensor gave, and when.
#[derive(Debug, Clone, Copy)]
struct RailReading {
    seconds: f64,
    value: f64,
}

impl RailMeter {
    pub(super) fn new(rail: &Rail) -> Self {
        Self {
            rail: rail.clone(),
            first: None,
            last: None,
            joules: 0.0,
            has_wrapped: false,
            is_silent: false,
        }
    }

    /// Reads the rail, `seconds` into the repetition.
    pub(super) fn sample(&mut self, seconds: f64) {
        let reading = self.rail.sensor.read();
        self.is_silent = reading.is_none();
        if let Some(value) = reading {
            self.add(RailReading { seconds, value });
        }
    }

    fn add(&mut self, now: RailReading) {
        let Some(before) = self.last.replace(now) else {
            self.first = Some(now);
            return;
        };
        if matches!(self.rail.sensor, RailSensor::Microjoules(_)) {
            self.joules = self.joules + now.value - before.value;
            self.has_wrapped |= now.value < before.value;
        } else {
            let mean_watts = f64::midpoint(before.value, now.value);
            self.joules += mean_watts * (now.seconds - before.seconds);
        }
    }

    /// The energy and the mean power from the first reading to the last. `None` without two
    /// readings, if the sensor has stopped answering, or when a counter wrapped, since its width is
    /// not known.
    pub(super) fn total(&self) -> Option<Energy> {
        let seconds = self.last?.seconds - self.first?.seconds;
        if seconds <= 0.0 || self.has_wrapped || self.is_silent {
            return None;
        }
        Some(Energy {
            rail: self.rail.name.clone(),
            joules: self.joules,
            watts: self.joules / seconds,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The joules after one reading a second.
    fn joules(sensor: fn(PathBuf) -> RailSensor, values: &[f64]) -> Option<f64> {
        let rail = Rail {
            name: "rail".into(),
            sensor: sensor(PathBuf::new()),
        };
        let mut meter = RailMeter::new(&rail);
        for (index, &value) in values.iter().enumerate() {
            let seconds = index as f64;
            meter.add(RailReading { seconds, value });
        }
        meter.total().map(|energy| energy.joules)
    }

    #[test]
    fn power_is_integrated() {
        assert_eq!(joules(RailSensor::Microwatts, &[1.0, 3.0, 3.0]), Some(5.0));
        assert_eq!(joules(RailSensor::Microwatts, &[1.0]), None);
    }

    #[test]
    fn a_counter_counts_unless_it_wraps() {
        assert_eq!(joules(RailSensor::Microjoules, &[7.0, 9.0]), Some(2.0));
        assert_eq!(joules(RailSensor::Microjoules, &[7.0, 1.0, 9.0]), None);
    }
}
