//! The signals that a LAVA test shell reads from a board's console.

use crate::record::{Status, Stored, TestStatus};
use crate::support::text::{head, pattern};
use std::collections::HashSet;
use std::io::{self, Write};

/// A space or `>` would end the signal, and LAVA refuses most other signs in a name.
fn word(text: &str) -> String {
    head(
        pattern!(r"[^A-Za-z0-9_.-]+")
            .replace_all(text, "_")
            .trim_matches('_'),
        200,
    )
    .into()
}

pub(crate) fn write(Stored { run, folder }: &Stored, out: &mut dyn Write) -> io::Result<()> {
    let mut seen = HashSet::new();
    let mut case = |out: &mut dyn Write, name: &str, rest: &str| {
        let name = Some(word(name))
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| "test".into());
        let numbered = (seen.len()..).map(|number| format!("{name}-{number}"));
        let name = [name.clone()]
            .into_iter()
            .chain(numbered)
            .find(|name| seen.insert(name.clone()))
            .unwrap_or_default();
        writeln!(
            out,
            "<LAVA_SIGNAL_TESTCASE TEST_CASE_ID={name} RESULT={rest}>"
        )
    };
    let result = if run.status == Status::Passed {
        "pass"
    } else {
        "fail"
    };
    writeln!(
        out,
        "<LAVA_SIGNAL_TESTSET START {}>",
        Some(word(&crate::present::view::run::subject(run)))
            .filter(|name| !name.is_empty())
            .as_deref()
            .unwrap_or("armbench")
    )?;
    case(out, "run", result)?;
    for verdict in folder.verdicts(run) {
        let result = match verdict.status {
            TestStatus::Passed => "pass",
            TestStatus::Failed | TestStatus::Crashed => "fail",
            TestStatus::Skipped | TestStatus::Listed | TestStatus::ExpectedFailure => "skip",
        };
        case(out, &verdict.test, result)?;
    }
    for series in run.tracked_series() {
        let unit = pattern!(r"[^A-Za-z0-9/%_.-]+").replace_all(series.unit, "_");
        let unit = if unit.is_empty() {
            String::new()
        } else {
            format!(" UNITS={unit}")
        };
        let name = format!("{} {}", series.test.unwrap_or_default(), series.name);
        series.mean().map_or(Ok(()), |mean| {
            case(out, &name, &format!("{result}{unit} MEASUREMENT={mean}"))
        })?;
    }
    writeln!(out, "<LAVA_SIGNAL_TESTSET STOP>")
}
