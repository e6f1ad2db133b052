//! The line that ends a run of ArmCL's framework, and what it does to the counts.

use crate::parse::Collector;
use crate::record::{Code, Counts, Diagnosis};
use crate::support::text::{self, pattern};

/// `Executed 3 test(s) (2 passed, 0 expected failures, 1 failed, 0 crashed, 0 disabled)`
pub(super) struct RunSummary {
    /// The line does not count skipped tests. They are those that it calls executed, and that are
    /// in none of its other counts.
    counts: Counts,
}

impl RunSummary {
    pub(super) fn parse(line: &str) -> Option<Self> {
        if !line.starts_with("Executed ") {
            return None;
        }
        let summary_line = pattern!(concat!(
            r"^Executed (\d+) test\(s\) \((\d+) passed, (\d+) expected failures, ",
            r"(\d+) failed, (\d+) crashed, (\d+) disabled\)",
        ));
        let (_, numbers) = summary_line.captures(line)?.extract();
        let [executed, passed, expected, failed, crashed, disabled] = numbers.map(parse_count);

        let mut counts = Counts {
            passed: passed?,
            expected_failures: expected?,
            failed: failed?,
            crashed: crashed?,
            disabled: disabled?,
            ..Counts::default()
        };
        counts.skipped = executed?.saturating_sub(counts.ran() + counts.disabled);
        Some(Self { counts })
    }

    /// Replaces what was counted line by line in this run with the summary's counts. The summary is
    /// the authority, except that it cannot hide an error that the log shows.
    pub(super) fn settle(&self, before_run: Counts, collector: &mut Collector<'_>) {
        let seen = collector.findings.counts;
        let mut settled = before_run;
        settled.add(self.counts);
        settled.listed = seen.listed;

        if settled.failed + settled.crashed < seen.failed + seen.crashed {
            settled.failed = seen.failed;
            settled.crashed = seen.crashed;
            collector.warn("the log shows more failed tests than its summary counts");
        }
        if self.counts.skipped > 0 {
            collector.fault(tests_not_run(self.counts.skipped));
        }
        collector.findings.counts = settled;
    }
}

/// A count must fit 32 bits, so that sums cannot overflow.
fn parse_count(digits: &str) -> Option<u64> {
    digits.parse::<u32>().ok().map(u64::from)
}

fn tests_not_run(count: u64) -> Diagnosis {
    let cause = format!(
        "{} did not run, which ArmCL counts as a failure; \
         it skips a test whose asset file is missing",
        text::count(count, "test")
    );
    let cure = "give the assets folder after `--`, or leave those tests out with FILTER";
    Diagnosis::new(Code::TestsNotRun, cause, cure)
}
