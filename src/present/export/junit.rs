//! JUnit XML, as GitLab and Jenkins read it. It streams, since a suite may have a million tests.

use crate::analysis::compare::{Comparison, Kind, Verdict};
use crate::present::view;
use crate::record::{Code, Status, Stored, TestStatus};
use crate::support::text;
use quick_xml::Writer;
use quick_xml::events::BytesText;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};

const KINDS: [(&str, &str); 3] = [
    ("failures", "failure"),
    ("errors", "error"),
    ("skipped", "skipped"),
];

struct Case {
    name: String,
    /// One of the elements in [`KINDS`], or `None` for a pass.
    outcome: Option<&'static str>,
    text: String,
}

/// XML 1.0 cannot hold these, not even escaped.
fn clean(text: &str) -> String {
    text::printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn cases<'a>(
    Stored { run, folder }: &'a Stored,
    comparison: Option<&'a Comparison>,
) -> impl Iterator<Item = Case> {
    let tests = folder.verdicts(run).map(|verdict| {
        let outcome = match verdict.status {
            TestStatus::Passed => None,
            TestStatus::Failed => Some("failure"),
            TestStatus::Crashed => Some("error"),
            TestStatus::Skipped | TestStatus::Listed | TestStatus::ExpectedFailure => {
                Some("skipped")
            }
        };
        let text = if verdict.message.is_empty() && outcome.is_some() {
            verdict.status.word().into()
        } else {
            verdict.message
        };
        Case {
            name: verdict.test,
            outcome,
            text,
        }
    });
    let name = |test: &Option<String>, name: &str| {
        test.as_ref()
            .map_or_else(|| name.into(), |test| format!("{test}: {name}"))
    };
    let measured = run
        .primary_metrics()
        .filter(move |_| comparison.is_none() && run.status == Status::Passed)
        .map(move |metric| Case {
            name: name(&metric.test, &metric.name),
            outcome: None,
            text: view::Cell::quantity(metric.mean, &metric.unit).text,
        });
    let compared = comparison
        .into_iter()
        .flat_map(|comparison| comparison.rows(Kind::Primary))
        .map(move |row| {
            let outcome = [
                (Verdict::Slower, "failure"),
                (Verdict::Inconclusive, "skipped"),
            ]
            .into_iter()
            .find(|(verdict, _)| *verdict == row.verdict);
            let [a, b] = [&row.a, &row.b].map(|side| {
                view::Cell::quantity(side.as_ref().map(|side| side.mean), &row.unit).text
            });
            Case {
                name: name(&row.test, &row.name),
                outcome: outcome.map(|(_, kind)| kind),
                text: format!("{}: from {a} to {b}", row.verdict.word()),
            }
        });
    // Without this, a run that crashed between tests would look green.
    let is_told = run.status == Status::Failed
        && !run.failures.is_empty()
        && run
            .diagnoses
            .iter()
            .all(|one| one.code == Code::TestsFailed);
    let whole = (run.status != Status::Passed && !is_told).then(|| Case {
        name: "the run as a whole".into(),
        outcome: Some("error"),
        text: [run.status.word()]
            .into_iter()
            .chain(
                run.diagnoses
                    .iter()
                    .map(|diagnosis| diagnosis.cause.as_str()),
            )
            .collect::<Vec<_>>()
            .join(": "),
    });
    tests.chain(measured).chain(compared).chain(whole)
}

pub(crate) fn write(
    stored: &Stored,
    comparison: Option<&Comparison>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (run, mut tests, mut counts) = (&stored.run, 0u64, [0u64; 3]);
    for case in cases(stored, comparison) {
        tests += 1;
        counts
            .iter_mut()
            .zip(KINDS)
            .for_each(|(count, (_, kind))| *count += u64::from(case.outcome == Some(kind)));
    }
    let (suite, seconds) = (
        clean(&view::run::subject(run)),
        run.repetitions
            .iter()
            .filter_map(|one| one.wall_s)
            .fold(0.0, |sum, one| sum + one),
    );
    let mut attributes = vec![
        ("name", suite.clone()),
        ("time", format!("{seconds:.3}")),
        ("tests", tests.to_string()),
    ];
    attributes.extend(
        KINDS
            .iter()
            .zip(counts)
            .map(|((name, _), count)| (*name, count.to_string())),
    );
    attributes.push(("timestamp", clean(text::head(&run.started, 19))));
    let first = |count: usize| {
        attributes[..count]
            .iter()
            .map(|(name, value)| (*name, value.as_str()))
    };

    let (hasher, mut seen) = (RandomState::new(), HashMap::<u64, u32>::new());
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    let mut writer = Writer::new_with_indent(&mut *out, ' ', 2);
    let write_cases = |writer: &mut Writer<_>| {
        for Case {
            name,
            outcome,
            text,
        } in cases(stored, comparison)
        {
            // GitLab keeps only the first of a name.
            let name = match *seen
                .entry(hasher.hash_one(&name))
                .and_modify(|count| *count += 1)
                .or_insert(1)
            {
                1 => clean(&name),
                number => format!("{} #{number}", clean(&name)),
            };
            let (element, text) = (
                writer
                    .create_element("testcase")
                    .with_attributes([("classname", suite.as_str()), ("name", &name)]),
                clean(&text),
            );
            if text.is_empty() {
                element.write_empty()?;
                continue;
            }
            element.write_inner_content(|writer| {
                let message = outcome.map(|_| ("message", text.lines().next().unwrap_or_default()));
                writer
                    .create_element(outcome.unwrap_or("system-out"))
                    .with_attributes(message)
                    .write_text_content(BytesText::new(&text))
                    .map(drop)
            })?;
        }
        Ok(())
    };
    writer
        .create_element("testsuites")
        .with_attributes(first(5))
        .write_inner_content(|writer| {
            writer
                .create_element("testsuite")
                .with_attributes(first(7))
                .write_inner_content(write_cases)
                .map(drop)
        })?;
    writeln!(out)
}
