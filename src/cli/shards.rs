//! A validation run in shards, spread over targets and gathered into one result.

use super::farm::{self, Tasks};
use super::site::Site;
use super::{Context, output, summary};
use crate::cli::exit::Exit;
use crate::execute::{self, Outcome};
use crate::plan::{Plan, Shard};
use crate::present::view;
use crate::process::signals;
use crate::record::Stored;
use crate::support::error::{Error, ErrorKind, Result};

struct Shards<'a> {
    context: &'a Context,
    plan: &'a dyn Fn(&Site, Shard) -> Result<Plan>,
    /// Each one's run, or why it has none.
    parts: Vec<std::result::Result<Stored, String>>,
}

impl Tasks for Shards<'_> {
    type Task = Shard;

    fn prepare(&mut self, shard: &mut Shard, site: &Site) -> Result<Vec<Plan>> {
        // The whole gets the name.
        Ok(vec![Plan {
            name: None,
            ..(self.plan)(site, *shard)?
        }])
    }

    fn ended(
        &mut self,
        Shard { part, of }: Shard,
        outcome: Result<Vec<Outcome>>,
    ) -> Result<Vec<Shard>> {
        self.parts[part - 1] = match outcome.map(|mut outcomes| outcomes.pop()) {
            Ok(Some(Outcome { stored, .. })) => {
                let (run, counts) = (&stored.run, view::run::counts(&stored.run.counts));
                self.context.progress.say(&format!(
                    "Shard {part} of {of} on {}: {} ({counts})",
                    run.board_label(),
                    run.status.word()
                ));
                Ok(stored)
            }
            Err(error) if matches!(error.kind, ErrorKind::Usage | ErrorKind::Build) => {
                return Err(error);
            }
            other => Err(other
                .err()
                .inspect(|error| output::problem(&error.message, None))
                .map(|error| error.message)
                .unwrap_or_default()),
        };
        Ok(Vec::new())
    }
}

pub(crate) fn run(
    context: &Context,
    sites: &[Site],
    count: usize,
    plan: &dyn Fn(&Site, Shard) -> Result<Plan>,
) -> Result<Exit> {
    let name = plan(&sites[0], Shard { part: 1, of: count })?.name;
    let mut shards = Shards {
        context,
        plan,
        parts: vec![Err("it was not started".into()); count],
    };
    let stopped = farm::spread(
        context,
        sites,
        &mut shards,
        (1..=count).map(|part| Shard { part, of: count }).collect(),
        Vec::new(),
    )
    .err();
    let Some(whole) = execute::gather(&shards.parts, name, &context.store)? else {
        return Err(stopped.unwrap_or_else(|| Error::board("no shard has a result")));
    };
    stopped
        .iter()
        .for_each(|error| output::problem(&error.message, error.help.as_deref()));
    summary::report(context, &whole.run, Some(&whole.folder), false)?;
    let is_lost = shards.parts.iter().any(|part| part.is_err());
    Ok(signals::pending().map_or(
        if is_lost {
            Exit::BOARD
        } else {
            whole.run.status.failure().into()
        },
        |signal| ErrorKind::Signal(signal).into(),
    ))
}
