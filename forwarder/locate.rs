//! Finds the library that the program would have loaded without the forwarder.
//!
//! Asking the dynamic loader for a bare name would give the forwarder again, so its search is repeated here.

use crate::settings::SETTINGS;
use crate::system::{RTLD_LAZY, dladdr, dlerror, dlopen, dlsym};
use std::ffi::{CStr, CString, c_void};
use std::path::Path;
use std::{env, fs, ptr};

const ANDROID: [&str; 4] = [
    "/vendor/lib64",
    "/vendor/lib64/egl",
    "/vendor/lib",
    "/vendor/lib/egl",
];

/// Tells a forwarder from a real library.
#[unsafe(no_mangle)]
pub(crate) extern "C" fn armbench_forwarder() {}

/// The open library and its path, or why there is none.
pub(crate) unsafe fn open() -> Result<(*mut c_void, String), String> {
    let mut problem = None;
    for path in candidates()
        .into_iter()
        .filter(|path| Path::new(path).exists())
    {
        let Ok(name) = CString::new(path.as_str()) else {
            continue;
        };
        let library = dlopen(name.as_ptr(), RTLD_LAZY);
        if library.is_null() {
            problem = problem.or(Some(text(dlerror())));
        } else if dlsym(library, c"clGetPlatformIDs".as_ptr()).is_null() {
            problem = problem.or(Some(format!("{path} is not an OpenCL library")));
        } else if !is_forwarder(library) {
            return Ok((library, path));
        }
    }
    Err(problem
        .unwrap_or_else(|| format!("none of {} was found", SETTINGS.library.replace(':', ", "))))
}

/// `dlsym` also searches a library's dependencies, and a driver may depend on `libOpenCL.so.1`.
unsafe fn is_forwarder(library: *mut c_void) -> bool {
    let marker = dlsym(library, c"armbench_forwarder".as_ptr());
    !marker.is_null() && path_of(marker) == path_of(dlsym(library, c"clGetPlatformIDs".as_ptr()))
}

unsafe fn text(characters: *const std::ffi::c_char) -> String {
    if characters.is_null() {
        String::new()
    } else {
        CStr::from_ptr(characters).to_string_lossy().into()
    }
}

unsafe fn path_of(symbol: *const c_void) -> String {
    let mut info = [ptr::null(); 4];
    dladdr(symbol, &raw mut info);
    text(info[0])
}

unsafe fn candidates() -> Vec<String> {
    if SETTINGS.library.starts_with('/') {
        return vec![SETTINGS.library.clone()];
    }
    let own_path = path_of(armbench_forwarder as *const c_void);
    let names = own_path
        .rsplit('/')
        .take(1)
        .chain(SETTINGS.library.split(':'));
    let asked = env::var("LD_LIBRARY_PATH").unwrap_or_default();
    let asked: Vec<&str> = asked
        .split([':', ';'])
        .filter(|folder| !folder.is_empty())
        .collect();
    let (mut first, mut last): (Vec<String>, Vec<String>) =
        search_path().into_iter().partition(|folder| {
            asked.contains(&folder.as_str())
                || !(folder.starts_with("/lib") || folder.starts_with("/usr/lib"))
        });
    first.extend(asked.iter().map(std::string::ToString::to_string));
    last.extend(ANDROID.map(Into::into));
    let cache = fs::read("/etc/ld.so.cache").unwrap_or_default();
    let inside = |folders: &[String], name: &str| {
        folders
            .iter()
            .map(|folder| format!("{folder}/{name}"))
            .collect()
    };
    names
        .flat_map(|name| {
            [
                inside(&first, name),
                cached(&cache, name),
                inside(&last, name),
            ]
            .concat()
        })
        .collect()
}

/// The paths that glibc's cache has for `name`, best first.
fn cached(cache: &[u8], name: &str) -> Vec<String> {
    const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
    let cache = &cache[cache
        .windows(MAGIC.len())
        .position(|start| start == MAGIC)
        .unwrap_or(cache.len())..];
    let number = |at: usize| Some(u32::from_ne_bytes(*cache.get(at..)?.first_chunk()?) as usize);
    let string = |at: usize| {
        CStr::from_bytes_until_nul(cache.get(number(at)?..)?)
            .ok()?
            .to_str()
            .ok()
    };
    let entries =
        (0..number(MAGIC.len()).unwrap_or(0).min(cache.len() / 24)).map(|index| 48 + index * 24);
    entries
        .filter(|entry| string(entry + 4) == Some(name))
        .filter_map(|entry| Some(string(entry + 8)?.into()))
        .collect()
}

/// The executable's `DT_RPATH`, `LD_LIBRARY_PATH`, its `DT_RUNPATH`, and the system's folders.
#[cfg(target_env = "gnu")]
unsafe fn search_path() -> Vec<String> {
    const SERINFO: i32 = 4;
    const SERINFO_SIZE: i32 = 5;
    unsafe extern "C" {
        fn dlinfo(library: *mut c_void, request: i32, answer: *mut usize) -> i32;
    }
    #[repr(C)]
    struct Sizes(usize, u32);
    let (program, mut sizes) = (dlopen(ptr::null(), RTLD_LAZY), Sizes(0, 0));
    if dlinfo(program, SERINFO_SIZE, (&raw mut sizes).cast()) != 0 {
        return Vec::new();
    }
    // The sizes, then two words for each folder, of which the first is its name.
    let (mut answer, count) = (
        vec![0usize; sizes.0 / size_of::<usize>() + 2],
        sizes.1 as usize,
    );
    answer.as_mut_ptr().cast::<Sizes>().write(sizes);
    if dlinfo(program, SERINFO, answer.as_mut_ptr()) != 0 {
        return Vec::new();
    }
    answer
        .iter()
        .skip(2)
        .step_by(2)
        .take(count)
        .map(|name| text(*name as _))
        .collect()
}

#[cfg(not(target_env = "gnu"))]
unsafe fn search_path() -> Vec<String> {
    ["/lib", "/usr/local/lib", "/usr/lib"]
        .map(Into::into)
        .into()
}
