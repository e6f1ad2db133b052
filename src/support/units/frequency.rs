//! Frequencies, which are in Hz everywhere but in the kernel's files.

use serde::Deserialize;
use std::ops::Range;

/// What a flag may give, in Hz.
const ACCEPTED_HZ: Range<f64> = 1.0..1e13;

/// The unit of a frequency in one of the kernel's files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub(crate) enum Unit {
    Hz = 1,
    #[serde(rename = "kHz")]
    KHz = 1_000,
    MHz = 1_000_000,
}

impl Unit {
    /// Guesses the unit of `number` from its size, since clocks lie between 10 MHz and 10 GHz.
    pub(crate) fn of(number: u64) -> Self {
        match number {
            ..10_000 => Self::MHz,
            10_000..10_000_000 => Self::KHz,
            _ => Self::Hz,
        }
    }

    /// How many Hz one of this unit is.
    pub(crate) fn in_hz(self) -> u64 {
        self as u64
    }
}

/// The Hz in a frequency such as `1.8GHz`.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "the number is whole, and within ACCEPTED_HZ"
)]
pub(crate) fn parse(text: &str) -> Result<u64, String> {
    if let Some(hz) = hz_in(&text.to_lowercase())
        && ACCEPTED_HZ.contains(&hz)
    {
        return Ok(hz.round() as u64);
    }
    if text.parse::<u64>().is_ok() {
        return Err(format!(
            "`{text}` needs its unit: {text}Hz, {text}kHz or {text}MHz"
        ));
    }
    Err(format!(
        "`{text}` is not max, min, keep or a frequency such as 1.8GHz or 600MHz"
    ))
}

fn hz_in(lower_case: &str) -> Option<f64> {
    const SUFFIXES: [(&str, f64); 4] = [("ghz", 1e9), ("mhz", 1e6), ("khz", 1e3), ("hz", 1.0)];
    SUFFIXES.iter().find_map(|(suffix, hz_per_unit)| {
        let number: f64 = lower_case.strip_suffix(suffix)?.trim().parse().ok()?;
        Some(number * hz_per_unit)
    })
}

/// A frequency as a message says it: `1766.4 MHz`.
pub(crate) fn show(hz: u64) -> String {
    format!("{} MHz", megahertz(hz))
}

/// The number of MHz alone, to the nearest kHz.
pub(crate) fn megahertz(hz: u64) -> String {
    let kilohertz = (hz as f64 / 1e3).round();
    (kilohertz / 1e3).to_string()
}

/// A frequency as a flag takes it, with nothing rounded away: `1766.4MHz`.
pub(crate) fn spell(hz: u64) -> String {
    format!("{}MHz", hz as f64 / 1e6)
}
