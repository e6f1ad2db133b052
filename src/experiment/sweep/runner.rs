//! Builds a sweep's points as their turn comes, and records how they end.

use super::plans::{BuildKey, Group, PointPlans};
use crate::execute::RunOutcome;
use crate::experiment::farm::{self, Tasks};
use crate::experiment::lab::{ExperimentEvent, Lab};
use crate::experiment::site::Site;
use crate::plan::Plan;
use crate::process::signals;
use crate::record::{Run, Sweep};
use crate::support::error::{Error, Result};
use crate::support::text;
use std::collections::HashMap;

/// A sweep's groups of points, as tasks for the farm. Each point is saved when it changes.
pub(super) struct PointTasks<'a> {
    lab: &'a Lab<'a>,
    sweep: &'a mut Sweep,
    /// Finding them takes a look at every point.
    axes: Vec<String>,
    plans: PointPlans<'a>,
    /// A build that failed is not tried again for the next point.
    failed_builds: HashMap<BuildKey, Error>,
}

impl Tasks for PointTasks<'_> {
    type Task = Group;

    /// A point that cannot be planned or built leaves the group.
    fn prepare(&mut self, group: &mut Group, site: &Site) -> Result<Vec<Plan>> {
        let mut plans = Vec::new();
        for index in std::mem::take(group) {
            self.lab.emit(ExperimentEvent::PointStarted {
                sweep: self.sweep,
                axes: &self.axes,
                index,
                target: site.remote().map(|remote| remote.target.name.as_str()),
            });
            match self.built_plan(index, site) {
                Ok(plan) => {
                    group.push(index);
                    plans.push(plan);
                }
                Err(error) => {
                    self.record_error(index, &error);
                    self.lab.store.save_points(self.sweep, &[index])?;
                }
            }
        }
        Ok(plans)
    }

    fn started(&mut self, group: &Group, job_id: &str) -> Result<()> {
        for index in group {
            self.sweep.points[*index].job = Some(job_id.into());
        }
        self.lab.store.save_points(self.sweep, group)
    }

    fn ended(&mut self, group: Group, outcomes: Result<Vec<RunOutcome>>) -> Result<Vec<Group>> {
        let mut retries = Vec::new();
        match &outcomes {
            Ok(outcomes) => {
                for (index, outcome) in group.iter().zip(outcomes) {
                    self.record_run(*index, &outcome.stored.run);
                }
            }
            // One point is at fault, but the error does not say which, so each is retried alone.
            Err(error) if group.len() > 1 && farm::is_fault_of_plan(error) => {
                retries = group.iter().map(|index| vec![*index]).collect();
            }
            Err(error) => {
                for index in &group {
                    self.record_error(*index, error);
                }
            }
        }
        self.lab.store.save_points(self.sweep, &group)?;

        if outcomes.iter().flatten().any(left_clocks_changed) {
            return Err(Error::board(
                "the sweep stopped, because the clocks could not be restored",
            ));
        }
        Ok(retries)
    }
}

impl<'a> PointTasks<'a> {
    pub(super) fn new(lab: &'a Lab<'a>, sweep: &'a mut Sweep, plans: PointPlans<'a>) -> Self {
        Self {
            lab,
            axes: sweep.axes().into_iter().map(String::from).collect(),
            sweep,
            plans,
            failed_builds: HashMap::new(),
        }
    }

    /// A point's plan, with the builds made that are this machine's to make.
    fn built_plan(&mut self, index: usize, site: &Site) -> Result<Plan> {
        let plan = self.plans.get(index, site)?;
        // A target that makes its own builds does so in its job. It tries even a build that failed
        // before, since another board may fare differently.
        if site.builder().is_some() {
            return Ok(plan);
        }

        let key = BuildKey::of(&plan);
        if let Some(error) = self.failed_builds.get(&key) {
            site.record_failed_build(self.lab, &plan, error);
            // The rest of the message is the compiler's output, which the user has already seen.
            return Err(Error::new(error.kind, text::gist(&error.message)));
        }
        if let Err(error) = site.compile_for_run(self.lab, &plan) {
            self.failed_builds.insert(key, error.clone());
            return Err(error);
        }
        Ok(plan)
    }

    fn record_run(&mut self, index: usize, run: &Run) {
        let point = &mut self.sweep.points[index];
        point.run = Some(run.id.clone());
        point.job = None;
        point.error = None;
        self.lab.emit(ExperimentEvent::PointEnded(run));
    }

    /// Marks the point as failed, unless a signal has come: a point that a signal stopped has not
    /// failed, and is only missing.
    fn record_error(&mut self, index: usize, error: &Error) {
        if signals::pending().is_some() {
            return;
        }
        self.lab.emit(ExperimentEvent::PointFailed(error));
        self.sweep.points[index].error = Some(error.message.clone());
    }
}

fn left_clocks_changed(outcome: &RunOutcome) -> bool {
    outcome.stored.run.clocks.restored == Some(false)
}
