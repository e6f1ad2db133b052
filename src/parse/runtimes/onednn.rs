//! The lines that oneDNN prints in any program when `ONEDNN_VERBOSE` is set.
//!
//! ```text
//! onednn_verbose,v1,info,oneDNN v3.7.1 (commit 8d263e69)
//! onednn_verbose,v1,primitive,info,template:operation,engine,primitive,implementation,...,problem_desc,exec_time
//! onednn_verbose,v1,primitive,exec,cpu,convolution,indirect_gemm:acl,...,mb2_ic16oc16_ih16oh12kh5,31.657
//! ```
//!
//! They name no layer and mark no iteration, so equal problems pool.

use super::passes::Passes;
use super::{clipped, has_room, headline, mean_time, number, time_of};
use crate::parse::backend_request::{ARMCL, CPU, GPU, KLEIDIAI, REFERENCE};
use crate::parse::{Collector, FilterSyntax, FormatSpec, Parser, Reports};
use crate::record::{Better, Code, Diagnosis, Fallback, Kernel, KernelKind, Measurement};
use crate::support::text::pattern;
use indexmap::{IndexMap, IndexSet};

pub(in crate::parse) const SPEC: FormatSpec = FormatSpec {
    producer: "oneDNN",
    reports: Reports::Numbers,
    filter: FilterSyntax::Name,
    is_telltale: |line| message_in(line).is_some(),
    new_parser: || Box::<OnednnParser>::default(),
};

const UNIT: &str = "ms";
const REORDER: &str = "reorder";
/// Where a model's time goes. Other primitives have only a reference routine on many CPUs.
const HEAVY_PRIMITIVES: [&str; 5] = [
    "convolution",
    "deconvolution",
    "inner_product",
    "matmul",
    "rnn",
];

#[derive(Debug, Default)]
struct OnednnParser {
    version: Option<String>,
    /// By the kind and the problem.
    primitives: IndexMap<String, Primitive>,
    /// The last line, if it is an execution. Its time counts once the line is known to be whole.
    last: Option<(usize, f64)>,
    has_damaged_line: bool,
    error: Option<String>,
}

#[derive(Debug, Default)]
struct Primitive {
    kind: String,
    engine: String,
    implementations: IndexSet<String>,
    executions: Passes,
}

impl Parser for OnednnParser {
    fn read_line(&mut self, line: &str, _: &mut Collector<'_>) -> bool {
        self.count_last_execution();
        let Some(message) = message_in(line) else {
            return false;
        };
        if let Some(execution) = message.strip_prefix("exec,") {
            self.has_damaged_line |= self.read_execution(execution).is_none();
        } else if let Some(groups) = pattern!(r"^info,\w+ v(\d\S*)").captures(message) {
            self.version = Some(clipped(&groups[1]));
        } else if let Some(error) = message.strip_prefix("error,") {
            self.error = Some(clipped(error));
        }
        true
    }

    fn finish(&mut self, collector: &mut Collector<'_>) {
        // There is no end marker, so the output counts as whole unless it stops inside a line.
        let is_whole = collector.ended_by_itself || collector.ends_with_line_break;
        collector.findings.complete = is_whole || (self.last.is_none() && !self.has_damaged_line);
        if is_whole {
            self.count_last_execution();
        } else if self.last.is_some() {
            collector
                .warn("the last line has no line break, so its time may be cut, and was left out");
        }
        if self.has_damaged_line {
            collector.warn("some of oneDNN's lines are damaged, and were left out");
        }
        if let Some(error) = &self.error {
            collector.warn(&format!("oneDNN reports an error: {error}"));
        }

        self.check_version(collector);
        if let Some(fallback) = self.fallback(collector.request.backend()) {
            collector.fall_back(fallback);
        }
        self.report(collector);
    }
}

impl OnednnParser {
    /// Versions differ in the columns between the implementation and the problem.
    fn read_execution(&mut self, execution: &str) -> Option<()> {
        let columns: Vec<&str> = execution.split(',').collect();
        let [engine, kind, implementation, _, .., problem, time] = columns[..] else {
            return None;
        };
        let time = number(time).filter(|_| !execution.contains("_verbose,"))?;

        let name = clipped(&format!("{kind} {problem}"));
        if has_room(self.primitives.len()) || self.primitives.contains_key(&name) {
            let entry = self.primitives.entry(name);
            self.last = Some((entry.index(), time));
            let primitive = entry.or_insert_with(|| Primitive {
                kind: clipped(kind),
                engine: clipped(engine),
                ..Primitive::default()
            });
            if has_room(primitive.implementations.len()) {
                primitive.implementations.insert(clipped(implementation));
            }
        }
        Some(())
    }

