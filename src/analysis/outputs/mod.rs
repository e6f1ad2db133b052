//! Whether a program's outputs are right: against a golden file, or against a baseline's.

mod against_baseline;
mod check;
mod npy;
mod values;

pub(crate) use against_baseline::{KeptOutputs, OutputChanges};
pub(crate) use check::{TypedFile, check};
