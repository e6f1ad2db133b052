//! Where OpenCL drivers are, and how to get at their functions. armbench compiles this file too,
//! so that the profiler, the workbench, `doctor` and plain runs all find the same driver.
#![allow(dead_code, reason = "the forwarder and armbench each use a part")]

use std::ffi::{CStr, c_char, c_void};

/// The names of an ICD loader, or of a driver that stands in its place.
pub(crate) const OPENCL_NAMES: [&str; 2] = ["libOpenCL.so.1", "libOpenCL.so"];
pub(crate) const MALI_NAMES: [&str; 3] = ["libGLES_mali.so", "libmali.so", "libmali.so.1"];
/// Google's, on its phones and in cars.
const GOOGLE_NAMES: [&str; 2] = ["libOpenCL-pixel.so", "libOpenCL-car.so"];

const ANDROID_PARTITIONS: [&str; 6] = [
    "/vendor",
    "/system/vendor",
    "/odm",
    "/system",
    "/system_ext",
    "/product",
];

/// Best first.
pub(crate) fn driver_names() -> impl Iterator<Item = &'static str> {
    OPENCL_NAMES
        .into_iter()
        .chain(MALI_NAMES)
        .chain(GOOGLE_NAMES)
}

/// The folders in which Android keeps drivers of this word size, best first.
pub(crate) fn android_folders() -> Vec<String> {
    let libraries = if usize::BITS == 64 { "lib64" } else { "lib" };
    let mut folders = Vec::new();
    for partition in ANDROID_PARTITIONS {
        folders.push(format!("{partition}/{libraries}"));
        folders.push(format!("{partition}/{libraries}/egl"));
    }
    folders
}

/// The address of the OpenCL function `name`, or null. Google's libraries export none, and hand
/// them out once they are enabled.
///
/// # Safety
/// `symbol` gives the addresses in one open library, and null for a name that it lacks.
pub(crate) unsafe fn function(
    name: &CStr,
    symbol: impl Fn(&CStr) -> *const c_void,
) -> *const c_void {
    type Enable = unsafe extern "C" fn();
    type Load = unsafe extern "C" fn(*const c_char) -> *const c_void;

    let exported = symbol(name);
    if !exported.is_null() {
        return exported;
    }
    // SAFETY: each address is null, or that of the function with this name and signature.
    unsafe {
        let enable = std::mem::transmute::<*const c_void, Option<Enable>>(symbol(c"enableOpenCL"));
        let load = std::mem::transmute::<*const c_void, Option<Load>>(symbol(c"loadOpenCLPointer"));
        let (Some(enable), Some(load)) = (enable, load) else {
            return exported;
        };
        enable();
        load(name.as_ptr())
    }
}
