//! The profile that `ExecuteNetwork -e` prints among its log.
//!
//! It looks like JSON, but may repeat keys and hold any bytes, so it is read by its lines.
//!
//! ```text
//! "inference_measurements_#21": {
//!   "Execute_#22": {
//!     "Conv2D:0:0_NeonConvolution2dWorkload_Execute_#33": {
//!       "NeonKernelTimer/0: CpuIm2ColKernel_#33": {
//!         "raw": [
//!           6200.728000,
//!           1494.665000
//!         ],
//! ```

use super::passes::Passes;
use super::{Namesakes, clipped, has_room, number, time_of};
use crate::parse::Collector;
use crate::record::{Fallback, Kernel, KernelKind};
use crate::support::text::pattern;
use indexmap::{IndexMap, IndexSet};
use std::mem;

pub(super) const CPU_ACC: &str = "CpuAcc";
pub(super) const GPU_ACC: &str = "GpuAcc";
pub(super) const CPU_REF: &str = "CpuRef";

/// The profile's only unit.
const UNIT: &str = "us";
const MAX_DEPTH: usize = 32;

/// The layers so far.
#[derive(Debug, Default)]
pub(super) struct Profile {
    /// The keys of the objects that are open, without their counters.
    path: Vec<String>,
    is_in_raw: bool,
    raw: Passes,
    layers: IndexMap<String, Layer>,
    /// The name of the layer that the last workload belongs to.
    current: Option<String>,
    unnamed: Namesakes,
}

/// One or more workloads. Its times are the means of a warm pass.
#[derive(Debug, Default)]
struct Layer {
    /// `None` for the copies that Arm NN adds.
    backend: Option<String>,
    wall_time: f64,
    kernels: IndexMap<String, f64>,
}

impl Profile {
    /// Returns whether the line is one of the profile.
    pub(super) fn read_line(&mut self, line: &str) -> bool {
        let line = line.trim();
        if self.path.is_empty() && line != "{" {
            return false;
        }

        if self.is_in_raw {
            self.read_raw(line);
        } else if line.starts_with(r#""raw": ["#) {
            self.is_in_raw = true;
        } else if line.starts_with('}') {
            self.path.pop();
        } else if let Some(key) = line.strip_suffix('{')
            && self.path.len() < MAX_DEPTH
        {
            let key = key.trim_end_matches([' ', ':']).trim_matches('"');
            let key = key.rsplit_once("_#").map_or(key, |(name, _)| name);
            self.path.push(clipped(key));
            self.note_workload();
        }
        true
    }

    /// The keys below a workload of an inference, starting with the workload's own.
    fn path_in_inference(&self) -> &[String] {
        match &self.path[..] {
            [_, _, section, _, below @ ..] if section == "inference_measurements" => below,
            _ => &[],
        }
    }

    /// If the object that has just begun is a workload, makes its layer the current one.
    fn note_workload(&mut self) {
        let [workload] = self.path_in_inference() else {
            return;
        };
        let workload = workload.clone();
        self.current = None;
        if let Some((name, backend)) = self.layer_of(&workload)
            && has_room(self.layers.len())
        {
            self.layers.entry(name.clone()).or_default().backend = backend;
            self.current = Some(name);
        }
    }

    /// The name and the backend of a workload's layer. `None` for what does no work.
    fn layer_of(&mut self, workload: &str) -> Option<(String, Option<String>)> {
        let workload = workload.strip_suffix("_Execute")?;
        let named = pattern!(r"^(?:(.*)_)?(Neon|Cl|Ref|GpuFsa|TosaRef|EthosN)([A-Z]\w*?)Workload$");
        let Some(groups) = named.captures(workload) else {
            return Some((workload.into(), None));
        };
        let kind = &groups[3];
        if kind == "Constant" {
            return None;
        }

        let name = match groups.get(1).filter(|name| !name.is_empty()) {
            Some(name) => name.as_str().into(),
            None => self.unnamed.number(kind),
        };
        let backend = match &groups[2] {
            "Neon" => CPU_ACC,
            "Cl" => GPU_ACC,
            "Ref" => CPU_REF,
            "EthosN" => "EthosNAcc",
            other => other,
        };
        Some((name, Some(backend.into())))
    }

