//! Spreads tasks over sites. A board takes its next task when it is free; Slurm does its own queueing.

use super::site::{self, Site};
use super::{Context, output};
use crate::agent::protocol::SentEvent;
use crate::error::{Exit, Result};
use crate::event::Event;
use crate::execute::Outcome;
use crate::plan::Plan;
use crate::process::signals;
use crate::remote::{Finished, Running, Target, Ticket};
use std::collections::VecDeque;
use std::sync::mpsc;

/// A task is some plans that run together, on one board.
pub trait Tasks {
    type Task: Send;

    /// The plans of `task` for this site. With none, it is passed over.
    fn prepare(&mut self, task: &mut Self::Task, site: &Site) -> Result<Vec<Plan>>;

    fn started(&mut self, _task: &Self::Task, _job: &str) -> Result<()> {
        Ok(())
    }

    /// Returns tasks to do in its place. An error starts no further task.
    fn ended(&mut self, task: Self::Task, outcome: Result<Vec<Outcome>>) -> Result<Vec<Self::Task>>;
}

/// Targets that do not answer are left out, as long as one does.
pub fn open_sites(context: &Context, targets: Vec<Target>) -> Result<Vec<Site>> {
    if targets.is_empty() {
        return Ok(vec![Site::Here]);
    }
    let (mut sites, mut errors) = (Vec::new(), Vec::new());
    for target in targets {
        match Site::open(context, Some(target)) {
            Ok(site) => sites.push(site),
            Err(error) => errors.push(error),
        }
    }
    let last = errors.pop_if(|_| sites.is_empty());
    errors.iter().for_each(|error| output::warning(&format!("going on without a target: {}", error.message)));
    last.map_or(Ok(sites), Err)
}

enum News<T> {
    Event(usize, SentEvent),
    /// With whether its job was an earlier command's.
    Ended(usize, T, Box<Result<Finished>>, bool),
}

/// `earlier` are tasks whose jobs were started before, and never fetched. Those that did not get to their end run again.
pub fn spread<T: Tasks>(
    context: &Context,
    sites: &[Site],
    tasks: &mut T,
    queue: Vec<T::Task>,
    earlier: Vec<(T::Task, Ticket)>,
) -> Result<()> {
    signals::catch()?;
    let mut queue = VecDeque::from(queue);
    let remotes: Vec<_> = sites
        .iter()
        .filter_map(|site| if let Site::There(remote) = site { Some((site, &**remote)) } else { None })
        .collect();
    if remotes.is_empty() {
        while let Some(mut task) = queue.pop_front() {
            let outcome = tasks.prepare(&mut task, &Site::Here).and_then(|plans| Site::Here.execute(context, &plans));
            tasks.ended(task, outcome)?.into_iter().rev().for_each(|task| queue.push_front(task));
            signals::check()?;
        }
        return Ok(());
    }
    let is_alone = remotes.len() == 1 && remotes[0].1.room() == 1;
    let (mut room, mut active, mut stopped): (Vec<isize>, _, _) =
        (remotes.iter().map(|(_, remote)| remote.room() as isize).collect(), 0, Ok(()));
    let (sender, news) = mpsc::channel();
    std::thread::scope(|scope| {
        let follow = |index: usize, task: T::Task, running, is_earlier: bool| {
            let sender = sender.clone();
            scope.spawn(move || {
                let finished =
                    Running::follow(running, &mut |event| _ = sender.send(News::Event(index, SentEvent::of(event))));
                let _ = sender.send(News::Ended(index, task, Box::new(finished), is_earlier));
            });
        };
        for (task, ticket) in earlier {
            let Some(index) = remotes.iter().position(|(_, remote)| remote.target.url == ticket.target.url) else {
                queue.push_front(task);
                continue;
            };
            follow(index, task, remotes[index].1.attach(ticket), true);
            (room[index], active) = (room[index] - 1, active + 1);
        }
        loop {
            let goes_on = stopped.is_ok() && signals::pending().is_none();
            let free =
                (0..room.len()).rev().max_by_key(|index| room[*index]).filter(|index| goes_on && room[*index] > 0);
            let (task, outcome) = if let Some((index, mut task)) =
                free.and_then(|index| Some((index, queue.pop_front()?)))
            {
                let (site, remote) = remotes[index];
                let submit = |plans: Vec<Plan>| {
                    (!plans.is_empty()).then(|| site::submit_plans(context, remote, &plans)).transpose()
                };
                match tasks.prepare(&mut task, site).and_then(submit) {
                    Ok(Some(running)) => {
                        stopped = tasks.started(&task, &running.ticket.job);
                        follow(index, task, running, false);
                        (room[index], active) = (room[index] - 1, active + 1);
                        continue;
                    }
                    // The target is at fault, and nothing ran: another can do this task.
                    Err(error) if error.exit == Exit::Board && room.iter().filter(|room| **room >= 0).count() > 1 => {
                        output::warning(&format!("going on without a target: {}", error.message));
                        room[index] = isize::MIN / 2;
                        queue.push_front(task);
                        continue;
                    }
                    nothing => (task, nothing.map(|_| Vec::new())),
                }
            } else {
                match (active > 0).then(|| news.recv().ok()).flatten() {
                    None => break,
                    Some(News::Event(index, event)) => {
                        show(context, &remotes[index].1.target.name, event, is_alone);
                        continue;
                    }
                    Some(News::Ended(index, task, finished, is_earlier)) => {
                        // A board that cannot be heard gets no more work.
                        (room[index], active) = (
                            if finished.is_err() && !remotes[index].1.is_slurm() {
                                isize::MIN / 2
                            } else {
                                room[index] + 1
                            },
                            active - 1,
                        );
                        let outcome =
                            finished.and_then(|finished| site::outcomes(&remotes[index].1.target.name, finished));
                        if is_earlier
                            && outcome.as_ref().map_or(true, |all| all.iter().any(|one| one.exit == Exit::Board))
                        {
                            queue.push_front(task);
                            continue;
                        }
                        (task, outcome)
                    }
                }
            };
            context.progress.clear();
            match tasks.ended(task, outcome) {
                Ok(more) => more.into_iter().rev().for_each(|task| queue.push_front(task)),
                Err(error) => stopped = std::mem::replace(&mut stopped, Ok(())).and(Err(error)),
            }
        }
    });
    signals::check().and(stopped)?;
    queue.is_empty().then_some(()).ok_or_else(|| crate::error::Error::board("no target is left to run the rest"))
}

/// The progress of several boards at once would be a muddle, so of those only what matters is shown.
fn show(context: &Context, target: &str, event: SentEvent, is_alone: bool) {
    let events = &mut context.progress.events();
    match event {
        event if is_alone => event.replay(events),
        SentEvent::Note(text) => events(Event::Note(&format!("{target}: {text}"))),
        SentEvent::Warning(text) => events(Event::Warning(&format!("{target}: {text}"))),
        _ => {}
    }
}
