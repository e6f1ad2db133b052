//! What armbench asks for through the environment.

use crate::capture::Request;
use crate::wire;
use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

pub(crate) struct Settings {
    pub folder: Option<PathBuf>,
    pub library: String,
    /// A kernel's name and its size, which is empty to leave it to the driver.
    pub local_sizes: Vec<(String, Vec<usize>)>,
    pub details: bool,
    pub capture: Option<Request>,
}

pub(crate) static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let local_size = |word: &str| {
        let (kernel, size) = word.rsplit_once(':')?;
        Some((
            kernel.into(),
            size.split(',')
                .filter_map(|number| number.parse().ok())
                .collect(),
        ))
    };
    let capture = |text: String| {
        let [limit, number, pattern, folder] = text.splitn(4, ' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let kernels = number
            .parse()
            .ok()
            .filter(|number| *number > 0)
            .map(|number| (pattern.into(), number));
        Some(Request {
            folder: folder.into(),
            kernels,
            limit: limit.parse().ok()?,
        })
    };
    Settings {
        capture: env::var(wire::CAPTURE_REQUEST).ok().and_then(capture),
        folder: env::var_os(wire::FOLDER).map(Into::into),
        library: env::var(wire::LIBRARY).unwrap_or_else(|_| "libOpenCL.so.1".into()),
        local_sizes: env::var(wire::LOCAL_SIZES)
            .unwrap_or_default()
            .split(' ')
            .filter_map(local_size)
            .collect(),
        details: env::var_os(wire::DETAILS).is_some(),
    }
});

/// Read on loading, because a program may clear its environment before its first call.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn read() {
        LazyLock::force(&SETTINGS);
    }
    read
};
