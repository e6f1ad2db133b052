//! armbench's side of the OpenCL profiler: putting the forwarder in place, and making sense of its
//! logs.
//!
//! `digest` leads each log through `log` (records), `process` (calls), `join` (calls with their
//! device times) and `totals`.

mod captures;
mod digest;
mod fitting;
mod forwarders;
mod idle;
mod join;
mod log;
mod process;
mod totals;
mod window;
#[path = "../../../forwarder/wire.rs"]
pub(crate) mod wire;

pub(crate) use captures::ScriptPart;
pub(crate) use digest::{digest, logged_pids};
pub(crate) use forwarders::{EMBEDDED, Forwarders, ProfiledProgram};
pub(crate) use totals::Totals;
pub(crate) use window::Window;
