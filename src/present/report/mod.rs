//! One HTML file that needs nothing else: the answer first, then what supports it.
//!
//! Every text goes through `html!`, which escapes it.

mod accuracy;
mod bisection;
mod chart;
mod curves;
mod history;
mod page;
mod pages;
mod samples;
mod sensors;
mod tables;
mod team;

pub(crate) use bisection::of_bisection;
pub(crate) use pages::{of_runs, of_sweep};
pub(crate) use team::of_history;

use crate::record::StoredRun;

/// A run, with the name that the page calls it by.
#[derive(Clone, Copy)]
struct LabelledRun<'a> {
    label: &'a str,
    stored: &'a StoredRun,
}
