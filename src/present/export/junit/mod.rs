//! JUnit XML, as GitLab and Jenkins read it.
//!
//! A suite may have a million tests, so the cases are never held. They are read twice: once for
//! the totals at the top, and once to write them.

mod cases;

use crate::analysis::compare::Comparison;
use crate::present::view;
use crate::record::{Run, StoredRun};
use crate::support::text;
use cases::{JunitCase, JunitResult, cases};
use quick_xml::Writer;
use quick_xml::events::BytesText;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};

/// How many cases there are, and how many ended in each way other than a pass.
#[derive(Default)]
struct JunitTotals {
    tests: u64,
    failures: u64,
    errors: u64,
    skipped: u64,
    seconds: f64,
}

/// One `<testsuite>`.
pub(super) struct JunitSuite<'a> {
    pub name: String,
    /// The run, or why there is none.
    pub stored: Result<&'a StoredRun, &'a str>,
    pub comparison: Option<&'a Comparison>,
}

impl<'a> JunitSuite<'a> {
    pub(super) fn of(stored: &'a StoredRun, comparison: Option<&'a Comparison>) -> Self {
        Self {
            name: view::run::subject(&stored.run),
            stored: Ok(stored),
            comparison,
        }
    }

    fn cases(&self) -> impl Iterator<Item = JunitCase> {
        let of_run = self
            .stored
            .into_iter()
            .flat_map(|stored| cases(stored, self.comparison));
        of_run.chain(self.stored.err().map(cases::of_missing_run))
    }
}

/// One `<testsuites>`, which is called `name`.
pub(super) fn write(name: &str, suites: &[JunitSuite<'_>], out: &mut dyn Write) -> io::Result<()> {
    let totals: Vec<JunitTotals> = suites.iter().map(JunitTotals::of).collect();
    let whole = totals
        .iter()
        .fold(JunitTotals::default(), JunitTotals::plus);

    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    let mut writer = Writer::new_with_indent(&mut *out, ' ', 2);
    let attributes = whole.attributes(name);
    let root = writer
        .create_element("testsuites")
        .with_attributes(borrowed(&attributes));
    root.write_inner_content(|writer| {
        let mut names = UniqueNames::default();
        for (suite, totals) in suites.iter().zip(&totals) {
            write_suite(writer, &names.make_unique(&suite.name), suite, totals)?;
        }
        Ok(())
    })?;
    writeln!(out)
}

fn write_suite(
    writer: &mut Writer<impl Write>,
    name: &str,
    suite: &JunitSuite<'_>,
    totals: &JunitTotals,
) -> io::Result<()> {
    let mut attributes = totals.attributes(name);
    attributes.push(("skipped", totals.skipped.to_string()));
    if let Ok(stored) = suite.stored {
        let to_the_second = text::head(&stored.run.started, "YYYY-MM-DDThh:mm:ss".len());
        attributes.push(("timestamp", xml_safe(to_the_second)));
    }
    let element = writer
        .create_element("testsuite")
        .with_attributes(borrowed(&attributes));
    element.write_inner_content(|writer| write_cases(writer, name, suite.cases()))?;
    Ok(())
}

fn borrowed<'a>(attributes: &'a [(&'a str, String)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    attributes
        .iter()
        .map(|(name, value)| (*name, value.as_str()))
}

fn write_cases(
    writer: &mut Writer<impl Write>,
    suite_name: &str,
    cases: impl Iterator<Item = JunitCase>,
) -> io::Result<()> {
    let mut names = UniqueNames::default();
    for case in cases {
        let name = names.make_unique(&case.name);
        let element = writer
            .create_element("testcase")
            .with_attributes([("classname", suite_name), ("name", &name)]);

        if case.text.is_empty() {
            element.write_empty()?;
        } else {
            element.write_inner_content(|writer| write_text(writer, &case))?;
        }
    }
    Ok(())
}

/// The element inside a `<testcase>`, whose tag tells how the case ended.
fn write_text(writer: &mut Writer<impl Write>, case: &JunitCase) -> io::Result<()> {
    let text = xml_safe(&case.text);
    let mut element = writer.create_element(match case.result {
        JunitResult::Pass => "system-out",
        JunitResult::Failure => "failure",
        JunitResult::Error => "error",
        JunitResult::Skipped => "skipped",
    });
    if case.result != JunitResult::Pass {
        let first_line = text.lines().next().unwrap_or_default();
        element = element.with_attribute(("message", first_line));
    }
    element.write_text_content(BytesText::new(&text))?;
    Ok(())
}

fn wall_seconds(run: &Run) -> f64 {
    let times = run
        .repetitions
        .iter()
        .filter_map(|repetition| repetition.wall_s);
    // `sum` gives -0 for an empty list, which would be printed with its sign.
    times.fold(0.0, |total, seconds| total + seconds)
}

/// Replaces what XML 1.0 cannot hold, not even escaped: control characters, U+FFFE and U+FFFF.
fn xml_safe(text: &str) -> String {
    text::printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

impl JunitTotals {
    fn of(suite: &JunitSuite<'_>) -> Self {
        let mut totals = Self {
            seconds: suite.stored.map_or(0.0, |stored| wall_seconds(&stored.run)),
            ..Self::default()
        };
        for case in suite.cases() {
            totals.tests += 1;
            match case.result {
                JunitResult::Pass => {}
                JunitResult::Failure => totals.failures += 1,
                JunitResult::Error => totals.errors += 1,
                JunitResult::Skipped => totals.skipped += 1,
            }
        }
        totals
    }

    fn plus(self, other: &Self) -> Self {
        Self {
            tests: self.tests + other.tests,
            failures: self.failures + other.failures,
            errors: self.errors + other.errors,
            skipped: self.skipped + other.skipped,
            seconds: self.seconds + other.seconds,
        }
    }

    /// Those that a suite and the root both have.
    fn attributes(&self, name: &str) -> Vec<(&'static str, String)> {
        vec![
            ("name", xml_safe(name)),
            ("time", format!("{:.3}", self.seconds)),
            ("tests", self.tests.to_string()),
            ("failures", self.failures.to_string()),
            ("errors", self.errors.to_string()),
        ]
    }
}

/// Numbers the repeats of a name, because GitLab keeps only the first case of each.
#[derive(Default)]
struct UniqueNames {
    hasher: RandomState,
    /// By the name's hash, which takes far less memory than the name.
    occurrences: HashMap<u64, u32>,
}

impl UniqueNames {
    fn make_unique(&mut self, name: &str) -> String {
        let occurrences = self
            .occurrences
            .entry(self.hasher.hash_one(name))
            .or_default();
        *occurrences += 1;
        match *occurrences {
            1 => xml_safe(name),
            number => format!("{} #{number}", xml_safe(name)),
        }
    }
}
