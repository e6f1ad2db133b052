//! Kernels being enqueued, and their local sizes being overridden.

use crate::api::{
    CL_FALSE, CL_INVALID_WORK_GROUP_SIZE, CL_KERNEL_FUNCTION_NAME, CL_KERNEL_PROGRAM,
    cl_command_queue, cl_event, cl_int, cl_kernel, cl_program, cl_uint, size_t,
};
use crate::capture::{Capture, NdRange};
use crate::enqueue::{Command, Enqueue};
use crate::info::Object;
use crate::settings::SETTINGS;
use crate::wire::{Key, RecordWriter, note};
use crate::{pointers, real, state};

/// Once this many kernels have been named, all are forgotten, so that memory stays flat. Each is
/// then named again at its next dispatch.
const MAX_NAMED_KERNELS: usize = 4096;

/// The sizes of a dispatch, as `clEnqueueNDRangeKernel` takes them.
#[derive(Clone, Copy)]
struct WorkSizes {
    work_dim: usize,
    offset: *const size_t,
    global: *const size_t,
    local: *const size_t,
}

/// A dispatch that went to the driver.
struct Dispatch {
    command: Command,
    /// The sizes that the driver was given, with any override.
    sizes: WorkSizes,
    overriding: Overriding,
}

/// What became of the local size that armbench has for a kernel. `index` is its place in the
/// settings.
enum Overriding {
    NotAsked,
    Used {
        index: usize,
        own_local: *const size_t,
    },
    /// The program goes on with its own size, and armbench fails the run.
    Refused {
        index: usize,
        status: cl_int,
    },
}

/// Uses armbench's local size for the kernel, if there is one and the driver takes it.
///
/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clEnqueueNDRangeKernel(
    command_queue: cl_command_queue,
    kernel: cl_kernel,
    work_dim: cl_uint,
    global_work_offset: *const size_t,
    global_work_size: *const size_t,
    local_work_size: *const size_t,
    num_events_in_wait_list: cl_uint,
    event_wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    let enqueue = Enqueue {
        command_queue,
        num_events_in_wait_list,
        event_wait_list,
        event,
    };
    let own_sizes = WorkSizes {
        work_dim: work_dim as usize,
        offset: global_work_offset,
        global: global_work_size,
        local: local_work_size,
    };
    // SAFETY: the arguments are the program's, but for `local`, which is null or has `work_dim`
    // sizes.
    let enqueue_with = |local| unsafe {
        enqueue.run(|event| {
            real::clEnqueueNDRangeKernel(
                command_queue,
                kernel,
                work_dim,
                global_work_offset,
                global_work_size,
                local,
                num_events_in_wait_list,
                event_wait_list,
                event,
            )
        })
    };

    // SAFETY: the program is giving this handle to the driver.
    let override_index = name_in_log(unsafe { Object::new(kernel) });
    // SAFETY: the program is giving these handles to the driver.
    let capture = unsafe { Capture::begin(Object::new(command_queue), Object::new(kernel)) };
    let dispatch = Dispatch::send(own_sizes, override_index, enqueue_with);
    // SAFETY: this is the dispatch of `enqueue`, and the program's call has not returned.
    unsafe { dispatch.conclude("clEnqueueNDRangeKernel", &enqueue, kernel, capture) }
}

/// A task is a dispatch of one work-item.
///
/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clEnqueueTask(
    command_queue: cl_command_queue,
    kernel: cl_kernel,
    num_events_in_wait_list: cl_uint,
    event_wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    let enqueue = Enqueue {
        command_queue,
        num_events_in_wait_list,
        event_wait_list,
        event,
    };
    // SAFETY: the program is giving this handle to the driver.
    name_in_log(unsafe { Object::new(kernel) });
    // SAFETY: the program is giving these handles to the driver.
    let capture = unsafe { Capture::begin(Object::new(command_queue), Object::new(kernel)) };
    // SAFETY: the arguments are the program's.
    let command = unsafe {
        enqueue.run(|event| {
            real::clEnqueueTask(
                command_queue,
                kernel,
                num_events_in_wait_list,
                event_wait_list,
                event,
            )
        })
    };

    let dispatch = Dispatch {
        command,
        sizes: WorkSizes::ONE_WORK_ITEM,
        overriding: Overriding::NotAsked,
    };
    // SAFETY: this is the dispatch of `enqueue`, and its sizes are constants.
    unsafe { dispatch.conclude("clEnqueueTask", &enqueue, kernel, capture) }
}

/// Logs the kernel's name if that has not happened. Returns the index of the local size that
/// overrides its own.
#[inline]
fn name_in_log(kernel: Object<cl_kernel>) -> Option<usize> {
    if let Some(&override_index) = state::lock().named_kernels.get(&kernel.handle()) {
        return override_index;
    }
    name_new_kernel(kernel)
}

