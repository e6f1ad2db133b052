//! PNG files as images, and images as PNG files.

use crate::opencl::driver::Image;
use crate::support::limits;
use png::{BitDepth, ColorType};

/// Deflate's best ratio, times that of RGBA to one bit of a palette.
const DENSEST: usize = 1032 * 32;
const COLOURS: [(ColorType, u32); 4] = [
    (ColorType::Grayscale, 0x10b0),
    (ColorType::GrayscaleAlpha, 0x10b3),
    (ColorType::Rgb, 0x10b4),
    (ColorType::Rgba, 0x10b5),
];
/// Unsigned integers, and then their normalised twins.
const DEPTHS: [(BitDepth, u32); 4] = [
    (BitDepth::Eight, 0x10da),
    (BitDepth::Sixteen, 0x10db),
    (BitDepth::Eight, 0x10d2),
    (BitDepth::Sixteen, 0x10d3),
];

/// PNG has the high byte first, and a kernel reads the low one first.
fn swap(depth: BitDepth, pixels: &mut [u8]) {
    pixels
        .chunks_exact_mut(2)
        .filter(|_| depth == BitDepth::Sixteen)
        .for_each(|sample| sample.swap(0, 1));
}

pub(crate) fn decode(file: &[u8]) -> Result<(Vec<u8>, Image), String> {
    let mut decoder = png::Decoder::new(std::io::Cursor::new(file));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(|cause| cause.to_string())?;
    let size = reader
        .output_buffer_size()
        .filter(|size| *size <= limits::PICTURE_BYTES);
    let size = size.ok_or("its pixels would take more than 1 GiB")?;
    if size / DENSEST > file.len() {
        return Err("it is too short for the size that it states".into());
    }
    let mut pixels = Vec::new();
    pixels
        .try_reserve_exact(size)
        .map_err(|cause| cause.to_string())?;
    pixels.resize(size, 0);
    let frame = reader
        .next_frame(&mut pixels)
        .map_err(|cause| cause.to_string())?;
    swap(frame.bit_depth, &mut pixels);
    let order = COLOURS
        .iter()
        .find(|(colour, _)| *colour == frame.color_type)
        .ok_or("its colours are of an unknown kind")?
        .1;
    let channel = DEPTHS[usize::from(frame.bit_depth == BitDepth::Sixteen)].1;
    Ok((
        pixels,
        Image {
            kind: 0x10f1,
            order,
            channel,
            region: [frame.width as usize, frame.height as usize, 1],
        },
    ))
}

pub(crate) fn encode(image: Image, mut pixels: Vec<u8>) -> Result<Vec<u8>, String> {
    let format = COLOURS
        .iter()
        .find(|(_, order)| *order == image.order)
        .zip(DEPTHS.iter().find(|(_, channel)| *channel == image.channel));
    let ((colour, _), (depth, _)) = format
        .filter(|_| image.region[2] == 1)
        .ok_or("only a flat R, RA, RGB or RGBA image of uchar or ushort can be a PNG")?;
    swap(*depth, &mut pixels);
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, image.region[0] as u32, image.region[1] as u32);
    encoder.set_color(*colour);
    encoder.set_depth(*depth);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&pixels))
        .map_err(|cause| cause.to_string())?;
    Ok(file)
}
