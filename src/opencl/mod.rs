//! OpenCL, loaded at run time and only in a helper process: a broken driver may crash or hang.

mod device;
mod driver;
mod status;

pub use device::describe_first_device;
pub use driver::{LIBRARY_PATH, check_searchable, library_path, prepend, probe};
pub use status::status_name;

/// A static binary has no dynamic loader that a driver could work with.
pub const CAN_LOAD: bool = !cfg!(target_feature = "crt-static");
