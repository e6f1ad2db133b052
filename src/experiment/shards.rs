//! A validation run in shards, spread over targets and gathered into one result.

use super::farm::{self, Tasks};
use super::lab::{ExperimentEvent, Lab};
use super::site::Site;
use super::variants::Experiment;
use crate::execute::{self, RunOutcome};
use crate::plan::{Plan, Shard};
use crate::process::signals;
use crate::record::StoredRun;
use crate::support::error::{Error, ErrorKind, Result};

/// A suite that ran in shards.
pub(crate) struct ShardedRun {
    /// All shards as one run.
    pub whole: RunOutcome,
    /// Why some shards were never started.
    pub stopped_by: Option<Error>,
}

/// Runs the suite in `count` shards on `sites`, and merges their runs into one. Without a `count`,
/// there is a shard for each board.
pub(super) fn run(
    lab: &Lab<'_>,
    experiment: &Experiment,
    sites: &[Site],
    count: Option<usize>,
) -> Result<ShardedRun> {
    let count = count.unwrap_or_else(|| sites.iter().map(Site::board_count).sum());
    let shard = |part| Shard { part, parts: count };
    // Planning one shard first finds the user's mistakes before any target is at work.
    let name = experiment.shard_plan(lab, &sites[0], shard(1))?.name;

    let mut tasks = ShardTasks {
        lab,
        experiment,
        runs: vec![Err("it was not started".into()); count],
    };
    let queue = (1..=count).map(shard).collect();
    let stopped_by = farm::spread(lab, sites, &mut tasks, queue, Vec::new()).err();

    let Some(stored) = execute::merge_shards(&tasks.runs, name, lab.store)? else {
        return Err(stopped_by.unwrap_or_else(|| Error::board("no shard has a result")));
    };
    let failure = if let Some(signal) = signals::pending() {
        Some(ErrorKind::Signal(signal))
    } else if tasks.runs.iter().any(std::result::Result::is_err) {
        Some(ErrorKind::Board)
    } else {
        stored.run.status.failure()
    };
    Ok(ShardedRun {
        whole: RunOutcome { stored, failure },
        stopped_by,
    })
}

/// The shards, as tasks for the farm.
struct ShardTasks<'a> {
    lab: &'a Lab<'a>,
    experiment: &'a Experiment,
    /// Each shard's run, or why it has none.
    runs: Vec<std::result::Result<StoredRun, String>>,
}

impl Tasks for ShardTasks<'_> {
    type Task = Shard;

    fn prepare(&mut self, shard: &mut Shard, site: &Site) -> Result<Vec<Plan>> {
        let mut plan = self.experiment.shard_plan(self.lab, site, *shard)?;
        // The user's `--name` goes to the merged run, and not to each shard.
        plan.name = None;
        Ok(vec![plan])
    }

    fn ended(&mut self, shard: Shard, outcomes: Result<Vec<RunOutcome>>) -> Result<Vec<Shard>> {
        let slot = &mut self.runs[shard.part - 1];
        match outcomes {
            Ok(outcomes) => {
                // A shard has one plan, and so one outcome.
                for RunOutcome { stored, .. } in outcomes {
                    let run = &stored.run;
                    self.lab.emit(ExperimentEvent::ShardEnded { shard, run });
                    *slot = Ok(stored);
                }
            }
            // Every other shard would fail in the same way.
            Err(error) if farm::is_fault_of_plan(&error) => return Err(error),
            Err(error) => {
                self.lab.emit(ExperimentEvent::ShardLost(&error));
                *slot = Err(error.message);
            }
        }
        Ok(Vec::new())
    }
}
