//! The framework's JSON printer, the only source of raw samples.

use super::json_tokens::{Token, walk};
use super::measurement;
use crate::parse::findings::append;
use crate::parse::{Collector, Parser, Verdict};
use crate::record::{Code, Diagnosis, TestStatus};
use crate::support::limits;
use crate::support::text::pattern;

#[derive(Debug, Default)]
pub(crate) struct Json {
    text: String,
    is_too_large: bool,
}

/// The parts of one test, gathered until its object ends.
#[derive(Debug, Default)]
struct Test<'a> {
    status: TestStatus,
    message: String,
    samples: Vec<f64>,
    unit: &'a str,
    /// v17.12 and v18.01 give an OpenCL sample as labelled nanosecond readings.
    readings: Vec<&'a str>,
    in_nanoseconds: bool,
}

impl Json {
    pub(crate) fn recognises(line: &str) -> bool {
        pattern!(r#"^\s*(?:\{.*)?"(?:Version"\s*:\s*"arm_compute_version=|(?:CL_DEVICE_VERSION|Dataset mode|expected_errors|list_tests)"\s*:|tests" : \{)"#).is_match(line)
    }
}

impl<'a> Test<'a> {
    fn take(&mut self, name: &str, path: &[&str], token: Token<'a>, out: &mut Collector<'_>) {
        match (path, token) {
            // All but the first message of a list come out empty.
            ([_, ""], Token::Text("")) => {}
            ([list @ ("errors" | "expected_errors"), _], Token::Text(text)) => {
                self.status = self
                    .status
                    .max(super::status_of_error(text, *list != "errors"));
                append(
                    &mut self.message,
                    text.strip_prefix("ERROR: ")
                        .unwrap_or(text)
                        .trim_end_matches([';', ' ']),
                );
            }
            (["infos", _], Token::Text(text)) if super::is_missing_asset(text) => {
                self.status = self.status.max(TestStatus::Skipped);
            }
            (["measurements", _, "raw", ..], _)
                if size_of_val(&self.samples[..]) >= limits::MEASUREMENTS_BYTES =>
            {
                out.refuse_measurements();
            }
            (["measurements", _, "raw", _], Token::Number(sample)) => self.samples.push(sample),
            (["measurements", _, "raw", _, _], Token::Text(reading))
                if self.readings.len() < 100 =>
            {
                self.readings.push(reading);
            }
            (["measurements", _, "raw", _], Token::End) => {
                let readings = std::mem::take(&mut self.readings);
                let reading = |label: &str| {
                    readings.chunks_exact(2).find(|pair| pair[0] == label)?[1]
                        .parse::<u64>()
                        .ok()
                };
                let duration = reading("end")
                    .zip(reading("start"))
                    .and_then(|(end, start)| end.checked_sub(start));
                self.samples
                    .extend(duration.map(|nanoseconds| nanoseconds as f64));
                self.in_nanoseconds = true;
            }
            (["measurements", _, "unit"], Token::Text(unit)) => self.unit = unit,
            (["measurements", metric], Token::End) => {
                let (mut samples, mut unit) = (
                    std::mem::take(&mut self.samples),
                    std::mem::take(&mut self.unit),
                );
                if std::mem::take(&mut self.in_nanoseconds) {
                    match measurement::seconds_in(unit) {
                        Some(seconds) => samples
                            .iter_mut()
                            .for_each(|sample| *sample /= (seconds * 1e9).round()),
                        None => unit = "ns",
                    }
                }
                if samples.iter().any(|sample| !sample.is_finite()) {
                    out.warn(&format!(
                        "samples of {metric} that are no finite number were left out"
                    ));
                }
                if !out.drops_timings && out.has_room_for_measurement() {
                    out.measure(measurement::named(Some(name), metric, unit).with_samples(samples));
                }
            }
            ([], Token::End) => {
                let test = std::mem::take(self);
                out.verdict(Verdict {
                    test: name,
                    id: None,
                    status: test.status,
                    message: &test.message,
                });
            }
            _ => {}
        }
    }
}

impl Parser for Json {
    fn line(&mut self, line: &str, _: &mut Collector<'_>) -> bool {
        self.overflow("\n");
        self.overflow(line);
        Self::recognises(line)
    }

