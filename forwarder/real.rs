//! The real library's functions, one for each entry of `api`'s table.
//!
//! They are called through stored pointers only, since ArmCL exports the same names.

#[allow(clippy::wildcard_imports, reason = "the table names most of the types")]
use crate::api::*;
use crate::locate::{self, Library};
use crate::wire::{Key, note};
use crate::{pointers, state};
use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

/// Null until the first call. Not a `OnceLock`: a driver may call OpenCL while it is being loaded.
static TABLE: AtomicPtr<cl_icd_dispatch> = AtomicPtr::new(ptr::null_mut());

/// The address of the function in `slot`, or 0.
#[inline]
fn address(slot: usize) -> usize {
    // SAFETY: the pointer is null or comes from `install`, and a table is never freed.
    let table = unsafe { TABLE.load(Ordering::Acquire).as_ref() };
    table.unwrap_or_else(load)[slot]
}

#[cold]
fn load() -> &'static cl_icd_dispatch {
    match locate::open() {
        Ok(library) => install(&table_of(&library), Ok(&library.path)),
        Err(problem) => install(&[0; DISPATCH_SLOTS], Err(&problem)),
    }
}

fn table_of(library: &Library) -> cl_icd_dispatch {
    let mut table = [0; DISPATCH_SLOTS];
    for &(slot, name) in SYMBOLS {
        if let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes()) {
            table[slot] = library.function(name) as usize;
        }
    }
    table
}

/// Sends all further calls through `table`, and logs the library that it is from, or why there is
/// none.
pub(crate) fn install(
    table: &cl_icd_dispatch,
    library: Result<&str, &str>,
) -> &'static cl_icd_dispatch {
    let table = Box::leak(Box::new(*table));
    TABLE.store(table, Ordering::Release);
    state::lock().log_record(note::LOADED, |record| match library {
        Ok(path) => record.bytes(Key::Library, path),
        Err(problem) => record.bytes(Key::Problem, problem),
    });
    table
}

/// What a function returns when the driver lacks it, by its return type.
trait Lacking {
    fn result() -> Self;
}

impl Lacking for cl_int {
    fn result() -> Self {
        CL_INVALID_OPERATION
    }
}

impl<H: Handle> Lacking for H {
    fn result() -> Self {
        Self::default()
    }
}

impl Lacking for *mut c_void {
    fn result() -> Self {
        ptr::null_mut()
    }
}

impl Lacking for () {
    fn result() {}
}

/// What the function of this name returns when the driver lacks it.
macro_rules! lacking_result {
    // An ICD loader with no driver says this.
    (clGetPlatformIDs) => {
        CL_PLATFORM_NOT_FOUND_KHR
    };
    ($other:ident) => {
        Lacking::result()
    };
}

/// Reports that lack through a parameter if it is `errcode_ret`. The parameter is given twice:
/// once to match its name, and once to be used.
macro_rules! report_lack {
    (errcode_ret $parameter:ident) => {
        // SAFETY: OpenCL takes an `errcode_ret` that is null or may be written.
        unsafe { pointers::write_output($parameter, CL_INVALID_OPERATION) };
    };
    ($other:ident $parameter:ident) => {};
}

macro_rules! define_callers {
    ($($slot:literal $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        /// Each function's slot, and its name with a NUL.
        const SYMBOLS: &[(usize, &str)] = &[$(($slot, concat!(stringify!($name), "\0"))),*];

        $(
            /// # Safety
            /// As for the OpenCL function of this name.
            #[inline]
            pub(crate) unsafe fn $name($($parameter: $type),*) -> $result {
                type Function = unsafe extern "C" fn($($type),*) -> $result;
                // SAFETY: the slot holds 0 or the address of this function.
                let function = unsafe { std::mem::transmute::<usize, Option<Function>>(address($slot)) };
                let Some(function) = function else {
                    $(report_lack!($parameter $parameter);)*
                    return lacking_result!($name);
                };
                // SAFETY: the caller keeps the function's contract.
                unsafe { function($($parameter),*) }
            }
        )*
    };
}

opencl_functions!(define_callers);
