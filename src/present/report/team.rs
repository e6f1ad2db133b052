//! The team's page: the recent steps of a results folder, and then every series in it.

use super::chart::{
    BandStyle, Captions, Chart, ChartAxis, LineStyle, Overlaps, Position, in_colour,
};
use super::page::{commands, page, section};
use super::tables::table;
use crate::analysis::history::{Finding, History, Timeline, Track};
use crate::present::view::facts::moment;
use crate::present::view::{history as view, output_history};
use crate::support::text::{self, printable};
use crate::support::units::display::quantity;
use maud::{Markup, html};

const STEPS_LISTED: usize = 100;
const FAILURES_LISTED: usize = 20;
/// How many of a series' last steps are described under its chart.
const STEPS_DESCRIBED: usize = 10;
/// Up to so many runs, each has a dot that names it.
const MAX_NAMED_DOTS: usize = 250;
/// A timeline with more metrics shows only those with a step at first.
const MAX_OPEN_CHARTS: usize = 3;
/// The vertical axis reaches from 5% below each figure to 5% above it, so that noise looks flat.
const HEADROOM: [f64; 2] = [0.95, 1.05];

pub(crate) fn of_history(history: &History) -> String {
    let mut findings = history.findings_by_age();
    findings.truncate(STEPS_LISTED);
    let mut failures = view::failures_table(history);
    failures.rows.truncate(FAILURES_LISTED);

    let body = html! {
        (section("Wrong outputs", &wrong_outputs(history)))
        (section("Recent steps", &table(&view::steps_table(history, &findings))))
        (section("Recent runs that did not pass", &table(&failures)))
        (section("Series", &contents(history)))
        @for (number, timeline) in history.timelines.iter().enumerate() {
            div id=(anchor(number)) { (section(&view::title(history, timeline), &series(timeline))) }
        }
    };
    let newest = history
        .timelines
        .iter()
        .map(Timeline::newest)
        .max_by_key(|run| &run.id);
    let subject = newest.map(|run| format!("The newest run is of {}", moment(&run.started)));
    page(
        &subject.unwrap_or_default(),
        &view::lead(history),
        &view::warnings(history),
        &body,
    )
}

fn wrong_outputs(history: &History) -> Markup {
    html! {
        @for story in output_history::stories(history) {
            p.problem {
                strong { (printable(&story.headline)) }
                @for sentence in &story.details { br; (printable(sentence)) }
            }
            (commands(story.bisect.as_slice()))
        }
    }
}

fn anchor(number: usize) -> String {
    format!("series-{}", number + 1)
}

fn contents(history: &History) -> Markup {
    html! {
        @if history.timelines.len() > 1 {
            ul {
                @for (number, timeline) in history.timelines.iter().enumerate() {
                    li {
                        a href={ "#" (anchor(number)) } { (printable(&view::title(history, timeline))) }
                        span.note { " " (text::count(timeline.runs.len(), "run")) }
                    }
                }
            }
        }
    }
}

fn series(timeline: &Timeline) -> Markup {
    let is_open =
        |track: &&Track| timeline.tracks.len() <= MAX_OPEN_CHARTS || !track.steps.is_empty();
    let (open, folded): (Vec<&Track>, Vec<&Track>) = timeline.tracks.iter().partition(is_open);
    html! {
        @for track in open {
            (chart(timeline, track))
            @for finding in timeline.findings(track).skip(track.steps.len().saturating_sub(STEPS_DESCRIBED)) {
                (description(finding))
            }
            @for sentence in view::quiet_breaks(timeline, track).take(STEPS_DESCRIBED) {
                p.note { (printable(&sentence)) }
            }
        }
        @if !folded.is_empty() {
            details {
                summary { (text::count(folded.len(), "metric")) " with no step" }
                @for track in folded { (chart(timeline, track)) }
            }
        }
    }
}

fn description(finding: Finding<'_>) -> Markup {
    let explanation = finding.explain();
    html! {
        p {
            strong { (printable(&view::headline(finding))) }
            @for sentence in view::details(finding, &explanation) { br; (printable(&sentence)) }
        }
        (commands(explanation.bisect.as_slice()))
    }
}

/// The runs as dots, and their levels as lines.
fn chart(timeline: &Timeline, track: &Track) -> Markup {
    let means = track.readings.iter().map(|reading| reading.figure.mean);
    let chart = Chart {
        x: ChartAxis::of_slots(timeline.runs.iter().map(view::short_label).collect()),
        y: ChartAxis::around(means.flat_map(|mean| HEADROOM.map(|factor| factor * mean))),
    };
    let marks = html! {
        (shading(&chart, timeline, track))
        (in_colour(0, &dots(&chart, timeline, track)))
        @for level in &track.levels {
            @let edges = [*level.slots.start(), level.slots.end() + 1];
            (chart.line(LineStyle::OfSeries(1), edges.map(|edge| Position::new(edge as f64, level.value))))
        }
    };

    let mut title = view::metric(timeline, track);
    if !track.metric.unit.is_empty() {
        title += &format!(", in {}", track.metric.unit);
    }
    let captions = Captions {
        title: &title,
        legend: None,
        x_title: &format!("runs on {}", view::boards(timeline)),
    };
    chart.draw(&captions, &marks)
}

/// Red where the code got slower, and a line where the surroundings changed.
fn shading(chart: &Chart, timeline: &Timeline, track: &Track) -> Markup {
    let is_slowdown_of_code =
        |finding: &Finding<'_>| finding.step.is_slowdown() && finding.causes().is_empty();
    html! {
        @for finding in timeline.findings(track).filter(is_slowdown_of_code) {
            @let [from, to] = finding.step.bracket().map(ChartAxis::centre_of_slot);
            (chart.band(BandStyle::LeftOut, from..to, chart.whole_height(), &view::headline(finding)))
        }
        @for (slot, changes) in timeline.breaks.iter().rev().take(MAX_NAMED_DOTS) {
            @let edge = *slot as f64;
            (in_colour(3, &chart.whisker(LineStyle::Faint, edge, chart.whole_height())))
            @if timeline.breaks.len() <= STEPS_DESCRIBED { (chart.flag(edge, &changes[0].what)) }
        }
    }
}

fn dots(chart: &Chart, timeline: &Timeline, track: &Track) -> Markup {
    let readings = track.readings.iter();
    let positions = readings
        .clone()
        .map(|reading| Position::new(ChartAxis::centre_of_slot(reading.slot), reading.figure.mean));
    if track.readings.len() > MAX_NAMED_DOTS {
        return chart.samples(positions, Overlaps::Skipped);
    }
    html! {
        @for (reading, position) in readings.zip(positions) {
            @let run = &timeline.runs[reading.slot];
            @let figure = quantity(reading.figure.mean, &track.metric.unit);
            (chart.dot(position, &format!("{figure} at {} on {}, run {}", view::label(run), run.conditions.board, run.id)))
        }
    }
}
