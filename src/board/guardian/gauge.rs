//! The files that show a pinned clock, and what each of them reads while all is well.
//!
//! The kernel's view is exact, but blind to firmware. A reading of the hardware sees firmware, but
//! may be noisy, or biased. So it is judged against what it read just after the pin.

use crate::board::domain::{Domain, is_same_frequency};
use crate::board::profile::{EstimateRule, Source};
use crate::board::sysfs;
use crate::support::units::frequency::{self, Unit};
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// A reading within one part in this many of a step may be that step. A measured clock is a little
/// off, and a driver may round 300 MHz to 297.
const NEAR_STEP_PARTS: u64 = 25;

/// Noise is taken to reach at most one part in this many of a step, however high a baseline reads.
const MOST_NOISE_PARTS: u64 = 3;

/// One file that shows a pinned clock.
#[derive(Debug, Clone)]
pub(super) struct Gauge {
    source: Source,
    normal: RangeInclusive<u64>,
    /// Whether it is a fault if the file stops giving a frequency. An estimate may do so while its
    /// CPU is idle.
    must_answer: bool,
    /// Whether a reading takes time from the program.
    pub is_costly: bool,
    pub is_kernels_view: bool,
}

/// How a gauge differs from normal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Deviation {
    Low(u64),
    High(u64),
    Unreadable,
}

/// What a reading of the hardware gave just after the pin. The lowest and the highest of those
/// readings are left out, since either may be a glitch.
#[derive(Debug, Clone, Copy)]
pub(super) struct Baseline {
    low: u64,
    pub median: u64,
    high: u64,
}

impl Gauge {
    /// The first of the domain's readings, if it has one.
    pub(super) fn of_kernel(domain: &Domain, hz: u64) -> Option<Self> {
        let source = domain.rule.current.first()?;
        Some(Self {
            source: source.clone(),
            normal: near_step(domain, hz),
            must_answer: domain.read_clock(source).is_some(),
            is_costly: false,
            is_kernels_view: true,
        })
    }

    /// A later reading. Only a shortfall counts on it: nothing but noise makes a clock read high.
    pub(super) fn of_hardware(source: &Source, floor: u64, rule: Option<&EstimateRule>) -> Self {
        Self {
            source: source.clone(),
            normal: floor..=u64::MAX,
            must_answer: rule.is_none(),
            is_costly: rule.is_some_and(|rule| rule.costly),
            is_kernels_view: false,
        }
    }

    /// An exact reading of the hardware that gave no baseline, and may yet begin to answer.
    pub(super) fn of_silent_hardware(source: &Source, floor: u64) -> Self {
        Self {
            must_answer: false,
            ..Self::of_hardware(source, floor, None)
        }
    }

    /// Whether its file is there, and gave no frequency when the pin was written.
    pub(super) fn is_silent(&self, domain: &Domain) -> bool {
        !self.must_answer && self.file(domain).exists() && !domain.is_asleep()
    }

    pub(super) fn file(&self, domain: &Domain) -> PathBuf {
        domain.folder.join(&self.source.file)
    }

    /// Reads the file once.
    pub(super) fn deviation(&self, domain: &Domain) -> Option<Deviation> {
        // A sleeping device's clock means nothing, and it may wake or fall asleep during the read.
        let was_asleep = domain.is_asleep();
        let deviation = match domain.read_clock(&self.source) {
            None if self.must_answer || sysfs::stuck_files().contains(&self.file(domain)) => {
                Deviation::Unreadable
            }
            Some(hz) if hz < *self.normal.start() => Deviation::Low(hz),
            Some(hz) if hz > *self.normal.end() => Deviation::High(hz),
            _ => return None,
        };
        (!was_asleep && !domain.is_asleep()).then_some(deviation)
    }

    /// Whether one reading is proof: noise does not make the kernel name another step.
    pub(super) fn is_proof(&self, deviation: Deviation, domain: &Domain) -> bool {
        let (Deviation::Low(hz) | Deviation::High(hz)) = deviation else {
            return false;
        };
        let is_step = |step: &u64| is_same_frequency(*step, hz);
        self.is_kernels_view && domain.steps.iter().any(is_step)
    }
}

