//! Joins one process's records into calls: each command with its device times, each dispatch with its kernel.

use super::Totals;
use super::log::Record;
use super::wire::{CAPTURE, DEVICE, KERNEL, KEYS, Key, LOADED, TIMES};
use crate::record::{Call, CallKind, DeviceTimes, OpenClDevice};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap, VecDeque};

/// Calls stay in order unless more than these wait behind an unfinished command.
const MOST_HELD: usize = 8192;

/// When the repetition ran, in nanoseconds on the monotonic clock.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Window {
    start: u64,
    end: u64,
}

impl Window {
    pub(crate) fn open() -> Self {
        let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
        let now = now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64;
        Self {
            start: now,
            end: now,
        }
    }

    pub(crate) fn close(self) -> Self {
        Self {
            end: Self::open().end,
            ..self
        }
    }
}

pub(crate) struct Process {
    pid: u32,
    window: Window,
    library: String,
    /// By handle: a kernel's name and program, and a program's options.
    kernels: HashMap<String, (String, String)>,
    options: HashMap<String, String>,
    /// Each with its number, if it is a command. A command that was passed over comes without one.
    held: VecDeque<(Option<u64>, Call)>,
    /// The times of held commands.
    times: HashMap<u64, Record>,
    /// As JSON, which is several times smaller: a program may enqueue a million commands before it waits.
    passed_over: BTreeMap<u64, Box<str>>,
}

impl Process {
    pub(crate) fn new(pid: u32, window: Window) -> Self {
        let (kernels, options, held, times, passed_over) = Default::default();
        Self {
            pid,
            window,
            library: String::new(),
            kernels,
            options,
            held,
            times,
            passed_over,
        }
    }

    pub(crate) fn add(&mut self, mut record: Record, totals: &mut Totals) {
        let what = record.text(Key::Call).unwrap_or_default();
        let mut text = |key: Key| record.text(key).unwrap_or_default();
        match what.as_str() {
            LOADED => {
                self.library = text(Key::Library);
                totals.no_library = totals.no_library.take().or(record.text(Key::Problem));
            }
            CAPTURE => totals.captures.push((
                text(Key::Name),
                record
                    .text(Key::Source)
                    .filter(|name| !name.contains('/'))
                    .ok_or_else(|| record.text(Key::Problem).unwrap_or_default()),
            )),
            KERNEL => {
                _ = self
                    .kernels
                    .insert(text(Key::Kernel), (text(Key::Name), text(Key::Program)));
            }
            DEVICE => {
                let (handle, platform, name) =
                    (text(Key::Device), text(Key::Platform), text(Key::Name));
                let (version, driver, extensions) =
                    (text(Key::Version), text(Key::Driver), text(Key::Extensions));
                let device = OpenClDevice {
                    library: self.library.clone(),
                    platform,
                    device: name.trim().into(),
                    kind: OpenClDevice::kind_of(record.number(Key::Type)),
                    non_uniform_work_groups: record.number(Key::NonUniform) != 0
                        || OpenClDevice::implies_non_uniform(&version, &extensions),
                    version: version.trim().into(),
                    driver: driver.trim().into(),
                };
                totals.add_device(handle, device);
            }
            TIMES => {
                let number = record.number(Key::Command);
                match self
                    .passed_over
                    .remove(&number)
                    .and_then(|json| serde_json::from_str(&json).ok())
                {
                    Some(call) => self.held.push_front((None, self.timed(call, Some(record)))),
                    None => _ = self.times.insert(number, record),
                }
            }
            _ => {
                let number = record.take(Key::Command).as_u64();
                let call = self.call(what, record);
                self.held.push_back((number, call));
            }
        }
    }

