//! ONNX Runtime's profile: a list of events, each of which comes when it ends.
//!
//! ```text
//! {"cat": "Node", "name": "conv1_kernel_time", "dur": 187, "args": {"op_name": "Conv", "provider": "CPUExecutionProvider"}},
//! {"cat": "Session", "name": "model_run", "dur": 430, "args": {}}
//! ```

use super::passes::Passes;
use super::{INITIALISATION, Namesakes, clipped, has_room, time_of};
use crate::parse::Collector;
use crate::parse::backend_request::ARMCL;
use crate::record::{Better, Fallback, Kernel, KernelKind, Measurement};
use crate::support::text::pattern;
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use std::mem;

const UNIT: &str = "us";
const MODEL_RUN: &str = "model_run";
const CPU_PROVIDER: &str = "CPU";

/// The fields that matter of one event.
#[derive(Deserialize)]
pub(super) struct Event {
    cat: String,
    name: String,
    dur: f64,
    #[serde(default)]
    args: EventArgs,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EventArgs {
    op_name: String,
    provider: String,
    node_index: String,
}

/// The events so far.
#[derive(Debug, Default)]
pub(super) struct Profile {
    has_events: bool,
    setup: Option<f64>,
    runs: Passes,
    /// By the name and the index that the session gave them.
    nodes: IndexMap<(String, String), Node>,
    namesakes: Namesakes,
    /// The index in `nodes` and the time of each that ran in the pass which has not ended.
    open_pass: IndexMap<usize, f64>,
}

#[derive(Debug)]
struct Node {
    name: String,
    kind: String,
    /// Without `ExecutionProvider`.
    provider: String,
    cold_time: f64,
    /// Of all warm passes. A node in a branch does not run in each.
    warm_time: f64,
}

impl Profile {
    pub(super) fn has_events(&self) -> bool {
        self.has_events
    }

    pub(super) fn read_event(&mut self, event: &Event) {
        self.has_events = true;
        let time = event.dur;
        match (event.cat.as_str(), event.name.as_str()) {
            ("Session", MODEL_RUN) => self.end_pass(time),
            ("Session", "model_loading_uri" | "model_loading_array" | "session_initialization") => {
                *self.setup.get_or_insert(0.0) += time;
            }
            ("Node", name) => {
                if let Some(name) = name.strip_suffix("_kernel_time") {
                    self.add_node_time(name, &event.args, time);
                }
            }
            _ => {}
        }
    }

    fn add_node_time(&mut self, name: &str, args: &EventArgs, time: f64) {
        let key = (clipped(name), clipped(&args.node_index));
        if !has_room(self.nodes.len()) && !self.nodes.contains_key(&key) {
            return;
        }
        let entry = self.nodes.entry(key);
        *self.open_pass.entry(entry.index()).or_default() += time;
        // That a node works on blocked channels is a part of its implementation.
        let (name, layout) = match name.strip_suffix("_nchwc") {
            Some(name) => (name, " NCHWc"),
            None => (name, ""),
        };
        entry.or_insert_with(|| Node {
            name: self.namesakes.number(&lasting_name(name)),
            kind: clipped(&lasting_name(&args.op_name)) + layout,
            provider: clipped(args.provider.trim_end_matches("ExecutionProvider")),
            cold_time: 0.0,
            warm_time: 0.0,
        });
    }

    fn end_pass(&mut self, time: f64) {
        let is_cold = self.runs.cold().is_none();
        self.runs.keep(time);
        for (index, time) in mem::take(&mut self.open_pass) {
            let node = &mut self.nodes[index];
            if is_cold {
                node.cold_time = time;
            } else {
                node.warm_time += time;
            }
        }
    }

    pub(super) fn report(self, collector: &mut Collector<'_>) {
        if self.runs.cold().is_none() {
            return;
        }
        if let Some(fallback) = self.fallback(collector.request.backend()) {
            collector.fall_back(fallback);
        }

        let warm_passes = self.runs.warm_count();
        self.runs.report(MODEL_RUN, UNIT, collector);
        // A log that also has the summary has this from there.
        let measurements = &collector.findings.measurements;
        let is_known = measurements
            .iter()
            .any(|known| known.name == INITIALISATION);
        if let Some(time) = self.setup.filter(|_| !is_known) {
            collector.measure(Measurement::single(
                INITIALISATION,
                time,
                UNIT,
                Better::Lower,
            ));
        }

        for node in self.nodes.into_values() {
            let time = match warm_passes {
                0 => node.cold_time,
                count => node.warm_time / count as f64,
            };
            let operator = Kernel {
                backend: Some(node.provider).filter(|name| !name.is_empty()),
                implementation: Some(node.kind).filter(|name| !name.is_empty()),
                ..Kernel::named(node.name)
            };
            collector.measure(time_of(KernelKind::Operator, operator, time, UNIT));
        }
    }

    /// With no `requested` backend, nodes have fallen back to the CPU if others did not run there.
    fn fallback(&self, requested: Option<&str>) -> Option<Fallback> {
        let providers = || self.nodes.values().map(|node| node.provider.as_str());
        let wanted = match requested {
            Some(ARMCL) => "ACL",
            Some(name) => name.trim_end_matches("ExecutionProvider"),
            None => providers().find(|provider| *provider != CPU_PROVIDER)?,
        };
        let as_spelled = providers().find(|provider| provider.eq_ignore_ascii_case(wanted));

        let (names, used): (Vec<String>, IndexSet<&str>) = self
            .nodes
            .values()
            .filter(|node| Some(node.provider.as_str()) != as_spelled)
            .filter(|node| as_spelled.is_none() || !node.is_glue())
            .map(|node| (node.name.clone(), node.provider.as_str()))
            .unzip();
        let used = Vec::from_iter(used).join(" and ");
        let wanted = as_spelled.unwrap_or(wanted);
        (!names.is_empty()).then(|| Fallback::of_operators(names, &used, wanted))
    }
}

impl Node {
    /// Whether the runtime added it, to pass data to a provider in the layout that this wants.
    /// Such a node is named after its kind.
    fn is_glue(&self) -> bool {
        pattern!(r"^(?:Transpose|Memcpy\w*|Reorder(?:In|Out)put)(?: \(\d+\))?$")
            .is_match(&self.name)
    }
}

/// A name without what changes from one session to the next: the optimiser's counter, and the hash
/// of the graph that a provider has fused.
fn lasting_name(name: &str) -> String {
    pattern!(r"_token_\d+|_\d{10,}")
        .replace_all(name, "")
        .into()
}
