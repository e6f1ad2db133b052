//! The output of inference runtimes, and what their parsers share.
//!
//! They exit with 0 when the backend that was asked for did not run. So each parser is told of the
//! [`super::BackendRequest`], and looks for its runtime's signs that work ran elsewhere.

pub(super) mod armnn;
mod armnn_profile;
pub(super) mod litert;
mod litert_delegation;
mod litert_operators;
pub(super) mod llama_bench;
mod llama_loading;
pub(super) mod llama_ops;
pub(super) mod onednn;
pub(super) mod onnxruntime;
mod onnxruntime_profile;
mod passes;
#[cfg(test)]
mod tests;

use super::{Collector, Format};
use crate::record::{Better, Code, Diagnosis, FIRST_INFERENCE, Kernel, KernelKind, Measurement};
use crate::support::{limits, text};
use std::collections::HashMap;

pub(super) const FORMATS: [Format; 6] = [
    Format::LlamaBench,
    Format::LlamaOps,
    Format::Onnxruntime,
    Format::Litert,
    Format::Armnn,
    Format::Onednn,
];

/// The metrics that several runtimes have.
const INFERENCE: &str = "inference";
const INITIALISATION: &str = "initialisation";

const NAME_BYTES: usize = 1_000;

/// A finite number.
fn number(text: &str) -> Option<f64> {
    text.trim()
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
}

/// As much of a name as is kept.
fn clipped(name: &str) -> String {
    text::head(name, NAME_BYTES).into()
}

/// A time of which the runtime gives only the mean.
fn mean_time(name: &str, mean: f64, unit: &str) -> Measurement {
    Measurement {
        name: name.into(),
        unit: unit.into(),
        better: Some(Better::Lower),
        mean: mean.is_finite().then_some(mean),
        ..Measurement::default()
    }
}

fn headline(measurement: Measurement) -> Measurement {
    Measurement {
        primary: true,
        ..measurement
    }
}

/// The time of a kernel, an operator or a primitive.
fn time_of(kind: KernelKind, kernel: Kernel, mean: f64, unit: &str) -> Measurement {
    let name = format!("{}/{}", kind.word(), kernel.name);
    Measurement {
        kernel: Some(kernel),
        ..mean_time(&name, mean, unit)
    }
}

/// Reports an error after which the runtime did no more. So the output is not cut short.
fn report_error(runtime: &str, error: &str, cure: &str, collector: &mut Collector<'_>) {
    let cause = format!("{runtime} stopped: {}", clipped(error.trim()));
    collector.fault(Diagnosis::new(Code::RuntimeError, cause, cure));
    collector.findings.complete = true;
}

/// Tells operators of one name apart by the order in which they run: `Add`, `Add (2)`.
#[derive(Debug, Default)]
struct Namesakes(HashMap<String, usize>);

impl Namesakes {
    fn number(&mut self, name: &str) -> String {
        let count = self.0.entry(clipped(name)).or_default();
        *count += 1;
        match *count {
            1 => clipped(name),
            count => format!("{} ({count})", clipped(name)),
        }
    }
}

/// Whether a parser that holds `count` operators takes another. It takes one more than a result
/// holds, so that the collector warns.
fn has_room(count: usize) -> bool {
    count <= limits::MEASUREMENTS
}
