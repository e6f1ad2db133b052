//! How the figures of stored runs went from commit to commit, and where they stepped.

pub(crate) mod around;
mod conditions;
mod finding;
mod lanes;
mod order;
mod output_steps;
mod sides;
mod steps;
mod timeline;
mod workload;

pub(crate) use conditions::{ConditionChange, Conditions};
pub(crate) use finding::{Explanation, Finding};
pub(crate) use order::CommitPlaces;
pub(crate) use output_steps::OutputStep;
pub(crate) use timeline::{Memory, Timeline, Track};
pub(crate) use workload::{HistoryRun, WorkloadName, Workloads};

use crate::record::Status;
use std::cmp::Reverse;
use std::collections::HashMap;

/// The timelines of some runs.
#[derive(Default)]
pub(crate) struct History {
    /// By their workloads' names.
    pub timelines: Vec<Timeline>,
    pub failed: Vec<FailedRun>,
}

/// A run that did not pass, and so has no figures.
pub(crate) struct FailedRun {
    pub workload: WorkloadName,
    pub run: HistoryRun,
    /// Whether no run of its workload comes after it on its board.
    pub is_last: bool,
}

impl History {
    pub(crate) fn of(
        Workloads(mut workloads): Workloads,
        repositories: &[CommitPlaces],
        memory: &Memory<'_>,
    ) -> Self {
        let mut history = Self::default();
        workloads.sort_keys();
        for (name, mut workload) in workloads {
            order::sort(&mut workload.runs, repositories);
            let with_figures = history.set_failures_aside(&name, workload.runs);
            for runs in lanes::timelines(with_figures) {
                history
                    .timelines
                    .push(Timeline::of(name.clone(), runs, &workload.metrics, memory));
            }
        }
        history
    }

    /// Returns those of `runs` that have figures.
    fn set_failures_aside(
        &mut self,
        workload: &WorkloadName,
        runs: Vec<HistoryRun>,
    ) -> Vec<HistoryRun> {
        let on_board = |run: &HistoryRun| (run.conditions.board.clone(), run.id.clone());
        let last_on_board: HashMap<String, String> = runs.iter().map(on_board).collect();

        let mut with_figures = Vec::new();
        for run in runs {
            if run.status != Status::Passed {
                self.failed.push(FailedRun {
                    workload: workload.clone(),
                    is_last: last_on_board[&run.conditions.board] == run.id,
                    run,
                });
            } else if !run.figures.is_empty() {
                with_figures.push(run);
            }
        }
        with_figures
    }

    pub(crate) fn timelines_of(&self, workload: &WorkloadName) -> &[Timeline] {
        let start = self
            .timelines
            .partition_point(|timeline| timeline.workload < *workload);
        let end = self
            .timelines
            .partition_point(|timeline| timeline.workload <= *workload);
        &self.timelines[start..end]
    }

    pub(crate) fn run_count(&self) -> usize {
        self.timelines
            .iter()
            .map(|timeline| timeline.runs.len())
            .sum()
    }

    pub(crate) fn tracks(&self) -> impl Iterator<Item = (&Timeline, &Track)> {
        self.timelines
            .iter()
            .flat_map(|timeline| timeline.tracks.iter().map(move |track| (timeline, track)))
    }

    /// Every step, track by track.
    pub(crate) fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        self.tracks()
            .flat_map(|(timeline, track)| timeline.findings(track))
    }

    pub(crate) fn output_steps(&self) -> impl Iterator<Item = (&Timeline, &OutputStep)> {
        let timelines = self.timelines.iter();
        timelines.flat_map(|timeline| {
            timeline
                .output_steps
                .iter()
                .map(move |step| (timeline, step))
        })
    }

    /// Whether there is a new slowdown or wrong output, or a last run misses its `expected` file.
    pub(crate) fn has_regression(&self) -> bool {
        self.findings().any(|finding| finding.step.is_new)
            || self.output_steps().any(|(_, step)| step.is_new)
            || self
                .failed
                .iter()
                .any(|failed| failed.is_last && failed.run.misses_expected_output)
    }

    /// The new steps first, and then those whose runs are the most recent.
    pub(crate) fn findings_by_age(&self) -> Vec<Finding<'_>> {
        let mut findings: Vec<Finding<'_>> = self.findings().collect();
        findings.sort_by_key(|finding| Reverse((finding.step.is_new, &finding.runs()[1].id)));
        findings
    }
}

impl Timeline {
    pub(crate) fn findings<'a>(&'a self, track: &'a Track) -> impl Iterator<Item = Finding<'a>> {
        track.steps.iter().map(move |step| Finding {
            timeline: self,
            track,
            step,
        })
    }
}
