//! The kind of machine that a target is, as far as builds and binaries care.

use super::{ndk, zig};
use crate::support::files;
use serde::{Deserialize, Serialize};

/// What a build for a target must suit, and who makes that build.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Platform {
    /// What to type after `--target`.
    pub target: String,
    /// As Rust spells it: `aarch64`, `arm`, `x86_64`.
    pub arch: String,
    pub system: System,
    /// What stands before `gcc` in the cross compiler's name, if it is not Debian's.
    pub toolchain: Option<String>,
    /// The same for zig, if this machine has that and lacks Debian's cross compiler.
    pub spare_toolchain: Option<String>,
    /// Set when the target builds for itself.
    pub builder: Option<Capacity>,
}

// The C library that a target's programs run on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum System {
    Glibc,
    Android,
    /// Only a static binary is sure to run.
    Other,
}

/// What a target has to spare for a build.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Capacity {
    pub cores: usize,
    pub free_bytes: u64,
}

/// A compiler that runs here and builds for a target.
#[derive(Debug)]
pub(crate) struct CrossCompiler {
    pub command: String,
    /// What to do if it is not installed.
    pub help: String,
}

impl Platform {
    pub(crate) fn builds_on_target(&self) -> bool {
        self.builder.is_some()
    }

    /// Whether this machine makes the builds, and its own compilers will not do.
    pub(crate) fn is_cross(&self) -> bool {
        let is_like_this_machine =
            self.arch == std::env::consts::ARCH && self.system != System::Android;
        !self.builds_on_target() && (!is_like_this_machine || self.toolchain.is_some())
    }

    /// Ends the names of its build folders, to tell them from those for other platforms.
    pub(crate) fn folder_suffix(&self) -> String {
        let mut suffix = format!("-{}", self.arch);
        if self.system == System::Android {
            suffix += "-android";
        }
        if let Some(toolchain) = &self.toolchain {
            suffix += &format!("-{}", files::short_hash(toolchain));
        }
        suffix
    }

    /// What the variable `CC` or `CXX` should be. `None` for any other, or if the build is native.
    pub(crate) fn cross_compiler(&self, variable: &str) -> Option<CrossCompiler> {
        if !self.is_cross() {
            return None;
        }
        let name = self.compiler_name(variable)?;
        let triplet = self.debian_triplet();

        let command = match &self.toolchain {
            Some(prefix) => format!("{prefix}{name}"),
            None => format!("{triplet}-{name}"),
        };
        let package = format!("{name}-{}", triplet.replace('_', "-"));
        let help = if self.toolchain.as_deref() == Some(zig::TOOLCHAIN_NAME) {
            zig::ADVICE.into()
        } else if self.system == System::Android {
            ndk::ADVICE.into()
        } else {
            format!(
                "install it with `sudo apt install {package}`, \
                 name another with `target add --toolchain PREFIX`, or add --build-on-target"
            )
        };
        Some(CrossCompiler { command, help })
    }

    /// What stands before `ar` and the other tools that are no compilers, unless they are Debian's.
    pub(crate) fn tool_prefix(&self) -> Option<String> {
        let compilers = self.toolchain.as_ref()?;
        Some(ndk::tool_prefix(compilers).unwrap_or_else(|| compilers.clone()))
    }

    pub(crate) fn has_ndk(&self) -> bool {
        self.toolchain
            .as_deref()
            .and_then(ndk::tool_prefix)
            .is_some()
    }

    /// For a program that has no library. A library is never built with a compiler that the user
    /// did not choose.
    pub(crate) fn allow_spare_toolchain(&mut self) {
        self.toolchain = self.toolchain.take().or(self.spare_toolchain.take());
    }

    fn compiler_name(&self, variable: &str) -> Option<&'static str> {
        // A toolchain for Android is the NDK, which has only Clang.
        let is_ndk = self.system == System::Android && self.toolchain.is_some();
        match variable {
            "CC" if is_ndk => Some("clang"),
            "CXX" if is_ndk => Some("clang++"),
            "CC" => Some("gcc"),
            "CXX" => Some("g++"),
            _ => None,
        }
    }

    fn debian_triplet(&self) -> String {
        let abi = if self.arch == "arm" {
            "gnueabihf"
        } else {
            "gnu"
        };
        format!("{}-linux-{abi}", self.arch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn android(arch: &str, toolchain: Option<&str>) -> Platform {
        Platform {
            target: "phone".into(),
            arch: arch.into(),
            system: System::Android,
            toolchain: toolchain.map(String::from),
            spare_toolchain: None,
            builder: None,
        }
    }

    #[test]
    fn without_a_toolchain_the_compiler_is_debians() {
        let compiler = android("arm", None).cross_compiler("CXX").unwrap();
        assert_eq!(compiler.command, "arm-linux-gnueabihf-g++");

        assert!(compiler.help.contains("ANDROID_NDK"));

        let board = Platform {
            system: System::Glibc,
            toolchain: Some("board-".into()),
            ..android("x86_64", None)
        };
        let compiler = board.cross_compiler("CC").unwrap();
        assert!(compiler.help.contains("install gcc-x86-64-linux-gnu`"));
    }

    #[test]
    fn an_android_toolchain_has_clang_and_its_own_folder() {
        let platform = android("aarch64", Some("board-"));
        assert_eq!(
            platform.cross_compiler("CC").unwrap().command,
            "board-clang"
        );
        assert!(platform.cross_compiler("CFLAGS").is_none());
        assert_eq!(platform.folder_suffix(), "-aarch64-android-79edcefe");
    }
}
