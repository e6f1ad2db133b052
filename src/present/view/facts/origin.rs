//! Where a run was made and from what, for a reader who was not there.

use super::{Fact, Topic, known};
use crate::record::{InstanceRecord, Machine, Provenance, Run};
use crate::support::text;
use crate::support::values::Variables;

/// How many digits of a commit's hash are shown.
const REVISION_DIGITS: usize = 12;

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

/// The start of the hash of the commit that was built.
pub(crate) fn short_revision(build: &Provenance) -> Option<&str> {
    Some(text::head(build.revision.as_ref()?, REVISION_DIGITS))
}

/// Such as `1a2b3c4d5e6f, edited`.
pub(super) fn commit(run: &Run) -> Option<String> {
    let commit = run.commit()?;
    let hash = text::head(commit.hash, REVISION_DIGITS);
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
