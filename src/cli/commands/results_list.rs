//! `results list`.

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::terminal::{layout, output};
use crate::present::view::Column;
use crate::record::setting_name::COMMAND;
use crate::record::{Commit, RunEntry, RunFilter, RunFolder};
use crate::support::error::Result;
use crate::support::files;
use crate::support::units::display::quantity;
use serde_json::{Value, json};

/// Prints the stored runs that `filter` admits. A damaged run gets a warning, and hides no other.
pub(super) fn list(context: &Context, filter: &RunFilter) -> Result<Exit> {
    context.store.check_readable()?;
    let mut has_any_run = false;
    let mut listed = Vec::new();
    for found in context.store.entries() {
        match found {
            Ok((entry, folder)) => {
                has_any_run = true;
                if filter.admits(&entry) {
                    listed.push((entry, folder));
                }
            }
            Err(error) => output::warning(&error.message),
        }
    }

    if context.json {
        let entries = listed.iter().map(|(entry, folder)| as_json(entry, folder));
        output::json(&entries.collect::<Vec<_>>())?;
    } else if listed.is_empty() {
        let runs = if has_any_run { "such runs" } else { "runs" };
        let folder = files::shown(&context.store.folder);
        output::text(&format!("There are no {runs} in {folder}."));
    } else {
        output::text(&table(listed.into_iter().map(|(entry, _)| entry)));
    }
    Ok(Exit::Passed)
}

fn as_json(entry: &RunEntry, folder: &RunFolder) -> Value {
    json!({
        "id": entry.id,
        "name": entry.name,
        "started": entry.started,
        "program": entry.program,
        "command": entry.command,
        "instance": entry.instance(),
        "variant": entry.variant,
        "commit": entry.commit().map(|commit| commit.hash),
        "dirty": entry.commit().map(|commit| commit.is_edited),
        "board": entry.board_title(),
        "target": entry.target.as_ref().map(|target| &target.name),
        "build_failed": entry.build_failed,
        "tags": entry.tags,
        "status": entry.status,
        "headline": entry.headline,
        "folder": folder.path().to_string_lossy(),
    })
}

fn table(entries: impl Iterator<Item = RunEntry>) -> String {
    let header = [
        Column::text("Run"),
        Column::text("Program"),
        Column::text("Command"),
        Column::text("Instance"),
        Column::text("Commit"),
        Column::text("Board"),
        Column::text("Status"),
        Column::number("Mean"),
        Column::text("Name"),
        Column::text("Tags"),
    ];
    layout::table(&header, entries.map(row))
}

fn row(entry: RunEntry) -> Vec<String> {
    let instance = entry.instance().unwrap_or_default().to_owned();
    let commit = entry.commit().map(Commit::label).unwrap_or_default();
    let board = entry.board_title();
    let status = if entry.build_failed {
        "failed to build"
    } else {
        entry.status.word()
    };
    // A parsed log has a format, and no program.
    let program = entry.program.or(entry.format.map(|format| format + " log"));
    let mean = entry
        .headline
        .map(|headline| quantity(headline.mean, &headline.unit));
    let variant = entry.variant.unwrap_or_default();
    let command = entry.command.or(variant.settings.get(COMMAND).cloned());
    // A name that the user gave has the variant's label in it.
    let is_news =
        ![command.as_ref(), Some(&instance), Some(&commit)].contains(&Some(&variant.label));
    let label = (is_news && !variant.label.is_empty()).then(|| format!("({})", variant.title()));
    vec![
        entry.id,
        program.unwrap_or_default(),
        command.unwrap_or_default(),
        instance,
        commit,
        board,
        status.into(),
        mean.unwrap_or_default(),
        entry.name.or(label).unwrap_or_default(),
        entry.tags.join(","),
    ]
}
