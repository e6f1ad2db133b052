//! What is asked of the OpenCL profiler.

use crate::record::LocalSize;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::str::FromStr;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Profiling {
    pub intercept: Intercept,
    pub local_sizes: Vec<LocalSize>,
    /// Whether to log all that dvdt-prof did, such as every kernel argument.
    pub details: bool,
    /// For programs of another ABI than armbench's.
    pub forwarder: Option<PathBuf>,
    pub capture: Option<Capture>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Capture {
    /// `None` for every dispatch. Else a pattern for names, and which of each kernel's dispatches, from 1.
    pub kernels: Option<(String, u64)>,
    /// In bytes, for each process.
    pub limit: u64,
}

impl FromStr for Capture {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let form = crate::support::text::pattern!(r"^([A-Za-z0-9_*]+)(?:#([1-9][0-9]{0,15}))?$");
        let text = text.replace(".*", "*");
        let found = form.captures(&text).ok_or(
            "write all, or a kernel's name or a part of it, with * for any text and #N for its Nth dispatch, from 1",
        )?;
        let number = found
            .get(2)
            .map_or(Ok(1), |number| number.as_str().parse())
            .unwrap_or(1);
        Ok(Self {
            kernels: (text != "all").then(|| (found[1].into(), number)),
            limit: 1 << 30,
        })
    }
}

impl std::fmt::Display for Capture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.kernels {
            Some((pattern, 1)) => f.write_str(pattern),
            Some((pattern, number)) => write!(f, "{pattern}#{number}"),
            None => f.write_str("all"),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Intercept {
    /// Stand in for libOpenCL.so on LD_LIBRARY_PATH
    #[default]
    Path,
    /// Also for libmali.so and libGLES_mali.so; this breaks EGL and GLES
    Mali,
    /// Also preload, for a program with DT_RPATH; this bypasses a shared ArmCL's timer and tuner
    Preload,
    /// Be a layer of the ICD loader, for a program that opens it by its full path
    Layer,
}

impl Intercept {
    pub(crate) fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// `KERNEL:X,Y,Z`, as dvdt-prof spells it.
impl FromStr for LocalSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let (kernel, size) = text.split_once([':', '='])?;
            let is_name = !kernel.is_empty()
                && kernel
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || c == '_');
            let numbers: Option<Vec<u32>> =
                size.split(',').map(|number| number.parse().ok()).collect();
            let lws = match numbers {
                None if size.eq_ignore_ascii_case("null") => None,
                Some(numbers) if numbers.iter().all(|number| *number == 0) => None,
                numbers => {
                    Some(numbers.filter(|numbers| numbers.len() <= 3 && !numbers.contains(&0))?)
                }
            };
            (is_name || kernel == "*").then(|| Self {
                kernel: kernel.into(),
                lws,
                dispatches: 0,
            })
        };
        parse().ok_or_else(|| {
            "write a kernel's name or *, a colon, and one to three sizes or null: gemm_mm:4,16"
                .into()
        })
    }
}

impl std::fmt::Display for LocalSize {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let numbers = self
            .lws
            .as_ref()
            .map(|lws| lws.iter().map(u32::to_string).collect::<Vec<_>>().join(","));
        write!(
            f,
            "{}:{}",
            self.kernel,
            numbers.as_deref().unwrap_or("null")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn spellings_of_a_local_size() {
        let read = |text: &str| text.parse::<LocalSize>().ok().map(|size| size.to_string());
        assert_eq!(read("k_1=4,16").unwrap(), "k_1:4,16");
        assert_eq!(read("*:0").unwrap(), "*:null");
        for wrong in [
            "k",
            ":4",
            "k:",
            "k:4,0",
            "k:1,2,3,4",
            "a b:4",
            "k:-1",
            "k:99999999999",
        ] {
            assert_eq!(read(wrong), None, "{wrong}");
        }
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn a_local_size_reads_back(text in "[a-c*_]{0,2}[:=]?(null|[0-9,]{0,7})") {
            if let Ok(size) = text.parse::<LocalSize>() {
                prop_assert_eq!(size.to_string().parse(), Ok(size));
            }
        }
    }
}
