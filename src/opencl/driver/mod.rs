//! OpenCL, loaded at run time. A process that runs benchmarks leaves it to a helper, since a broken driver may crash or hang.

#[macro_use]
#[path = "../../../forwarder/api.rs"]
mod api;
#[path = "../../../forwarder/formats.rs"]
pub(crate) mod formats;
mod library;
mod objects;
mod query;
mod status;

pub(crate) use library::{Device, Library};
pub(crate) use objects::{Argument, Image, Kernel, Memory, Program, Range, Sampler, Session};
pub(crate) use query::{LIBRARY_PATH, check_searchable, library_path, prepend, probe};
pub(crate) use status::status_name;

/// A static binary has no dynamic loader that a driver could work with.
pub(crate) const CAN_LOAD: bool = !cfg!(target_feature = "crt-static");
