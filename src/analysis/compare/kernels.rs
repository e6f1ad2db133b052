//! Compares the kernels of two runs, and finds each one's part in the whole change.
//!
//! Run A is the baseline, and run B the candidate that is compared with it.

use super::change::{MetricChange, MetricKind, judge_all};
use super::evidence::Evidence;
use super::method::Criteria;
use super::pairing::{SeriesPair, pair_up};
use super::renamed;
use crate::analysis::series::{Observations, Series, kernels};
use crate::plan::adapter::naming::TestMatching;
use crate::record::{Better, KernelKind, Run};
use crate::support::stats::{self, RISK};
use indexmap::IndexMap;
use std::collections::{BTreeMap, HashMap};

/// The changes of the kernels, largest first. What could not be compared is added to `warnings`.
pub(super) fn changes(
    a: &Run,
    b: &Run,
    matching: TestMatching<'_>,
    criteria: Criteria<'_>,
    warnings: &mut Vec<String>,
) -> Vec<MetricChange> {
    let Some(instrument) = shared_instrument(a, b, warnings) else {
        return Vec::new();
    };
    let mut untimed = kernels::untimed(a, instrument);
    untimed.extend(kernels::untimed(b, instrument));

    let mut of_a = kernels::by_instrument(a, instrument);
    let names_in_b = if has_names_from_a_model(b) {
        renamed::operators(a, b)
    } else {
        renamed::kernels(a, b, instrument)
    };
    for kernel in &mut of_a {
        kernel.name = names_in_b.get(kernel.name).unwrap_or(&kernel.name);
    }
    let of_b = kernels::by_instrument(b, instrument);
    let mut pairs = pair_up(of_a, of_b, matching, criteria);
    pairs.retain(|pair| pair.sides().all(|kernel| !untimed.contains(kernel.name)));
    convert_to_first_unit(&mut pairs);

    let mut changes = judge_all(&pairs, MetricKind::Kernel, criteria);
    let names_in_a: HashMap<&str, &str> = names_in_b.into_iter().map(|(a, b)| (b, a)).collect();
    for change in &mut changes {
        change.name_in_a = names_in_a
            .get(change.name.as_str())
            .map(|name| (*name).into());
    }
    // With kernels left out, the whole change is unknown, and so is anyone's part in it.
    if !untimed.is_empty() {
        let names = Vec::from_iter(untimed).join(", ");
        warnings.push(format!(
            "not compared, because some of their dispatches were not timed: {names}"
        ));
    } else if has_total_changed(&pairs, criteria) {
        share_out_total(&mut changes);
    }

    changes.sort_by(|first, second| second.rise().abs().total_cmp(&first.rise().abs()));
    changes
}

/// An operator that is a test of its own is named by its problem, and is no other's double.
fn has_names_from_a_model(run: &Run) -> bool {
    let has_tests = run.primary_metrics().any(|metric| metric.test.is_some());
    kernels::kind_of_kernels(run) == KernelKind::Operator && !has_tests
}

/// The first instrument that timed kernels in both runs. Warns if a run has kernel times, but the
/// runs share no instrument.
fn shared_instrument<'a>(a: &'a Run, b: &'a Run, warnings: &mut Vec<String>) -> Option<&'a str> {
    let of_a = kernels::instruments(a);
    let of_b = kernels::instruments(b);
    let shared = of_a.intersection(&of_b).next().copied();

    let has_kernels = !of_a.is_empty() || !of_b.is_empty();
    if shared.is_none() && has_kernels {
        warnings.push(
            "kernels are not compared, because no one instrument timed them in both runs".into(),
        );
    }
    shared
}

/// Converts the times of all kernels to the unit of the first, so that they can be added up.
///
/// Pairing gave a common unit only to the two sides of one kernel. Different kernels may have
/// different units, as when only B has a kernel.
fn convert_to_first_unit(pairs: &mut [SeriesPair<'_>]) {
    let mut all_series = pairs.iter_mut().flat_map(SeriesPair::sides_mut);
    let Some(first) = all_series.next() else {
        return;
    };
    for series in all_series {
        series.convert_to(first.unit);
    }
}

/// Whether the time of all kernels together changed by more than noise, as far as can be told.
fn has_total_changed(pairs: &[SeriesPair<'_>], criteria: Criteria<'_>) -> bool {
    let total_a = KernelTotal::of(pairs.iter().filter_map(|pair| pair.a.as_ref()));
    let total_b = KernelTotal::of(pairs.iter().filter_map(|pair| pair.b.as_ref()));

    let (decides, no_threshold) = (false, 0.0);
    let method = criteria.method_for(decides);
    let evidence = Evidence::of(total_a.observations(), total_b.observations(), method);
    match evidence.judge(Better::Lower, no_threshold, RISK).interval {
        // The interval is that of the ratio, where 1 means no change.
        Some(interval) => interval.low > 1.0 || interval.high < 1.0,
        None => stats::mean(&total_a.times) != stats::mean(&total_b.times),
    }
}

/// The time of all of a run's kernels, in each repetition that has times for all of its tests.
struct KernelTotal {
    repetitions: Vec<usize>,
    times: Vec<f64>,
}

impl KernelTotal {
    fn of<'a>(kernels: impl Iterator<Item = &'a Series<'a>>) -> Self {
        let mut by_test: IndexMap<Option<&str>, BTreeMap<usize, f64>> = IndexMap::new();
        for kernel in kernels {
            let totals = by_test.entry(kernel.test).or_default();
            for (repetition, time) in kernel.repetitions.iter().zip(&kernel.values) {
                *totals.entry(*repetition).or_default() += time;
            }
        }

        let mut tests = by_test.into_values();
        let mut totals = tests.next().unwrap_or_default();
        for of_test in tests {
            totals.retain(|repetition, _| of_test.contains_key(repetition));
            for (repetition, total) in &mut totals {
                *total += of_test[repetition];
            }
        }
        let (repetitions, times) = totals.into_iter().unzip();
        Self { repetitions, times }
    }

    fn observations(&self) -> Observations<'_> {
        Observations {
            repetitions: &self.repetitions,
            values: &self.times,
        }
    }
}

/// Gives each kernel its part of the net change.
fn share_out_total(changes: &mut [MetricChange]) {
    let net_rise: f64 = changes.iter().map(MetricChange::rise).sum();
    for change in changes {
        let part = change.rise() / net_rise;
        if part.is_finite() {
            change.explains = Some(part);
        }
    }
}
