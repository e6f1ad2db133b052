//! The page of a bisection.

use super::chart::{BandStyle, Captions, Chart, ChartAxis, LineStyle, Position, in_colour};
use super::page::{commands, legend, page, section};
use super::pages::kernel_changes;
use super::tables::{conditions, table};
use super::{LabelledRun, samples};
use crate::analysis::bisection::{Conclusion, TriedCommit};
use crate::present::view::comparison::ratio_as_change;
use crate::present::view::facts::moment;
use crate::present::view::{self, Column, Table};
use crate::record::abbreviate;
use crate::record::bisection::Outcome;
use maud::{Markup, html};

/// The outcomes that have a colour, in the order of the colours.
const SIDES: [Outcome; 2] = [Outcome::Good, Outcome::Bad];

pub(crate) fn of_bisection(conclusion: &Conclusion) -> String {
    let pair = conclusion
        .confirmation
        .as_ref()
        .or(conclusion.ends.as_ref());
    let mut labelled = Vec::new();
    if let Some(pair) = pair {
        let labels = [&pair.comparison.a.label, &pair.comparison.b.label];
        let sides = labels.into_iter().zip(&pair.runs);
        labelled.extend(sides.map(|(label, stored)| LabelledRun { label, stored }));
    }

    let body = html! {
        (section("The commits that were tried", &html! {
            (chart(conclusion))
            (table(&view::bisection::table(conclusion)))
        }))
        (section("Skipped", &skipped(conclusion)))
        @if let Some(pair) = pair {
            (section("Tests that changed", &table(&view::comparison::tests(&pair.comparison))))
        }
        @if let Some(comparison) = conclusion.kernels() {
            (section(&format!("{}s, by the size of their change", comparison.kernel_kind.heading()), &kernel_changes(comparison)))
        }
        (section("Every sample", &samples::charts(&labelled)))
        (section("Conditions", &conditions(&labelled)))
        (section("To see it again", &commands(view::bisection::command(conclusion).as_slice())))
    };

    let of = labelled
        .first()
        .map(|side| format!(" of {}", view::run::subject(&side.stored.run)));
    let subject = format!(
        "Bisection{} · {}",
        of.unwrap_or_default(),
        moment(&conclusion.bisection.started)
    );
    let warnings = pair.map_or(&[][..], |pair| &pair.comparison.warnings);
    page(
        &subject,
        &view::bisection::lead(conclusion),
        warnings,
        &body,
    )
}

/// A search for a failure has no figures, so its commits lie at 0 and 1.
fn chart(conclusion: &Conclusion) -> Markup {
    let bisection = &conclusion.bisection;
    let sought = bisection.sought_change();
    let height = |tried: &TriedCommit<'_>| match (sought, tried.outcome?) {
        (_, Outcome::Skipped) => None,
        (Some(_), _) => Some(100.0 * (tried.level? - 1.0)),
        (None, outcome) => Some(f64::from(outcome == Outcome::Bad)),
    };
    let tried = conclusion.tried();
    let labels = tried
        .iter()
        .map(|one| abbreviate(&one.facts.revision).into());
    let chart = Chart {
        x: ChartAxis::of_slots(labels.collect()),
        y: ChartAxis::around(tried.iter().filter_map(height)),
    };

    let position = |slot, one| Some(Position::new(ChartAxis::centre_of_slot(slot), height(one)?));
    let positions = tried
        .iter()
        .enumerate()
        .filter_map(|(slot, one)| position(slot, one));
    let marks = html! {
        (in_colour(0, &chart.line(LineStyle::Faint, positions)))
        @for (slot, one) in tried.iter().enumerate() {
            @let edges = slot as f64..slot as f64 + 1.0;
            @if conclusion.first_bad() == Some(&one.facts.revision) {
                (chart.band(BandStyle::LeftOut, edges.clone(), chart.whole_height(), &one.facts.subject))
                (chart.flag(edges.start, "first bad"))
            }
            @if let Some(position) = position(slot, one) {
                @let colour = SIDES.iter().position(|side| one.outcome == Some(*side));
                (in_colour(colour.unwrap_or(SIDES.len()), &chart.dot(position, &tip(one))))
            } @else if one.outcome == Some(Outcome::Skipped) {
                (chart.flag(edges.start, "skipped"))
            }
        }
    };

    let title = match sought {
        Some(sought) => format!("{}, in percent from the good end", sought.metric.name),
        None => "Whether it fails".into(),
    };
    let captions = Captions {
        title: &title,
        legend: Some(legend(SIDES.map(Outcome::word))),
        x_title: "commits, oldest first",
    };
    if bisection.sought.is_none() {
        return html! {};
    }
    chart.draw(&captions, &marks)
}

fn tip(tried: &TriedCommit<'_>) -> String {
    let change = tried.level.map(ratio_as_change).unwrap_or_default();
    format!(
        "{} {} {change}",
        abbreviate(&tried.facts.revision),
        tried.facts.subject
    )
}

fn skipped(conclusion: &Conclusion) -> Markup {
    let rows = conclusion.tried().into_iter().filter_map(|tried| {
        Some(vec![
            abbreviate(&tried.facts.revision).into(),
            tried.reason?.into(),
        ])
    });
    table(&Table::new(["Commit", "Cause"].map(Column::text), rows))
}
