//! The workbench's words for image formats and samplers. Captures write them, and the workbench reads them.

pub(crate) const ORDERS: &[(&str, u32)] = &[
    ("CL_R", 0x10b0),
    ("CL_A", 0x10b1),
    ("CL_RG", 0x10b2),
    ("CL_RA", 0x10b3),
    ("CL_RGB", 0x10b4),
    ("CL_RGBA", 0x10b5),
    ("CL_BGRA", 0x10b6),
    ("CL_ARGB", 0x10b7),
    ("CL_INTENSITY", 0x10b8),
    ("CL_LUMINANCE", 0x10b9),
    ("CL_DEPTH", 0x10bd),
];

pub(crate) const CHANNEL_TYPES: &[(&str, u32)] = &[
    ("char", 0x10d7),
    ("short", 0x10d8),
    ("int", 0x10d9),
    ("uchar", 0x10da),
    ("ushort", 0x10db),
    ("uint", 0x10dc),
    ("half", 0x10dd),
    ("float", 0x10de),
    ("snorm8", 0x10d0),
    ("snorm16", 0x10d1),
    ("unorm8", 0x10d2),
    ("unorm16", 0x10d3),
];

/// Each constructor with its `cl_mem_object_type`, and how many sizes it takes.
pub(crate) const IMAGE_KINDS: &[(&str, u32, usize)] = &[
    ("image1d", 0x10f4, 1),
    ("image2d", 0x10f1, 2),
    ("image3d", 0x10f2, 3),
    ("image1darray", 0x10f5, 2),
    ("image2darray", 0x10f3, 3),
    ("image1dbuffer", 0x10f6, 1),
];

pub(crate) const ADDRESSING: &[(&str, u32)] = &[
    ("none", 0x1130),
    ("edge", 0x1131),
    ("clamp", 0x1132),
    ("repeat", 0x1133),
    ("mirror", 0x1134),
];
pub(crate) const FILTERS: &[(&str, u32)] = &[("nearest", 0x1140), ("linear", 0x1141)];
pub(crate) const COORDINATES: &[(&str, u32)] = &[("pixels", 0), ("normalized", 1)];
