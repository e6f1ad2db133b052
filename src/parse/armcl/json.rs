//! The JSON printer of ArmCL's framework, the only source of raw samples.
//!
//! ```text
//! {"Version" : "arm_compute_version=v24.11", "Iterations" : "2", "tests" : {
//!   "CL/Scale/RunSmall" : {"errors" : [], "expected_errors" : [], "infos" : [], "measurements" : {
//!     "Wall clock/Wall clock time" : {"raw" : [2.0185,2.0251], "unit" : "ms"}}}}}
//! ```

use super::json_tokens::{self, ARRAY_ITEM, JsonToken};
use super::{PRODUCER, TestError, collect_header_entry, is_missing_asset, measurement};
use crate::parse::findings::append_line;
use crate::parse::{
    Collector, FilterSyntax, FormatSpec, ParsedVerdict, Parser, Reports, report_test,
};
use crate::record::{Code, Diagnosis, TestStatus};
use crate::support::limits;
use crate::support::text::pattern;
use std::mem;

pub(in crate::parse) const SPEC: FormatSpec = FormatSpec {
    producer: PRODUCER,
    reports: Reports::Tests,
    filter: FilterSyntax::Regex,
    is_telltale,
    new_parser: || Box::<ArmclJsonParser>::default(),
};

/// Far more than the labels and times of one old OpenCL sample.
const MAX_TIMESTAMP_STRINGS: usize = 100;
const NANOSECONDS_PER_SECOND: f64 = 1e9;

/// Keeps the text, and reads it at the end.
#[derive(Debug, Default)]
struct ArmclJsonParser {
    text: String,
    is_too_large: bool,
}

impl Parser for ArmclJsonParser {
    fn read_line(&mut self, line: &str, _: &mut Collector<'_>) -> bool {
        self.push("\n");
        self.push(line);
        is_telltale(line)
    }

    fn read_overflow(&mut self, piece: &str) {
        self.push(piece);
    }

    fn finish(&mut self, collector: &mut Collector<'_>) {
        collector.findings.complete = read_document(&self.text, collector);
        measurement::label_wall_clocks(&mut collector.findings.measurements);

        if collector.findings.counts.skipped > 0 {
            collector.fault(Diagnosis::new(
                Code::TestsNotRun,
                "some tests did not run, because their asset files are missing",
                "give the assets folder, or leave those tests out with a filter",
            ));
        }
        if self.is_too_large {
            collector.warn(
                "only the first 256 MiB of ArmCL's JSON were read; \
                 its pretty output has no such limit",
            );
        }
    }
}

impl ArmclJsonParser {
    fn push(&mut self, piece: &str) {
        self.is_too_large |= self.text.len() + piece.len() > limits::ARMCL_JSON_BYTES;
        if !self.is_too_large {
            self.text.push_str(piece);
        }
    }
}

fn is_telltale(line: &str) -> bool {
    let own_key = pattern!(concat!(
        r#"^\s*(?:\{.*)?"(?:Version"\s*:\s*"arm_compute_version="#,
        r#"|(?:CL_DEVICE_VERSION|Dataset mode|expected_errors|list_tests)"\s*:"#,
        r#"|tests" : \{)"#,
    ));
    own_key.is_match(line)
}

/// Reports the settings, tests and measurements in `document`. Returns whether it was whole.
fn read_document(document: &str, collector: &mut Collector<'_>) -> bool {
    let mut test = TestObject::default();
    json_tokens::walk(document, |path, token| match (path, token) {
        ([key], JsonToken::Text(value)) => collect_header_entry(key, value.trim(), collector),
        (["list_tests", id, "name"], JsonToken::Text(name)) => collector.verdict(ParsedVerdict {
            test: name,
            id: id.parse().ok(),
            status: TestStatus::Listed,
            message: "",
        }),
        (["tests", name, inner_path @ ..], _) => test.read(name, inner_path, token, collector),
        _ => {}
    })
}

