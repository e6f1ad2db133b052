//! The plans of a sweep's missing points (those with no run yet), and the order to run them in.

use super::axes;
use super::programs::Programs;
use super::revisions::Revisions;
use crate::experiment::choose;
use crate::experiment::lab::Lab;
use crate::experiment::planning::{self, Subject};
use crate::experiment::site::Site;
use crate::experiment::variants::folder_marks;
use crate::plan::{BuildSettings, Plan, RunSettings};
use crate::project::manifest::Rooted;
use crate::record::{COMMAND_AXIS, INSTANCE_AXIS, Point, REVISION_AXIS, Sweep, Variant};
use crate::support::error::Result;
use indexmap::{IndexMap, IndexSet};
use std::collections::HashMap;
use std::path::PathBuf;

/// The indexes of points that differ only in their instance and revision. They take turns on one
/// board, under one pin.
pub(super) type Group = Vec<usize>;

/// By the index of each missing point: its plan, or why it has none.
type Plans = IndexMap<usize, Result<Plan>>;

/// Tells apart the builds that plans need: each one's folder, and the digest of its settings.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct BuildKey(Vec<(PathBuf, String)>);

impl BuildKey {
    pub(super) fn of(plan: &Plan) -> Self {
        let builds = plan.builds.iter();
        let keys = builds.map(|build| (build.folder.path(&plan.roots), build.identity.clone()));
        Self(keys.collect())
    }
}

/// Plans the missing points for a site when it first asks, and keeps the plans.
pub(super) struct PointPlans<'a> {
    lab: &'a Lab<'a>,
    programs: &'a Programs,
    revisions: &'a Revisions,
    /// What all points share.
    settings: RunSettings,
    build: BuildSettings,
    /// The points that have no run yet, by their index in the sweep.
    missing: IndexMap<usize, Point>,
    /// Whether no point has a run.
    is_new_sweep: bool,
    /// By the target's name; `None` is this machine.
    by_target: HashMap<Option<String>, Plans>,
}

impl<'a> PointPlans<'a> {
    pub(super) fn new(
        lab: &'a Lab<'a>,
        programs: &'a Programs,
        revisions: &'a Revisions,
        settings: RunSettings,
        build: BuildSettings,
        sweep: &Sweep,
    ) -> Self {
        let points = sweep.points.iter().cloned().enumerate();
        let missing: IndexMap<_, _> = points.filter(|(_, point)| point.run.is_none()).collect();
        Self {
            lab,
            programs,
            revisions,
            settings,
            build,
            is_new_sweep: missing.len() == sweep.points.len(),
            missing,
            by_target: HashMap::new(),
        }
    }

    /// The plan of the missing point with this index.
    pub(super) fn get(&mut self, index: usize, site: &Site) -> Result<Plan> {
        self.for_site(site)[&index].clone()
    }

    /// Fails with the first point's error if no point of a new sweep can be planned: the file is
    /// then at fault, and not each point.
    pub(super) fn check_any_can_run(&mut self, site: &Site) -> Result<()> {
        let is_new_sweep = self.is_new_sweep;
        let plans = self.for_site(site);
        if is_new_sweep
            && plans.values().all(Result::is_err)
            && let Some((_, Err(first_error))) = plans.first()
        {
            return Err(first_error.clone());
        }
        Ok(())
    }

    /// Whether a point checks an output, or has a run already, which may have.
    pub(super) fn may_check_outputs(&mut self, site: &Site) -> bool {
        let has_runs = !self.is_new_sweep;
        let plans = self.for_site(site).values().flatten();
        has_runs
            || plans
                .flat_map(|plan| &plan.launch.outputs)
                .any(|output| output.rule.is_some())
    }

    /// The missing points, each with the error of planning it, if any.
    pub(super) fn listing(&mut self, site: &Site) -> Vec<Point> {
        let mut points: Vec<Point> = self.missing.values().cloned().collect();
        for (point, plan) in points.iter_mut().zip(self.for_site(site).values()) {
            point.error = plan.as_ref().err().map(|error| error.message.clone());
        }
        points
    }

