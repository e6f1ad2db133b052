//! What every `clEnqueue*` hook does: get an event for the command, log the call, and put the
//! event in the backlog.

use crate::api::{CL_FALSE, Handle, cl_bool, cl_command_queue, cl_event, cl_int, cl_uint};
use crate::backlog::PendingCommand;
use crate::settings::SETTINGS;
use crate::span::{self, Span};
use crate::wire::{Key, RecordWriter};
use crate::{collect, pointers, real, state};

/// The parameters that every `clEnqueue*` has.
#[derive(Clone, Copy)]
pub(crate) struct Enqueue {
    pub command_queue: cl_command_queue,
    pub num_events_in_wait_list: cl_uint,
    pub event_wait_list: *const cl_event,
    pub event: *mut cl_event,
}

/// A command that the driver took or refused.
#[derive(Clone, Copy)]
pub(crate) struct Command {
    pub span: Span,
    /// A reference of our own. Null after a failure.
    event: cl_event,
}

impl Enqueue {
    /// Times `call`, which takes the `event` to pass to the driver: the program's, or else ours.
    ///
    /// # Safety
    /// `self.event` is null or may be written, and `call` enqueues with the pointer that it is
    /// given.
    #[inline]
    pub(crate) unsafe fn run(&self, call: impl FnOnce(*mut cl_event) -> cl_int) -> Command {
        let mut event = cl_event::default();
        let program_wants_event = !self.event.is_null();
        let output = if program_wants_event {
            self.event
        } else {
            &raw mut event
        };
        let span = span::timed(|| call(output));
        if !span.succeeded() {
            let event = cl_event::default();
            return Command { span, event };
        }

        if program_wants_event {
            // SAFETY: the driver has just written an event there.
            event = unsafe { *self.event };
            if !event.is_null() {
                // SAFETY: the program cannot have released an event that it has not yet been given.
                unsafe { real::clRetainEvent(event) };
            }
        }
        Command { span, event }
    }

    /// Logs a command, and puts it in the backlog. `fields` must not call the driver.
    ///
    /// # Safety
    /// `command` came from [`Self::run`] on these parameters, succeeded, and is logged only once.
    #[inline]
    pub(crate) unsafe fn log(
        &self,
        function: &str,
        command: Command,
        blocking: cl_bool,
        fields: impl FnOnce(&mut RecordWriter),
    ) {
        let Command { span, event } = command;

        // One lock for all this, so that a command's times cannot be logged before its call.
        let mut state = state::lock();
        let number = state.backlog.next_command_number();
        state.log_call(function, span, |record| {
            if SETTINGS.details {
                let count = self.num_events_in_wait_list as usize;
                // SAFETY: the driver has accepted this list.
                let wait_list = unsafe { pointers::slice(self.event_wait_list, count) };
                record.list(Key::EventWaitList, wait_list);
                record.pointer(Key::Event, self.event);
            }
            record.number(Key::Command, number);
            record.handle(Key::Queue, self.command_queue);
            fields(record);
        });
        if !event.is_null() {
            state.add_pending(self.command_queue, PendingCommand { number, event });
        }
        drop(state);

        if blocking == CL_FALSE {
            collect::older_batch(number);
        } else {
            collect::all_ended();
        }
    }
}
