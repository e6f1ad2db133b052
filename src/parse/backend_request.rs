//! Which backend a runtime was asked to use.

use crate::record::{ALLOW_FALLBACK, BACKEND};
use crate::support::error::{Error, Result};
use crate::support::values::Variables;
use serde::{Deserialize, Serialize};

/// The names that mean the same to every runtime that has such a backend.
pub(super) const CPU: &str = "cpu";
pub(super) const GPU: &str = "gpu";
pub(super) const NPU: &str = "npu";
pub(super) const ARMCL: &str = "armcl";
pub(super) const XNNPACK: &str = "xnnpack";
pub(super) const KLEIDIAI: &str = "kleidiai";
pub(super) const REFERENCE: &str = "reference";

const COMMON_NAMES: [&str; 7] = [CPU, GPU, NPU, ARMCL, XNNPACK, KLEIDIAI, REFERENCE];

/// Other words for those. `neon` and `cl` are what ArmCL's graphs take.
const SYNONYMS: [(&str, &str); 4] = [
    ("acl", ARMCL),
    ("neon", ARMCL),
    ("cl", GPU),
    ("ref", REFERENCE),
];

/// What the variables `BACKEND` and `ALLOW_FALLBACK` ask for.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct BackendRequest {
    /// One of the common names, or a name of the runtime's own. Without it, only what the output
    /// itself shows to be a fallback is one.
    pub backend: Option<String>,
    pub allows_fallback: bool,
    /// The instance's version, for a library that the program may have another copy of.
    pub library_version: Option<String>,
}

impl BackendRequest {
    pub(crate) fn of(variables: &Variables) -> Result<Self> {
        let value_of = |name: &str| variables.get(name).map_or("", |value| value.trim());
        let allows_fallback = match value_of(ALLOW_FALLBACK).to_lowercase().as_str() {
            "1" | "yes" | "true" | "on" => true,
            "" | "0" | "no" | "false" | "off" => false,
            other => {
                let message = format!("{ALLOW_FALLBACK} is 0 or 1, not `{other}`");
                return Err(Error::usage(message));
            }
        };
        let backend = Some(value_of(BACKEND)).filter(|name| !name.is_empty());
        Ok(Self {
            backend: backend.map(common_spelling),
            allows_fallback,
            library_version: None,
        })
    }

    pub(crate) fn has_common_name(&self) -> bool {
        self.backend()
            .is_some_and(|name| COMMON_NAMES.contains(&name))
    }

    pub(super) fn backend(&self) -> Option<&str> {
        self.backend.as_deref()
    }
}

fn common_spelling(name: &str) -> String {
    let common = COMMON_NAMES.map(|name| (name, name));
    let mut spellings = common.into_iter().chain(SYNONYMS);
    let found = spellings.find(|(spelling, _)| spelling.eq_ignore_ascii_case(name));
    found.map_or(name, |(_, common)| common).into()
}
