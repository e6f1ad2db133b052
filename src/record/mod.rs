//! The result of a run, as `result.json` stores it, and the folders that hold results.
//!
//! Stored fields may be added, never changed or removed. On a type that derives `JsonSchema`, the
//! `///` comments are the published schema, so notes for readers of the code start with `//`.

mod alarm;
pub(crate) mod bisection;
mod calls;
mod clocks;
mod command_line;
mod dating;
mod diagnosis;
mod entry;
mod fallback;
mod filter;
mod folder;
mod kept_file;
mod lookup;
mod metric_table;
mod metrics;
mod origin;
mod outputs;
mod profile;
mod request;
mod run;
mod shared_outputs;
mod source;
mod status;
mod store;
mod stored_verdicts;
mod sweep;
mod variant;
mod verdicts;

pub(crate) use alarm::Alarm;
pub(crate) use calls::{Call, CallKind, DeviceTimes};
pub(crate) use clocks::{
    ClockKind, ClockState, Clocks, DomainRecord, Energy, PowerMode, SensorSample, Temperature,
};
pub(crate) use command_line::flag_name;
pub(crate) use dating::id_for_now;
pub(crate) use diagnosis::{Code, Diagnosis};
pub(crate) use entry::RunEntry;
pub(crate) use fallback::{ALLOW_FALLBACK, BACKEND, Fallback, RAN_ON};
pub(crate) use filter::RunFilter;
pub(crate) use folder::{RunFolder, StoredRun};
pub(crate) use kept_file::KeptFile;
pub(crate) use lookup::{FoundRun, RunFinder};
pub(crate) use metric_table::{MetricTable, RareMeasurement, Trust};
pub(crate) use metrics::{
    Better, CPU_TIME, FIRST_INFERENCE, Kernel, KernelKind, LostFigure, Measurement, Metric,
    MetricName, PEAK_MEMORY, Thresholds, WALL_TIME, metric_title,
};
pub(crate) use origin::{InstanceRecord, Machine, OpenClDevice, Provenance, TargetRecord};
pub(crate) use outputs::{
    OutputCheck, OutputRule, Reference, ValueType, repetition_folder, show_error,
};
pub(crate) use profile::{
    Activity, Captured, KernelActivity, KernelSource, LocalSize, PROFILER, Profile, TunerUse, Work,
};
pub(crate) use request::{Interleaving, Request, StopReason, Stopping};
pub(crate) use run::{FileDigest, HashedFile, Headline, OrEmpty, Repetition, Run, SCHEMA};
pub(crate) use source::{Commit, CommitFacts, Source, SourceKind, abbreviate};
pub(crate) use status::Status;
pub(crate) use store::{RunInProgress, Store};
pub(crate) use sweep::{
    COMMAND_AXIS, ENV_AXIS_PREFIX, INSTANCE_AXIS, PROGRAM_AXIS, Point, REVISION_AXIS, Sweep,
};
pub(crate) use variant::{Variant, setting_name};
pub(crate) use verdicts::{Counts, Failure, FailureGroup, TestStatus, TestVerdict};
