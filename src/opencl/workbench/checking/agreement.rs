//! Whether what a kernel left in one piece of memory agrees with what the original left.

use crate::opencl::workbench::scalar::Scalar;
use crate::support::closeness::{Errors, Rms};
use crate::support::units::display::number;
use std::collections::HashSet;

/// A right edit rounds otherwise. It may be so many times as far off as the original itself is when
/// the last bits of its inputs change.
const MARGIN_OVER_ROUNDING: f64 = 4.0;

/// A gain counts if it is so many times what rounding would give by chance.
const DEVIATIONS_OF_A_GAIN: f64 = 6.0;

/// With fewer distinct values in its output, many wrong kernels would agree with the original.
pub(super) const ENOUGH_DISTINCT_VALUES: usize = 8;

/// The errors that a floating-point type allows.
struct Precision {
    least_tolerance: f64,
    /// The cap is for a kernel with a step, whose output a nudge can change altogether.
    most_tolerance: f64,
    /// A device may take anything smaller for zero.
    smallest_normal: f64,
}

impl Precision {
    fn of(scalar: Scalar) -> Self {
        let (least_tolerance, most_tolerance, smallest_normal) = match scalar.size {
            _ if scalar.is_integer() => (0.0, 0.0, 0.0),
            2 => (4e-3, 0.25, half::f16::MIN_POSITIVE.into()),
            4 => (1e-4, 1e-3, f32::MIN_POSITIVE.into()),
            _ => (1e-10, 1e-8, f64::MIN_POSITIVE),
        };
        Self {
            least_tolerance,
            most_tolerance,
            smallest_normal,
        }
    }
}

/// What the original left in one piece of memory, and how far from that another kernel may be.
pub(super) struct Wanted {
    scalar: Scalar,
    bytes: Vec<u8>,
    /// Of the values that it wrote.
    rms: f64,
    pub written: usize,
    /// Counted up to [`ENOUGH_DISTINCT_VALUES`].
    pub distinct: usize,
    pub has_non_finite: bool,
    tolerance: f64,
    /// The same for an error that all values share, which rounding does not make.
    gain_tolerance: f64,
}

/// How a kernel's output differs from the wanted one.
#[derive(Default)]
struct Distance {
    errors: Errors,
    gain: Gain,
}

/// How much larger the values that differ are, on the whole. Rounding goes both ways and cancels out,
/// so this shows an error that is smaller than any one value's rounding may be.
#[derive(Default)]
struct Gain {
    /// Sums of each difference times its value, of the squares of those, and of the values' squares.
    pull: f64,
    pull_squares: f64,
    energy: f64,
}

impl Gain {
    fn add(&mut self, found: f64, wanted: f64) {
        // Either side may be the one that rounded worse.
        let value = f64::midpoint(found, wanted);
        let pull = (found - wanted) * value;
        if pull.is_normal() {
            self.pull += pull;
            self.pull_squares += pull * pull;
            self.energy += value * value;
        }
    }

    /// As a fraction. It is zero if chance explains it.
    fn certain(&self) -> f64 {
        if self.pull.abs() > DEVIATIONS_OF_A_GAIN * self.pull_squares.sqrt() {
            self.pull / self.energy
        } else {
            0.0
        }
    }
}

impl Wanted {
    /// The memory held `before` when the original started, and then `bytes`.
    pub(super) fn new(scalar: Scalar, before: &[u8], bytes: Vec<u8>) -> Self {
        let mut rms = Rms::default();
        let mut written = 0;
        let mut distinct = HashSet::new();
        let mut has_non_finite = false;
        if before != bytes {
            let pairs = before
                .chunks_exact(scalar.size)
                .zip(bytes.chunks_exact(scalar.size));
            for (_, value) in pairs.filter(|(before, after)| before != after) {
                let real = scalar.read(value);
                written += 1;
                rms.add(real);
                has_non_finite |= !real.is_finite();
                if distinct.len() < ENOUGH_DISTINCT_VALUES && real.is_finite() {
                    distinct.insert(real.to_bits());
                }
            }
        }

        let precision = Precision::of(scalar);
        Self {
            scalar,
            bytes,
            rms: rms.value().max(precision.smallest_normal),
            written,
            distinct: distinct.len(),
            has_non_finite,
            tolerance: precision.least_tolerance,
            gain_tolerance: precision.least_tolerance,
        }
    }

