//! The run that a failed build leaves, so that a night without a figure is on record too.

use super::recorder::describe;
use crate::event::{Event, Events};
use crate::plan::Plan;
use crate::record::{Code, Diagnosis, Machine, OrEmpty, Run, Status, Store};
use crate::support::error::{Error, ErrorKind};

/// Stores a run of `plan`, if `error` is a build's. `machine` is where it would have run.
pub(crate) fn record_failed_build(
    plan: &Plan,
    error: &Error,
    machine: Option<Machine>,
    store: &Store,
    events: Events<'_>,
) {
    if error.kind != ErrorKind::Build {
        return;
    }
    let origin = plan.read_origin();
    let mut run = Run {
        status: Status::Failed,
        build_failed: true,
        diagnoses: vec![Diagnosis::of_error(Code::BuildFailed, error)],
        sources: origin.sources,
        machine: OrEmpty { known: machine },
        ..describe(plan)
    };
    // The build's error is the one that ends the command.
    let stored = store
        .create(&mut run)
        .and_then(|folder| folder.keep(&origin.files));
    if let Err(unsaved) = stored {
        events(Event::Warning(&format!(
            "the failed build left no run: {unsaved}"
        )));
    }
}
