//! What is asked of the OpenCL profiler, and how flags spell it.

use crate::record::LocalSize;
use crate::support::text::pattern;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::str::FromStr;

/// 1 GiB.
const DEFAULT_CAPTURE_BYTES: u64 = 1 << 30;

/// An OpenCL range has at most this many dimensions.
const MAX_DIMENSIONS: usize = 3;

/// The settings of `--profile`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Profiling {
    pub intercept: Intercept,
    /// Local sizes to use in place of the program's own.
    pub local_sizes: Vec<LocalSize>,
    /// Whether to log all that dvdt-prof did, such as every kernel argument.
    pub details: bool,
    /// For programs of another ABI than armbench's.
    pub forwarder: Option<PathBuf>,
    pub capture: Option<Capture>,
}

// How the profiler gets between a program and its OpenCL driver.
// The doc comments of the variants are the `--help` of `--intercept`.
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
    /// As `--intercept` and stored results spell it.
    pub(crate) fn word(self) -> String {
        let word = match self {
            Self::Path => "path",
            Self::Mali => "mali",
            Self::Preload => "preload",
            Self::Layer => "layer",
        };
        word.into()
    }
}

/// Which dispatches `--capture` lifts out of a program: `all`, `slowest`, `PATTERN`, `PATTERN#N` or
/// `PATTERN#slowest`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Capture {
    /// `None` for every dispatch.
    pub kernels: Option<KernelChoice>,
    /// How much may be captured from each process, in bytes.
    pub limit: u64,
}

/// One dispatch of each kernel whose name matches. A job's JSON has it as `[PATTERN, N]`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "(String, u64)", into = "(String, u64)")]
pub(crate) struct KernelChoice {
    pub pattern: String,
    /// Which of each kernel's dispatches, from 1, or else [`SLOWEST`].
    pub dispatch: u64,
}

/// In place of a number: the one slowest dispatch of all the kernels that match.
const SLOWEST: u64 = 0;

impl Capture {
    /// The pattern of the kernels, if the slowest of their dispatches is still to be found.
    pub(crate) fn seeks_slowest_of(&self) -> Option<&str> {
        let choice = self.kernels.as_ref()?;
        (choice.dispatch == SLOWEST).then_some(&choice.pattern)
    }
}

impl From<(String, u64)> for KernelChoice {
    fn from((pattern, dispatch): (String, u64)) -> Self {
        Self { pattern, dispatch }
    }
}

impl From<KernelChoice> for (String, u64) {
    fn from(choice: KernelChoice) -> Self {
        (choice.pattern, choice.dispatch)
    }
}

impl FromStr for Capture {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let kernels = if text == "all" {
            None
        } else {
            Some(parse_kernel_choice(text).ok_or(
                "write all, slowest, or a kernel's name or a part of it, \
                 with * for any text, and #slowest or #N for its Nth dispatch, from 1",
            )?)
        };
        Ok(Self {
            kernels,
            limit: DEFAULT_CAPTURE_BYTES,
        })
    }
}

/// Reads `PATTERN#N` as the pattern and the dispatch's number. Without `#N`, it is the first.
fn parse_kernel_choice(text: &str) -> Option<KernelChoice> {
    // Those who are used to regular expressions write `.*` for any text.
    let text = match text {
        "slowest" => "*#slowest".into(),
        _ => text.replace(".*", "*"),
    };
    let found = pattern!(r"^([A-Za-z0-9_*]+)(?:#([1-9][0-9]{0,15}|slowest))?$").captures(&text)?;
    let dispatch = match found.get(2).map(|number| number.as_str()) {
        Some("slowest") => SLOWEST,
        Some(number) => number.parse().ok()?,
        None => 1,
    };
    Some(KernelChoice {
        pattern: found[1].into(),
        dispatch,
    })
}

