//! Reads the answers of the `clGet*Info` functions.

use super::api::{CL_SUCCESS, cl_int, cl_uint, cl_ulong, size_t};
use crate::support::error::Result;
use std::ffi::c_void;
use std::ptr;

/// The bytes that a query gave. There are none if the driver refused it.
#[derive(Default)]
pub(super) struct Answer(Vec<u8>);

impl Answer {
    /// Asks for the answer's size, and then for the answer. `get_info` takes the last three
    /// parameters of a `clGet*Info`, and is given only ones that are valid there.
    pub(super) fn of(
        get_info: impl Fn(size_t, *mut c_void, *mut size_t) -> Result<cl_int>,
    ) -> Self {
        let mut size = 0;
        let Ok(CL_SUCCESS) = get_info(0, ptr::null_mut(), &raw mut size) else {
            return Self::default();
        };
        let mut bytes = vec![0u8; size];
        let Ok(CL_SUCCESS) = get_info(size, bytes.as_mut_ptr().cast(), ptr::null_mut()) else {
            return Self::default();
        };
        Self(bytes)
    }

    pub(super) fn text(&self) -> String {
        let is_padding = |character: char| character == '\0' || character.is_whitespace();
        String::from_utf8_lossy(&self.0)
            .trim_matches(is_padding)
            .into()
    }

    /// A number of 32 or 64 bits. Any other answer reads as 0.
    pub(super) fn number(&self) -> u64 {
        let bytes = self.0.as_slice();
        if let Ok(bytes) = bytes.try_into() {
            return cl_uint::from_ne_bytes(bytes).into();
        }
        bytes.try_into().map_or(0, cl_ulong::from_ne_bytes)
    }

    /// A `size_t`, or the address in a handle.
    pub(super) fn size(&self) -> size_t {
        self.number().try_into().unwrap_or(0)
    }
}