    fn read_raw(&mut self, line: &str) {
        if let Some(time) = number(line.trim_end_matches(',')) {
            self.raw.count_in(time);
        } else if line.starts_with(']') {
            self.is_in_raw = false;
            let passes = mem::take(&mut self.raw);
            self.add_time(passes.mean().unwrap_or_default());
        }
    }

    fn add_time(&mut self, time: f64) {
        let [_, timer] = self.path_in_inference() else {
            return;
        };
        let kernel_timer = pattern!(r"^\w+Timer/\d+: (.+?)(?: GWS\[.*)?$");
        let kernel = kernel_timer
            .captures(timer)
            .map(|groups| groups[1].to_owned());
        let is_wall_clock = timer == "Wall clock time";
        let current = self.current.as_ref();
        let Some(layer) = current.and_then(|name| self.layers.get_mut(name)) else {
            return;
        };

        if is_wall_clock {
            layer.wall_time += time;
        }
        // A kernel that prepares weights runs only in the cold pass.
        if let Some(kernel) = kernel.filter(|_| time > 0.0 && has_room(layer.kernels.len())) {
            *layer.kernels.entry(kernel).or_default() += time;
        }
    }

    /// With no `wanted` backend, layers have fallen back to `CpuRef` if others did not run there.
    pub(super) fn fallback(&self, wanted: Option<&str>) -> Option<Fallback> {
        let backends = || {
            let layers = self.layers.iter();
            layers.filter_map(|(name, layer)| Some((name, layer.backend.as_deref()?)))
        };
        let accelerated = backends()
            .map(|(_, backend)| backend)
            .find(|name| *name != CPU_REF);
        let wanted = wanted.or(accelerated)?;

        let (names, used): (Vec<String>, IndexSet<&str>) = backends()
            .filter(|(_, backend)| !backend.eq_ignore_ascii_case(wanted))
            .map(|(name, backend)| (name.clone(), backend))
            .unzip();
        let used = Vec::from_iter(used).join(" and ");
        (!names.is_empty()).then(|| Fallback::of_operators(names, &used, wanted))
    }

    /// The layers as operators, and then their kernels.
    pub(super) fn report(&self, collector: &mut Collector<'_>) {
        for (name, layer) in &self.layers {
            let operator = Kernel {
                backend: layer.backend.clone(),
                implementation: layer.implementation(),
                ..Kernel::named(name)
            };
            collector.measure(time_of(KernelKind::Operator, operator, layer.time(), UNIT));
        }
        for (layer_name, layer) in &self.layers {
            for (name, time) in &layer.kernels {
                let kernel = Kernel {
                    node: Some(layer_name.clone()),
                    ..Kernel::named(name)
                };
                let mut measurement = time_of(KernelKind::Kernel, kernel, *time, UNIT);
                measurement.name = format!("kernel/{layer_name}/{name}");
                collector.measure(measurement);
            }
        }
    }
}

impl Layer {
    /// On the GPU, the wall clock sees only how long it takes to enqueue the kernels.
    fn time(&self) -> f64 {
        if self.backend.as_deref() == Some(GPU_ACC) && !self.kernels.is_empty() {
            return self.kernels.values().sum();
        }
        self.wall_time
    }

    /// Its kernels, each by the last part of its name.
    fn implementation(&self) -> Option<String> {
        let kernels = self.kernels.keys();
        let routines: Vec<&str> = kernels.filter_map(|name| name.rsplit('/').next()).collect();
        (!routines.is_empty()).then(|| clipped(&routines.join(", ")))
    }
}
