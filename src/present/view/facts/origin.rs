//! Where a run was made and from what, for a reader who was not there.

use super::{Fact, Topic, known};
use crate::record::{InstanceRecord, Machine, Run, abbreviate};
use crate::support::text;
use crate::support::values::Variables;

/// The run's id, machine and build.
pub(crate) fn origin(run: &Run) -> Vec<Fact> {
    let machine = run.machine.known.as_ref();
    let build = run.builds().next();
    let request = run.request.as_ref();

    known([
        (
            Topic::Run,
            Some(list(&[Some(&run.id), run.name.as_deref()])),
        ),
        (Topic::Started, Some(moment(&run.started))),
        (Topic::Board, machine.map(board)),
        (Topic::System, machine.map(system)),
        (Topic::Library, run.instance.known.as_ref().map(library)),
        (
            Topic::Compiler,
            build.and_then(|build| build.compiler.clone()),
        ),
        (
            Topic::BuildOptions,
            build.map(|build| assignments(&build.options)),
        ),
        (
            Topic::Variables,
            request.map(|request| assignments(&request.env)),
        ),
    ])
}

/// An RFC 3339 time, to the minute.
pub(crate) fn moment(time: &str) -> String {
    let to_the_minute = text::head(time, "YYYY-MM-DDThh:mm".len());
    format!("{} UTC", to_the_minute.replace('T', " "))
}

/// Such as `1a2b3c4d5e, edited`.
pub(super) fn commit(run: &Run) -> Option<String> {
    let commit = run.commit()?;
    let hash = abbreviate(commit.hash);
    Some(list(&[Some(hash), commit.is_edited.then_some("edited")]))
}

fn board(machine: &Machine) -> String {
    list(&[
        Some(&machine.hostname),
        machine.board.as_deref(),
        machine.cpu.as_deref(),
        Some(&text::count(machine.cores, "core")),
    ])
}

fn system(machine: &Machine) -> String {
    list(&[
        machine.os.as_deref(),
        Some(&machine.kernel),
        Some(&machine.arch),
    ])
}

fn library(instance: &InstanceRecord) -> String {
    let build = &instance.provenance;
    list(&[Some(&instance.name), build.version.as_deref()])
}

/// The parts that are known, with commas between.
fn list(parts: &[Option<&str>]) -> String {
    let known_parts: Vec<&str> = parts.iter().copied().flatten().collect();
    known_parts.join(", ")
}

fn assignments(variables: &Variables) -> String {
    text::command_line(
        variables
            .iter()
            .map(|(name, value)| format!("{name}={value}")),
    )
}
