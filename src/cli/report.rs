//! `report`.

use super::args::ReportArgs;
use super::{Context, export};
use crate::analysis::ranking::Ranking;
use crate::cli::exit::Exit;
use crate::present::report;
use crate::record::Stored;
use crate::support::error::{At, Result};

pub(crate) fn report(context: &Context, args: ReportArgs) -> Result<Exit> {
    let store = &context.store;
    let runs: Result<Vec<Stored>> = args.runs.iter().map(|wanted| store.open(wanted)).collect();
    let sweep = match (&runs, &args.runs[..]) {
        (Err(_), [only]) => store.find_sweep(only),
        // Two runs are a comparison, wherever they come from.
        (Ok(runs), [_, _, _, ..]) => {
            let shared = runs[0]
                .run
                .tags
                .iter()
                .filter(|tag| runs.iter().all(|stored| stored.run.tags.contains(tag)));
            shared
                .filter(|tag| tag.contains(':'))
                .find_map(|tag| store.find_sweep(tag))
        }
        _ => None,
    };
    let page = match sweep {
        Some(sweep) => report::of_sweep(&Ranking::of(sweep, store)),
        None => report::of_runs(
            &runs?,
            args.threshold
                .unwrap_or(crate::analysis::compare::THRESHOLD),
            store,
        )?,
    };
    export::to_file(context, &args.output, |out| {
        out.write_all(page.as_bytes()).at("write", &args.output)
    })
}
