//! The tests of ArmCL's Compute Kernel Writer.

use super::{Collector, Parser, Verdict};
use crate::record::{Code, Diagnosis, TestStatus};
use crate::support::text::pattern;

#[derive(Debug, Default)]
pub(crate) struct Ckw {
    suite: String,
    says_failed: bool,
}

impl Ckw {
    pub(crate) fn recognises(line: &str) -> bool {
        check(line.trim()).is_some()
    }
}

fn check(line: &str) -> Option<(&str, &str)> {
    let (_, [number, verdict]) = pattern!(r"^TEST (\d+): +\[(PASSED|FAILED)\]$")
        .captures(line)?
        .extract();
    Some((number, verdict))
}

impl Parser for Ckw {
    fn line(&mut self, line: &str, out: &mut Collector<'_>) -> bool {
        let line = line.trim();
        if let Some((number, verdict)) = check(line) {
            let status = if verdict == "PASSED" {
                TestStatus::Passed
            } else {
                TestStatus::Failed
            };
            out.verdict(Verdict {
                test: &format!("{}/{number}", self.suite),
                status,
                ..Verdict::default()
            });
        } else if pattern!(r"^\w{1,200}Test$").is_match(line) {
            (self.suite, out.findings.complete) = (line.into(), false);
        } else if line.starts_with("All tests passed") {
            out.findings.complete = true;
        } else {
            self.error_line(line);
            return false;
        }
        true
    }

    fn error_line(&mut self, line: &str) {
        self.says_failed |= line.contains("One or more tests failed");
    }

    fn finish(&mut self, out: &mut Collector<'_>) {
        if self.says_failed {
            (out.findings.complete, out.findings.aborts_to_fail) = (true, true);
            if out.findings.counts.failed == 0 {
                out.fault(Diagnosis::new(
                    Code::TestsFailed,
                    "it says that tests failed, and names none",
                    "read its output",
                ));
            }
        }
    }
}
