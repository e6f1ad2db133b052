//! Programs being made and built.

use crate::api::{Callback, cl_context, cl_device_id, cl_int, cl_program, cl_uint, size_t};
use crate::settings::SETTINGS;
use crate::span::{self, Creation};
use crate::wire::{Key, RecordWriter};
use crate::{pointers, real, state};
use std::ffi::{c_char, c_void};

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clCreateProgramWithSource(
    context: cl_context,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const size_t,
    errcode_ret: *mut cl_int,
) -> cl_program {
    // SAFETY: the arguments are the program's.
    let Creation { object, span } = unsafe {
        span::timed_creation(errcode_ret, |errcode_ret| {
            real::clCreateProgramWithSource(context, count, strings, lengths, errcode_ret)
        })
    };
    state::log_detail("clCreateProgramWithSource", span, |record| {
        if span.succeeded() {
            // SAFETY: the driver has accepted these.
            unsafe { write_sources(record, count as usize, strings, lengths) };
        }
        record.handle(Key::Context, context);
        record.number(Key::Count, count);
        record.pointer(Key::Strings, strings);
        record.pointer(Key::Lengths, lengths);
        record.pointer(Key::ErrcodeRet, errcode_ret);
        record.handle(Key::Program, object);
    });
    object
}

/// # Safety
/// The last three parameters are valid for `clCreateProgramWithSource`.
unsafe fn write_sources(
    record: &mut RecordWriter,
    count: usize,
    strings: *const *const c_char,
    lengths: *const size_t,
) {
    // SAFETY: there are `count` strings.
    let strings = unsafe { pointers::slice(strings, count) };
    // SAFETY: there are `count` lengths, or none.
    let lengths = unsafe { pointers::slice(lengths, count) };
    for (index, &string) in strings.iter().enumerate() {
        let source = match lengths.get(index) {
            // SAFETY: a string without a length ends with a NUL.
            None | Some(0) => unsafe { pointers::string(string) },
            // SAFETY: the string has this length.
            Some(&length) => unsafe { pointers::slice(string.cast(), length) },
        };
        record.bytes(Key::Source, source);
    }
}

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clCreateProgramWithBinary(
    context: cl_context,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    lengths: *const size_t,
    binaries: *mut *const u8,
    binary_status: *mut cl_int,
    errcode_ret: *mut cl_int,
) -> cl_program {
    // SAFETY: the arguments are the program's.
    let Creation { object, span } = unsafe {
        span::timed_creation(errcode_ret, |errcode_ret| {
            real::clCreateProgramWithBinary(
                context,
                num_devices,
                device_list,
                lengths,
                binaries,
                binary_status,
                errcode_ret,
            )
        })
    };
    state::log_detail("clCreateProgramWithBinary", span, |record| {
        // SAFETY: a list that the driver has accepted has this length.
        let devices = unsafe { span.if_accepted(device_list, num_devices as usize) };
        record.handle(Key::Context, context);
        record.list(Key::DeviceList, devices);
        record.pointer(Key::Lengths, lengths);
        record.pointer(Key::Binaries, binaries);
        record.pointer(Key::BinaryStatus, binary_status);
        record.pointer(Key::ErrcodeRet, errcode_ret);
        record.handle(Key::Program, object);
    });
    object
}

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clBuildProgram(
    program: cl_program,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    options: *const c_char,
    pfn_notify: Callback,
    user_data: *mut c_void,
) -> cl_int {
    // These are copied first, because the callback may free them.
    // SAFETY: it is null or a C string, which the driver has to read too.
    let options_copy = unsafe { pointers::string(options) }.to_vec();
    // SAFETY: it is null or has this length, and the driver has to read it too.
    let devices = unsafe { pointers::slice(device_list, num_devices as usize) }.to_vec();

    // SAFETY: the arguments are the program's.
    let span = span::timed(|| unsafe {
        real::clBuildProgram(
            program,
            num_devices,
            device_list,
            options,
            pfn_notify,
            user_data,
        )
    });
    state::lock().log_call("clBuildProgram", span, |record| {
        if SETTINGS.details {
            record.list(Key::DeviceList, &devices);
            record.pointer(Key::PfnNotify, pfn_notify);
            record.pointer(Key::UserData, user_data);
        }
        record.handle(Key::Program, program);
        record.bytes(Key::Options, options_copy);
    });
    span.status
}

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clCompileProgram(
    program: cl_program,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    options: *const c_char,
    num_input_headers: cl_uint,
    input_headers: *const cl_program,
    header_include_names: *mut *const c_char,
    pfn_notify: Callback,
    user_data: *mut c_void,
) -> cl_int {
    // This is copied first, because the callback may free it.
    // SAFETY: it is null or a C string, which the driver has to read too.
    let options_copy = unsafe { pointers::string(options) }.to_vec();

    // SAFETY: the arguments are the program's.
    let span = span::timed(|| unsafe {
        real::clCompileProgram(
            program,
            num_devices,
            device_list,
            options,
            num_input_headers,
            input_headers,
            header_include_names,
            pfn_notify,
            user_data,
        )
    });
    state::lock().log_call("clCompileProgram", span, |record| {
        record.handle(Key::Program, program);
        record.bytes(Key::Options, options_copy);
    });
    span.status
}

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clLinkProgram(
    context: cl_context,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    options: *const c_char,
    num_input_programs: cl_uint,
    input_programs: *const cl_program,
    pfn_notify: Callback,
    user_data: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_program {
    // These are copied first, because the callback may free them.
    // SAFETY: it is null or a C string, which the driver has to read too.
    let options_copy = unsafe { pointers::string(options) }.to_vec();
    // SAFETY: it is null or has this length, and the driver has to read it too.
    let inputs = unsafe { pointers::slice(input_programs, num_input_programs as usize) }.to_vec();

    // SAFETY: the arguments are the program's.
    let Creation { object, span } = unsafe {
        span::timed_creation(errcode_ret, |errcode_ret| {
            real::clLinkProgram(
                context,
                num_devices,
                device_list,
                options,
                num_input_programs,
                input_programs,
                pfn_notify,
                user_data,
                errcode_ret,
            )
        })
    };
    state::lock().log_call("clLinkProgram", span, |record| {
        record.handle(Key::Program, object);
        record.bytes(Key::Options, options_copy);
        record.list(Key::Programs, &inputs);
    });
    object
}
