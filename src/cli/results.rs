//! `parse` and `results`.

use super::args::{ParseArgs, ResultsAction};
use super::{Context, summary};
use crate::cli::exit::Exit;
use crate::execute;
use crate::parse::{Setup, Symptoms};
use crate::plan::KnownFailures;
use crate::record::{Run, RunFolder};
use crate::support::error::{At, Result};
use crate::support::text;
use std::fs::{self, File};
use std::io::{self, Read};

pub(crate) fn parse(context: &Context, args: ParseArgs) -> Result<Exit> {
    let (name, source): (String, Box<dyn Read>) = match args.file.to_str() {
        Some("-") => ("stdin".into(), Box::new(io::stdin().lock())),
        _ => (
            args.file.display().to_string(),
            Box::new(File::open(&args.file).at("read", &args.file)?),
        ),
    };
    let libraries = context
        .workspace
        .library_names()
        .into_iter()
        .map(|name| Ok(context.workspace.library(&name)?.symptoms));
    let symptoms = libraries
        .chain([Symptoms::common()])
        .collect::<Result<Vec<_>>>()?
        .concat();
    let setup = Setup {
        format: args.format,
        is_saved_log: true,
        symptoms: &symptoms,
        ..Setup::default()
    };
    let known = args
        .known_failures
        .as_deref()
        .map(KnownFailures::read)
        .transpose()?;
    let mut run = Run {
        name: args.labels.name,
        tags: args.labels.tags,
        ..Run::new("parse")
    };
    let saves = args.save || run.name.is_some() || !run.tags.is_empty();
    let room = saves.then(|| context.store.reserve()).transpose()?;
    let folder = saves.then(|| context.store.create(&mut run)).transpose()?;
    let parsed = execute::parse_log(
        source,
        &name,
        setup,
        known.as_ref(),
        run,
        folder.as_ref(),
        &mut context.progress.events(),
    );
    drop(room);
    let saved = parsed.and_then(|run| {
        folder
            .iter()
            .try_for_each(|folder| folder.save(&run))
            .map(|()| run)
    });
    let run =
        saved.inspect_err(|_| _ = folder.as_ref().map(|folder| fs::remove_dir_all(&folder.0)))?;
    summary::report(context, &run, folder.as_ref(), false)?;
    Ok(run.status.failure().into())
}

pub(crate) fn dispatch(context: &Context, action: Option<ResultsAction>) -> Result<Exit> {
    match action.unwrap_or_else(|| ResultsAction::List(Default::default())) {
        ResultsAction::List(filters) => super::run_list::list(context, &filters),
        ResultsAction::Show { run } => show(context, &context.store.find(&run)?),
        ResultsAction::Export(args) => super::export::export(context, args),
        ResultsAction::Remove { runs } => remove(context, &runs),
    }
}

fn show(context: &Context, folder: &RunFolder) -> Result<Exit> {
    let run = folder.load()?;
    context.answer(&folder.read::<serde_json::Value>()?, || {
        let mut lines = vec![
            summary::describe(&run, Some(folder), usize::MAX),
            String::new(),
            format!("Started {}", run.started),
        ];
        lines
            .extend((!run.argv.is_empty()).then(|| format!("$ {}", text::command_line(&run.argv))));
        lines.extend(
            run.warnings
                .iter()
                .map(|warning| format!("warning: {warning}")),
        );
        for diagnosis in &run.diagnoses {
            lines.push(format!("error: {}", diagnosis.cause));
            lines.extend((!diagnosis.cure.is_empty()).then(|| format!("help: {}", diagnosis.cure)));
        }
        lines.join("\n")
    })
}

/// Nothing is deleted unless every name is found.
fn remove(context: &Context, names: &[String]) -> Result<Exit> {
    let folders = names
        .iter()
        .map(|name| context.store.find(name))
        .collect::<Result<Vec<_>>>()?;
    let removed = context.store.remove(&folders)?;
    context.answer(&serde_json::json!({ "removed": removed }), || {
        format!("Removed {}", removed.join(", "))
    })
}