    /// The missing points in groups, in the order to run them. An axis may be a setting of a build, so
    /// all groups of one build run before that build is replaced.
    pub(super) fn groups(&mut self, site: &Site) -> Vec<Group> {
        let mut by_settings: IndexMap<_, Group> = IndexMap::new();
        for (index, point) in &self.missing {
            by_settings.entry(point.group()).or_default().push(*index);
        }
        let mut groups: Vec<Group> = by_settings.into_values().collect();

        let plans = self.for_site(site);
        let mut builds_seen = IndexSet::new();
        groups.sort_by_cached_key(|group| {
            let identities = build_identities(&plans[&group[0]]);
            let (order_of_first_use, _) = builds_seen.insert_full(identities);
            order_of_first_use
        });
        groups
    }

    fn for_site(&mut self, site: &Site) -> &Plans {
        let target = site.remote().map(|remote| remote.target.name.clone());
        if !self.by_target.contains_key(&target) {
            let plans = self.plan_all(site);
            self.by_target.insert(target.clone(), plans);
        }
        &self.by_target[&target]
    }

    /// Plans each missing point. Points that need different executables of one build are then
    /// planned again, each asking for all of those executables, so that the build is made once.
    fn plan_all(&self, site: &Site) -> Plans {
        let mut plans = Plans::new();
        for (index, point) in &self.missing {
            plans.insert(*index, self.plan(point, site, Vec::new()));
        }

        let executables = executables_by_build(&plans);
        for (index, planned) in &mut plans {
            if let Ok(plan) = planned
                && let Some(shared) = executables.get(&BuildKey::of(plan))
                && shared.len() > 1
            {
                *planned = self.plan(&self.missing[index], site, shared.clone());
            }
        }
        plans
    }

    fn plan(&self, point: &Point, site: &Site, also_built: Vec<Rooted>) -> Result<Plan> {
        let mut settings = self.settings.clone();
        settings.also_built = also_built;
        settings.request.env = planning::variables(point.variables());
        if let Some(benchmark) = &mut settings.benchmark {
            axes::set_clocks(&mut benchmark.clocks, &point.settings);
        }

        let seeks_verdict = settings
            .benchmark
            .as_ref()
            .is_some_and(|benchmark| !benchmark.aim.is_precision());

        let users_program = self.programs.at(&point.settings);
        let revision = self.revisions.at(users_program, point);
        settings.variant = variant_of(point, revision.map(|folder| folder.commit.clone()));
        let command = &point.settings[COMMAND_AXIS];
        let instance_name = point.settings.get(INSTANCE_AXIS).map(String::as_str);
        let instance = choose::instance(self.lab, users_program, instance_name)?;
        let (program, instance) = match revision {
            Some(revision) => revision.sources(self.lab, users_program, command, instance),
            None => (users_program.clone(), instance),
        };
        let subject = Subject {
            program: &program,
            command,
            instance: instance.as_ref(),
        };

        let mut build = BuildSettings {
            platform: site.platform(),
            ..self.build.clone()
        };
        if let Some(revision) = revision {
            let builds = subject.builds(self.lab, &settings.request.env, build.clone())?;
            build.marks = folder_marks(&builds, &builds, Some(revision));
            build.revision = Some(revision.source.clone());
        }
        let mut plan = subject.plan(self.lab, build, settings)?;
        plan.request.program = self.lab.workspace.program_argument(users_program);
        if seeks_verdict {
            plan.check_chosen_metric()?;
            plan.time_kernels_apart();
        }
        Ok(plan)
    }
}

/// What `--rev` would record. `None` for a sweep without revisions.
fn variant_of(point: &Point, revision: Option<String>) -> Option<Variant> {
    let mut settings = point.settings.clone();
    settings.retain(|axis, _| Point::takes_turns_on(axis));
    Some(Variant {
        label: settings.get(REVISION_AXIS)?.clone(),
        settings,
        revision,
    })
}

fn build_identities(plan: &Result<Plan>) -> Vec<&String> {
    let builds = plan.iter().flat_map(|plan| &plan.builds);
    builds.map(|build| &build.identity).collect()
}

fn executables_by_build(plans: &Plans) -> HashMap<BuildKey, Vec<Rooted>> {
    let mut executables: HashMap<BuildKey, Vec<Rooted>> = HashMap::new();
    for plan in plans.values().flatten() {
        if plan.builds.is_empty() {
            continue;
        }
        let of_build = executables.entry(BuildKey::of(plan)).or_default();
        if !of_build.contains(&plan.launch.executable) {
            of_build.push(plan.launch.executable.clone());
        }
    }
    executables
}
