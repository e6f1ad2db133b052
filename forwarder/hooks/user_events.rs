//! User events. While one is open, the device may be waiting for the program, so a capture must
//! not wait for the device.

use crate::api::{Handle, cl_context, cl_event, cl_int};
use crate::{real, state};

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clCreateUserEvent(context: cl_context, errcode_ret: *mut cl_int) -> cl_event {
    // SAFETY: the arguments are the program's.
    let event = unsafe { real::clCreateUserEvent(context, errcode_ret) };
    if !event.is_null() {
        state::update_inventory(|inventory| {
            inventory.open_user_events.insert(event);
        });
    }
    event
}

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clSetUserEventStatus(event: cl_event, execution_status: cl_int) -> cl_int {
    state::update_inventory(|inventory| {
        inventory.open_user_events.remove(&event);
    });
    // SAFETY: the arguments are the program's.
    unsafe { real::clSetUserEventStatus(event, execution_status) }
}
