//! Finds what keeps a program that exited by itself from passing.

use super::fault::{self, RunFault, in_open_test, stderr_tail};
use crate::parse::{Format, MetricRule, Reading};
use crate::plan::Checks;
use crate::process::ChildEnding;
use crate::project::manifest::Expect;
use crate::record::{Code, Diagnosis, Status};
use crate::support::text;

const READ_THE_OUTPUT: &str = "the whole output is in the run's folder";

/// What a repetition must show to pass.
pub(in crate::execute) struct Expected<'a> {
    pub expect: Expect,
    pub metrics: &'a [MetricRule],
    pub checks: Option<&'a Checks>,
    /// Whether the harness saw failures that do not count, which may explain a failing exit code.
    pub has_excused_failures: bool,
}

impl Expected<'_> {
    /// What the library's adapter finds wrong with the output.
    pub(super) fn failed_checks(&self, reading: &Reading) -> Vec<Diagnosis> {
        self.checks
            .map(|checks| checks.faults(reading))
            .unwrap_or_default()
    }
}

/// The first shortcoming that applies. Causes are looked for before their consequences.
pub(super) fn find(
    reading: &Reading,
    ending: Option<&ChildEnding>,
    expected: &Expected<'_>,
) -> Option<RunFault> {
    let evidence = Evidence {
        reading,
        ending,
        expected,
    };
    evidence
        .fallback()
        .or_else(|| evidence.unfinished_output())
        .or_else(|| evidence.reported_death())
        .or_else(|| evidence.failed_tests())
        .or_else(|| evidence.failing_exit())
        .or_else(|| evidence.no_tests())
        .or_else(|| evidence.missing_metrics())
        .or_else(|| evidence.no_finite_figure())
}

/// What there is to judge by.
struct Evidence<'a> {
    reading: &'a Reading,
    /// `None` for a saved log.
    ending: Option<&'a ChildEnding>,
    expected: &'a Expected<'a>,
}

