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
    let [in_a, in_b] = [a, b].map(|run| dispatches_in_order(run, instrument));
    let [names_a, names_b]: [HashSet<&str>; 2] =
        [&in_a, &in_b].map(|all| all.iter().map(|(kernel, _)| kernel.name.as_str()).collect());
    let shared = &names_a & &names_b;
    let are_named = [&in_a, &in_b]
        .iter()
        .all(|all| all.iter().any(|(kernel, _)| kernel.node.is_some()));
    let [of_a, mut of_b] = [in_a, in_b].map(|all| own_layer_times(&all, &shared, are_named));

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

/// What tells a layer in both runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Layer<'a> {
    Named(&'a str),
    /// Where layers have no names: all that follows so many dispatches of the kernels that both have.
    After(usize),
}

/// One kernel's time in each layer.
type LayerTimes<'a> = HashMap<Layer<'a>, f64>;

/// Each with its time.
fn dispatches_in_order<'a>(run: &'a Run, instrument: &str) -> Vec<(&'a Kernel, f64)> {
    let timed =
        metrics_of(run, instrument).filter_map(|metric| metric.kernel.as_ref().zip(metric.mean));
    let mut dispatches: Vec<_> = timed.collect();
    dispatches.sort_by_key(|(kernel, _)| kernel.dispatch);
    dispatches
}

/// Of the kernels that are not `shared`, the costliest first.
fn own_layer_times<'a>(
    dispatches: &[(&'a Kernel, f64)],
    shared: &HashSet<&str>,
    are_named: bool,
) -> IndexMap<&'a str, LayerTimes<'a>> {
    let mut times: IndexMap<&str, LayerTimes<'_>> = IndexMap::new();
    let mut shared_so_far = 0;
    for (kernel, time) in dispatches {
        if shared.contains(kernel.name.as_str()) {
            shared_so_far += 1;
            continue;
        }
        let layer = match (&kernel.node, kernel.dispatch) {
            (Some(name), _) if are_named => Layer::Named(name),
            (_, Some(_)) if !shared.is_empty() => Layer::After(shared_so_far),
            _ => continue,
        };
        *times
            .entry(&kernel.name)
            .or_default()
            .entry(layer)
            .or_default() += time;
    }
    let total = |layers: &LayerTimes<'_>| layers.values().sum::<f64>();
    times.sort_by(|_, a, _, b| total(b).total_cmp(&total(a)));
    times
}

fn lies_mostly_in(own: &LayerTimes<'_>, others: &LayerTimes<'_>) -> bool {
    let shared = own.iter().filter(|(layer, _)| others.contains_key(*layer));
    2.0 * shared.map(|(_, time)| time).sum::<f64>() > own.values().sum()
}
