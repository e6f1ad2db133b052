//! Work that a runtime gave to another backend than the one asked for.

use super::{Code, Diagnosis};
use crate::support::text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The variables by which users name a runtime's backend, and accept work that ran elsewhere.
pub(crate) const BACKEND: &str = "BACKEND";
pub(crate) const ALLOW_FALLBACK: &str = "ALLOW_FALLBACK";

/// The fact in `reported` that says where a whole model ran.
pub(crate) const RAN_ON: &str = "ran on";

/// How many operators a message names.
const NAMED_OPERATORS: usize = 10;

/// All or part of a model ran on another backend than the one asked for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Fallback {
    /// What the output shows.
    pub cause: String,
    /// Those that ran elsewhere, as far as the runtime names them.
    pub operators: Vec<String>,
    /// Whether the backend is missing altogether.
    pub is_total: bool,
    /// Whether `ALLOW_FALLBACK` let the run pass.
    pub allowed: bool,
}

impl Fallback {
    pub(crate) fn because(cause: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            operators: Vec::new(),
            is_total: false,
            allowed: false,
        }
    }

    /// Nothing ran on the backend, for this `reason`.
    pub(crate) fn total(used: &str, reason: &str) -> Self {
        Self {
            is_total: true,
            ..Self::because(format!("the whole model ran on {used}: {reason}"))
        }
    }

    /// `operators` ran on the backend `used`, and not on the `wanted` one.
    pub(crate) fn of_operators(operators: Vec<String>, used: &str, wanted: &str) -> Self {
        let count = text::count(operators.len(), "operator");
        let mut names = operators[..operators.len().min(NAMED_OPERATORS)].join(", ");
        if operators.len() > NAMED_OPERATORS {
            names += &format!(" and {} more", operators.len() - NAMED_OPERATORS);
        }
        Self {
            operators,
            ..Self::because(format!("{count} ran on {used}, not on {wanted}: {names}"))
        }
    }

    pub(crate) fn diagnosis(&self) -> Diagnosis {
        let cure =
            format!("choose another {BACKEND}, or accept this with --env {ALLOW_FALLBACK}=1");
        Diagnosis::new(Code::FellBack, &self.cause, cure)
    }
}
