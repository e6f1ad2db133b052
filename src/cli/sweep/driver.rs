//! Plans a sweep's points for each site, and records how they end.

use crate::cli::farm::Tasks;
use crate::cli::site::Site;
use crate::cli::{Context, output, planning};
use crate::execute::Outcome;
use crate::experiment::sweep::SweepFile;
use crate::plan::{Benchmark, BuildSettings, Plan, RunSettings};
use crate::present::view;
use crate::process::signals;
use crate::project::manifest::Program;
use crate::record::{Point, Request, Sweep};
use crate::support::error::{Error, ErrorKind, Result};
use indexmap::{IndexMap, IndexSet};
use std::collections::HashMap;

/// Each build's folder and settings.
type BuildKeys = Vec<(std::path::PathBuf, String)>;

fn build_keys(plan: &Plan) -> BuildKeys {
    plan.builds
        .iter()
        .map(|build| (build.folder.path(&plan.roots), build.identity.clone()))
        .collect()
}

pub(crate) struct Driver<'a> {
    pub context: &'a Context,
    pub program: &'a Program,
    pub common: RunSettings,
    pub build: BuildSettings,
    pub sweep: Sweep,
    /// The indexes of the points to run.
    pub missing: Vec<usize>,
    /// By target, and then by point.
    pub plans: HashMap<Option<String>, IndexMap<usize, Result<Plan>>>,
    pub failed_builds: HashMap<BuildKeys, Error>,
}

impl Driver<'_> {
    /// Each build is made once, for all the executables that points need of it.
    pub(crate) fn plans_for(&mut self, site: &Site) -> &IndexMap<usize, Result<Plan>> {
        let (common, build) = (
            &self.common,
            BuildSettings {
                platform: site.platform(),
                ..self.build.clone()
            },
        );
        let plan = |point: &Point, also_built| {
            let with_clocks = |one: &Benchmark| Benchmark {
                clocks: SweepFile::clocks(&point.settings, &one.clocks),
                ..one.clone()
            };
            let request = Request {
                env: planning::variables(point.variables()),
                ..common.request.clone()
            };
            let settings = RunSettings {
                benchmark: common.benchmark.as_ref().map(with_clocks),
                request,
                also_built,
                ..common.clone()
            };
            let instance = point.settings.get("instance").map(String::as_str);
            planning::plan(
                self.context,
                self.program,
                &point.settings["command"],
                instance,
                build.clone(),
                settings,
            )
        };
        self.plans
            .entry(site.platform().map(|platform| platform.target))
            .or_insert_with(|| {
                let mut plans: IndexMap<_, _> = self
                    .missing
                    .iter()
                    .map(|index| (*index, plan(&self.sweep.points[*index], Vec::new())))
                    .collect();
                let mut executables = HashMap::<_, Vec<_>>::new();
                for plan in plans
                    .values()
                    .flatten()
                    .filter(|plan| !plan.builds.is_empty())
                {
                    let known = executables.entry(build_keys(plan)).or_default();
                    known.extend(
                        (!known.contains(&plan.launch.executable))
                            .then(|| plan.launch.executable.clone()),
                    );
                }
                for (index, alone) in &mut plans {
                    if let Some(all) = alone
                        .as_ref()
                        .ok()
                        .and_then(|alone| executables.get(&build_keys(alone)))
                        .filter(|all| all.len() > 1)
                    {
                        *alone = plan(&self.sweep.points[*index], all.clone());
                    }
                }
                plans
            })
    }

    /// Points that differ only in their instance take turns on one board, under one pin.
    pub(crate) fn groups(&mut self, site: &Site) -> Vec<Vec<usize>> {
        let mut groups: IndexMap<_, Vec<usize>> = IndexMap::new();
        self.missing.iter().for_each(|index| {
            groups
                .entry(self.sweep.points[*index].group())
                .or_default()
                .push(*index);
        });
        let (mut groups, mut builds): (Vec<_>, _) =
            (groups.into_values().collect(), IndexSet::new());
        let plans = self.plans_for(site);
        // An axis may be a build option. All points of one build run before it is replaced.
        let options = |index: &usize| {
            plans[index]
                .iter()
                .flat_map(|plan| &plan.builds)
                .flat_map(|build| &build.options)
                .collect::<Vec<_>>()
        };
        groups.sort_by_cached_key(|group| builds.insert_full(options(&group[0])).0);
        groups
    }

    fn build(&mut self, plan: Plan, site: &Site) -> Result<Plan> {
        // Each board that builds for itself may fare differently.
        if site
            .platform()
            .is_some_and(|platform| platform.builder.is_some())
        {
            return Ok(plan);
        }
        if let Some(error) = self.failed_builds.get(&build_keys(&plan)) {
            return Err(Error::new(
                error.kind,
                error.message.lines().next().unwrap_or_default(),
            ));
        }
        let built = site.compile(self.context, &plan.builds, &plan.roots, plan.waits);
        built
            .inspect_err(|error| _ = self.failed_builds.insert(build_keys(&plan), error.clone()))
            .map(|_| plan)
    }

    fn fail(&mut self, index: usize, error: &Error) {
        if signals::pending().is_none() {
            output::problem(&error.message, error.help.as_deref());
            self.sweep.points[index].error = Some(error.message.clone());
        }
    }
}

