//! What the forwarder needs of the C library, declared here because it can use no crate.

use std::ffi::{c_char, c_int, c_long, c_void};

pub(crate) const RTLD_LAZY: c_int = 1;
pub(crate) const PROT_READ: c_int = 1;
pub(crate) const PROT_WRITE: c_int = 2;
pub(crate) const MAP_SHARED: c_int = 1;
/// The address that `mmap` returns on failure.
pub(crate) const MAP_FAILED: usize = usize::MAX;
pub(crate) const EIO: c_int = 5;
const CLOCK_MONOTONIC: c_int = 1;

/// C's `Dl_info`: where a symbol comes from.
#[derive(Default)]
#[repr(C)]
pub(crate) struct SymbolInfo {
    pub library_path: *const c_char,
    library_base: *const c_void,
    symbol_name: *const c_char,
    symbol_address: *const c_void,
}

/// C's `struct timespec`.
#[derive(Default)]
#[repr(C)]
struct Timespec {
    seconds: c_long,
    nanoseconds: c_long,
}

unsafe extern "C" {
    pub(crate) fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    pub(crate) fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    pub(crate) fn dlerror() -> *const c_char;
    pub(crate) fn dladdr(address: *const c_void, info: *mut SymbolInfo) -> c_int;
    pub(crate) fn mmap(
        address: *mut c_void,
        length: usize,
        protection: c_int,
        flags: c_int,
        descriptor: c_int,
        offset: c_long,
    ) -> *mut c_void;
    pub(crate) fn pthread_atfork(
        prepare: Option<extern "C" fn()>,
        parent: Option<extern "C" fn()>,
        child: Option<extern "C" fn()>,
    ) -> c_int;
    fn clock_gettime(clock: c_int, time: *mut Timespec) -> c_int;
}

/// Nanoseconds on the clock that armbench reads too.
#[expect(clippy::cast_sign_loss, reason = "this clock is never negative")]
pub(crate) fn now() -> u64 {
    let mut time = Timespec::default();
    // SAFETY: `time` is a `timespec` that may be written.
    unsafe { clock_gettime(CLOCK_MONOTONIC, &raw mut time) };
    time.seconds as u64 * 1_000_000_000 + time.nanoseconds as u64
}
