//! Power rails in hwmon.

use super::sysfs::{self, Sysfs};
use crate::record::Energy;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone)]
pub(crate) struct Rail {
    pub name: String,
    sensor: Sensor,
}

#[derive(Debug, Clone)]
enum Sensor {
    /// A counter of microjoules.
    Energy(PathBuf),
    Microwatts(PathBuf),
    /// Millivolts and milliamperes: the INA3221 has no power file.
    Product(PathBuf, PathBuf),
}

/// Adds up one rail's energy over a repetition.
#[derive(Debug, Default, Clone)]
pub(crate) struct Meter {
    first_time: Option<f64>,
    last: Option<(f64, f64)>,
    joules: f64,
    has_wrapped: bool,
}

pub(crate) fn rails(sysfs: &Sysfs) -> Vec<Rail> {
    let mut rails: Vec<Rail> = Vec::new();
    for chip in sysfs.glob("/sys/class/hwmon/hwmon*") {
        for mut rail in (1..=16).filter_map(|channel| rail(&chip, channel)) {
            if rails.iter().any(|other| other.name == rail.name) {
                rail.name = format!("{} ({})", rail.name, sysfs::file_name(&chip));
            }
            rails.push(rail);
        }
    }
    rails
}

fn rail(chip: &Path, channel: u32) -> Option<Rail> {
    let input = |kind: &str| {
        Some(chip.join(format!("{kind}{channel}_input")))
            .filter(|file| sysfs::read_number(file).is_some())
    };
    let (sensor, kinds) = match input("energy") {
        Some(file) => (Sensor::Energy(file), ["energy", "power"]),
        None => (
            input("power")
                .map(Sensor::Microwatts)
                .or_else(|| Some(Sensor::Product(input("curr")?, input("in")?)))?,
            ["power", "in"],
        ),
    };
    let label = kinds
        .iter()
        .find_map(|kind| sysfs::read(chip.join(format!("{kind}{channel}_label"))));
    let chip_name = sysfs::read(chip.join("name")).unwrap_or_else(|| sysfs::file_name(chip));
    // The INA3221's channels above 3 are shunts and sums.
    if chip_name == "ina3221" && channel > 3 {
        return None;
    }
    Some(Rail {
        name: label.unwrap_or_else(|| {
            if channel == 1 {
                chip_name
            } else {
                format!("{chip_name} {channel}")
            }
        }),
        sensor,
    })
}

impl Rail {
    /// Joules for a counter, else watts.
    fn read(&self) -> Option<f64> {
        let number = |file: &PathBuf| sysfs::read_number(file).map(|number| number as f64);
        match &self.sensor {
            Sensor::Energy(file) | Sensor::Microwatts(file) => Some(number(file)? / 1e6),
            Sensor::Product(current, voltage) => Some(number(current)? * number(voltage)? / 1e6),
        }
    }
}

impl Meter {
    pub(crate) fn sample(&mut self, rail: &Rail, time: f64) {
        let Some(value) = rail.read() else { return };
        match (self.last, &rail.sensor) {
            (None, _) => self.first_time = Some(time),
            (Some((_, before)), Sensor::Energy(_)) => {
                (self.joules, self.has_wrapped) = (
                    self.joules + value - before,
                    self.has_wrapped || value < before,
                );
            }
            (Some((then, before)), _) => {
                self.joules += f64::midpoint(before, value) * (time - then);
            }
        }
        self.last = Some((time, value));
    }

    /// Nothing when the counter wrapped, since its width is not known.
    pub(crate) fn total(&self, rail: &Rail) -> Option<Energy> {
        let seconds = self.last?.0 - self.first_time?;
        (seconds > 0.0 && !self.has_wrapped).then(|| Energy {
            rail: rail.name.clone(),
            joules: self.joules,
            watts: self.joules / seconds,
        })
    }
}
