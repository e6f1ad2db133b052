//! Stands in for a program's OpenCL library: forwards every call to the real one, and logs what the device does.
//!
//! Unless it captures, it never waits for the device, wraps no handle, and holds no lock across a call into the driver.
//! The build script compiles it alone, so it can use nothing but `std`.
//!
//! Each exported function has the safety contract of the OpenCL function that it stands in for. Memory behind an
//! argument is read only after the driver has accepted it, or where the driver would have to read it too.
#![allow(
    unsafe_code,
    unsafe_op_in_unsafe_fn,
    non_snake_case,
    clippy::too_many_arguments,
    clippy::missing_safety_doc
)]

#[macro_use]
mod api;
mod backlog;
mod capture;
mod exports;
mod formats;
mod hooks;
mod locate;
mod log;
mod query;
mod real;
mod settings;
mod state;
mod system;
mod wire;
