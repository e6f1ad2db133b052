//! OpenCL, loaded at run time, behind a safe interface.
//!
//! A process that runs benchmarks leaves this to a helper, since a broken driver may crash or hang.
//! Sizes are checked here, but a kernel that strays outside its memory can still crash a CPU
//! driver, and with it this process.
//!
//! A call to the driver can fail in two ways. Its `Result` is an error if the library lacks the
//! function. Otherwise it holds OpenCL's status, which `check` turns into an error of its own.
#![allow(unsafe_code, reason = "OpenCL is a C interface")]

#[path = "../../../forwarder/api/mod.rs"]
pub(crate) mod api;
#[path = "../../../forwarder/formats.rs"]
pub(crate) mod formats;
#[path = "../../../forwarder/locate/cache.rs"]
mod loader_cache;
#[path = "../../../forwarder/places.rs"]
pub(crate) mod places;

mod answer;
mod device;
mod dispatch;
mod helper;
mod kernel;
mod library;
mod memory;
mod owned;
mod program;
mod sampler;
mod search_path;
mod session;
mod status;
mod transfer;

pub(crate) use device::{Device, OpenClPlatform};
pub(crate) use dispatch::NdRange;
pub(crate) use helper::{ask_helper, query_device};
pub(crate) use kernel::{Argument, Kernel, MemoryParameter};
pub(crate) use library::{CAN_LOAD, DYNAMIC_BUILD_ADVICE, OpenClLibrary};
pub(crate) use memory::{Image, Memory};
pub(crate) use program::{Program, ProgramCode};
pub(crate) use sampler::Sampler;
pub(crate) use search_path::{LIBRARY_PATH, check_searchable, find_library, library_path, prepend};
pub(crate) use session::DeviceSession;
pub(crate) use status::status_name;
pub(crate) use transfer::MapAccess;
