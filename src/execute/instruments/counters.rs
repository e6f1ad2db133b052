//! The instructions, cycles and other events of the program's processes.

use super::instrument::{Instrument, Report};
use crate::board::counters::{BoardCounter, OpenCounter};
use crate::execute::command::LocalCommand;
use crate::process::Watchdog;
use crate::record::{Better, Measurement};
use crate::support::error::Result;
use crate::support::values::Variables;
use std::mem;

const MULTIPLEXED_NOTE: &str = "multiplexed, and scaled up from a part of the time";

/// Counts in the children of the watchdog, which starts nothing but measured programs.
pub(super) struct EventMeter<'a> {
    counters: &'a [BoardCounter],
    watchdog: &'a Watchdog,
    /// One for each of `counters`, during a repetition.
    open: Vec<Option<OpenCounter>>,
}

impl<'a> EventMeter<'a> {
    pub(super) fn if_asked_for(
        command: &'a LocalCommand<'a>,
        watchdog: &'a Watchdog,
    ) -> Option<Self> {
        let counters = &command.counters.usable;
        (!counters.is_empty()).then_some(Self {
            counters,
            watchdog,
            open: Vec::new(),
        })
    }
}

impl Instrument for EventMeter<'_> {
    fn prepare(&mut self, _env: &mut Variables) -> Result<()> {
        let open = |counter: &BoardCounter| counter.open(self.watchdog.pid()).ok();
        self.open = self.counters.iter().map(open).collect();
        Ok(())
    }

    fn report(&mut self, report: &mut Report<'_>) -> Result<()> {
        for (counter, open) in self.counters.iter().zip(mem::take(&mut self.open)) {
            let name = counter.name;
            let Some(count) = open.and_then(OpenCounter::read) else {
                report.warn(format!(
                    "`{name}` got no counter in a repetition; `--metric {name}` counts it alone"
                ));
                continue;
            };
            let mut total = Measurement::single(name, count.events, "", Better::Lower);
            if count.multiplexed_share.is_some() {
                total.note = Some(MULTIPLEXED_NOTE.into());
                report.warn(format!(
                    "`{name}` was {MULTIPLEXED_NOTE}; without --counters, `--metric {name}` counts it alone"
                ));
            }
            report.add_total(total);
        }
        Ok(())
    }
}
