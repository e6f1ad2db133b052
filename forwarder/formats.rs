//! The workbench's words for image formats and samplers. Captures write them, and the workbench
//! reads them.

use super::api::{
    CL_A, CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_MIRRORED_REPEAT, CL_ADDRESS_NONE,
    CL_ADDRESS_REPEAT, CL_ARGB, CL_BGRA, CL_DEPTH, CL_FALSE, CL_FILTER_LINEAR, CL_FILTER_NEAREST,
    CL_FLOAT, CL_HALF_FLOAT, CL_INTENSITY, CL_LUMINANCE, CL_MEM_OBJECT_IMAGE1D,
    CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE2D,
    CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D, CL_R, CL_RA, CL_RG, CL_RGB, CL_RGBA,
    CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32, CL_SNORM_INT8, CL_SNORM_INT16, CL_TRUE,
    CL_UNORM_INT8, CL_UNORM_INT16, CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32,
    cl_addressing_mode, cl_bool, cl_channel_order, cl_channel_type, cl_filter_mode,
    cl_mem_object_type,
};

pub(crate) const ORDERS: &[(&str, cl_channel_order)] = &[
    ("CL_R", CL_R),
    ("CL_A", CL_A),
    ("CL_RG", CL_RG),
    ("CL_RA", CL_RA),
    ("CL_RGB", CL_RGB),
    ("CL_RGBA", CL_RGBA),
    ("CL_BGRA", CL_BGRA),
    ("CL_ARGB", CL_ARGB),
    ("CL_INTENSITY", CL_INTENSITY),
    ("CL_LUMINANCE", CL_LUMINANCE),
    ("CL_DEPTH", CL_DEPTH),
];

pub(crate) const CHANNEL_TYPES: &[(&str, cl_channel_type)] = &[
    ("char", CL_SIGNED_INT8),
    ("short", CL_SIGNED_INT16),
    ("int", CL_SIGNED_INT32),
    ("uchar", CL_UNSIGNED_INT8),
    ("ushort", CL_UNSIGNED_INT16),
    ("uint", CL_UNSIGNED_INT32),
    ("half", CL_HALF_FLOAT),
    ("float", CL_FLOAT),
    ("snorm8", CL_SNORM_INT8),
    ("snorm16", CL_SNORM_INT16),
    ("unorm8", CL_UNORM_INT8),
    ("unorm16", CL_UNORM_INT16),
];

/// Each function that makes an image, with the image's type and how many sizes the function takes.
pub(crate) const IMAGE_KINDS: &[(&str, cl_mem_object_type, usize)] = &[
    ("image1d", CL_MEM_OBJECT_IMAGE1D, 1),
    ("image2d", CL_MEM_OBJECT_IMAGE2D, 2),
    ("image3d", CL_MEM_OBJECT_IMAGE3D, 3),
    ("image1darray", CL_MEM_OBJECT_IMAGE1D_ARRAY, 2),
    ("image2darray", CL_MEM_OBJECT_IMAGE2D_ARRAY, 3),
    ("image1dbuffer", CL_MEM_OBJECT_IMAGE1D_BUFFER, 1),
];

pub(crate) const ADDRESSING: &[(&str, cl_addressing_mode)] = &[
    ("none", CL_ADDRESS_NONE),
    ("edge", CL_ADDRESS_CLAMP_TO_EDGE),
    ("clamp", CL_ADDRESS_CLAMP),
    ("repeat", CL_ADDRESS_REPEAT),
    ("mirror", CL_ADDRESS_MIRRORED_REPEAT),
];

pub(crate) const FILTERS: &[(&str, cl_filter_mode)] =
    &[("nearest", CL_FILTER_NEAREST), ("linear", CL_FILTER_LINEAR)];

/// Whether a sampler's coordinates are normalized.
pub(crate) const COORDINATES: &[(&str, cl_bool)] = &[("pixels", CL_FALSE), ("normalized", CL_TRUE)];
