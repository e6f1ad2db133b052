//! AMD's ocltst. It exits with 0 whatever happens, so only this output tells.
//!
//! ```text
//!     Device Name: Mali-G78
//! OCLPerfMemCombine[  0]      8 short    (sec) PASSED: GPU[0] T[0] [  0],      0.020
//! OCLPerfMemCombine[  1]a.cpp:3 - wrong
//!                             4 int      (sec) FAILED: GPU[0] T[0] [  1],      0.000 bad data
//! Total Passed Tests:         1 ( 50.00%)
//! Total Failed Tests:         1 ( 50.00%)
//! Total Run Tests:            2 (100.00%)
//! ```
//!
//! A test's name is printed before it runs, so the test's own output may stand between its name and
//! its verdict.

use super::findings::OpenTest;
use super::findings::append_line;
use super::{Collector, FilterSyntax, FormatSpec, Parser, Reports, report_test};
use crate::record::{Better, Code, Diagnosis, Measurement, TestStatus};
use crate::support::text::pattern;

pub(super) const SPEC: FormatSpec = FormatSpec {
    producer: "ocltst",
    reports: Reports::Tests,
    filter: FilterSyntax::Name,
    is_telltale,
    new_parser: || Box::<OcltstParser>::default(),
};

const RATE_UNITS: [&str; 5] = ["GB/s", "Mdisp/s", "GFLOPS", "MH/s", "MB/s"];
const TIME_UNITS: [&str; 6] = ["us/disp", "sec", "ms", "us", "ns", "s"];
/// What is kept of a device's description. The driver's version comes last.
const DEVICE_FACTS: [&str; 4] = ["Device Name", "Vendor", "Device Version", "Driver Version"];

/// Pairs each test's name with the verdict that follows it.
#[derive(Debug, Default)]
struct OcltstParser {
    open_test: Option<NamedTest>,
    /// Whether the first device has been described. The others are ignored.
    has_device: bool,
}

/// A test whose name has been printed, with what it has printed since.
#[derive(Debug)]
struct NamedTest {
    name: String,
    message: String,
}

impl NamedTest {
    fn new(name: String) -> Self {
        Self {
            name,
            message: String::new(),
        }
    }
}

impl Parser for OcltstParser {
    fn read_line(&mut self, line: &str, collector: &mut Collector<'_>) -> bool {
        let mut text = line.trim();
        if let Some(start) = TestStart::parse(text) {
            self.start_test(start.name, collector);
            text = start.rest_of_line;
        }

        if let Some(end) = TestEnd::parse(text) {
            self.end_test(&end, collector);
            true
        } else if let Some(total) = TotalLine::parse(text) {
            self.read_total(&total, collector);
            true
        } else if let Some(test) = &mut self.open_test {
            append_line(&mut test.message, text);
            false
        } else {
            // A module that could not be loaded is left to the symptom search.
            self.read_device_fact(text, collector)
                || (is_telltale(text) && !text.starts_with("Could not"))
        }
    }

    fn finish(&mut self, collector: &mut Collector<'_>) {
        collector.findings.open_test = self.open_test.take().map(|test| OpenTest::named(test.name));
    }
}

impl OcltstParser {
    fn start_test(&mut self, name: String, collector: &mut Collector<'_>) {
        if let Some(unended) = self.open_test.replace(NamedTest::new(name)) {
            let message = if unended.message.is_empty() {
                "it gave no verdict"
            } else {
                &unended.message
            };
            report_test(collector, &unended.name, TestStatus::Crashed, message);
        }
        collector.findings.complete = false;
    }

    fn end_test(&mut self, end: &TestEnd<'_>, collector: &mut Collector<'_>) {
        let open_test = self.open_test.take();
        let mut test = open_test.unwrap_or_else(|| NamedTest::new("unnamed".into()));
        if end.device != "0" {
            test.name = format!("{} on device {}", test.name, end.device);
        }
        if end.was_retried {
            let name = &test.name;
            collector.warn(&format!("{name} passed only when it was tried again"));
        }

        if end.status == TestStatus::Failed {
            append_line(&mut test.message, end.error);
        } else {
            test.message.clear();
        }
        report_test(collector, &test.name, end.status, &test.message);

        if end.status == TestStatus::Passed
            && let Some(value) = end.value
        {
            collector.measure(measurement(test.name, &end.description, value));
        }
    }

    fn read_total(&mut self, total: &TotalLine<'_>, collector: &mut Collector<'_>) {
        if let Some(test) = self.open_test.take() {
            report_test(collector, &test.name, TestStatus::Crashed, &test.message);
        }

        let counts = collector.findings.counts;
        if let TotalLine::Failed { count } = *total
            && count != "0"
            && counts.failed + counts.crashed == 0
        {
            collector.fault(Diagnosis::new(
                Code::TestsFailed,
                format!("its total says that {count} failed, and it names none"),
                "read its output",
            ));
        }
        collector.findings.complete = matches!(total, TotalLine::Run);
    }

    /// Keeps a fact such as `Vendor: ARM`. Returns whether `line` is one, of the first device.
    fn read_device_fact(&mut self, line: &str, collector: &mut Collector<'_>) -> bool {
        let Some((key, value)) = line.split_once(": ") else {
            return false;
        };
        if self.has_device || !DEVICE_FACTS.contains(&key) {
            return false;
        }

        collector.fact(key, value);
        self.has_device = DEVICE_FACTS.last() == Some(&key);
        true
    }
}

