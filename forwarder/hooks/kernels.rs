//! Kernels being made and given their arguments.

use crate::api::{
    CL_KERNEL_EXEC_INFO_SVM_PTRS, CL_SUCCESS, cl_int, cl_kernel, cl_kernel_exec_info, cl_program,
    cl_uint, size_t,
};
use crate::inventory::Argument;
use crate::settings::SETTINGS;
use crate::span::{self, Creation};
use crate::wire::Key;
use crate::{pointers, real, state};
use std::ffi::{c_char, c_void};

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clCreateKernel(
    program: cl_program,
    kernel_name: *const c_char,
    errcode_ret: *mut cl_int,
) -> cl_kernel {
    // SAFETY: the arguments are the program's.
    let Creation { object, span } = unsafe {
        span::timed_creation(errcode_ret, |errcode_ret| {
            real::clCreateKernel(program, kernel_name, errcode_ret)
        })
    };
    register(object, None);
    state::log_detail("clCreateKernel", span, |record| {
        record.handle(Key::Program, program);
        // SAFETY: it is null or a C string, which the driver has to read too.
        record.bytes(Key::Name, unsafe { pointers::string(kernel_name) });
        record.pointer(Key::ErrcodeRet, errcode_ret);
        record.handle(Key::Kernel, object);
    });
    object
}

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clCloneKernel(
    source_kernel: cl_kernel,
    errcode_ret: *mut cl_int,
) -> cl_kernel {
    // SAFETY: the arguments are the program's.
    let kernel = unsafe { real::clCloneKernel(source_kernel, errcode_ret) };
    register(kernel, Some(source_kernel));
    kernel
}

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clCreateKernelsInProgram(
    program: cl_program,
    num_kernels: cl_uint,
    kernels: *mut cl_kernel,
    num_kernels_ret: *mut cl_uint,
) -> cl_int {
    // We need the number of the new kernels even if the program does not.
    let mut own_count: cl_uint = 0;
    let count_ret = if num_kernels_ret.is_null() && !kernels.is_null() {
        &raw mut own_count
    } else {
        num_kernels_ret
    };
    // SAFETY: the arguments are the program's, but for `count_ret`, which may be written.
    let span = span::timed(|| unsafe {
        real::clCreateKernelsInProgram(program, num_kernels, kernels, count_ret)
    });

    // SAFETY: on success, the driver has written the count there.
    let count = *unsafe { span.if_accepted(count_ret, 1) }
        .first()
        .unwrap_or(&0);
    // SAFETY: on success, the driver has written this many kernels there.
    let created = unsafe { span.if_accepted(kernels, count.min(num_kernels) as usize) };
    for &kernel in created {
        register(kernel, None);
    }

    state::log_detail("clCreateKernelsInProgram", span, |record| {
        record.handle(Key::Program, program);
        record.number(Key::NumKernels, num_kernels);
        record.list(Key::Kernels, created);
        record.pointer(Key::NumKernelsRetPtr, num_kernels_ret);
        record.number(Key::NumKernelsRet, count);
    });
    span.status
}

/// Notes a new kernel, which is a clone if it has an `original`. It may have the handle of one that
/// was released, whose name must be forgotten.
fn register(kernel: cl_kernel, original: Option<cl_kernel>) {
    state::lock().named_kernels.remove(&kernel);
    state::update_inventory(|inventory| inventory.add_kernel(kernel, original));
}

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clSetKernelArg(
    kernel: cl_kernel,
    arg_index: cl_uint,
    arg_size: size_t,
    arg_value: *const c_void,
) -> cl_int {
    // SAFETY: the arguments are the program's.
    let set = || unsafe { set_argument(kernel, arg_index, arg_size, arg_value) };
    // Programs make this call very often, so it is timed only if it is to be logged.
    if !SETTINGS.details {
        return set();
    }

    let span = span::timed(set);
    // SAFETY: a value that the driver has accepted has this size.
    let bytes = unsafe { span.if_accepted(arg_value.cast::<u8>(), arg_size) };
    state::lock().log_call("clSetKernelArg", span, |record| {
        record.handle(Key::Kernel, kernel);
        record.number(Key::ArgIndex, arg_index);
        record.size(Key::ArgSize, arg_size);
        record.pointer(Key::ArgValuePtr, arg_value);
        record.bytes(Key::ArgValue, bytes);
    });
    span.status
}

/// Sets an argument, and notes it for a capture.
///
/// # Safety
/// As for `clSetKernelArg`.
#[inline]
unsafe fn set_argument(
    kernel: cl_kernel,
    arg_index: cl_uint,
    arg_size: size_t,
    arg_value: *const c_void,
) -> cl_int {
    // SAFETY: the caller keeps this function's contract.
    let status = unsafe { real::clSetKernelArg(kernel, arg_index, arg_size, arg_value) };
    if status == CL_SUCCESS {
        state::update_inventory(|inventory| {
            let argument = if arg_value.is_null() {
                Argument::Empty { size: arg_size }
            } else {
                // SAFETY: the driver has accepted a value of this size.
                Argument::Bytes(unsafe { pointers::slice(arg_value.cast(), arg_size) }.to_vec())
            };
            inventory.set_argument(kernel, arg_index, argument);
        });
    }
    status
}

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clSetKernelArgSVMPointer(
    kernel: cl_kernel,
    arg_index: cl_uint,
    arg_value: *const c_void,
) -> cl_int {
    // SAFETY: the arguments are the program's.
    let status = unsafe { real::clSetKernelArgSVMPointer(kernel, arg_index, arg_value) };
    if status == CL_SUCCESS {
        let argument = Argument::Svm {
            address: arg_value.addr(),
        };
        state::update_inventory(|inventory| inventory.set_argument(kernel, arg_index, argument));
    }
    status
}

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clSetKernelExecInfo(
    kernel: cl_kernel,
    param_name: cl_kernel_exec_info,
    param_value_size: size_t,
    param_value: *const c_void,
) -> cl_int {
    // SAFETY: the arguments are the program's.
    let status =
        unsafe { real::clSetKernelExecInfo(kernel, param_name, param_value_size, param_value) };
    // This process's pointers would mean nothing in a replay.
    let can_be_replayed = param_name != CL_KERNEL_EXEC_INFO_SVM_PTRS && param_value_size > 0;
    if status == CL_SUCCESS && can_be_replayed {
        // SAFETY: the driver has accepted a value of this size.
        let value = unsafe { pointers::slice(param_value.cast(), param_value_size) };
        state::update_inventory(|inventory| inventory.set_hint(kernel, param_name, value));
    }
    status
}
