//! `benchmark` with variants, and what it measures and runs around each start.

mod command_lines;
mod costs;
mod hooks;
mod instances;
mod kernels;
mod revisions;
mod settings;
mod verdicts;