/// The parts of one test, gathered until its object ends.
#[derive(Debug, Default)]
struct TestObject<'a> {
    status: TestStatus,
    message: String,
    measurement: MeasurementObject<'a>,
}

impl<'a> TestObject<'a> {
    /// `path` leads from the object of the test `name` to `token`.
    fn read(
        &mut self,
        name: &str,
        path: &[&str],
        token: JsonToken<'a>,
        collector: &mut Collector<'_>,
    ) {
        match (path, token) {
            // ArmCL prints all but the first message of a list as empty strings.
            ([_, ARRAY_ITEM], JsonToken::Text("")) => {}
            ([list @ ("errors" | "expected_errors"), _], JsonToken::Text(text)) => {
                let is_expected = *list == "expected_errors";
                self.add_error(TestError { text, is_expected });
            }
            (["infos", _], JsonToken::Text(info)) if is_missing_asset(info) => {
                self.status = self.status.max(TestStatus::Skipped);
            }
            (["measurements", metric], JsonToken::End) => {
                mem::take(&mut self.measurement).report(name, metric, collector);
            }
            (["measurements", _, inner_path @ ..], _) => {
                self.measurement.read(inner_path, token, collector);
            }
            ([], JsonToken::End) => {
                let test = mem::take(self);
                report_test(collector, name, test.status, &test.message);
            }
            _ => {}
        }
    }

    fn add_error(&mut self, error: TestError<'_>) {
        self.status = self.status.max(error.status());
        let message = error.message().trim_end_matches([';', ' ']);
        append_line(&mut self.message, message);
    }
}

/// The parts of one measurement, gathered until its object ends.
#[derive(Debug, Default)]
struct MeasurementObject<'a> {
    samples: Vec<f64>,
    unit: &'a str,
    /// v17.12 and v18.01 give an OpenCL sample as labels and times: `["start","10","end","35"]`.
    timestamps: Vec<&'a str>,
    /// Those times are in nanoseconds, whatever `unit` says.
    is_in_nanoseconds: bool,
}

impl<'a> MeasurementObject<'a> {
    fn read(&mut self, path: &[&str], token: JsonToken<'a>, collector: &mut Collector<'_>) {
        let is_full = size_of_val(self.samples.as_slice()) >= limits::MEASUREMENTS_BYTES;
        match (path, token) {
            (["raw", ..], _) if is_full => collector.refuse_measurements(),
            (["raw", _], JsonToken::Number(sample)) => self.samples.push(sample),
            (["raw", _], JsonToken::Text(_)) => self.samples.push(f64::NAN),
            (["raw", _, _], JsonToken::Text(text)) => self.add_timestamp_string(text),
            (["raw", _], JsonToken::End) => self.end_timestamps(),
            (["unit"], JsonToken::Text(unit)) => self.unit = unit,
            _ => {}
        }
    }

    fn add_timestamp_string(&mut self, text: &'a str) {
        if self.timestamps.len() < MAX_TIMESTAMP_STRINGS {
            self.timestamps.push(text);
        }
    }

    /// Makes a sample of one list of labels and times: the time from its `start` to its `end`.
    fn end_timestamps(&mut self) {
        let times = self.timestamp("start").zip(self.timestamp("end"));
        let nanoseconds = times.and_then(|(start, end)| end.checked_sub(start));
        // A NaN is left out later, with a warning.
        let sample = nanoseconds.map_or(f64::NAN, |nanoseconds| nanoseconds as f64);
        self.samples.push(sample);
        self.timestamps.clear();
        self.is_in_nanoseconds = true;
    }

    fn timestamp(&self, wanted_label: &str) -> Option<u64> {
        let (pairs, _) = self.timestamps.as_chunks();
        let [_, time] = pairs.iter().find(|[label, _]| *label == wanted_label)?;
        time.parse().ok()
    }

