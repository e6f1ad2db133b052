//! Where plans are carried out: on this machine, or on a target.

use super::args::TargetArgs;
use super::{Context, choose};
use crate::build::{self, Build, Built};
use crate::cli::exit::Exit;
use crate::event::Event;
use crate::execute::{self, Outcome};
use crate::plan::Plan;
use crate::process::signals;
use crate::project::manifest::Roots;
use crate::project::platform::Platform;
use crate::remote::host::{Finished, Parcel, Remote, Running, Target, Targets, Ticket};
use crate::remote::protocol::{Ending, Work};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::text;

pub(crate) enum Site {
    Here,
    There(Box<Remote>),
}

impl TargetArgs {
    pub(crate) fn targets(&self, context: &Context) -> Result<Vec<Target>> {
        let mut targets: Vec<Target> = Vec::new();
        for wanted in &self.target {
            let mut target = Targets(&context.workspace.home).get(wanted)?;
            self.settings.apply(context, &mut target);
            targets
                .extend((!targets.iter().any(|other| other.url == target.url)).then_some(target));
        }
        if targets.is_empty() && self.settings != Default::default() {
            return Err(Error::usage(
                "--agent, --build-on-target and --unattended need a --target",
            ));
        }
        Ok(targets)
    }

    pub(crate) fn only_target(&self, context: &Context) -> Result<Option<Target>> {
        match &self.targets(context)?[..] {
            [_, _, ..] => Err(Error::usage("this command takes one --target")
                .help("a sweep, or a validation run, spreads over several")),
            one => Ok(one.first().cloned()),
        }
    }
}

impl Site {
    pub(crate) fn open(context: &Context, target: Option<Target>) -> Result<Self> {
        let Some(target) = target else {
            return Ok(Self::Here);
        };
        let (home, events) = (&context.workspace.home, &mut context.progress.events());
        if Ticket::unattended(home).any(|ticket| ticket.target.url == target.url) {
            events(Event::Note(&format!(
                "{0} has a job that was never fetched; to get it: armbench target attach {0}",
                text::quote(&target.name)
            )));
        }
        Ok(Self::There(Box::new(
            Remote::reach(target, home, choose::is_interactive())?.with_agent(events)?,
        )))
    }

    pub(crate) fn remote(&self) -> Option<&Remote> {
        if let Self::There(remote) = self {
            Some(remote)
        } else {
            None
        }
    }

    pub(crate) fn platform(&self) -> Option<Platform> {
        self.remote().map(Remote::platform)
    }

    /// The target, if that is where builds are made.
    fn builder(&self) -> Option<&Remote> {
        self.remote().filter(|remote| remote.target.builds)
    }

    pub(crate) fn compile(
        &self,
        context: &Context,
        builds: &[Build],
        roots: &Roots,
        waits: bool,
    ) -> Result<Vec<Built>> {
        signals::catch()?;
        let Some(remote) = self
            .builder()
            .filter(|_| builds.iter().any(|build| build.may_start))
        else {
            return execute::compile(
                builds,
                roots,
                &|| context.board(),
                waits,
                &mut context.progress.events(),
            );
        };
        match perform(context, remote, |parcel| {
            parcel.compile(builds.to_vec(), roots, waits)
        })?
        .ending
        {
            Ending::Compiled(built) => Ok(built),
            other => Err(failure(&remote.target.name, other)),
        }
    }

    /// There is an outcome for each plan.
    pub(crate) fn execute(&self, context: &Context, plans: &[Plan]) -> Result<Vec<Outcome>> {
        signals::catch()?;
        let events = &mut context.progress.events();
        let outcomes = match self {
            Self::Here => {
                if rustix::process::geteuid().is_root()
                    && std::env::var_os("SUDO_UID").is_some_and(|uid| uid != "0")
                {
                    events(Event::Note(
                        "under sudo the program runs as root and root owns the results; armbench asks for root itself, for the clocks alone",
                    ));
                }
                execute::run(
                    plans,
                    &context.board()?,
                    &context.store,
                    choose::is_interactive(),
                    events,
                )
            }
            Self::There(remote) => submit_plans(context, remote, plans)
                .and_then(|running| outcomes(&remote.target.name, running.follow(events)?)),
        };
        finish_output(context);
        outcomes
    }
}

