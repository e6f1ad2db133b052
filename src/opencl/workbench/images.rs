//! The calls that make images: `image(...)`, `image2d(...)` and their like.

use super::error::LineResult;
use super::syntax::Expression;
use super::values::Object;
use super::{Workbench, help};
use crate::opencl::driver::api::{
    CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE2D,
};
use crate::opencl::driver::formats::{CHANNEL_TYPES, IMAGE_KINDS, ORDERS};
use crate::opencl::driver::{Image, Memory};

/// One of the constructors that name the kind of image that they make.
#[derive(Clone, Copy)]
pub(super) struct ImageKind {
    name: &'static str,
    /// Its `cl_mem_object_type`.
    object_type: u32,
    /// How many sizes it takes.
    dimensions: usize,
}

impl ImageKind {
    const ONE_DIMENSION: Self = Self {
        name: "image1d",
        object_type: CL_MEM_OBJECT_IMAGE1D,
        dimensions: 1,
    };

    const TWO_DIMENSIONS: Self = Self {
        name: "image2d",
        object_type: CL_MEM_OBJECT_IMAGE2D,
        dimensions: 2,
    };

    pub(super) fn named(wanted: &str) -> Option<Self> {
        let &(name, object_type, dimensions) =
            IMAGE_KINDS.iter().find(|(name, ..)| *name == wanted)?;
        Some(Self {
            name,
            object_type,
            dimensions,
        })
    }
}

impl Workbench<'_> {
    /// `image(PNG)`, or `image(SOURCE, WIDTH, HEIGHT, ORDER, TYPE [, ROW_PITCH])`.
    pub(super) fn make_plain_image(&mut self, arguments: &[Expression]) -> LineResult<Memory> {
        let (source, width, height, format) = match arguments {
            [png] => return self.make_image_of_png(png),
            [source, width, height, format @ ..] => (source, width, height.size()?, format),
            _ => return Err(help::usage("image")),
        };
        match format {
            [order, channel_type] if height <= 1 => {
                let without_height = [source, width, order, channel_type].map(Expression::clone);
                self.make_image(ImageKind::ONE_DIMENSION, &without_height)
            }
            [_, _, ..] => self.make_image(ImageKind::TWO_DIMENSIONS, arguments),
            _ => Err(help::usage("image")),
        }
    }

    fn make_image_of_png(&mut self, png: &Expression) -> LineResult<Memory> {
        let data = self.data(png)?;
        let Some(image) = data.picture else {
            return Err(png.error("only a PNG file tells an image's size and format"));
        };
        self.make_filled_image(image, &data.bytes)
    }

    /// The arguments are `SOURCE, SIZE..., ORDER, TYPE [, ROW_PITCH]`.
    /// The image is a copy if the source is data, and a view if it is a buffer.
    pub(super) fn make_image(
        &mut self,
        kind: ImageKind,
        arguments: &[Expression],
    ) -> LineResult<Memory> {
        let Some(([source, sizes @ ..], format)) = arguments.split_at_checked(1 + kind.dimensions)
        else {
            return Err(help::usage(kind.name));
        };
        let (order, channel_type, row_pitch) = match format {
            [order, channel_type] => (order, channel_type, None),
            [order, channel_type, row_pitch] => (order, channel_type, Some(row_pitch)),
            _ => return Err(help::usage(kind.name)),
        };
        let mut image = Image {
            image_type: kind.object_type,
            region: region(sizes)?,
            channel_order: order.constant(ORDERS)?,
            channel_type: channel_type.constant(CHANNEL_TYPES)?,
        };

        match self.evaluate(source)? {
            Object::Data(data) if row_pitch.is_none() => self.make_filled_image(image, &data.bytes),
            Object::Memory(buffer) if buffer.image.is_none() => {
                if image.image_type == CL_MEM_OBJECT_IMAGE1D {
                    image.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
                }
                let row_pitch = row_pitch.map_or(Ok(0), Expression::size)?;
                Ok(self
                    .session()?
                    .create_image_over(image, buffer, row_pitch)?)
            }
            _ => Err(source.error("expected data, or with a row pitch, a buffer")),
        }
    }

    /// A new image with the size and format of `original`. It is no view, even if that was one.
    pub(super) fn make_image_like(&mut self, original: Image, pixels: &[u8]) -> LineResult<Memory> {
        let mut image = original;
        if image.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER {
            image.image_type = CL_MEM_OBJECT_IMAGE1D;
        }
        self.make_filled_image(image, pixels)
    }

    fn make_filled_image(&mut self, image: Image, pixels: &[u8]) -> LineResult<Memory> {
        let session = self.session()?;
        let memory = session.create_image(image)?;
        session.write(&memory, pixels)?;
        Ok(memory)
    }
}

/// An image's three sides, from the sizes that were written. A side that is not given is 1.
fn region(sizes: &[Expression]) -> LineResult<[usize; 3]> {
    let mut region = [1; 3];
    for (side, size) in region.iter_mut().zip(sizes) {
        *side = size.size()?;
    }
    Ok(region)
}
