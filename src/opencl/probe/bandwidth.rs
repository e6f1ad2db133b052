//! The rate of reading global memory. Each dispatch reads a buffer many times larger than any
//! cache.

use super::sampling::CheckedKernel;
use super::{MIB, Probe, ProbeFigure, ProbeOutcome, uints, wrong_output};
use crate::opencl::driver::api;
use crate::opencl::driver::{Argument, Kernel, Memory, NdRange, Program};
use crate::record::Better;
use crate::support::error::Result;
use std::rc::Rc;

/// How a kernel divides its reading among work-items.
#[derive(Clone, Copy)]
struct ReadShape {
    /// How many values of `uint` one load reads.
    width: usize,
    /// How many loads a work-item makes.
    loads: usize,
    /// How many work-items a group has, if the device allows.
    group: usize,
}

impl ReadShape {
    const fn new(width: usize, loads: usize, group: usize) -> Self {
        Self {
            width,
            loads,
            group,
        }
    }

    fn bytes_per_item(self) -> usize {
        size_of::<u32>() * self.width * self.loads
    }
}

const GPU_SHAPES: &[ReadShape] = &[
    ReadShape::new(4, 32, 256),
    ReadShape::new(4, 128, 256),
    ReadShape::new(16, 16, 256),
];

const CPU_SHAPES: &[ReadShape] = &[ReadShape::new(16, 8, 1024), ReadShape::new(16, 16, 256)];

/// The buffer's size is a multiple of this, and so of what any shape's group reads.
const BLOCK_BYTES: u64 = MIB;

/// The buffer must be at least this large, and at least this many times the size of the cache.
const MIN_BYTES: u64 = 16 * BLOCK_BYTES;
const MIN_CACHE_SIZES: u64 = 4;

/// In every shape, a work-item reads at least this many values for the one sum that it writes.
const VALUES_PER_SUM: u64 = 128;

/// A work-item of the kernel `fill` writes one `uint16`.
const FILL_BYTES_PER_ITEM: usize = 64;
const FILL_GROUP: usize = 256;

/// One work-item in so many is checked. The number is prime, so that the checked items fall on
/// every position within a group.
const CHECK_STRIDE: usize = 251;

impl Probe<'_> {
    pub(super) fn bandwidth(&self) -> Result<ProbeOutcome> {
        let bytes = self.largest_buffer_bytes / BLOCK_BYTES * BLOCK_BYTES;
        let cache_bytes = self
            .session
            .device
            .number(api::CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
        if bytes < MIN_BYTES.max(MIN_CACHE_SIZES * cache_bytes) {
            let why = "there is too little memory to get past the caches";
            return Ok(ProbeOutcome::Unsupported(why));
        }

        let shapes = if self.is_cpu { CPU_SHAPES } else { GPU_SHAPES };
        let program = self.build(&source(shapes), "")?;
        let data = Rc::new(self.session.create_buffer(bytes, 0)?);
        let sums = Rc::new(self.session.create_buffer(bytes / VALUES_PER_SUM, 0)?);

        let fill = self.session.create_kernel(&program, "fill")?;
        self.session.bind(&fill, 0, Argument::from(&data))?;
        let range = self.range(&fill, data.size / FILL_BYTES_PER_ITEM, FILL_GROUP);
        self.session.run(&fill, &range)?;

        let mut kernels = Vec::new();
        for &shape in shapes {
            kernels.push(self.read_kernel(&program, shape, &data, &sums)?);
        }
        Ok(ProbeOutcome::Measured(vec![ProbeFigure {
            name: "bandwidth".into(),
            unit: "GB/s",
            better: Better::Higher,
            samples: self.sample_fastest(&kernels, &sums)?,
        }]))
    }

    fn read_kernel(
        &self,
        program: &Program,
        shape: ReadShape,
        data: &Rc<Memory>,
        sums: &Rc<Memory>,
    ) -> Result<ReadKernel> {
        let name = format!("read_{}_{}", shape.width, shape.loads);
        let kernel = self.session.create_kernel(program, &name)?;
        self.session
            .bind_all(&kernel, [data, sums].map(Argument::from))?;
        Ok(ReadKernel {
            range: self.range(&kernel, data.size / shape.bytes_per_item(), shape.group),
            kernel,
            shape,
        })
    }
}

fn source(shapes: &[ReadShape]) -> String {
    let mut source = include_str!("bandwidth.cl").to_owned();
    for ReadShape { width, loads, .. } in shapes {
        source += &format!("READ({width}, {loads})\n");
    }
    source
}

/// A kernel in which each work-item writes the sum of what it has read.
struct ReadKernel {
    kernel: Kernel,
    range: NdRange,
    shape: ReadShape,
}

impl CheckedKernel for ReadKernel {
    fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    fn range(&self) -> &NdRange {
        &self.range
    }

    fn work(&self) -> f64 {
        self.shape.bytes_per_item() as f64 * self.sum_count() as f64
    }

    fn sum_count(&self) -> usize {
        self.range.global[0]
    }

    fn verify(&self, sums: &[u8]) -> Result<()> {
        for (item, found) in uints(sums).enumerate() {
            let is_checked = item.is_multiple_of(CHECK_STRIDE) || item + 1 == self.sum_count();
            if !is_checked {
                continue;
            }
            let expected = self.expected_sum(item);
            if found != expected {
                return Err(wrong_output(&format!(
                    "work-item {item} read a sum of {found}, not {expected}"
                )));
            }
        }
        Ok(())
    }
}

impl ReadKernel {
    /// The sum that work-item `item` must write. Each group reads one block of vectors, and its
    /// work-items take those in turns.
    fn expected_sum(&self, item: usize) -> u32 {
        let ReadShape { width, loads, .. } = self.shape;
        let group_size = self.range.local[0];
        let block_start = item / group_size * group_size * loads;
        let first_vector = block_start + item % group_size;

        (0..loads)
            .map(|load| first_vector + load * group_size)
            .flat_map(|vector| vector * width..(vector + 1) * width)
            .map(filled_value)
            .fold(0, u32::wrapping_add)
    }
}

/// What the kernel `fill` writes at `index`.
#[expect(
    clippy::cast_possible_truncation,
    reason = "the kernel's index wraps too"
)]
fn filled_value(index: usize) -> u32 {
    let index = index as u32;
    index
        .wrapping_mul(index)
        .wrapping_mul(2_654_435_761)
        .wrapping_add(index)
}
