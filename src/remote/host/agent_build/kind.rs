//! The kinds of agent that armbench can build.

use crate::project::platform::System;
use std::fmt::{self, Display};
use std::str::FromStr;

/// As Rust's `target_arch` has them.
const ARCHITECTURES: [&str; 4] = ["aarch64", "arm", "x86_64", "x86"];

/// An architecture, and the system whose C library the agent uses. One for any `Other` is static.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct AgentKind {
    pub(super) arch: &'static str,
    pub(super) system: System,
}

impl AgentKind {
    pub(crate) fn new(arch: &str, system: System) -> Option<Self> {
        let arch = ARCHITECTURES.into_iter().find(|known| *known == arch)?;
        Some(Self { arch, system })
    }

    pub(crate) fn file_name(self) -> String {
        format!("armbench-{self}")
    }

    fn all() -> impl Iterator<Item = Self> {
        let systems = [System::Glibc, System::Other, System::Android];
        let of_arch = move |arch| systems.map(|system| Self { arch, system });
        ARCHITECTURES.into_iter().flat_map(of_arch)
    }
}

/// Rust's name for the target.
impl Display for AgentKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let system = match self.system {
            System::Glibc => "unknown-linux-gnu",
            System::Other => "unknown-linux-musl",
            System::Android => "linux-android",
        };
        match (self.arch, self.system) {
            ("arm", System::Android) => write!(f, "armv7-{system}eabi"),
            ("arm", _) => write!(f, "armv7-{system}eabihf"),
            ("x86", _) => write!(f, "i686-{system}"),
            (arch, _) => write!(f, "{arch}-{system}"),
        }
    }
}

impl FromStr for AgentKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::all()
            .find(|kind| kind.to_string() == text)
            .ok_or_else(|| {
                let names: Vec<String> = Self::all().map(|kind| kind.to_string()).collect();
                format!("choose one of {}", names.join(", "))
            })
    }
}
