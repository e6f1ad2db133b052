//! How far values are from the wanted ones.
//!
//! An error is scaled by the larger of the wanted value's size and the RMS of all wanted values. So
//! one tolerance suits probabilities and long sums alike, and values near zero do not dominate.

/// The root mean square of finite values, however large they are.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct Rms {
    largest: f64,
    /// Of each value over the largest.
    sum_of_squares: f64,
    count: u64,
}

impl Rms {
    pub(crate) fn add(&mut self, value: f64) {
        let size = value.abs();
        if !size.is_finite() {
            return;
        }
        self.count += 1;
        if size > self.largest {
            self.sum_of_squares = 1.0 + self.sum_of_squares * (self.largest / size).powi(2);
            self.largest = size;
        } else if size > 0.0 {
            self.sum_of_squares += (size / self.largest).powi(2);
        }
    }

    pub(crate) fn value(self) -> f64 {
        self.largest * (self.sum_of_squares / self.count.max(1) as f64).sqrt()
    }
}

/// The value with the largest error.
#[derive(Debug, Clone, Copy)]
pub(crate) struct WorstValue {
    pub index: u64,
    pub found: f64,
    pub wanted: f64,
    /// Infinite for a NaN or an infinity on one side only.
    pub error: f64,
}

/// The errors of the values so far.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct Errors {
    /// `None` while all are equal.
    pub worst: Option<WorstValue>,
    /// How many are beyond the tolerance.
    pub differing: u64,
    pub values: u64,
}

impl Errors {
    /// `rms` is that of all wanted values.
    pub(crate) fn add(&mut self, found: f64, wanted: f64, rms: f64, tolerance: f64) {
        let error = scaled_error(found, wanted, rms);
        self.differing += u64::from(error > tolerance);
        if error > self.largest() {
            self.worst = Some(WorstValue {
                index: self.values,
                found,
                wanted,
                error,
            });
        }
        self.values += 1;
    }

    pub(crate) fn largest(&self) -> f64 {
        self.worst.map_or(0.0, |worst| worst.error)
    }
}

#[expect(clippy::float_cmp, reason = "equal infinities have no distance")]
pub(crate) fn scaled_error(found: f64, wanted: f64, rms: f64) -> f64 {
    if found == wanted || (found.is_nan() && wanted.is_nan()) {
        return 0.0;
    }
    if !found.is_finite() || !wanted.is_finite() {
        return f64::INFINITY;
    }
    (found - wanted).abs() / wanted.abs().max(rms)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rms_leaves_out_what_is_not_finite_and_does_not_overflow() {
        let mut rms = Rms::default();
        for value in [3e200, f64::NAN, -4e200, 0.0, f64::INFINITY, 0.0] {
            rms.add(value);
        }
        assert!((rms.value() / 2.5e200 - 1.0).abs() < 1e-12);
    }

    #[test]
    fn an_error_is_scaled_by_the_value_or_else_by_the_rms() {
        let errors = [
            (11.0, 10.0),
            (0.5, 0.0),
            (f64::NAN, 1.0),
            (1.0, f64::NAN),
            (f64::NAN, f64::NAN),
        ]
        .map(|(found, wanted)| scaled_error(found, wanted, 2.0).to_string());
        assert_eq!(errors, ["0.1", "0.25", "inf", "inf", "0"]);
    }
}
