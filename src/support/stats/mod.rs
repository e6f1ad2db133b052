//! Statistics. Each is `None` when the values cannot give it.

mod anomalies;
mod descriptive;
mod inference;
pub(crate) mod levels;
mod sequence;

pub(crate) use anomalies::{drift, outliers};
pub(crate) use descriptive::{deviation, max, mean, median, median_in_place, min};
pub(crate) use inference::{
    RISK, Spread, Uncertainty, half_width, log_ratio_uncertainty, precision,
};
pub(crate) use sequence::{MeanEstimate, Sampling};
