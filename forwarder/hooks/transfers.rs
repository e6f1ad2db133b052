//! Reads, writes, copies, fills and maps.

use crate::api::{
    CL_IMAGE_ELEMENT_SIZE, CL_SUCCESS, cl_bool, cl_command_queue, cl_event, cl_int, cl_map_flags,
    cl_mem, cl_uint, size_t,
};
use crate::enqueue::{Command, Enqueue};
use crate::info::Object;
use crate::settings::SETTINGS;
use crate::wire::{Key, RecordWriter};
use crate::{pointers, real};
use std::ffi::c_void;

/// What the log says of a transfer.
#[derive(Default)]
struct Transfer {
    bytes: size_t,
    blocking: cl_bool,
    /// Of a copy's two objects, the destination.
    memory: Option<cl_mem>,
    offset: Option<size_t>,
    host: Option<*const c_void>,
}

/// Defines hooks that log a transfer. An entry lists the parameters between `command_queue` and
/// the wait list, and then makes the [`Transfer`], which happens only if the driver accepted them.
macro_rules! transfer_hooks {
    ($($name:ident($($parameter:ident: $type:ty),*) => $transfer:expr;)*) => {$(
        /// # Safety
        /// As for the OpenCL function.
        pub(crate) unsafe fn $name(
            command_queue: cl_command_queue,
            $($parameter: $type,)*
            num_events_in_wait_list: cl_uint,
            event_wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int {
            let enqueue = Enqueue { command_queue, num_events_in_wait_list, event_wait_list, event };
            // SAFETY: the arguments are the program's.
            let command = unsafe {
                enqueue.run(|event| {
                    real::$name(
                        command_queue, $($parameter,)* num_events_in_wait_list, event_wait_list, event,
                    )
                })
            };
            if command.span.succeeded() {
                // SAFETY: the driver has accepted the arguments, and the command is `enqueue`'s.
                unsafe { $transfer.log(stringify!($name), &enqueue, command) };
            }
            command.span.status
        }
    )*};
}

transfer_hooks! {
    clEnqueueReadBuffer(
        buffer: cl_mem, blocking_read: cl_bool, offset: size_t, size: size_t, ptr: *mut c_void
    ) => Transfer::of_bytes(size).blocking(blocking_read).memory(buffer).offset(offset).host(ptr);

    clEnqueueWriteBuffer(
        buffer: cl_mem, blocking_write: cl_bool, offset: size_t, size: size_t, ptr: *const c_void
    ) => Transfer::of_bytes(size).blocking(blocking_write).memory(buffer).offset(offset).host(ptr);

    clEnqueueCopyBuffer(
        src_buffer: cl_mem, dst_buffer: cl_mem, src_offset: size_t, dst_offset: size_t, size: size_t
    ) => Transfer::of_bytes(size).memory(dst_buffer);

    clEnqueueFillBuffer(
        buffer: cl_mem, pattern: *const c_void, pattern_size: size_t, offset: size_t, size: size_t
    ) => Transfer::of_bytes(size).memory(buffer);

    clEnqueueReadBufferRect(
        buffer: cl_mem, blocking_read: cl_bool, buffer_origin: *const size_t,
        host_origin: *const size_t, region: *const size_t, buffer_row_pitch: size_t,
        buffer_slice_pitch: size_t, host_row_pitch: size_t, host_slice_pitch: size_t,
        ptr: *mut c_void
    ) => Transfer::of_region(region).blocking(blocking_read).memory(buffer);

    clEnqueueWriteBufferRect(
        buffer: cl_mem, blocking_write: cl_bool, buffer_origin: *const size_t,
        host_origin: *const size_t, region: *const size_t, buffer_row_pitch: size_t,
        buffer_slice_pitch: size_t, host_row_pitch: size_t, host_slice_pitch: size_t,
        ptr: *const c_void
    ) => Transfer::of_region(region).blocking(blocking_write).memory(buffer);

    clEnqueueCopyBufferRect(
        src_buffer: cl_mem, dst_buffer: cl_mem, src_origin: *const size_t,
        dst_origin: *const size_t, region: *const size_t, src_row_pitch: size_t,
        src_slice_pitch: size_t, dst_row_pitch: size_t, dst_slice_pitch: size_t
    ) => Transfer::of_region(region).memory(dst_buffer);

    clEnqueueReadImage(
        image: cl_mem, blocking_read: cl_bool, origin: *const size_t, region: *const size_t,
        row_pitch: size_t, slice_pitch: size_t, ptr: *mut c_void
    ) => Transfer::of_pixels(image, region).blocking(blocking_read).memory(image);

    clEnqueueWriteImage(
        image: cl_mem, blocking_write: cl_bool, origin: *const size_t, region: *const size_t,
        input_row_pitch: size_t, input_slice_pitch: size_t, ptr: *const c_void
    ) => Transfer::of_pixels(image, region).blocking(blocking_write).memory(image);

    clEnqueueCopyImage(
        src_image: cl_mem, dst_image: cl_mem, src_origin: *const size_t,
        dst_origin: *const size_t, region: *const size_t
    ) => Transfer::of_pixels(src_image, region).memory(dst_image);

    clEnqueueFillImage(
        image: cl_mem, fill_color: *const c_void, origin: *const size_t, region: *const size_t
    ) => Transfer::of_pixels(image, region).memory(image);

    clEnqueueCopyImageToBuffer(
        src_image: cl_mem, dst_buffer: cl_mem, src_origin: *const size_t, region: *const size_t,
        dst_offset: size_t
    ) => Transfer::of_pixels(src_image, region).memory(dst_buffer);

    clEnqueueCopyBufferToImage(
        src_buffer: cl_mem, dst_image: cl_mem, src_offset: size_t, dst_origin: *const size_t,
        region: *const size_t
    ) => Transfer::of_pixels(dst_image, region).memory(dst_image);

    clEnqueueSVMMemcpy(
        blocking_copy: cl_bool, dst_ptr: *mut c_void, src_ptr: *const c_void, size: size_t
    ) => Transfer::of_bytes(size).blocking(blocking_copy);

    clEnqueueSVMMemFill(
        svm_ptr: *mut c_void, pattern: *const c_void, pattern_size: size_t, size: size_t
    ) => Transfer::of_bytes(size);

    clEnqueueSVMMap(
        blocking_map: cl_bool, flags: cl_map_flags, svm_ptr: *mut c_void, size: size_t
    ) => Transfer::of_bytes(size).blocking(blocking_map).host(svm_ptr);

    clEnqueueSVMUnmap(svm_ptr: *mut c_void) => Transfer::of_bytes(0).host(svm_ptr);

    clEnqueueUnmapMemObject(
        memobj: cl_mem, mapped_ptr: *mut c_void
    ) => Transfer::of_bytes(0).memory(memobj).host(mapped_ptr);
}

/// As [`transfer_hooks`], for the functions that return a pointer and report through `errcode_ret`.
macro_rules! map_hooks {
    ($($name:ident($($parameter:ident: $type:ty),*) => $transfer:expr;)*) => {$(
        /// # Safety
        /// As for the OpenCL function.
        pub(crate) unsafe fn $name(
            command_queue: cl_command_queue,
            $($parameter: $type,)*
            num_events_in_wait_list: cl_uint,
            event_wait_list: *const cl_event,
            event: *mut cl_event,
            errcode_ret: *mut cl_int,
        ) -> *mut c_void {
            let enqueue = Enqueue { command_queue, num_events_in_wait_list, event_wait_list, event };
            let mut mapped_ptr = std::ptr::null_mut();
            // SAFETY: the arguments are the program's, but for a status of our own.
            let command = unsafe {
                enqueue.run(|event| {
                    let mut status = CL_SUCCESS;
                    mapped_ptr = real::$name(
                        command_queue, $($parameter,)* num_events_in_wait_list, event_wait_list, event,
                        &raw mut status,
                    );
                    status
                })
            };
            // SAFETY: it is null or may be written.
            unsafe { pointers::write_output(errcode_ret, command.span.status) };
            if command.span.succeeded() {
                // SAFETY: the driver has accepted the arguments, and the command is `enqueue`'s.
                unsafe { $transfer.host(mapped_ptr).log(stringify!($name), &enqueue, command) };
            }
            mapped_ptr
        }
    )*};
}

map_hooks! {
    clEnqueueMapBuffer(
        buffer: cl_mem, blocking_map: cl_bool, map_flags: cl_map_flags, offset: size_t, size: size_t
    ) => Transfer::of_bytes(size).blocking(blocking_map).memory(buffer);

    clEnqueueMapImage(
        image: cl_mem, blocking_map: cl_bool, map_flags: cl_map_flags, origin: *const size_t,
        region: *const size_t, image_row_pitch: *mut size_t, image_slice_pitch: *mut size_t
    ) => Transfer::of_pixels(image, region).blocking(blocking_map).memory(image);
}

impl Transfer {
    fn of_bytes(bytes: size_t) -> Self {
        Self {
            bytes,
            ..Self::default()
        }
    }

    /// # Safety
    /// `region` is null or has three sizes.
    unsafe fn of_region(region: *const size_t) -> Self {
        // SAFETY: the caller vouches for it.
        let sides = unsafe { pointers::slice(region, 3) };
        Self::of_bytes(sides.iter().copied().fold(1, size_t::saturating_mul))
    }

    /// # Safety
    /// `image` is alive, and `region` is null or has three sizes.
    unsafe fn of_pixels(image: cl_mem, region: *const size_t) -> Self {
        // SAFETY: the caller vouches for the region.
        let pixels = unsafe { Self::of_region(region) }.bytes;
        // SAFETY: the caller vouches for the image.
        let pixel_size = unsafe { Object::new(image) }.image_info(CL_IMAGE_ELEMENT_SIZE);
        Self::of_bytes(pixels.saturating_mul(pixel_size.unwrap_or(0)))
    }

    fn blocking(mut self, blocking: cl_bool) -> Self {
        self.blocking = blocking;
        self
    }

    fn memory(mut self, memory: cl_mem) -> Self {
        self.memory = Some(memory);
        self
    }

    fn offset(mut self, offset: size_t) -> Self {
        self.offset = Some(offset);
        self
    }

    fn host(mut self, host: *const c_void) -> Self {
        self.host = Some(host);
        self
    }

    /// # Safety
    /// As for [`Enqueue::log`].
    unsafe fn log(&self, function: &str, enqueue: &Enqueue, command: Command) {
        let fields = |record: &mut RecordWriter| self.write(record);
        // SAFETY: the caller keeps that function's contract.
        unsafe { enqueue.log(function, command, self.blocking, fields) };
    }

    fn write(&self, record: &mut RecordWriter) {
        record.number(Key::Blocking, self.blocking);
        record.size(Key::Size, self.bytes);
        if let Some(memory) = self.memory {
            record.handle(Key::Buffer, memory);
        }
        if let Some(offset) = self.offset {
            record.size(Key::Offset, offset);
        }
        if SETTINGS.details
            && let Some(host) = self.host
        {
            record.pointer(Key::Ptr, host);
        }
    }
}
