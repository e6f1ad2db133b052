//! What a memory object is, and what it holds.

use crate::api::{Status, U, W};
use crate::formats::{CHANNEL_TYPES, IMAGE_KINDS, ORDERS};
use crate::{query, real};

const BUFFER: U = 0x10f0;

/// Memory of its own. Sub-buffers and images over buffers are only views of one.
#[derive(Clone, Copy)]
pub(super) enum Root {
    Object(W),
    /// An address and a size.
    Shared(W, W),
}

pub(super) fn word(words: &[(&str, U)], value: U) -> String {
    words
        .iter()
        .find(|(_, known)| *known == value)
        .map_or_else(|| format!("{value:#x}"), |(word, _)| word.to_string())
}

unsafe fn size(object: W, key: U) -> W {
    query::value(real::clGetMemObjectInfo, object, key).unwrap_or(0)
}

unsafe fn kind(object: W) -> U {
    query::value(real::clGetMemObjectInfo, object, 0x1100).unwrap_or(BUFFER)
}

unsafe fn of_image(image: W, key: U) -> W {
    query::value(real::clGetImageInfo, image, key).unwrap_or(0)
}

/// Width, height, depth and layers, less those that its kind lacks.
unsafe fn extent(image: W) -> Vec<W> {
    [0x1114, 0x1115, 0x1116, 0x1117]
        .map(|key| of_image(image, key))
        .into_iter()
        .filter(|length| *length > 0)
        .collect()
}

/// The object whose memory this one shows.
pub(super) unsafe fn parent(object: W) -> Option<W> {
    let of_buffer = || {
        if kind(object) == BUFFER {
            0
        } else {
            of_image(object, 0x1118)
        }
    };
    Some(size(object, 0x1107))
        .filter(|parent| *parent != 0)
        .or_else(|| Some(of_buffer()))
        .filter(|parent| *parent != 0 && *parent != object)
}

/// The expression that makes `object` from `source`, which is its parent or its data.
pub(super) unsafe fn expression(object: W, source: &str, is_view: bool) -> Result<String, String> {
    match kind(object) {
        BUFFER if is_view => Ok(format!(
            "subbuffer({source}, {}, {})",
            size(object, 0x1108),
            size(object, 0x1102)
        )),
        BUFFER => Ok(format!("buffer({source})")),
        other => {
            let (name, _, count) = IMAGE_KINDS
                .iter()
                .find(|(_, kind, _)| *kind == other)
                .ok_or("an argument is a pipe, or of an unknown kind")?;
            let [order, channel] =
                query::value::<[U; 2]>(real::clGetImageInfo, object, 0x1110).unwrap_or_default();
            let mut lengths = extent(object);
            // Some drivers give 1 for a length that the kind lacks.
            if name.ends_with("array") {
                lengths.truncate(count - 1);
                lengths.push(of_image(object, 0x1117));
            }
            lengths.resize(*count, 1);
            let lengths: String = lengths.iter().map(|length| format!("{length}, ")).collect();
            let pitch = if is_view && *count > 1 {
                format!(", {}", of_image(object, 0x1112))
            } else {
                String::new()
            };
            Ok(format!(
                "{name}({source}, {lengths}{}, {}{pitch})",
                word(ORDERS, order),
                word(CHANNEL_TYPES, channel)
            ))
        }
    }
}

impl Root {
    unsafe fn region(image: W) -> [W; 3] {
        let [width, height, depth, layers] =
            [0x1114, 0x1115, 0x1116, 0x1117].map(|key| of_image(image, key).max(1));
        if kind(image) == 0x10f5 {
            [width, layers, 1]
        } else {
            [width, height, depth.max(layers)]
        }
    }

    pub(super) unsafe fn length(self) -> usize {
        match self {
            Self::Shared(_, length) => length,
            Self::Object(object) if kind(object) == BUFFER => size(object, 0x1102),
            Self::Object(image) => {
                Self::region(image).iter().product::<usize>() * of_image(image, 0x1111)
            }
        }
    }

    /// From the device, since a program may fill its memory through pointers.
    pub(super) unsafe fn read(self, queue: W) -> Result<Vec<u8>, String> {
        let (length, mut bytes) = (self.length(), Vec::new());
        bytes
            .try_reserve_exact(length)
            .map_err(|_| "there is not enough memory to copy an argument")?;
        bytes.resize(length, 0);
        let (host, origin) = (bytes.as_mut_ptr() as W, [0usize; 3]);
        let status = match self {
            Self::Shared(address, _) => {
                real::clEnqueueSVMMemcpy(queue, 1, host, address, length, 0, 0, 0)
            }
            // Through a copy, because the host may have no right to read the object itself.
            Self::Object(object) => {
                let mut status: Status = 0;
                let scratch =
                    real::clCreateBuffer(size(object, 0x1106), 1, length, 0, &raw mut status as W);
                if status == 0 {
                    status = match kind(object) {
                        BUFFER => {
                            real::clEnqueueCopyBuffer(queue, object, scratch, 0, 0, length, 0, 0, 0)
                        }
                        _ => real::clEnqueueCopyImageToBuffer(
                            queue,
                            object,
                            scratch,
                            origin.as_ptr() as W,
                            Self::region(object).as_ptr() as W,
                            0,
                            0,
                            0,
                            0,
                        ),
                    };
                    // The queue may be out of order.
                    real::clFinish(queue);
                    status = if status == 0 {
                        real::clEnqueueReadBuffer(queue, scratch, 1, 0, length, host, 0, 0, 0)
                    } else {
                        status
                    };
                    real::clReleaseMemObject(scratch);
                }
                status
            }
        };
        if status == 0 {
            Ok(bytes)
        } else {
            Err(format!(
                "an argument could not be read (OpenCL error {status})"
            ))
        }
    }
}
