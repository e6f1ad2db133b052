//! Operators that the two runs call by different names, as versions of a runtime do with those
//! that they fuse.

use crate::record::{Kernel, Run};
use indexmap::IndexMap;
use std::collections::{HashMap, HashSet};

/// B's name for each of A's operators that it has under another. Of the operators that only one run
/// has, those of one implementation pair up in the order in which they ran, if they are as many.
pub(super) fn operators<'a>(a: &'a Run, b: &'a Run) -> HashMap<&'a str, &'a str> {
    let only_in_b = only_in(b, a);
    let mut names = HashMap::new();
    for (implementation, of_a) in only_in(a, b) {
        if let Some(of_b) = only_in_b.get(implementation)
            && of_b.len() == of_a.len()
        {
            names.extend(of_a.into_iter().zip(of_b.iter().copied()));
        }
    }
    names
}

/// The names of the operators that `run` has and `other` lacks, by their implementations.
fn only_in<'a>(run: &'a Run, other: &Run) -> IndexMap<&'a str, Vec<&'a str>> {
    let known: HashSet<&String> = operators_of(other).map(|kernel| &kernel.name).collect();
    let mut names: IndexMap<&str, Vec<&str>> = IndexMap::new();
    for operator in operators_of(run).filter(|operator| !known.contains(&operator.name)) {
        if let Some(implementation) = &operator.implementation {
            names
                .entry(implementation)
                .or_default()
                .push(&operator.name);
        }
    }
    names
}

fn operators_of(run: &Run) -> impl Iterator<Item = &Kernel> {
    run.metrics
        .iter()
        .filter_map(|metric| metric.kernel.as_ref())
}
