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

use super::args::{Cli, Command};
use super::context::Context;
use super::exit::Exit;
use super::terminal::Terminal;
use crate::support::error::Result;

pub(super) fn dispatch(cli: Cli) -> Result<Exit> {
    // Opened only on demand: packagers run the reference commands where there is no home folder.
    let context = || Context::open(cli.results_dir, Terminal::new(cli.quiet, cli.json));
    match cli.command {
        Command::Compile(args) => compile::compile(&context()?, args),
        Command::Run(args) => run::run(&context()?, args),
        Command::Benchmark(args) => benchmark::benchmark(&context()?, *args),
        Command::Profile(args) => profile::profile(&context()?, args),
        Command::Cl(args) => cl::cl(&context()?, args),
        Command::Compare { a, b, gate } => compare::compare(&context()?, &a, &b, gate),
        Command::Sweep(args) => sweep::sweep(&context()?, args),
        Command::Report(args) => report::report(&context()?, &args),
        Command::List { program } => list::list(&context()?, program.as_deref()),
        Command::Find { program } => list::find(&context()?, program.as_deref()),
        Command::Instance { action } => instance::instance(&context()?, action),
        Command::Clocks { action, target } => clocks::clocks(&context()?, action, target),
        Command::Target { action } => target::target(&context()?, action),
        Command::Doctor { target, as_target } => doctor::doctor(&context()?, target, as_target),
        Command::Parse(args) => parse::parse(&context()?, args),
        Command::New { name } => authoring::new(&context()?, &name),
        Command::Import { path, name } => authoring::import(&context()?, &path, name),
        Command::Results { action } => results::results(&context()?, action),
        Command::Reference(which) => reference::print(&which, cli.json),
    }
}
