//! OpenCL's types.
#![allow(non_camel_case_types, reason = "the names are OpenCL's")]

use std::ffi::c_void;

pub(crate) type size_t = usize;
pub(crate) type cl_int = i32;
pub(crate) type cl_uint = u32;
pub(crate) type cl_ulong = u64;

// Enumerations.
pub(crate) type cl_addressing_mode = cl_uint;
pub(crate) type cl_bool = cl_uint;
pub(crate) type cl_buffer_create_type = cl_uint;
pub(crate) type cl_channel_order = cl_uint;
pub(crate) type cl_channel_type = cl_uint;
pub(crate) type cl_filter_mode = cl_uint;
pub(crate) type cl_kernel_arg_address_qualifier = cl_uint;
pub(crate) type cl_mem_object_type = cl_uint;

// What each `clGet*Info` can be asked, and `clSetKernelExecInfo` can be told.
pub(crate) type cl_command_queue_info = cl_uint;
pub(crate) type cl_context_info = cl_uint;
pub(crate) type cl_device_info = cl_uint;
pub(crate) type cl_event_info = cl_uint;
pub(crate) type cl_image_info = cl_uint;
pub(crate) type cl_kernel_arg_info = cl_uint;
pub(crate) type cl_kernel_exec_info = cl_uint;
pub(crate) type cl_kernel_info = cl_uint;
pub(crate) type cl_kernel_sub_group_info = cl_uint;
pub(crate) type cl_kernel_work_group_info = cl_uint;
pub(crate) type cl_layer_info = cl_uint;
pub(crate) type cl_mem_info = cl_uint;
pub(crate) type cl_pipe_info = cl_uint;
pub(crate) type cl_platform_info = cl_uint;
pub(crate) type cl_profiling_info = cl_uint;
pub(crate) type cl_program_build_info = cl_uint;
pub(crate) type cl_program_info = cl_uint;
pub(crate) type cl_sampler_info = cl_uint;

// Sets of flags. They have 64 bits on a 32-bit system too.
pub(crate) type cl_command_queue_properties = cl_ulong;
pub(crate) type cl_device_type = cl_ulong;
pub(crate) type cl_map_flags = cl_ulong;
pub(crate) type cl_mem_flags = cl_ulong;
pub(crate) type cl_mem_migration_flags = cl_ulong;
pub(crate) type cl_svm_mem_flags = cl_ulong;

// The elements of property lists.
pub(crate) type cl_context_properties = isize;
pub(crate) type cl_device_partition_property = isize;
pub(crate) type cl_device_partition_property_ext = cl_ulong;
pub(crate) type cl_mem_properties = cl_ulong;
pub(crate) type cl_pipe_properties = isize;
pub(crate) type cl_queue_properties = cl_ulong;
pub(crate) type cl_sampler_properties = cl_ulong;

// Sharing with OpenGL and EGL, and layers.
pub(crate) type cl_GLenum = u32;
pub(crate) type cl_GLint = i32;
pub(crate) type cl_GLsync = *mut c_void;
pub(crate) type cl_GLuint = u32;
pub(crate) type cl_gl_context_info = cl_uint;
pub(crate) type cl_gl_object_type = cl_uint;
pub(crate) type cl_gl_texture_info = cl_uint;
pub(crate) type cl_egl_image_properties_khr = isize;
pub(crate) type CLeglDisplayKHR = *mut c_void;
pub(crate) type CLeglImageKHR = *mut c_void;
pub(crate) type CLeglSyncKHR = *mut c_void;
pub(crate) type cl_layer_api_version = cl_uint;

/// A function pointer that is only passed on, so its signature does not matter.
pub(crate) type Callback = *const c_void;

/// What `clSetEventCallback` registers.
pub(crate) type EventCallback =
    unsafe extern "C" fn(event: cl_event, event_command_status: cl_int, user_data: *mut c_void);

/// The length of the ICD dispatch table of OpenCL 3.0.
pub(crate) const DISPATCH_SLOTS: usize = 149;

/// The address of each function, by its slot, or 0 for a function that is missing.
pub(crate) type cl_icd_dispatch = [usize; DISPATCH_SLOTS];

/// The name of an object of the driver's. The default is the null handle.
pub(crate) trait Handle: Copy + Default {
    fn address(self) -> usize;

    fn is_null(self) -> bool {
        self.address() == 0
    }
}

macro_rules! handles {
    ($($name:ident),*) => {$(
        /// A pointer in C. Nothing here follows it, so it is an integer, which threads can share.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
        #[repr(transparent)]
        pub(crate) struct $name(pub usize);

        impl Handle for $name {
            fn address(self) -> usize {
                self.0
            }
        }

        impl From<$name> for usize {
            fn from(handle: $name) -> Self {
                handle.0
            }
        }
    )*};
}

handles!(
    cl_platform_id,
    cl_device_id,
    cl_context,
    cl_command_queue,
    cl_command_buffer_khr,
    cl_mem,
    cl_sampler,
    cl_program,
    cl_kernel,
    cl_event
);

/// The layout of an image's pixels.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct cl_image_format {
    pub image_channel_order: cl_channel_order,
    pub image_channel_data_type: cl_channel_type,
}

/// The type and the sizes of an image.
#[derive(Default)]
#[repr(C)]
pub(crate) struct cl_image_desc {
    pub image_type: cl_mem_object_type,
    pub image_width: size_t,
    pub image_height: size_t,
    pub image_depth: size_t,
    pub image_array_size: size_t,
    pub image_row_pitch: size_t,
    pub image_slice_pitch: size_t,
    pub num_mip_levels: cl_uint,
    pub num_samples: cl_uint,
    pub buffer: cl_mem,
}

/// The part of a buffer that a sub-buffer shows, in bytes.
#[repr(C)]
pub(crate) struct cl_buffer_region {
    pub origin: size_t,
    pub size: size_t,
}
