//! Outliers and drift among repetitions. They are pointed out, never removed.

use super::inference::critical;
use super::{deviation, mean};

const RISK: f64 = 0.01;
/// Less than this part of the mean is not worth a word.
const NOTABLE: f64 = 0.01;

/// Their indexes, by Rosner's generalised ESD test, which looks for up to a fifth of the values and at most 20.
pub(crate) fn outliers(values: &[f64]) -> Vec<usize> {
    let (mut rest, mut indexes) = (values.to_vec(), Vec::from_iter(0..values.len()));
    let (mut suspects, mut confirmed) = (Vec::new(), 0);
    while values.len() >= 4 && suspects.len() < (values.len() / 5).clamp(1, 20) {
        let Some((centre, spread)) = mean(&rest).zip(deviation(&rest)) else {
            break;
        };
        let distances = rest.iter().map(|value| (value - centre).abs()).enumerate();
        let Some((place, distance)) = distances.max_by(|a, b| a.1.total_cmp(&b.1)) else {
            break;
        };
        let is_out = distance > NOTABLE * centre.abs()
            && grubbs_limit(rest.len()).is_some_and(|limit| distance > limit * spread);
        rest.swap_remove(place);
        suspects.push(indexes.swap_remove(place));
        confirmed = if is_out { suspects.len() } else { confirmed };
    }
    suspects.truncate(confirmed);
    suspects.sort_unstable();
    suspects
}

fn grubbs_limit(count: usize) -> Option<f64> {
    let count = count as f64;
    let t = critical(RISK / count, count - 2.0)?;
    Some((count - 1.0) * t / (count * (count - 2.0 + t * t)).sqrt())
}

/// The slope of a line through the values, and its standard error.
fn line(values: &[f64]) -> Option<(f64, f64)> {
    let (count, centre) = (values.len() as f64, mean(values)?);
    let points = || {
        values
            .iter()
            .enumerate()
            .map(|(index, value)| (index as f64 - (count - 1.0) / 2.0, value - centre))
    };
    let squares: f64 = points().map(|(x, _)| x * x).sum();
    let slope = points().map(|(x, y)| x * y).sum::<f64>() / squares;
    let residuals: f64 = points().map(|(x, y)| (y - slope * x).powi(2)).sum();
    Some((slope, (residuals / (count - 2.0) / squares).sqrt()))
}

/// A steady change from the first value to the last, as a fraction of the mean, if it is beyond chance.
pub(crate) fn drift(values: &[f64]) -> Option<f64> {
    let (count, (slope, error)) = (
        values.len() as f64,
        line(values).filter(|_| values.len() >= 5)?,
    );
    let change = slope * (count - 1.0) / mean(values)?.abs();
    (change.is_finite()
        && change.abs() > NOTABLE
        && slope.abs() > error * critical(RISK, count - 2.0)?)
    .then_some(change)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_outliers_do_not_hide_each_other() {
        let mut values = [
            100.0, 101.0, 99.0, 100.5, 99.5, 100.2, 99.8, 100.1, 99.9, 100.3,
        ];
        assert_eq!(outliers(&values), [0usize; 0]);
        (values[2], values[7]) = (130.0, 131.0);
        assert_eq!(outliers(&values), [2, 7]);
        assert_eq!(outliers(&[5.0, 5.0, 5.0, 5.001, 5.0]), [0usize; 0]);
    }

    #[test]
    fn the_limit_and_the_line_are_scipys() {
        let values = [100.0, 101.3, 101.8, 103.4, 103.9, 105.2];
        let (slope, error) = line(&values).unwrap();
        // From SciPy 1.10's linregress, and its t.ppf in Grubbs's formula.
        for (ours, scipys) in [
            (slope, 1.011_428_57),
            (error, 0.062_986_879_1),
            (grubbs_limit(10).unwrap(), 2.482_083_25),
        ] {
            assert!((ours / scipys - 1.0).abs() < 1e-6, "{ours} is not {scipys}");
        }
        assert_eq!(format!("{:.4}", drift(&values).unwrap()), "0.0493");
        assert_eq!(drift(&[100.0, 105.0, 99.0, 104.0, 103.0]), None);
    }
}
