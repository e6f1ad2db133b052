//! `compile`: the builds of an experiment, without its runs.

use super::lab::Lab;
use super::site::Site;
use super::targets::TargetChoice;
use super::{choose, planning};
use crate::build::BuildReport;
use crate::plan::BuildSettings;
use crate::process::lock::WhenBusy;
use crate::project::instance::{Instance, Instances};
use crate::support::error::Result;

/// What the user asked of `compile`.
pub(crate) struct CompileSpec {
    pub program: Option<String>,
    /// `None` for all the program's commands.
    pub command: Option<String>,
    pub instance: Option<String>,
    pub env: Vec<(String, String)>,
    pub targets: TargetChoice,
    pub build: BuildSettings,
    /// What to do if the board is in use.
    pub when_busy: WhenBusy,
}

/// What came of `compile`.
pub(crate) struct Compiled {
    pub program: String,
    pub instance: Option<Instance>,
    pub builds: Vec<BuildReport>,
}

/// Brings the program's builds up to date. The instance that is built becomes the one that later
/// commands use.
pub(crate) fn compile(lab: &Lab<'_>, spec: CompileSpec) -> Result<Compiled> {
    let program = lab.workspace.program(spec.program.as_deref())?;
    let command = match &spec.command {
        Some(key) => Some(choose::named_command(&program, key)?),
        None => None,
    };
    let site = Site::open_for_building(lab, spec.targets.only(lab)?)?;
    let instance = choose::instance(lab, &program, spec.instance.as_deref())?;

    planning::warn_of_repeats(lab, &spec.env);
    let env = planning::variables(spec.env);
    let settings = BuildSettings {
        platform: site.platform(),
        ..spec.build
    };
    let (mut builds, roots) = planning::with_planner(
        lab,
        &program,
        instance.as_ref(),
        &env,
        settings,
        |planner| {
            let builds = planner.plan_builds(command.as_deref(), &mut lab.events())?;
            Ok((builds, planner.roots.clone()))
        },
    )?;
    planning::skip_needless_counting(lab, &mut builds);

    if let Some(instance) = &instance {
        Instances::of(lab.home()).choose(instance)?;
    }
    Ok(Compiled {
        builds: site.compile(lab, &builds, &roots, spec.when_busy)?,
        program: program.name,
        instance,
    })
}
