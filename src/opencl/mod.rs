//! All that talks to an OpenCL driver.

pub(crate) mod capture;
pub(crate) mod driver;
pub(crate) mod probe;
pub(crate) mod profiler;
pub(crate) mod spin;
pub(crate) mod workbench;