/// As [`name_in_log`], for a kernel that the log has not named.
#[cold]
fn name_new_kernel(kernel: Object<cl_kernel>) -> Option<usize> {
    let program: cl_program = kernel.info(CL_KERNEL_PROGRAM)?;
    let name = kernel.text(CL_KERNEL_FUNCTION_NAME);
    let override_index = SETTINGS.local_size_for(&name);

    let mut state = state::lock();
    if state.named_kernels.len() >= MAX_NAMED_KERNELS {
        state.named_kernels.clear();
    }
    state.named_kernels.insert(kernel.handle(), override_index);
    state.log_record(note::KERNEL, |record| {
        record.handle(Key::Kernel, kernel.handle());
        record.handle(Key::Program, program);
        record.bytes(Key::Name, name);
    });
    override_index
}

impl Dispatch {
    /// Tries the overriding local size, if there is one, and then the program's.
    #[inline]
    fn send(
        own_sizes: WorkSizes,
        override_index: Option<usize>,
        enqueue_with: impl Fn(*const size_t) -> Command,
    ) -> Self {
        let with_own_sizes = |overriding| Self {
            command: enqueue_with(own_sizes.local),
            sizes: own_sizes,
            overriding,
        };
        let Some(index) = override_index else {
            return with_own_sizes(Overriding::NotAsked);
        };

        let local_size = &SETTINGS.local_sizes[index];
        if !local_size.fits(own_sizes.work_dim) {
            let status = CL_INVALID_WORK_GROUP_SIZE;
            return with_own_sizes(Overriding::Refused { index, status });
        }
        let local = local_size.as_ptr();
        let command = enqueue_with(local);
        if !command.span.succeeded() {
            let status = command.span.status;
            return with_own_sizes(Overriding::Refused { index, status });
        }

        let own_local = own_sizes.local;
        Self {
            command,
            sizes: WorkSizes { local, ..own_sizes },
            overriding: Overriding::Used { index, own_local },
        }
    }

    /// Ends the capture, logs the dispatch, and returns the status for the program.
    ///
    /// # Safety
    /// The command came from `enqueue`, and the arrays of sizes that it was given still exist.
    #[inline]
    unsafe fn conclude(
        self,
        function: &str,
        enqueue: &Enqueue,
        kernel: cl_kernel,
        capture: Option<Box<Capture>>,
    ) -> cl_int {
        let span = self.command.span;
        if !span.succeeded() {
            if let Some(capture) = capture {
                capture.abandon();
            }
            return span.status;
        }

        // SAFETY: the driver has accepted the sizes.
        let range = unsafe { self.sizes.read() };
        if let Some(capture) = capture {
            capture.finish(&range);
        }
        let fields = |record: &mut RecordWriter| {
            record.handle(Key::Kernel, kernel);
            self.write_sizes(&range, record);
            // SAFETY: the program's local size still exists.
            unsafe { self.write_overriding(record) };
        };
        // SAFETY: the command came from `enqueue`, and this takes `self`, so it is logged once.
        unsafe { enqueue.log(function, self.command, CL_FALSE, fields) };
        span.status
    }

    /// Writes the sizes that were given.
    #[inline]
    fn write_sizes(&self, range: &NdRange, record: &mut RecordWriter) {
        if !self.sizes.offset.is_null() {
            record.list(Key::Gwo, range.offset);
        }
        if !self.sizes.global.is_null() {
            record.list(Key::Gws, range.global);
        }
        if !self.sizes.local.is_null() {
            record.list(Key::Lws, range.local);
        }
    }

    /// # Safety
    /// The program's own local size still exists.
    #[inline]
    unsafe fn write_overriding(&self, record: &mut RecordWriter) {
        match self.overriding {
            Overriding::NotAsked => {}
            Overriding::Used { index, own_local } => {
                // SAFETY: it is null or has `work_dim` sizes, which the driver would have read too.
                let own_local = unsafe { pointers::slice(own_local, self.sizes.work_dim) };
                record.size(Key::Override, index);
                record.list(Key::OwnLws, own_local);
            }
            Overriding::Refused { index, status } => {
                record.size(Key::Override, index);
                record.status(Key::Refused, status);
            }
        }
    }
}

impl WorkSizes {
    const ONE_WORK_ITEM: Self = Self {
        work_dim: 1,
        offset: std::ptr::null(),
        global: &1,
        local: &1,
    };

    /// # Safety
    /// Each pointer is null or has `work_dim` sizes, for as long as the result is used.
    #[inline]
    unsafe fn read<'a>(self) -> NdRange<'a> {
        // SAFETY: the caller vouches for all three.
        unsafe {
            NdRange {
                global: pointers::slice(self.global, self.work_dim),
                local: pointers::slice(self.local, self.work_dim),
                offset: pointers::slice(self.offset, self.work_dim),
            }
        }
    }
}
