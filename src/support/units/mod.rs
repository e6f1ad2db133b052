//! Units: converting between them, reading them from flags, and showing them.

mod conversion;
pub(crate) mod display;
pub(crate) mod frequency;
mod percent;
mod threshold;

pub(crate) use conversion::{factor, parse_size};
pub(crate) use percent::Percent;
pub(crate) use threshold::Threshold;
