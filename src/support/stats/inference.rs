//! Confidence intervals.
//!
//! Each value is one repetition's mean, because iterations within a process are not independent.

use super::descriptive::{deviation, finite, mean};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// One minus the confidence.
pub(crate) const RISK: f64 = 0.05;

/// Beyond this many degrees of freedom, Student's t is normal to five digits and its quantile
/// gets slow.
const MAX_DEGREES_OF_FREEDOM: f64 = 1e5;

/// Half the width of the mean's 95% interval, as a fraction of the mean.
pub(crate) fn precision(values: &[f64]) -> Option<f64> {
    let half_width = half_width(values)?;
    // Equal values are exact, even if their mean is zero.
    if half_width == 0.0 {
        return Some(0.0);
    }
    finite(half_width / mean(values)?.abs())
}

/// Half the width of the mean's 95% interval.
pub(crate) fn half_width(values: &[f64]) -> Option<f64> {
    let count = values.len() as f64;
    let standard_error = deviation(values)? / count.sqrt();
    Some(standard_error * critical_t(RISK, count - 1.0)?)
}

/// How far the repetitions of one side of a comparison lie apart, and how many they are.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Spread {
    pub deviation: f64,
    pub count: f64,
}

impl Spread {
    /// The spread of `values` once they are scaled to a mean of one.
    pub(crate) fn of(values: &[f64]) -> Option<Self> {
        Some(Self {
            deviation: finite(deviation(values)? / mean(values)?.abs())?,
            count: values.len() as f64,
        })
    }

    fn variance_of_mean(self) -> f64 {
        self.deviation.powi(2) / self.count
    }
}

/// How far an estimate may be from the truth.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Uncertainty {
    pub standard_error: f64,
    /// Half the width of the confidence interval.
    pub half_width: f64,
}

/// The uncertainty of the logarithm of the ratio of two means, with Welch's interval.
pub(crate) fn log_ratio_uncertainty(a: Spread, b: Spread, risk: f64) -> Option<Uncertainty> {
    let variance = a.variance_of_mean() + b.variance_of_mean();
    if variance == 0.0 {
        // Neither side varies, so there is no uncertainty.
        return Some(Uncertainty::default());
    }

    // The Welch-Satterthwaite equation.
    let term = |side: Spread| (side.variance_of_mean() / variance).powi(2) / (side.count - 1.0);
    let freedom = 1.0 / (term(a) + term(b));

    let standard_error = variance.sqrt();
    Some(Uncertainty {
        standard_error,
        half_width: standard_error * critical_t(risk, freedom)?,
    })
}

/// The value that Student's t exceeds in size with the probability `risk`.
pub(super) fn critical_t(risk: f64, freedom: f64) -> Option<f64> {
    let distribution = StudentsT::new(0.0, 1.0, freedom.min(MAX_DEGREES_OF_FREEDOM)).ok()?;
    finite(-distribution.inverse_cdf(risk / 2.0))
}

/// The expected values are SciPy 1.10's: `t.ppf`, `t.interval`, and the statistic and p-value of
/// `ttest_ind` with `equal_var=False`.
#[cfg(test)]
pub(super) mod tests {
    use super::*;

    const A: [f64; 5] = [101.2, 99.4, 100.8, 98.9, 100.3];
    const B: [f64; 7] = [104.1, 107.9, 103.2, 106.6, 105.0, 109.3, 102.8];

    #[track_caller]
    pub(crate) fn assert_close(ours: f64, scipys: f64) {
        assert!((ours / scipys - 1.0).abs() < 1e-6, "{ours} is not {scipys}");
    }

    #[test]
    fn quantiles_are_scipys() {
        for (risk, freedom, expected) in [
            (0.05, 1.0, 12.706_204_7),
            (0.05, 4.0, 2.776_445_11),
            (0.05, 7.3, 2.345_066_74),
            (0.0005, 2.0, 44.704_587_3),
            (0.0005, 8.0, 5.617_410_81),
            (0.05, 999.0, 1.962_341_46),
        ] {
            assert_close(critical_t(risk, freedom).unwrap(), expected);
        }
    }

    #[test]
    fn the_interval_of_a_mean_is_scipys() {
        assert_close(half_width(&A).unwrap(), 1.189_018_9);
    }

    #[test]
    fn welchs_interval_is_scipys() {
        // With B shifted to a mean of 1.02, SciPy gives this t. At its p-value, the interval just
        // reaches the shift.
        let shift = 0.02;
        let scipys_t = 2.045_491_93;
        let scipys_p = 0.073_101_736_1;

        let a = Spread::of(&A).unwrap();
        let b = Spread::of(&B).unwrap();
        let uncertainty = log_ratio_uncertainty(a, b, scipys_p).unwrap();
        assert_close(shift / uncertainty.standard_error, scipys_t);
        assert_close(uncertainty.half_width, shift);
    }

    #[test]
    fn one_value_or_a_mean_of_zero_gives_no_precision_unless_it_is_exact() {
        assert_eq!(half_width(&[1.0]), None);
        assert_eq!(precision(&[-1.0, 1.0]), None);
        assert_eq!(precision(&[0.0, 0.0]), Some(0.0));
    }
}
