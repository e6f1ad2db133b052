//! Arm NN's `ExecuteNetwork`.
//!
//! ```text
//! Info: ArmNN v33.0.0
//! Warning: WARNING: Layer of type ReverseV2 is not supported on requested backend CpuAcc for ...
//! Info: Inference time: 64.10 ms
//! Info: Inference time: 4.30 ms
//! Info: Shutdown time: 27.65 ms.
//! ```

use super::armnn_profile::{CPU_ACC, CPU_REF, GPU_ACC, Profile};
use super::passes::Passes;
use super::{INFERENCE, INITIALISATION, clipped, has_room, number, report_error};
use crate::parse::backend_request::{ARMCL, CPU, GPU, NPU, REFERENCE};
use crate::parse::{Collector, FilterSyntax, FormatSpec, Parser, Reports, armcl};
use crate::record::{Better, Code, Diagnosis, Fallback, Measurement};
use crate::support::text::{self, pattern};

pub(in crate::parse) const SPEC: FormatSpec = FormatSpec {
    producer: "Arm NN",
    reports: Reports::Numbers,
    filter: FilterSyntax::Name,
    is_telltale,
    new_parser: || Box::<ArmnnParser>::default(),
};

const ETHOS: &str = "EthosNAcc";
const KNOWN_BACKENDS: [&str; 8] = [
    CPU_ACC,
    GPU_ACC,
    CPU_REF,
    ETHOS,
    "GpuFsa",
    "TosaRef",
    "VsiNpu",
    "SampleDynamic",
];

/// This starts good runs too, where backends are loaded after the check.
const INVALID_BACKENDS: &str = "The list of preferred devices contains invalid backend IDs: ";
const OVER_THRESHOLD: &str = "Elapsed inference time is greater than provided threshold time";

#[derive(Debug, Default)]
struct ArmnnParser {
    version: Option<String>,
    inferences: Passes,
    setup_ms: Option<f64>,
    profile: Profile,
    /// The names in the list of backends that are no backend's.
    unknown_backends: Vec<String>,
    /// The type of each layer that a backend refused, and the first such backend.
    refused_layers: Vec<String>,
    refusing_backend: Option<String>,
    is_over_threshold: bool,
    error: Option<String>,
    has_shut_down: bool,
}

impl Parser for ArmnnParser {
    fn read_line(&mut self, line: &str, _: &mut Collector<'_>) -> bool {
        self.read_message(line.trim())
            || armcl::is_from_the_library(line)
            || self.profile.read_line(line)
    }

    fn read_stderr_line(&mut self, line: &str) {
        self.read_message(line.trim());
    }

    fn finish(&mut self, collector: &mut Collector<'_>) {
        let parser = std::mem::take(self);
        collector.findings.complete = parser.has_shut_down;
        if let Some(version) = &parser.version {
            collector.fact("version", version);
        }
        if let Some(error) = &parser.error {
            report_error("Arm NN", error, cure_for(error), collector);
        } else if let Some(fallback) = parser.fallback(collector.request.backend()) {
            collector.fall_back(fallback);
        }
        if parser.is_over_threshold {
            collector.fault(Diagnosis::new(
                Code::OverThreshold,
                "an inference took longer than ExecuteNetwork's --threshold-time",
                "the first inference counts too, and is the slowest",
            ));
        }

        parser.inferences.report(INFERENCE, "ms", collector);
        if let Some(time) = parser.setup_ms.filter(|_| parser.error.is_none()) {
            collector.measure(Measurement::single(
                INITIALISATION,
                time,
                "ms",
                Better::Lower,
            ));
        }
        parser.profile.report(collector);
    }
}

impl ArmnnParser {
    /// Returns whether the line is one of Arm NN's log.
    fn read_message(&mut self, line: &str) -> bool {
        match line.split_once(": ") {
            Some(("Info", message)) => self.read_info(message),
            Some(("Warning", message)) => self.read_warning(message),
            Some(("Fatal", message)) => self.read_fatal(message),
            Some(("Error" | "Debug", _)) => {}
            _ => return false,
        }
        true
    }

