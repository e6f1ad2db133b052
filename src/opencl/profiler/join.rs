//! Joins each command to its device times, which the log has only once the command has ended.

use super::log::LogRecord;
use super::window::Window;
use super::wire::Key;
use crate::record::{Call, DeviceTimes};
use std::collections::{BTreeMap, HashMap, VecDeque};

/// Calls stay in order unless more than these wait behind a command that has no times yet.
const MAX_HELD: usize = 8192;
/// In nanoseconds. A command's time is believed up to twice its repetition's length plus this.
const SLACK: u64 = 100_000_000;

/// The calls of one process, between being read and being complete.
pub(super) struct TimesJoin {
    window: Window,
    held: VecDeque<HeldCall>,
    /// By their numbers: the times of held commands.
    times: HashMap<u64, LogRecord>,
    /// By their numbers: the commands that later calls have overtaken. They are kept as JSON, which
    /// is several times smaller, since a program may enqueue a million before it waits.
    overtaken: BTreeMap<u64, Box<str>>,
}

/// A call in the order of the log.
struct HeldCall {
    call: Call,
    /// The number of the command whose times it needs. `None` if it is complete.
    awaits: Option<u64>,
}

impl TimesJoin {
    pub(super) fn new(window: Window) -> Self {
        Self {
            window,
            held: VecDeque::new(),
            times: HashMap::new(),
            overtaken: BTreeMap::new(),
        }
    }

    /// A call has a `command_number` if it gave the device a command.
    pub(super) fn add_call(&mut self, call: Call, command_number: Option<u64>) {
        self.held.push_back(HeldCall {
            call,
            awaits: command_number,
        });
    }

    /// Keeps a command's times until its call is at the front. If the call was overtaken, it is
    /// complete now, and goes to the front.
    pub(super) fn add_times(&mut self, mut times: LogRecord) {
        let number = times.number(Key::Command);
        let overtaken = self.overtaken.remove(&number);
        if let Some(call) = overtaken.and_then(|json| serde_json::from_str(&json).ok()) {
            let call = self.with_times(call, Some(times));
            self.held.push_front(HeldCall { call, awaits: None });
        } else {
            self.times.insert(number, times);
        }
    }

    /// The next call, if it is complete.
    pub(super) fn next_complete(&mut self) -> Option<Call> {
        while let Some(number) = self.held.front()?.awaits {
            if let Some(times) = self.times.remove(&number) {
                let call = self.held.pop_front()?.call;
                return Some(self.with_times(call, Some(times)));
            }
            if self.held.len() <= MAX_HELD {
                return None;
            }
            // Too many calls wait behind this one, so it is set aside and they overtake it.
            let call = self.held.pop_front()?.call;
            let json = serde_json::to_string(&call).ok()?;
            self.overtaken.insert(number, json.into());
        }
        self.held.pop_front().map(|held| held.call)
    }

    /// The next call once the log has ended, when no more times can come.
    pub(super) fn next_at_end(&mut self) -> Option<Call> {
        if let Some((_, json)) = self.overtaken.pop_first() {
            let call = serde_json::from_str(&json).ok()?;
            return Some(self.with_times(call, None));
        }
        let HeldCall { call, awaits } = self.held.pop_front()?;
        let Some(number) = awaits else {
            return Some(call);
        };
        let times = self.times.remove(&number);
        Some(self.with_times(call, times))
    }

    fn with_times(&self, mut call: Call, times: Option<LogRecord>) -> Call {
        match self.device_times(times) {
            Ok(times) => call.profiling = Some(times),
            Err(problem) => call.untimed = Some(problem),
        }
        call
    }

    fn device_times(&self, record: Option<LogRecord>) -> Result<DeviceTimes, String> {
        let mut record = record.ok_or("the program ended without waiting for it")?;
        let timestamps = serde_json::from_value::<[u64; 4]>(record.take(Key::Profiling));
        let Ok([queued, submit, start, end]) = timestamps else {
            return Err(record.text(Key::Problem));
        };
        if !is_possible(start, end, self.window.length()) {
            return Err("the driver gave impossible timestamps".into());
        }
        Ok(DeviceTimes {
            queued,
            submit,
            start,
            end,
        })
    }
}

/// Whether a command's timestamps can be true. A device's clock may run a little fast, but no
/// command outlasts its repetition by much.
fn is_possible(start: u64, end: u64, repetition_length: u64) -> bool {
    let longest = repetition_length.saturating_mul(2).saturating_add(SLACK);
    start > 0 && end >= start && end - start <= longest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_has_a_start_and_does_not_far_outlast_its_repetition() {
        assert!(is_possible(1, 1, 0));
        assert!(is_possible(1, 21 + SLACK, 10));
        assert!(!is_possible(1, 22 + SLACK, 10));
        assert!(!is_possible(0, 5, 10));
        assert!(!is_possible(5, 4, 10));
    }
}
