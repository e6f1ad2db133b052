//! Stands in for a program's OpenCL library: forwards every call to the real one, and logs what
//! the device does.
//!
//! Unless it captures, it never waits for the device, wraps no handle, and holds no lock across a
//! call into the driver. The build script compiles it alone, so it can use nothing but `std`.
//!
//! Imports go one way. A module uses only those that come after it here:
//!
//! 1. `exports`, `hooks`: the functions that a program calls.
//! 2. `capture`, `enqueue`, `collect`, `info`: the work that hooks share.
//! 3. `real`, `locate`: the driver.
//! 4. `state`, `backlog`, `inventory`, `log`: what is remembered. These never call the driver.
//! 5. `settings`, `span`, `pointers`, `system`: the process around us.
//! 6. `wire`, `formats`, `places`, `api`: definitions that armbench compiles too.
//!
//! Each exported function has the safety contract of the OpenCL function that it stands in for.
//! Memory behind an argument is read only after the driver has accepted it, or where the driver
//! would have to read it too.
#![allow(unsafe_code, reason = "this library is a C interface")]
#![allow(
    non_snake_case,
    clippy::too_many_arguments,
    reason = "the functions' names and parameters are OpenCL's"
)]

mod api;
mod backlog;
mod capture;
mod collect;
mod enqueue;
mod exports;
mod formats;
mod hooks;
mod info;
mod inventory;
mod locate;
mod log;
mod places;
mod pointers;
mod real;
mod settings;
mod span;
mod state;
mod system;
mod wire;
