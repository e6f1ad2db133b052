//! Statistics. Each is `None` when the values cannot give it.

mod anomalies;
mod inference;

pub(crate) use anomalies::{drift, outliers};
pub(crate) use inference::{RISK, Spread, half_width, log_ratio_error, precision};

pub(crate) fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty())
        .then(|| values.iter().sum::<f64>() / values.len() as f64)
        .filter(|mean| mean.is_finite())
}

pub(crate) fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let upper = *sorted.get(sorted.len() / 2)?;
    Some(f64::midpoint(sorted[(sorted.len() - 1) / 2], upper))
}

/// The sample standard deviation.
pub(crate) fn deviation(values: &[f64]) -> Option<f64> {
    let mean = mean(values).filter(|_| values.len() > 1)?;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    Some((squares / (values.len() - 1) as f64).sqrt()).filter(|deviation| deviation.is_finite())
}

pub(crate) fn min(values: &[f64]) -> Option<f64> {
    values.iter().copied().reduce(f64::min)
}

pub(crate) fn max(values: &[f64]) -> Option<f64> {
    values.iter().copied().reduce(f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_values() {
        let values = [9.0, 1.0, 3.0, 7.0];
        assert_eq!(
            (mean(&values), median(&values), min(&values), max(&values)),
            (Some(5.0), Some(5.0), Some(1.0), Some(9.0))
        );
        assert_eq!(median(&[9.0, 1.0, 3.0]), Some(3.0));
        assert_eq!(deviation(&[2.0, 4.0, 6.0]), Some(2.0));
        assert_eq!(
            (mean(&[]), median(&[]), deviation(&[1.0])),
            (None, None, None)
        );
    }
}
