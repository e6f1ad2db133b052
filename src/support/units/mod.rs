//! Units: converting between them, reading them from flags, and showing them.

mod conversion;
pub(crate) mod display;
pub(crate) mod frequency;
mod percent;

pub(crate) use conversion::{factor, parse_size};
pub(crate) use percent::Percent;
