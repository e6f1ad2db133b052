//! `compile`.

use super::args::CompileArgs;
use super::site::Site;
use super::{Context, choose, output, planning};
use crate::build::Built;
use crate::cli::exit::Exit;
use crate::plan::BuildSettings;
use crate::project::instance::{Instances, Kind};
use crate::remote::host::Remote;
use crate::support::error::Result;
use crate::support::text;

pub(crate) fn compile(context: &Context, args: CompileArgs) -> Result<Exit> {
    let (selection, events) = (&args.selection, &mut context.progress.events());
    let program = context.workspace.program(selection.program.as_deref())?;
    let command = selection
        .cmd_key
        .as_deref()
        .map(|key| choose::named_command(&program, key))
        .transpose()?;
    // Cross-compiling needs to know the target, but no agent on it.
    let site = match selection.target.only_target(context)? {
        Some(target) if !target.builds => Site::There(Box::new(Remote::reach(
            target,
            &context.workspace.home,
            choose::is_interactive(),
        )?)),
        target => Site::open(context, target)?,
    };
    let env = planning::variables(selection.env.clone());
    let settings = BuildSettings {
        platform: site.platform(),
        clean: args.clean,
        ..args.build.settings()
    };
    planning::with_planner(
        context,
        &program,
        selection.only_instance()?,
        &env,
        settings,
        |planner, instance| {
            let mut builds = planner.compile(command.as_deref(), events)?;
            planning::skip_unseen_counting(context, &mut builds);
            instance.map_or(Ok(()), |instance| {
                Instances(&context.workspace.home).choose(instance)
            })?;
            let built = site.compile(context, &builds, &planner.roots, !selection.no_wait)?;

            let value = serde_json::json!({ "program": program.name, "instance": instance.map(|instance| &instance.name), "builds": built });
            context.answer(&value, || match instance {
                _ if !built.is_empty() => built.iter().map(describe).collect(),
                Some(instance) if instance.kind == Kind::Prebuilt => {
                    format!("{} is prebuilt and is used as it is", instance.name)
                }
                _ => format!("{} has nothing to build", program.name),
            })
        },
    )
}

fn describe(built: &Built) -> String {
    let state = if built.reason.is_some() {
        "built"
    } else {
        "up to date"
    };
    format!(
        "{} is {state}: {} in {}\n",
        built.name,
        text::count(built.targets.len(), "executable"),
        output::path(&built.folder)
    )
}
