//! `bisect`.

use super::compare::ROWS_SHOWN;
use crate::analysis::bisection::Conclusion;
use crate::analysis::compare::MetricKind;
use crate::cli::args::{BisectArgs, Cli, CliCommand};
use crate::cli::ck;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::terminal::{layout, output};
use crate::experiment::bisect::{self, BisectResult, DiskUse, Invocation};
use crate::present::view;
use crate::support::error::{At, Error, ErrorKind, Result};
use crate::support::files;
use clap::Parser;
use indicatif::BinaryBytes;
use serde_json::{Value, json};
use std::ffi::OsString;

pub(super) fn bisect(mut context: Context, mut args: BisectArgs) -> Result<Exit> {
    let program = args.selection.program.as_deref();
    if args.abandon {
        let bytes = bisect::abandon(&context.lab(), program)?;
        return context.answer(&json!({ "freed_bytes": bytes }), || {
            format!("Gave back {}", BinaryBytes(bytes))
        });
    }

    let mut words: Vec<String> = std::env::args_os()
        .map(|word| word.to_string_lossy().into())
        .collect();
    if args.good.is_none() {
        refuse_new_settings(&words)?;
        let invocation = bisect::last_unfinished(&context.lab(), program)?;
        let new_budget = args.measuring.budget;
        args = flags_of(&invocation)?;
        args.measuring.budget = new_budget.or(args.measuring.budget);
        let folder = &invocation.current_folder;
        std::env::set_current_dir(folder).at("go back to", folder)?;
        context = Context::open(Some(invocation.results_folder), context.terminal)?;
        words = invocation.words;
    }

    let BisectResult { conclusion, disk } = bisect::bisect(&context.lab(), args.into_spec(words)?)?;
    let conclusion = conclusion.map_err(|error| offer_to_resume(error, &disk))?;
    context.answer(&as_json(&conclusion), || describe(&conclusion, &disk))?;
    for warning in conclusion
        .confirmation
        .iter()
        .flat_map(|pair| &pair.comparison.warnings)
    {
        output::warning(warning);
    }
    Ok(match conclusion.first_bad() {
        Some(_) => Exit::Passed,
        None => Exit::NoVerdict,
    })
}

/// `--resume` alone takes the settings of the last search, so others would be lost without a word.
fn refuse_new_settings(words: &[String]) -> Result<()> {
    const ALLOWED: [&str; 5] = ["--resume", "--budget", "--json", "--quiet", "--results-dir"];
    let flags = words.iter().filter(|word| word.starts_with("--"));
    let mut names = flags.filter_map(|flag| flag.split('=').next());
    match names.find(|name| !ALLOWED.contains(name)) {
        Some(name) => Err(Error::usage(format!(
            "--resume keeps the last search's settings, so it cannot take {name}"
        ))
        .help("only --budget may change; for another search, give --good and --bad")),
        None => Ok(()),
    }
}

/// The flags of an earlier command, with the commits that its ends named then.
fn flags_of(invocation: &Invocation) -> Result<BisectArgs> {
    let line = ck::flags::translate(invocation.words.iter().map(OsString::from).collect())?;
    let Ok(CliCommand::Bisect(args)) = Cli::try_parse_from(line.words).map(|cli| cli.command)
    else {
        let error = Error::usage("the command of the last bisection cannot be read");
        return Err(error.help("type it again, with --resume"));
    };
    let [good, bad] = invocation.ends.clone().map(Some);
    Ok(BisectArgs {
        good,
        bad,
        resume: true,
        ..*args
    })
}

fn offer_to_resume(mut error: Error, disk: &DiskUse) -> Error {
    let mut help = Vec::from_iter(error.help.take().filter(|help| !help.is_empty()));
    let abandon = format!(
        "`armbench bisect --abandon` gives back {}",
        BinaryBytes(disk.bytes)
    );
    let would_fail_again = error.kind == ErrorKind::Usage && !error.is_disk_full;
    help.push(if would_fail_again {
        abandon
    } else {
        format!("`armbench bisect --resume` goes on, and {abandon}")
    });
    error.help(help.join("\n"))
}

fn as_json(conclusion: &Conclusion) -> Value {
    let bisection = &conclusion.bisection;
    let finding = bisection.finding.as_ref();
    let change = conclusion.change();
    let kernels = conclusion
        .kernels()
        .into_iter()
        .flat_map(|found| found.changes(MetricKind::Kernel));
    json!({
        "id": bisection.id,
        "first_bad": conclusion.first_bad(),
        "commit": conclusion.first_bad().and_then(|commit| bisection.facts_of(commit)),
        "candidates": finding.map(|finding| &finding.candidates),
        "ending": finding.map(|finding| finding.ending),
        "ratio": change.and_then(|change| change.ratio),
        "ratio_low": change.and_then(|change| change.ratio_low),
        "ratio_high": change.and_then(|change| change.ratio_high),
        "kernels": kernels.collect::<Vec<_>>(),
        "new_failures": conclusion.confirmation.as_ref().map(|pair| &pair.comparison.tests.new_failures),
        "explains": conclusion.share(),
        "rest": conclusion.rest().collect::<Vec<_>>(),
        "command": view::bisection::command(conclusion),
        "sought": bisection.sought,
        "steps": bisection.steps().collect::<Vec<_>>(),
        "trials": bisection.trials,
    })
}

fn describe(conclusion: &Conclusion, disk: &DiskUse) -> String {
    let tests = conclusion
        .confirmation
        .iter()
        .map(|pair| view::comparison::tests(&pair.comparison));
    let kernels = conclusion
        .kernels()
        .map(|found| view::comparison::table(found, MetricKind::Kernel));
    let tables = tests
        .chain(kernels)
        .map(|table| layout::first_rows(&table, ROWS_SHOWN, "the report has them"));

    let size = BinaryBytes(disk.bytes);
    let disk = match &disk.kept_in {
        None => format!("{size}, given back"),
        Some(folder) => format!(
            "{size} stay in {} for the next search; --abandon gives them back",
            files::shown(folder)
        ),
    };
    let mut parts = vec![layout::lead(view::bisection::lead(conclusion))];
    parts.extend(tables);
    if conclusion.bisection.sought.is_some() {
        parts.push(layout::all_rows(&view::bisection::table(conclusion)));
    }
    parts.push(layout::facts([
        (
            "Again",
            view::bisection::command(conclusion).unwrap_or_default(),
        ),
        (
            "Report",
            format!("armbench report {}", conclusion.bisection.tag()),
        ),
        ("Disk", disk),
    ]));
    layout::paragraphs(parts)
}
