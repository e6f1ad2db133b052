//! The folders in which the dynamic loader looks for a library.

use crate::places;
use std::env;

/// The loader tries the program's and the user's folders, then its cache, then the system's
/// folders.
#[derive(Default)]
pub(super) struct SearchFolders {
    pub before_cache: Vec<String>,
    pub after_cache: Vec<String>,
}

impl SearchFolders {
    pub(super) fn of_this_process() -> Self {
        let library_path = env::var("LD_LIBRARY_PATH").unwrap_or_default();
        let of_user: Vec<String> = library_path
            .split([':', ';'])
            .filter(|folder| !folder.is_empty())
            .map(String::from)
            .collect();

        let mut folders = Self::default();
        for folder in loader::search_path() {
            let is_of_system = folder.starts_with("/lib") || folder.starts_with("/usr/lib");
            if is_of_system && !of_user.contains(&folder) {
                folders.after_cache.push(folder);
            } else {
                folders.before_cache.push(folder);
            }
        }
        folders.before_cache.extend(of_user);
        folders.after_cache.extend(places::android_folders());
        folders
    }
}

#[cfg(target_env = "gnu")]
mod loader {
    use crate::pointers;
    use crate::system::{self, RTLD_LAZY};
    use std::ffi::{c_char, c_int, c_uint, c_void};

    const RTLD_DI_SERINFO: c_int = 4;
    const RTLD_DI_SERINFOSIZE: c_int = 5;

    /// glibc's `Dl_serinfo`. Its entries follow it, and then their strings.
    #[derive(Default)]
    #[repr(C)]
    struct SearchInfo {
        total_bytes: usize,
        count: c_uint,
    }

    /// glibc's `Dl_serpath`.
    #[repr(C)]
    struct SearchEntry {
        folder: *const c_char,
        flags: c_uint,
    }

    unsafe extern "C" {
        fn dlinfo(library: *mut c_void, request: c_int, info: *mut SearchInfo) -> c_int;
    }

    /// The executable's `DT_RPATH`, `LD_LIBRARY_PATH`, its `DT_RUNPATH`, and the system's folders.
    pub(super) fn search_path() -> Vec<String> {
        // SAFETY: a null path means the executable, which is loaded already.
        let executable = unsafe { system::dlopen(std::ptr::null(), RTLD_LAZY) };
        let mut sizes = SearchInfo::default();
        // SAFETY: this request writes only the two fields that `sizes` has.
        if unsafe { dlinfo(executable, RTLD_DI_SERINFOSIZE, &raw mut sizes) } != 0 {
            return Vec::new();
        }

        // Words and not bytes, for their alignment.
        let words = (size_of::<SearchInfo>() + sizes.total_bytes).div_ceil(size_of::<usize>());
        let mut buffer = vec![0usize; words];
        let info = buffer.as_mut_ptr().cast::<SearchInfo>();
        let count = sizes.count as usize;
        // SAFETY: the buffer has the size that glibc asked for, and starts with its answer, as
        // this request needs. On success, `count` entries follow that.
        let entries = unsafe {
            info.write(sizes);
            if dlinfo(executable, RTLD_DI_SERINFO, info) != 0 {
                return Vec::new();
            }
            pointers::slice(info.add(1).cast::<SearchEntry>(), count)
        };

        let folder_of = |entry: &SearchEntry| {
            // SAFETY: each entry points to a C string further on in the buffer.
            let folder = unsafe { pointers::string(entry.folder) };
            String::from_utf8_lossy(folder).into_owned()
        };
        entries.iter().map(folder_of).collect()
    }
}

#[cfg(not(target_env = "gnu"))]
mod loader {
    /// Only glibc's loader can be asked, so these are the usual folders.
    pub(super) fn search_path() -> Vec<String> {
        let folders = ["/lib", "/usr/local/lib", "/usr/lib"];
        folders.map(String::from).into()
    }
}
