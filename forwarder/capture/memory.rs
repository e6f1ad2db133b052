//! What a memory object is, and what it holds.

use super::syntax;
use crate::api::{
    CL_IMAGE_ARRAY_SIZE, CL_IMAGE_BUFFER, CL_IMAGE_DEPTH, CL_IMAGE_ELEMENT_SIZE, CL_IMAGE_FORMAT,
    CL_IMAGE_HEIGHT, CL_IMAGE_ROW_PITCH, CL_IMAGE_WIDTH, CL_MEM_ASSOCIATED_MEMOBJECT,
    CL_MEM_CONTEXT, CL_MEM_OBJECT_BUFFER, CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D_ARRAY,
    CL_MEM_OFFSET, CL_MEM_READ_WRITE, CL_MEM_SIZE, CL_MEM_TYPE, CL_SUCCESS, CL_TRUE, Handle,
    cl_command_queue, cl_image_format, cl_image_info, cl_int, cl_mem, cl_mem_object_type, size_t,
};
use crate::formats::{CHANNEL_TYPES, IMAGE_KINDS, ORDERS};
use crate::info::Object;
use crate::inventory::SvmAllocation;
use crate::real;
use std::ffi::c_void;
use std::ptr::{null, null_mut};

/// Memory of its own. Sub-buffers and images over buffers are only views of a root.
#[derive(Clone, Copy)]
pub(super) enum Root {
    Object(Object<cl_mem>),
    Svm(SvmAllocation),
}

impl Root {
    /// The expression that makes this memory from the expression `data`.
    pub(super) fn expression(self, data: &str) -> Result<String, String> {
        match self {
            Self::Object(image) if !is_buffer(image) => image_expression(image, data, None),
            Self::Object(_) | Self::Svm(_) => Ok(format!("buffer({data})")),
        }
    }

    /// In bytes. An image's is that of its pixels, packed.
    pub(super) fn size(self) -> usize {
        match self {
            Self::Svm(allocation) => allocation.size,
            Self::Object(buffer) if is_buffer(buffer) => buffer.info(CL_MEM_SIZE).unwrap_or(0),
            Self::Object(image) => {
                let pixels: usize = region(image).iter().product();
                pixels * image_size(image, CL_IMAGE_ELEMENT_SIZE)
            }
        }
    }

    /// The bytes that it holds. They are read from the device, since a program can fill its memory
    /// through a pointer without any call that a hook would see.
    pub(super) fn read(self, queue: Object<cl_command_queue>) -> Result<Vec<u8>, String> {
        let size = self.size();
        let mut bytes = Vec::new();
        bytes
            .try_reserve_exact(size)
            .map_err(|_| "there is not enough memory to copy an argument")?;
        bytes.resize(size, 0);

        let status = match self {
            Self::Svm(allocation) => read_svm(queue, allocation, &mut bytes),
            Self::Object(object) => read_object(queue, object, &mut bytes),
        };
        if status != CL_SUCCESS {
            return Err(format!(
                "an argument could not be read (OpenCL error {status})"
            ));
        }
        Ok(bytes)
    }
}

/// The object that this one is a view of, such as a sub-buffer's buffer.
pub(super) fn parent(object: Object<cl_mem>) -> Option<Object<cl_mem>> {
    let mut parent: cl_mem = object.info(CL_MEM_ASSOCIATED_MEMOBJECT).unwrap_or_default();
    if parent.is_null() && !is_buffer(object) {
        parent = object.image_info(CL_IMAGE_BUFFER).unwrap_or_default();
    }
    if parent.is_null() || parent == object.handle() {
        return None;
    }
    // SAFETY: the driver keeps a view's parent alive for as long as the view.
    Some(unsafe { Object::new(parent) })
}

/// The expression that makes `view` from the memory called `parent`.
pub(super) fn view_expression(view: Object<cl_mem>, parent: &str) -> Result<String, String> {
    if is_buffer(view) {
        let offset: size_t = view.info(CL_MEM_OFFSET).unwrap_or(0);
        let size: size_t = view.info(CL_MEM_SIZE).unwrap_or(0);
        return Ok(format!("subbuffer({parent}, {offset}, {size})"));
    }
    image_expression(view, parent, Some(image_size(view, CL_IMAGE_ROW_PITCH)))
}

/// The expression that makes an image like `image`. `pixels` is the expression for its data, or
/// else for a buffer whose rows are `row_pitch` bytes apart.
fn image_expression(
    image: Object<cl_mem>,
    pixels: &str,
    row_pitch: Option<size_t>,
) -> Result<String, String> {
    let image_type = type_of(image);
    let &(function, _, size_count) = IMAGE_KINDS
        .iter()
        .find(|(_, listed_type, _)| *listed_type == image_type)
        .ok_or("an argument is a pipe, or of an unknown kind")?;
    let format: cl_image_format = image.image_info(CL_IMAGE_FORMAT).unwrap_or_default();

    let mut arguments = vec![
        pixels.to_string(),
        syntax::comma_separated(sizes(image, size_count)),
        syntax::word(ORDERS, format.image_channel_order),
        syntax::word(CHANNEL_TYPES, format.image_channel_data_type),
    ];
    if let Some(row_pitch) = row_pitch
        && size_count > 1
    {
        arguments.push(row_pitch.to_string());
    }
    Ok(format!("{function}({})", arguments.join(", ")))
}

