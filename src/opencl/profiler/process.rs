//! Turns one process's records into calls, and gives each dispatch its kernel's name and options.

use super::captures::CaptureReport;
use super::join::TimesJoin;
use super::log::LogRecord;
use super::totals::Totals;
use super::window::Window;
use super::wire::{Key, note};
use crate::record::{Call, CallKind, OpenClDevice};
use serde_json::{Map, Value};
use std::collections::HashMap;

/// The keys that a [`Call`] has fields for.
const OWN_KEYS: [Key; 8] = [
    Key::Call,
    Key::Errcode,
    Key::Thread,
    Key::Start,
    Key::End,
    Key::Name,
    Key::Queue,
    Key::Profiling,
];

/// What the records of one process have said so far.
pub(super) struct ProcessCalls {
    /// The calls that have not been taken yet.
    pub join: TimesJoin,
    pid: u32,
    window: Window,
    library: String,
    kernels_by_handle: HashMap<String, NamedKernel>,
    options_by_program: HashMap<String, String>,
}

/// A kernel that the log has named.
struct NamedKernel {
    name: String,
    /// Its program's handle.
    program: String,
}

impl ProcessCalls {
    pub(super) fn new(pid: u32, window: Window) -> Self {
        Self {
            join: TimesJoin::new(window),
            pid,
            window,
            library: String::new(),
            kernels_by_handle: HashMap::new(),
            options_by_program: HashMap::new(),
        }
    }

    /// A call goes to [`Self::join`]. What the other records tell of the whole repetition goes to
    /// `totals`.
    pub(super) fn add(&mut self, mut record: LogRecord, totals: &mut Totals) {
        let name = record.text(Key::Call);
        match name.as_str() {
            note::LOADED => {
                self.library = record.text(Key::Library);
                if totals.no_library.is_none() {
                    totals.no_library = record.optional_text(Key::Problem);
                }
            }
            note::DEVICE => totals.add_device(record.text(Key::Device), self.device(record)),
            note::KERNEL => self.add_kernel(record),
            note::CAPTURE => totals.captures.push(CaptureReport::from_record(record)),
            note::TIMES => self.join.add_times(record),
            _ => self.add_call(name, record),
        }
    }

    fn device(&self, mut record: LogRecord) -> OpenClDevice {
        let version = record.text(Key::Version);
        let non_uniform_work_groups = record.number(Key::NonUniform) != 0
            || OpenClDevice::implies_non_uniform(&version, &record.text(Key::Extensions));
        OpenClDevice {
            library: self.library.clone(),
            platform: record.text(Key::Platform),
            device: record.text(Key::Name).trim().into(),
            kind: OpenClDevice::kind_of(record.number(Key::Type)),
            non_uniform_work_groups,
            version: version.trim().into(),
            driver: record.text(Key::Driver).trim().into(),
        }
    }

    fn add_kernel(&mut self, mut record: LogRecord) {
        let kernel = NamedKernel {
            name: record.text(Key::Name),
            program: record.text(Key::Program),
        };
        self.kernels_by_handle
            .insert(record.text(Key::Kernel), kernel);
    }

    fn add_call(&mut self, function: String, mut record: LogRecord) {
        let command_number = record.take(Key::Command).as_u64();
        let mut call = self.call(function, record);
        match call.kind() {
            CallKind::Build => self.remember_options(&call),
            CallKind::Dispatch => self.describe_kernel(&mut call),
            _ => {}
        }
        self.join.add_call(call, command_number);
    }

    fn call(&self, function: String, mut record: LogRecord) -> Call {
        Call {
            call: function,
            errcode: record.status(Key::Errcode),
            pid: self.pid,
            thread: record.number(Key::Thread).try_into().unwrap_or_default(),
            start: self.window.since_start(record.number(Key::Start)),
            end: self.window.since_start(record.number(Key::End)),
            name: record.optional_text(Key::Name),
            queue: record.optional_text(Key::Queue),
            profiling: None,
            untimed: None,
            more: other_fields(record),
        }
    }

    /// Notes the options that a program was built with, for its kernels' dispatches. A linked
    /// program has the options of its parts, and then its own.
    fn remember_options(&mut self, build: &Call) {
        let parts = build
            .more
            .get(Key::Programs.name())
            .and_then(Value::as_array);
        let mut options: Vec<&str> = parts
            .into_iter()
            .flatten()
            .filter_map(|part| self.options_by_program.get(part.as_str()?))
            .map(String::as_str)
            .collect();
        options.push(text_of(build, Key::Options));
        options.retain(|text| !text.is_empty());

        let options = options.join(" ");
        let program = text_of(build, Key::Program);
        self.options_by_program.insert(program.into(), options);
    }

    /// Adds the kernel's name and build options to a dispatch. Options that are not known, and a
    /// local size that was not given, are stored as null.
    fn describe_kernel(&self, dispatch: &mut Call) {
        let kernel = self.kernels_by_handle.get(text_of(dispatch, Key::Kernel));
        let name = kernel.map_or("(unnamed)", |kernel| &kernel.name);
        let options = kernel.and_then(|kernel| self.options_by_program.get(&kernel.program));

        dispatch.name = Some(name.into());
        let more = &mut dispatch.more;
        more.entry(Key::Lws.name()).or_insert(Value::Null);
        more.insert(Key::Options.name().into(), options.cloned().into());
    }
}

/// The fields that are left in a record, by their names. The strings of a program's source come
/// last, as one object that numbers them.
fn other_fields(record: LogRecord) -> Map<String, Value> {
    let mut fields = Map::with_capacity(record.0.len());
    let mut sources = Map::new();
    for (key, value) in record.0 {
        // Only a damaged record still has such a key. The call's JSON would then have the key
        // twice, and could not be read back.
        if OWN_KEYS.contains(&key) {
            continue;
        }
        if key == Key::Source {
            sources.insert(sources.len().to_string(), value);
        } else {
            fields.insert(key.name().into(), value);
        }
    }
    if !sources.is_empty() {
        fields.insert(Key::Source.name().into(), sources.into());
    }
    fields
}

fn text_of(call: &Call, key: Key) -> &str {
    let value = call.more.get(key.name());
    value.and_then(Value::as_str).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_key_that_comes_twice_is_stored_once() {
        let record = LogRecord(vec![
            (Key::Call, json!("clFinish")),
            (Key::Call, json!("other")),
            (Key::Profiling, json!("")),
            (Key::Options, json!("-w")),
        ]);
        let mut process = ProcessCalls::new(1, Window::open());
        process.add(record, &mut Totals::default());

        let stored = serde_json::to_string(&process.join.next_at_end()).unwrap();
        let call: Call = serde_json::from_str(&stored).unwrap();
        assert_eq!(call.call, "clFinish");
        assert_eq!(Value::from(call.more), json!({ "options": "-w" }));
    }
}
