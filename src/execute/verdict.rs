//! Decides whether a repetition passed. A pass needs the exit status, the end marker and something
//! that really ran; anything less names its cause.

use crate::parse::{Format, MetricRule, Reading};
use crate::plan::Checks;
use crate::process::{Ending, Stop, signals};
use crate::project::manifest::Expect;
use crate::record::{Code, Diagnosis, Status, Trust};
use crate::support::text;
use crate::support::values::Span;
use signal_hook::consts::{SIGABRT, SIGILL, SIGKILL};

const READ_THE_OUTPUT: &str = "the whole output is in the run's folder";

pub(crate) struct Expected<'a> {
    pub expect: Expect,
    pub metrics: &'a [MetricRule],
    pub checks: Option<&'a Checks>,
    /// Whether failures that do not count explain a failing exit code.
    pub excuses_exit: bool,
}

#[derive(Debug)]
pub(crate) struct Judgement {
    pub status: Status,
    pub diagnoses: Vec<Diagnosis>,
    pub trust: Trust,
}

/// How a process ended that did not exit by itself. Empty when the test it was in is not to blame.
pub(crate) fn death(ending: &Ending) -> Option<String> {
    match (ending.stop, ending.signal) {
        (Some(Stop::Silence(limit)), _) => Some(format!("no output for {}", Span(limit))),
        (Some(_), _) => Some(String::new()),
        (None, signal) => signal.map(|signal| format!("killed by {}", signals::name(signal))),
    }
}

/// A saved log has no `ending`.
pub(crate) fn judge(
    reading: &Reading,
    ending: Option<&Ending>,
    expected: &Expected<'_>,
) -> Judgement {
    let symptoms = |fatal: bool| {
        reading
            .symptoms
            .iter()
            .filter(move |(_, is_fatal)| *is_fatal == fatal)
            .map(|(symptom, _)| symptom.clone())
    };
    let mut disqualifying: Vec<Diagnosis> = expected
        .checks
        .map(|checks| checks.faults(reading))
        .unwrap_or_default();
    disqualifying.extend(
        symptoms(true).chain(
            reading
                .findings
                .faults
                .iter()
                .filter(|fault| !is_about_some_tests(fault))
                .cloned(),
        ),
    );
    let trust = if disqualifying.is_empty() {
        Trust::Salvaged
    } else {
        Trust::Void
    };

    let outcome = ending
        .and_then(|ending| abnormal_end(reading, ending))
        .or_else(|| shortcoming(reading, ending, expected));
    let Some((status, general)) = outcome else {
        let (status, trust) = if disqualifying.is_empty() {
            (Status::Passed, Trust::Clean)
        } else {
            (Status::Failed, trust)
        };
        return Judgement {
            status,
            diagnoses: disqualifying,
            trust,
        };
    };
    let mut diagnoses = disqualifying;
    if status != Status::Interrupted {
        diagnoses.extend(symptoms(false));
    }
    // A file is missing because the program failed, not the other way round.
    diagnoses.retain(|diagnosis| {
        diagnosis.code != Code::NoFile || ending.is_some_and(Ending::succeeded)
    });
    // A known message explains a failure better than its exit code or its count of tests does.
    if diagnoses.is_empty()
        || !matches!(
            general.code,
            Code::ExitCode | Code::TestsFailed | Code::NoSummary | Code::NoMetrics
        )
    {
        diagnoses.push(general);
    }
    // A program that says it went wrong, with no tests to say where, has not measured anything.
    let disowned = !reading.format.is_some_and(Format::has_tests)
        && ending.is_some_and(|ending| {
            ending.stop.is_none() && ending.exit_code.is_some_and(|code| code != 0)
        });
    Judgement {
        status,
        diagnoses,
        trust: if disowned { Trust::Void } else { trust },
    }
}

/// Such a fault fails the run, and leaves the other tests' numbers good.
fn is_about_some_tests(fault: &Diagnosis) -> bool {
    matches!(fault.code, Code::TestsNotRun | Code::TestsFailed)
}

fn place(reading: &Reading) -> String {
    reading
        .findings
        .open_test
        .as_ref()
        .map(|(test, _)| format!(" in {}", text::head(test, 300)))
        .unwrap_or_default()
}

fn last_words(reading: &Reading) -> String {
    let lines: String = reading
        .last_errors
        .iter()
        .map(|line| format!("\n    {line}"))
        .collect();
    if lines.is_empty() {
        lines
    } else {
        format!("; stderr ends:{lines}")
    }
}

