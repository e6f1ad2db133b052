//! Buffers, images and shared virtual memory being made.

use crate::api::{
    CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_MEM_SIZE, CL_MEM_TYPE,
    CL_SUCCESS, Handle, cl_buffer_create_type, cl_context, cl_image_desc, cl_image_format, cl_int,
    cl_mem, cl_mem_flags, cl_mem_object_type, cl_mem_properties, cl_svm_mem_flags, cl_uint, size_t,
};
use crate::info::Object;
use crate::settings::SETTINGS;
use crate::span::{self, Creation};
use crate::wire::Key;
use crate::{real, state};
use std::ffi::c_void;

/// The parameters that the functions which make buffers and images share.
struct Allocation {
    context: cl_context,
    flags: cl_mem_flags,
    /// `None` for an image, whose size only the driver knows.
    size: Option<size_t>,
    host_ptr: *mut c_void,
    errcode_ret: *mut cl_int,
}

/// What the driver says of a memory object.
#[derive(Default)]
struct Description {
    memory_type: Option<cl_mem_object_type>,
    size: Option<size_t>,
    /// The object that it is a view of, or null.
    parent: cl_mem,
}

/// Defines hooks that log an allocation. An entry lists the parameters between `context` and
/// `host_ptr`, and then says which of them are the flags and the size.
macro_rules! allocation_hooks {
    ($($name:ident($($parameter:ident: $type:ty),*) => $flags:ident, $size:expr;)*) => {$(
        /// # Safety
        /// As for the OpenCL function.
        pub(crate) unsafe fn $name(
            context: cl_context,
            $($parameter: $type,)*
            host_ptr: *mut c_void,
            errcode_ret: *mut cl_int,
        ) -> cl_mem {
            // SAFETY: the arguments are the program's.
            let creation = unsafe {
                span::timed_creation(errcode_ret, |errcode_ret| {
                    real::$name(context, $($parameter,)* host_ptr, errcode_ret)
                })
            };
            let allocation = Allocation { context, flags: $flags, size: $size, host_ptr, errcode_ret };
            // SAFETY: the program has not been given the object yet, so it cannot have released it.
            unsafe { allocation.log(stringify!($name), creation) };
            state::update_inventory(|inventory| inventory.add_memory(creation.object));
            creation.object
        }
    )*};
}

allocation_hooks! {
    clCreateBuffer(flags: cl_mem_flags, size: size_t) => flags, Some(size);

    clCreateBufferWithProperties(
        properties: *const cl_mem_properties, flags: cl_mem_flags, size: size_t
    ) => flags, Some(size);

    clCreateImage(
        flags: cl_mem_flags, image_format: *const cl_image_format, image_desc: *const cl_image_desc
    ) => flags, None;

    clCreateImageWithProperties(
        properties: *const cl_mem_properties, flags: cl_mem_flags,
        image_format: *const cl_image_format, image_desc: *const cl_image_desc
    ) => flags, None;

    clCreateImage2D(
        flags: cl_mem_flags, image_format: *const cl_image_format, image_width: size_t,
        image_height: size_t, image_row_pitch: size_t
    ) => flags, None;

    clCreateImage3D(
        flags: cl_mem_flags, image_format: *const cl_image_format, image_width: size_t,
        image_height: size_t, image_depth: size_t, image_row_pitch: size_t,
        image_slice_pitch: size_t
    ) => flags, None;
}

impl Allocation {
    /// # Safety
    /// The created object is null or alive.
    unsafe fn log(&self, function: &str, creation: Creation<cl_mem>) {
        // SAFETY: the caller vouches for the handle.
        let description = self.describe(unsafe { Object::new(creation.object) });
        state::lock().log_call(function, creation.span, |record| {
            if SETTINGS.details {
                record.handle(Key::Context, self.context);
                record.pointer(Key::HostPtr, self.host_ptr);
                record.pointer(Key::ErrcodeRet, self.errcode_ret);
            }
            if !description.parent.is_null() {
                record.handle(Key::Over, description.parent);
            }
            if let Some(memory_type) = description.memory_type {
                record.number(Key::MemoryType, memory_type);
            }
            record.number(Key::Flags, self.flags);
            record.size(Key::Size, description.size.unwrap_or(0));
            record.handle(Key::Buffer, creation.object);
        });
    }

    fn describe(&self, memory: Object<cl_mem>) -> Description {
        if memory.handle().is_null() {
            return Description {
                size: self.size,
                ..Description::default()
            };
        }
        Description {
            memory_type: memory.info(CL_MEM_TYPE),
            size: self.size.or_else(|| memory.info(CL_MEM_SIZE)),
            parent: memory.info(CL_MEM_ASSOCIATED_MEMOBJECT).unwrap_or_default(),
        }
    }
}

/// A sub-buffer allocates nothing, so only a capture needs to know of it.
///
/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clCreateSubBuffer(
    buffer: cl_mem,
    flags: cl_mem_flags,
    buffer_create_type: cl_buffer_create_type,
    buffer_create_info: *const c_void,
    errcode_ret: *mut cl_int,
) -> cl_mem {
    // SAFETY: the arguments are the program's.
    let sub_buffer = unsafe {
        real::clCreateSubBuffer(
            buffer,
            flags,
            buffer_create_type,
            buffer_create_info,
            errcode_ret,
        )
    };
    state::update_inventory(|inventory| inventory.add_memory(sub_buffer));
    sub_buffer
}

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clSVMAlloc(
    context: cl_context,
    flags: cl_svm_mem_flags,
    size: size_t,
    alignment: cl_uint,
) -> *mut c_void {
    let mut pointer = std::ptr::null_mut();
    let span = span::timed(|| {
        // SAFETY: the arguments are the program's.
        pointer = unsafe { real::clSVMAlloc(context, flags, size, alignment) };
        // The function has no status of its own.
        if pointer.is_null() {
            CL_MEM_OBJECT_ALLOCATION_FAILURE
        } else {
            CL_SUCCESS
        }
    });

    state::update_inventory(|inventory| inventory.add_svm(pointer as usize, size));
    state::lock().log_call("clSVMAlloc", span, |record| {
        record.number(Key::Flags, flags);
        record.size(Key::Size, size);
        record.pointer(Key::Ptr, pointer);
    });
    pointer
}
