//! Reading arguments, writing answers, and asking the driver about its objects.

use crate::api::{Status, U, W};
use std::ffi::CStr;

pub(crate) type Getter = unsafe fn(W, U, W, W, W) -> Status;

/// Empty for a null pointer.
pub(crate) unsafe fn list<'a, T>(pointer: W, length: usize) -> &'a [T] {
    if pointer == 0 {
        &[]
    } else {
        std::slice::from_raw_parts(pointer as *const T, length)
    }
}

pub(crate) unsafe fn string<'a>(pointer: W) -> &'a [u8] {
    if pointer == 0 {
        &[]
    } else {
        CStr::from_ptr(pointer as _).to_bytes()
    }
}

pub(crate) unsafe fn give<T>(pointer: W, value: T) {
    if pointer != 0 {
        (pointer as *mut T).write_unaligned(value);
    }
}

/// Answers as a `clGet*Info` does.
pub(crate) unsafe fn answer(bytes: &[u8], room: W, value: W, length: W) -> Status {
    const INVALID_VALUE: Status = -30;
    if value != 0 {
        if room < bytes.len() {
            return INVALID_VALUE;
        }
        bytes.as_ptr().copy_to(value as *mut u8, bytes.len());
    }
    give(length, bytes.len());
    0
}

#[inline]
pub(crate) unsafe fn value<T: Default>(get: Getter, object: W, key: U) -> Option<T> {
    let mut value = T::default();
    (get(object, key, size_of::<T>(), &raw mut value as W, 0) == 0).then_some(value)
}

pub(crate) unsafe fn text(get: Getter, object: W, key: U) -> Vec<u8> {
    text_from(|room, value, length| get(object, key, room, value, length))
}

pub(crate) fn text_from(get: impl Fn(W, W, W) -> Status) -> Vec<u8> {
    let mut length = 0;
    get(0, 0, &raw mut length as W);
    let mut text = vec![0; length];
    get(length, text.as_mut_ptr() as W, 0);
    text.truncate(text.iter().position(|byte| *byte == 0).unwrap_or(length));
    text
}
