//! Which of the counters that a plan asks for this machine has.

use crate::board::Board;
use crate::board::counters::{BoardCounter, COUNTERS, CounterRefusal};
use crate::plan::Plan;
use crate::support::error::{Error, Result};
use indexmap::IndexMap;

/// The counters that can be read, and what to say of the others.
#[derive(Default)]
pub(super) struct Counters {
    pub usable: Vec<BoardCounter>,
    pub warnings: Vec<String>,
}

impl Counters {
    /// Tries each one. Fails if the metric that decides can only come from one that is refused.
    pub(super) fn for_plan(plan: &Plan, board: &Board) -> Result<Self> {
        let own_pid = std::process::id().cast_signed();
        let mut counters = Self::default();
        let mut refused: IndexMap<CounterRefusal, Vec<&str>> = IndexMap::new();

        for kind in &COUNTERS {
            let decides = plan.is_decided_by_total(kind.name);
            if !decides && !plan.counts_events {
                continue;
            }
            let counter = BoardCounter::of(kind, &board.sysfs);
            match counter.open(own_pid) {
                Ok(_) => counters.usable.push(counter),
                Err(refusal) if decides && plan.launch.parser.is_none() => {
                    let message = format!("cannot count {}: {}", kind.name, refusal.cause);
                    return Err(Error::usage(message).help(refusal.cure));
                }
                Err(refusal) => refused.entry(refusal).or_default().push(kind.name),
            }
        }

        for (CounterRefusal { cause, cure }, names) in refused {
            let names = names.join(", ");
            let warning = format!("cannot count {names}: {cause}; {cure}");
            counters.warnings.push(warning);
        }
        Ok(counters)
    }
}
