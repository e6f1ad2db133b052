//! PNG files as images, and images as PNG files.

use crate::opencl::driver::Image;
use crate::opencl::driver::api::CL_MEM_OBJECT_IMAGE2D;
use crate::opencl::driver::api::{
    CL_R, CL_RA, CL_RGB, CL_RGBA, CL_UNORM_INT8, CL_UNORM_INT16, CL_UNSIGNED_INT8,
    CL_UNSIGNED_INT16,
};
use crate::support::limits;
use png::{BitDepth, ColorType};
use std::io::Cursor;

/// The most bytes of pixels that one byte of a file can stand for: Deflate's best ratio, times the
/// ratio of RGBA to one bit of a palette.
const BEST_COMPRESSION: usize = 1032 * 32;

/// Returns the pixels, with their size and format.
pub(crate) fn decode(file: &[u8]) -> Result<(Vec<u8>, Image), String> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(|cause| cause.to_string())?;

    let stated_size = reader.output_buffer_size().unwrap_or(usize::MAX);
    let mut pixels = allocate_pixels(stated_size, file.len())?;
    let frame = reader
        .next_frame(&mut pixels)
        .map_err(|cause| cause.to_string())?;
    swap_byte_order(&mut pixels, frame.bit_depth);

    let image = Image {
        image_type: CL_MEM_OBJECT_IMAGE2D,
        channel_order: channel_order(frame.color_type)
            .ok_or("its colours are of an unknown kind")?,
        channel_type: channel_type(frame.bit_depth),
        region: [frame.width as usize, frame.height as usize, 1],
    };
    Ok((pixels, image))
}

/// A buffer of `size` zeros. The size comes from the file's header, so it is checked first.
fn allocate_pixels(size: usize, file_size: usize) -> Result<Vec<u8>, String> {
    if size > limits::PICTURE_BYTES {
        return Err("its pixels would take more than 1 GiB".into());
    }
    if size / BEST_COMPRESSION > file_size {
        return Err("it is too short for the size that it states".into());
    }
    let mut pixels = Vec::new();
    pixels
        .try_reserve_exact(size)
        .map_err(|cause| cause.to_string())?;
    pixels.resize(size, 0);
    Ok(pixels)
}

/// Returns the bytes of a PNG file.
pub(crate) fn encode(image: Image, mut pixels: Vec<u8>) -> Result<Vec<u8>, String> {
    let (Some(color_type), Some(bit_depth), [width, height, 1]) = (
        color_type(image.channel_order),
        bit_depth(image.channel_type),
        image.region,
    ) else {
        return Err("only a flat R, RA, RGB or RGBA image of uchar or ushort can be a PNG".into());
    };
    swap_byte_order(&mut pixels, bit_depth);

    let mut file = Vec::new();
    #[expect(
        clippy::cast_possible_truncation,
        reason = "no device allows a side of 2^32"
    )]
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_color(color_type);
    encoder.set_depth(bit_depth);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&pixels))
        .map_err(|cause| cause.to_string())?;
    Ok(file)
}

/// PNG has the high byte of a sample first, and a kernel reads the low one first.
fn swap_byte_order(pixels: &mut [u8], bit_depth: BitDepth) {
    if bit_depth == BitDepth::Sixteen {
        for sample in pixels.chunks_exact_mut(2) {
            sample.swap(0, 1);
        }
    }
}

fn channel_order(color_type: ColorType) -> Option<u32> {
    match color_type {
        ColorType::Grayscale => Some(CL_R),
        ColorType::GrayscaleAlpha => Some(CL_RA),
        ColorType::Rgb => Some(CL_RGB),
        ColorType::Rgba => Some(CL_RGBA),
        ColorType::Indexed => None,
    }
}

fn color_type(channel_order: u32) -> Option<ColorType> {
    match channel_order {
        CL_R => Some(ColorType::Grayscale),
        CL_RA => Some(ColorType::GrayscaleAlpha),
        CL_RGB => Some(ColorType::Rgb),
        CL_RGBA => Some(ColorType::Rgba),
        _ => None,
    }
}

/// OpenCL's type for one sample. The decoder has widened those of fewer than eight bits to eight.
fn channel_type(bit_depth: BitDepth) -> u32 {
    match bit_depth {
        BitDepth::Sixteen => CL_UNSIGNED_INT16,
        _ => CL_UNSIGNED_INT8,
    }
}

fn bit_depth(channel_type: u32) -> Option<BitDepth> {
    match channel_type {
        CL_UNSIGNED_INT8 | CL_UNORM_INT8 => Some(BitDepth::Eight),
        CL_UNSIGNED_INT16 | CL_UNORM_INT16 => Some(BitDepth::Sixteen),
        _ => None,
    }
}
