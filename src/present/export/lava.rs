//! The signals that a LAVA test shell reads from a board's console.

use crate::analysis::series::{self, Series};
use crate::present::view;
use crate::record::{Status, StoredRun, TestStatus};
use crate::support::text::{head, pattern};
use std::collections::HashSet;
use std::io::{self, Write};

/// How many bytes of the name of a test case or a test set are kept.
const LONGEST_NAME: usize = 200;

/// One test set, with a case for the run as a whole, for each test and for each figure.
pub(super) fn write(StoredRun { run, folder }: &StoredRun, out: &mut dyn Write) -> io::Result<()> {
    let set_name = lava_name(&view::run::subject(run), "armbench");
    writeln!(out, "<LAVA_SIGNAL_TESTSET START {set_name}>")?;

    let run_result = if run.status == Status::Passed {
        "pass"
    } else {
        "fail"
    };
    let mut cases = CaseWriter {
        out,
        taken_ids: HashSet::new(),
    };
    cases.write("run", run_result, "")?;
    for verdict in folder.verdicts(run) {
        cases.write(&verdict.test, test_result(verdict.status), "")?;
    }
    for series in series::tracked(run) {
        if let Some(fields) = measurement_fields(&series) {
            let name = format!("{} {}", series.test.unwrap_or_default(), series.name);
            cases.write(&name, run_result, &fields)?;
        }
    }

    writeln!(out, "<LAVA_SIGNAL_TESTSET STOP>")
}

fn test_result(status: TestStatus) -> &'static str {
    match status {
        TestStatus::Passed => "pass",
        TestStatus::Failed | TestStatus::Crashed => "fail",
        TestStatus::Skipped | TestStatus::Listed | TestStatus::ExpectedFailure => "skip",
    }
}

/// The fields of a signal that carry a figure, each with a space in front.
fn measurement_fields(series: &Series<'_>) -> Option<String> {
    let mean = series.mean()?;
    let unit = pattern!(r"[^A-Za-z0-9/%_.-]+").replace_all(series.unit, "_");
    if unit.is_empty() {
        return Some(format!(" MEASUREMENT={mean}"));
    }
    Some(format!(" UNITS={unit} MEASUREMENT={mean}"))
}

/// `text` as a name that LAVA takes, or `fallback` if nothing is left of it.
///
/// A space or `>` would end the signal, and LAVA refuses most other signs in a name.
fn lava_name(text: &str, fallback: &str) -> String {
    let replaced = pattern!(r"[^A-Za-z0-9_.-]+").replace_all(text, "_");
    match head(replaced.trim_matches('_'), LONGEST_NAME) {
        "" => fallback.into(),
        name => name.into(),
    }
}

/// Writes test cases, each under an id of its own.
struct CaseWriter<'a> {
    out: &'a mut dyn Write,
    taken_ids: HashSet<String>,
}

impl CaseWriter<'_> {
    fn write(&mut self, name: &str, result: &str, more_fields: &str) -> io::Result<()> {
        let id = self.take_id(name);
        writeln!(
            self.out,
            "<LAVA_SIGNAL_TESTCASE TEST_CASE_ID={id} RESULT={result}{more_fields}>"
        )
    }

    /// Makes an id of `name`, and reserves it. If it is taken already, a number is appended.
    fn take_id(&mut self, name: &str) -> String {
        let name = lava_name(name, "test");
        let mut id = name.clone();
        // Counting from 1 would make a long search for each of very many equal names.
        let mut number = self.taken_ids.len();
        while !self.taken_ids.insert(id.clone()) {
            id = format!("{name}-{number}");
            number += 1;
        }
        id
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_end_its_signal() {
        assert_eq!(lava_name("<NEON/Scale a=1>", "test"), "NEON_Scale_a_1");
        assert_eq!(lava_name("> <", "test"), "test");
    }
}
