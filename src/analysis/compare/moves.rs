//! Operators that ran on another backend, or by another routine, in B than in A.

use crate::record::{Kernel, RAN_ON, Run};
use indexmap::IndexMap;
use serde::Serialize;

/// One such change.
#[derive(Debug, Serialize)]
pub(crate) struct BackendChange {
    /// `None` for the whole model, where the runtime says no more.
    pub operator: Option<String>,
    pub a: String,
    pub b: String,
}

/// In B's order.
pub(super) fn between(a: &Run, b: &Run) -> Vec<BackendChange> {
    let of_a = operators(a);
    let mut changes = Vec::new();
    for (key, in_b) in operators(b) {
        let places = [of_a.get(&key).and_then(|in_a| in_a.ran_on()), in_b.ran_on()];
        changes.extend(BackendChange::of(Some(&in_b.name), places));
    }
    if changes.is_empty() {
        let places = [a, b].map(|run| run.reported.get(RAN_ON).cloned());
        changes.extend(BackendChange::of(None, places));
    }
    changes
}

impl BackendChange {
    /// `None` unless both runs say where it ran, and they differ.
    fn of(operator: Option<&str>, [a, b]: [Option<String>; 2]) -> Option<Self> {
        let (a, b) = a.zip(b).filter(|(a, b)| a != b)?;
        let operator = operator.map(String::from);
        Some(Self { operator, a, b })
    }
}

/// By their tests and their metrics' names.
fn operators(run: &Run) -> IndexMap<(Option<&str>, &str), &Kernel> {
    let metrics = run.metrics.iter();
    metrics
        .filter_map(|metric| {
            Some((
                (metric.test.as_deref(), &*metric.name),
                metric.kernel.as_ref()?,
            ))
        })
        .collect()
}