impl Evidence<'_> {
    /// The output's format, unless the exit code alone decides.
    fn deciding_format(&self) -> Option<Format> {
        match self.expected.expect {
            Expect::ExitCode => None,
            _ => self.reading.format,
        }
    }

    /// It comes first, since a runtime that is told to allow none stops there.
    fn fallback(&self) -> Option<RunFault> {
        let fallback = self.reading.findings.fallback.as_ref()?;
        (!fallback.allowed).then(|| RunFault {
            status: Status::Failed,
            diagnosis: fallback.diagnosis(),
        })
    }

    fn unfinished_output(&self) -> Option<RunFault> {
        let reading = self.reading;
        let format = self.deciding_format()?;
        // A failing exit code is the better explanation.
        if self.unexcused_exit().is_some() {
            return None;
        }
        if !format.has_tests() && !reading.recognised {
            let cause = match format {
                Format::Json => "the program gave no JSON with a number in it".into(),
                _ => format!(
                    "the program printed nothing in the format {}",
                    format.word()
                ),
            };
            return Some(RunFault::new(
                Status::Failed,
                Code::NoMetrics,
                cause,
                READ_THE_OUTPUT,
            ));
        }
        if reading.findings.complete {
            return None;
        }

        let last_words = match &reading.death {
            Some(death) => format!(", with `{death}`"),
            None => String::new(),
        };
        let has_summary = reading.format.is_none_or(Format::has_tests);
        let flaw = if has_summary {
            format!("stops{} before its summary", in_open_test(reading))
        } else {
            "is cut short or damaged".into()
        };
        let cause = format!("the output {flaw}{last_words}{}", stderr_tail(reading));
        let cure = if self.ending.is_some() {
            "the program left early, or is not the one that its `parser` reads"
        } else {
            "the log is cut short, or the program died there"
        };
        Some(RunFault::new(
            Status::Incomplete,
            Code::NoSummary,
            cause,
            cure,
        ))
    }

    /// A death that no exit status shows: that of a saved log, or one behind a script or `adb`.
    fn reported_death(&self) -> Option<RunFault> {
        self.deciding_format()?;
        let death = self.reading.death.as_ref()?;
        if self.reading.findings.aborts_to_fail {
            return None;
        }
        Some(RunFault::new(
            Status::Crashed,
            Code::Crashed,
            format!("the output tells of a death: `{death}`"),
            "the results before it are kept; after the last one, a driver that crashes at exit is \
             the usual cause",
        ))
    }

    fn failed_tests(&self) -> Option<RunFault> {
        let findings = &self.reading.findings;
        let failed = findings
            .counts
            .failed
            .saturating_add(findings.counts.crashed);
        let are_counts_final = findings.complete || self.deciding_format().is_none();
        if failed > 0 && are_counts_final {
            let cause = format!(
                "{failed} of {} failed",
                text::count(findings.counts.ran(), "test")
            );
            return Some(RunFault::new(Status::Failed, Code::TestsFailed, cause, ""));
        }

        let diagnosis = findings
            .faults
            .iter()
            .find(|found| fault::spares_the_numbers(found))?;
        Some(RunFault {
            status: Status::Failed,
            diagnosis: diagnosis.clone(),
        })
    }

    fn failing_exit(&self) -> Option<RunFault> {
        let status = match self.unexcused_exit()?.exit_code {
            Some(code) => format!("code {code}"),
            None => "an unknown status".into(),
        };
        let cause = format!(
            "the program exited with {status}{}{}",
            in_open_test(self.reading),
            stderr_tail(self.reading)
        );
        Some(RunFault::new(
            Status::Failed,
            Code::ExitCode,
            cause,
            READ_THE_OUTPUT,
        ))
    }

    /// The ending, if it is a failure that excused tests do not account for.
    fn unexcused_exit(&self) -> Option<&ChildEnding> {
        let ending = self.ending?;
        let is_excused = self.expected.has_excused_failures
            && self.reading.findings.complete
            && self.signals_failed_tests(ending);
        if ending.exit_code == Some(0) || is_excused {
            return None;
        }
        Some(ending)
    }

    /// Whether `ending` is just this harness's way of saying that tests failed. Most exit with 1,
    /// some abort, and the old CTS exits with its number of errors.
    fn signals_failed_tests(&self, ending: &ChildEnding) -> bool {
        ending.exit_code == Some(1)
            || self.reading.findings.aborts_to_fail
            || self.reading.format == Some(Format::Cts)
    }

    fn no_tests(&self) -> Option<RunFault> {
        let counts = &self.reading.findings.counts;
        if !self.deciding_format()?.has_tests() || counts.ran() > 0 || counts.listed > 0 {
            return None;
        }
        let cause = if counts.skipped > 0 || counts.disabled > 0 {
            "every selected test was skipped or disabled, so nothing ran"
        } else {
            "no test ran"
        };
        let cure = "check what selects the tests: the filter, the shard or the device";
        Some(RunFault::new(Status::NoTests, Code::NoTests, cause, cure))
    }

    fn missing_metrics(&self) -> Option<RunFault> {
        let findings = &self.reading.findings;
        let is_listing = findings.counts.listed > 0;
        let has_only_numbers = self
            .deciding_format()
            .is_some_and(|format| !format.has_tests());
        if (self.expected.expect != Expect::Metrics && !has_only_numbers) || is_listing {
            return None;
        }

        let measurements = &findings.measurements;
        for rule in self.expected.metrics {
            if !measurements.iter().any(|found| rule.gave(found)) {
                return Some(unmatched_rule(rule));
            }
        }

        // A failed check has a better account of why there is no number.
        let has_number = measurements
            .iter()
            .any(|measurement| measurement.mean.is_some());
        let is_left_to_later_check = has_only_numbers && !measurements.is_empty();
        if has_number
            || is_left_to_later_check
            || !self.expected.failed_checks(self.reading).is_empty()
        {
            return None;
        }
        let (cause, cure) = if has_only_numbers {
            (
                "the output has no measurement",
                "check that the work is done",
            )
        } else {
            (
                "the tests passed, but printed no measurement",
                "check the instruments and the log level",
            )
        };
        Some(RunFault::new(Status::Failed, Code::NoMetrics, cause, cure))
    }

    /// Output that is there for its figures has some, and each is NaN or the like.
    fn no_finite_figure(&self) -> Option<RunFault> {
        let is_for_figures = match self.ending {
            Some(_) => self.expected.expect == Expect::Metrics,
            None => self.reading.format.is_some_and(Format::measures),
        };
        let measurements = self.reading.findings.measurements.iter();
        let mut primary = measurements.filter(|measurement| measurement.primary);
        let first = primary.clone().next()?;
        if !is_for_figures || primary.any(|measurement| measurement.mean.is_some()) {
            return None;
        }

        let cause = format!("{} is no finite number", first.title());
        Some(RunFault::new(
            Status::Failed,
            Code::NoMetrics,
            cause,
            "check that the work is done, and is long enough for the timer",
        ))
    }
}

fn unmatched_rule(rule: &MetricRule) -> RunFault {
    let source = match &rule.regex {
        Some(regex) => regex.as_str(),
        None => rule.json.as_deref().unwrap_or_default(),
    };
    RunFault::new(
        Status::Failed,
        Code::NoMetrics,
        format!(
            "the metric `{}` is missing: the output gave it no number",
            rule.name
        ),
        format!("compare `{source}` with the output in the run's folder"),
    )
}
