//! Finds the library that the program would have loaded without the forwarder.
//!
//! Asking the dynamic loader for a bare name would give the forwarder again, so its search is
//! repeated here.

mod cache;
mod folders;

use crate::settings::SETTINGS;
use crate::system::{self, RTLD_LAZY, SymbolInfo};
use crate::{places, pointers};
use cache::LoaderCache;
use folders::SearchFolders;
use std::ffi::{CStr, CString, c_void};
use std::path::Path;

/// Every OpenCL library has this function.
const OPENCL_SYMBOL: &CStr = c"clGetPlatformIDs";

/// Tells a forwarder from a real library.
// SAFETY: only forwarders define this name, and it does nothing in any of them.
#[unsafe(no_mangle)]
extern "C" fn armbench_forwarder() {}

/// An open library. It is never closed.
pub(crate) struct Library {
    handle: *mut c_void,
    pub path: String,
}

/// Opens the real library. The error is the first problem that the search met.
pub(crate) fn open() -> Result<Library, String> {
    let mut first_problem = None;
    for path in candidates() {
        if !Path::new(&path).exists() {
            continue;
        }
        match Library::open(path) {
            Ok(library) if library.is_forwarder() => {}
            Ok(library) => return Ok(library),
            Err(problem) => first_problem = first_problem.or(Some(problem)),
        }
    }
    let names = SETTINGS.library.replace(':', ", ");
    Err(first_problem.unwrap_or_else(|| format!("none of {names} was found")))
}

/// The paths to try, best first.
fn candidates() -> Vec<String> {
    if let Some(path) = SETTINGS.library_path() {
        return vec![path.into()];
    }
    // The name that the program loaded us by is the one that it wants most.
    let own_path = library_path_of(armbench_forwarder as *const c_void);
    let own_name = own_path.rsplit('/').next();
    let folders = SearchFolders::of_this_process();
    let cache = LoaderCache::read();

    let mut paths = Vec::new();
    for name in own_name.into_iter().chain(SETTINGS.library.split(':')) {
        let inside = |folder: &String| format!("{folder}/{name}");
        paths.extend(folders.before_cache.iter().map(inside));
        paths.extend(cache.paths_of(name));
        paths.extend(folders.after_cache.iter().map(inside));
    }
    paths
}

impl Library {
    fn open(path: String) -> Result<Self, String> {
        let c_path = CString::new(path.as_str()).map_err(|cause| cause.to_string())?;
        // SAFETY: the path is a C string. Loading runs the library's initialisers, as it would
        // have done without the forwarder.
        let handle = unsafe { system::dlopen(c_path.as_ptr(), RTLD_LAZY) };
        if handle.is_null() {
            // SAFETY: `dlerror` gives null or a C string, which lasts until it is called again.
            let problem = unsafe { pointers::string(system::dlerror()) };
            return Err(String::from_utf8_lossy(problem).into());
        }

        let library = Self { handle, path };
        if library.function(OPENCL_SYMBOL).is_null() {
            return Err(format!("{} is not an OpenCL library", library.path));
        }
        Ok(library)
    }

    /// The address of the OpenCL function `name`, or null.
    pub(crate) fn function(&self, name: &CStr) -> *const c_void {
        // SAFETY: the addresses are this library's, which stays open.
        unsafe { places::function(name, |name| self.symbol(name)) }
    }

    /// The address of `name`, or null if neither the library nor its dependencies have it.
    fn symbol(&self, name: &CStr) -> *const c_void {
        // SAFETY: the handle came from `dlopen` and is open.
        unsafe { system::dlsym(self.handle, name.as_ptr()) }
    }

    /// Whether this library is a forwarder, and not the real one. A driver may depend on
    /// `libOpenCL.so.1`, and so on us, so the marker counts only if it comes from the same file as
    /// the OpenCL functions.
    fn is_forwarder(&self) -> bool {
        let marker = self.symbol(c"armbench_forwarder");
        !marker.is_null() && library_path_of(marker) == library_path_of(self.symbol(OPENCL_SYMBOL))
    }
}

/// The file that `symbol` was loaded from, or nothing if that is not known.
fn library_path_of(symbol: *const c_void) -> String {
    let mut info = SymbolInfo::default();
    // SAFETY: `dladdr` takes any address, and `info` may be written.
    unsafe { system::dladdr(symbol, &raw mut info) };
    // SAFETY: the path is still null, or is the loader's C string for a library that is loaded.
    let path = unsafe { pointers::string(info.library_path) };
    String::from_utf8_lossy(path).into()
}
