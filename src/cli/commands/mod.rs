//! The commands, a file for each. Their flags are in `args`.

mod authoring;
mod benchmark;
mod cl;
mod clocks;
mod clocks_show;
mod compare;
mod compile;
mod doctor;
mod instance;
mod list;
mod parse;
pub(super) mod probe;
mod profile;
mod reference;
mod report;
mod results;
mod results_export;
mod results_list;
mod run;
mod sweep;
mod target;

use super::args::{Cli, CliCommand};
use super::context::Context;
use super::exit::Exit;
use super::terminal::Terminal;
use crate::support::error::Result;

pub(super) fn dispatch(cli: Cli) -> Result<Exit> {
    // Opened only on demand: packagers run the reference commands where there is no home folder.
    let context = || Context::open(cli.results_dir, Terminal::new(cli.quiet, cli.json));
    match cli.command {
        CliCommand::Compile(args) => compile::compile(&context()?, args),
        CliCommand::Run(args) => run::run(&context()?, args),
        CliCommand::Benchmark(args) => benchmark::benchmark(&context()?, *args),
        CliCommand::Profile(args) => profile::profile(&context()?, args),
        CliCommand::Cl(args) => cl::cl(&context()?, args),
        CliCommand::Compare { a, b, gate } => compare::compare(&context()?, &a, &b, gate),
        CliCommand::Sweep(args) => sweep::sweep(&context()?, args),
        CliCommand::Report(args) => report::report(&context()?, &args),
        CliCommand::List { program } => list::list(&context()?, program.as_deref()),
        CliCommand::Find { program } => list::find(&context()?, program.as_deref()),
        CliCommand::Instance { action } => instance::instance(&context()?, action),
        CliCommand::Clocks { action, target } => clocks::clocks(&context()?, action, target),
        CliCommand::Target { action } => target::target(&context()?, action),
        CliCommand::Doctor { target, as_target } => doctor::doctor(&context()?, target, as_target),
        CliCommand::Parse(args) => parse::parse(&context()?, args),
        CliCommand::New { name } => authoring::new(&context()?, &name),
        CliCommand::Import { path, name } => authoring::import(&context()?, &path, name),
        CliCommand::Results { action } => results::results(&context()?, action),
        CliCommand::Reference(which) => reference::print(&which, cli.json),
    }
}
