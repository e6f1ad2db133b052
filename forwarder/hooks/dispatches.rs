//! Kernels being enqueued, and their local sizes.

use crate::api::{Address, Status, U, W};
use crate::backlog::Enqueue;
use crate::settings::SETTINGS;
use crate::wire::{KERNEL, Key};
use crate::{capture, query, real, state};
use std::sync::atomic::{AtomicUsize, Ordering};

const KERNEL_NAME: U = 0x1190;
const KERNEL_PROGRAM: U = 0x1194;
const INVALID_WORK_GROUP_SIZE: Status = -54;
/// Beyond this many, kernels are named again, so that memory stays flat.
const MOST_KERNELS: usize = 4096;

/// Names `kernel` in the log if that has not happened. Returns the index of its local size.
#[inline]
unsafe fn introduce(kernel: W) -> Option<usize> {
    if let Some(known) = state::lock().kernels.get(&kernel) {
        return *known;
    }
    let program = query::value::<W>(real::clGetKernelInfo, kernel, KERNEL_PROGRAM)?;
    let name = query::text(real::clGetKernelInfo, kernel, KERNEL_NAME);
    let last_for = |wanted: &[u8]| {
        SETTINGS
            .local_sizes
            .iter()
            .rposition(|(kernel, _)| kernel.as_bytes() == wanted)
    };
    let index = last_for(&name).or_else(|| last_for(b"*"));
    let mut state = state::lock();
    if state.kernels.len() >= MOST_KERNELS {
        state.kernels.clear();
    }
    state.kernels.insert(kernel, index);
    state.note(KERNEL, |record| {
        record
            .word(Key::Kernel, kernel)
            .word(Key::Program, program)
            .bytes(Key::Name, name)
    });
    index
}

pub(crate) unsafe fn clEnqueueNDRangeKernel(
    queue: W,
    kernel: W,
    dimensions: U,
    offset: W,
    global: W,
    own_local: W,
    waits: U,
    wait_list: W,
    event_ret: W,
) -> Status {
    let (enqueue, index) = (
        Enqueue {
            queue,
            waits,
            wait_list,
            event_ret,
        },
        introduce(kernel),
    );
    let shot = capture::before(queue, kernel);
    let with = |local: W| {
        enqueue.run(|event| {
            real::clEnqueueNDRangeKernel(
                queue, kernel, dimensions, offset, global, local, waits, wait_list, event,
            )
        })
    };
    let (count, mut wanted) = (dimensions as usize, [1; 3]);
    let (mut local, mut refused, mut outcome) = (own_local, 0, None);
    if let Some((_, size)) = index.map(|index| &SETTINGS.local_sizes[index]) {
        wanted
            .iter_mut()
            .zip(size)
            .for_each(|(wanted, size)| *wanted = *size);
        let pointer = if size.is_empty() {
            0
        } else {
            wanted.as_ptr() as W
        };
        match (count <= 3 && size.iter().skip(count).all(|size| *size == 1)).then(|| with(pointer))
        {
            Some(taken) if taken.0.status == 0 => (local, outcome) = (pointer, Some(taken)),
            // The program goes on with its own size, and armbench fails the run.
            other => refused = other.map_or(INVALID_WORK_GROUP_SIZE, |(span, _)| span.status),
        }
    }
    let outcome = outcome.unwrap_or_else(|| with(own_local));
    if let Some(shot) = shot {
        shot.after(
            (outcome.0.status == 0)
                .then(|| [global, local, offset].map(|sizes| query::list(sizes, count))),
        );
    }
    enqueue.log("clEnqueueNDRangeKernel", outcome, false, |record| {
        record.word(Key::Kernel, kernel);
        for (key, sizes) in [(Key::Gwo, offset), (Key::Gws, global), (Key::Lws, local)] {
            if sizes != 0 {
                record.words(key, query::list(sizes, count));
            }
        }
        match index {
            Some(index) if refused != 0 => record
                .word(Key::Override, index)
                .status(Key::Refused, refused),
            Some(index) => record
                .word(Key::Override, index)
                .words(Key::OwnLws, query::list(own_local, count)),
            None => record,
        }
    });
    outcome.0.status
}

pub(crate) unsafe fn clEnqueueTask(
    queue: W,
    kernel: W,
    waits: U,
    wait_list: W,
    event_ret: W,
) -> Status {
    introduce(kernel);
    let enqueue = Enqueue {
        queue,
        waits,
        wait_list,
        event_ret,
    };
    let shot = capture::before(queue, kernel);
    let outcome = enqueue.run(|event| real::clEnqueueTask(queue, kernel, waits, wait_list, event));
    if let Some(shot) = shot {
        shot.after((outcome.0.status == 0).then_some([&[1], &[1], &[]]));
    }
    enqueue.log("clEnqueueTask", outcome, false, |record| {
        record
            .word(Key::Kernel, kernel)
            .words(Key::Gws, &[1])
            .words(Key::Lws, &[1])
    });
    outcome.0.status
}

static ENQUEUE_COMMAND_BUFFER: AtomicUsize = AtomicUsize::new(0);

/// The kernels in a command buffer have no events, so all that can be said is that there was one.
unsafe extern "C" fn enqueue_command_buffer(
    count: U,
    queues: W,
    buffer: W,
    waits: U,
    list: W,
    event: W,
) -> Status {
    let real: unsafe extern "C" fn(U, W, W, U, W, W) -> Status =
        std::mem::transmute(ENQUEUE_COMMAND_BUFFER.load(Ordering::Acquire));
    let span = state::timed(|| real(count, queues, buffer, waits, list, event));
    state::lock().call("clEnqueueCommandBufferKHR", span, |record| record);
    span.status
}

unsafe fn watched(name: W, address: Address) -> Address {
    let is_first = || {
        let earlier = ENQUEUE_COMMAND_BUFFER.compare_exchange(
            0,
            address,
            Ordering::AcqRel,
            Ordering::Acquire,
        );
        earlier.is_ok() || earlier == Err(address)
    };
    let is_watched =
        address != 0 && query::string(name) == b"clEnqueueCommandBufferKHR" && is_first();
    if is_watched {
        enqueue_command_buffer as *const () as Address
    } else {
        address
    }
}

pub(crate) unsafe fn clGetExtensionFunctionAddress(name: W) -> Address {
    watched(name, real::clGetExtensionFunctionAddress(name))
}

pub(crate) unsafe fn clGetExtensionFunctionAddressForPlatform(platform: W, name: W) -> Address {
    watched(
        name,
        real::clGetExtensionFunctionAddressForPlatform(platform, name),
    )
}
