//! Drives the binary as a user would. The slow tests on the real ArmCL are in `tests/real_armcl.rs`.

#[path = "../support/mod.rs"]
mod support;
#[path = "../support/manual.rs"]
mod support_manual;

mod armcl;
mod boards;
mod builds;
mod capture;
mod clocks;
mod comparing;
mod discovery;
mod exports;
mod instances;
mod layers;
mod limits;
mod logs;
mod manifests;
mod manual;
mod own_programs;
mod probe;
mod profile_exports;
mod profiler;
mod reports;
mod restoring;
mod results;
mod running;
mod shells;
mod stored;
mod stress;
mod suites;
mod sweeps;
mod targets;
mod validation;
mod workbench;
