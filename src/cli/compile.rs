//! `compile`.

use super::args::CompileArgs;
use super::{Context, choose, output, planning};
use crate::build::Built;
use crate::error::{Exit, Result};
use crate::instance::{Instances, Kind};
use crate::process::signals;
use crate::{execute, text};

pub fn compile(context: &Context, args: CompileArgs) -> Result<Exit> {
    let (selection, events) = (&args.selection, &mut context.progress.events());
    let program = context.workspace.program(selection.program.as_deref())?;
    let command = selection.cmd_key.as_deref().map(|key| choose::named_command(&program, key)).transpose()?;
    let (env, settings) = (planning::variables(selection.env.clone()), args.build.settings(args.clean));
    planning::with_planner(context, &program, selection.only_instance()?, &env, settings, |planner, instance| {
        let mut builds = planner.compile(command.as_deref(), events)?;
        planning::skip_unseen_counting(context, &mut builds);
        instance.map_or(Ok(()), |instance| Instances(&context.workspace.home).choose(instance))?;
        signals::catch()?;
        let built = execute::compile(&builds, &planner.roots, &|| context.board(), !selection.no_wait, events)?;

        let value = serde_json::json!({ "program": program.name, "instance": instance.map(|instance| &instance.name), "builds": built });
        context.answer(&value, || match instance {
            _ if !built.is_empty() => built.iter().map(describe).collect(),
            Some(instance) if instance.kind == Kind::Prebuilt => {
                format!("{} is prebuilt and is used as it is", instance.name)
            }
            _ => format!("{} has nothing to build", program.name),
        })
    })
}

fn describe(built: &Built) -> String {
    let state = if built.reason.is_some() { "built" } else { "up to date" };
    format!(
        "{} is {state}: {} in {}\n",
        built.name,
        text::count(built.targets.len(), "executable"),
        output::path(&built.folder)
    )
}
