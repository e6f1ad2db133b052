//! One conformance test, from its name to its verdict.

use super::grammar::{self, ImageFormatLine};
use crate::parse::findings::{IMAGE_FORMAT, append_line};
use crate::parse::{Collector, report_test};
use crate::record::TestStatus;
use crate::support::text;

const MAX_IMAGE_FORMATS: usize = 10_000;
/// How much a warning quotes of an error that a passing test printed.
const QUOTED_BYTES: usize = 200;

/// A test that has started, with what it has printed.
#[derive(Debug, Default)]
pub(super) struct CtsTest {
    pub name: String,
    errors: String,
    /// The start of whatever else it printed.
    other_output: String,
    tried_formats: Vec<String>,
    /// A line for each image format that failed.
    failed_formats: String,
    /// The last verdict that was printed. A test may print one for each of its parts, and the
    /// harness may fail it after its own, so none is final until the harness moves on.
    verdict: Option<TestStatus>,
    /// Whether that verdict's name is the end of a longer word, as in `get_NAME passed`.
    is_verdict_doubtful: bool,
}

impl CtsTest {
    pub(super) fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    pub(super) fn verdict(&self) -> Option<TestStatus> {
        self.verdict
    }

    /// The verdict that stands if the output stops here.
    pub(super) fn verdict_without_sequel(&self) -> Option<TestStatus> {
        if self.has_failed_formats() || self.verdict == Some(TestStatus::Failed) {
            return Some(TestStatus::Failed);
        }
        self.verdict.filter(|_| !self.is_verdict_doubtful)
    }

    /// Notes the verdict in `line`. Returns whether there is one.
    pub(super) fn read_verdict(&mut self, line: &str) -> bool {
        let Some(status) = self.verdict_in(line) else {
            return false;
        };
        let before_pass = line.strip_suffix(&format!("{} passed", self.name));
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        self.is_verdict_doubtful = before_pass.is_some_and(|text| text.ends_with(is_in_word));
        if self.verdict != Some(TestStatus::Failed) {
            self.verdict = Some(status);
        }
        true
    }

    /// Fails the test if `line` says that its queue could not be finished after its verdict.
    /// Returns that verdict, which the harness has counted besides the failure.
    pub(super) fn read_late_failure(&mut self, line: &str) -> Option<TestStatus> {
        let overruled = self.verdict?;
        if !line.starts_with("clFinish failed: ") {
            return None;
        }
        append_line(&mut self.errors, line);
        self.verdict = Some(TestStatus::Failed);
        Some(overruled)
    }

    /// This test's verdict, which may be glued to the end of other text.
    fn verdict_in(&self, line: &str) -> Option<TestStatus> {
        let name = &self.name;
        let ends_with_name_and = |ending: &str| {
            let before_ending = line.strip_suffix(ending);
            before_ending.is_some_and(|text| text.ends_with(name))
        };

        if ends_with_name_and(" passed") {
            Some(TestStatus::Passed)
        } else if ends_with_name_and(" FAILED") {
            Some(TestStatus::Failed)
        } else if ends_with_name_and(" test not supported")
            || ends_with_name_and(" test currently not implemented")
            || line.contains(&format!("{name} skipped (requires"))
            || line.contains(&format!("Subtest {name} tests is not supported"))
        {
            Some(TestStatus::Skipped)
        } else {
            None
        }
    }

    pub(super) fn keep_output(&mut self, line: &str) {
        if grammar::looks_like_error(line) {
            append_line(&mut self.errors, line);
        } else {
            append_line(&mut self.other_output, line);
        }
    }

    pub(super) fn add_image_format(&mut self, line: ImageFormatLine) {
        match line {
            ImageFormatLine::Failed(name) => {
                append_line(&mut self.failed_formats, &format!("{IMAGE_FORMAT}{name}"));
            }
            ImageFormatLine::Trying(name) => {
                if self.tried_formats.len() < MAX_IMAGE_FORMATS {
                    self.tried_formats.push(name);
                }
            }
        }
    }

    fn has_failed_formats(&self) -> bool {
        !self.failed_formats.is_empty()
    }

    /// Gives the verdict. An image format that failed fails the test, whatever the harness says.
    pub(super) fn report(self, harness_status: TestStatus, collector: &mut Collector<'_>) {
        if harness_status == TestStatus::Failed || self.has_failed_formats() {
            let message = self.failure_message();
            report_test(collector, &self.name, TestStatus::Failed, &message);
            return;
        }

        if harness_status == TestStatus::Skipped {
            self.report_tried_formats(collector);
        } else if let Some(error) = self.errors.lines().next() {
            let error = text::head(error, QUOTED_BYTES);
            collector.warn(&format!("{} passed, but printed: {error}", self.name));
        }
        report_test(collector, &self.name, harness_status, "");
    }

    fn failure_message(&self) -> String {
        let mut message = self.failed_formats.clone();
        if self.errors.is_empty() {
            append_line(&mut message, &self.other_output);
        } else {
            append_line(&mut message, &self.errors);
        }
        message
    }

    /// Reports each image format that this skipped test tried as a passed test. The harness calls a
    /// whole image test unsupported when only its last part is.
    fn report_tried_formats(&self, collector: &mut Collector<'_>) {
        if self.tried_formats.is_empty() {
            return;
        }

        collector.warn(
            "tests that the harness calls unsupported did try some image formats; \
             each of those counts as a passed test",
        );
        for image_format in &self.tried_formats {
            let test = format!("{}/{image_format}", self.name);
            report_test(collector, &test, TestStatus::Passed, "");
        }
    }
}