/// Makes a measurement of a test's figure. Its name and its unit both come from the description, in
/// which the unit mostly stands in brackets: `copy (GB/s)`.
fn measurement(test: String, description: &str, value: f64) -> Measurement {
    let unit = description
        .rsplit([' ', '(', ')'])
        .find(|word| better_for(word).is_some())
        .unwrap_or_default();
    let without_unit = description.replace(&format!("({unit})"), "");
    let name = match without_unit.trim() {
        "" => "value",
        name => name,
    };

    let measurement = Measurement {
        test: Some(test),
        name: name.into(),
        unit: unit.into(),
        better: better_for(unit),
        primary: true,
        ..Measurement::default()
    };
    measurement.with_samples(vec![value])
}

/// Which way a figure in `unit` improves, or `None` for a word that is no known unit.
fn better_for(unit: &str) -> Option<Better> {
    if RATE_UNITS.contains(&unit) {
        Some(Better::Higher)
    } else if TIME_UNITS.contains(&unit) {
        Some(Better::Lower)
    } else {
        None
    }
}

fn is_telltale(line: &str) -> bool {
    let telltale = pattern!(concat!(
        r"The OpenCL Testing Module ",
        r"|^\s*Total (?:Passed|Run) Tests:",
        r"|(?:PASSED|FAILED): [GC]PU\[\d+\] T\[\d+\]",
        r"|^Could not load module: ",
    ));
    telltale.is_match(line)
}

/// `OCLPerfMemCombine[  0]`
struct TestStart<'a> {
    name: String,
    rest_of_line: &'a str,
}

impl<'a> TestStart<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let numbered_name = pattern!(r"^(OCL\w{1,200})\[\s*(\d{1,9})\]");
        let (whole, [name, number]) = numbered_name.captures(line)?.extract();
        Some(Self {
            name: format!("{name}[{number}]"),
            rest_of_line: line[whole.len()..].trim(),
        })
    }
}

/// `copy (GB/s) FAILED: GPU[0] T[0] [  1], 0.000 bad data (chksum 0x00000001)`
struct TestEnd<'a> {
    /// With single spaces.
    description: String,
    status: TestStatus,
    was_retried: bool,
    device: &'a str,
    value: Option<f64>,
    error: &'a str,
}

impl<'a> TestEnd<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let verdict_line = pattern!(concat!(
            r"^(?<description>.*?)\s*(?<verdict>PASSED|FAILED|Conditional PASS):",
            r"\s+[GC]PU\[(?<device>\d+)\]\s+T\[\d+\]\s+\[\s*\d+\],",
            r"\s*(?<value>\S+\.\d{3}|-?(?:inf|nan))(?:\s+(?<error>.*))?$",
        ));
        let groups = verdict_line.captures(text)?;
        let group = |name: &str| groups.name(name).map_or("", |group| group.as_str());

        let words: Vec<&str> = group("description").split_whitespace().collect();
        let description = words.join(" ");
        let status = if group("verdict") == "FAILED" {
            TestStatus::Failed
        } else if mentions_skipping(&description) {
            TestStatus::Skipped
        } else {
            TestStatus::Passed
        };
        let value = group("value").parse::<f64>().ok();
        // ocltst prints 0.000 where it measured nothing. Zero, `inf` and `nan` are not "normal".
        let value = value.filter(|value| value.is_normal());

        Some(Self {
            description,
            status,
            was_retried: group("verdict") == "Conditional PASS",
            device: group("device"),
            value,
            error: group("error").split(" (chksum").next().unwrap_or_default(),
        })
    }
}

fn mentions_skipping(description: &str) -> bool {
    pattern!("(?i)skipped").is_match(description)
}

/// `Total Failed Tests:  1 ( 50.00%)`. The total of all tests run is the output's last line.
enum TotalLine<'a> {
    Passed,
    Failed { count: &'a str },
    Run,
}

impl<'a> TotalLine<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let total_line = pattern!(r"^Total (Passed|Failed|Run) Tests:\s*(\d+) *\(");
        let (_, [word, count]) = total_line.captures(line)?.extract();
        Some(match word {
            "Passed" => Self::Passed,
            "Failed" => Self::Failed { count },
            _ => Self::Run,
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::parse::Format;
    use crate::parse::tests::{counts, is_sound, read};
    use crate::record::Better;

    const CUT_LOG: &str = "\
        OCLA[  0] copy (GB/s) PASSED: GPU[0] T[0] [  0], 12.500\n\
        OCLA[  1]a.cpp:3 - wrong\n\
        copy (GB/s) FAILED: GPU[0] T[0] [  1], 0.000 bad data (chksum 0x00000001)\n\
        OCLA[  2] Test Skipped PASSED: GPU[0] T[0] [  2], 0.000\n\
        OCLA[  3] PASSED: GPU[0] T[0] [  3], 0.000\n\
        OCLB[  0]";

    #[test]
    fn each_name_gets_the_verdict_that_follows_it() {
        let findings = read(Format::Ocltst, CUT_LOG);

        assert_eq!(counts(&findings), "2 passed, 1 failed, 1 skipped");
        assert_eq!(findings.failure_messages[0], "a.cpp:3 - wrong\nbad data");
        assert_eq!(findings.open_test, Some(super::OpenTest::named("OCLB[0]")));
        assert!(!is_sound(&findings));
    }

    #[test]
    fn zero_is_no_measurement() {
        let measurements = read(Format::Ocltst, CUT_LOG).measurements;

        assert_eq!(measurements.len(), 1);
        assert_eq!(measurements[0].name, "copy");
        assert_eq!(measurements[0].mean, Some(12.5));
        assert_eq!(measurements[0].better, Some(Better::Higher));
    }

    #[test]
    fn a_failure_that_only_the_total_shows_counts() {
        let log = "Total Failed Tests: 1 (100.00%)\nTotal Run Tests: 1 (100.00%)\n";
        assert!(!is_sound(&read(Format::Ocltst, log)));
    }
}
