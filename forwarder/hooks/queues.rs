//! Turns profiling on in every queue without the program seeing it, and collects times when the program waits.

use crate::api::{L, Object, Status, U, W};
use crate::backlog::{self, EXECUTION_STATUS};
use crate::state::{self, Queue, Span, timed, timed_creation};
use crate::wire::{DEVICE, Key};
use crate::{query, real};

const OUT_OF_ORDER: L = 1;
const PROFILING: L = 2;
const QUEUE_PROPERTIES: U = 0x1093;
const QUEUE_PROPERTIES_ARRAY: U = 0x1098;
const EVENT_QUEUE: U = 0x11d0;
const PROFILING_INFO_NOT_AVAILABLE: Status = -7;

pub(crate) unsafe fn clCreateCommandQueue(
    context: W,
    device: W,
    flags: L,
    status_ret: W,
) -> Object {
    let create = |flags| {
        timed_creation(status_ret, |status| {
            real::clCreateCommandQueue(context, device, flags, status)
        })
    };
    let (queue, span) = adopt(flags, None, create(flags | PROFILING), || create(flags));
    log(
        "clCreateCommandQueue",
        span,
        [context, device, queue, status_ret],
        flags,
    );
    queue
}

pub(crate) unsafe fn clCreateCommandQueueWithProperties(
    context: W,
    device: W,
    properties: W,
    status_ret: W,
) -> Object {
    let mut pairs: Vec<[L; 2]> = Vec::new();
    let mut next = properties as *const L;
    while !next.is_null() && *next != 0 {
        pairs.push([*next, *next.add(1)]);
        next = next.add(2);
    }
    let own = query::list::<u8>(properties, (pairs.len() * 2 + 1) * size_of::<L>()).to_vec();
    let place = pairs
        .iter()
        .position(|[key, _]| *key == QUEUE_PROPERTIES.into())
        .unwrap_or_else(|| {
            pairs.push([QUEUE_PROPERTIES.into(), 0]);
            pairs.len() - 1
        });
    let flags = pairs[place][1];
    pairs[place][1] |= PROFILING;
    pairs.push([0, 0]);
    let create = |list| {
        timed_creation(status_ret, |status| {
            real::clCreateCommandQueueWithProperties(context, device, list, status)
        })
    };
    let (queue, span) = adopt(flags, Some(own), create(pairs.as_ptr() as W), || {
        create(properties)
    });
    log(
        "clCreateCommandQueueWithProperties",
        span,
        [context, device, queue, status_ret],
        flags,
    );
    queue
}

/// If the driver refuses a profiling queue, the program gets just what it asked for.
fn adopt(
    flags: L,
    own_properties: Option<Vec<u8>>,
    profiling: (W, Span),
    as_asked: impl FnOnce() -> (W, Span),
) -> (W, Span) {
    let is_added = flags & PROFILING == 0;
    let (queue, span) = if profiling.0 == 0 && is_added {
        as_asked()
    } else {
        profiling
    };
    let (is_in_order, is_forced) = (flags & OUT_OF_ORDER == 0, is_added && profiling.0 != 0);
    state::lock().queues.insert(
        queue,
        Queue {
            is_in_order,
            is_forced,
            own_properties,
        },
    );
    (queue, span)
}

unsafe fn log(name: &str, span: Span, [context, device, queue, status_ret]: [W; 4], flags: L) {
    if queue != 0 && crate::settings::SETTINGS.capture.is_some() {
        real::clRetainCommandQueue(queue);
        crate::capture::note(|known| known.queues.push(queue));
    }
    if queue != 0 && !state::lock().devices.contains(&device) {
        describe(device);
    }
    state::lock().call(name, span, |record| {
        record
            .word(Key::Context, context)
            .word(Key::Device, device)
            .number(Key::Properties, flags);
        record
            .word(Key::ErrcodeRet, status_ret)
            .word(Key::Queue, queue)
    });
}