impl Tasks for Driver<'_> {
    type Task = Vec<usize>;

    fn prepare(&mut self, group: &mut Vec<usize>, site: &Site) -> Result<Vec<Plan>> {
        let (axes, mut plans) = (
            self.sweep
                .axes()
                .into_iter()
                .map(str::to_owned)
                .collect::<Vec<_>>(),
            Vec::new(),
        );
        let place = site
            .platform()
            .map(|platform| format!(" on {}", platform.target))
            .unwrap_or_default();
        for index in std::mem::take(group) {
            let (all, label) = (
                self.sweep.points.len(),
                view::sweep::label(&self.sweep.points[index], &axes),
            );
            self.context
                .progress
                .say(&format!("Point {} of {all}{place}: {label}", index + 1));
            match self.plans_for(site)[&index]
                .clone()
                .and_then(|plan| self.build(plan, site))
            {
                Ok(plan) => {
                    group.push(index);
                    plans.push(plan);
                }
                Err(error) => self.fail(index, &error),
            }
        }
        Ok(plans)
    }

    fn started(&mut self, group: &Vec<usize>, job: &str) -> Result<()> {
        group
            .iter()
            .for_each(|index| self.sweep.points[*index].job = Some(job.into()));
        self.context.store.save_sweep(&self.sweep)
    }

    fn ended(
        &mut self,
        group: Vec<usize>,
        outcome: Result<Vec<Outcome>>,
    ) -> Result<Vec<Vec<usize>>> {
        let mut again = Vec::new();
        match &outcome {
            Ok(outcomes) => {
                for (index, Outcome { stored, .. }) in group.iter().zip(outcomes) {
                    let point = &mut self.sweep.points[*index];
                    (point.run, point.job, point.error) = (Some(stored.run.id.clone()), None, None);
                    stored
                        .run
                        .diagnoses
                        .iter()
                        .for_each(|one| output::problem(&one.cause, Some(&one.cure)));
                }
            }
            // One of them cannot start. Alone, each shows which.
            Err(error)
                if group.len() > 1 && matches!(error.kind, ErrorKind::Usage | ErrorKind::Build) =>
            {
                again.extend(group.chunks(1).map(Vec::from));
            }
            Err(error) => group.iter().for_each(|index| self.fail(*index, error)),
        }
        self.context.store.save_sweep(&self.sweep)?;
        if outcome
            .iter()
            .flatten()
            .any(|outcome| outcome.stored.run.clocks.restored == Some(false))
        {
            return Err(Error::board(
                "the sweep stopped, because the clocks could not be restored",
            ));
        }
        Ok(again)
    }
}
