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
}

/// One `<testsuites>` with one `<testsuite>`.
pub(super) fn write(
    stored: &StoredRun,
    comparison: Option<&Comparison>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let run = &stored.run;
    let suite_name = xml_safe(&view::run::subject(run));
    let totals = JunitTotals::of(cases(stored, comparison));

    let shared_attributes = [
        ("name", suite_name.as_str()),
        ("time", &format!("{:.3}", wall_seconds(run))),
        ("tests", &totals.tests.to_string()),
        ("failures", &totals.failures.to_string()),
        ("errors", &totals.errors.to_string()),
    ];
    let to_the_second = text::head(&run.started, "YYYY-MM-DDThh:mm:ss".len());
    let suite_attributes: [(&str, &str); 2] = [
        ("skipped", &totals.skipped.to_string()),
        ("timestamp", &xml_safe(to_the_second)),
    ];

    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    let mut writer = Writer::new_with_indent(&mut *out, ' ', 2);
    let root = writer
        .create_element("testsuites")
        .with_attributes(shared_attributes);
    root.write_inner_content(|writer| {
        let suite = writer.create_element("testsuite");
        let suite = suite
            .with_attributes(shared_attributes)
            .with_attributes(suite_attributes);
        suite.write_inner_content(|writer| {
            write_cases(writer, &suite_name, cases(stored, comparison))
        })?;
        Ok(())
    })?;
    writeln!(out)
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
    fn of(cases: impl Iterator<Item = JunitCase>) -> Self {
        let mut totals = Self::default();
        for case in cases {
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
