//! From a program, an instance's name and variables to a planner.

use super::{Context, choose, ck};
use crate::build::Build;
use crate::plan::{BuildSettings, Plan, Planner, RunSettings};
use crate::project::instance::{Instance, Tree};
use crate::project::manifest::Program;
use crate::support::error::Result;
use crate::support::values::Variables;

pub(crate) fn variables(given: impl IntoIterator<Item = (String, String)>) -> Variables {
    given
        .into_iter()
        .map(|(name, value)| (name.clone(), ck::undouble(&name, &value)))
        .collect()
}

pub(crate) fn with_planner<T>(
    context: &Context,
    program: &Program,
    instance: Option<&str>,
    env: &Variables,
    settings: BuildSettings,
    work: impl FnOnce(&Planner<'_>, Option<&Instance>) -> Result<T>,
) -> Result<T> {
    let instance = choose::instance(context, program, instance)?;
    let library = instance
        .as_ref()
        .map(|instance| context.workspace.library(&instance.library))
        .transpose()?;
    let tree = instance
        .as_ref()
        .zip(library.as_ref())
        .map(|(instance, library)| Tree::open(instance, library))
        .transpose()?;
    let tree = tree.map(|tree| Tree {
        platform: settings.platform.clone(),
        ..tree
    });
    let planner = Planner::new(
        &context.workspace,
        program,
        tree.as_ref(),
        env,
        settings,
        &mut context.progress.events(),
    )?;
    work(&planner, instance.as_ref())
}

/// The variables are `run.request.env`.
pub(crate) fn plan(
    context: &Context,
    program: &Program,
    command: &str,
    instance: Option<&str>,
    build: BuildSettings,
    run: RunSettings,
) -> Result<Plan> {
    with_planner(
        context,
        program,
        instance,
        &run.request.env.clone(),
        build,
        |planner, _| {
            let mut plan = planner.run(command, run, &mut context.progress.events())?;
            skip_unseen_counting(context, &mut plan.builds);
            Ok(plan)
        },
    )
}

/// Counting a build's steps takes time, and only a progress bar needs the count.
pub(crate) fn skip_unseen_counting(context: &Context, builds: &mut [Build]) {
    builds
        .iter_mut()
        .filter(|_| !context.progress.draws_bars())
        .for_each(|build| build.dry_run.clear());
}
