//! `compile`.

use crate::build::BuildReport;
use crate::cli::args::CompileArgs;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::terminal::output;
use crate::experiment::compile::{self, Compiled};
use crate::support::error::Result;
use crate::support::{files, text};
use serde_json::json;

pub(super) fn compile(context: &Context, args: CompileArgs) -> Result<Exit> {
    let compiled = compile::compile(&context.lab(), args.into_spec()?)?;
    for built in &compiled.builds {
        for warning in &built.provenance.warnings {
            output::warning(warning);
        }
    }
    let document = json!({
        "program": compiled.program,
        "instance": compiled.instance.as_ref().map(|instance| &instance.name),
        "builds": compiled.builds,
    });
    context.answer(&document, || describe(&compiled))
}

fn describe(compiled: &Compiled) -> String {
    if !compiled.builds.is_empty() {
        let lines: Vec<String> = compiled.builds.iter().map(describe_build).collect();
        return lines.join("\n");
    }
    match &compiled.instance {
        Some(instance) if instance.is_prebuilt() => {
            format!(
                "{} is {} and is used as it is",
                instance.name,
                instance.kind.word()
            )
        }
        _ => format!("{} has nothing to build", compiled.program),
    }
}

fn describe_build(built: &BuildReport) -> String {
    let state = if built.reason.is_some() {
        "built"
    } else {
        "up to date"
    };
    let executables = text::count(built.targets.len(), "executable");
    let folder = files::shown(&built.folder);
    format!("{} is {state}: {executables} in {folder}", built.name)
}