pub(crate) fn finish_output(context: &Context) {
    if !context.progress.finish() {
        // The reader is stuck and a signal has come: anything more that is printed would be stuck too.
        signal_hook::low_level::exit(
            signals::check()
                .map_or_else(|error| error.kind.into(), |()| Exit::FAILED)
                .code()
                .into(),
        );
    }
}

fn submit<'a>(
    context: &Context,
    remote: &'a Remote,
    pack: impl FnOnce(&mut Parcel<'_>) -> Result<Work>,
) -> Result<Running<'a>> {
    let mut parcel = Parcel::new(
        remote,
        &crate::board::own_profiles(&context.workspace.home, &context.workspace.root),
    )?;
    let (work, manner) = (
        pack(&mut parcel)?,
        (context.progress.live.get(), choose::is_interactive()),
    );
    signals::check()?;
    remote.submit(
        &parcel,
        work,
        &context.store,
        manner,
        &mut context.progress.events(),
    )
}

pub(crate) fn perform(
    context: &Context,
    remote: &Remote,
    pack: impl FnOnce(&mut Parcel<'_>) -> Result<Work>,
) -> Result<Finished> {
    signals::catch()?;
    submit(context, remote, pack)?.follow(&mut context.progress.events())
}

/// First makes the builds that are this machine's to make, and holds them until they are sent.
pub(crate) fn submit_plans<'a>(
    context: &Context,
    remote: &'a Remote,
    plans: &[Plan],
) -> Result<Running<'a>> {
    let (mut plans, mut locks, events) =
        (plans.to_vec(), Vec::new(), &mut context.progress.events());
    context.store.check_writable()?;
    if !remote.target.builds {
        for plan in &plans {
            execute::compile(
                &plan.builds,
                &plan.roots,
                &|| context.board(),
                plan.waits,
                events,
            )?;
        }
        for plan in &mut plans {
            for one in std::mem::take(&mut plan.builds) {
                let (lock, provenance) = build::hold(&one, &plan.roots, plan.waits, events)?;
                locks.push(lock);
                plan.built.push((one.is_library, provenance));
            }
        }
    }
    submit(context, remote, |parcel| parcel.run(plans))
}

/// A signal that this machine did not send is the target's trouble.
fn own_failure(failure: Option<ErrorKind>) -> Option<ErrorKind> {
    match (signals::pending(), failure) {
        (_, Some(ErrorKind::Board)) | (None, Some(ErrorKind::Signal(_))) => Some(ErrorKind::Board),
        (Some(signal), _) => Some(ErrorKind::Signal(signal)),
        (None, failure) => failure,
    }
}

pub(crate) fn failure(target: &str, ending: Ending) -> Error {
    match ending {
        Ending::Failed(error) => Error {
            kind: own_failure(Some(error.kind)).unwrap_or(error.kind),
            ..error
        },
        Ending::Lost(why) => signals::check()
            .err()
            .unwrap_or_else(|| Error::board(format!("the job on {target} was lost: {why}"))),
        _ => Error::board(format!("{target} answered for another kind of job")),
    }
}

pub(crate) fn outcomes(
    target: &str,
    Finished { ending, mut runs }: Finished,
) -> Result<Vec<Outcome>> {
    let Ending::Ran(ids) = ending else {
        let (error, kept) = (
            failure(target, ending),
            runs.iter()
                .map(|stored| stored.run.id.as_str())
                .collect::<Vec<_>>()
                .join(", "),
        );
        let help =
            error.help.iter().cloned().chain(
                (!kept.is_empty()).then(|| format!("what it had recorded is stored as {kept}")),
            );
        return Err(Error {
            help: Some(help.collect::<Vec<_>>().join("; ")),
            ..error
        });
    };
    let outcome = |(id, failure): (String, Option<ErrorKind>)| {
        let place = runs.iter().position(|stored| stored.run.id == id);
        let stored = runs.swap_remove(
            place.ok_or_else(|| Error::board(format!("{target} did not send the result {id}")))?,
        );
        Ok(Outcome {
            failure: own_failure(failure.or(stored.run.status.failure())),
            stored,
        })
    };
    Some(ids)
        .filter(|ids| !ids.is_empty())
        .ok_or_else(|| Error::board(format!("{target} sent no result")))?
        .into_iter()
        .map(outcome)
        .collect()
}
