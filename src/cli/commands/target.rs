//! `target add`, `list`, `remove`, `build-agent` and `attach`.

use crate::cli::args::{AddTargetArgs, TargetAction};
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::terminal::summary::{self, SummaryForm};
use crate::cli::terminal::{layout, output};
use crate::execute::RunOutcome;
use crate::experiment::TargetOverrides;
use crate::experiment::attach::{self, Fetched, IfRunning};
use crate::present::view::Column;
use crate::record::{Run, StoredRun};
use crate::remote::host::{AgentBuild, AgentKind, Target, Targets, Ticket};
use crate::support::error::Result;
use crate::support::text;
use serde::Serialize;
use serde_json::json;

/// A target as `--json` prints it. Its stored form has no name, since the file's name is that.
#[derive(Serialize)]
struct NamedTarget<'a> {
    name: &'a str,
    #[serde(flatten)]
    settings: &'a Target,
}

impl<'a> NamedTarget<'a> {
    fn of(target: &'a Target) -> Self {
        Self {
            name: &target.name,
            settings: target,
        }
    }
}

pub(super) fn target(context: &Context, action: Option<TargetAction>) -> Result<Exit> {
    match action.unwrap_or(TargetAction::List) {
        TargetAction::Add(args) => add(context, *args),
        TargetAction::List => list(context),
        TargetAction::Remove { name } => remove(context, &name),
        TargetAction::BuildAgent { kinds } => build_agents(context, &kinds),
        TargetAction::Attach {
            target,
            forget: true,
            ..
        } => forget(context, target.as_deref()),
        TargetAction::Attach { target, stop, .. } => {
            let if_running = if stop {
                IfRunning::Stop
            } else {
                IfRunning::Follow
            };
            attach(context, target.as_deref(), if_running)
        }
    }
}

fn add(context: &Context, args: AddTargetArgs) -> Result<Exit> {
    let mut target = Target::from_address(args.url);
    target.name = args.name;
    target.dir = args.dir;
    target.toolchain = args.toolchain;
    target.opencl_library = args.opencl_library;
    TargetOverrides::from(args.settings).apply(&mut target, &context.workspace.current_folder);
    Targets::of(context.home()).add(&target, args.replace, &mut context.events())?;

    context.answer(&NamedTarget::of(&target), || {
        let Target { name, url, .. } = &target;
        format!("Target {name}: {url}\nNext: armbench doctor --target {name}")
    })
}

/// A damaged target does not hide the others.
fn list(context: &Context) -> Result<Exit> {
    let registry = Targets::of(context.home());
    let mut targets = Vec::new();
    for name in registry.names() {
        match registry.get(&name) {
            Ok(target) => targets.push(target),
            Err(error) => output::warning(&error.message),
        }
    }
    for ticket in Ticket::unattended(context.home()) {
        output::note(&format!(
            "the job {} was never fetched; to get it: armbench target attach {}",
            ticket.job,
            text::quote(&ticket.name)
        ));
    }

    let document: Vec<_> = targets.iter().map(NamedTarget::of).collect();
    context.answer(&document, || table(&targets))
}

fn table(targets: &[Target]) -> String {
    if targets.is_empty() {
        return "There are no targets. Add one: armbench target add NAME ssh://user@host".into();
    }
    let header = ["Target", "Address", "Builds"].map(Column::text);
    let rows = targets.iter().map(|target| {
        let builds = if target.builds { "there" } else { "here" };
        vec![target.name.clone(), target.url.to_string(), builds.into()]
    });
    layout::table(&header, rows)
}

fn remove(context: &Context, name: &str) -> Result<Exit> {
    Targets::of(context.home()).remove(name)?;
    context.answer(&json!({ "removed": name }), || format!("Removed {name}"))
}

fn build_agents(context: &Context, kinds: &[AgentKind]) -> Result<Exit> {
    let mut paths = Vec::new();
    for kind in kinds {
        let agent = AgentBuild::plan(*kind, context.home(), false).run(&mut context.events())?;
        paths.push(agent.display().to_string());
    }
    context.answer(&json!({ "agents": paths }), || paths.join("\n"))
}

fn forget(context: &Context, wanted: Option<&str>) -> Result<Exit> {
    let jobs = attach::forget(&context.lab(), wanted)?;
    context.answer(&json!({ "forgotten": jobs }), || {
        format!("Forgot {}", jobs.join(", "))
    })
}

fn attach(context: &Context, wanted: Option<&str>, if_running: IfRunning) -> Result<Exit> {
    let Fetched {
        outcomes,
        mut errors,
    } = attach::fetch(&context.lab(), wanted, if_running)?;

    // With no run to show, the last error is the command's answer.
    let fatal = if outcomes.is_empty() {
        errors.pop()
    } else {
        None
    };
    for error in &errors {
        output::error(error);
    }
    if let Some(error) = fatal {
        return Err(error);
    }
    print_runs(context, &outcomes)?;

    let of_runs = outcomes.iter().map(|outcome| outcome.failure.into());
    let of_errors = errors.iter().map(|error| error.kind.into());
    Ok(Exit::worst(of_runs.chain(of_errors)))
}

/// With one run, `--json` prints it as `run` does; with none or more, a list.
fn print_runs(context: &Context, outcomes: &[RunOutcome]) -> Result<()> {
    if context.json && outcomes.len() != 1 {
        let runs: Vec<&Run> = outcomes.iter().map(|outcome| &outcome.stored.run).collect();
        return output::json(&runs);
    }
    if outcomes.is_empty() {
        output::text("The job has ended. It made no run.");
    }
    for outcome in outcomes {
        let StoredRun { run, folder } = &outcome.stored;
        summary::print(run, Some(folder), context.form(SummaryForm::Text))?;
    }
    Ok(())
}
