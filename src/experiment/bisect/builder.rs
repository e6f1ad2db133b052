//! From a bisection's commits to plans that are ready to run.

use super::folder::{BUILDS, BisectionFolder, disk_usage};
use crate::build;
use crate::experiment::lab::Lab;
use crate::experiment::site::Site;
use crate::experiment::variants::{Experiment, PlacedRevision};
use crate::plan::{FinishedBuilds, Origin, Plan, Profiling, RunSettings};
use crate::project::instance::{Checkout, Leftovers, UsersRepository};
use crate::support::error::{At, Error, Result};
use crate::support::files;
use indicatif::BinaryBytes;
use serde::{Deserialize, Serialize};
use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};

const BUILT_FILE: &str = "built.json";
/// The two ends, the two nearest commits, and the one between them.
const MOST_COPIES: u64 = 5;

/// Builds the commits of one bisection.
pub(super) struct Builder<'a> {
    pub lab: &'a Lab<'a>,
    pub site: &'a Site,
    pub experiment: &'a Experiment,
    pub repository: &'a UsersRepository,
    pub folder: &'a BisectionFolder,
    /// Whether the metric is a kernel's, so that something must time the kernels.
    pub needs_kernels: bool,
    pub has_told_size: Cell<bool>,
}

/// A plan for each commit, and the checkouts that those read.
pub(super) struct Prepared {
    pub plans: Vec<Plan>,
    _checkouts: Vec<Checkout>,
}

/// What kept a commit from getting a plan.
pub(super) struct Obstacle {
    pub commit: String,
    pub error: Error,
}

/// What a copy remembers of its build.
#[derive(Serialize, Deserialize)]
struct Built {
    /// Of the checkout, from the stage.
    top: PathBuf,
    builds: FinishedBuilds,
    origin: Origin,
}

impl Builder<'_> {
    pub(super) fn prepare(
        &self,
        commits: &[&str],
        settings: &RunSettings,
    ) -> std::result::Result<Prepared, Obstacle> {
        let mut checkouts = Vec::new();
        let mut plans = Vec::new();
        for commit in commits {
            let plan = match self.site.builder() {
                Some(_) => self.build_on_target(commit, settings, &mut checkouts),
                None => self.build_and_keep(commit, settings),
            };
            plans.push(plan.map_err(|error| Obstacle {
                commit: (*commit).into(),
                error,
            })?);
        }
        Ok(Prepared {
            plans,
            _checkouts: checkouts,
        })
    }

    /// A target keeps no copies, so each commit of a trial has a checkout and a build of its own.
    fn build_on_target(
        &self,
        commit: &str,
        settings: &RunSettings,
        held: &mut Vec<Checkout>,
    ) -> Result<Plan> {
        let versioned = self.experiment.versioned(self.lab);
        let revision = versioned.check_out(self.lab, &[commit], held)?.remove(0);
        let plan = self.plan(
            &PlacedRevision {
                revision,
                builds_in: None,
            },
            settings,
        )?;
        self.site
            .compile(self.lab, &plan.builds, &plan.roots, plan.when_busy)?;
        Ok(plan)
    }

    fn build_and_keep(&self, commit: &str, settings: &RunSettings) -> Result<Plan> {
        let copy = self.folder.copy_of(commit);
        if !copy.exists() {
            self.build(commit, settings)?;
            self.folder.keep(commit)?;
            self.tell_size(&copy);
        }

        let file = copy.join(BUILT_FILE);
        let built: Built =
            serde_json::from_slice(&fs::read(&file).at("read", &file)?).at("read", &file)?;
        let mut plan = self.plan(&self.placed(&copy, &built.top, commit)?, settings)?;
        plan.builds.clear();
        plan.built = built.builds;
        plan.origin = built.origin;
        plan.stand_in = Some(self.folder.stand_in(commit));
        Ok(plan)
    }

    /// Moves the stage's checkout to `commit`, and builds it.
    fn build(&self, commit: &str, settings: &RunSettings) -> Result<()> {
        let stage = self.folder.stage();
        self.folder.unpark()?;
        let checkouts = Checkout::of_each(
            &self.repository.top,
            &[commit],
            &stage,
            Leftovers::Keep,
            &mut |_| {},
        )?;
        let top = checkouts[0].top.strip_prefix(&stage).at("place", &stage)?;

        let plan = self.plan(&self.placed(&stage, top, commit)?, settings)?;
        let origin = plan.read_origin();
        self.site
            .compile(self.lab, &plan.builds, &plan.roots, plan.when_busy)?;
        let mut builds = FinishedBuilds::default();
        for build in &plan.builds {
            let (_lock, provenance) =
                build::hold(build, &plan.roots, plan.when_busy, &mut self.lab.events())?;
            builds.add(build, provenance);
        }

        let file = stage.join(BUILT_FILE);
        let top = top.into();
        files::write_json(
            &file,
            &Built {
                top,
                builds,
                origin,
            },
        )
        .at("write", &file)
    }

    /// `commit` in the stage or in a copy of it, which is `place`.
    fn placed(&self, place: &Path, top: &Path, commit: &str) -> Result<PlacedRevision> {
        let versioned = self.experiment.versioned(self.lab);
        Ok(PlacedRevision {
            revision: versioned.folder_in(&place.join(top), commit, self.repository)?,
            builds_in: Some(place.join(BUILDS)),
        })
    }

    fn plan(&self, placed: &PlacedRevision, settings: &RunSettings) -> Result<Plan> {
        let plan_with = |settings: &RunSettings| -> Result<Plan> {
            let mut plan =
                self.experiment
                    .plan_at(self.lab, self.site, placed.clone(), settings)?;
            plan.time_kernels_apart();
            Ok(plan)
        };
        let mut settings = settings.clone();
        if self.needs_kernels && settings.profiling.is_none() {
            let metric = settings.request.metric.take();
            let launch = plan_with(&settings)?.launch;
            let has_own_timer =
                launch.kernel_timing.is_some() || launch.parser.is_some() && !launch.uses_opencl();
            settings.profiling = (!has_own_timer).then(Profiling::default);
            settings.request.metric = metric;
        }
        plan_with(&settings)
    }

    fn tell_size(&self, copy: &Path) {
        if self.has_told_size.replace(true) {
            return;
        }
        let bytes = disk_usage(&self.folder.stage()) + MOST_COPIES * disk_usage(copy);
        self.lab.note(&format!(
            "this takes up to about {} of disk in {}, and gives it back at the end",
            BinaryBytes(bytes),
            files::shown(&self.folder.path)
        ));
    }
}
