//! GoogleTest's console output.

use super::findings::append;
use super::{Collector, Parser, Verdict};
use crate::record::{Better, Code, Diagnosis, Measurement, TestStatus};
use crate::support::text::pattern;

#[derive(Debug, Default)]
pub(crate) struct Gtest {
    open: Option<String>,
    message: String,
    /// After a run's end, failures are only listed again.
    is_in_recap: bool,
    passed_before: u64,
    failed_before: u64,
    is_in_run: bool,
    lost_a_run: bool,
    skipped_before: u64,
}

impl Gtest {
    pub(crate) fn recognises(line: &str) -> bool {
        pattern!(r"^\s*\[(?:={10}\] (?:Running )?\d+ tests? from| RUN +\] \S| +OK \] \S)")
            .is_match(line)
    }

    fn verdict(&mut self, status: TestStatus, rest: &str, out: &mut Collector<'_>) {
        let name = rest.split([' ', ',']).next().unwrap_or_default();
        let time = pattern!(r"\((\d+) ms\)$")
            .captures(rest)
            .and_then(|found| found[1].parse().ok());
        // Without its time, the line was cut short, or a test printed it.
        if self
            .open
            .as_deref()
            .map_or(time.is_none(), |open| open != name)
        {
            return;
        }
        let message = std::mem::take(&mut self.message);
        out.verdict(Verdict {
            test: name,
            id: None,
            status,
            message: if status == TestStatus::Passed {
                ""
            } else {
                &message
            },
        });
        if let Some(time) = time.filter(|_| status == TestStatus::Passed) {
            out.measure(Measurement {
                test: Some(name.into()),
                primary: !out.drops_timings,
                ..Measurement::single("time", time, "ms", Better::Lower)
            });
        }
        self.open = None;
    }

    fn recap(&mut self, tag: &str, rest: &str, out: &mut Collector<'_>) {
        let counts = &mut out.findings.counts;
        match (
            tag,
            rest.split(' ')
                .next()
                .and_then(|count| count.parse::<u32>().ok()),
        ) {
            // --gtest_brief prints no line for a test that passes.
            ("PASSED", Some(passed)) => {
                counts.passed = counts.passed.max(self.passed_before + u64::from(passed));
            }
            ("SKIPPED", Some(skipped)) => {
                counts.skipped = counts.skipped.max(self.skipped_before + u64::from(skipped));
            }
            ("FAILED", count)
                if counts.failed == self.failed_before
                    || rest.contains("SetUpTestSuite")
                    || count.is_some_and(|count| {
                        self.failed_before + u64::from(count) > counts.failed
                    }) =>
            {
                out.fault(Diagnosis::new(
                    Code::TestsFailed,
                    format!("something failed outside the tests shown: {rest}"),
                    "read its output for a failure in a suite's set-up or tear-down",
                ));
            }
            _ => {}
        }
    }
}

impl Parser for Gtest {
    fn line(&mut self, line: &str, out: &mut Collector<'_>) -> bool {
        // A test's own output may lack its line break, so a tag can stand anywhere.
        let tagged = pattern!(r"\[ *(={10}|-{10}|RUN|OK|FAILED|SKIPPED|PASSED) *\] (.*)$")
            .captures(line.trim_end());
        let Some((_, [tag, rest])) = tagged.map(|found| found.extract()) else {
            if let Some((_, [count])) = pattern!(r"YOU HAVE (\d{1,9}) DISABLED")
                .captures(line)
                .map(|found| found.extract())
            {
                out.findings.counts.disabled = count.parse().unwrap_or_default();
            }
            append(
                &mut self.message,
                if self.open.is_some() { line.trim() } else { "" },
            );
            return false;
        };
        match tag {
            "RUN" => {
                // A parallel runner, or a restart, starts the next test without ending this one.
                if let Some(test) = self.open.replace(rest.into()) {
                    out.verdict(Verdict {
                        test: &test,
                        id: None,
                        status: TestStatus::Crashed,
                        message: "it gave no verdict",
                    });
                }
                (self.is_in_recap, out.findings.complete, self.message) =
                    (false, false, String::new());
            }
            "==========" if rest.contains(" ran.") => {
                (self.is_in_recap, out.findings.complete) = (true, self.open.is_none());
            }
            "==========" => {
                let counts = out.findings.counts;
                self.lost_a_run |= !self.is_in_recap && (self.is_in_run || counts.ran() > 0);
                (self.is_in_run, self.skipped_before) = (true, counts.skipped);
                (
                    self.is_in_recap,
                    out.findings.complete,
                    self.passed_before,
                    self.failed_before,
                ) = (false, false, counts.passed, counts.failed);
            }
            _ if self.is_in_recap => self.recap(tag, rest, out),
            "OK" => self.verdict(TestStatus::Passed, rest, out),
            "FAILED" => self.verdict(TestStatus::Failed, rest, out),
            "SKIPPED" => self.verdict(TestStatus::Skipped, rest, out),
            _ => {}
        }
        true
    }

    fn finish(&mut self, out: &mut Collector<'_>) {
        out.findings.open_test = self.open.take().map(|name| (name, None));
        out.findings.complete &= !self.lost_a_run;
    }
}
