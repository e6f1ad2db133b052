//! Where values lie, and how far apart.

pub(crate) fn mean(values: &[f64]) -> Option<f64> {
    if values.is_empty() {
        return None;
    }
    finite(values.iter().sum::<f64>() / values.len() as f64)
}

pub(crate) fn median(values: &[f64]) -> Option<f64> {
    median_in_place(&mut values.to_vec())
}

/// The median, for the price of the order of `values`.
pub(crate) fn median_in_place(values: &mut [f64]) -> Option<f64> {
    let last = values.len().checked_sub(1)?;
    let mut ranked = |rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1;

    // With an odd count, these are the same value.
    let lower = ranked(last / 2);
    let upper = ranked(last.div_ceil(2));
    Some(f64::midpoint(lower, upper))
}

/// The sample standard deviation.
pub(crate) fn deviation(values: &[f64]) -> Option<f64> {
    if values.len() < 2 {
        return None;
    }
    let mean = mean(values)?;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    let variance = squares / (values.len() - 1) as f64;
    finite(variance.sqrt())
}

pub(crate) fn min(values: &[f64]) -> Option<f64> {
    values.iter().copied().reduce(f64::min)
}

pub(crate) fn max(values: &[f64]) -> Option<f64> {
    values.iter().copied().reduce(f64::max)
}

/// `value` if it is finite, so that an overflow or a division by zero gives no statistic.
pub(super) fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_values() {
        let values = [9.0, 1.0, 3.0, 7.0];
        assert_eq!(mean(&values), Some(5.0));
        assert_eq!(median(&values), Some(5.0));
        assert_eq!(min(&values), Some(1.0));
        assert_eq!(max(&values), Some(9.0));

        assert_eq!(median(&[9.0, 1.0, 3.0]), Some(3.0));
        assert_eq!(deviation(&[2.0, 4.0, 6.0]), Some(2.0));
    }

    #[test]
    fn too_few_values_give_nothing() {
        assert_eq!(mean(&[]), None);
        assert_eq!(median(&[]), None);
        assert_eq!(deviation(&[1.0]), None);
    }
}
