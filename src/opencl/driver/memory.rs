//! Makes buffers and images.

use super::answer::Answer;
use super::api::{
    CL_BUFFER_CREATE_TYPE_REGION, CL_DEVICE_EXTENSIONS, CL_DEVICE_IMAGE_PITCH_ALIGNMENT,
    CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_IMAGE_ELEMENT_SIZE, CL_MEM_OBJECT_IMAGE1D_ARRAY,
    CL_MEM_OBJECT_IMAGE2D, cl_buffer_region, cl_channel_order, cl_channel_type, cl_image_desc,
    cl_image_format, cl_mem, cl_mem_flags, cl_mem_object_type,
};
use super::owned::Owned;
use super::session::DeviceSession;
use crate::support::error::{Error, Result};
use std::ptr::null_mut;
use std::rc::Rc;

/// With no flags, kernels can read and write new memory, and a view has the rights of its parent.
pub(super) const DEFAULT_FLAGS: cl_mem_flags = 0;

/// A buffer or an image on the device.
pub(crate) struct Memory {
    pub(super) object: Owned<cl_mem>,
    /// In bytes. An image's is that of its pixels, packed.
    pub size: usize,
    /// `None` for a buffer.
    pub image: Option<Image>,
    /// The memory that it is a view of.
    pub over: Option<Rc<Memory>>,
}

/// The shape and the format of an image.
#[derive(Debug, Clone, Copy)]
#[expect(
    clippy::struct_field_names,
    reason = "`image_type` is the name in OpenCL"
)]
pub(crate) struct Image {
    pub image_type: cl_mem_object_type,
    pub channel_order: cl_channel_order,
    pub channel_type: cl_channel_type,
    /// Its sizes, padded with ones. An array's last size is the number of its layers.
    pub region: [usize; 3],
}

impl Memory {
    /// The memory beneath all views.
    pub(crate) fn root(self: &Rc<Self>) -> &Rc<Self> {
        let mut root = self;
        while let Some(parent) = &root.over {
            root = parent;
        }
        root
    }
}

impl Image {
    fn pixels(self) -> u64 {
        let sides = self.region.iter().map(|&side| side as u64);
        sides.fold(1, u64::saturating_mul)
    }

    fn format(self) -> cl_image_format {
        cl_image_format {
            image_channel_order: self.channel_order,
            image_channel_data_type: self.channel_type,
        }
    }

    /// Its type and sizes as `clCreateImage` takes them. All sizes are filled in, since the driver
    /// ignores those that the type lacks.
    fn description(self) -> cl_image_desc {
        let [width, height, depth] = self.region;
        let layers = if self.image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY {
            height
        } else {
            depth
        };
        cl_image_desc {
            image_type: self.image_type,
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: layers,
            ..cl_image_desc::default()
        }
    }
}

impl DeviceSession {
    pub(crate) fn create_buffer(&self, size: u64, flags: cl_mem_flags) -> Result<Memory> {
        let size = self.check_size(size)?;
        let cl = self.cl;
        // SAFETY: the context is alive, and no host memory is given.
        let object = unsafe {
            Owned::create(cl, "make the buffer", |errcode_ret| {
                cl.clCreateBuffer(self.context.handle(), flags, size, null_mut(), errcode_ret)
            })
        }?;
        Ok(Memory {
            object,
            size,
            image: None,
            over: None,
        })
    }

    pub(crate) fn create_sub_buffer(
        &self,
        buffer: Rc<Memory>,
        origin: usize,
        size: usize,
    ) -> Result<Memory> {
        let region = cl_buffer_region { origin, size };
        // SAFETY: the buffer is alive, and the region is what this way of creation takes.
        let object = unsafe {
            Owned::create(self.cl, "make the sub-buffer", |errcode_ret| {
                self.cl.clCreateSubBuffer(
                    buffer.object.handle(),
                    DEFAULT_FLAGS,
                    CL_BUFFER_CREATE_TYPE_REGION,
                    (&raw const region).cast(),
                    errcode_ret,
                )
            })
        }?;
        Ok(Memory {
            object,
            size,
            image: None,
            over: Some(buffer),
        })
    }

    pub(crate) fn create_image(&self, image: Image) -> Result<Memory> {
        // A pixel has at least one byte.
        self.check_size(image.pixels())?;
        self.create_described_image(image, &image.description())
    }

    /// An image whose pixels are in `buffer`, in rows that are `row_pitch` bytes apart.
    pub(crate) fn create_image_over(
        &self,
        image: Image,
        buffer: Rc<Memory>,
        row_pitch: usize,
    ) -> Result<Memory> {
        self.check_size(image.pixels())?;
        // PoCL 3 ends the process instead of refusing.
        if image.image_type == CL_MEM_OBJECT_IMAGE2D && !self.has_2d_images_over_buffers() {
            return Err(Error::failed(
                "this device cannot make a 2-D image over a buffer",
            ));
        }

        let description = cl_image_desc {
            image_row_pitch: row_pitch,
            buffer: buffer.object.handle(),
            ..image.description()
        };
        let mut memory = self.create_described_image(image, &description)?;
        memory.over = Some(buffer);
        Ok(memory)
    }

    fn has_2d_images_over_buffers(&self) -> bool {
        let device = self.device;
        device.number(CL_DEVICE_IMAGE_PITCH_ALIGNMENT) != 0
            || device
                .text(CL_DEVICE_EXTENSIONS)
                .contains("image2d_from_buffer")
    }

    fn create_described_image(&self, image: Image, description: &cl_image_desc) -> Result<Memory> {
        let cl = self.cl;
        let context = self.context.handle();
        let format = &image.format();
        // SAFETY: the context is alive, both callers describe a live buffer or none, and no host
        // memory is given.
        let object = unsafe {
            Owned::create(cl, "make the image", |errcode_ret| {
                cl.clCreateImage(
                    context,
                    DEFAULT_FLAGS,
                    format,
                    description,
                    null_mut(),
                    errcode_ret,
                )
            })
        }?;

        // SAFETY: the image is alive, and `Answer` gives the other arguments.
        let pixel_size = Answer::of(|size, value, size_ret| unsafe {
            cl.clGetImageInfo(
                object.handle(),
                CL_IMAGE_ELEMENT_SIZE,
                size,
                value,
                size_ret,
            )
        });
        let size = self.check_size(pixel_size.number().saturating_mul(image.pixels()))?;
        Ok(Memory {
            object,
            size,
            image: Some(image),
            over: None,
        })
    }

    /// Gives `size` back if the device can allocate that many bytes at once.
    fn check_size(&self, size: u64) -> Result<usize> {
        let largest = self.device.number(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
        match usize::try_from(size) {
            Ok(checked) if (1..=largest).contains(&size) => Ok(checked),
            _ => Err(Error::failed(format!(
                "{size} bytes cannot be allocated: this device takes from 1 to {largest}"
            ))),
        }
    }
}
