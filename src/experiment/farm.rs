//! Spreads tasks over sites. A board takes its next task when it is free; Slurm does its own
//! queueing.

use super::jobs;
use super::lab::{ExperimentEvent, Lab};
use super::site::Site;
use crate::execute::RunOutcome;
use crate::plan::Plan;
use crate::process::signals;
use crate::remote::host::{FinishedJob, Remote, RemoteJob, Ticket};
use crate::remote::protocol::SentEvent;
use crate::support::error::{Error, ErrorKind, Result};
use std::collections::VecDeque;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, Scope};

/// An experiment in parts. Each task is some plans that run together, on one board.
pub(super) trait Tasks {
    type Task: Send;

    /// The plans of `task` for this site. With none, the task is passed over.
    fn prepare(&mut self, task: &mut Self::Task, site: &Site) -> Result<Vec<Plan>>;

    /// `task` has become the job with this id, on a target. An error starts no further task.
    fn started(&mut self, _task: &Self::Task, _job_id: &str) -> Result<()> {
        Ok(())
    }

    /// Takes the outcomes of `task`, and returns any tasks to do next in its place. An error starts
    /// no further task.
    fn ended(
        &mut self,
        task: Self::Task,
        outcomes: Result<Vec<RunOutcome>>,
    ) -> Result<Vec<Self::Task>>;
}

/// A task whose job an earlier command started, and never fetched.
pub(super) struct Unfetched<Task> {
    pub task: Task,
    pub ticket: Ticket,
}

/// Does the tasks of `queue` in order, and fetches the `unfetched` ones; of those, any that did
/// not get to its end runs again. An error says why some tasks were not done.
pub(super) fn spread<T: Tasks>(
    lab: &Lab<'_>,
    sites: &[Site],
    tasks: &mut T,
    queue: Vec<T::Task>,
    unfetched: Vec<Unfetched<T::Task>>,
) -> Result<()> {
    signals::catch()?;
    let mut farm = Farm {
        lab,
        tasks,
        workers: sites.iter().filter_map(FarmWorker::of).collect(),
        queue: queue.into(),
        stopped_by: None,
    };
    if farm.workers.is_empty() {
        farm.run_locally();
    } else {
        farm.run_on_targets(unfetched);
    }

    signals::check()?;
    if let Some(error) = farm.stopped_by {
        return Err(error);
    }
    if !farm.queue.is_empty() {
        return Err(Error::board("no target is left to run the rest"));
    }
    Ok(())
}

/// Whether a task failed for what it asks, so that it would fail on any board.
pub(super) fn is_fault_of_plan(error: &Error) -> bool {
    matches!(error.kind, ErrorKind::Usage | ErrorKind::Build)
}

/// The tasks that are left, and the targets that work on them.
struct Farm<'a, T: Tasks> {
    lab: &'a Lab<'a>,
    tasks: &'a mut T,
    workers: Vec<FarmWorker<'a>>,
    queue: VecDeque<T::Task>,
    /// The first error after which no task starts.
    stopped_by: Option<Error>,
}

/// A target, and how busy it is.
struct FarmWorker<'a> {
    site: &'a Site,
    remote: &'a Remote,
    running_jobs: usize,
    /// A board that cannot be heard gets no more work.
    is_lost: bool,
}

/// A task that a worker has as a job.
struct Assignment<Task> {
    /// An index into the farm's workers.
    worker: usize,
    task: Task,
    /// Whether an earlier command started the job.
    is_inherited: bool,
}

/// What the thread that follows a job tells the farm.
enum JobUpdate<Task> {
    Event { worker: usize, event: SentEvent },
    Ended(Assignment<Task>, Box<Result<FinishedJob>>),
}

impl<'a> FarmWorker<'a> {
    /// An idle worker for the target at `site`. `None` if the site is this machine.
    fn of(site: &'a Site) -> Option<Self> {
        Some(Self {
            site,
            remote: site.remote()?,
            running_jobs: 0,
            is_lost: false,
        })
    }

