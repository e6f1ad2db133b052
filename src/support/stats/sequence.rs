//! The mean of a sequence of values that may have been looked at while it grew.

use super::descriptive::{deviation, finite, mean};
use super::inference::{Uncertainty, critical_t};

/// The precision of the mixture's normal prior on the mean, in deviations. A lower one ends large
/// changes a look sooner, and widens every later interval.
const PRIOR_PRECISION: f64 = 1.0;

/// How the number of values came about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sampling {
    /// It was chosen beforehand.
    Fixed,
    /// The values so far decided whether there would be another. A usual interval would then miss
    /// the truth at some look far more often than its risk says.
    Sequential,
}

/// A mean, with what its interval is made from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct MeanEstimate {
    pub centre: f64,
    pub deviation: f64,
    pub count: usize,
}

impl MeanEstimate {
    /// `None` for fewer than two values.
    pub(crate) fn of(values: &[f64]) -> Option<Self> {
        Self::trimmed(values, 0)
    }

    /// The mean without the `cut` lowest values and the `cut` highest. Its deviation is Tukey and
    /// McLaughlin's, for which those values count as the nearest one that stays.
    pub(crate) fn trimmed(values: &[f64], cut: usize) -> Option<Self> {
        let mut sorted = values.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let kept = sorted.get(cut..values.len().checked_sub(cut)?)?;
        let [lowest, .., highest] = *kept else {
            return None;
        };

        let clamp = |value: &f64| value.max(lowest).min(highest);
        let winsorised: Vec<f64> = values.iter().map(clamp).collect();
        let widening = ((values.len() - 1) as f64 / (kept.len() - 1) as f64).sqrt();
        Some(Self {
            centre: mean(kept)?,
            deviation: deviation(&winsorised)? * widening,
            count: kept.len(),
        })
    }

    /// `None` while the values are too few to bound the mean.
    pub(crate) fn uncertainty(self, sampling: Sampling, risk: f64) -> Option<Uncertainty> {
        let count = self.count as f64;
        let critical = match sampling {
            Sampling::Fixed => critical_t(risk, count - 1.0)?,
            Sampling::Sequential => critical_of_mixture(risk, count)?,
        };
        let standard_error = self.deviation / count.sqrt();
        Some(Uncertainty {
            standard_error,
            half_width: standard_error * critical,
        })
    }
}

/// What stands for Student's t in the confidence sequence of Wang and Ramdas ("Anytime-valid t-tests
/// and confidence sequences for Gaussian means with unknown variance", 2023). It is the t at which
/// their scale-invariant mixture reaches 1 / `risk`, which it ever does with at most that chance.
fn critical_of_mixture(risk: f64, count: f64) -> Option<f64> {
    let weight = count + PRIOR_PRECISION;
    let bound = ((weight / PRIOR_PRECISION).sqrt() / risk).powf(2.0 / count);
    let room = weight - bound * PRIOR_PRECISION;
    if room <= 0.0 {
        return None;
    }
    finite(((count - 1.0) * weight * (bound - 1.0) / room).sqrt())
}

#[cfg(test)]
mod tests {
    use super::super::inference::tests::assert_close;
    use super::*;

    const VALUES: [f64; 7] = [104.1, 107.9, 103.2, 106.6, 105.0, 109.3, 102.8];

    #[test]
    fn the_mixture_reaches_its_bound_at_the_ends_of_the_interval() {
        let estimate = MeanEstimate::of(&VALUES).unwrap();
        let uncertainty = estimate.uncertainty(Sampling::Sequential, 0.05).unwrap();

        let end = estimate.centre + uncertainty.half_width;
        let sum: f64 = VALUES.iter().map(|value| value - end).sum();
        let squares: f64 = VALUES.iter().map(|value| (value - end).powi(2)).sum();
        let mixture = (8.0 * squares / (8.0 * squares - sum * sum)).powf(3.5) / 8_f64.sqrt();
        assert_close(mixture, 20.0);
    }

    #[test]
    fn a_sequence_has_no_interval_before_its_fifth_value() {
        let has_interval = |count| {
            let estimate = MeanEstimate::of(&VALUES[..count]).unwrap();
            estimate.uncertainty(Sampling::Sequential, 0.05).is_some()
        };
        assert!(!has_interval(4));
        assert!(has_interval(5));
    }

    #[test]
    fn a_trimmed_mean_ignores_how_far_out_a_value_lies() {
        let estimate = MeanEstimate::trimmed(&[1e9, 2.0, 3.0, 4.0, -1e9], 1).unwrap();

        // The winsorised values are 2, 2, 3, 4 and 4.
        assert_close(estimate.centre, 3.0);
        assert_close(estimate.deviation, 2_f64.sqrt());
        assert_eq!(estimate.count, 3);
        assert!(MeanEstimate::trimmed(&[1.0, 2.0, 3.0], 1).is_none());
    }
}