impl Display for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(KernelChoice { pattern, dispatch }) = &self.kernels else {
            return f.write_str("all");
        };
        match (pattern.as_str(), *dispatch) {
            ("*", SLOWEST) => f.write_str("slowest"),
            (_, SLOWEST) => write!(f, "{pattern}#slowest"),
            (_, 1) if !["all", "slowest"].contains(&pattern.as_str()) => f.write_str(pattern),
            _ => write!(f, "{pattern}#{dispatch}"),
        }
    }
}

impl Profiling {
    /// Adds `size`, in the place of any earlier one for its kernel.
    pub(crate) fn set_local_size(&mut self, size: LocalSize) {
        self.local_sizes
            .retain(|earlier| earlier.kernel != size.kernel);
        self.local_sizes.push(size);
    }
}

/// `KERNEL:X,Y,Z`, as dvdt-prof spells it.
impl FromStr for LocalSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let help =
            "write a kernel's name or *, a colon, and one to three sizes or null: gemm_mm:4,16";
        parse_local_size(text).ok_or_else(|| help.into())
    }
}

fn parse_local_size(text: &str) -> Option<LocalSize> {
    let (kernel, sizes) = text.split_once([':', '='])?;
    if kernel != "*" && !is_kernel_name(kernel) {
        return None;
    }
    let lws = if leaves_size_to_driver(sizes) {
        None
    } else {
        Some(parse_dimensions(sizes)?)
    };
    Some(LocalSize {
        kernel: kernel.into(),
        lws,
        dispatches: 0,
    })
}

fn is_kernel_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// `null`, or nothing but zeros.
fn leaves_size_to_driver(sizes: &str) -> bool {
    let is_zero = |size: &str| size.parse() == Ok(0_u32);
    sizes.eq_ignore_ascii_case("null") || sizes.split(',').all(is_zero)
}

/// One to three sizes, each above zero.
fn parse_dimensions(text: &str) -> Option<Vec<u32>> {
    let sizes: Vec<u32> = text
        .split(',')
        .map(|size| size.parse().ok())
        .collect::<Option<_>>()?;
    if sizes.len() > MAX_DIMENSIONS || sizes.contains(&0) {
        return None;
    }
    Some(sizes)
}

impl Display for LocalSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(sizes) = &self.lws else {
            return write!(f, "{}:null", self.kernel);
        };
        let sizes: Vec<String> = sizes.iter().map(u32::to_string).collect();
        write!(f, "{}:{}", self.kernel, sizes.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// How `text` is written back once it is read as a `T`.
    fn respell<T: FromStr + Display>(text: &str) -> Option<String> {
        text.parse::<T>().ok().map(|value| value.to_string())
    }

    #[test]
    fn spellings_of_a_capture() {
        assert_eq!(respell::<Capture>("all").unwrap(), "all");
        assert_eq!(respell::<Capture>("gemm.*#1").unwrap(), "gemm*");
        assert_eq!(respell::<Capture>("gemm#2").unwrap(), "gemm#2");
        for same in ["slowest", "gemm#slowest", "slowest#1"] {
            assert_eq!(respell::<Capture>(same).unwrap(), same);
        }
        for wrong in ["", "gemm#0", "gemm#", "a b"] {
            assert_eq!(respell::<Capture>(wrong), None, "{wrong}");
        }
    }

    #[test]
    fn spellings_of_a_local_size() {
        assert_eq!(respell::<LocalSize>("k_1=4,16").unwrap(), "k_1:4,16");
        assert_eq!(respell::<LocalSize>("*:0").unwrap(), "*:null");
        assert_eq!(respell::<LocalSize>("k:NULL").unwrap(), "k:null");
    }

    #[test]
    fn a_malformed_local_size_is_refused() {
        let without_kernel = ["k", ":4", "a b:4"];
        let with_bad_sizes = ["k:", "k:4,0", "k:1,2,3,4", "k:-1", "k:99999999999"];
        for wrong in without_kernel.into_iter().chain(with_bad_sizes) {
            assert_eq!(respell::<LocalSize>(wrong), None, "{wrong}");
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
