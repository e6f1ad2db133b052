//! `trust`.

use crate::cli::exit::Exit;
use crate::cli::terminal::{Terminal, output};
use crate::event::Event;
use crate::project::home::Home;
use crate::project::workspace::TrustedFolders;
use crate::support::error::Result;
use serde_json::json;
use std::path::Path;

/// It opens no workspace, because the one that we stand in may be the one that is refused.
pub(super) fn trust(terminal: &Terminal, folder: Option<&Path>, removes: bool) -> Result<Exit> {
    let home = Home::from_environment()?;
    let trusted = TrustedFolders::of(&home);
    let events = &mut |event: Event<'_>| terminal.progress.show(event);
    match folder {
        Some(folder) if removes => trusted.remove(folder, events)?,
        Some(folder) => trusted.add(folder, events)?,
        None => {}
    }

    let folders = trusted.list()?;
    if terminal.is_json() {
        output::json(&json!({ "trusted": folders }))?;
    } else if folders.is_empty() {
        output::text("Other users' programs and profiles are used in no folder.");
    } else {
        output::text("Other users' programs and profiles are used in:");
        for folder in &folders {
            output::text(&format!("  {}", folder.display()));
        }
    }
    Ok(Exit::Passed)
}
