//! Spreads tasks over sites. A board takes its next task when it is free; Slurm does its own queueing.

use super::site::{self, Site};
use super::{Context, output};
use crate::event::Event;
use crate::execute::Outcome;
use crate::plan::Plan;
use crate::process::signals;
use crate::remote::host::{Finished, Remote, Running, Target, Ticket};
use crate::remote::protocol::SentEvent;
use crate::support::error::{Error, ErrorKind, Result};
use std::collections::VecDeque;
use std::sync::mpsc;

/// A task is some plans that run together, on one board.
pub(crate) trait Tasks {
    type Task: Send;

    /// The plans of `task` for this site. With none, it is passed over.
    fn prepare(&mut self, task: &mut Self::Task, site: &Site) -> Result<Vec<Plan>>;

    fn started(&mut self, _task: &Self::Task, _job: &str) -> Result<()> {
        Ok(())
    }

    /// Returns tasks to do in its place. An error starts no further task.
    fn ended(&mut self, task: Self::Task, outcome: Result<Vec<Outcome>>)
    -> Result<Vec<Self::Task>>;
}

/// Targets that do not answer are left out, as long as one does.
pub(crate) fn open_sites(context: &Context, targets: Vec<Target>) -> Result<Vec<Site>> {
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
    errors.iter().for_each(|error| {
        output::warning(&format!("going on without a target: {}", error.message));
    });
    last.map_or(Ok(sites), Err)
}

enum News<T> {
    Event(usize, SentEvent),
    /// With whether its job was an earlier command's.
    Ended(usize, T, Box<Result<Finished>>, bool),
}

/// `earlier` are tasks whose jobs were started before, and never fetched. Those that did not get to their end run again.
pub(crate) fn spread<T: Tasks>(
    context: &Context,
    sites: &[Site],
    tasks: &mut T,
    queue: Vec<T::Task>,
    earlier: Vec<(T::Task, Ticket)>,
) -> Result<()> {
    signals::catch()?;
    let boards = sites.iter().filter_map(|site| {
        site.remote().map(|remote| Member {
            site,
            remote,
            jobs: 0,
            is_lost: false,
        })
    });
    let mut farm = Farm {
        context,
        tasks,
        boards: boards.collect(),
        queue: queue.into(),
        stopped: None,
    };
    if farm.boards.is_empty() {
        farm.run_here();
    } else {
        farm.run_on_boards(earlier);
    }
    signals::check().and(farm.stopped.map_or(Ok(()), Err))?;
    farm.queue
        .is_empty()
        .then_some(())
        .ok_or_else(|| Error::board("no target is left to run the rest"))
}

struct Farm<'a, T: Tasks> {
    context: &'a Context,
    tasks: &'a mut T,
    boards: Vec<Member<'a>>,
    queue: VecDeque<T::Task>,
    /// The first error after which no task starts.
    stopped: Option<Error>,
}

struct Member<'a> {
    site: &'a Site,
    remote: &'a Remote,
    jobs: usize,
    /// A board that cannot be heard gets no more work.
    is_lost: bool,
}

impl Member<'_> {
    fn room(&self) -> usize {
        if self.is_lost {
            0
        } else {
            self.remote.room().saturating_sub(self.jobs)
        }
    }
}

impl<'a, T: Tasks> Farm<'a, T> {
    fn next_task(&mut self) -> Option<T::Task> {
        self.queue
            .pop_front_if(|_| self.stopped.is_none() && signals::pending().is_none())
    }

    fn run_here(&mut self) {
        while let Some(mut task) = self.next_task() {
            let plans = self.tasks.prepare(&mut task, &Site::Here);
            self.end(
                task,
                plans.and_then(|plans| Site::Here.execute(self.context, &plans)),
            );
        }
    }