    fn call(&mut self, name: String, mut record: Record) -> Call {
        let mut call = Call {
            call: name,
            errcode: record.take(Key::Errcode).as_i64().unwrap_or_default() as i32,
            pid: self.pid,
            thread: record.number(Key::Thread) as u32,
            start: record.number(Key::Start).saturating_sub(self.window.start),
            end: record.number(Key::End).saturating_sub(self.window.start),
            name: record.text(Key::Name),
            queue: record.text(Key::Queue),
            ..Call::default()
        };
        // Only a damaged record has these left. Under `more` they would be written twice, and not read back.
        let own = [
            Key::Call,
            Key::Errcode,
            Key::Thread,
            Key::Start,
            Key::End,
            Key::Name,
            Key::Queue,
            Key::Profiling,
        ];
        record.0.retain(|(key, _)| !own.contains(key));
        let sources = record.0.extract_if(.., |(key, _)| *key == Key::Source);
        let sources: serde_json::Map<_, _> = sources
            .enumerate()
            .map(|(at, (_, text))| (at.to_string(), text))
            .collect();
        call.more.extend(
            record
                .0
                .into_iter()
                .map(|(key, value)| (KEYS[key as usize].1.into(), value)),
        );
        call.more
            .extend((!sources.is_empty()).then(|| ("source".into(), sources.into())));
        let text = |key: &str| {
            call.more
                .get(key)
                .and_then(Value::as_str)
                .unwrap_or_default()
        };
        match call.kind() {
            CallKind::Build => {
                let parts = call
                    .more
                    .get("programs")
                    .and_then(Value::as_array)
                    .into_iter()
                    .flatten();
                let parts = parts
                    .filter_map(|part| self.options.get(part.as_str()?))
                    .map(String::as_str);
                let all: Vec<&str> = parts
                    .chain([text("options")])
                    .filter(|options| !options.is_empty())
                    .collect();
                self.options.insert(text("program").into(), all.join(" "));
            }
            CallKind::Dispatch => {
                let kernel = self.kernels.get(text("kernel"));
                call.name = Some(kernel.map_or("(unnamed)", |(name, _)| name).into());
                call.more.entry("lws").or_insert(Value::Null);
                call.more.insert(
                    "options".into(),
                    kernel
                        .and_then(|(_, program)| self.options.get(program))
                        .cloned()
                        .into(),
                );
            }
            _ => {}
        }
        call
    }

    /// The next call that is complete, or at the log's end, that never will be.
    pub(crate) fn next_call(&mut self, is_end: bool) -> Option<Call> {
        if is_end && let Some((_, json)) = self.passed_over.pop_first() {
            return serde_json::from_str(&json)
                .ok()
                .map(|call| self.timed(call, None));
        }
        loop {
            let Some(number) = self.held.front()?.0 else {
                return self.held.pop_front().map(|(_, call)| call);
            };
            let times = self.times.remove(&number);
            if times.is_none() && !is_end && self.held.len() <= MOST_HELD {
                return None;
            }
            let (_, call) = self.held.pop_front()?;
            if times.is_some() || is_end {
                return Some(self.timed(call, times));
            }
            self.passed_over
                .insert(number, serde_json::to_string(&call).ok()?.into());
        }
    }

    fn timed(&self, mut call: Call, record: Option<Record>) -> Call {
        // A device's clock may run a little fast, but no command outlasts its process by much.
        let longest = (self.window.end - self.window.start).saturating_mul(2) + 100_000_000;
        let times = record
            .ok_or_else(|| "the program ended without waiting for it".into())
            .and_then(|mut record| {
                match serde_json::from_value::<[u64; 4]>(record.take(Key::Profiling)) {
                    Ok([queued, submit, start, end])
                        if start > 0 && end >= start && end - start <= longest =>
                    {
                        Ok(DeviceTimes {
                            queued,
                            submit,
                            start,
                            end,
                        })
                    }
                    Ok(_) => Err("the driver gave impossible timestamps".into()),
                    Err(_) => Err(record.text(Key::Problem).unwrap_or_default()),
                }
            });
        (call.profiling, call.untimed) = (times.as_ref().ok().copied(), times.err());
        call
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_comes_twice_is_stored_once() {
        let keys = [
            (Key::Call, "clFinish"),
            (Key::Call, "other"),
            (Key::Profiling, ""),
            (Key::Options, "-w"),
        ];
        let mut process = Process::new(1, Window::open());
        process.add(
            Record(keys.map(|(key, text)| (key, text.into())).into()),
            &mut Totals::default(),
        );
        let call: Call =
            serde_json::from_str(&serde_json::to_string(&process.next_call(true)).unwrap())
                .unwrap();
        assert_eq!(
            (call.call.as_str(), Value::from(call.more)),
            ("clFinish", serde_json::json!({ "options": "-w" }))
        );
    }
}
