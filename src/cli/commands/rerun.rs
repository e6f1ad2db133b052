//! `rerun`.

use super::compare::{self, ROWS_SHOWN};
use crate::analysis::compare::{Comparison, Question};
use crate::analysis::differences;
use crate::cli::args::{Cli, CliCommand, RerunArgs};
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::runs;
use crate::cli::terminal::{self, layout, output, summary};
use crate::experiment::RunSpec;
use crate::experiment::rerun::Rerun;
use crate::present::view;
use crate::record::StoredRun;
use crate::support::error::{Error, Result};
use crate::support::{files, text};
use clap::Parser;
use serde_json::json;

pub(super) fn rerun(context: &Context, args: &RerunArgs) -> Result<Exit> {
    let original = runs::open(&context.store, &args.run)?;
    let rerun = Rerun::read(&context.workspace, original, &args.substitutes())?;
    let words = args.added_to(&rerun.words);
    let spec = spec_of(&words)?;

    let steps = view::rerun::steps(&rerun, &words);
    let preview = layout::paragraphs([view::rerun::title(&rerun), layout::facts(steps.clone())]);
    if args.dry_run {
        context.answer(
            &json!({ "steps": steps, "warnings": rerun.caveats }),
            || preview,
        )?;
    } else {
        output::message(&format!("{preview}\n"));
    }
    for caveat in &rerun.caveats {
        output::warning(caveat);
    }
    if args.dry_run {
        return Ok(Exit::Passed);
    }
    if !args.yes {
        terminal::confirm(
            "This runs someone else's code with your rights. Go on?",
            "--yes",
        )?;
    }

    let outcome = rerun.carry_out(&context.lab(), spec)?;
    print_result(context, &rerun, &outcome.stored)?;
    Ok(outcome.failure.into())
}

fn spec_of(words: &[String]) -> Result<RunSpec> {
    let line = ["armbench"]
        .into_iter()
        .chain(words.iter().map(String::as_str));
    match Cli::try_parse_from(line).map(|cli| cli.command) {
        Ok(CliCommand::Benchmark(args)) => args.into_spec(),
        Ok(CliCommand::Run(args)) => Ok(args.into_spec()),
        Ok(_) => Err(Error::usage("only a run or a benchmark can be repeated")),
        Err(refusal) => {
            let cause = text::gist(refusal.to_string().trim_start_matches("error: "));
            Err(Error::usage(format!(
                "the run's flags cannot be used: {cause}"
            )))
        }
    }
}

fn print_result(context: &Context, rerun: &Rerun, again: &StoredRun) -> Result<()> {
    let original = &rerun.original;
    let differences = differences::between(&original.run, &again.run);
    let mut comparison = Comparison::of(original, again, Question::at(None)).ok();
    if let Some(comparison) = &mut comparison {
        [comparison.a.label, comparison.b.label] = ["the original", "the rerun"].map(String::from);
    }

    let mut document = json!(again.run);
    document["original"] = json!(original.run.id);
    document["differences"] = json!(differences);
    document["comparison"] = json!(comparison);
    context.answer(&document, || {
        let table = layout::all_rows(&view::history::changes_table(
            &differences,
            ["Original", "Rerun"],
        ));
        layout::paragraphs([
            summary::describe(&again.run, Some(&again.folder), ROWS_SHOWN),
            comparison
                .as_ref()
                .map(compare::describe)
                .unwrap_or_default(),
            if table.is_empty() {
                "Nothing that the runs record of their machines, sources or builds differs.".into()
            } else {
                table
            },
            format!(
                "Its sources and builds stay in {}, which you may delete.",
                files::shown(&rerun.folder)
            ),
        ])
    })?;
    summary::print_diagnoses(&again.run);
    Ok(())
}
