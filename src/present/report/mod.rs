//! One HTML file that needs nothing else: the answer first, then what supports it.

mod chart;
mod curves;
mod history;
mod parts;
mod samples;
mod sensors;

use crate::analysis::compare::{Comparison, Kind};
use crate::analysis::ranking::Ranking;
use crate::present::view::{self, Cell, Lead, Table};
use crate::record::{Run, Status, Store, Stored};
use crate::support::error::Result;
use crate::support::text;
use crate::support::units::Percent;
use maud::{Markup, html};
use parts::{page, section, table};

/// A run, with the name that the page calls it by.
type Labelled<'a> = (&'a str, &'a Stored);

/// Of several runs, the last is compared with the first.
pub(crate) fn of_runs(runs: &[Stored], threshold: Percent, store: &Store) -> Result<String> {
    let history = section("History", history::charts(runs, store));
    match runs {
        [first, .., last] => Ok(of_comparison(
            &Comparison::of(first, last, threshold)?,
            first,
            last,
            history,
        )),
        only => Ok(only
            .iter()
            .map(|only| of_run(only, history.clone()))
            .collect()),
    }
}

fn of_run(stored: &Stored, history: Markup) -> String {
    let (run, labelled) = (
        &stored.run,
        [(stored.run.name.as_deref().unwrap_or(&stored.run.id), stored)],
    );
    let first = run
        .primary_metrics()
        .next()
        .filter(|_| run.primary_metrics().count() <= 3);
    let figures = run
        .primary_metrics()
        .filter(|_| first.is_some())
        .map(|metric| {
            let interval = view::run::precision(metric)
                .map(|part| format!(" ± {}", view::percent(part)))
                .unwrap_or_default();
            format!(
                "{}: {}{interval}",
                metric.short_name(),
                Cell::quantity(metric.mean, &metric.unit).text
            )
        });
    let details = run
        .diagnoses
        .iter()
        .map(|diagnosis| diagnosis.cause.clone())
        .chain(figures)
        .collect();
    let lead = Lead {
        title: view::run::title(run),
        tone: Cell::status(&run.status).tone,
        details,
    };
    let kernels = view::kernels::table(run, usize::MAX);
    let shares: Vec<Vec<f64>> = kernels
        .rows
        .iter()
        .map(|row| vec![row[2].order.unwrap_or_default()])
        .collect();
    let body = html! {
        (section("Failures", failures(run)))
        (section("Results", table(&view::run::primary_metrics(run))))
        (section("Every sample", samples::charts(&labelled)))
        (section("Kernels", parts::table_with_bars(&kernels, &shares)))
        (section("Clocks and temperature", sensors::charts(&labelled)))
        (history)
        (section("Conditions", conditions(&labelled)))
        (section("To repeat it", parts::commands(run.command_line(None))))
    };
    page(
        &view::run::moment(&run.started),
        &lead,
        &[view::run::caveats(run), run.warnings.clone()].concat(),
        body,
    )
}

fn of_comparison(comparison: &Comparison, a: &Stored, b: &Stored, history: Markup) -> String {
    let labelled = [
        (comparison.a.label.as_str(), a),
        (comparison.b.label.as_str(), b),
    ];
    let times = comparison.rows(Kind::Kernel).map(|row| {
        [&row.a, &row.b]
            .map(|side| side.as_ref().map_or(0.0, |side| side.mean))
            .into()
    });
    let kernels = parts::table_with_bars(
        &view::comparison::table(comparison, Kind::Kernel),
        &times.collect::<Vec<_>>(),
    );
    let has_kernels = comparison.rows(Kind::Kernel).next().is_some();
    let body = html! {
        (section("Tests that changed", table(&view::comparison::tests(comparison))))
        (section("Results", html! {
            (table(&view::comparison::table(comparison, Kind::Primary)))
            p.note {
                "Each start of the program counts as one sample. A verdict needs the whole 95% interval of the change to lie beyond, or within, "
                (Percent(comparison.threshold)) "."
            }
        }))
        (section("Every sample", samples::charts(&labelled)))
        @if has_kernels {
            (section("Kernels, by the size of their change", html! { (parts::legend(labelled.map(|(label, _)| label))) (kernels) }))
        }
        (section("Other metrics", table(&view::comparison::table(comparison, Kind::Other))))
        (section("Clocks and temperature", sensors::charts(&labelled)))
        (history)
        @for (label, stored) in labelled { (section(&format!("Failures in {label}"), failures(&stored.run))) }
        (section("Conditions", conditions(&labelled)))
        (section("To repeat it", parts::commands(repeat_comparison(&a.run, &b.run))))
    };
    let subject = format!(
        "{} · {}",
        view::run::subject(&b.run),
        view::run::moment(&b.run.started)
    );
    page(
        &subject,
        &view::comparison::lead(comparison),
        &comparison.warnings,
        body,
    )
}