    fn free_slots(&self) -> usize {
        if self.is_lost {
            return 0;
        }
        self.remote.job_slots().saturating_sub(self.running_jobs)
    }
}

impl<'a, T: Tasks> Farm<'a, T> {
    fn run_locally(&mut self) {
        while let Some(mut task) = self.next_task() {
            let plans = self.tasks.prepare(&mut task, &Site::Local);
            let outcomes = plans.and_then(|plans| Site::Local.execute(self.lab, &plans));
            self.end(task, outcomes);
        }
    }

    /// Each job is followed by a thread of its own; all decisions are made on this one.
    fn run_on_targets(&mut self, unfetched: Vec<Unfetched<T::Task>>) {
        let (sender, updates) = mpsc::channel();
        thread::scope(|scope| {
            for task in unfetched {
                if let Some((assignment, job)) = self.reattach(task) {
                    follow(scope, assignment, job, sender.clone());
                }
            }
            loop {
                while let Some((assignment, job)) = self.start_next_job() {
                    follow(scope, assignment, job, sender.clone());
                }
                if self.workers.iter().all(|worker| worker.running_jobs == 0) {
                    break;
                }
                match updates.recv() {
                    Ok(JobUpdate::Event { worker, event }) => self.pass_on(worker, event),
                    Ok(JobUpdate::Ended(assignment, finished)) => {
                        self.job_ended(assignment, *finished);
                    }
                    Err(_) => break,
                }
            }
        });
    }

    /// Takes the first task off the queue. `None` if there is none, or if an error or a signal has
    /// stopped the farm.
    fn next_task(&mut self) -> Option<T::Task> {
        if self.stopped_by.is_some() || signals::pending().is_some() {
            return None;
        }
        self.queue.pop_front()
    }

    /// Assigns an earlier command's job to the worker whose target has it. If no worker's does, the
    /// task is queued to run again, and there is no job to return.
    fn reattach(
        &mut self,
        unfetched: Unfetched<T::Task>,
    ) -> Option<(Assignment<T::Task>, RemoteJob<'a>)> {
        let Unfetched { task, ticket } = unfetched;
        let has_job = |worker: &FarmWorker<'_>| worker.remote.target.url == ticket.target.url;
        let Some(worker) = self.workers.iter().position(has_job) else {
            self.queue.push_front(task);
            return None;
        };
        self.workers[worker].running_jobs += 1;
        let assignment = Assignment {
            worker,
            task,
            is_inherited: true,
        };
        Some((assignment, self.workers[worker].remote.attach(ticket)))
    }

    /// Submits the next task to the least busy worker. `None` when no worker is free, or no task is
    /// left that can start.
    fn start_next_job(&mut self) -> Option<(Assignment<T::Task>, RemoteJob<'a>)> {
        loop {
            let worker = self.least_busy_worker()?;
            let mut task = self.next_task()?;
            match self.submit(worker, &mut task) {
                Ok(Some(job)) => {
                    self.stopped_by = self.tasks.started(&task, &job.ticket.job).err();
                    self.workers[worker].running_jobs += 1;
                    let assignment = Assignment {
                        worker,
                        task,
                        is_inherited: false,
                    };
                    return Some((assignment, job));
                }
                Ok(None) => self.end(task, Ok(Vec::new())),
                Err(error) => self.submission_failed(worker, task, error),
            }
        }
    }

    /// The index of the first worker with the most free slots. `None` if all are full or lost.
    fn least_busy_worker(&self) -> Option<usize> {
        let (index, worker) = self
            .workers
            .iter()
            .enumerate()
            .min_by_key(|(_, worker)| std::cmp::Reverse(worker.free_slots()))?;
        (worker.free_slots() > 0).then_some(index)
    }