    fn read_info(&mut self, message: &str) {
        if let Some(version) = message.strip_prefix("ArmNN v") {
            self.version = Some(clipped(version));
        }
        let Some(groups) = pattern!(r"^(\w+) time: (\S+) ms\.?$").captures(message) else {
            return;
        };
        match (&groups[1], number(&groups[2])) {
            ("Inference", Some(time)) => self.inferences.keep(time),
            ("Inference", None) => self.error = Some(clipped(message)),
            ("Initialization" | "Optimization", Some(time)) => {
                *self.setup_ms.get_or_insert(0.0) += time;
            }
            ("Shutdown", _) => self.has_shut_down = true,
            _ => {}
        }
    }

    fn read_warning(&mut self, message: &str) {
        let refusal = pattern!(r"Layer of type (\w+) is not supported on requested backend (\w+)");
        let Some(groups) = refusal.captures(message) else {
            return;
        };
        let (_, [layer, backend]) = groups.extract();
        // The next backend may refuse the same layer again.
        let first = self
            .refusing_backend
            .get_or_insert_with(|| clipped(backend));
        if first == backend && has_room(self.refused_layers.len()) {
            self.refused_layers.push(clipped(layer));
        }
    }

    fn read_fatal(&mut self, message: &str) {
        if let Some(list) = message.strip_prefix(INVALID_BACKENDS) {
            let names = list.split(',').map(str::trim);
            let unknown = names.filter(|name| !KNOWN_BACKENDS.contains(name));
            self.unknown_backends = unknown.map(clipped).collect();
        } else if message.starts_with(OVER_THRESHOLD) {
            self.is_over_threshold = true;
        } else if self.error.is_none() {
            self.error = Some(match self.refused_layers.last() {
                Some(layer) if message.starts_with("Failed to assign a backend") => {
                    format!("no backend that was named takes a layer of type {layer}")
                }
                _ => clipped(message),
            });
        }
    }

    fn fallback(&self, requested: Option<&str>) -> Option<Fallback> {
        let wanted = requested.map(own_name).or(self.refusing_backend.as_deref());
        self.profile
            .fallback(wanted)
            .or_else(|| self.refusal())
            .or_else(|| self.misspelling(wanted))
    }

    fn refusal(&self) -> Option<Fallback> {
        let backend = self.refusing_backend.as_ref()?;
        let layers = self.refused_layers.clone();
        Some(Fallback::of_operators(layers, "a later backend", backend))
    }

    /// A backend that was asked for by its own name may be a vendor's, so the profile judges that.
    fn misspelling(&self, wanted: Option<&str>) -> Option<Fallback> {
        let mut unknown = self.unknown_backends.iter();
        let name = unknown.find(|name| Some(name.as_str()) != wanted)?;
        let hint = text::suggest(name, KNOWN_BACKENDS);
        Some(Fallback::because(format!(
            "Arm NN has no backend {name}, so the model ran on the others that were named; {hint}"
        )))
    }
}

fn own_name(backend: &str) -> &str {
    match backend {
        CPU | ARMCL => CPU_ACC,
        GPU => GPU_ACC,
        NPU => ETHOS,
        REFERENCE => CPU_REF,
        own => own,
    }
}

fn cure_for(error: &str) -> &'static str {
    if pattern!(r"^cl[A-Z]|OpenCL").is_match(error) {
        "GpuAcc needs an OpenCL driver; `armbench doctor` looks for one"
    } else {
        "check that this Arm NN reads the model, and has the backend"
    }
}

fn is_telltale(line: &str) -> bool {
    pattern!(concat!(
        r"^\s*(?:Info: (?:ArmNN v\d|Inference time: )",
        r"|Fatal: The list of preferred devices)",
    ))
    .is_match(line)
}
