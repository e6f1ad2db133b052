//! What every command works with.

use super::exit::Exit;
use super::terminal::summary::SummaryForm;
use super::terminal::{Terminal, output};
use crate::event::Event;
use crate::experiment::Lab;
use crate::project::home::Home;
use crate::project::workspace::Workspace;
use crate::record::Store;
use crate::support::error::Result;
use serde::Serialize;
use std::path::PathBuf;

/// The workspace, the results folder and the terminal, as the global flags set them up.
pub(super) struct Context {
    pub workspace: Workspace,
    pub store: Store,
    /// Whether stdout is for one JSON document.
    pub json: bool,
    pub terminal: Terminal,
}

impl Context {
    pub(super) fn open(results_dir: Option<PathBuf>, terminal: Terminal) -> Result<Self> {
        let workspace = Workspace::find()?;
        let results_folder = results_dir.unwrap_or_else(|| workspace.results_folder());
        Ok(Self {
            workspace,
            store: Store::new(results_folder),
            json: terminal.is_json(),
            terminal,
        })
    }

    /// For a command that stores runs or reads them.
    pub(super) fn open_with_results(
        results_dir: Option<PathBuf>,
        terminal: Terminal,
    ) -> Result<Self> {
        let is_named = results_dir.is_some();
        let context = Self::open(results_dir, terminal)?;
        if !is_named {
            context.workspace.check_results_folder()?;
        }
        Ok(context)
    }

    pub(super) fn home(&self) -> &Home {
        &self.workspace.home
    }

    pub(super) fn lab(&self) -> Lab<'_> {
        Lab::new(&self.workspace, &self.store, &self.terminal)
    }

    /// Shows the events of work that is no experiment.
    pub(super) fn events(&self) -> impl FnMut(Event<'_>) {
        |event: Event<'_>| self.terminal.progress.show(event)
    }

    /// The form of a run's summary: JSON with `--json`, else `text_form`.
    pub(super) fn form(&self, text_form: SummaryForm) -> SummaryForm {
        if self.json {
            SummaryForm::Json
        } else {
            text_form
        }
    }

    /// Prints a command's one answer: `value` with `--json`, else `text`.
    pub(super) fn answer(
        &self,
        value: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> Result<Exit> {
        if self.json {
            output::json(value)?;
        } else {
            output::text(&text());
        }
        Ok(Exit::Passed)
    }
}
