//! A small library that is preloaded into the program, to reach what its options do not.

use crate::project::manifest::Rooted;
use crate::support::values::Variables;
use serde::{Deserialize, Serialize};

/// One of the shims in `meta/shims`. It is built for each instance, when a plan first needs it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Shim {
    /// That of its source file, without the ending.
    pub name: String,
    /// What it is told. Only the program gets these, and the result does not record them.
    pub env: Variables,
    /// Given if it only watches, and writes this file. The program then runs also without it.
    pub notes_file: Option<String>,
}

impl Shim {
    /// The root that it is built into.
    pub(crate) fn root(&self) -> String {
        format!("SHIM_{}", self.name.to_uppercase())
    }

    pub(crate) fn file_name(&self) -> String {
        format!("libarmbench_{}.so", self.name)
    }

    pub(crate) fn library(&self) -> Rooted {
        Rooted::root(&self.root()).join(&self.file_name())
    }
}
