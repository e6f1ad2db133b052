//! Functions that a program asks for by name. Only the enqueueing of command buffers is watched.

use crate::api::{
    cl_command_buffer_khr, cl_command_queue, cl_event, cl_int, cl_platform_id, cl_uint,
};
use crate::{pointers, real, span, state};
use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

const WATCHED_FUNCTION: &str = "clEnqueueCommandBufferKHR";

/// The driver's function of that name, once the program has asked for it.
static REAL_FUNCTION: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

type EnqueueCommandBuffer = unsafe extern "C" fn(
    cl_uint,
    *mut cl_command_queue,
    cl_command_buffer_khr,
    cl_uint,
    *const cl_event,
    *mut cl_event,
) -> cl_int;

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clGetExtensionFunctionAddress(func_name: *const c_char) -> *mut c_void {
    // SAFETY: the argument is the program's, and the address is the driver's answer to it.
    unsafe {
        let address = real::clGetExtensionFunctionAddress(func_name);
        hook_if_watched(func_name, address)
    }
}

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clGetExtensionFunctionAddressForPlatform(
    platform: cl_platform_id,
    func_name: *const c_char,
) -> *mut c_void {
    // SAFETY: the arguments are the program's, and the address is the driver's answer to them.
    unsafe {
        let address = real::clGetExtensionFunctionAddressForPlatform(platform, func_name);
        hook_if_watched(func_name, address)
    }
}

/// The address to give to the program: our hook's for the watched function, or else `address`.
///
/// # Safety
/// `address` is null, or is the driver's function called `func_name`.
unsafe fn hook_if_watched(func_name: *const c_char, address: *mut c_void) -> *mut c_void {
    // SAFETY: the driver found a function by this name, so it has read the string.
    if address.is_null() || unsafe { pointers::string(func_name) } != WATCHED_FUNCTION.as_bytes() {
        return address;
    }
    // The hook can stand in for only one driver's function, so a second driver's is not watched.
    let unset = ptr::null_mut();
    match REAL_FUNCTION.compare_exchange(unset, address, Ordering::AcqRel, Ordering::Acquire) {
        Err(earlier) if earlier != address => address,
        _ => clEnqueueCommandBufferKHR as *mut c_void,
    }
}

/// The kernels in a command buffer have no events, so all that can be said is that there was one.
///
/// # Safety
/// As for the OpenCL function.
unsafe extern "C" fn clEnqueueCommandBufferKHR(
    num_queues: cl_uint,
    queues: *mut cl_command_queue,
    command_buffer: cl_command_buffer_khr,
    num_events_in_wait_list: cl_uint,
    event_wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    let address = REAL_FUNCTION.load(Ordering::Acquire);
    // SAFETY: this hook is handed out only after the driver's function has been stored.
    let function = unsafe { std::mem::transmute::<*mut c_void, EnqueueCommandBuffer>(address) };
    // SAFETY: the arguments are the program's.
    let span = span::timed(|| unsafe {
        function(
            num_queues,
            queues,
            command_buffer,
            num_events_in_wait_list,
            event_wait_list,
            event,
        )
    });
    state::lock().log_call(WATCHED_FUNCTION, span, |_| {});
    span.status
}
