//! The commands, a file for each. Their flags are in `args`.

mod authoring;
mod benchmark;
mod bisect;
mod cl;
mod clocks;
mod clocks_show;
mod compare;
mod compile;
mod doctor;
mod history;
mod instance;
mod list;
mod parse;
pub(super) mod probe;
mod profile;
mod reference;
mod report;
mod rerun;
mod results;
mod results_export;
mod results_list;
mod run;
mod sweep;
mod target;
mod trust;

use super::args::{Cli, CliCommand};
use super::context::Context;
use super::exit::Exit;
use super::terminal::Terminal;
use crate::support::error::Result;

pub(super) fn dispatch(cli: Cli) -> Result<Exit> {
    // Opened only on demand: packagers run the reference commands where there is no home folder.
    let terminal = || Terminal::new(cli.quiet, cli.json);
    let context = || Context::open(cli.results_dir.clone(), terminal());
    let with_results = || Context::open_with_results(cli.results_dir.clone(), terminal());
    match cli.command {
        CliCommand::Compile(args) => compile::compile(&context()?, args),
        CliCommand::Run(args) => run::run(&with_results()?, args),
        CliCommand::Benchmark(args) => benchmark::benchmark(&with_results()?, *args),
        CliCommand::Profile(args) => profile::profile(&with_results()?, args),
        CliCommand::Cl(args) => cl::cl(&with_results()?, &args),
        CliCommand::Compare { a, b, gate } => {
            compare::compare(&with_results()?, &a, b.as_deref(), &gate)
        }
        CliCommand::Bisect(args) => bisect::bisect(with_results()?, *args),
        CliCommand::History(args) => history::history(&with_results()?, *args),
        CliCommand::Rerun(args) => rerun::rerun(&with_results()?, &args),
        CliCommand::Sweep(args) => sweep::sweep(&with_results()?, args),
        CliCommand::Report(args) => report::report(&with_results()?, &args),
        CliCommand::List { program } => list::list(&context()?, program.as_deref()),
        CliCommand::Find { program } => list::find(&context()?, program.as_deref()),
        CliCommand::Instance { action } => instance::instance(&context()?, action),
        CliCommand::Clocks { action, target } => clocks::clocks(&context()?, action, target),
        CliCommand::Target { action } => target::target(&context()?, action),
        CliCommand::Doctor(args) => doctor::doctor(&context()?, args),
        CliCommand::Parse(args) => parse::parse(&with_results()?, args),
        CliCommand::New { name, library } => match library {
            Some(folder) => authoring::new_library(&context()?, &folder, name),
            None => authoring::new(&context()?, &name.unwrap_or_default()),
        },
        CliCommand::Import { path, name } => authoring::import(&context()?, &path, name),
        CliCommand::Results { action } => results::results(&with_results()?, action),
        CliCommand::Trust { folder, remove } => {
            trust::trust(&terminal(), folder.as_deref(), remove)
        }
        CliCommand::Reference(which) => reference::print(&which, cli.json),
    }
}
