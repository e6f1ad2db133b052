//! Which of the stored runs a command is about.

use super::{RunEntry, RunFolder, Store};
use crate::support::error::{Error, Result};
use crate::support::{files, text};

/// A run must meet all that is set.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct RunFilter {
    pub program: Option<String>,
    pub command: Option<String>,
    pub instance: Option<String>,
    pub tags: Vec<String>,
    /// Any of these will do.
    pub targets: Vec<String>,
    /// The start of an RFC 3339 time.
    pub since: Option<String>,
    pub until: Option<String>,
}

impl RunFilter {
    pub(crate) fn admits_all(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn admits(&self, entry: &RunEntry) -> bool {
        has_name(entry.program.as_deref(), self.program.as_deref())
            && has_name(entry.command.as_deref(), self.command.as_deref())
            && has_name(entry.instance(), self.instance.as_deref())
            && self.tags.iter().all(|tag| entry.tags.contains(tag))
            && (self.targets.is_empty() || self.targets.iter().any(|name| ran_on(entry, name)))
            && self.is_in_period(&entry.started)
    }

    /// Times are RFC 3339, which compares as text. A limit counts only as far as it is spelt out, so
    /// a day includes all its hours.
    fn is_in_period(&self, started: &str) -> bool {
        let (since, until) = (self.since.as_deref(), self.until.as_deref());
        since.is_none_or(|first| text::head(started, first.len()) >= first)
            && until.is_none_or(|last| text::head(started, last.len()) <= last)
    }
}

/// Whether `actual` is the wanted name, if one is wanted. CK's spelling of a name, with `program:`
/// or underscores, is the same name.
fn has_name(actual: Option<&str>, wanted: Option<&str>) -> bool {
    let normalised = |name: &str| name.trim_start_matches("program:").replace('_', "-");
    wanted.is_none_or(|wanted| actual.map(normalised) == Some(normalised(wanted)))
}

/// A board goes by its target's name or address, by Slurm's name for it, and by its id. One that was
/// no target goes by its hostname.
fn ran_on(entry: &RunEntry, name: &str) -> bool {
    let machine = entry.machine.known.as_ref();
    let is_named = match &entry.target {
        Some(target) => {
            name == target.name || name == target.url || Some(name) == target.node.as_deref()
        }
        None => machine.is_some_and(|machine| machine.hostname == name),
    };
    is_named || machine.is_some_and(|machine| machine.id.as_deref() == Some(name))
}

impl Store {
    /// The runs that `filter` admits, oldest first. A damaged run is an error among them.
    pub(crate) fn select<'a>(
        &self,
        filter: &'a RunFilter,
    ) -> impl DoubleEndedIterator<Item = Result<(RunEntry, RunFolder)>> + use<'a> {
        self.entries().filter(|found| match found {
            Ok((entry, _)) => filter.admits(entry),
            Err(_) => true,
        })
    }

    /// The error for a filter that admits no run.
    pub(crate) fn no_such_runs(&self) -> Error {
        let folder = files::shown(&self.folder);
        Error::usage(format!("there are no such runs in {folder}"))
            .help("`armbench results list` shows those that there are")
    }
}
