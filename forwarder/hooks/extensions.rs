//! Functions that a program asks for by name. Only those that run recorded kernels are watched.

use crate::api::{
    CL_INVALID_OPERATION, cl_command_buffer_khr, cl_command_queue, cl_event, cl_int,
    cl_platform_id, cl_uint,
};
use crate::wire::REPLAYING_FUNCTIONS;
use crate::{locate, pointers, real, span, state};
use std::ffi::{CString, c_char, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

/// For each of [`REPLAYING_FUNCTIONS`], the driver's, once it is known.
static REAL_FUNCTIONS: [AtomicPtr<c_void>; 2] = [const { AtomicPtr::new(ptr::null_mut()) }; 2];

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

/// The address to give to the program: our hook's for a watched function, or else `address`.
///
/// # Safety
/// `address` is null, or is the driver's function called `func_name`.
unsafe fn hook_if_watched(func_name: *const c_char, address: *mut c_void) -> *mut c_void {
    if address.is_null() {
        return address;
    }
    // SAFETY: the driver found a function by this name, so it has read the string.
    let name = unsafe { pointers::string(func_name) };
    let mut watched = REPLAYING_FUNCTIONS.iter();
    let Some(index) = watched.position(|watched| watched.as_bytes() == name) else {
        return address;
    };
    let hooks = [
        clEnqueueCommandBufferKHR as *mut c_void,
        clEnqueueRecordingQCOM as *mut c_void,
    ];
    // A driver that looks its own function up by name finds ours.
    if address == hooks[index] {
        return address;
    }
    // A hook can stand in for only one driver's function, so a second driver's is not watched.
    let unset = ptr::null_mut();
    match REAL_FUNCTIONS[index].compare_exchange(
        unset,
        address,
        Ordering::AcqRel,
        Ordering::Acquire,
    ) {
        Err(earlier) if earlier != address => address,
        _ => hooks[index],
    }
}

/// The driver's function, or null. A program may have taken our hook from our exports.
fn real_function(index: usize) -> *mut c_void {
    if REAL_FUNCTIONS[index].load(Ordering::Acquire).is_null()
        && let Ok(library) = locate::open()
        && let Ok(name) = CString::new(REPLAYING_FUNCTIONS[index])
    {
        REAL_FUNCTIONS[index].store(library.function(&name).cast_mut(), Ordering::Release);
    }
    REAL_FUNCTIONS[index].load(Ordering::Acquire)
}

/// Recorded kernels have no events, so all that can be said is that some ran.
macro_rules! define_replaying_hook {
    ($index:literal $name:ident($($parameter:ident: $type:ty),*)) => {
        /// # Safety
        /// As for the OpenCL function.
        // SAFETY: taking this name from the real library is the purpose.
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> cl_int {
            type Function = unsafe extern "C" fn($($type),*) -> cl_int;
            // SAFETY: the address is null or that of this function.
            let function = unsafe { std::mem::transmute::<*mut c_void, Option<Function>>(real_function($index)) };
            let Some(function) = function else {
                return CL_INVALID_OPERATION;
            };
            // SAFETY: the arguments are the program's.
            let span = span::timed(|| unsafe { function($($parameter),*) });
            state::lock().log_call(REPLAYING_FUNCTIONS[$index], span, |_| {});
            span.status
        }
    };
}

define_replaying_hook!(0 clEnqueueCommandBufferKHR(
    num_queues: cl_uint,
    queues: *mut cl_command_queue,
    command_buffer: cl_command_buffer_khr,
    num_events_in_wait_list: cl_uint,
    event_wait_list: *const cl_event,
    event: *mut cl_event
));

define_replaying_hook!(1 clEnqueueRecordingQCOM(
    command_queue: cl_command_queue,
    recording: *mut c_void,
    num_args: usize,
    args: *const c_void,
    num_global_offsets: usize,
    global_offsets: *const c_void,
    num_global_workgroups: usize,
    global_workgroups: *const c_void,
    num_local_workgroups: usize,
    local_workgroups: *const c_void,
    num_events_in_wait_list: cl_uint,
    event_wait_list: *const cl_event,
    event: *mut cl_event
));
