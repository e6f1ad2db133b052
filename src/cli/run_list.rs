//! `results list`.

use super::args::Filters;
use super::{Context, output};
use crate::cli::exit::Exit;
use crate::present::view;
use crate::record::{Entry, RunFolder};
use crate::support::error::Result;
use crate::support::text;

impl Filters {
    fn admit(&self, entry: &Entry) -> bool {
        let is = |wanted: &Option<String>, actual: Option<&str>| {
            let plain = |name: &str| name.trim_start_matches("program:").replace('_', "-");
            wanted
                .as_deref()
                .is_none_or(|wanted| actual.map(plain) == Some(plain(wanted)))
        };
        let start = |limit: &str| text::head(&entry.started, limit.len());
        is(&self.program, entry.program.as_deref())
            && is(&self.cmd_key, entry.command.as_deref())
            && is(&self.instance, entry.instance())
            && self.tags.iter().all(|tag| entry.tags.contains(tag))
            && self
                .since
                .as_deref()
                .or(self.date.as_deref())
                .is_none_or(|limit| start(limit) >= limit)
            && self
                .until
                .as_deref()
                .or(self.date.as_deref())
                .is_none_or(|limit| start(limit) <= limit)
    }
}

pub(crate) fn list(context: &Context, filters: &Filters) -> Result<Exit> {
    let mut all = 0;
    let readable = context.store.entries().filter_map(|found| {
        found
            .inspect_err(|error| output::warning(&error.message))
            .ok()
    });
    let entries: Vec<(Entry, RunFolder)> = readable
        .inspect(|_| all += 1)
        .filter(|(entry, _)| filters.admit(entry))
        .collect();
    if context.json {
        let value = |(entry, folder): &(Entry, RunFolder)| {
            serde_json::json!({
                "id": entry.id, "name": entry.name, "started": entry.started, "program": entry.program, "command": entry.command,
                "instance": entry.instance(), "tags": entry.tags, "status": entry.status, "headline": entry.headline,
                "folder": folder.0.to_string_lossy(),
            })
        };
        return output::json(&entries.iter().map(value).collect::<Vec<_>>()).map(|()| Exit::Passed);
    }
    let row = |(entry, _): (Entry, RunFolder)| {
        let (instance, status) = (
            entry.instance().map(Into::into),
            Some(entry.status.word().into()),
        );
        let figure = entry
            .headline
            .map(|headline| view::quantity(headline.mean, &headline.unit));
        let program = entry.program.or(entry.format.map(|format| format + " log"));
        let cells = [
            Some(entry.id),
            program,
            entry.command,
            instance,
            status,
            figure,
            entry.name,
            Some(entry.tags.join(",")),
        ];
        cells.map(Option::unwrap_or_default).into()
    };
    let text = match entries.is_empty() {
        true => format!(
            "There are no {}runs in {}.",
            if all == 0 { "" } else { "such " },
            output::path(&context.store.folder)
        ),
        false => output::table(
            &[
                "Run", "Program", "Command", "Instance", "Status", ">Mean", "Name", "Tags",
            ],
            entries.into_iter().map(row),
        ),
    };
    output::text(&text).map(|()| Exit::Passed)
}
