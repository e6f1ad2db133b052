//! Asks the driver about its objects, through the `clGet*Info` functions.

use crate::api::{
    CL_PROGRAM_BUILD_OPTIONS, CL_SUCCESS, Handle, cl_command_queue, cl_device_id, cl_event,
    cl_image_format, cl_image_info, cl_int, cl_kernel, cl_mem, cl_platform_id, cl_profiling_info,
    cl_program, cl_sampler, cl_uint, cl_ulong, size_t,
};
use crate::real;
use std::ffi::c_void;
use std::ptr;

/// The signature that most of those functions share.
type GetInfo<H> = unsafe fn(H, cl_uint, size_t, *mut c_void, *mut size_t) -> cl_int;

/// A kind of handle, with the function that answers for it.
pub(crate) trait HasInfo: Handle {
    const GET_INFO: GetInfo<Self>;
}

macro_rules! has_info {
    ($($handle:ty: $function:ident,)*) => {$(
        impl HasInfo for $handle {
            const GET_INFO: GetInfo<Self> = real::$function;
        }
    )*};
}

has_info! {
    cl_platform_id: clGetPlatformInfo,
    cl_device_id: clGetDeviceInfo,
    cl_command_queue: clGetCommandQueueInfo,
    cl_mem: clGetMemObjectInfo,
    cl_sampler: clGetSamplerInfo,
    cl_program: clGetProgramInfo,
    cl_kernel: clGetKernelInfo,
    cl_event: clGetEventInfo,
}

/// A type that any bytes are a value of, so that the driver may write to it.
pub(crate) trait PlainData: Default {}

impl PlainData for cl_int {}
impl PlainData for cl_uint {}
impl PlainData for cl_ulong {}
impl PlainData for size_t {}
impl PlainData for cl_image_format {}
impl<H: Handle> PlainData for H {}

/// A handle that is safe to give to the driver.
#[derive(Clone, Copy)]
pub(crate) struct Object<H>(H);

impl<H: HasInfo> Object<H> {
    /// # Safety
    /// For as long as the result is used, `handle` is alive, or is one that the driver refuses
    /// without harm, as it does a null one.
    pub(crate) unsafe fn new(handle: H) -> Self {
        Self(handle)
    }

    pub(crate) fn handle(self) -> H {
        self.0
    }

    /// A property that has a fixed size, or `None` if the driver does not answer.
    #[inline]
    pub(crate) fn info<T: PlainData>(self, param_name: cl_uint) -> Option<T> {
        self.info_from(H::GET_INFO, param_name)
    }

    /// A property that is a text, without its NUL. It is empty if the driver does not answer.
    pub(crate) fn text(self, param_name: cl_uint) -> Vec<u8> {
        read_text(|size, value, size_ret| {
            // SAFETY: the handle is as `new` demands, and `read_text` gives a buffer of that size.
            unsafe { H::GET_INFO(self.0, param_name, size, value, size_ret) }
        })
    }

    #[inline]
    fn info_from<T: PlainData>(self, get_info: GetInfo<H>, param_name: cl_uint) -> Option<T> {
        let mut value = T::default();
        let param_value = (&raw mut value).cast();
        // SAFETY: the handle is as `new` demands, and `value` has the size that is stated.
        let status = unsafe {
            get_info(
                self.0,
                param_name,
                size_of::<T>(),
                param_value,
                ptr::null_mut(),
            )
        };
        (status == CL_SUCCESS).then_some(value)
    }
}

impl Object<cl_mem> {
    pub(crate) fn image_info<T: PlainData>(self, param_name: cl_image_info) -> Option<T> {
        self.info_from(real::clGetImageInfo, param_name)
    }
}

impl Object<cl_event> {
    #[inline]
    pub(crate) fn timestamp(self, param_name: cl_profiling_info) -> Option<cl_ulong> {
        self.info_from(real::clGetEventProfilingInfo, param_name)
    }
}

impl Object<cl_program> {
    pub(crate) fn build_options(self, device: Object<cl_device_id>) -> Vec<u8> {
        let param_name = CL_PROGRAM_BUILD_OPTIONS;
        read_text(|size, value, size_ret| {
            // SAFETY: both handles are as `new` demands, and `read_text` gives a buffer of that
            // size.
            unsafe {
                real::clGetProgramBuildInfo(self.0, device.0, param_name, size, value, size_ret)
            }
        })
    }
}

/// Asks for a text's size and then for the text, and returns it up to its NUL.
/// `get_info` takes the last three parameters of a `clGet*Info`.
fn read_text(get_info: impl Fn(size_t, *mut c_void, *mut size_t) -> cl_int) -> Vec<u8> {
    let mut size = 0;
    get_info(0, ptr::null_mut(), &raw mut size);
    let mut text = vec![0u8; size];
    get_info(size, text.as_mut_ptr().cast(), ptr::null_mut());

    let length = text.iter().position(|&byte| byte == 0).unwrap_or(size);
    text.truncate(length);
    text
}
