//! Adds up one repetition's calls.

use super::captures::CaptureReport;
use super::idle::{BusyPeriod, IdleMeter, Idleness};
use super::wire::Key;
use crate::opencl::driver::api::{CL_MEM_USE_HOST_PTR, CL_SUCCESS};
use crate::record::{
    Activity, Better, Call, CallKind, Kernel, KernelActivity, Measurement, OpenClDevice, PROFILER,
    Work,
};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

/// The most different sets of build options that are kept for one kernel.
const MAX_OPTIONS: usize = 100;

/// What the OpenCL calls of one repetition add up to, over all its processes.
#[derive(Debug, Default)]
pub(crate) struct Totals {
    /// Without its kernels and dispatches, which [`Self::activity`] fills in.
    activity: Activity,
    /// By their names.
    pub kernels: IndexMap<String, KernelTotals>,
    /// How many dispatches were not timed, by their reason.
    pub untimed: IndexMap<String, u64>,
    /// How many dispatches used each of the user's local sizes, by its index among them.
    pub overridden: BTreeMap<usize, u64>,
    /// The first dispatch whose new local size the driver refused.
    pub refused: Option<Call>,
    pub command_buffers: u64,
    pub captures: Vec<CaptureReport>,
    /// The devices that ran a kernel.
    pub devices: Vec<OpenClDevice>,
    pub processes: usize,
    /// Why the forwarder found no library to forward to.
    pub no_library: Option<String>,
    /// Why calls are missing.
    pub gap: Option<String>,
    process_devices: ProcessDevices,
}

/// All dispatches of the kernels with one name.
#[derive(Debug, Default)]
pub(crate) struct KernelTotals {
    pub activity: KernelActivity,
    /// The global size that every dispatch had, or null if they differed.
    global_size: Value,
    /// The local size that every dispatch had, or null if they differed.
    local_size: Value,
    pub options: IndexSet<String>,
}

/// The devices of the process whose log is being read.
#[derive(Debug, Default)]
struct ProcessDevices {
    by_handle: IndexMap<String, DeviceUse>,
    /// By a queue's handle: the index of its device.
    queues: HashMap<String, usize>,
}

/// One device, as one process used it.
#[derive(Debug, Default)]
struct DeviceUse {
    /// `None` if the log did not describe it.
    description: Option<OpenClDevice>,
    idle_meter: IdleMeter,
}

impl Totals {
    pub(super) fn add_device(&mut self, handle: String, device: OpenClDevice) {
        let device_use = self.process_devices.by_handle.entry(handle).or_default();
        device_use.description = Some(device);
    }

    pub(super) fn add(&mut self, call: &Call) {
        let kind = call.kind();
        self.process_devices.add(call, kind);

        let device_time = call.profiling.map(|times| times.end - times.start);
        let host_time = Some(call.end.saturating_sub(call.start));
        let activity = &mut self.activity;
        match kind {
            CallKind::Dispatch => self.add_dispatch(call, device_time),
            CallKind::Build => add_work(&mut activity.builds, call, host_time),
            CallKind::Transfer => add_work(&mut activity.transfers, call, device_time),
            CallKind::Map => add_work(&mut activity.maps, call, device_time),
            CallKind::Allocation if call.errcode == CL_SUCCESS => {
                add_work(&mut activity.allocations, call, host_time);
            }
            CallKind::Other if super::wire::REPLAYING_FUNCTIONS.contains(&&*call.call) => {
                self.command_buffers += 1;
            }
            CallKind::Allocation | CallKind::Other => {}
        }
    }

    fn add_dispatch(&mut self, dispatch: &Call, device_time: Option<u64>) {
        let name = dispatch.name.clone().unwrap_or_default();
        let kernel = self.kernels.entry(name).or_default();
        kernel.add(dispatch, device_time);
        if let Some(reason) = &dispatch.untimed {
            *self.untimed.entry(reason.clone()).or_default() += 1;
        }

        let Some(override_index) = dispatch.number(Key::Override.name()) else {
            return;
        };
        if dispatch.more.contains_key(Key::Refused.name()) {
            self.refused.get_or_insert_with(|| dispatch.clone());
        } else if let Ok(index) = usize::try_from(override_index) {
            *self.overridden.entry(index).or_default() += 1;
        }
    }

    /// Adds the spans and idle times of the devices that the process used. Two processes may not
    /// share a device clock, so each is measured by itself.
    pub(super) fn end_process(&mut self) {
        self.processes += 1;
        let devices = std::mem::take(&mut self.process_devices).by_handle;
        for device_use in devices.into_values() {
            let Idleness { span, idle } = device_use.idle_meter.finish();
            self.activity.span_ms += milliseconds(span);
            self.activity.idle_ms += milliseconds(idle);
            if let Some(device) = device_use.description
                && span > 0
                && !self.devices.contains(&device)
            {
                self.devices.push(device);
            }
        }
    }

