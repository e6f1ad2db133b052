//! Times calls on the host.

use crate::api::{CL_SUCCESS, cl_int};
use crate::{pointers, system};

/// When a call began and returned, and with what status.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub start: u64,
    pub end: u64,
    pub status: cl_int,
}

impl Span {
    pub(crate) fn succeeded(self) -> bool {
        self.status == CL_SUCCESS
    }

    /// An array among the call's arguments. It is empty if the call failed, since what a refused
    /// call points at may be anything.
    ///
    /// # Safety
    /// If the call succeeded, as for [`pointers::slice`].
    pub(crate) unsafe fn if_accepted<'a, T>(self, start: *const T, length: usize) -> &'a [T] {
        if !self.succeeded() {
            return &[];
        }
        // SAFETY: the caller vouches for the array.
        unsafe { pointers::slice(start, length) }
    }
}

/// What a `clCreate*` returned, which is null after a failure, and the call's span.
#[derive(Clone, Copy)]
pub(crate) struct Creation<T> {
    pub object: T,
    pub span: Span,
}

#[inline]
pub(crate) fn timed(call: impl FnOnce() -> cl_int) -> Span {
    let start = system::now();
    let status = call();
    let end = system::now();
    Span { start, end, status }
}

/// Times a call that reports through `errcode_ret`. The program may have given none, so `create`
/// is given ours, and the program's is filled in afterwards.
///
/// # Safety
/// `errcode_ret` is null, or may be written.
pub(crate) unsafe fn timed_creation<T: Default>(
    errcode_ret: *mut cl_int,
    create: impl FnOnce(*mut cl_int) -> T,
) -> Creation<T> {
    let mut object = T::default();
    let span = timed(|| {
        let mut status = CL_SUCCESS;
        object = create(&raw mut status);
        status
    });
    // SAFETY: the caller vouches for the pointer.
    unsafe { pointers::write_output(errcode_ret, span.status) };
    Creation { object, span }
}
