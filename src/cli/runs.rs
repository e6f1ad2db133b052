//! Opens the stored runs that the command line names.

use super::terminal::output;
use crate::record::{FoundRun, RunEntry, RunFilter, RunFinder, RunFolder, Store, StoredRun};
use crate::support::error::Result;

/// What to do when a name may mean a newer run, which cannot be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum InDoubt {
    Warn,
    /// For a gate or a removal, which must not act on the wrong run.
    Fail,
}

pub(super) fn find(finder: &RunFinder<'_>, name: &str, in_doubt: InDoubt) -> Result<RunFolder> {
    accept(finder.find(name)?, in_doubt)
}

/// Opens the variants of the experiment that `name` means, if it means one.
pub(super) fn open_experiment(
    finder: &RunFinder<'_>,
    name: &str,
    in_doubt: InDoubt,
) -> Option<Result<Vec<StoredRun>>> {
    let open = |found| accept(found, in_doubt)?.open();
    let variants = finder.find_experiment(name)?;
    Some(variants.and_then(|variants| variants.into_iter().map(open).collect()))
}

fn accept(found: FoundRun, in_doubt: InDoubt) -> Result<RunFolder> {
    match found.doubt {
        Some(doubt) if in_doubt == InDoubt::Fail => return Err(doubt),
        Some(doubt) => output::warning(&doubt.message),
        None => {}
    }
    Ok(found.folder)
}

/// Opens one run to show it.
pub(super) fn open(store: &Store, name: &str) -> Result<StoredRun> {
    find(&RunFinder::new(store), name, InDoubt::Warn)?.open()
}

/// Opens the newest run that `filter` admits, and that `name` means. `latest` means any.
pub(super) fn open_selected(store: &Store, name: &str, filter: &RunFilter) -> Result<StoredRun> {
    if filter.admits_all() {
        return open(store, name);
    }
    let is_meant = |entry: &RunEntry| {
        name == "latest" || entry.id.starts_with(name) || entry.name.as_deref() == Some(name)
    };
    let mut newest_first = selected(store, filter).rev();
    let (_, folder) = newest_first
        .find(|(entry, _)| is_meant(entry))
        .ok_or_else(|| store.no_such_runs())?;
    folder.open()
}

/// The runs that `filter` admits, oldest first. A damaged run gets a warning.
pub(super) fn selected(
    store: &Store,
    filter: &RunFilter,
) -> impl DoubleEndedIterator<Item = (RunEntry, RunFolder)> {
    store.select(filter).filter_map(|found| {
        found
            .inspect_err(|damage| output::warning(&damage.message))
            .ok()
    })
}
