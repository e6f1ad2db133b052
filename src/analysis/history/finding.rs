//! A step, with what the runs on both sides of it can tell.

use super::conditions::ConditionChange;
use super::timeline::{Step, Timeline, Track};
use super::workload::HistoryRun;
use crate::analysis::compare::{Comparison, MetricChange, MetricKind, Question};
use crate::record::{Alarm, StoredRun, abbreviate};
use serde::Serialize;

/// A kernel is named if it has at least this part of the change.
const SMALLEST_PART: f64 = 0.1;

/// One step of a history.
#[derive(Clone, Copy)]
pub(crate) struct Finding<'a> {
    pub timeline: &'a Timeline,
    pub track: &'a Track,
    pub step: &'a Step,
}

/// What takes the whole results of a step's two runs.
#[derive(Default)]
pub(crate) struct Explanation {
    /// The largest part first.
    pub kernels: Vec<KernelPart>,
    /// The command that finds the commit, if the step lies between two.
    pub bisect: Option<String>,
}

/// A kernel that moved with a step.
#[derive(Serialize)]
pub(crate) struct KernelPart {
    pub name: String,
    pub ratio: Option<f64>,
    /// Its part of the change in the time of its test's kernels.
    pub explains: f64,
}

impl<'a> Finding<'a> {
    /// The runs just before and just after it.
    pub(crate) fn runs(self) -> [&'a HistoryRun; 2] {
        [self.step.before(), self.step.after()].map(|slot| &self.timeline.runs[slot])
    }

    /// What changed in the surroundings. Empty if the step is the code's.
    pub(crate) fn causes(self) -> Vec<&'a ConditionChange> {
        self.timeline.causes(self.step)
    }

    pub(crate) fn alarm(self) -> Alarm {
        let [_, after] = self.runs();
        Alarm::new(
            self.track.metric.name.clone(),
            &after.id,
            &self.timeline.newest().id,
        )
    }

    /// It is empty if a run has gone since it was read.
    pub(crate) fn explain(self) -> Explanation {
        let [Ok(before), Ok(after)] = self.runs().map(|run| run.folder.clone().open()) else {
            return Explanation::default();
        };
        Explanation {
            kernels: self.kernels(&before, &after),
            bisect: self.bisect_line(&after),
        }
    }

    fn kernels(self, before: &StoredRun, after: &StoredRun) -> Vec<KernelPart> {
        let Ok(comparison) = Comparison::of(before, after, Question::at(None)) else {
            return Vec::new();
        };
        let test = &self.track.metric.name.test;
        let is_of_test = |kernel: &&MetricChange| {
            test.is_none() || kernel.test.is_none() || kernel.test == *test
        };
        let kernels = || comparison.changes(MetricKind::Kernel).filter(is_of_test);
        let net_rise: f64 = kernels().map(MetricChange::rise).sum();
        if (net_rise > 0.0) != self.step.is_slowdown() {
            return Vec::new();
        }

        let beyond_noise = kernels().filter(|kernel| kernel.explains.is_some());
        let parts = beyond_noise.map(|kernel| KernelPart {
            name: kernel.name.clone(),
            ratio: kernel.ratio,
            explains: kernel.rise() / net_rise,
        });
        parts
            .filter(|part| part.explains.is_finite() && part.explains >= SMALLEST_PART)
            .collect()
    }

    fn bisect_line(self, after: &StoredRun) -> Option<String> {
        let [good, bad] = self
            .step
            .bracket()
            .map(|slot| self.timeline.runs[slot].revision.as_deref());
        if good == bad || !self.causes().is_empty() {
            return None;
        }
        let name = &self.track.metric.name.name;
        let is_only_primary = after
            .run
            .primary_metrics()
            .all(|metric| metric.name == *name);
        let metric = (!is_only_primary).then_some(name.as_str());
        after.run.bisect_line([good?, bad?].map(abbreviate), metric)
    }
}
