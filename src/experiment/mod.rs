//! Decides what runs where. An experiment is some variants, the sites that run them, and a rule
//! for when to stop.
//!
//! Each kind of experiment has one entry: a function that takes a [`Lab`] and a description of
//! what was asked, makes plans (`planning`), hands them to a [`Site`] or to several (`farm`), and
//! returns what came of it. Nothing here prints: what happens on the way is an [`ExperimentEvent`].

// The kinds of experiment, and the other work that a site does.
pub(crate) mod attach;
pub(crate) mod bisect;
pub(crate) mod compile;
pub(crate) mod history;
pub(crate) mod profile;
pub(crate) mod relay;
pub(crate) mod rerun;
pub(crate) mod run;
pub(crate) mod saved_log;
pub(crate) mod shards;
pub(crate) mod sweep;

// What they are made of.
mod choose;
mod earlier;
mod farm;
mod jobs;
mod lab;
mod planning;
mod profiler_options;
mod range;
mod setting;
mod site;
mod spec;
mod targets;
pub(crate) mod tuner_keys;
mod variants;

pub(crate) use lab::{ExperimentEvent, Frontend, Lab, Menu, MenuItem};
pub(crate) use profiler_options::ProfilerOptions;
pub(crate) use range::RangeSpec;
pub(crate) use setting::{Axis, Effect, Setting};
pub(crate) use spec::{Continuation, RunSpec};
pub(crate) use targets::{TargetChoice, TargetOverrides};