    fn report(mut self, test: &str, name: &str, collector: &mut Collector<'_>) {
        if self.is_in_nanoseconds {
            self.convert_from_nanoseconds();
        }
        if !collector.drops_timings && collector.accepts_measurements() {
            let measurement = measurement::named(Some(test), name, self.unit);
            collector.measure(measurement.with_samples(self.samples));
        }
    }

    /// Converts the samples to `unit`. If that is no unit of time, they stay in nanoseconds.
    fn convert_from_nanoseconds(&mut self) {
        let Some(seconds_per_unit) = measurement::seconds_in(self.unit) else {
            self.unit = "ns";
            return;
        };
        let nanoseconds_per_unit = (seconds_per_unit * NANOSECONDS_PER_SECOND).round();
        for sample in &mut self.samples {
            *sample /= nanoseconds_per_unit;
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::parse::Format;
    use crate::parse::tests::{counts, cut_short, read};
    use proptest::prelude::*;
    use proptest::sample::Index;

    /// A passing test with one measurement.
    #[derive(Debug)]
    struct TimedTest {
        name: String,
        samples: Vec<f64>,
    }

    fn timed_tests() -> impl Strategy<Value = Vec<TimedTest>> {
        let awkward_name = r"CL/[a-z\\{}\[\],:=é]{1,9}";
        let samples = prop::collection::vec(any::<u16>().prop_map(f64::from), 1..5);
        let test = (awkward_name, samples).prop_map(|(name, samples)| TimedTest { name, samples });
        prop::collection::vec(test, 1..5)
    }

    fn document_of(tests: &[TimedTest]) -> String {
        let members: Vec<String> = tests.iter().map(member_for).collect();
        let members = members.join(",");
        format!(r#"{{"CommandLine" : "b --filter=\d"x\ ","tests" : {{{members}}}}}"#)
    }

    fn member_for(TimedTest { name, samples }: &TimedTest) -> String {
        let raw: Vec<String> = samples.iter().map(|time| format!("{time:.4}")).collect();
        let raw = raw.join(",");
        let no_messages = r#""errors" : [], "expected_errors" : [], "infos" : []"#;
        let time = format!(r#""Wall clock/Wall clock time" : {{"raw" : [{raw}],"unit" : "us"}}"#);
        format!(r#""{name}" : {{{no_messages},"measurements" : {{{time}}}}}"#)
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn samples_read_back(tests in timed_tests()) {
            let findings = read(Format::ArmclJson, &document_of(&tests));

            prop_assert!(findings.complete);
            prop_assert_eq!(findings.counts.passed, tests.len() as u64);
            prop_assert_eq!(findings.measurements.len(), tests.len());
            for (measurement, test) in findings.measurements.iter().zip(&tests) {
                prop_assert_eq!(measurement.test.as_ref(), Some(&test.name));
                prop_assert_eq!(&measurement.samples, &test.samples);
            }
        }

        #[test]
        fn a_cut_document_invents_nothing(tests in timed_tests(), cut in any::<Index>()) {
            let document = document_of(&tests);
            let whole = read(Format::ArmclJson, &document);
            let part = read(Format::ArmclJson, cut_short(&document, cut));

            prop_assert!(!part.complete);
            prop_assert!(whole.measurements.starts_with(&part.measurements));
        }
    }

    #[test]
    fn old_opencl_samples_are_end_minus_start() {
        let document = r#"{"tests" : {"t" : {"measurements" : {"OpenCLTimer/k #0" : {"avg" : 1,
            "raw" : [["queued","1","submit","2","start","1000000","end","3500000"]],
            "unit" : "ms"}}}}}"#;
        let findings = read(Format::ArmclJson, document);

        assert_eq!(findings.measurements[0].samples, [2.5]);
    }

    #[test]
    fn an_error_may_hold_bare_quotes() {
        let document = r#"{"tests" : {"t" : {"errors" : ["ERROR: bad "x" value; ",""]}}}"#;
        let findings = read(Format::ArmclJson, document);

        assert_eq!(counts(&findings), "1 failed");
        assert_eq!(findings.failure_messages[0], r#"bad "x" value"#);
    }
}
