//! OpenCL, loaded at run time. A process that runs benchmarks leaves it to a helper, since a broken driver may crash or hang.

#[macro_use]
#[path = "../../forwarder/api.rs"]
mod api;
mod driver;
#[path = "../../forwarder/formats.rs"]
pub mod formats;
mod library;
mod objects;
mod status;

pub use driver::{LIBRARY_PATH, check_searchable, library_path, prepend, probe};
pub use library::{Device, Library};
pub use objects::{Argument, Image, Kernel, Memory, Program, Range, Sampler, Session};
pub use status::status_name;

/// A static binary has no dynamic loader that a driver could work with.
pub const CAN_LOAD: bool = !cfg!(target_feature = "crt-static");
