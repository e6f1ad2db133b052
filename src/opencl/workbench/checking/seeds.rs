//! Seeded values for a kernel's memory.

use crate::opencl::workbench::scalar::Scalar;
use fastrand::Rng;
use std::ops::Range;

/// Integers that were all equal are drawn from so many values.
const SMALL_INTEGERS: i128 = 100;

/// One kind of floating-point data.
pub(super) struct SeededSet {
    pub title: &'static str,
    values: Range<f64>,
}

/// Large enough to reach both bounds of an activation.
pub(super) const SIGNED: SeededSet = SeededSet {
    title: "seeded data",
    values: -2.0..2.0,
};
/// Small enough that a long sum stays between those bounds.
pub(super) const SMALL: SeededSet = SeededSet {
    title: "small seeded data",
    values: -0.25..0.25,
};
/// For a kernel that takes roots or logarithms.
pub(super) const POSITIVE: SeededSet = SeededSet {
    title: "positive seeded data",
    values: 0.25..2.0,
};

impl SeededSet {
    /// As many bytes as `captured` has.
    pub(super) fn fill(&self, scalar: Scalar, captured: &[u8], random: &mut Rng) -> Vec<u8> {
        let count = captured.len() / scalar.size;
        let mut bytes = Vec::with_capacity(captured.len());
        if !scalar.is_integer() {
            let width = self.values.end - self.values.start;
            for _ in 0..count {
                scalar.push_real(self.values.start + width * random.f64(), &mut bytes);
            }
        } else if scalar.size < size_of::<u32>() {
            bytes.resize(count * scalar.size, 0);
            random.fill(&mut bytes);
        } else {
            let range = usual_range(scalar, captured);
            for _ in 0..count {
                bytes.extend(&random.i128(range.clone()).to_le_bytes()[..scalar.size]);
            }
        }
        bytes.extend(&captured[bytes.len()..]);
        bytes
    }
}

/// Wide integers may be indexes or counts, so they stay within the range that they had.
fn usual_range(scalar: Scalar, captured: &[u8]) -> Range<i128> {
    let values = || {
        captured
            .chunks_exact(scalar.size)
            .map(|value| scalar.read_integer(value))
    };
    match values().min().zip(values().max()) {
        Some((least, most)) if least < most => least..most + 1,
        _ => 0..SMALL_INTEGERS,
    }
}

/// `bytes`, with the last bit of about half of the floating-point values flipped.
pub(super) fn nudged(scalar: Scalar, bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    if !scalar.is_integer() {
        for value in bytes.chunks_exact_mut(scalar.size) {
            value[0] ^= u8::from(random.bool());
        }
    }
    bytes
}
