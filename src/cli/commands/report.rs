//! `report`.

use super::results_export::write_to_file;
use crate::analysis::bisection::Conclusion;
use crate::analysis::history::around;
use crate::analysis::ranking::Ranking;
use crate::cli::args::ReportArgs;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::runs::{self, InDoubt};
use crate::cli::terminal::output;
use crate::experiment::history::{self, HistorySpec};
use crate::present::report;
use crate::record::bisection::Bisection;
use crate::record::{RunFilter, RunFinder, Store, StoredRun, Sweep};
use crate::support::error::{At, Result};
use std::fs;
use std::path::Path;

/// What the names on the command line stand for.
enum Subject {
    Runs(Vec<StoredRun>),
    Sweep(Box<Sweep>),
    Bisection(Box<Bisection>),
    /// All the runs that the filter admits.
    Team,
}

pub(super) fn report(context: &Context, args: &ReportArgs) -> Result<Exit> {
    let store = &context.store;
    let threshold = args.threshold;
    let filter = args.filters.filter();
    let page = match subject(store, args, &filter)? {
        Subject::Team => {
            let spec = HistorySpec::of_all(filter, threshold);
            report::of_history(&history::read(&context.lab(), &spec)?)
        }
        Subject::Runs(runs) => {
            for error in around::unreadable(&runs, store) {
                output::warning(&format!("the history may lack a run: {error}"));
            }
            report::of_runs(&runs, threshold, store)?
        }
        Subject::Bisection(bisection) => {
            report::of_bisection(&Conclusion::of(*bisection, threshold, store))
        }
        Subject::Sweep(mut sweep) => {
            sweep.threshold = threshold.or(sweep.threshold);
            report::of_sweep(&Ranking::of(*sweep, store))
        }
    };

    let mut file = args.output.clone();
    if is_folder(&file) {
        fs::create_dir_all(&file).at("create", &file)?;
        file.push("index.html");
    }
    write_to_file(context, &file, |out| {
        out.write_all(page.as_bytes()).at("write", &file)
    })?;
    Ok(Exit::Passed)
}

fn is_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with('/')
}

fn subject(store: &Store, args: &ReportArgs, filter: &RunFilter) -> Result<Subject> {
    match &args.runs[..] {
        [] if args.all || !filter.admits_all() || is_folder(&args.output) => Ok(Subject::Team),
        [] => find_subject(store, &["latest".into()]),
        names if filter.admits_all() => find_subject(store, names),
        names => {
            let runs = names
                .iter()
                .map(|name| runs::open_selected(store, name, filter));
            runs.collect::<Result<_>>().map(Subject::Runs)
        }
    }
}

/// A sweep is meant by its own name, if no run has that, or by three or more of its runs. Two
/// runs are a comparison, wherever they come from. Last, a name may be an experiment's.
fn find_subject(store: &Store, names: &[String]) -> Result<Subject> {
    let finder = RunFinder::new(store);
    let open = |name: &String| runs::find(&finder, name, InDoubt::Warn)?.open();
    let runs: Result<Vec<StoredRun>> = names.iter().map(open).collect();
    if let (Err(_), [only]) = (&runs, names)
        && let Some(bisection) = store.find_bisection(only)?
    {
        return Ok(Subject::Bisection(Box::new(bisection)));
    }
    let sweep = match (&runs, names) {
        (Err(_), [only]) => store.find_sweep(only)?,
        (Ok(runs), _) if runs.len() > 2 => sweep_of_all(store, runs),
        _ => None,
    };
    let experiment = || match names {
        [only] => runs::open_experiment(&finder, only, InDoubt::Warn),
        _ => None,
    };
    match sweep {
        Some(sweep) => Ok(Subject::Sweep(Box::new(sweep))),
        None => experiment().unwrap_or(runs).map(Subject::Runs),
    }
}

/// The sweep whose tag all of `runs` have.
fn sweep_of_all(store: &Store, runs: &[StoredRun]) -> Option<Sweep> {
    let is_shared = |tag: &&String| runs.iter().all(|stored| stored.run.tags.contains(tag));
    // A sweep's tag has a colon. A tag without one is the user's, even if a sweep has that name.
    let may_be_sweep_tag = |tag: &&String| tag.contains(':');
    let tags = runs.first()?.run.tags.iter();
    tags.filter(is_shared)
        .filter(may_be_sweep_tag)
        .find_map(|tag| store.find_sweep(tag).ok()?)
}
