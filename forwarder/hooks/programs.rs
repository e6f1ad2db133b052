//! Programs being built, and kernels being made and given arguments.

use crate::api::{Object, Status, U, W};
use crate::capture::{self, Argument};
use crate::settings::SETTINGS;
use crate::state::{self, Span, timed, timed_creation};
use crate::wire::{Key, Record};
use crate::{query, real};

fn detail(name: &str, span: Span, fields: impl FnOnce(&mut Record) -> &mut Record) {
    if SETTINGS.details {
        state::lock().call(name, span, fields);
    }
}

/// What a refused call points at may be anything.
unsafe fn accepted<'a, T>(span: Span, pointer: W, length: usize) -> &'a [T] {
    query::list(if span.status == 0 { pointer } else { 0 }, length)
}

pub(crate) unsafe fn clCreateProgramWithSource(
    context: W,
    count: U,
    strings: W,
    lengths: W,
    status_ret: W,
) -> Object {
    let (program, span) = timed_creation(status_ret, |status| {
        real::clCreateProgramWithSource(context, count, strings, lengths, status)
    });
    detail("clCreateProgramWithSource", span, |record| {
        for (index, string) in accepted::<W>(span, strings, count as usize)
            .iter()
            .enumerate()
        {
            match query::list::<usize>(lengths, count as usize).get(index) {
                None | Some(0) => record.bytes(Key::Source, query::string(*string)),
                Some(length) => record.bytes(Key::Source, query::list::<u8>(*string, *length)),
            };
        }
        record
            .word(Key::Context, context)
            .number(Key::Count, count.into())
            .word(Key::Strings, strings);
        record
            .word(Key::Lengths, lengths)
            .word(Key::ErrcodeRet, status_ret)
            .word(Key::Program, program)
    });
    program
}

pub(crate) unsafe fn clCreateProgramWithBinary(
    context: W,
    count: U,
    devices: W,
    lengths: W,
    binaries: W,
    statuses: W,
    status_ret: W,
) -> Object {
    let (program, span) = timed_creation(status_ret, |status| {
        real::clCreateProgramWithBinary(
            context, count, devices, lengths, binaries, statuses, status,
        )
    });
    detail("clCreateProgramWithBinary", span, |record| {
        record
            .word(Key::Context, context)
            .words(Key::DeviceList, accepted(span, devices, count as usize));
        record
            .word(Key::Lengths, lengths)
            .word(Key::Binaries, binaries)
            .word(Key::BinaryStatus, statuses);
        record
            .word(Key::ErrcodeRet, status_ret)
            .word(Key::Program, program)
    });
    program
}

pub(crate) unsafe fn clBuildProgram(
    program: W,
    count: U,
    devices: W,
    options: W,
    notify: W,
    data: W,
) -> Status {
    // Copied first: the callback may free them.
    let (text, listed) = (
        query::string(options).to_vec(),
        query::list::<W>(devices, count as usize).to_vec(),
    );
    let span = timed(|| real::clBuildProgram(program, count, devices, options, notify, data));
    state::lock().call("clBuildProgram", span, |record| {
        if SETTINGS.details {
            record
                .words(Key::DeviceList, &listed)
                .word(Key::PfnNotify, notify)
                .word(Key::UserData, data);
        }
        record.word(Key::Program, program).bytes(Key::Options, text)
    });
    span.status
}

pub(crate) unsafe fn clCompileProgram(
    program: W,
    count: U,
    devices: W,
    options: W,
    header_count: U,
    headers: W,
    names: W,
    notify: W,
    data: W,
) -> Status {
    let text = query::string(options).to_vec();
    let span = timed(|| {
        real::clCompileProgram(
            program,
            count,
            devices,
            options,
            header_count,
            headers,
            names,
            notify,
            data,
        )
    });
    state::lock().call("clCompileProgram", span, |record| {
        record.word(Key::Program, program).bytes(Key::Options, text)
    });
    span.status
}

pub(crate) unsafe fn clLinkProgram(
    context: W,
    count: U,
    devices: W,
    options: W,
    input_count: U,
    inputs: W,
    notify: W,
    data: W,
    status_ret: W,
) -> Object {
    let (text, parts) = (
        query::string(options).to_vec(),
        query::list::<W>(inputs, input_count as usize).to_vec(),
    );
    let (program, span) = timed_creation(status_ret, |status| {
        real::clLinkProgram(
            context,
            count,
            devices,
            options,
            input_count,
            inputs,
            notify,
            data,
            status,
        )
    });
    state::lock().call("clLinkProgram", span, |record| {
        record
            .word(Key::Program, program)
            .bytes(Key::Options, text)
            .words(Key::Programs, &parts)
    });
    program
}

/// A new kernel may have the handle of one that was released.
fn born(kernels: &[W], like: Option<W>) {
    for kernel in kernels {
        state::lock().kernels.remove(kernel);
        capture::note(|known| known.add_kernel(*kernel, like));
    }
}

pub(crate) unsafe fn clCreateKernel(program: W, name: W, status_ret: W) -> Object {
    let (kernel, span) = timed_creation(status_ret, |status| {
        real::clCreateKernel(program, name, status)
    });
    born(&[kernel], None);
    detail("clCreateKernel", span, |record| {
        record
            .word(Key::Program, program)
            .bytes(Key::Name, query::string(name));
        record
            .word(Key::ErrcodeRet, status_ret)
            .word(Key::Kernel, kernel)
    });
    kernel
}

pub(crate) unsafe fn clCloneKernel(original: W, status_ret: W) -> Object {
    let kernel = real::clCloneKernel(original, status_ret);
    born(&[kernel], Some(original));
    kernel
}

pub(crate) unsafe fn clCreateKernelsInProgram(
    program: W,
    room: U,
    kernels: W,
    count_ret: W,
) -> Status {
    let mut own: U = 0;
    let place = if count_ret == 0 && kernels != 0 {
        &raw mut own as W
    } else {
        count_ret
    };
    let span = timed(|| real::clCreateKernelsInProgram(program, room, kernels, place));
    let count = accepted::<U>(span, place, 1).first().copied().unwrap_or(0);
    let made = accepted(span, kernels, count.min(room) as usize);
    born(made, None);
    detail("clCreateKernelsInProgram", span, |record| {
        record
            .word(Key::Program, program)
            .number(Key::NumKernels, room.into())
            .words(Key::Kernels, made);
        record
            .word(Key::NumKernelsRetPtr, count_ret)
            .number(Key::NumKernelsRet, count.into())
    });
    span.status
}

pub(crate) unsafe fn clSetKernelArg(kernel: W, index: U, size: W, value: W) -> Status {
    let argument = || {
        if value == 0 {
            Argument::Empty(size)
        } else {
            Argument::Bytes(query::list(value, size).to_vec())
        }
    };
    let set = || {
        super::objects::set_argument(
            real::clSetKernelArg(kernel, index, size, value),
            kernel,
            index,
            argument,
        )
    };
    if !SETTINGS.details {
        return set();
    }
    let span = timed(set);
    detail("clSetKernelArg", span, |record| {
        record
            .word(Key::Kernel, kernel)
            .number(Key::ArgIndex, index.into())
            .word(Key::ArgSize, size);
        record
            .word(Key::ArgValuePtr, value)
            .bytes(Key::ArgValue, accepted::<u8>(span, value, size))
    });
    span.status
}
