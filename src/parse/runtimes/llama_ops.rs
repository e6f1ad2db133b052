//! llama.cpp's `test-backend-ops`, which times or checks operators on fixed shapes.
//!
//! ```text
//! Backend 1/1: CPU
//!   ARGMAX(type=f32,ne=[32,10,1,1]):   81920 runs -    12.84 us/run -   1 kB/run -   0.10 GB/s
//!   SQR(type=f32,ne=[10,5,4,3]): OK
//!   Backend CPU: OK
//! 1/1 backends passed
//! ```

use super::llama_bench::PRODUCER;
use super::llama_loading::Loading;
use super::{clipped, headline, mean_time, number, time_of};
use crate::parse::findings::{OpenTest, append_line};
use crate::parse::{Collector, FilterSyntax, FormatSpec, Parser, Reports, report_test};
use crate::record::{Code, Diagnosis, Kernel, KernelKind, Measurement, TestStatus};
use crate::support::text::pattern;

pub(in crate::parse) const SPEC: FormatSpec = FormatSpec {
    producer: PRODUCER,
    reports: Reports::TimedTests,
    filter: FilterSyntax::Name,
    is_telltale,
    new_parser: || Box::<LlamaOpsParser>::default(),
};

const UNIT: &str = "us";

#[derive(Debug, Default)]
struct LlamaOpsParser {
    backend: Option<String>,
    /// The first that ran a case. The cases of any other have its name before theirs.
    first_backend: Option<String>,
    loading: Loading,
    /// What a check printed before its verdict.
    complaints: String,
}

impl Parser for LlamaOpsParser {
    fn read_line(&mut self, line: &str, collector: &mut Collector<'_>) -> bool {
        let line = line.trim();
        let case = pattern!(r"^(\[\w+\] .*?)?([A-Z][A-Z0-9_]*\(.*?\)):(?: +(.*))?$");
        if let Some(groups) = pattern!(r"^Backend \d+/\d+: (.+)").captures(line) {
            self.backend = Some(clipped(&groups[1]));
        } else if let Some(groups) = pattern!(r"^(\d+)/(\d+) backends passed").captures(line) {
            end_run(groups[1] == groups[2], collector);
        } else if let Some(groups) = case.captures(line) {
            let text_of = |index| groups.get(index).map_or("", |found| found.as_str());
            append_line(&mut self.complaints, text_of(1).trim());
            let test = self.full_name(text_of(2));
            self.read_outcome(test, text_of(3), collector);
        } else if let Some(open) = collector.findings.open_test.take() {
            // A backend's own messages may come between a case's name and its outcome.
            self.read_outcome(open.name, line, collector);
        } else {
            return self.loading.read_line(line) || is_telltale(line);
        }
        true
    }

    fn read_stderr_line(&mut self, line: &str) {
        self.loading.read_line(line);
    }

    fn finish(&mut self, _: &mut Collector<'_>) {}
}

impl LlamaOpsParser {
    fn full_name(&mut self, case: &str) -> String {
        let Some(backend) = &self.backend else {
            return clipped(case);
        };
        if self.first_backend.get_or_insert_with(|| backend.clone()) == backend {
            return clipped(case);
        }
        clipped(&format!("{backend}/{case}"))
    }

    fn read_outcome(&mut self, test: String, outcome: &str, collector: &mut Collector<'_>) {
        let timing = pattern!(r"\d+ runs - +(\S+) us/run").captures(outcome);
        let time = timing.and_then(|groups| number(&groups[1]));
        let status = if outcome.ends_with("FAIL") {
            TestStatus::Failed
        } else if outcome.ends_with("OK") || time.is_some() {
            TestStatus::Passed
        } else if pattern!("not supported|skipping").is_match(outcome) {
            TestStatus::Skipped
        } else {
            append_line(&mut self.complaints, outcome);
            collector.findings.open_test = Some(OpenTest::named(test));
            return;
        };

        let mut message = std::mem::take(&mut self.complaints);
        if status == TestStatus::Passed {
            message.clear();
        } else {
            append_line(&mut message, outcome.trim_end_matches("FAIL").trim());
        }
        collector.findings.open_test = None;
        report_test(collector, &test, status, &message);
        if let Some(time) = time {
            self.report_time(&test, time, collector);
        }
    }

    fn report_time(&self, test: &str, time: f64, collector: &mut Collector<'_>) {
        collector.measure(Measurement {
            test: Some(test.into()),
            ..headline(mean_time("time", time, UNIT))
        });
        let is_on_cpu = self.backend.as_deref() == Some("CPU");
        let variant = self.loading.cpu_variant().filter(|_| is_on_cpu);
        let operator = Kernel {
            backend: self.backend.clone(),
            implementation: variant.map(String::from),
            ..Kernel::named(test)
        };
        collector.measure(time_of(KernelKind::Operator, operator, time, UNIT));
    }
}

fn end_run(have_all_passed: bool, collector: &mut Collector<'_>) {
    collector.findings.complete = true;
    if !have_all_passed && collector.findings.counts.failed == 0 {
        let cause = "test-backend-ops says that a backend failed, and names no case";
        collector.fault(Diagnosis::new(Code::TestsFailed, cause, "read its output"));
    }
}

fn is_telltale(line: &str) -> bool {
    pattern!(r"^\s*(?:Testing \d+ (?:devices|backends)\s*$|\d+/\d+ backends passed)").is_match(line)
}