    /// The totals as they are stored, with the slowest kernel first.
    pub(crate) fn activity(&self, calls_file: String) -> Activity {
        let named = |(name, kernel): (&String, &KernelTotals)| KernelActivity {
            name: name.clone(),
            ..kernel.activity
        };
        let mut kernels: Vec<KernelActivity> = self.kernels.iter().map(named).collect();
        kernels.sort_by(|a, b| b.total_ms.total_cmp(&a.total_ms));
        Activity {
            calls: calls_file,
            dispatches: kernels.iter().map(|kernel| kernel.dispatches).sum(),
            untimed: self.untimed.values().sum(),
            kernels,
            ..self.activity.clone()
        }
    }

    /// The time of each kernel, and then the overheads. There are none if no kernel was timed.
    pub(crate) fn measurements(&self) -> Vec<Measurement> {
        let mut measurements: Vec<Measurement> = self
            .kernels
            .iter()
            .filter_map(|(name, kernel)| kernel.measurement(name))
            .collect();
        if measurements.is_empty() {
            return measurements;
        }

        let activity = &self.activity;
        measurements.push(time_measurement(
            "building programs",
            activity.builds.total_ms,
        ));
        // An untimed command would look like idleness.
        if self.untimed.is_empty() {
            measurements.push(time_measurement("idle between kernels", activity.idle_ms));
        }
        let transfers = &activity.transfers;
        if transfers.calls > 0 && transfers.untimed == 0 {
            measurements.push(time_measurement("all transfers", transfers.total_ms));
        }
        measurements
    }
}

impl KernelTotals {
    fn add(&mut self, dispatch: &Call, device_time: Option<u64>) {
        self.add_sizes(dispatch);
        if let Some(Value::String(options)) = dispatch.more.get(Key::Options.name())
            && self.options.len() < MAX_OPTIONS
            && !self.options.contains(options)
        {
            self.options.insert(options.clone());
        }

        self.activity.dispatches += 1;
        self.activity.total_ms += milliseconds(device_time.unwrap_or_default());
        if dispatch.untimed.is_some() {
            self.activity.untimed += 1;
        }
    }

    /// Keeps the global and the local size for as long as every dispatch has had the same.
    fn add_sizes(&mut self, dispatch: &Call) {
        let is_first = self.activity.dispatches == 0;
        for (common, key) in [
            (&mut self.global_size, Key::Gws),
            (&mut self.local_size, Key::Lws),
        ] {
            let size = dispatch.more.get(key.name()).unwrap_or(&Value::Null);
            if is_first {
                common.clone_from(size);
            } else if common != size {
                *common = Value::Null;
            }
        }
    }

    /// The kernel's total time on the device. `None` if none of its dispatches was timed.
    fn measurement(&self, name: &str) -> Option<Measurement> {
        if self.activity.untimed >= self.activity.dispatches {
            return None;
        }
        let mut measurement = time_measurement(name, self.activity.total_ms);
        measurement.kernel = Some(Kernel {
            gws: serde_json::from_value(self.global_size.clone()).ok(),
            lws: serde_json::from_value(self.local_size.clone()).ok(),
            ..Kernel::named(name)
        });
        if self.activity.untimed > 0 {
            measurement.note = Some("some dispatches were not timed and are left out".into());
        }
        Some(measurement)
    }
}

impl ProcessDevices {
    /// Notes the device of a new queue, and when a command kept its device busy.
    /// A queue whose device is not known counts as the first device's.
    fn add(&mut self, call: &Call, kind: CallKind) {
        let queue = call.queue.as_deref().unwrap_or_default();
        if let Some(Value::String(device)) = call.more.get(Key::Device.name()) {
            let index = self.by_handle.get_index_of(device).unwrap_or_default();
            self.queues.insert(queue.into(), index);
        }

        let Some(times) = call.profiling else {
            return;
        };
        // If the log has described no device, a nameless one takes the times.
        if self.by_handle.is_empty() {
            self.by_handle.insert(String::new(), DeviceUse::default());
        }
        let index = self.queues.get(queue).copied().unwrap_or_default();
        self.by_handle[index].idle_meter.add(BusyPeriod {
            start: times.start,
            end: times.end,
            is_kernel: kind == CallKind::Dispatch,
        });
    }
}

fn add_work(work: &mut Work, call: &Call, time: Option<u64>) {
    work.calls += 1;
    work.bytes = work.bytes.saturating_add(own_bytes(call));
    match time {
        Some(time) => work.total_ms += milliseconds(time),
        None => work.untimed += 1,
    }
}

/// The bytes that a call moves or allocates. A view of other memory, the host's included, has none.
fn own_bytes(call: &Call) -> u64 {
    let flags = call.number(Key::Flags.name()).unwrap_or_default();
    let is_view = call.more.contains_key(Key::Over.name()) || flags & CL_MEM_USE_HOST_PTR != 0;
    if is_view {
        return 0;
    }
    call.number(Key::Size.name()).unwrap_or_default()
}

fn time_measurement(name: &str, ms: f64) -> Measurement {
    Measurement::single(format!("{PROFILER}/{name}"), ms, "ms", Better::Lower)
}

fn milliseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e6
}
