//! The ways in which a program waits for the device. After each, device times are collected.

use crate::api::{
    CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_SUCCESS, EventCallback, cl_command_queue,
    cl_context, cl_event, cl_event_info, cl_int, cl_uint, size_t,
};
use crate::wire::Key;
use crate::{collect, real, span, state};
use std::ffi::c_void;

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clFinish(command_queue: cl_command_queue) -> cl_int {
    // SAFETY: the argument is the program's.
    let span = span::timed(|| unsafe { real::clFinish(command_queue) });
    state::lock().log_call("clFinish", span, |record| {
        record.handle(Key::Queue, command_queue);
    });
    collect::all_ended();
    span.status
}

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clWaitForEvents(num_events: cl_uint, event_list: *const cl_event) -> cl_int {
    // SAFETY: the arguments are the program's.
    let span = span::timed(|| unsafe { real::clWaitForEvents(num_events, event_list) });
    state::lock().log_call("clWaitForEvents", span, |_| {});
    collect::all_ended();
    span.status
}

/// Some programs wait by asking for an event's status again and again.
///
/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clGetEventInfo(
    event: cl_event,
    param_name: cl_event_info,
    param_value_size: size_t,
    param_value: *mut c_void,
    param_value_size_ret: *mut size_t,
) -> cl_int {
    // SAFETY: the arguments are the program's.
    let status = unsafe {
        real::clGetEventInfo(
            event,
            param_name,
            param_value_size,
            param_value,
            param_value_size_ret,
        )
    };
    let has_answer = status == CL_SUCCESS && !param_value.is_null();
    if param_name == CL_EVENT_COMMAND_EXECUTION_STATUS && has_answer {
        // SAFETY: the driver has just written the execution status there.
        let execution_status = unsafe { param_value.cast::<cl_int>().read_unaligned() };
        // A status counts down to `CL_COMPLETE`, and an error is below that.
        if execution_status <= CL_COMPLETE {
            collect::all_ended();
        }
    }
    status
}

/// A callback of the program's, while the driver holds ours in its place.
struct OwnCallback {
    pfn_notify: EventCallback,
    user_data: *mut c_void,
}

/// Some programs wait for a command's callback, so that is wrapped in one that collects. It
/// collects first, since the program may exit as soon as its own callback has run.
///
/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clSetEventCallback(
    event: cl_event,
    command_exec_callback_type: cl_int,
    pfn_notify: Option<EventCallback>,
    user_data: *mut c_void,
) -> cl_int {
    let (CL_COMPLETE, Some(pfn_notify)) = (command_exec_callback_type, pfn_notify) else {
        // SAFETY: the arguments are the program's.
        return unsafe {
            real::clSetEventCallback(event, command_exec_callback_type, pfn_notify, user_data)
        };
    };

    let own = Box::into_raw(Box::new(OwnCallback {
        pfn_notify,
        user_data,
    }));
    // SAFETY: the event is the program's, and `own` is the data that our callback takes.
    let status = unsafe {
        real::clSetEventCallback(event, CL_COMPLETE, Some(collect_and_notify), own.cast())
    };
    if status != CL_SUCCESS {
        // SAFETY: the driver refused the callback, so the box is still ours.
        drop(unsafe { Box::from_raw(own) });
    }
    status
}

/// # Safety
/// `own` is a boxed [`OwnCallback`], which this frees.
unsafe extern "C" fn collect_and_notify(event: cl_event, status: cl_int, own: *mut c_void) {
    // SAFETY: the driver calls a callback once, with the data that it was registered with.
    let own = *unsafe { Box::from_raw(own.cast::<OwnCallback>()) };
    collect::all_ended();
    // SAFETY: this is the call that the program asked the driver to make.
    unsafe { (own.pfn_notify)(event, status, own.user_data) };
}

/// This may be the last chance to collect.
///
/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clReleaseCommandQueue(command_queue: cl_command_queue) -> cl_int {
    collect::all_ended();
    // SAFETY: the argument is the program's.
    unsafe { real::clReleaseCommandQueue(command_queue) }
}

/// This may be the last chance to collect.
///
/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clReleaseContext(context: cl_context) -> cl_int {
    collect::all_ended();
    // SAFETY: the argument is the program's.
    unsafe { real::clReleaseContext(context) }
}
