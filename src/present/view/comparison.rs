//! Two runs, side by side.

use super::run::labels;
use super::{Cell, Lead, Table, Tone, percent, quantity};
use crate::analysis::compare::{Comparison, Kind, Presence, Row, Verdict};
use crate::analysis::series::short_name;
use crate::record::Better;
use crate::support::text;
use crate::support::units::Percent;

pub(crate) fn change(ratio: f64) -> String {
    if ratio >= 10.0 {
        format!("{ratio:.0} times")
    } else {
        format!("{:+.1}%", 100.0 * (ratio - 1.0))
    }
}

/// As a reader says it: a time that rose by 5% and a rate that fell by 5% are both 5% slower.
fn size(row: &Row) -> String {
    let Some(ratio) = row.ratio else {
        return "far".into();
    };
    match ratio {
        ratio if !(0.5..2.0).contains(&ratio) => format!("{:.1} times", ratio.max(1.0 / ratio)),
        ratio => percent((ratio - 1.0).abs()),
    }
}

fn interval(row: &Row) -> Option<String> {
    row.ratio_low
        .zip(row.ratio_high)
        .map(|(low, high)| format!("{} to {}", change(low), change(high)))
}

fn badness(row: &Row) -> f64 {
    row.ratio.unwrap_or(f64::MAX).ln()
        * if row.better == Better::Lower {
            1.0
        } else {
            -1.0
        }
}

pub(crate) fn lead(comparison: &Comparison) -> Lead {
    let (a, b, tests) = (&comparison.a.label, &comparison.b.label, &comparison.tests);
    let primary: Vec<&Row> = comparison.rows(Kind::Primary).collect();
    let deciding = primary
        .iter()
        .filter(|row| row.verdict == comparison.verdict && row.presence == Presence::Both);
    let telling = deciding
        .clone()
        .max_by(|a, b| badness(a).abs().total_cmp(&badness(b).abs()));
    let (word, threshold) = (comparison.verdict.word(), Percent(comparison.threshold));
    let speed = match (comparison.verdict, telling) {
        (Verdict::Same, _) => format!("{b} is the same as {a}, within {threshold}"),
        (Verdict::Slower | Verdict::Faster, Some(row)) if primary.len() == 1 => {
            format!("{b} is {} {word} than {a}", size(row))
        }
        (Verdict::Slower | Verdict::Faster, Some(row)) => {
            format!(
                "{b} is {word} than {a} in {} of {} metrics; in one, {} {word}",
                deciding.count(),
                primary.len(),
                size(row)
            )
        }
        _ => format!("Inconclusive: the change from {a} to {b} is not certain"),
    };
    let (mut lead, mut details) = (
        Lead {
            title: speed.clone(),
            tone: Cell::verdict(comparison.verdict).tone,
            details: Vec::new(),
        },
        Vec::new(),
    );
    let has_test_news = [&tests.fixes, &tests.still_failing, &tests.not_run_again]
        .iter()
        .any(|group| group.count > 0);
    if tests.new_failures.count > 0 {
        (lead.title, lead.tone) = (
            format!(
                "{b} has {} since {a}",
                text::count(tests.new_failures.count, "new failure")
            ),
            Tone::Bad,
        );
    } else if comparison.has_broken_off {
        (lead.title, lead.tone) = (
            format!("{b} did not pass: {}", comparison.b.status.word()),
            Tone::Bad,
        );
    } else if comparison.verdict == Verdict::Inconclusive
        && (has_test_news || comparison.is_of_suites)
    {
        (lead.title, lead.tone) = (
            format!("{b} has no new failure since {a}"),
            if tests.fixes.count > 0 {
                Tone::Good
            } else {
                Tone::Plain
            },
        );
    }
    let is_about_speed = lead.title == speed;
    details.extend(
        (!is_about_speed && comparison.verdict != Verdict::Inconclusive)
            .then(|| format!("{speed}.")),
    );
    for (group, what) in [
        (&tests.fixes, "now pass"),
        (&tests.still_failing, "still fail"),
        (&tests.not_run_again, "did not run again"),
    ] {
        details.extend(
            (group.count > 0)
                .then(|| format!("Of the tests that failed before, {} {what}.", group.count)),
        );
    }
    let is_change = matches!(comparison.verdict, Verdict::Slower | Verdict::Faster);
    details.extend((is_change && comparison.may_have_drifted).then(|| {
        "The machine itself may have changed speed; to rule that out, pin the clocks or interleave the runs.".into()
    }));
    if let Some(row) = telling.filter(|_| is_about_speed) {
        let [from, to] = [&row.a, &row.b].map(|side| {
            side.as_ref()
                .map(|side| quantity(side.mean, &row.unit))
                .unwrap_or_default()
        });
        let test = row
            .test
            .as_ref()
            .filter(|_| primary.len() > 1)
            .map(|test| format!(" of {test}"))
            .unwrap_or_default();
        let interval = interval(row).map(|interval| {
            format!(
                "; the change lies between {}",
                interval.replace(" to ", " and ")
            )
        });
        details.push(format!(
            "{}{test} went from {from} to {to}{}.",
            short_name(&row.name),
            interval.unwrap_or_default()
        ));
        details.extend(culprit(comparison));
    }
    details.extend(
        (is_about_speed
            && comparison.verdict == Verdict::Inconclusive
            && comparison.rules_out_slowdown())
        .then(|| format!("A slowdown of more than {threshold} is ruled out.")),
    );
    details.extend(
        advice(&primary).filter(|_| is_about_speed && comparison.verdict == Verdict::Inconclusive),
    );
    Lead { details, ..lead }
}

