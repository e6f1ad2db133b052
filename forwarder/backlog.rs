//! The commands whose device times are not known yet, by their queue.

use crate::api::{cl_command_queue, cl_event};
use std::collections::VecDeque;

/// The pending commands of all queues.
#[derive(Default)]
pub(crate) struct Backlog {
    lanes: Vec<Lane>,
    commands: u64,
    collections: u64,
}

/// One queue's pending commands, in the order of their enqueueing.
pub(crate) struct Lane {
    queue: cl_command_queue,
    pub is_in_order: bool,
    pub pending: VecDeque<PendingCommand>,
}

/// A command that the driver took.
#[derive(Clone, Copy)]
pub(crate) struct PendingCommand {
    pub number: u64,
    /// The backlog owns one reference to this event, which keeps it alive.
    pub event: cl_event,
}

impl Backlog {
    /// Commands are numbered from 1.
    #[inline]
    pub(crate) fn next_command_number(&mut self) -> u64 {
        self.commands += 1;
        self.commands
    }

    /// `is_in_order` is asked only when the queue needs a new lane.
    #[inline]
    pub(crate) fn push(
        &mut self,
        queue: cl_command_queue,
        command: PendingCommand,
        is_in_order: impl FnOnce() -> bool,
    ) {
        match self.lanes.iter_mut().find(|lane| lane.queue == queue) {
            Some(lane) => lane.pending.push_back(command),
            None => self.add_lane(queue, is_in_order(), command),
        }
    }

    #[cold]
    fn add_lane(&mut self, queue: cl_command_queue, is_in_order: bool, first: PendingCommand) {
        self.lanes.push(Lane {
            queue,
            is_in_order,
            pending: [first].into(),
        });
    }

    /// Starts a collection, which works on the lanes without the lock.
    pub(crate) fn take_lanes(&mut self) -> Vec<Lane> {
        self.collections += 1;
        std::mem::take(&mut self.lanes)
    }

    /// How many collections have started.
    pub(crate) fn collections(&self) -> u64 {
        self.collections
    }

    /// Puts back what a collection left, in front of the commands that came meanwhile.
    pub(crate) fn restore_lanes(&mut self, older: Vec<Lane>) {
        for mut newer in std::mem::replace(&mut self.lanes, older) {
            match self.lanes.iter_mut().find(|lane| lane.queue == newer.queue) {
                Some(lane) => lane.pending.append(&mut newer.pending),
                None => self.lanes.push(newer),
            }
        }
    }
}
