//! OpenCL's types, constants and functions, under the names that the specification gives them.
#![allow(
    dead_code,
    reason = "the forwarder and armbench both compile this, and each uses a part"
)]

mod constants;
mod functions;
mod types;

pub(crate) use constants::*;
pub(crate) use functions::opencl_functions;
pub(crate) use types::*;
