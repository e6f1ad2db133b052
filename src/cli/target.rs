//! `target add`, `list`, `remove` and `attach`.

use super::args::{TargetAction, TargetSettings};
use super::{Context, choose, output, site, summary};
use crate::cli::exit::Exit;
use crate::execute::Outcome;
use crate::process::signals;
use crate::remote::host::{Remote, Target, Targets, Ticket};
use crate::remote::protocol::Ending;
use crate::support::error::{Error, Result};
use crate::support::text;
use serde_json::json;

impl TargetSettings {
    pub(crate) fn apply(&self, context: &Context, target: &mut Target) {
        target.agent = self
            .agent
            .as_ref()
            .map(|path| context.workspace.current_folder.join(path))
            .or(target.agent.take());
        target.builds |= self.build_on_target;
        target.unattended = self.unattended.or(target.unattended);
    }
}

pub(crate) fn dispatch(context: &Context, action: Option<TargetAction>) -> Result<Exit> {
    let targets = Targets(&context.workspace.home);
    match action.unwrap_or(TargetAction::List) {
        TargetAction::Add(args) => {
            let mut target = Target::at(args.url);
            (
                target.name,
                target.dir,
                target.toolchain,
                target.opencl_library,
            ) = (args.name, args.dir, args.toolchain, args.opencl_library);
            args.settings.apply(context, &mut target);
            targets.add(&target, args.replace, &mut context.progress.events())?;
            context.answer(&describe(&target), || {
                format!(
                    "Target {0}: {1}\nNext: armbench doctor --target {0}",
                    target.name, target.url
                )
            })
        }
        TargetAction::List => list(context),
        TargetAction::Remove { name } => {
            targets.remove(&name)?;
            context.answer(&json!({ "removed": name }), || format!("Removed {name}"))
        }
        TargetAction::Attach {
            target,
            stop,
            forget,
        } => attach(context, target.as_deref(), stop, forget),
    }
}

fn describe(target: &Target) -> serde_json::Value {
    let mut value = json!({ "name": target.name });
    value
        .as_object_mut()
        .into_iter()
        .zip(json!(target).as_object())
        .for_each(|(all, more)| all.extend(more.clone()));
    value
}

fn list(context: &Context) -> Result<Exit> {
    let (targets, home) = (Targets(&context.workspace.home), &context.workspace.home);
    let all: Vec<Target> = targets
        .names()
        .iter()
        .filter_map(|name| {
            targets
                .get(name)
                .inspect_err(|error| output::warning(&error.message))
                .ok()
        })
        .collect();
    for ticket in Ticket::unattended(home) {
        output::note(&format!(
            "the job {} was never fetched; to get it: armbench target attach {}",
            ticket.job,
            text::quote(&ticket.name)
        ));
    }
    context.answer(&all.iter().map(describe).collect::<Vec<_>>(), || {
        let row = |target: &Target| {
            vec![
                target.name.clone(),
                target.url.to_string(),
                if target.builds { "there" } else { "here" }.into(),
            ]
        };
        if all.is_empty() {
            "There are no targets. Add one: armbench target add NAME ssh://user@host".into()
        } else {
            output::table(&["Target", "Address", "Builds"], all.iter().map(row))
        }
    })
}

/// With one run, `--json` prints it as `run` does; with more, a list.
fn attach(context: &Context, wanted: Option<&str>, stops: bool, forgets: bool) -> Result<Exit> {
    let home = &context.workspace.home;
    let url = wanted
        .and_then(|wanted| Targets(home).get(wanted).ok())
        .map(|target| target.url);
    let is_wanted = |ticket: &Ticket| {
        wanted.is_none_or(|wanted| {
            wanted == ticket.name
                || wanted == ticket.job
                || url.as_ref() == Some(&ticket.target.url)
        })
    };
    let tickets: Vec<Ticket> = Ticket::unattended(home).filter(is_wanted).collect();
    if tickets.is_empty() {
        return Err(Error::usage(format!(
            "no job waits to be fetched{}",
            wanted
                .map(|name| format!(" from {name}"))
                .unwrap_or_default()
        )));
    }
    if forgets {
        let jobs: Vec<String> = tickets.iter().map(|ticket| ticket.job.clone()).collect();
        tickets.into_iter().for_each(Ticket::discard);
        return context.answer(&json!({ "forgotten": jobs }), || {
            format!("Forgot {}", jobs.join(", "))
        });
    }
    signals::catch()?;
    context.progress.live.set(true);
    let (mut outcomes, mut errors): (Vec<Outcome>, _) = (Vec::new(), Vec::new());
    for ticket in tickets {
        match signals::check().and_then(|()| fetch(context, ticket, stops)) {
            Ok(more) => outcomes.extend(more),
            Err(error) => errors.push(error),
        }
    }
    let last = errors.pop_if(|_| outcomes.is_empty());
    errors
        .iter()
        .for_each(|error| output::problem(&error.message, error.help.as_deref()));
    last.map_or(Ok(()), Err)?;
    match &outcomes[..] {
        [] => _ = context.answer(&json!([]), || "The job has ended. It made no run.".into())?,
        [_, _, ..] if context.json => output::json(
            &outcomes
                .iter()
                .map(|outcome| &outcome.stored.run)
                .collect::<Vec<_>>(),
        )?,
        all => all.iter().try_for_each(|outcome| {
            summary::report(
                context,
                &outcome.stored.run,
                Some(&outcome.stored.folder),
                false,
            )
        })?,
    }
    let exits = outcomes
        .iter()
        .map(|outcome| Exit::from(outcome.failure))
        .chain(errors.iter().map(|error| error.kind.into()));
    Ok(exits.max_by_key(|exit| exit.code()).unwrap_or(Exit::Passed))
}

fn fetch(context: &Context, ticket: Ticket, stops: bool) -> Result<Vec<Outcome>> {
    let (name, events) = (ticket.name.clone(), &mut context.progress.events());
    let remote = Remote::reach(
        ticket.target.clone(),
        &context.workspace.home,
        choose::is_interactive(),
    )?
    .with_agent(events)?;
    let running = remote.attach(ticket);
    if stops {
        running.stop()?;
    }
    let finished = running.follow(events);
    site::finish_output(context);
    match finished? {
        finished
            if matches!(
                finished.ending,
                Ending::Compiled(_) | Ending::Relayed { .. }
            ) =>
        {
            Ok(Vec::new())
        }
        finished => site::outcomes(&name, finished),
    }
}
