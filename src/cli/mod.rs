//! The command line: the only place that prints or prompts.

mod args;
mod authoring;
mod board_state;
mod choose;
mod ck;
mod ck_files;
mod clocks;
mod compare;
mod compile;
mod doctor;
mod earlier;
mod exit;
mod export;
mod farm;
mod helpers;
mod instance;
mod list;
mod live;
mod output;
mod planning;
mod probe;
mod profile;
mod progress;
mod prompt;
mod reference;
mod relay;
mod report;
mod results;
mod run;
mod run_list;
mod shards;
mod site;
mod summary;
mod sweep;
mod target;
mod workbench;

use crate::board::Board;
use crate::cli::exit::Exit;
use crate::project::workspace::Workspace;
use crate::record::Store;
use crate::support::error::{Error, Result};
use args::{Cli, Command};
use clap::Parser;
use progress::Progress;
use std::process::ExitCode;

/// What every command works with.
struct Context {
    workspace: Workspace,
    store: Store,
    json: bool,
    progress: Progress,
}

impl Context {
    fn board(&self) -> Result<Board> {
        Board::open(&self.workspace.home, &self.workspace.root)
    }

    /// Prints a command's one answer: `value` with `--json`, else `text`.
    fn answer(&self, value: &impl serde::Serialize, text: impl FnOnce() -> String) -> Result<Exit> {
        if self.json {
            output::json(value)
        } else {
            output::text(&text())
        }
        .map(|()| Exit::Passed)
    }
}

pub(crate) fn main() -> ExitCode {
    if let Some(code) = helpers::serve_if_asked() {
        return code;
    }
    let words: Vec<_> = std::env::args_os().collect();
    let mut json = words
        .iter()
        .take_while(|word| *word != "--")
        .any(|word| word == "--json" || word == "--out=json");
    let outcome = ck::translate(words).and_then(|line| {
        json |= line
            .words
            .iter()
            .take_while(|word| *word != "--")
            .any(|word| word == "--json");
        match Cli::try_parse_from(line.words) {
            Ok(cli) => dispatch(cli, &line.notes),
            Err(error) if json && error.use_stderr() => Err(Error::usage(
                error.to_string().trim().trim_start_matches("error: "),
            )),
            Err(error) => error.exit(),
        }
    });
    output::conclude(outcome, json)
}

fn dispatch(cli: Cli, notes: &[String]) -> Result<Exit> {
    notes.iter().for_each(|note| output::note(note));
    // The reference commands need no workspace, and packagers run them where there is no home folder.
    let context = || {
        let workspace = Workspace::find()?;
        let store = Store::at(
            cli.results_dir
                .unwrap_or_else(|| workspace.results_folder()),
        );
        Ok(Context {
            workspace,
            store,
            json: cli.json,
            progress: Progress::new(cli.quiet, cli.json),
        })
    };
    match cli.command {
        Command::Compile(args) => compile::compile(&context()?, args),
        Command::Run(args) => run::run(&context()?, args),
        Command::Benchmark(args) => run::benchmark(&context()?, *args),
        Command::Profile(args) => profile::profile(&context()?, args),
        Command::Compare { a, b, gate } => compare::compare(&context()?, &a, &b, gate),
        Command::Cl(args) => workbench::workbench(&context()?, args),
        Command::Sweep(args) => sweep::sweep(&context()?, args),
        Command::Report(args) => report::report(&context()?, args),
        Command::List { program } => list::list(&context()?, program.as_deref()),
        Command::Find { program } => list::find(&context()?, program.as_deref()),
        Command::Instance { action } => instance::dispatch(&context()?, action),
        Command::Clocks { action, target } => clocks::dispatch(&context()?, action, &target),
        Command::Target { action } => target::dispatch(&context()?, action),
        Command::New { name } => authoring::new(&context()?, &name),
        Command::Import { path, name } => authoring::import(&context()?, &path, name),
        Command::Doctor { target, as_target } => doctor::doctor(&context()?, &target, as_target),
        Command::Parse(args) => results::parse(&context()?, args),
        Command::Results { action } => results::dispatch(&context()?, action),
        Command::Reference(which) => reference::print(which, cli.json),
    }
}