    fn run_on_boards(&mut self, earlier: Vec<(T::Task, Ticket)>) {
        let (sender, news) = mpsc::channel();
        std::thread::scope(|scope| {
            let follow = |board: usize, task: T::Task, running: Running<'a>, is_earlier: bool| {
                let sender = sender.clone();
                scope.spawn(move || {
                    let finished = running.follow(&mut |event| {
                        _ = sender.send(News::Event(board, SentEvent::of(event)));
                    });
                    let _ = sender.send(News::Ended(board, task, Box::new(finished), is_earlier));
                });
            };
            for (task, ticket) in earlier {
                match self
                    .boards
                    .iter()
                    .position(|board| board.remote.target.url == ticket.target.url)
                {
                    Some(board) => {
                        self.boards[board].jobs += 1;
                        follow(board, task, self.boards[board].remote.attach(ticket), true);
                    }
                    None => self.queue.push_front(task),
                }
            }
            loop {
                while let Some((board, task)) = self
                    .roomiest()
                    .and_then(|board| Some((board, self.next_task()?)))
                {
                    if let Some((task, running)) = self.submit(board, task) {
                        follow(board, task, running, false);
                    }
                }
                match self
                    .boards
                    .iter()
                    .any(|board| board.jobs > 0)
                    .then(|| news.recv())
                {
                    Some(Ok(News::Event(board, event))) => self.show(board, event),
                    Some(Ok(News::Ended(board, task, how, is_earlier))) => {
                        self.fetched(board, task, *how, is_earlier);
                    }
                    _ => break,
                }
            }
        });
    }

    fn roomiest(&self) -> Option<usize> {
        let room = |board: &usize| self.boards[*board].room();
        (0..self.boards.len())
            .rev()
            .max_by_key(room)
            .filter(|board| room(board) > 0)
    }

    fn submit(&mut self, board: usize, mut task: T::Task) -> Option<(T::Task, Running<'a>)> {
        let Member { site, remote, .. } = self.boards[board];
        let send = |plans: Vec<Plan>| {
            (!plans.is_empty()).then(|| site::submit_plans(self.context, remote, &plans))
        };
        let has_others = self.boards.iter().filter(|board| !board.is_lost).count() > 1;
        match self
            .tasks
            .prepare(&mut task, site)
            .and_then(|plans| send(plans).transpose())
        {
            Ok(Some(running)) => {
                self.stopped = self.tasks.started(&task, &running.ticket.job).err();
                self.boards[board].jobs += 1;
                return Some((task, running));
            }
            // The target is at fault, and nothing ran: another can do this task.
            Err(error) if error.kind == ErrorKind::Board && has_others => {
                output::warning(&format!("going on without a target: {}", error.message));
                self.boards[board].is_lost = true;
                self.queue.push_front(task);
            }
            nothing => self.end(task, nothing.map(|_| Vec::new())),
        }
        None
    }

    fn fetched(
        &mut self,
        board: usize,
        task: T::Task,
        finished: Result<Finished>,
        is_earlier: bool,
    ) {
        let board = &mut self.boards[board];
        board.jobs -= 1;
        board.is_lost |= finished.is_err() && !board.remote.is_slurm();
        let outcome =
            finished.and_then(|finished| site::outcomes(&board.remote.target.name, finished));
        let is_cut_short = outcome.as_ref().map_or(true, |all| {
            all.iter().any(|one| one.failure == Some(ErrorKind::Board))
        });
        if is_earlier && is_cut_short {
            self.queue.push_front(task);
        } else {
            self.end(task, outcome);
        }
    }

    fn end(&mut self, task: T::Task, outcome: Result<Vec<Outcome>>) {
        self.context.progress.clear();
        match self.tasks.ended(task, outcome) {
            Ok(more) => more
                .into_iter()
                .rev()
                .for_each(|task| self.queue.push_front(task)),
            Err(error) => _ = self.stopped.get_or_insert(error),
        }
    }

    /// The progress of several boards at once would be a muddle, so of those only what matters is shown.
    fn show(&self, board: usize, event: SentEvent) {
        let (remote, events) = (
            self.boards[board].remote,
            &mut self.context.progress.events(),
        );
        match event {
            event if self.boards.len() == 1 && remote.room() == 1 => event.replay(events),
            SentEvent::Note(text) => {
                events(Event::Note(&format!("{}: {text}", remote.target.name)));
            }
            SentEvent::Warning(text) => {
                events(Event::Warning(&format!("{}: {text}", remote.target.name)));
            }
            _ => {}
        }
    }
}
