//! Handles that are released when they are dropped.

use super::api::{
    CL_SUCCESS, Handle, cl_command_queue, cl_context, cl_event, cl_int, cl_kernel, cl_mem,
    cl_program, cl_sampler,
};
use super::library::OpenClLibrary;
use super::status::check;
use crate::support::error::Result;

/// A kind of handle, with the function that releases it.
pub(super) trait Release: Handle {
    const RELEASE: unsafe fn(&OpenClLibrary, Self) -> Result<cl_int>;
}

macro_rules! released_by {
    ($($handle:ty: $function:ident,)*) => {$(
        impl Release for $handle {
            const RELEASE: unsafe fn(&OpenClLibrary, Self) -> Result<cl_int> = OpenClLibrary::$function;
        }
    )*};
}

released_by! {
    cl_context: clReleaseContext,
    cl_command_queue: clReleaseCommandQueue,
    cl_program: clReleaseProgram,
    cl_kernel: clReleaseKernel,
    cl_mem: clReleaseMemObject,
    cl_sampler: clReleaseSampler,
    cl_event: clReleaseEvent,
}

/// One reference to an object of the driver's, which keeps that object alive.
pub(super) struct Owned<H: Release> {
    library: &'static OpenClLibrary,
    handle: H,
}

impl<H: Release> Owned<H> {
    /// # Safety
    /// The caller has a reference to `handle` from `library`, and gives it up.
    pub(super) unsafe fn new(library: &'static OpenClLibrary, handle: H) -> Self {
        Self { library, handle }
    }

    /// Makes an object with `create`, and takes ownership of it.
    /// `create` is given the `errcode_ret`. `action` completes "cannot ..." in the error.
    ///
    /// # Safety
    /// `create` returns the result of one of `library`'s `clCreate*` functions.
    pub(super) unsafe fn create(
        library: &'static OpenClLibrary,
        action: &str,
        create: impl FnOnce(*mut cl_int) -> Result<H>,
    ) -> Result<Self> {
        let mut status = CL_SUCCESS;
        let handle = create(&raw mut status)?;
        check(status, action)?;
        Ok(Self { library, handle })
    }

    pub(super) fn handle(&self) -> H {
        self.handle
    }
}

impl<H: Release> Drop for Owned<H> {
    fn drop(&mut self) {
        // SAFETY: this reference is ours, and it is released only here.
        let _ = unsafe { H::RELEASE(self.library, self.handle) };
    }
}