impl Deviation {
    pub(super) fn is_like(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    pub(super) fn describe(self) -> String {
        match self {
            Self::Low(hz) | Self::High(hz) => format!("it ran at {}", frequency::show(hz)),
            Self::Unreadable => "its clock can no longer be read".into(),
        }
    }
}

impl Baseline {
    /// `None` if there are too few readings to go by.
    pub(super) fn of(mut readings: Vec<u64>) -> Option<Self> {
        readings.sort_unstable();
        let [_lowest, inner @ .., _highest] = readings.as_slice() else {
            return None;
        };
        Some(Self {
            low: *inner.first()?,
            median: inner[inner.len() / 2],
            high: *inner.last()?,
        })
    }

    /// The lowest reading that is normal for a clock at `hz`, given the readings that are `near`
    /// that step. The error is for a baseline that shows a cap, and has the floor without it.
    pub(super) fn floor(
        self,
        hz: u64,
        near: &RangeInclusive<u64>,
        rule: Option<&EstimateRule>,
    ) -> Result<u64, u64> {
        let Some(rule) = rule else {
            // A cap only lowers a clock, so how far it read above the pin is the noise.
            let noise = self.high.saturating_sub(hz).min(hz / MOST_NOISE_PARTS);
            let floor = hz.saturating_sub(noise).min(*near.start());
            return if self.high >= floor {
                Ok(floor)
            } else {
                Err(floor)
            };
        };

        if let Some(error_mhz) = rule.error_mhz {
            let error = u64::from(error_mhz) * Unit::MHz.in_hz();
            let floor = (hz.saturating_sub(error) + 1).min(*near.start());
            if self.high < floor {
                return Err(floor);
            }
        }
        let floor = self.low.min(self.median - self.median / NEAR_STEP_PARTS);
        // A reading at the step is no shortfall, even if the baseline lay above it.
        Ok(floor.min(*near.start()))
    }
}

/// The readings that are close to the step `hz`, and closer to no other.
pub(super) fn near_step(domain: &Domain, hz: u64) -> RangeInclusive<u64> {
    let mut lowest = hz - hz / NEAR_STEP_PARTS;
    let mut highest = hz + hz / NEAR_STEP_PARTS;
    if !domain.is_continuous {
        for &step in &domain.steps {
            if step < hz {
                lowest = lowest.max(step.midpoint(hz));
            } else if step > hz {
                highest = highest.min(step.midpoint(hz));
            }
        }
    }
    lowest..=highest
}

#[cfg(test)]
mod tests {
    use super::*;

    const MHZ: u64 = 1_000_000;

    /// The floor in MHz for a pin at 2,000 MHz.
    fn floor(readings_mhz: &[u64], rule: Option<&str>) -> Result<u64, u64> {
        let when = "when = { file = 'a', regex = 'b' }";
        let rule: Option<EstimateRule> =
            rule.map(|keys| toml::from_str(&format!("{when}\n{keys}")).unwrap());
        let baseline = Baseline::of(readings_mhz.iter().map(|mhz| mhz * MHZ).collect()).unwrap();
        let floor = baseline.floor(2000 * MHZ, &(1950 * MHZ..=2050 * MHZ), rule.as_ref());
        floor.map(|hz| hz / MHZ).map_err(|hz| hz / MHZ)
    }

    #[test]
    fn an_exact_reading_may_stray_as_far_down_as_it_did_up() {
        assert_eq!(floor(&[2000; 4], None), Ok(1950));
        assert_eq!(floor(&[1890, 1910, 2090, 9000], None), Ok(1910));
        assert_eq!(floor(&[3900; 4], None), Ok(1333));
    }

    #[test]
    fn a_cap_during_the_baseline_does_not_become_normal() {
        assert_eq!(floor(&[1200; 4], None), Err(1950));
        assert_eq!(floor(&[600, 600, 2000, 2000], None), Ok(1950));
    }

    #[test]
    fn an_estimate_is_judged_against_itself() {
        assert_eq!(floor(&[700; 4], Some("")), Ok(672));
        assert_eq!(floor(&[2200; 4], Some("")), Ok(1950));
        assert_eq!(floor(&[1, 600, 700, 750, 800], Some("")), Ok(600));
    }

    #[test]
    fn a_bounded_error_does_not_explain_a_cap() {
        assert_eq!(floor(&[1925; 4], Some("error_mhz = 100")), Ok(1848));
        assert_eq!(floor(&[1500; 4], Some("error_mhz = 100")), Err(1900));
    }
}
