//! Statistics. Each is `None` when the values cannot give it.

mod anomalies;
mod descriptive;
mod inference;

pub(crate) use anomalies::{drift, outliers};
pub(crate) use descriptive::{deviation, max, mean, median, min};
pub(crate) use inference::{RISK, Spread, half_width, log_ratio_uncertainty, precision};

#[deprecated = "by hand: call log_ratio_uncertainty(..), whose result has `standard_error` and `half_width`"]
pub(crate) fn log_ratio_error(a: Spread, b: Spread, risk: f64) -> Option<(f64, f64)> {
    let uncertainty = log_ratio_uncertainty(a, b, risk)?;
    Some((uncertainty.standard_error, uncertainty.half_width))
}
