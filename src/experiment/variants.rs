//! One command of a program, and the variants of it that an experiment runs.

use super::lab::Lab;
use super::site::Site;
use super::spec::RunSpec;
use super::targets::TargetChoice;
use super::{choose, earlier, planning};
use crate::plan::{BuildSettings, Plan, RunSettings, Shard};
use crate::project::manifest::Program;
use crate::support::error::Result;

/// What to run, with every name looked up, before it is known where.
pub(super) struct Experiment {
    pub program: Program,
    command: String,
    /// At least one. The first is the baseline.
    variants: Vec<Variant>,
    pub targets: TargetChoice,
    build: BuildSettings,
    /// What all variants share.
    pub settings: RunSettings,
}

/// One side of an experiment, given by what sets it apart from the others. Each gets its own run.
struct Variant {
    /// `None` for the instance that is used when none is named.
    instance: Option<String>,
}

impl Variant {
    /// What follows the `@` in the name of its run.
    fn label(&self) -> &str {
        self.instance.as_deref().unwrap_or_default()
    }
}

impl Experiment {
    pub(super) fn resolve(lab: &Lab<'_>, mut spec: RunSpec) -> Result<Self> {
        let earlier = earlier::inherit(lab, &mut spec)?;
        let program = lab.workspace.program(spec.program.as_deref())?;
        let command = choose::command(lab, &program, spec.command.as_deref())?;
        let variants = variants_of(&spec);

        let current_folder = &lab.workspace.current_folder;
        let mut env = planning::variables(spec.env);
        let mut settings = spec.settings;
        settings.profiling = spec.profiler.resolve(&mut env, current_folder)?;
        settings.request.env = env;
        settings.request.args = spec.args;
        settings.request.known_failures = spec.known_failures.map(|path| current_folder.join(path));
        settings.selection.earlier = earlier;
        settings.selection.wants_total = lab.frontend.draws_bars();

        Ok(Self {
            program,
            command,
            variants,
            targets: spec.targets,
            build: spec.build,
            settings,
        })
    }

    /// A plan for each variant.
    pub(super) fn plans(&self, lab: &Lab<'_>, site: &Site) -> Result<Vec<Plan>> {
        let shard = self.settings.selection.shard;
        self.variants
            .iter()
            .map(|variant| self.plan(lab, site, variant, shard))
            .collect()
    }

    /// The plan for one shard of the baseline's tests.
    pub(super) fn shard_plan(&self, lab: &Lab<'_>, site: &Site, shard: Shard) -> Result<Plan> {
        self.plan(lab, site, &self.variants[0], Some(shard))
    }

    fn plan(
        &self,
        lab: &Lab<'_>,
        site: &Site,
        variant: &Variant,
        shard: Option<Shard>,
    ) -> Result<Plan> {
        let mut settings = self.settings.clone();
        if self.variants.len() > 1 {
            settings.name = settings
                .name
                .map(|name| format!("{name}@{}", variant.label()));
        }
        settings.selection.shard = shard;
        settings.request.shard = shard.map(|shard| format!("{}/{}", shard.part, shard.parts));

        let instance = variant.instance.as_deref();
        planning::plan(
            lab,
            site,
            &self.program,
            &self.command,
            instance,
            &self.build,
            settings,
        )
    }
}

/// A benchmark has a variant for each instance that is named. Anything else has one.
fn variants_of(spec: &RunSpec) -> Vec<Variant> {
    let is_comparison = spec.settings.benchmark.is_some() && spec.instances.len() > 1;
    if !is_comparison {
        let instance = spec.instances.first().cloned();
        return vec![Variant { instance }];
    }
    spec.instances
        .iter()
        .map(|name| Variant {
            instance: Some(name.clone()),
        })
        .collect()
}