    /// Widens the tolerances to suit this kernel's rounding. It left `nudged` for nudged inputs.
    pub(super) fn allow_for_rounding(&mut self, nudged: &[u8]) {
        if self.written == 0 {
            return;
        }
        let Precision {
            least_tolerance,
            most_tolerance,
            ..
        } = Precision::of(self.scalar);
        let allowed =
            |noise: f64| (MARGIN_OVER_ROUNDING * noise).clamp(least_tolerance, most_tolerance);
        let noise = self.distance(nudged);
        self.tolerance = allowed(noise.errors.largest());
        self.gain_tolerance = allowed(noise.gain.certain().abs());
    }

    pub(super) fn set_tolerance(&mut self, tolerance: f64) {
        self.tolerance = tolerance;
        self.gain_tolerance = tolerance;
    }

    /// For data whose rounding is not known: takes the tolerances that `other` has, if they are wider.
    pub(super) fn be_as_tolerant_as(&mut self, other: &Self) {
        self.tolerance = self.tolerance.max(other.tolerance);
        self.gain_tolerance = self.tolerance;
    }

    /// The largest error if `found` agrees, or else how it differs.
    pub(super) fn compare(&self, found: &[u8]) -> Result<f64, String> {
        let Distance { errors, gain } = self.distance(found);
        if let Some(worst) = errors.worst.filter(|_| errors.differing > 0) {
            let [found, wanted] = [worst.found, worst.wanted].map(|value| self.show(value));
            let mut text = format!(
                "{} of {} {} values differ; value {} is {found}, not {wanted}",
                errors.differing, errors.values, self.scalar.name, worst.index
            );
            if worst.error.is_finite() && self.tolerance > 0.0 {
                text += &format!(
                    ", an error of {:.1e} where {:.1e} is allowed",
                    worst.error, self.tolerance
                );
            }
            return Err(text);
        }
        let gain = gain.certain();
        if gain.abs() > self.gain_tolerance && !self.scalar.is_integer() {
            let way = if gain > 0.0 { "large" } else { "small" };
            let percent = number(100.0 * gain.abs());
            return Err(format!(
                "on the whole, the values that differ are {percent}% too {way}"
            ));
        }
        if errors.worst.is_none()
            && self.scalar.is_integer()
            && self.tolerance == 0.0
            && found != self.bytes
        {
            return Err("its last bits differ".into());
        }
        Ok(errors.largest())
    }

    fn show(&self, value: f64) -> String {
        if self.scalar.is_integer() || !value.is_finite() {
            return value.to_string();
        }
        format!("{value:.6e}")
    }

    fn distance(&self, found: &[u8]) -> Distance {
        let mut distance = Distance::default();
        if found == self.bytes {
            return distance;
        }

        let size = self.scalar.size;
        for (found, wanted) in found.chunks_exact(size).zip(self.bytes.chunks_exact(size)) {
            let wanted = self.scalar.read(wanted);
            // Where the original gives no number, an edit may give anything.
            let found = if wanted.is_finite() {
                self.scalar.read(found)
            } else {
                wanted
            };
            distance.errors.add(found, wanted, self.rms, self.tolerance);
            distance.gain.add(found / self.rms, wanted / self.rms);
        }
        distance
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn halves(values: impl Iterator<Item = f64>) -> Vec<u8> {
        let mut bytes = Vec::new();
        values.for_each(|value| {
            "half"
                .parse::<Scalar>()
                .unwrap()
                .push_real(value, &mut bytes);
        });
        bytes
    }

    #[test]
    fn a_small_error_in_many_values_shows_through_larger_rounding() {
        let values = || (1..2000).map(|index| f64::from(index).sin());
        let noisy = |seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            halves(values().map(|value| value + 0.02 * (random.f64() - 0.5)))
        };
        let mut wanted = Wanted::new("half".parse().unwrap(), &[0; 3998], halves(values()));
        wanted.allow_for_rounding(&noisy(1));

        assert!(wanted.compare(&noisy(2)).is_ok());
        let scale_a_tenth =
            |(value, index): (f64, u32)| value * if index < 200 { 1.01 } else { 1.0 };
        let too_large = wanted.compare(&halves(values().zip(0..).map(scale_a_tenth)));
        assert!(too_large.unwrap_err().ends_with("% too large"));
    }
}
