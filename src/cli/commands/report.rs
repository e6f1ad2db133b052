//! `report`.

use super::results_export::write_to_file;
use crate::analysis::bisection::Conclusion;
use crate::analysis::history;
use crate::analysis::ranking::Ranking;
use crate::cli::args::ReportArgs;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::runs::{self, InDoubt};
use crate::cli::terminal::output;
use crate::present::report;
use crate::record::bisection::Bisection;
use crate::record::{RunFinder, Store, StoredRun, Sweep};
use crate::support::error::{At, Result};

/// What the names on the command line stand for.
enum Subject {
    Runs(Vec<StoredRun>),
    Sweep(Box<Sweep>),
    Bisection(Box<Bisection>),
}

pub(super) fn report(context: &Context, args: &ReportArgs) -> Result<Exit> {
    let store = &context.store;
    let threshold = args.threshold;
    let page = match find_subject(store, &args.runs)? {
        Subject::Runs(runs) => {
            for error in history::unreadable(&runs, store) {
                output::warning(&format!("the history may lack a run: {error}"));
            }
            report::of_runs(&runs, threshold, store)?
        }
        Subject::Bisection(bisection) => {
            report::of_bisection(&Conclusion::of(*bisection, threshold, store))
        }
        Subject::Sweep(sweep) => report::of_sweep(&Ranking::of(*sweep, store)),
    };
    write_to_file(context, &args.output, |out| {
        out.write_all(page.as_bytes()).at("write", &args.output)
    })?;
    Ok(Exit::Passed)
}

/// A sweep is meant by its own name, if no run has that, or by three or more of its runs. Two
/// runs are a comparison, wherever they come from. Last, a name may be an experiment's.
fn find_subject(store: &Store, names: &[String]) -> Result<Subject> {
    let finder = RunFinder::new(store);
    let open = |name: &String| runs::find(&finder, name, InDoubt::Warn)?.open();
    let runs: Result<Vec<StoredRun>> = names.iter().map(open).collect();
    if let (Err(_), [only]) = (&runs, names)
        && let Some(bisection) = store.find_bisection(only)
    {
        return Ok(Subject::Bisection(Box::new(bisection)));
    }
    let sweep = match (&runs, names) {
        (Err(_), [only]) => store.find_sweep(only),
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
        .find_map(|tag| store.find_sweep(tag))
}
