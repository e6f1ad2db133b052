//! Operators and kernels that the two runs call by different names, as versions of a runtime do with
//! those that they fuse.

use crate::analysis::series::kernels::metrics_of;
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

/// B's name for each of A's kernels whose layers another kernel serves there, as when a type has
/// kernels of its own. Of the kernels that only one run has, the costliest pair up first.
pub(super) fn kernels<'a>(a: &'a Run, b: &'a Run, instrument: &str) -> HashMap<&'a str, &'a str> {
    let [mut of_a, mut of_b] = [a, b].map(|run| layer_times(run, instrument));
    let names_in_a: HashSet<&str> = of_a.keys().copied().collect();
    of_a.retain(|name, _| !of_b.contains_key(name));
    of_b.retain(|name, _| !names_in_a.contains(name));

    let mut names = HashMap::new();
    for (name, layers) in of_a {
        let serves_the_same = |others: &LayerTimes<'_>| {
            lies_mostly_in(&layers, others) && lies_mostly_in(others, &layers)
        };
        let place = of_b.values().position(serves_the_same);
        let other = place.and_then(|place| of_b.shift_remove_index(place));
        names.extend(other.map(|(other_name, _)| (name, other_name)));
    }
    names
}

/// One kernel's time in each layer.
type LayerTimes<'a> = HashMap<&'a str, f64>;

/// By the kernel's name, the costliest first.
fn layer_times<'a>(run: &'a Run, instrument: &str) -> IndexMap<&'a str, LayerTimes<'a>> {
    let mut times: IndexMap<&str, LayerTimes<'_>> = IndexMap::new();
    for metric in metrics_of(run, instrument) {
        let Some(kernel) = &metric.kernel else {
            continue;
        };
        let of_kernel = times.entry(&kernel.name).or_default();
        if let Some(layer) = &kernel.node {
            *of_kernel.entry(layer).or_default() += metric.mean.unwrap_or_default();
        }
    }
    let total = |layers: &LayerTimes<'_>| layers.values().sum::<f64>();
    times.sort_by(|_, a, _, b| total(b).total_cmp(&total(a)));
    times
}

fn lies_mostly_in(own: &LayerTimes<'_>, others: &LayerTimes<'_>) -> bool {
    let shared = own.iter().filter(|(layer, _)| others.contains_key(*layer));
    2.0 * shared.map(|(_, time)| time).sum::<f64>() > own.values().sum()
}
