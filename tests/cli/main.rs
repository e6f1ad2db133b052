//! Drives the binary as a user would. The slow tests on the real ArmCL are in `tests/real_armcl`.
//!
//! A test that needs more than a C compiler and a base system (sh, bash, coreutils, sed, grep and
//! awk), or more than an ordinary user's rights, is marked `#[ignore = "needs ..."]`.
//! `scripts/test.sh` installs what those need and runs them too.

#[path = "../support/mod.rs"]
mod support;

mod armcl;
mod board_snapshots;
mod boards;
mod builds;
mod capture;
mod clocks;
mod comparing;
mod discovery;
mod experiments;
mod exports;
mod figures;
mod floods;
mod gates;
mod guidance;
mod importing;
mod inputs;
mod instances;
mod intervals;
mod kernel_edits;
mod last_words;
mod layers;
mod limits;
mod logs;
mod manifests;
mod manual;
mod manual_pages;
mod metric_rules;
mod outputs;
mod own_programs;
mod probe;
mod profile_exports;
mod profiler;
mod quirks;
mod rebuilds;
mod reference;
mod refs;
mod repetitions;
mod reports;
mod restoring;
mod results;
mod running;
mod runtime_logs;
mod runtime_programs;
mod schemas;
mod self_test;
mod sensors;
mod sharing;
mod shells;
mod stopped_builds;
mod stopping;
mod stored;
mod stress;
mod suites;
mod sweeps;
mod target_files;
mod targets;
mod team;
mod true_results;
mod validation;
mod workbench;
