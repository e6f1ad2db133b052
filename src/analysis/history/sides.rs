//! What the whole results of the two runs around a step can tell. Many metrics may step there, so it
//! is read once.

use super::workload::HistoryRun;
use crate::analysis::compare::{Comparison, MetricKind, Question};
use crate::analysis::series::kernels::kind_of_kernels;
use crate::plan::adapter::naming::TestMatching;
use crate::record::{KernelKind, Run, StoredRun};
use serde::Serialize;
use std::collections::{HashMap, HashSet};

/// A kernel is named if it has at least this part of the change.
const SMALLEST_PART: f64 = 0.1;

/// Two runs, one after the other.
pub(super) struct Sides {
    /// The later one, without its figures.
    pub after: Run,
    pub primary_names: HashSet<String>,
    pub kernel_kind: KernelKind,
    /// By test, or all under `None` if there is one test. The largest change comes first.
    kernels: HashMap<Option<String>, Vec<KernelRise>>,
}

/// How one kernel's time changed.
struct KernelRise {
    name: String,
    rise: f64,
    ratio: Option<f64>,
}

/// A kernel that moved with a step.
#[derive(Serialize)]
pub(crate) struct KernelPart {
    pub name: String,
    pub ratio: Option<f64>,
    /// Its part of the change in the time of its test's kernels.
    pub explains: f64,
}

impl Sides {
    /// `None` if a run has gone since it was read.
    pub(super) fn read(runs: [&HistoryRun; 2]) -> Option<Self> {
        let [before, after] = runs.map(|run| run.folder.clone().open().ok());
        let (before, after) = (before?, after?);
        Some(Self {
            kernels: kernel_rises(&before, &after),
            kernel_kind: kind_of_kernels(&after.run),
            primary_names: after
                .run
                .primary_metrics()
                .map(|metric| metric.name.clone())
                .collect(),
            after: Run {
                metrics: Vec::new(),
                repetitions: Vec::new(),
                ..after.run
            },
        })
    }

    /// The kernels behind a step of `test`, if their time moved the same way.
    pub(super) fn kernels(&self, test: Option<&str>, is_slowdown: bool) -> Vec<KernelPart> {
        let of_test = self.kernels.get(&test.map(String::from));
        let kernels = of_test
            .or(self.kernels.get(&None))
            .map_or(&[][..], Vec::as_slice);
        let net_rise: f64 = kernels.iter().map(|kernel| kernel.rise).sum();
        if (net_rise > 0.0) != is_slowdown {
            return Vec::new();
        }
        let parts = kernels.iter().map(|kernel| KernelPart {
            name: kernel.name.clone(),
            ratio: kernel.ratio,
            explains: kernel.rise / net_rise,
        });
        parts
            .filter(|part| part.explains.is_finite() && part.explains >= SMALLEST_PART)
            .collect()
    }
}

/// It is empty if the change of the kernels' time may be noise.
fn kernel_rises(before: &StoredRun, after: &StoredRun) -> HashMap<Option<String>, Vec<KernelRise>> {
    let has_sole_test = TestMatching::between(&before.run, &after.run) != TestMatching::ByName;
    let comparison = Comparison::of(before, after, Question::at(None));
    let kernels = comparison
        .iter()
        .flat_map(|comparison| comparison.changes(MetricKind::Kernel));

    let mut by_test: HashMap<_, Vec<_>> = HashMap::new();
    for kernel in kernels.filter(|kernel| kernel.explains.is_some()) {
        let test = kernel.test.clone().filter(|_| !has_sole_test);
        by_test.entry(test).or_default().push(KernelRise {
            name: kernel.name.clone(),
            rise: kernel.rise(),
            ratio: kernel.ratio,
        });
    }
    by_test
}
