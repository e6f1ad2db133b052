//! Finds each series' counterpart in the other run.
//!
//! Run A is the baseline, and run B the candidate that is compared with it.

use super::method::Criteria;
use crate::analysis::series::Series;
use crate::plan::adapter::naming::{MetricIdentity, TestMatching};
use crate::support::units;
use std::collections::HashMap;

/// One quantity in run A and in run B. At least one has it; if both do, they are in A's unit.
pub(super) struct SeriesPair<'a> {
    pub a: Option<Series<'a>>,
    pub b: Option<Series<'a>>,
}

impl<'a> SeriesPair<'a> {
    pub(super) fn is_complete(&self) -> bool {
        self.a.is_some() && self.b.is_some()
    }

    pub(super) fn sides(&self) -> impl Iterator<Item = &Series<'a>> {
        self.a.iter().chain(&self.b)
    }

    pub(super) fn sides_mut(&mut self) -> impl Iterator<Item = &mut Series<'a>> {
        self.a.iter_mut().chain(&mut self.b)
    }

    /// Whether `b` has the direction of A's series, and a unit that converts to A's.
    fn accepts(&self, b: &Series<'_>) -> bool {
        self.a
            .as_ref()
            .is_some_and(|a| a.better == b.better && units::factor(b.unit, a.unit).is_some())
    }

    fn complete_with(&mut self, mut b: Series<'a>) {
        if let Some(a) = &self.a {
            b.convert_to(a.unit);
        }
        self.b = Some(b);
    }
}

/// Pairs each series of A with its counterpart in B, and appends the series that only B has.
///
/// If a run has several series with one identity (test and name), they pair up in their order.
pub(super) fn pair_up<'a>(
    mut of_a: Vec<Series<'a>>,
    mut of_b: Vec<Series<'a>>,
    matching: TestMatching<'_>,
    criteria: Criteria<'_>,
) -> Vec<SeriesPair<'a>> {
    if let Some(blocks) = criteria.shared_blocks {
        for series in of_a.iter_mut().chain(&mut of_b) {
            series.keep_first(blocks);
        }
    }
    if matching != TestMatching::ByName {
        adopt_test_name(&mut of_a, &of_b);
    }

    let mut pairs = Vec::new();
    // For each identity, the indexes in `pairs` of A's series that have no counterpart yet.
    let mut unpaired: HashMap<MetricIdentity<'a>, Vec<usize>> = HashMap::new();
    for a in of_a {
        let identity = matching.identity(a.test, a.name);
        unpaired.entry(identity).or_default().push(pairs.len());
        pairs.push(SeriesPair {
            a: Some(a),
            b: None,
        });
    }

    for b in of_b {
        let candidates = unpaired
            .entry(matching.identity(b.test, b.name))
            .or_default();
        match candidates
            .iter()
            .position(|&index| pairs[index].accepts(&b))
        {
            Some(position) => pairs[candidates.remove(position)].complete_with(b),
            None => pairs.push(SeriesPair {
                a: None,
                b: Some(b),
            }),
        }
    }
    pairs
}

/// Gives A's sole test the name that it has in B, so that the comparison shows one test.
fn adopt_test_name<'a>(of_a: &mut [Series<'a>], of_b: &[Series<'a>]) {
    let Some(name_in_b) = of_b.iter().find_map(|series| series.test) else {
        return;
    };
    for test in of_a.iter_mut().filter_map(|series| series.test.as_mut()) {
        *test = name_in_b;
    }
}
