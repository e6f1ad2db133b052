//! Temperature sensors. armbench only ever reads them.

use super::phone::{PLAUSIBLE_CELSIUS, Phone, ThermalReport};
use super::profile::BoardProfile;
use super::sysfs::{self, Sysfs};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// No chip runs hotter than this, so a higher number is in a finer unit.
const HOTTEST_CELSIUS: u64 = 130;
/// A trip point this high is in millidegrees.
const MILLIDEGREE_TRIP: i64 = 10_000;
/// How long a hot zone may read exactly the same, while another moves, until it counts as parked.
const PARKED_AFTER: Duration = Duration::from_secs(10);

/// One temperature sensor.
#[derive(Debug)]
pub(crate) struct Zone {
    pub name: String,
    source: Source,
    history: Mutex<History>,
}

/// Where a zone's readings come from.
#[derive(Debug)]
enum Source {
    Folder(PathBuf),
    /// The hottest sensor that Android's thermal service knows.
    Service(Phone),
}

/// What a zone's readings so far have shown.
#[derive(Debug, Default)]
struct History {
    /// The unit of the first reading above zero. No later one is taken in a coarser unit.
    unit: Option<Unit>,
    first: Option<(i64, Instant)>,
    has_moved: bool,
    /// Whether it is taken for a constant, until it moves.
    is_parked: bool,
}

/// The kernel's rule is millidegrees. Vendors also use the others, even side by side, and a zone's
/// name does not tell which.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Unit {
    #[default]
    Degrees = 1,
    Tenths = 10,
    Millidegrees = 1_000,
}

impl Unit {
    /// The coarsest unit in which `reading` is a temperature that a chip can have.
    fn of(reading: i64) -> Self {
        let fits = |unit: &Self| reading.unsigned_abs() <= HOTTEST_CELSIUS * *unit as u64;
        let mut coarse_units = [Self::Degrees, Self::Tenths].into_iter();
        coarse_units.find(fits).unwrap_or(Self::Millidegrees)
    }

    fn to_celsius(self, reading: i64) -> f64 {
        reading as f64 / f64::from(self as u16)
    }
}

/// The board's zones, less those that a profile says to ignore.
pub(super) fn zones(sysfs: &Sysfs, profiles: &[BoardProfile]) -> Vec<Zone> {
    let mut zones = Vec::new();
    for folder in sysfs.glob("/sys/class/thermal/thermal_zone*") {
        let name = sysfs::read_constant(folder.join("type"));
        let name = name.unwrap_or_else(|| sysfs::file_name(&folder));
        zones.push(Zone {
            name,
            source: Source::Folder(folder),
            history: Mutex::default(),
        });
    }
    for profile in profiles {
        if let Some(ignored) = &profile.ignored_zones
            && !zones.is_empty()
        {
            let mut is_ignored = ignored.name_test();
            zones.retain(|zone| !is_ignored(&zone.name));
        }
    }
    if let Some(phone) = Phone::behind(sysfs)
        && hottest(&zones).is_none()
    {
        zones = vec![Zone {
            name: "thermalservice".into(),
            source: Source::Service(phone),
            history: Mutex::default(),
        }];
    }
    zones
}

/// The zone with the highest temperature, and that in degrees Celsius.
pub(crate) fn hottest(zones: &[Zone]) -> Option<(&Zone, f64)> {
    let readings = zones
        .iter()
        .filter_map(|zone| Some((zone, zone.celsius()?)));
    readings.max_by(|(_, a), (_, b)| a.total_cmp(b))
}

impl Zone {
    /// `None` if a reading starts a command, which would disturb a benchmark.
    pub(super) fn temperature_file(&self) -> Option<PathBuf> {
        self.file("temp")
    }

    fn file(&self, name: &str) -> Option<PathBuf> {
        match &self.source {
            Source::Folder(folder) => Some(folder.join(name)),
            Source::Service(_) => None,
        }
    }

    pub(crate) fn celsius(&self) -> Option<f64> {
        if let Source::Service(phone) = self.source {
            return ThermalReport::of(phone)?.celsius;
        }
        let reading = sysfs::read_number(self.temperature_file()?)?;
        let mut history = self.history();
        let mut unit = Unit::of(reading).max(history.unit.unwrap_or_default());
        // Some drivers give degrees beside such trip points, and few boards are within 0.13 C of zero.
        if unit == Unit::Tenths && self.has_millidegree_trip() {
            unit = Unit::Millidegrees;
        }

        let celsius = unit.to_celsius(reading);
        if !PLAUSIBLE_CELSIUS.contains(&celsius) {
            return None;
        }
        // A negative number may be a placeholder in any unit.
        if reading > 0 {
            history.unit.get_or_insert(unit);
        }
        let (first, _) = *history.first.get_or_insert((reading, Instant::now()));
        history.has_moved |= reading != first;
        (history.has_moved || !history.is_parked).then_some(celsius)
    }

    /// Whether any two of its readings so far have differed.
    pub(crate) fn has_moved(&self) -> bool {
        self.history().has_moved
    }

    /// Gives no more temperatures if it has long read the same while one of `others` moved, until it
    /// moves too. Returns whether that is so.
    pub(crate) fn park_if_still(&self, others: &[Self]) -> bool {
        let is_board_changing = others.iter().any(Self::has_moved);
        let mut history = self.history();
        let is_old = history
            .first
            .is_some_and(|(_, time)| time.elapsed() >= PARKED_AFTER);
        history.is_parked = is_board_changing && is_old && !history.has_moved;
        history.is_parked
    }

    fn has_millidegree_trip(&self) -> bool {
        let trip = self.file("trip_point_0_temp").and_then(sysfs::read_number);
        trip.is_some_and(|trip| trip >= MILLIDEGREE_TRIP)
    }

    fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    /// What a zone with this trip point makes of each reading in turn.
    fn celsius(trip: &str, readings: &[i64]) -> Vec<Option<f64>> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("trip_point_0_temp"), trip).unwrap();
        let zone = Zone {
            name: "zone".into(),
            source: Source::Folder(folder.path().into()),
            history: Mutex::default(),
        };
        let read = |reading: &i64| {
            fs::write(zone.temperature_file().unwrap(), reading.to_string()).unwrap();
            zone.celsius()
        };
        readings.iter().map(read).collect()
    }

    #[test]
    fn the_unit_is_told_from_the_size() {
        assert_eq!(celsius("80", &[68]), [Some(68.0)]);
        assert_eq!(celsius("80", &[634]), [Some(63.4)]);
        assert_eq!(celsius("", &[43_250]), [Some(43.25)]);
    }

    #[test]
    fn a_cold_board_does_not_look_hot() {
        assert_eq!(celsius("85000", &[900]), [Some(0.9)]);
        assert_eq!(celsius("", &[2_000, 100]), [Some(2.0), Some(0.1)]);
        assert_eq!(celsius("", &[200, 120]), [Some(20.0), Some(12.0)]);
    }

    #[test]
    fn a_hot_board_does_not_look_cold() {
        assert_eq!(celsius("95000", &[68]), [Some(68.0)]);
        assert_eq!(celsius("", &[45, 255, 80])[2], Some(80.0));
    }

    #[test]
    fn a_placeholder_does_not_fix_the_unit() {
        assert_eq!(celsius("", &[-256_000, 68]), [None, Some(68.0)]);
    }
}