fn repeat_comparison(a: &Run, b: &Run) -> Vec<String> {
    let together = || {
        let (turns, request) = (
            a.interleaving
                .as_ref()
                .filter(|turns| turns.runs.contains(&b.id))?,
            a.request.as_ref()?,
        );
        let more = [
            format!("--instance={}", b.instance.known.as_ref()?.name),
            format!("--seed={}", turns.seed),
        ];
        a.command_line_with(&a.mode, &request.env, [&more[..], &request.flags].concat())
    };
    let named = |run: &Run, name: &str| run.command_line(Some(name));
    match (together(), named(a, "before").zip(named(b, "after"))) {
        (Some(line), _) => vec![line],
        (_, Some((before, after))) => vec![before, after, "armbench compare before after".into()],
        _ => vec![text::command_line(["armbench", "compare", &a.id, &b.id])],
    }
}

pub(crate) fn of_sweep(ranking: &Ranking) -> String {
    let failures = view::sweep::failures(ranking)
        .into_iter()
        .map(|(point, why)| vec![point.into(), why.into()]);
    let labels: Vec<String> = ranking
        .points
        .iter()
        .map(|point| view::sweep::label(&point.point, &ranking.axes))
        .collect();
    let runs: Vec<Labelled<'_>> = labels
        .iter()
        .zip(&ranking.points)
        .filter_map(|(label, point)| Some((label.as_str(), point.stored.as_ref()?)))
        .collect();
    let best = ranking
        .best
        .and_then(|best| Some(("the best point", ranking.points[best].stored.as_ref()?)));
    let commands = [text::command_line([
        "armbench",
        "sweep",
        &ranking.sweep.file.to_string_lossy(),
    ])]
    .into_iter();
    let commands = commands.chain(best.and_then(|(_, best)| {
        Some(format!(
            "# the best point alone\n{}",
            best.run.command_line(None)?
        ))
    }));
    let body = html! {
        (section("Curves", curves::charts(ranking)))
        (section("Points", table(&view::sweep::table(ranking))))
        (section("Failures", table(&Table::new(&["Point", "Cause"], failures))))
        (section("Every sample", samples::of_points(&runs)))
        (section("Clocks and temperature", sensors::charts(&runs)))
        (section("Conditions", conditions(best.as_slice())))
        (section("To repeat it", parts::commands(commands)))
    };
    let subject = format!(
        "Sweep {} · {}",
        ranking.name,
        view::run::moment(&ranking.started)
    );
    page(
        &subject,
        &view::sweep::lead(ranking),
        &ranking.warnings(),
        body,
    )
}

fn failures(run: &Run) -> Markup {
    html! {
        @for diagnosis in run.diagnoses.iter().filter(|_| run.status != Status::Passed) {
            p.problem { (text::printable(&diagnosis.cause)) @if !diagnosis.cure.is_empty() { br; span.note { (text::printable(&diagnosis.cure)) } } }
        }
        (table(&view::run::failures(run)))
        @if run.failures_omitted > 0 { p.note { "And " (run.failures_omitted) " more." } }
    }
}

fn conditions(runs: &[Labelled<'_>]) -> Markup {
    let mut rows: indexmap::IndexMap<&str, Vec<String>> = indexmap::IndexMap::new();
    for (column, (_, stored)) in runs.iter().enumerate() {
        for (label, fact) in view::run::origin(&stored.run)
            .into_iter()
            .chain(view::run::facts(&stored.run))
        {
            rows.entry(label)
                .or_insert_with(|| vec![String::new(); runs.len()])[column] =
                text::printable(&fact).into();
        }
    }
    html! {
        @if !rows.is_empty() {
            div.scroll { table.facts {
                @if runs.len() > 1 { thead { tr { td {} @for (label, _) in runs { th { (text::printable(label)) } } } } }
                tbody { @for (label, facts) in rows { tr {
                    th scope="row" { (label) }
                    @if facts.iter().all(|fact| *fact == facts[0]) { td colspan=(facts.len()) { @if facts.len() > 1 { "Both: " } (facts[0]) } } @else { @for fact in facts { td { (fact) } } }
                } } }
            } }
        }
    }
}
