//! The tests of ArmCL's Compute Kernel Writer.
//!
//! ```text
//! UtilsTest
//! TEST 0: [PASSED]
//! TEST 1: [PASSED]
//! All tests passed
//! ```
//!
//! After a failure there is no such last line: the program throws "One or more tests failed".

use super::{Collector, FilterSyntax, FormatSpec, Parser, Reports, report_test};
use crate::record::{Code, Diagnosis, TestStatus};
use crate::support::text::pattern;

pub(super) const SPEC: FormatSpec = FormatSpec {
    producer: "CKW",
    reports: Reports::Tests,
    filter: FilterSyntax::Regex,
    is_telltale: |line| VerdictLine::parse(line.trim()).is_some(),
    new_parser: || Box::<CkwParser>::default(),
};

/// Names each test after the suite whose heading came last.
#[derive(Debug, Default)]
struct CkwParser {
    suite: String,
    /// Whether the program has thrown the exception that reports failures.
    says_failed: bool,
}

impl Parser for CkwParser {
    fn read_line(&mut self, line: &str, collector: &mut Collector<'_>) -> bool {
        let line = line.trim();
        if let Some(verdict) = VerdictLine::parse(line) {
            let test = format!("{}/{}", self.suite, verdict.number);
            report_test(collector, &test, verdict.status, "");
        } else if is_suite_heading(line) {
            self.suite = line.into();
            collector.findings.complete = false;
        } else if line.starts_with("All tests passed") {
            collector.findings.complete = true;
        } else {
            // A saved log may have stderr mixed in.
            self.read_stderr_line(line);
            return false;
        }
        true
    }

    fn read_stderr_line(&mut self, line: &str) {
        self.says_failed |= line.contains("One or more tests failed");
    }

    fn finish(&mut self, collector: &mut Collector<'_>) {
        if !self.says_failed {
            return;
        }

        collector.findings.complete = true;
        collector.findings.aborts_to_fail = true;
        if collector.findings.counts.failed == 0 {
            collector.fault(Diagnosis::new(
                Code::TestsFailed,
                "it says that tests failed, and names none",
                "read its output",
            ));
        }
    }
}

/// `TEST 3: [PASSED]`
struct VerdictLine<'a> {
    number: &'a str,
    status: TestStatus,
}

impl<'a> VerdictLine<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let verdict_line = pattern!(r"^TEST (\d+): +\[(PASSED|FAILED)\]$");
        let (_, [number, word]) = verdict_line.captures(line)?.extract();
        let status = match word {
            "PASSED" => TestStatus::Passed,
            _ => TestStatus::Failed,
        };
        Some(Self { number, status })
    }
}

fn is_suite_heading(line: &str) -> bool {
    pattern!(r"^\w{1,200}Test$").is_match(line)
}

#[cfg(test)]
mod tests {
    use crate::parse::Format;
    use crate::parse::tests::{counts, is_sound, read};

    #[test]
    fn the_exception_ends_a_run_with_failures() {
        let log = "ATest\nTEST 0: [FAILED]\n  what():  One or more tests failed\n";
        let findings = read(Format::Ckw, log);

        assert_eq!(counts(&findings), "1 failed");
        assert!(is_sound(&findings));
    }
}
