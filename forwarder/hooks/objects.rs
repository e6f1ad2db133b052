//! Calls that only a capture needs to know of.

use crate::api::{L, Object, Status, U, W};
use crate::capture::{self, Argument};
use crate::{query, real};

pub(super) fn born(memory: Object) -> Object {
    capture::note(|known| {
        let birth = known.birth();
        known
            .memory
            .extend((memory != 0).then_some((memory, birth)));
    });
    memory
}

fn sampler(sampler: Object) -> Object {
    capture::note(|known| {
        known.memory.remove(&sampler);
        known
            .samplers
            .extend(Some(sampler).filter(|sampler| *sampler != 0));
    });
    sampler
}

pub(crate) unsafe fn clCreateSubBuffer(
    buffer: W,
    flags: L,
    kind: U,
    region: W,
    status_ret: W,
) -> Object {
    born(real::clCreateSubBuffer(
        buffer, flags, kind, region, status_ret,
    ))
}

pub(crate) unsafe fn clCreateSampler(
    context: W,
    is_normalized: U,
    addressing: U,
    filter: U,
    status_ret: W,
) -> Object {
    sampler(real::clCreateSampler(
        context,
        is_normalized,
        addressing,
        filter,
        status_ret,
    ))
}

pub(crate) unsafe fn clCreateSamplerWithProperties(
    context: W,
    properties: W,
    status_ret: W,
) -> Object {
    sampler(real::clCreateSamplerWithProperties(
        context, properties, status_ret,
    ))
}

pub(crate) unsafe fn clCreateUserEvent(context: W, status_ret: W) -> Object {
    let event = real::clCreateUserEvent(context, status_ret);
    capture::note(|known| {
        known
            .open_user_events
            .extend(Some(event).filter(|event| *event != 0));
    });
    event
}

pub(crate) unsafe fn clSetUserEventStatus(event: W, status: U) -> Status {
    capture::note(|known| _ = known.open_user_events.remove(&event));
    real::clSetUserEventStatus(event, status)
}

pub(super) fn set_argument(
    status: Status,
    kernel: W,
    index: U,
    argument: impl FnOnce() -> Argument,
) -> Status {
    capture::note(|known| {
        known
            .kernels
            .entry(kernel)
            .or_default()
            .arguments
            .extend((status == 0).then(|| (index, argument())));
    });
    status
}

pub(crate) unsafe fn clSetKernelArgSVMPointer(kernel: W, index: U, address: W) -> Status {
    set_argument(
        real::clSetKernelArgSVMPointer(kernel, index, address),
        kernel,
        index,
        || Argument::Shared(address),
    )
}

pub(crate) unsafe fn clSetKernelExecInfo(kernel: W, key: U, size: W, value: W) -> Status {
    const SVM_POINTERS: U = 0x11b6;
    let status = real::clSetKernelExecInfo(kernel, key, size, value);
    if status == 0 && key != SVM_POINTERS && size > 0 {
        capture::note(|known| {
            _ = known
                .kernels
                .entry(kernel)
                .or_default()
                .hints
                .insert(key, query::list(value, size).to_vec());
        });
    }
    status
}
