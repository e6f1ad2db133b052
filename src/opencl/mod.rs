//! OpenCL, loaded at run time and only in a helper process: a broken driver may crash or hang.

mod device;
mod driver;

pub use device::describe_first_device;
pub use driver::{LIBRARY_PATH, library_path, probe, search_path};