fn culprit(comparison: &Comparison) -> Option<String> {
    let is_certain =
        |row: &&Row| row.presence != Presence::Both || row.verdict == comparison.verdict;
    let rises = Some(comparison.verdict)
        .filter(|verdict| matches!(verdict, Verdict::Slower | Verdict::Faster))?
        == Verdict::Slower;
    let row = comparison
        .rows(Kind::Kernel)
        .find(|row| (row.change() > 0.0) == rises)
        .filter(is_certain)?;
    let part = row.explains.filter(|part| *part > 0.0)?;
    let how = match row.presence {
        Presence::Both => "",
        Presence::Appeared => ", which is new,",
        Presence::Vanished => ", which is gone,",
    };
    let part = if part > 1.05 {
        "more than all".into()
    } else {
        format!("{:.0}%", 100.0 * part.min(1.0))
    };
    Some(format!(
        "The kernel {}{how} explains {part} of the change in kernel time.",
        row.name
    ))
}

fn advice(primary: &[&Row]) -> Option<String> {
    let open: Vec<&&Row> = primary
        .iter()
        .filter(|row| row.verdict == Verdict::Inconclusive && row.ratio.is_some())
        .collect();
    let counts =
        |row: &Row| [&row.a, &row.b].map(|side| side.as_ref().map_or(0, |side| side.repetitions));
    let [fewer, more] = counts(open.first()?);
    let single = match (fewer.min(more), fewer.max(more)) {
        (1, 1) => "A single repetition has no interval. If repetitions differ by 1%, about",
        (1, _) => "A single repetition has no interval. About",
        _ => "About",
    };
    Some(match open.iter().filter_map(|row| row.more_repetitions).max() {
        Some(needed) => format!("{single} {} of each would settle it: --repetitions {}.", text::count(needed, "more repetition"), needed + fewer.min(more)),
        None if fewer.min(more) == 1 => "A single repetition has no interval; make 4 more of each: --repetitions 5.".into(),
        None => "The change is so near the threshold that 10,000 repetitions would not settle it; choose another --threshold.".into(),
    })
}

pub(crate) fn table(comparison: &Comparison, kind: Kind) -> Table {
    let (heading, names) = labels(
        comparison
            .rows(kind)
            .map(|row| (row.test.as_deref(), row.name.as_str())),
    );
    let cells = |(row, name): (&Row, String)| {
        let [a, b] = [&row.a, &row.b]
            .map(|side| Cell::quantity(side.as_ref().map(|side| side.mean), &row.unit));
        let verdict = match row.presence {
            Presence::Both => Cell::verdict(row.verdict),
            Presence::Appeared => Cell::from("appeared").toned(Tone::Unsure),
            Presence::Vanished => Cell::from("vanished").toned(Tone::Unsure),
        };
        let range = Cell {
            order: row.ratio_low,
            ..interval(row).unwrap_or_else(|| "-".into()).into()
        };
        let explains = Cell::of(row.explains, |part| {
            format!("{}%", (100.0 * part).round() + 0.0)
        });
        vec![
            name.into(),
            a,
            b,
            Cell::of(row.ratio, change),
            range,
            explains,
            verdict,
        ]
    };
    let [a, b] = [&comparison.a, &comparison.b].map(|side| format!(">{}", side.label));
    let heading = match kind {
        Kind::Other if heading == "Metric" => "Other metric",
        Kind::Primary | Kind::Other => heading.as_str(),
        Kind::Kernel => "Kernel",
    };
    Table::new(
        &[
            heading,
            &a,
            &b,
            ">Change",
            ">Interval",
            ">Explains",
            "Verdict",
        ],
        comparison.rows(kind).zip(names).map(cells),
    )
    .trimmed()
}

/// The tests whose verdict changed, new failures first.
pub(crate) fn tests(comparison: &Comparison) -> Table {
    let tests = &comparison.tests;
    let groups = [
        (&tests.new_failures, "new failure", Tone::Bad),
        (&tests.fixes, "fixed", Tone::Good),
        (&tests.not_run_again, "not run again", Tone::Unsure),
    ];
    let rows = groups.into_iter().flat_map(|(group, word, tone)| {
        group.tests.iter().map(move |test| {
            let word = if test.a.is_none() {
                "new failure, not run before"
            } else {
                word
            };
            vec![
                Cell::from(word).toned(tone),
                text::head(&test.test, 300).into(),
                test.message.as_str().into(),
            ]
        })
    });
    Table::new(&["Change", "Test", "Message"], rows).trimmed()
}