    fn overflow(&mut self, piece: &str) {
        self.is_too_large |= self.text.len() + piece.len() > limits::ARMCL_JSON_BYTES;
        if !self.is_too_large {
            self.text.push_str(piece);
        }
    }

    fn finish(&mut self, out: &mut Collector<'_>) {
        let mut test = Test::default();
        let is_closed = walk(&self.text, |path, token| match (path, token) {
            ([key], Token::Text(value)) => super::header(key, value.trim(), out),
            (["list_tests", id, "name"], Token::Text(test)) => {
                out.verdict(Verdict {
                    test,
                    id: id.parse().ok(),
                    status: TestStatus::Listed,
                    message: "",
                });
            }
            (["tests", name, inside @ ..], token) => test.take(name, inside, token, out),
            _ => {}
        });
        out.findings.complete = is_closed;
        if out.findings.counts.skipped > 0 {
            let cause = "some tests did not run, because their asset files are missing";
            out.fault(Diagnosis::new(
                Code::TestsNotRun,
                cause,
                "give the assets folder, or leave those tests out with a filter",
            ));
        }
        if self.is_too_large {
            out.warn("only the first 256 MiB of ArmCL's JSON were read; its pretty output has no such limit");
        }
        measurement::label_wall_clocks(&mut out.findings.measurements);
    }
}

#[cfg(test)]
mod tests {
    use crate::parse::{Format, read};
    use proptest::prelude::*;

    fn file_of(tests: &[(String, Vec<u16>)]) -> String {
        let one = |(name, samples): &(String, Vec<u16>)| {
            let raw = samples
                .iter()
                .map(|sample| format!("{sample}.0000"))
                .collect::<Vec<_>>()
                .join(",");
            format!(
                r#""{name}" : {{"errors" : [], "expected_errors" : [], "infos" : [],"measurements" : {{"Wall clock/Wall clock time" : {{"raw" : [{raw}],"unit" : "us"}}}}}}"#
            )
        };
        format!(
            r#"{{"CommandLine" : "b --filter=\d"x\ ","tests" : {{{}}}}}"#,
            tests.iter().map(one).collect::<Vec<_>>().join(",")
        )
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]
        #[test]
        fn samples_read_back_and_a_cut_invents_nothing(
            tests in prop::collection::vec((r"CL/[a-z\\{}\[\],:=é]{1,9}", prop::collection::vec(any::<u16>(), 1..5)), 1..5),
            cut in any::<prop::sample::Index>(),
        ) {
            let file = file_of(&tests);
            let whole = read(Format::ArmclJson, &file);
            let found: Vec<_> = whole.measurements.iter().map(|one| (one.test.clone().unwrap(), one.samples.iter().map(|s| *s as u16).collect::<Vec<_>>())).collect();
            prop_assert_eq!((whole.complete, whole.counts.passed as usize, &found), (true, tests.len(), &tests));
            let part = read(Format::ArmclJson, &file[..file.floor_char_boundary(cut.index(file.len()))]);
            prop_assert!(!part.complete && whole.measurements.starts_with(&part.measurements));
        }
    }

    #[test]
    fn old_opencl_samples_are_end_minus_start() {
        let file = r#"{"tests" : {"t" : {"errors" : ["ERROR: bad "x" value; ",""], "expected_errors" : [],"measurements" : {"OpenCLTimer/k #0" : {"avg" : 1,"raw" : [["queued","1","submit","2","start","1000000","end","3500000"]],"unit" : "ms"}}}}}"#;
        let findings = read(Format::ArmclJson, file);
        assert_eq!(findings.measurements[0].samples, [2.5]);
        assert_eq!(
            (
                findings.counts.failed,
                findings.failures[0].message.as_str()
            ),
            (1, r#"bad "x" value"#)
        );
    }
}
