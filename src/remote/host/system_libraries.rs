//! Refuses a build whose programs the target's C and C++ libraries are too old for.

use super::Remote;
use super::transport::Prompts;
use crate::build::{Build, SampleProgram};
use crate::project::manifest::Roots;
use crate::project::ndk;
use crate::project::platform::System;
use crate::support::elf::{self, Abi};
use crate::support::error::{At, Error, Result};
use crate::support::text::pattern;
use std::collections::BTreeMap;
use std::fs;

/// Prints the symbol versions of the target's libraries. They lie near the start of each file.
const SCRIPT: &str = r"for d in /lib /lib64 /lib/*-linux-* /usr/lib /usr/lib64 /usr/lib/*-linux-* /usr/local/lib*; do
for n in libc.so.6 libm.so.6 libstdc++.so.6; do [ ! -f $d/$n ] || head -c 800000 $d/$n; done; done |
tr '\0' '\n' | grep -aE '^GLIBC(XX)?_[0-9.]+$' | sort -u";

/// The newest symbol version of each family, such as `[2, 34]` for `GLIBC`.
type Versions = BTreeMap<String, Vec<u32>>;

impl Remote {
    /// Fails if what `build` makes could not even start on the target.
    pub(crate) fn check_could_run(&self, build: &Build, roots: &Roots) -> Result<()> {
        // The shell of a Slurm target is this machine's, and not a node's.
        if self.is_slurm() || build.is_shim {
            return Ok(());
        }
        let Some(sample) = SampleProgram::of(build, roots) else {
            return Ok(());
        };
        let is_for_target =
            Abi::of_file(&sample.path).is_some_and(|abi| abi.runs_on(&self.survey.arch));
        let needs_glibc = elf::loader(&sample.path).is_some_and(|path| path.contains("ld-linux"));
        if !is_for_target || !needs_glibc {
            return Ok(());
        }

        let Some(lack) = self.what_is_lacking_for(&sample)? else {
            return Ok(());
        };
        let message = format!(
            "`{}` is not built, since it could not run on {}: what {} builds needs {lack}",
            build.name, self.target.name, sample.compiler
        );
        Err(Error::build(message).help(self.cure()))
    }

    fn what_is_lacking_for(&self, sample: &SampleProgram) -> Result<Option<String>> {
        match self.survey.system {
            System::Android => return Ok(Some("glibc, which Android does not have".into())),
            System::Other => return Ok(Some("glibc, which that system does not have".into())),
            System::Glibc => {}
        }
        let bytes = fs::read(&sample.path).at("read", &sample.path)?;
        let needed = newest_versions(&String::from_utf8_lossy(&bytes));
        let lines = self
            .shell
            .run(&SCRIPT.replace('\n', " "), Prompts::Forbidden)?;
        Ok(describe_shortfall(
            &needed,
            &newest_versions(&lines.join("\n")),
        ))
    }

    fn cure(&self) -> String {
        if self.survey.system == System::Android {
            return format!(
                "{}; without one, only a program that links with -static runs",
                ndk::ADVICE
            );
        }
        "add --build-on-target; or name an older cross compiler with `target add --toolchain PREFIX`, \
         or `--toolchain zig`, whose programs run on any board; or link with -static"
            .into()
    }
}

fn newest_versions(text: &str) -> Versions {
    let mut newest = Versions::new();
    for found in pattern!(r"\b(GLIBC|GLIBCXX)_([0-9.]+)").captures_iter(text) {
        let numbers: Vec<u32> = found[2].split('.').flat_map(str::parse).collect();
        let known = newest.entry(found[1].into()).or_default();
        if numbers > *known {
            *known = numbers;
        }
    }
    newest
}

/// A library that the target does not show may lie elsewhere, and gets the benefit of the doubt.
fn describe_shortfall(needed: &Versions, present: &Versions) -> Option<String> {
    let spell = |numbers: &[u32]| {
        let numbers: Vec<String> = numbers.iter().map(u32::to_string).collect();
        numbers.join(".")
    };
    let mut shortfalls = Vec::new();
    for (family, wanted) in needed {
        if let Some(found) = present.get(family).filter(|found| *found < wanted) {
            let library = if family == "GLIBC" {
                "glibc"
            } else {
                "libstdc++ with GLIBCXX"
            };
            let (wanted, found) = (spell(wanted), spell(found));
            shortfalls.push(format!("{library} {wanted}, where the target has {found}"));
        }
    }
    (!shortfalls.is_empty()).then(|| shortfalls.join(", and "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shortfall(needed: &str, present: &str) -> Option<String> {
        describe_shortfall(&newest_versions(needed), &newest_versions(present))
    }

    #[test]
    fn versions_are_compared_by_number_and_by_family() {
        let needed = "GLIBC_2.17\0GLIBC_2.34\0GLIBCXX_3.4.9\0GLIBCXX_3.4.30\0";
        assert_eq!(
            shortfall(needed, "GLIBC_2.9\nGLIBC_2.31\nGLIBCXX_3.4.30").unwrap(),
            "glibc 2.34, where the target has 2.31"
        );
        assert_eq!(
            shortfall(needed, "GLIBC_2.35\nGLIBCXX_3.4.28").unwrap(),
            "libstdc++ with GLIBCXX 3.4.30, where the target has 3.4.28"
        );
        assert_eq!(shortfall(needed, "GLIBC_2.34"), None);
    }
}
