//! The statistics that ArmCL's pretty printer gives in the place of samples.
//!
//! ```text
//! AVG=2.0000 ms, STDDEV=1.00 %, MIN=1.0000 ms, MAX=4.0000 ms, MEDIAN=3.0000 ms
//! ```

use super::grammar::MeasurementLine;
use super::measurement::{self, seconds_in};
use crate::parse::Collector;
use crate::record::Measurement;

/// Makes a measurement of `line`, unless its numbers cannot be trusted.
pub(super) fn collect(
    test: Option<&str>,
    line: &MeasurementLine<'_>,
    collector: &mut Collector<'_>,
) {
    if has_comma_in_number(line.statistics) {
        collector.warn(
            "measurements with a comma in their numbers were left out; \
             run the program with LC_ALL=C",
        );
        return;
    }
    let Some(statistics) = PrintedStatistics::parse(line) else {
        return;
    };

    let mut measurement = statistics.fill(measurement::named(test, line.name, statistics.unit));
    if statistics.has_mixed_units() {
        measurement.note = Some("ArmCL mixed units here, so these figures mean nothing".into());
        collector.warn(
            "the log has mixed units, so ArmCL's averages mean nothing: \
             use one scale of each instrument, and never --instruments=ALL",
        );
    }
    collector.measure(measurement);
}

/// Some locales print `2,5` or `2,500.0`. Such a number cannot be read, because commas also
/// separate one statistic from the next.
fn has_comma_in_number(statistics: &str) -> bool {
    let bytes = statistics.as_bytes();
    memchr::memchr_iter(b',', bytes)
        .any(|comma| bytes.get(comma + 1).is_some_and(u8::is_ascii_digit))
}

/// All the statistics of one measurement.
struct PrintedStatistics<'a> {
    items: Vec<PrintedStatistic<'a>>,
    /// That of the mean. The others are converted to it.
    unit: &'a str,
    is_time: bool,
}

/// `MIN=1.0000 ms`
struct PrintedStatistic<'a> {
    key: &'a str,
    value: Option<f64>,
    unit: &'a str,
}

impl<'a> PrintedStatistics<'a> {
    /// Reads the statistics of `line`. Returns `None` if it has no mean, or one that may have lost
    /// digits.
    fn parse(line: &MeasurementLine<'a>) -> Option<Self> {
        let items = line.statistics.split(',');
        let items: Vec<_> = items.filter_map(PrintedStatistic::parse).collect();
        let unit = items.iter().find(|item| item.key == "AVG")?.unit;

        // A time always has a unit. Without one, the line was cut short, perhaps inside the number.
        let is_time = measurement::is_time(line.name);
        if is_time && seconds_in(unit).is_none() {
            return None;
        }
        Some(Self {
            items,
            unit,
            is_time,
        })
    }

    fn fill(&self, measurement: Measurement) -> Measurement {
        // After a single iteration only the mean is printed, and it is the sample.
        if self.items.len() == 1 {
            return measurement.with_samples(self.get("AVG").into_iter().collect());
        }
        Measurement {
            mean: self.get("AVG"),
            median: self.get("MEDIAN"),
            min: self.get("MIN"),
            max: self.get("MAX"),
            ..measurement
        }
    }

    /// The value in the mean's unit, if that is a finite number.
    fn get(&self, key: &str) -> Option<f64> {
        let item = self.items.iter().find(|item| item.key == key)?;
        let mut value = item.value?;
        if item.unit != self.unit {
            value *= seconds_in(item.unit)? / seconds_in(self.unit)?;
        }
        value.is_finite().then_some(value)
    }

    /// Whether the statistics differ in their units. That happens with two scales of one
    /// instrument, such as ms and us, whose numbers ArmCL averages as if they had one unit.
    fn has_mixed_units(&self) -> bool {
        self.items.iter().any(|item| {
            let is_percentage = item.key == "STDDEV";
            let was_cut_short = self.is_time && seconds_in(item.unit).is_none();
            item.unit != self.unit && !is_percentage && !was_cut_short
        })
    }
}

impl<'a> PrintedStatistic<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (key, quantity) = text.trim().split_once('=')?;
        let (number, unit) = quantity.split_once(' ').unwrap_or((quantity, ""));
        Some(Self {
            key,
            value: number.parse().ok(),
            unit: unit.trim(),
        })
    }
}
