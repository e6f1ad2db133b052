//! Reads, writes, copies, fills and maps.

use crate::api::{L, Object, Status, U, W};
use crate::backlog::Enqueue;
use crate::settings::SETTINGS;
use crate::wire::Key;
use crate::{query, real};

const IMAGE_ELEMENT_SIZE: U = 0x1111;

unsafe fn volume(region: W) -> usize {
    query::list::<usize>(region, 3)
        .iter()
        .fold(1, |volume, side| volume.saturating_mul(*side))
}

unsafe fn pixels(image: W, region: W) -> usize {
    volume(region)
        .saturating_mul(query::value(real::clGetImageInfo, image, IMAGE_ELEMENT_SIZE).unwrap_or(0))
}

/// After a function's own arguments: whether it waits, its bytes, and further fields.
macro_rules! transfers {
    ($($name:ident($($argument:ident: $type:ident),*) $blocking:expr, $bytes:expr $(, $key:ident $value:expr)*;)*) => {$(
        pub(crate) unsafe fn $name(queue: W, $($argument: $type,)* waits: U, wait_list: W, event_ret: W) -> Status {
            let enqueue = Enqueue { queue, waits, wait_list, event_ret };
            let outcome = enqueue.run(|event| real::$name(queue, $($argument,)* waits, wait_list, event));
            if outcome.0.status == 0 {
                log(stringify!($name), &enqueue, outcome, $blocking, $bytes, &[$((Key::$key, $value)),*]);
            }
            outcome.0.status
        }
    )*};
}

macro_rules! maps {
    ($($name:ident($memory:ident, $($argument:ident),*) $bytes:expr;)*) => {$(
        pub(crate) unsafe fn $name(
            queue: W, $memory: W, blocking: U, flags: L, $($argument: W,)* waits: U, wait_list: W, event_ret: W, status_ret: W,
        ) -> Object {
            let (enqueue, mut address) = (Enqueue { queue, waits, wait_list, event_ret }, 0);
            let outcome = enqueue.run(|event| {
                let mut status: Status = 0;
                let place = &raw mut status as W;
                address = real::$name(queue, $memory, blocking, flags, $($argument,)* waits, wait_list, event, place);
                status
            });
            query::give(status_ret, outcome.0.status);
            if outcome.0.status == 0 {
                log(stringify!($name), &enqueue, outcome, blocking, $bytes, &[(Key::Buffer, $memory), (Key::Ptr, address)]);
            }
            address
        }
    )*};
}

unsafe fn log(
    name: &str,
    enqueue: &Enqueue,
    outcome: (crate::state::Span, W),
    blocking: U,
    bytes: W,
    more: &[(Key, W)],
) {
    enqueue.log(name, outcome, blocking != 0, |record| {
        record
            .number(Key::Blocking, blocking.into())
            .word(Key::Size, bytes);
        let wanted = more
            .iter()
            .filter(|(key, _)| SETTINGS.details || *key != Key::Ptr);
        wanted.fold(record, |record, (key, value)| record.word(*key, *value))
    });
}

transfers! {
    clEnqueueReadBuffer(buffer: W, blocking: U, offset: W, size: W, host: W) blocking, size, Buffer buffer, Offset offset, Ptr host;
    clEnqueueWriteBuffer(buffer: W, blocking: U, offset: W, size: W, host: W) blocking, size, Buffer buffer, Offset offset, Ptr host;
    clEnqueueCopyBuffer(from: W, to: W, from_offset: W, to_offset: W, size: W) 0, size, Buffer to;
    clEnqueueFillBuffer(buffer: W, pattern: W, pattern_size: W, offset: W, size: W) 0, size, Buffer buffer;
    clEnqueueReadBufferRect(
        buffer: W, blocking: U, origin: W, host_origin: W, region: W, row: W, slice: W, host_row: W, host_slice: W, host: W
    ) blocking, volume(region), Buffer buffer;
    clEnqueueWriteBufferRect(
        buffer: W, blocking: U, origin: W, host_origin: W, region: W, row: W, slice: W, host_row: W, host_slice: W, host: W
    ) blocking, volume(region), Buffer buffer;
    clEnqueueCopyBufferRect(
        from: W, to: W, from_origin: W, to_origin: W, region: W, from_row: W, from_slice: W, to_row: W, to_slice: W
    ) 0, volume(region), Buffer to;
    clEnqueueReadImage(image: W, blocking: U, origin: W, region: W, row: W, slice: W, host: W) blocking, pixels(image, region), Buffer image;
    clEnqueueWriteImage(image: W, blocking: U, origin: W, region: W, row: W, slice: W, host: W) blocking, pixels(image, region), Buffer image;
    clEnqueueCopyImage(from: W, to: W, from_origin: W, to_origin: W, region: W) 0, pixels(from, region), Buffer to;
    clEnqueueFillImage(image: W, colour: W, origin: W, region: W) 0, pixels(image, region), Buffer image;
    clEnqueueCopyImageToBuffer(image: W, buffer: W, origin: W, region: W, offset: W) 0, pixels(image, region), Buffer buffer;
    clEnqueueCopyBufferToImage(buffer: W, image: W, offset: W, origin: W, region: W) 0, pixels(image, region), Buffer image;
    clEnqueueSVMMemcpy(blocking: U, to: W, from: W, size: W) blocking, size;
    clEnqueueSVMMemFill(to: W, pattern: W, pattern_size: W, size: W) 0, size;
    clEnqueueSVMMap(blocking: U, flags: L, address: W, size: W) blocking, size, Ptr address;
    clEnqueueSVMUnmap(address: W) 0, 0, Ptr address;
    clEnqueueUnmapMemObject(memory: W, address: W) 0, 0, Buffer memory, Ptr address;
}

maps! {
    clEnqueueMapBuffer(buffer, offset, size) size;
    clEnqueueMapImage(image, origin, region, row_ret, slice_ret) pixels(image, region);
}
