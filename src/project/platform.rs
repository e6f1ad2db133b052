//! The kind of machine that a target is, as far as builds and binaries care.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Platform {
    /// What to type after `--target`.
    pub target: String,
    /// In Rust's words: `aarch64`, `arm`, `x86_64`.
    pub arch: String,
    pub system: System,
    /// What stands before `gcc` in the cross compiler's name, if it is not Debian's.
    pub toolchain: Option<String>,
    /// Set when the target builds for itself.
    pub builder: Option<Capacity>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum System {
    Glibc,
    Android,
    /// Only a static binary is sure to run.
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Capacity {
    pub cores: usize,
    pub free_bytes: u64,
}

impl Platform {
    /// Whether this machine's own compilers will not do.
    pub(crate) fn is_cross(&self) -> bool {
        let is_alike = self.arch == std::env::consts::ARCH && self.system != System::Android;
        self.builder.is_none() && (!is_alike || self.toolchain.is_some())
    }

    /// Tells its builds from those for other platforms.
    pub(crate) fn suffix(&self) -> String {
        let system = if self.system == System::Android {
            "-android"
        } else {
            ""
        };
        let toolchain = self
            .toolchain
            .as_ref()
            .map(|prefix| format!("-{}", crate::support::files::short_hash(prefix)));
        format!("-{}{system}{}", self.arch, toolchain.unwrap_or_default())
    }

    fn debian_prefix(&self) -> String {
        format!(
            "{}-linux-gnu{}-",
            self.arch,
            if self.arch == "arm" { "eabihf" } else { "" }
        )
    }

    /// The cross compiler for the variable `CC` or `CXX`, and how to get it.
    pub(crate) fn compiler(&self, variable: &str) -> Option<(String, String)> {
        let is_ndk = self.system == System::Android && self.toolchain.is_some();
        let name = match variable {
            "CC" => ["gcc", "clang"][usize::from(is_ndk)],
            "CXX" => ["g++", "clang++"][usize::from(is_ndk)],
            _ => return None,
        };
        let package = format!(
            "{name}-{}",
            self.debian_prefix().trim_end_matches('-').replace('_', "-")
        );
        let help = format!(
            "install it with `sudo apt install {package}`, name another with `target add --toolchain PREFIX`, or add --build-on-target"
        );
        Some((
            self.toolchain
                .clone()
                .unwrap_or_else(|| self.debian_prefix())
                + name,
            help,
        ))
        .filter(|_| self.is_cross())
    }
}
