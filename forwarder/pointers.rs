//! Reading and writing through the pointers that a C caller gives, any of which may be null.

use crate::api::{CL_INVALID_VALUE, CL_SUCCESS, cl_int, size_t};
use std::ffi::{CStr, c_char, c_void};

/// The array at `start`, which is empty for a null pointer.
///
/// # Safety
/// `start` is null, or points to `length` items that do not change while the slice is used.
pub(crate) unsafe fn slice<'a, T>(start: *const T, length: usize) -> &'a [T] {
    if start.is_null() {
        return &[];
    }
    // SAFETY: it is not null, and the caller vouches for the rest.
    unsafe { std::slice::from_raw_parts(start, length) }
}

/// A C string without its NUL, which is empty for a null pointer.
///
/// # Safety
/// `start` is null, or points to a C string that does not change while the slice is used.
pub(crate) unsafe fn string<'a>(start: *const c_char) -> &'a [u8] {
    if start.is_null() {
        return &[];
    }
    // SAFETY: it is not null, and the caller vouches for the rest.
    unsafe { CStr::from_ptr(start) }.to_bytes()
}

/// Fills in an output parameter, if the program gave one.
///
/// # Safety
/// `output` is null, or a `T` may be written to it. It need not be aligned.
pub(crate) unsafe fn write_output<T>(output: *mut T, value: T) {
    if !output.is_null() {
        // SAFETY: it is not null, and the caller vouches for the rest.
        unsafe { output.write_unaligned(value) };
    }
}

/// Gives `answer` in the way of every `clGet*Info`.
///
/// # Safety
/// The other parameters are as those functions take them.
pub(crate) unsafe fn answer_query(
    answer: &[u8],
    param_value_size: size_t,
    param_value: *mut c_void,
    param_value_size_ret: *mut size_t,
) -> cl_int {
    if !param_value.is_null() {
        if param_value_size < answer.len() {
            return CL_INVALID_VALUE;
        }
        // SAFETY: `param_value` has `param_value_size` bytes, which is enough.
        unsafe { answer.as_ptr().copy_to(param_value.cast(), answer.len()) };
    }
    // SAFETY: it is null or points to a `size_t`.
    unsafe { write_output(param_value_size_ret, answer.len()) };
    CL_SUCCESS
}
