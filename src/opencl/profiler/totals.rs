//! Adds up one repetition's calls.

use super::idle::Idleness;
use crate::record::{
    Activity, Better, Call, CallKind, Kernel, KernelActivity, Measurement, OpenClDevice, PROFILER,
};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

const USE_HOST_PTR: u64 = 1 << 3;
const MOST_OPTIONS: usize = 100;

#[derive(Debug, Default)]
pub(crate) struct Totals {
    activity: Activity,
    pub kernels: IndexMap<String, KernelTotals>,
    /// Untimed dispatches, by their reason.
    pub untimed: IndexMap<String, u64>,
    /// By the index of a local size: the dispatches that used it.
    pub overridden: BTreeMap<usize, u64>,
    /// The first dispatch whose new local size the driver refused.
    pub refused: Option<Call>,
    pub command_buffers: u64,
    /// For each dispatch that was to be captured: its kernel, and its script or why there is none.
    pub captures: Vec<(String, Result<String, String>)>,
    /// Those that ran a kernel.
    pub devices: Vec<OpenClDevice>,
    pub processes: usize,
    /// Why the forwarder found no library to forward to.
    pub no_library: Option<String>,
    /// Why calls are missing.
    pub gap: Option<String>,
    /// The current process's, by handle.
    own_devices: IndexMap<String, (Option<OpenClDevice>, Idleness)>,
    own_queues: HashMap<String, usize>,
}

#[derive(Debug, Default)]
pub(crate) struct KernelTotals {
    pub activity: KernelActivity,
    /// The global and the local size, each while it has not changed.
    sizes: [Value; 2],
    pub options: IndexSet<String>,
}

fn milliseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e6
}

impl Totals {
    pub(super) fn add_device(&mut self, handle: String, device: OpenClDevice) {
        self.own_devices.entry(handle).or_default().0 = Some(device);
    }

    pub(super) fn add(&mut self, call: &Call) {
        let kind = call.kind();
        let queue = call.queue.as_deref().unwrap_or_default();
        if let Some(device) = call.more.get("device").and_then(Value::as_str) {
            self.own_queues.insert(
                queue.into(),
                self.own_devices.get_index_of(device).unwrap_or_default(),
            );
        }
        if let Some(times) = call.profiling {
            if self.own_devices.is_empty() {
                self.own_devices.entry(String::new()).or_default();
            }
            let device = self.own_queues.get(queue).copied().unwrap_or_default();
            self.own_devices[device]
                .1
                .add(times.start, times.end, kind == CallKind::Dispatch);
        }
        let on_device = call.profiling.map(|times| times.end - times.start);
        let on_host = Some(call.end.saturating_sub(call.start));
        let (work, time) = match kind {
            CallKind::Dispatch => return self.add_dispatch(call, on_device),
            CallKind::Build => (&mut self.activity.builds, on_host),
            CallKind::Transfer => (&mut self.activity.transfers, on_device),
            CallKind::Map => (&mut self.activity.maps, on_device),
            CallKind::Allocation if call.errcode == 0 => (&mut self.activity.allocations, on_host),
            _ => {
                return self.command_buffers += u64::from(call.call == "clEnqueueCommandBufferKHR");
            }
        };
        let is_view = call.more.contains_key("over")
            || call
                .number("flags")
                .is_some_and(|flags| flags & USE_HOST_PTR != 0);
        work.calls += 1;
        work.untimed += u64::from(time.is_none());
        work.bytes = work
            .bytes
            .saturating_add(call.number("size").filter(|_| !is_view).unwrap_or_default());
        work.total_ms += milliseconds(time.unwrap_or_default());
    }

    fn add_dispatch(&mut self, call: &Call, time: Option<u64>) {
        let sizes = ["gws", "lws"].map(|key| call.more.get(key).unwrap_or(&Value::Null));
        let first = || KernelTotals {
            sizes: sizes.map(Value::clone),
            ..KernelTotals::default()
        };
        let kernel = self
            .kernels
            .entry(call.name.clone().unwrap_or_default())
            .or_insert_with(first);
        kernel
            .sizes
            .iter_mut()
            .zip(sizes)
            .filter(|(kept, now)| *kept != *now)
            .for_each(|(kept, _)| *kept = Value::Null);
        if let Some(Value::String(options)) = call.more.get("options")
            && kernel.options.len() < MOST_OPTIONS
            && !kernel.options.contains(options)
        {
            kernel.options.insert(options.clone());
        }
        kernel.activity.dispatches += 1;
        kernel.activity.total_ms += milliseconds(time.unwrap_or_default());
        if let Some(why) = &call.untimed {
            kernel.activity.untimed += 1;
            *self.untimed.entry(why.clone()).or_default() += 1;
        }
        match call.number("override") {
            Some(_) if call.more.contains_key("refused") => {
                _ = self.refused.get_or_insert_with(|| call.clone());
            }
            Some(index) => *self.overridden.entry(index as usize).or_default() += 1,
            None => {}
        }
    }

    /// Two processes may not share a device clock, so each has its own span.
    pub(super) fn end_process(&mut self) {
        self.processes += 1;
        self.own_queues.clear();
        for (device, idleness) in std::mem::take(&mut self.own_devices).into_values() {
            let (span, idle) = idleness.finish();
            self.activity.span_ms += milliseconds(span);
            self.activity.idle_ms += milliseconds(idle);
            let is_new = |device: &OpenClDevice| span > 0 && !self.devices.contains(device);
            self.devices.extend(device.filter(is_new));
        }
    }

    /// The slowest kernel comes first.
    pub(crate) fn activity(&self, calls: String) -> Activity {
        let named = |(name, kernel): (&String, &KernelTotals)| KernelActivity {
            name: name.clone(),
            ..kernel.activity
        };
        let mut kernels: Vec<KernelActivity> = self.kernels.iter().map(named).collect();
        kernels.sort_by(|a, b| b.total_ms.total_cmp(&a.total_ms));
        let dispatches = kernels.iter().map(|kernel| kernel.dispatches).sum();
        Activity {
            calls,
            dispatches,
            untimed: self.untimed.values().sum(),
            kernels,
            ..self.activity.clone()
        }
    }

    pub(crate) fn measurements(&self) -> Vec<Measurement> {
        let time = |name: &str, ms: f64| {
            Measurement::single(format!("{PROFILER}/{name}"), ms, "ms", Better::Lower)
        };
        let timed = self
            .kernels
            .iter()
            .filter(|(_, kernel)| kernel.activity.untimed < kernel.activity.dispatches);
        let of_kernel = |(name, kernel): (&String, &KernelTotals)| {
            let [gws, lws] = kernel
                .sizes
                .clone()
                .map(|size| serde_json::from_value(size).ok());
            Measurement {
                kernel: Some(Kernel {
                    name: name.clone(),
                    node: None,
                    gws,
                    lws,
                    dispatch: None,
                }),
                note: (kernel.activity.untimed > 0)
                    .then(|| "some dispatches were not timed and are left out".into()),
                ..time(name, kernel.activity.total_ms)
            }
        };
        let mut all: Vec<Measurement> = timed.map(of_kernel).collect();
        let Activity {
            builds,
            transfers,
            idle_ms,
            ..
        } = self.activity;
        if !all.is_empty() {
            all.push(time("building programs", builds.total_ms));
            // An untimed command would look like idleness.
            all.extend(
                self.untimed
                    .is_empty()
                    .then(|| time("idle between kernels", idle_ms)),
            );
            all.extend(
                (transfers.calls > 0 && transfers.untimed == 0)
                    .then(|| time("all transfers", transfers.total_ms)),
            );
        }
        all
    }
}