fn abnormal_end(reading: &Reading, ending: &Ending) -> Option<(Status, Diagnosis)> {
    let place = place(reading);
    let timed_out = |what: String, flag: &str| match reading.findings.complete {
        true => Diagnosis::new(
            Code::HungAtExit,
            "the program finished, then hung until its time limit",
            "its results are kept; a driver that hangs at exit is the usual cause",
        ),
        false => Diagnosis::new(
            Code::TimedOut,
            format!("the program {what}{place} and was ended"),
            format!("allow more time with {flag}"),
        ),
    };
    Some(match (ending.stop, ending.signal) {
        (Some(Stop::Signal(signal)), _) => (
            Status::Interrupted,
            Diagnosis::new(
                Code::Interrupted,
                format!("stopped by {}{place}", signals::name(signal)),
                "",
            ),
        ),
        (Some(Stop::Timeout(limit)), _) => (
            Status::TimedOut,
            timed_out(
                format!("ran past its limit of {}", Span(limit)),
                "--timeout",
            ),
        ),
        (Some(Stop::Silence(limit)), _) => (
            Status::TimedOut,
            timed_out(
                format!("printed nothing for {}", Span(limit)),
                "--idle-timeout",
            ),
        ),
        (Some(Stop::Abandoned), _) => (
            Status::Failed,
            Diagnosis::new(
                Code::CannotRun,
                "the program's output could not be kept",
                "free some disk space",
            ),
        ),
        (None, Some(SIGABRT)) if reading.findings.aborts_to_fail => return None,
        (None, Some(SIGKILL)) => {
            let cause = format!(
                "the program was killed by SIGKILL{place}, probably because the board ran out of memory"
            );
            (
                Status::Crashed,
                Diagnosis::new(
                    Code::Killed,
                    cause,
                    "check `dmesg` for the OOM killer; close other programs, add swap or use a smaller workload",
                ),
            )
        }
        (None, Some(signal)) => {
            let cause = format!(
                "the program crashed with {}{place}{}",
                signals::name(signal),
                last_words(reading)
            );
            let cure = if signal == SIGILL {
                "it uses instructions that this CPU lacks: rebuild it for this machine"
            } else {
                "rerun it under a debugger, or with a debug build; the whole output is in the run's folder"
            };
            (Status::Crashed, Diagnosis::new(Code::Crashed, cause, cure))
        }
        (None, None) => return None,
    })
}

fn shortcoming(
    reading: &Reading,
    ending: Option<&Ending>,
    expected: &Expected<'_>,
) -> Option<(Status, Diagnosis)> {
    let (findings, counts) = (&reading.findings, &reading.findings.counts);
    let needs_tests = reading.format.is_some() && expected.expect != Expect::ExitCode;
    // A harness exits with 1 for failed tests, but for the old CTS, which adds up its errors. Any other code is news.
    let is_for_failures = |ending: &Ending| {
        ending.exit_code == Some(1)
            || findings.aborts_to_fail
            || reading.format == Some(Format::Cts)
    };
    let bad_exit = ending.filter(|ending| {
        ending.exit_code != Some(0)
            && !(expected.excuses_exit && findings.complete && is_for_failures(ending))
    });
    let fail = |code: Code, cause: String, cure: &str| {
        Some((Status::Failed, Diagnosis::new(code, cause, cure)))
    };
    if reading.format.is_some_and(|format| !format.has_tests())
        && !reading.recognised
        && needs_tests
        && bad_exit.is_none()
    {
        return fail(
            Code::NoMetrics,
            "the program gave no JSON with a number in it".into(),
            READ_THE_OUTPUT,
        );
    }
    if needs_tests && !findings.complete && bad_exit.is_none() {
        let cause = format!(
            "the output stops{} before its summary{}",
            place(reading),
            last_words(reading)
        );
        let cure = if ending.is_some() {
            "the program left early, or is not the one that its `parser` reads"
        } else {
            "the log is cut short, or the program died there"
        };
        return Some((
            Status::Incomplete,
            Diagnosis::new(Code::NoSummary, cause, cure),
        ));
    }
    let bad = counts.failed.saturating_add(counts.crashed);
    if bad > 0 && (findings.complete || !needs_tests) {
        return fail(
            Code::TestsFailed,
            format!("{bad} of {} failed", text::count(counts.ran(), "test")),
            "",
        );
    }
    if let Some(fault) = findings
        .faults
        .iter()
        .find(|fault| is_about_some_tests(fault))
    {
        return Some((Status::Failed, fault.clone()));
    }
    if let Some(ending) = bad_exit {
        let code = ending
            .exit_code
            .map_or_else(|| "an unknown status".into(), |code| format!("code {code}"));
        return fail(
            Code::ExitCode,
            format!(
                "the program exited with {code}{}{}",
                place(reading),
                last_words(reading)
            ),
            READ_THE_OUTPUT,
        );
    }
    if needs_tests
        && reading.format.is_some_and(Format::has_tests)
        && counts.ran() == 0
        && counts.listed == 0
    {
        let cause = if counts.skipped + counts.disabled > 0 {
            "every selected test was skipped or disabled, so nothing ran"
        } else {
            "no test ran"
        };
        return Some((
            Status::NoTests,
            Diagnosis::new(
                Code::NoTests,
                cause,
                "check what selects the tests: the filter, the shard or the device",
            ),
        ));
    }
    if expected.expect != Expect::Metrics || counts.listed > 0 {
        return None;
    }
    if let Some(rule) = expected.metrics.iter().find(|rule| {
        !findings
            .measurements
            .iter()
            .any(|one| one.name == rule.name)
    }) {
        let cause = format!(
            "the metric `{}` is missing: the output gave it no number",
            rule.name
        );
        let source = rule
            .regex
            .as_ref()
            .map(|regex| regex.as_str())
            .or(rule.json.as_deref())
            .unwrap_or_default();
        return fail(
            Code::NoMetrics,
            cause,
            &format!("compare `{source}` with the output in the run's folder"),
        );
    }
    let is_explained = || {
        expected
            .checks
            .is_some_and(|checks| !checks.faults(reading).is_empty())
    };
    if findings.measurements.iter().all(|one| one.mean.is_none()) && !is_explained() {
        return fail(
            Code::NoMetrics,
            "the tests passed, but printed no measurement".into(),
            "check the instruments and the log level",
        );
    }
    None
}