/// The `count` sizes that an image of this type is made with.
fn sizes(image: Object<cl_mem>, count: usize) -> Vec<size_t> {
    let extent @ [.., layers] = extent(image);
    let mut sizes: Vec<size_t> = extent.into_iter().filter(|&size| size > 0).collect();
    // Some drivers give 1 and not 0 for a size that the type lacks.
    if matches!(
        type_of(image),
        CL_MEM_OBJECT_IMAGE1D_ARRAY | CL_MEM_OBJECT_IMAGE2D_ARRAY
    ) {
        sizes.truncate(count - 1);
        sizes.push(layers);
    }
    sizes.resize(count, 1);
    sizes
}

/// The `region` that covers a whole image.
fn region(image: Object<cl_mem>) -> [size_t; 3] {
    let [width, height, depth, layers] = extent(image).map(|size| size.max(1));
    if type_of(image) == CL_MEM_OBJECT_IMAGE1D_ARRAY {
        [width, layers, 1]
    } else {
        [width, height, depth.max(layers)]
    }
}

/// Width, height, depth and layers.
fn extent(image: Object<cl_mem>) -> [size_t; 4] {
    let param_names = [
        CL_IMAGE_WIDTH,
        CL_IMAGE_HEIGHT,
        CL_IMAGE_DEPTH,
        CL_IMAGE_ARRAY_SIZE,
    ];
    param_names.map(|param_name| image_size(image, param_name))
}

/// One of the image's sizes, or 0 if the driver does not answer.
fn image_size(image: Object<cl_mem>, param_name: cl_image_info) -> size_t {
    image.image_info(param_name).unwrap_or(0)
}

fn type_of(object: Object<cl_mem>) -> cl_mem_object_type {
    object.info(CL_MEM_TYPE).unwrap_or(CL_MEM_OBJECT_BUFFER)
}

fn is_buffer(object: Object<cl_mem>) -> bool {
    type_of(object) == CL_MEM_OBJECT_BUFFER
}

/// Copies the allocation into `bytes`, which is just as long.
fn read_svm(queue: Object<cl_command_queue>, from: SvmAllocation, bytes: &mut [u8]) -> cl_int {
    // SAFETY: the dispatch points into this allocation, so the program has not freed it. Both
    // sides have the size that is stated, and the call blocks.
    unsafe {
        real::clEnqueueSVMMemcpy(
            queue.handle(),
            CL_TRUE,
            bytes.as_mut_ptr().cast(),
            from.address as *const c_void,
            bytes.len(),
            0,
            null(),
            null_mut(),
        )
    }
}

/// Reads through a copy, because the host may have no right to read the object itself.
fn read_object(queue: Object<cl_command_queue>, from: Object<cl_mem>, bytes: &mut [u8]) -> cl_int {
    let context = from.info(CL_MEM_CONTEXT).unwrap_or_default();
    let size = bytes.len();
    let mut status = CL_SUCCESS;
    // SAFETY: the context is null or is a live object's, and no host memory is given.
    let copy = unsafe {
        real::clCreateBuffer(
            context,
            CL_MEM_READ_WRITE,
            size,
            null_mut(),
            &raw mut status,
        )
    };
    if status != CL_SUCCESS {
        return status;
    }

    // SAFETY: the buffer was just made, and is released only at the end.
    status = copy_to_buffer(queue, from, unsafe { Object::new(copy) }, size);
    let queue = queue.handle();
    let host = bytes.as_mut_ptr().cast();
    // SAFETY: both handles are alive, `host` has `size` bytes, and the read blocks.
    unsafe {
        // The queue may be out of order.
        real::clFinish(queue);
        if status == CL_SUCCESS {
            status = real::clEnqueueReadBuffer(
                queue,
                copy,
                CL_TRUE,
                0,
                size,
                host,
                0,
                null(),
                null_mut(),
            );
        }
        real::clReleaseMemObject(copy);
    }
    status
}

/// Enqueues a copy of all `size` bytes of a buffer or an image.
fn copy_to_buffer(
    queue: Object<cl_command_queue>,
    from: Object<cl_mem>,
    to: Object<cl_mem>,
    size: size_t,
) -> cl_int {
    let queue = queue.handle();
    let source = from.handle();
    let target = to.handle();
    if is_buffer(from) {
        // SAFETY: the handles are `Object`s', and the driver checks the size.
        return unsafe {
            real::clEnqueueCopyBuffer(queue, source, target, 0, 0, size, 0, null(), null_mut())
        };
    }

    let origin = [0; 3];
    let region = region(from);
    // SAFETY: the handles are `Object`s', and the origin and the region have three sizes each.
    unsafe {
        real::clEnqueueCopyImageToBuffer(
            queue,
            source,
            target,
            origin.as_ptr(),
            region.as_ptr(),
            0,
            0,
            null(),
            null_mut(),
        )
    }
}
