//! The CPU time and the peak memory of the program's processes.

use super::instrument::{Instrument, Report};
use crate::plan::metric_choice::may_mean;
use crate::record::{Better, CPU_TIME, Measurement, PEAK_MEMORY};
use crate::support::error::Result;

const UPPER_BOUND_NOTE: &str =
    "only an upper bound: the program is no larger than the helper that starts it";

/// Records what the kernel has counted by the time that the processes end.
pub(super) struct ResourceMeter;

impl Instrument for ResourceMeter {
    fn report(&mut self, report: &mut Report<'_>) -> Result<()> {
        let Some(usage) = report.ending.usage else {
            return Ok(());
        };
        let record = &mut report.repetition.record;
        record.user_s = Some(usage.user.as_secs_f64());
        record.system_s = Some(usage.system.as_secs_f64());
        record.peak_memory_bytes = Some(usage.peak_bytes);

        let seconds = (usage.user + usage.system).as_secs_f64();
        let bytes = usage.peak_bytes as f64;
        report.add_total(Measurement::single(CPU_TIME, seconds, "s", Better::Lower));

        let mut memory = Measurement::single(PEAK_MEMORY, bytes, "bytes", Better::Lower);
        if usage.is_peak_inherited() {
            memory.note = Some(UPPER_BOUND_NOTE.into());
            let chosen = report.run.chosen_metric();
            if chosen.is_some_and(|chosen| may_mean(chosen, PEAK_MEMORY)) {
                report.warn(format!(
                    "`{PEAK_MEMORY}` is {UPPER_BOUND_NOTE}, so a change may not show"
                ));
            }
        }
        report.add_total(memory);
        Ok(())
    }
}
