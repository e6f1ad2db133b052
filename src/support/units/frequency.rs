//! Frequencies, which are in Hz everywhere but in the kernel's files.

use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub(crate) enum Unit {
    Hz = 1,
    #[serde(rename = "kHz")]
    KHz = 1_000,
    MHz = 1_000_000,
}

impl Unit {
    /// Clocks lie between 10 MHz and 10 GHz, so a number's size tells its unit.
    pub(crate) fn of(number: u64) -> Self {
        match number {
            ..10_000 => Self::MHz,
            10_000..10_000_000 => Self::KHz,
            _ => Self::Hz,
        }
    }
}

pub(crate) fn parse(text: &str) -> Result<u64, String> {
    let lower = text.to_lowercase();
    let units = [("ghz", 1e9), ("mhz", 1e6), ("khz", 1e3), ("hz", 1.0)];
    let hz = units.iter().find_map(|(unit, scale)| {
        Some(lower.strip_suffix(unit)?.trim().parse::<f64>().ok()? * scale)
    });
    match hz.filter(|hz| (1.0..1e13).contains(hz)) {
        Some(hz) => Ok(hz.round() as u64),
        None if text.parse::<u64>().is_ok() => Err(format!(
            "`{text}` needs its unit: {text}Hz, {text}kHz or {text}MHz"
        )),
        None => Err(format!(
            "`{text}` is not max, min, keep or a frequency such as 1.8GHz or 600MHz"
        )),
    }
}

pub(crate) fn megahertz(hz: u64) -> String {
    format!("{}", (hz as f64 / 1e3).round() / 1e3)
}

pub(crate) fn show(hz: u64) -> String {
    format!("{} MHz", megahertz(hz))
}

/// As a flag takes it, with nothing rounded away.
pub(crate) fn spell(hz: u64) -> String {
    format!("{}MHz", hz as f64 / 1e6)
}
