//! Outliers and drift among repetitions. They are pointed out, never removed.

use super::descriptive::{deviation, finite, mean};
use super::inference::critical_t;

/// The chance of pointing out something that is only noise.
const FALSE_ALARM_RISK: f64 = 0.01;
/// An outlier or a drift smaller than this fraction of the mean is not pointed out.
const NOTABLE_FRACTION: f64 = 0.01;

const MIN_VALUES_FOR_OUTLIERS: usize = 4;
const MIN_VALUES_FOR_DRIFT: usize = 5;
/// At most one value in this many is an outlier.
const VALUES_PER_OUTLIER: usize = 5;
const MAX_OUTLIERS: usize = 20;

/// The indexes of the outliers, by Rosner's generalised ESD test.
///
/// It sets aside the most extreme value again and again. When one of those proves an outlier, so
/// do all before it, which may have hidden each other.
pub(crate) fn outliers(values: &[f64]) -> Vec<usize> {
    if values.len() < MIN_VALUES_FOR_OUTLIERS {
        return Vec::new();
    }
    let max_suspects = (values.len() / VALUES_PER_OUTLIER).clamp(1, MAX_OUTLIERS);

    let mut rest = values.to_vec();
    let mut indexes_of_rest: Vec<usize> = (0..values.len()).collect();
    let mut suspects = Vec::new();
    let mut confirmed = 0;
    while suspects.len() < max_suspects
        && let Some(extreme) = most_extreme(&rest)
    {
        rest.swap_remove(extreme.position);
        suspects.push(indexes_of_rest.swap_remove(extreme.position));
        if extreme.is_outlier {
            confirmed = suspects.len();
        }
    }

    suspects.truncate(confirmed);
    suspects.sort_unstable();
    suspects
}

/// The value that is farthest from the mean.
struct Extreme {
    position: usize,
    is_outlier: bool,
}

fn most_extreme(values: &[f64]) -> Option<Extreme> {
    let mean = mean(values)?;
    let deviation = deviation(values)?;
    let (position, distance) = values
        .iter()
        .map(|value| (value - mean).abs())
        .enumerate()
        .max_by(|(_, a), (_, b)| a.total_cmp(b))?;

    let is_notable = distance > NOTABLE_FRACTION * mean.abs();
    let is_outlier =
        is_notable && grubbs_limit(values.len()).is_some_and(|limit| distance > limit * deviation);
    Some(Extreme {
        position,
        is_outlier,
    })
}

/// How many standard deviations the farthest of `count` values may lie from their mean by chance.
fn grubbs_limit(count: usize) -> Option<f64> {
    let count = count as f64;
    let t = critical_t(FALSE_ALARM_RISK / count, count - 2.0)?;
    Some((count - 1.0) * t / (count * (count - 2.0 + t * t)).sqrt())
}

/// A steady change from the first value to the last, as a fraction of the mean, if it is beyond
/// chance.
pub(crate) fn drift(values: &[f64]) -> Option<f64> {
    if values.len() < MIN_VALUES_FOR_DRIFT {
        return None;
    }
    let count = values.len() as f64;
    let trend = Trend::fit(values)?;

    let change = finite(trend.slope * (count - 1.0) / mean(values)?.abs())?;
    if change.abs() <= NOTABLE_FRACTION {
        return None;
    }
    let slope_by_chance = trend.standard_error * critical_t(FALSE_ALARM_RISK, count - 2.0)?;
    (trend.slope.abs() > slope_by_chance).then_some(change)
}

/// The least-squares line through values, against their indexes.
struct Trend {
    slope: f64,
    /// Of the slope.
    standard_error: f64,
}

impl Trend {
    fn fit(values: &[f64]) -> Option<Self> {
        let count = values.len() as f64;
        let mean_index = (count - 1.0) / 2.0;
        let mean_value = mean(values)?;
        let centred = values
            .iter()
            .enumerate()
            .map(|(index, value)| (index as f64 - mean_index, value - mean_value));

        let squares: f64 = centred.clone().map(|(x, _)| x * x).sum();
        let products: f64 = centred.clone().map(|(x, y)| x * y).sum();
        let slope = products / squares;
        let residuals: f64 = centred.map(|(x, y)| (y - slope * x).powi(2)).sum();
        Some(Self {
            slope,
            standard_error: (residuals / (count - 2.0) / squares).sqrt(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::stats::inference::tests::assert_close;

    const RISING: [f64; 6] = [100.0, 101.3, 101.8, 103.4, 103.9, 105.2];

    #[test]
    fn two_outliers_do_not_hide_each_other() {
        let mut values = [
            100.0, 101.0, 99.0, 100.5, 99.5, 100.2, 99.8, 100.1, 99.9, 100.3,
        ];
        assert!(outliers(&values).is_empty());

        values[2] = 130.0;
        values[7] = 131.0;
        assert_eq!(outliers(&values), [2, 7]);
    }

    #[test]
    fn a_tiny_difference_is_no_outlier() {
        assert!(outliers(&[5.0, 5.0, 5.0, 5.001, 5.0]).is_empty());
    }

    /// From SciPy 1.10's `linregress`, and its `t.ppf` in Grubbs's formula.
    #[test]
    fn the_trend_and_the_limit_are_scipys() {
        let trend = Trend::fit(&RISING).unwrap();
        assert_close(trend.slope, 1.011_428_57);
        assert_close(trend.standard_error, 0.062_986_879_1);
        assert_close(grubbs_limit(10).unwrap(), 2.482_083_25);
    }

    #[test]
    fn only_a_steady_change_is_drift() {
        assert_eq!(format!("{:.4}", drift(&RISING).unwrap()), "0.0493");
        assert_eq!(drift(&[100.0, 105.0, 99.0, 104.0, 103.0]), None);
    }
}
