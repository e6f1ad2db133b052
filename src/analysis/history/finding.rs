//! A step, with what the runs on both sides of it can tell.

use super::conditions::ConditionChange;
use super::sides::{KernelPart, Sides};
use super::timeline::{Step, Timeline, Track};
use super::workload::HistoryRun;
use crate::record::{Alarm, KernelKind, abbreviate};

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
    pub kernel_kind: KernelKind,
    /// The command that finds the commit, if the step lies between two.
    pub bisect: Option<String>,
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

    pub(crate) fn explain(self) -> Explanation {
        let mut read = self.timeline.sides.borrow_mut();
        let sides = read
            .entry([self.step.before(), self.step.after()])
            .or_insert_with(|| Sides::read(self.runs()));
        let Some(sides) = sides else {
            return Explanation::default();
        };
        Explanation {
            kernels: sides.kernels(
                self.track.metric.name.test.as_deref(),
                self.step.is_slowdown(),
            ),
            kernel_kind: sides.kernel_kind,
            bisect: self.bisect_line(sides),
        }
    }

    fn bisect_line(self, sides: &Sides) -> Option<String> {
        let [good, bad] = self
            .step
            .bracket()
            .map(|slot| self.timeline.runs[slot].revision.as_deref());
        if good == bad || !self.causes().is_empty() {
            return None;
        }
        let name = &self.track.metric.name.name;
        let is_only_primary = sides.primary_names.iter().all(|primary| primary == name);
        let metric = (!is_only_primary).then_some(name.as_str());
        sides
            .after
            .bisect_line([good?, bad?].map(abbreviate), metric)
    }
}
