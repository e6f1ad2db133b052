//! All that talks to an OpenCL driver.

pub mod driver;
pub mod probe;
pub mod profiler;
pub mod workbench;
