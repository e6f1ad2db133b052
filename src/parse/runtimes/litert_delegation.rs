//! What LiteRT's tools say about the delegate, which is LiteRT's word for a backend.

use super::{clipped, has_room};
use crate::parse::backend_request::{CPU, REFERENCE, XNNPACK};
use crate::record::Fallback;
use crate::support::text::pattern;

pub(super) const BUILT_IN: &str = "built-in kernels";

/// What the messages have said so far.
#[derive(Debug, Default)]
pub(super) struct Delegation {
    /// The last that was applied, or else the first that was made.
    delegate: Option<String>,
    /// What `litert-benchmark` was asked for, such as `NPU | CPU`.
    pub accelerators: Option<String>,
    /// XNNPACK counts as an accelerator.
    pub is_fully_accelerated: Option<bool>,
    /// Why none of the model went to the delegate.
    refusal: Option<String>,
    /// The operators that the bundled runner of the wheel has named.
    left_operators: Vec<String>,
}

impl Delegation {
    /// Returns whether the message is about delegation.
    pub(super) fn read_message(&mut self, message: &str) -> bool {
        let created =
            pattern!(r"^(?:Created TensorFlow Lite (\w+) delegate|(\w+) delegate created)");
        let applied = pattern!(concat!(
            r"(\w+) delegate.*the model graph will (not be|be partially|be completely) ",
            r"executed by the delegate",
        ));

        if let Some(groups) = applied.captures(message) {
            self.read_coverage(&groups[1], &groups[2]);
        } else if let Some(groups) = created.captures(message) {
            // XNNPACK is made last, for what another delegate leaves.
            let (_, [name]) = groups.extract();
            self.delegate.get_or_insert_with(|| clipped(name));
        } else if let Some(answer) = message.strip_prefix("Fully accelerated:") {
            self.is_fully_accelerated = Some(answer.trim() == "True");
        } else if let Some(list) = message.strip_prefix("Accelerators:") {
            self.accelerators = Some(clipped(list.trim()));
        } else if let Some(operator) = message.strip_prefix("Not delegated: ") {
            if has_room(self.left_operators.len()) {
                self.left_operators.push(clipped(operator));
            }
        } else if let Some(cause) = refusal_in(message) {
            self.refusal.get_or_insert(cause);
        } else {
            return false;
        }
        true
    }

    fn read_coverage(&mut self, delegate: &str, coverage: &str) {
        self.delegate = Some(clipped(delegate));
        let is_whole = coverage == "be completely";
        self.is_fully_accelerated = Some(is_whole && self.is_fully_accelerated != Some(false));
        if coverage == "not be" {
            self.refusal = Some(format!(
                "the {} delegate took no operator",
                clipped(delegate)
            ));
        }
    }

    /// The backend that took work from the built-in kernels.
    pub(super) fn delegate(&self) -> Option<&str> {
        let accelerators = self.accelerators.iter().flat_map(|list| list.split(" | "));
        let mut devices = accelerators.filter(|name| *name != "CPU");
        let of_wheel = self.accelerators.as_ref().map(|_| "XNNPACK");
        match self.refusal {
            None => devices.next().or(self.delegate.as_deref()).or(of_wheel),
            Some(_) => of_wheel,
        }
    }

    pub(super) fn ran_on(&self) -> String {
        match (self.delegate(), self.is_fully_accelerated) {
            (Some(delegate), Some(false)) => format!("{delegate} and {BUILT_IN}"),
            (Some(delegate), _) => delegate.into(),
            (None, _) => BUILT_IN.into(),
        }
    }

    /// `undelegated` are the operators that the table has on built-in kernels.
    pub(super) fn fallback(
        &self,
        requested: Option<&str>,
        undelegated: Vec<String>,
    ) -> Option<Fallback> {
        if matches!(requested, Some(CPU | REFERENCE)) {
            return None;
        }
        if let Some(refusal) = &self.refusal {
            return Some(Fallback::total("the CPU", refusal));
        }

        let delegate = self.delegate();
        let is_on_cpu = delegate.is_none_or(|name| name.eq_ignore_ascii_case(XNNPACK));
        if let Some(wanted) = requested
            && (delegate.is_none() || (is_on_cpu && wanted != XNNPACK))
        {
            let reason = format!("LiteRT made no {wanted} delegate");
            return Some(Fallback::total(&self.ran_on(), &reason));
        }

        let delegate = delegate.filter(|_| self.is_fully_accelerated == Some(false))?;
        let operators = [undelegated, self.left_operators.clone()].concat();
        if operators.is_empty() {
            let cause = format!("a part of the model ran on {BUILT_IN}, not on {delegate}");
            return Some(Fallback::because(cause));
        }
        Some(Fallback::of_operators(operators, BUILT_IN, delegate))
    }
}

fn refusal_in(message: &str) -> Option<String> {
    if message.contains("Failed to apply compiler plugins") {
        return Some("no compiler plugin for an NPU could be applied".into());
    }
    // A delegate that was not built in leaves its flag unknown.
    let flags = message.strip_prefix("Unconsumed cmdline flags: ")?;
    let switch = pattern!(r"--(?:use_\w+=(?:true|1)|\w*delegate_path=\S+)").find(flags)?;
    Some(format!(
        "this build does not know {}",
        clipped(switch.as_str())
    ))
}
