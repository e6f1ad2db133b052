//! What armbench asks for through the environment. `wire::variable` gives each variable's form.

use crate::wire::variable;
use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

const MAX_DIMENSIONS: usize = 3;

pub(crate) static SETTINGS: LazyLock<Settings> = LazyLock::new(Settings::from_environment);

/// Reads the settings on loading, because a program may clear its environment before its first
/// call.
#[used]
// SAFETY: this section holds C functions that the dynamic loader calls, and this is one.
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = read_settings;

extern "C" fn read_settings() {
    LazyLock::force(&SETTINGS);
}

/// All that armbench asks for.
pub(crate) struct Settings {
    pub log_folder: Option<PathBuf>,
    /// The real library's path, or the names to look for, with colons between.
    pub library: String,
    pub local_sizes: Vec<LocalSize>,
    pub details: bool,
    pub capture: Option<CaptureRequest>,
}

impl Settings {
    fn from_environment() -> Self {
        let local_sizes = env::var(variable::LOCAL_SIZES).unwrap_or_default();
        let capture = env::var(variable::CAPTURE).unwrap_or_default();
        Self {
            log_folder: env::var_os(variable::FOLDER).map(PathBuf::from),
            library: env::var(variable::LIBRARY).unwrap_or_else(|_| "libOpenCL.so.1".into()),
            local_sizes: local_sizes
                .split(' ')
                .filter_map(LocalSize::parse)
                .collect(),
            details: env::var_os(variable::DETAILS).is_some(),
            capture: CaptureRequest::parse(&capture),
        }
    }

    /// The real library's path, if armbench gave one instead of names.
    pub(crate) fn library_path(&self) -> Option<&str> {
        self.library.starts_with('/').then_some(&self.library)
    }

    /// The index of the last local size that names `kernel`, or else of the last for all kernels.
    pub(crate) fn local_size_for(&self, kernel: &[u8]) -> Option<usize> {
        let last_for = |name: &[u8]| {
            let mut sizes = self.local_sizes.iter();
            sizes.rposition(|size| size.kernel.as_bytes() == name)
        };
        last_for(kernel).or_else(|| last_for(b"*"))
    }
}

/// A local work size to use instead of the program's.
pub(crate) struct LocalSize {
    kernel: String,
    /// Padded with ones to [`MAX_DIMENSIONS`]. `None` leaves the size to the driver.
    sizes: Option<Vec<usize>>,
}

impl LocalSize {
    /// Reads a word such as `gemm:8,4`. With no numbers, as in `gemm:null`, the driver chooses.
    fn parse(word: &str) -> Option<Self> {
        let (kernel, sizes) = word.rsplit_once(':')?;
        let mut sizes: Vec<usize> = sizes.split(',').flat_map(str::parse).collect();
        let sizes = if sizes.is_empty() {
            None
        } else {
            sizes.resize(sizes.len().max(MAX_DIMENSIONS), 1);
            Some(sizes)
        };
        Some(Self {
            kernel: kernel.into(),
            sizes,
        })
    }

    /// Whether a dispatch of `work_dim` dimensions can take it: any further sizes must be 1.
    pub(crate) fn fits(&self, work_dim: usize) -> bool {
        let sizes = self.sizes.as_deref().unwrap_or_default();
        work_dim <= MAX_DIMENSIONS && sizes.iter().skip(work_dim).all(|&size| size == 1)
    }

    /// The `local_work_size` for a dispatch that it [fits](Self::fits).
    pub(crate) fn as_ptr(&self) -> *const usize {
        self.sizes.as_ref().map_or(std::ptr::null(), Vec::as_ptr)
    }
}

/// What to capture, and where.
pub(crate) struct CaptureRequest {
    pub folder: PathBuf,
    pub selection: Selection,
    /// The most bytes that one process may write beside its scripts.
    pub limit: u64,
}

/// Which dispatches to capture.
#[derive(PartialEq)]
pub(crate) enum Selection {
    /// Every dispatch, in one script for each process.
    All,
    /// One dispatch of each kernel whose name matches, in a script of its own. `number` is from 1.
    Kernels { pattern: String, number: u64 },
}

impl CaptureRequest {
    /// Reads `LIMIT NUMBER PATTERN FOLDER`, such as `1000000 2 gemm* /tmp/capture`.
    fn parse(text: &str) -> Option<Self> {
        let mut words = text.splitn(4, ' ');
        let limit = words.next()?.parse().ok()?;
        let number = words.next()?.parse().unwrap_or(0);
        let pattern = words.next()?.into();
        let folder = words.next()?.into();
        let selection = match number {
            0 => Selection::All,
            _ => Selection::Kernels { pattern, number },
        };
        Some(Self {
            folder,
            selection,
            limit,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_size_fits_where_its_further_sizes_are_one() {
        let size = LocalSize::parse("gemm:8,4,1").unwrap();
        let fitting: Vec<usize> = (1..=4).filter(|&work_dim| size.fits(work_dim)).collect();
        assert_eq!(fitting, [2, 3]);
    }

    #[test]
    fn null_leaves_the_local_size_to_the_driver() {
        let size = LocalSize::parse("gemm:null").unwrap();
        assert!(size.fits(1));
        assert!(size.as_ptr().is_null());
    }
}