unsafe fn describe(device: W) {
    let get = real::clGetDeviceInfo;
    let texts = [
        (Key::Name, 0x102b),
        (Key::Driver, 0x102d),
        (Key::Version, 0x102f),
        (Key::Extensions, 0x1030),
    ];
    let texts = texts.map(|(key, asked)| (key, query::text(get, device, asked)));
    let platform = query::value(get, device, 0x1031)
        .map(|platform| query::text(real::clGetPlatformInfo, platform, 0x0902));
    let (kind, non_uniform) = (
        query::value::<L>(get, device, 0x1000),
        query::value::<U>(get, device, 0x1065),
    );
    let mut state = state::lock();
    state.devices.push(device);
    state.note(DEVICE, |record| {
        record
            .word(Key::Device, device)
            .bytes(Key::Platform, platform.unwrap_or_default());
        record
            .number(Key::Type, kind.unwrap_or(0))
            .number(Key::NonUniform, non_uniform.unwrap_or(0).into());
        texts
            .iter()
            .fold(record, |record, (key, text)| record.bytes(*key, text))
    });
}

pub(crate) unsafe fn clGetCommandQueueInfo(
    queue: W,
    key: U,
    room: W,
    value: W,
    length: W,
) -> Status {
    let forced = state::lock()
        .queues
        .get(&queue)
        .filter(|queue| queue.is_forced)
        .map(|queue| queue.own_properties.clone());
    if let Some(Some(own)) = &forced
        && key == QUEUE_PROPERTIES_ARRAY
        && real::clGetCommandQueueInfo(queue, key, 0, 0, std::ptr::from_mut::<W>(&mut 0usize) as W)
            == 0
    {
        return query::answer(own, room, value, length);
    }
    let status = real::clGetCommandQueueInfo(queue, key, room, value, length);
    if forced.is_some() && key == QUEUE_PROPERTIES && status == 0 && value != 0 {
        query::give(value, (value as *const L).read_unaligned() & !PROFILING);
    }
    status
}

pub(crate) unsafe fn clGetEventProfilingInfo(
    event: W,
    key: U,
    room: W,
    value: W,
    length: W,
) -> Status {
    let queue = query::value::<W>(real::clGetEventInfo, event, EVENT_QUEUE);
    if queue.is_some_and(|queue| {
        state::lock()
            .queues
            .get(&queue)
            .is_some_and(|queue| queue.is_forced)
    }) {
        return PROFILING_INFO_NOT_AVAILABLE;
    }
    real::clGetEventProfilingInfo(event, key, room, value, length)
}

/// Some programs wait by asking again and again.
pub(crate) unsafe fn clGetEventInfo(event: W, key: U, room: W, value: W, length: W) -> Status {
    let status = real::clGetEventInfo(event, key, room, value, length);
    if key == EXECUTION_STATUS
        && status == 0
        && value != 0
        && (value as *const Status).read_unaligned() <= 0
    {
        backlog::collect();
    }
    status
}

/// Others wait for a callback.
pub(crate) unsafe fn clSetEventCallback(event: W, when: U, callback: W, data: W) -> Status {
    unsafe extern "C" fn collect_first(event: W, status: Status, own: *mut [W; 2]) {
        let [callback, data] = *Box::from_raw(own);
        backlog::collect();
        std::mem::transmute::<W, unsafe extern "C" fn(W, Status, W)>(callback)(event, status, data);
    }
    if when != 0 || callback == 0 {
        return real::clSetEventCallback(event, when, callback, data);
    }
    let own = Box::into_raw(Box::new([callback, data]));
    let status = real::clSetEventCallback(event, when, collect_first as *const () as W, own as W);
    if status != 0 {
        drop(Box::from_raw(own));
    }
    status
}

pub(crate) unsafe fn clFinish(queue: W) -> Status {
    let span = timed(|| real::clFinish(queue));
    state::lock().call("clFinish", span, |record| record.word(Key::Queue, queue));
    backlog::collect();
    span.status
}

pub(crate) unsafe fn clWaitForEvents(count: U, events: W) -> Status {
    let span = timed(|| real::clWaitForEvents(count, events));
    state::lock().call("clWaitForEvents", span, |record| record);
    backlog::collect();
    span.status
}

pub(crate) unsafe fn clReleaseCommandQueue(queue: W) -> Status {
    backlog::collect();
    real::clReleaseCommandQueue(queue)
}

pub(crate) unsafe fn clReleaseContext(context: W) -> Status {
    backlog::collect();
    real::clReleaseContext(context)
}