    /// Plans `task` and starts it as a job on the worker's target. `None` if it has no plans.
    fn submit(&mut self, worker: usize, task: &mut T::Task) -> Result<Option<RemoteJob<'a>>> {
        let FarmWorker { site, remote, .. } = self.workers[worker];
        let plans = self.tasks.prepare(task, site)?;
        if plans.is_empty() {
            return Ok(None);
        }
        jobs::submit_plans(self.lab, remote, &plans).map(Some)
    }

    /// Deals with a task whose job could not start. If the target is at fault and another is left,
    /// the task is queued again, since nothing of it ran. Otherwise it ends with the error.
    fn submission_failed(&mut self, worker: usize, task: T::Task, error: Error) {
        let workers_left = self.workers.iter().filter(|worker| !worker.is_lost).count();
        if error.kind == ErrorKind::Board && workers_left > 1 {
            self.lab.emit(ExperimentEvent::TargetLost(&error));
            self.workers[worker].is_lost = true;
            self.queue.push_front(task);
        } else {
            self.end(task, Err(error));
        }
    }

    fn job_ended(&mut self, assignment: Assignment<T::Task>, finished: Result<FinishedJob>) {
        let worker = &mut self.workers[assignment.worker];
        worker.running_jobs -= 1;
        // One lost job says nothing of a Slurm partition's other nodes.
        if finished.is_err() && !worker.remote.is_slurm() {
            worker.is_lost = true;
        }

        let target = &worker.remote.target.name;
        let outcomes = finished.and_then(|finished| jobs::outcomes(target, finished));
        if assignment.is_inherited && was_cut_short(&outcomes) {
            self.queue.push_front(assignment.task);
        } else {
            self.end(assignment.task, outcomes);
        }
    }

    /// Hands the outcomes to the experiment, and queues first the tasks that it wants done instead.
    fn end(&mut self, task: T::Task, outcomes: Result<Vec<RunOutcome>>) {
        self.lab.emit(ExperimentEvent::TaskEnded);
        match self.tasks.ended(task, outcomes) {
            Ok(replacements) => {
                for task in replacements.into_iter().rev() {
                    self.queue.push_front(task);
                }
            }
            Err(error) => {
                self.stopped_by.get_or_insert(error);
            }
        }
    }

    /// Shows an event of a worker's job. The progress of several jobs at once would be a muddle, so
    /// where several can run, only their notes and warnings are shown.
    fn pass_on(&self, worker: usize, event: SentEvent) {
        let remote = self.workers[worker].remote;
        let runs_one_job_at_a_time = self.workers.len() == 1 && remote.job_slots() == 1;
        if runs_one_job_at_a_time {
            event.replay(&mut self.lab.events());
            return;
        }
        let target = &remote.target.name;
        match event {
            SentEvent::Note(text) => self.lab.note(&format!("{target}: {text}")),
            SentEvent::Warning(text) => self.lab.warn(&format!("{target}: {text}")),
            _ => {}
        }
    }
}

/// Follows `job` on a new thread, which sends its events and then its end to `updates`.
fn follow<'scope, Task: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    assignment: Assignment<Task>,
    job: RemoteJob<'scope>,
    updates: Sender<JobUpdate<Task>>,
) {
    let worker = assignment.worker;
    // The farm listens for as long as a job runs, so no send can fail.
    scope.spawn(move || {
        let finished = job.follow(&mut |event| {
            let event = SentEvent::of(event);
            let _ = updates.send(JobUpdate::Event { worker, event });
        });
        let _ = updates.send(JobUpdate::Ended(assignment, Box::new(finished)));
    });
}

/// Whether a job failed, or its board ended one of its runs.
fn was_cut_short(outcomes: &Result<Vec<RunOutcome>>) -> bool {
    let Ok(outcomes) = outcomes else {
        return true;
    };
    outcomes
        .iter()
        .any(|outcome| outcome.failure == Some(ErrorKind::Board))
}
