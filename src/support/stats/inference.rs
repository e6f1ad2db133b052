//! Intervals. Each value is one repetition's mean: iterations within a process are not independent.

use super::{deviation, mean};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// One minus the confidence.
pub(crate) const RISK: f64 = 0.05;

/// The value that Student's t exceeds in size with the probability `risk`.
pub(super) fn critical(risk: f64, freedom: f64) -> Option<f64> {
    // Beyond this the distribution is normal to five digits, and the quantile gets slow.
    let t = StudentsT::new(0.0, 1.0, freedom.min(1e5)).ok()?;
    Some(-t.inverse_cdf(risk / 2.0)).filter(|value| value.is_finite())
}

/// Half the width of the mean's 95% interval.
pub(crate) fn half_width(values: &[f64]) -> Option<f64> {
    let count = values.len() as f64;
    Some(deviation(values)? / count.sqrt() * critical(RISK, count - 1.0)?)
}

/// That, as a fraction of the mean.
pub(crate) fn precision(values: &[f64]) -> Option<f64> {
    let half = half_width(values)?;
    Some(if half == 0.0 {
        0.0
    } else {
        half / mean(values)?.abs()
    })
    .filter(|fraction| fraction.is_finite())
}

/// Repetitions' means, scaled to a mean of one.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Spread {
    pub deviation: f64,
    pub count: f64,
}

impl Spread {
    pub(crate) fn of(values: &[f64]) -> Option<Self> {
        let deviation = Some(deviation(values)? / mean(values)?.abs())
            .filter(|fraction| fraction.is_finite())?;
        Some(Self {
            deviation,
            count: values.len() as f64,
        })
    }
}

/// For the logarithm of a ratio of two means: its standard error, and half the width of Welch's interval.
pub(crate) fn log_ratio_error(a: Spread, b: Spread, risk: f64) -> Option<(f64, f64)> {
    let [of_a, of_b] = [a, b].map(|side| side.deviation.powi(2) / side.count);
    let variance = of_a + of_b;
    if variance == 0.0 {
        return Some((0.0, 0.0));
    }
    let freedom = 1.0
        / ((of_a / variance).powi(2) / (a.count - 1.0)
            + (of_b / variance).powi(2) / (b.count - 1.0));
    Some((variance.sqrt(), variance.sqrt() * critical(risk, freedom)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    // The expected values are SciPy 1.10's: t.ppf, t.interval, and ttest_ind's statistic and p-value with equal_var=False.
    const A: [f64; 5] = [101.2, 99.4, 100.8, 98.9, 100.3];
    const B: [f64; 7] = [104.1, 107.9, 103.2, 106.6, 105.0, 109.3, 102.8];

    #[track_caller]
    fn close(ours: f64, scipys: f64) {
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
            close(critical(risk, freedom).unwrap(), expected);
        }
    }

    #[test]
    fn intervals_are_scipys() {
        close(half_width(&A).unwrap(), 1.189_018_9);
        let (a, b) = (Spread::of(&A).unwrap(), Spread::of(&B).unwrap());
        // With B shifted to a mean of 1.02, SciPy gives this t, and at its p-value the interval just reaches 0.02.
        close(0.02 / log_ratio_error(a, b, RISK).unwrap().0, 2.045_491_93);
        close(log_ratio_error(a, b, 0.073_101_736_1).unwrap().1, 0.02);
        assert_eq!(
            (
                half_width(&[1.0]),
                precision(&[0.0, 0.0]),
                precision(&[-1.0, 1.0])
            ),
            (None, Some(0.0), None)
        );
    }
}
