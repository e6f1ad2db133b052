//! Allocations.

use crate::api::{Address, L, Object, Status, U, W};
use crate::settings::SETTINGS;
use crate::state::{self, Span, timed, timed_creation};
use crate::wire::Key;
use crate::{query, real};

const MEMORY_TYPE: U = 0x1100;
const MEMORY_SIZE: U = 0x1102;
const ASSOCIATED_MEMORY: U = 0x1107;

unsafe fn log(
    name: &str,
    (memory, span): (W, Span),
    flags: L,
    asked: Option<W>,
    [context, host, status_ret]: [W; 3],
) {
    let ask = |key: U| {
        (memory != 0)
            .then(|| query::value::<W>(real::clGetMemObjectInfo, memory, key))
            .flatten()
    };
    let kind = (memory != 0)
        .then(|| query::value::<U>(real::clGetMemObjectInfo, memory, MEMORY_TYPE))
        .flatten();
    let (size, over) = (
        asked.or_else(|| ask(MEMORY_SIZE)),
        ask(ASSOCIATED_MEMORY).filter(|over| *over != 0),
    );
    state::lock().call(name, span, |record| {
        if SETTINGS.details {
            record
                .word(Key::Context, context)
                .word(Key::HostPtr, host)
                .word(Key::ErrcodeRet, status_ret);
        }
        over.map(|over| record.word(Key::Over, over));
        kind.map(|kind| record.number(Key::MemoryType, kind.into()));
        record
            .number(Key::Flags, flags)
            .word(Key::Size, size.unwrap_or(0))
            .word(Key::Buffer, memory)
    });
}

/// Each function's own arguments stand before and after its flags.
macro_rules! allocations {
    ($($name:ident($($before:ident),*; $($after:ident),*) $size:expr;)*) => {$(
        pub(crate) unsafe fn $name(context: W, $($before: W,)* flags: L, $($after: W,)* host: W, status_ret: W) -> Object {
            let made = timed_creation(status_ret, |status| real::$name(context, $($before,)* flags, $($after,)* host, status));
            log(stringify!($name), made, flags, $size, [context, host, status_ret]);
            super::objects::born(made.0)
        }
    )*};
}

allocations! {
    clCreateBuffer(; size) Some(size);
    clCreateBufferWithProperties(properties; size) Some(size);
    clCreateImage(; format, description) None;
    clCreateImageWithProperties(properties; format, description) None;
    clCreateImage2D(; format, width, height, row_pitch) None;
    clCreateImage3D(; format, width, height, depth, row_pitch, slice_pitch) None;
}

pub(crate) unsafe fn clSVMAlloc(context: W, flags: L, size: W, alignment: U) -> Address {
    const ALLOCATION_FAILURE: Status = -4;
    let mut address = 0;
    let span = timed(|| {
        address = real::clSVMAlloc(context, flags, size, alignment);
        if address == 0 { ALLOCATION_FAILURE } else { 0 }
    });
    crate::capture::note(|known| {
        let birth = known.birth();
        known.shared.insert(address, (size, birth));
    });
    state::lock().call("clSVMAlloc", span, |record| {
        record
            .number(Key::Flags, flags)
            .word(Key::Size, size)
            .word(Key::Ptr, address)
    });
    address
}