    fn count_last_execution(&mut self) {
        if let Some((index, time)) = self.last.take() {
            self.primitives[index].executions.count_in(time);
        }
    }

    /// PyTorch and TensorFlow have oneDNN inside them, and never load the instance's.
    fn check_version(&self, collector: &mut Collector<'_>) {
        let Some(found) = &self.version else {
            return;
        };
        collector.fact("version", found);
        let wanted = collector.request.library_version.as_ref();
        let is_other = |wanted: &&String| !format!("{found}.").starts_with(&format!("{wanted}."));
        if let Some(wanted) = wanted.filter(is_other) {
            collector.fault(Diagnosis::new(
                Code::WrongLibrary,
                format!("the program ran on oneDNN {found}, and the instance is {wanted}"),
                "link it to the shared libdnnl; for a program with its own copy, use an --installed instance",
            ));
        }
    }

    fn fallback(&self, requested: Option<&str>) -> Option<Fallback> {
        let mut names = Vec::new();
        let mut used = IndexSet::new();
        for (name, primitive) in &self.primitives {
            let mut implementations = primitive.implementations.iter();
            if let Some(stray) = implementations.find(|used| primitive.strays(used, requested)) {
                names.push(name.clone());
                used.insert(stray.as_str());
            }
        }
        let used = Vec::from_iter(used).join(" and ");
        let wanted = requested.filter(|name| *name != CPU);
        let wanted = wanted.unwrap_or("an optimised routine");
        (!names.is_empty()).then(|| Fallback::of_operators(names, &used, wanted))
    }

    /// Each primitive's mean, its cold first call, and its part of the whole.
    fn report(&self, collector: &mut Collector<'_>) {
        let has_only_reorders = self.primitives.values().all(|one| one.kind == REORDER);
        for (name, primitive) in &self.primitives {
            let executions = &primitive.executions;
            let (Some(mean), Some(cold)) = (executions.mean(), executions.cold()) else {
                continue;
            };
            if primitive.kind != REORDER || has_only_reorders {
                let is_cold = executions.warm_count() == 0;
                collector.measure(Measurement {
                    test: Some(name.clone()),
                    note: is_cold.then(|| "of a cold first call, where there was no other".into()),
                    // A light primitive may take less than the timer's step.
                    may_be_zero: !primitive.is_heavy(),
                    ..headline(mean_time("time", mean, UNIT))
                });
                collector.measure(Measurement {
                    test: Some(name.clone()),
                    ..Measurement::single("first call", cold, UNIT, Better::Lower)
                });
            }

            let calls = executions.warm_count().max(1);
            let implementations = Vec::from_iter(primitive.implementations.clone());
            let kernel = Kernel {
                backend: Some(primitive.engine.clone()),
                implementation: Some(clipped(&implementations.join(", "))),
                calls: Some(calls as u64),
                ..Kernel::named(name)
            };
            collector.measure(time_of(
                KernelKind::Primitive,
                kernel,
                mean * calls as f64,
                UNIT,
            ));
        }
    }
}

impl Primitive {
    fn is_heavy(&self) -> bool {
        HEAVY_PRIMITIVES.contains(&self.kind.as_str())
    }

    /// Whether `implementation` is another than the one that was asked for.
    fn strays(&self, implementation: &str, requested: Option<&str>) -> bool {
        let has_part = |wanted: &str| {
            let mut parts = implementation.split([':', '_', '+']);
            parts.any(|part| part.eq_ignore_ascii_case(wanted))
        };
        match requested {
            Some(GPU) => self.kind != REORDER && !self.engine.starts_with(GPU),
            _ if !self.is_heavy() => false,
            None => has_part("ref"),
            Some(CPU) => has_part("ref") || self.engine != CPU,
            Some(ARMCL) => !has_part("acl"),
            Some(KLEIDIAI) => !has_part("kai") && !has_part(KLEIDIAI),
            Some(REFERENCE) => !has_part("ref"),
            Some(own) => !implementation.contains(own),
        }
    }
}

/// What follows the prefix, which has gained a version, a timestamp and a component over the years.
fn message_in(line: &str) -> Option<&str> {
    let prefix = pattern!(concat!(
        r"^\s*(?:onednn|dnnl|mkldnn)_verbose,",
        r"(?:v\d+,)?(?:[\d.]+,)?(?:(?:primitive|common),)?",
    ));
    Some(line[prefix.find(line)?.end()..].trim_end())
}
