//! `history`.

use crate::analysis::compare::{Question, Verdict};
use crate::analysis::history::{Finding, History, OutputStep, Timeline, Track};
use crate::cli::args::HistoryArgs;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::terminal::plot::plot;
use crate::cli::terminal::{layout, output};
use crate::experiment::history::{self, HistorySpec};
use crate::present::view::{history as view, output_history};
use crate::support::error::Result;
use crate::support::text;
use serde_json::{Value, json};
use std::cmp::Reverse;

/// How many series are plotted. Those with a new step all are.
const SERIES_SHOWN: usize = 6;
/// How many of a series' last steps are described.
const STEPS_SHOWN: usize = 10;
const FAILURES_SHOWN: usize = 5;

pub(super) fn history(context: &Context, args: HistoryArgs) -> Result<Exit> {
    let lab = context.lab();
    let metric = args.metric.clone();
    let is_gate = args.fail_on_regression;
    let mut spec = HistorySpec {
        filter: args.filter()?,
        env: args.selection.env.iter().cloned().collect(),
        question: Question {
            metric: metric.as_deref(),
            ..Question::at(args.threshold)
        },
        runs_in_range: 0,
        needs_every_run: is_gate,
    };
    let mut lacks_newest = false;
    if let Some(filling) = args.into_filling()? {
        let filled = history::fill_in(&lab, filling)?;
        spec.filter.program = filled.program;
        spec.filter.command = filled.command;
        spec.runs_in_range = filled.runs;
        lacks_newest = filled.lacks_newest;
    }

    let history = history::read(&lab, &spec)?;
    let warnings = view::warnings(&history);
    if context.json {
        output::json(&as_json(&history, &warnings))?;
    } else {
        output::text(&describe(&history));
    }
    for warning in &warnings {
        output::warning(warning);
    }
    Ok(if is_gate {
        gate(context, &history, lacks_newest)
    } else {
        Exit::Passed
    })
}

/// `lacks_newest` says that the last commit of `--revs` has no run.
fn gate(context: &Context, history: &History, lacks_newest: bool) -> Exit {
    let slowdowns = history.findings().filter(|finding| finding.step.is_new);
    let wrong_outputs = history.output_steps().filter(|(_, step)| step.is_new);
    let mut alarms = slowdowns
        .map(Finding::alarm)
        .chain(wrong_outputs.map(|(timeline, step)| timeline.output_alarm(step)));
    if let Err(error) = alarms.try_for_each(|alarm| context.store.save_alarm(&alarm)) {
        output::warning(&format!("the next run may fail on the same steps: {error}"));
    }
    if history.has_regression() {
        Exit::Regression
    } else if history.timelines.is_empty() {
        Exit::NoVerdict
    } else if lacks_newest {
        output::problem(
            "the gate cannot pass a range whose last commit was not measured",
            None,
        );
        Exit::NoVerdict
    } else if history
        .timelines
        .iter()
        .any(Timeline::is_newest_output_unchecked)
    {
        super::compare::refuse_unchecked_output()
    } else {
        Exit::Passed
    }
}

fn as_json(history: &History, warnings: &[String]) -> Value {
    let (of_code, of_surroundings): (Vec<_>, Vec<_>) = history
        .findings()
        .partition(|finding| finding.causes().is_empty());
    let failed: Vec<&String> = history.failed.iter().map(|failed| &failed.run.id).collect();
    let [mut changes, mut condition_changes]: [Vec<Value>; 2] =
        [of_code, of_surroundings].map(|steps| steps.into_iter().map(step_as_json).collect());
    for (timeline, step) in history.output_steps() {
        let [before, after] = step.slots;
        match timeline.breaks_between(before, after).next() {
            None => changes.push(output_step_as_json(timeline, step)),
            Some(_) => condition_changes.push(output_step_as_json(timeline, step)),
        }
    }
    json!({
        "regression": history.has_regression(),
        "changes": changes,
        "condition_changes": condition_changes,
        "series": history.tracks().map(|(timeline, track)| series_as_json(timeline, track)).collect::<Vec<_>>(),
        "failed": failed,
        "warnings": warnings,
    })
}

fn step_as_json(finding: Finding<'_>) -> Value {
    let Finding {
        timeline,
        track,
        step,
    } = finding;
    let [before, after] = finding.runs();
    let explanation = finding.explain();
    let [good, bad] = step.bracket().map(|slot| &timeline.runs[slot].revision);
    json!({
        "program": timeline.workload.program,
        "command": timeline.workload.command,
        "workload": timeline.workload.title,
        "board": after.conditions.board,
        "test": track.metric.name.test,
        "name": track.metric.name.name,
        "before": before.id,
        "after": after.id,
        "ratio": step.ratio(),
        "verdict": step.verdict,
        "new": step.is_new,
        "from": step.from.value,
        "to": step.to.value,
        "unit": track.metric.unit,
        "good": good,
        "bad": bad,
        "causes": finding.causes(),
        "kernels": explanation.kernels,
        "bisect": explanation.bisect,
    })
}

fn output_step_as_json(timeline: &Timeline, step: &OutputStep) -> Value {
    let [before, after] = step.slots.map(|slot| &timeline.runs[slot]);
    json!({
        "program": timeline.workload.program,
        "command": timeline.workload.command,
        "workload": timeline.workload.title,
        "board": after.conditions.board,
        "test": null,
        "name": step.check.file,
        "before": before.id,
        "after": after.id,
        "ratio": null,
        "verdict": Verdict::Wrong,
        "new": step.is_new,
        "good": before.revision,
        "bad": after.revision,
        "causes": timeline.breaks_between(step.slots[0], step.slots[1]).collect::<Vec<_>>(),
        "output_checks": [step.check],
        "mended": step.mended_at.map(|slot| &timeline.runs[slot].id),
        "bisect": timeline.bisect_line_for(step),
    })
}

fn series_as_json(timeline: &Timeline, track: &Track) -> Value {
    let runs = || {
        track
            .readings
            .iter()
            .map(|reading| &timeline.runs[reading.slot])
    };
    json!({
        "workload": timeline.workload.title,
        "board": timeline.newest().conditions.board,
        "test": track.metric.name.test,
        "name": track.metric.name.name,
        "unit": track.metric.unit,
        "runs": runs().map(|run| &run.id).collect::<Vec<_>>(),
        "commits": runs().map(|run| &run.revision).collect::<Vec<_>>(),
        "means": track.readings.iter().map(|reading| reading.figure.mean).collect::<Vec<_>>(),
    })
}

fn describe(history: &History) -> String {
    let has_news = |track: &Track| track.steps.iter().any(|step| step.is_new);
    let mut tracks: Vec<(&Timeline, &Track)> = history.tracks().collect();
    tracks.sort_by_key(|(timeline, track)| {
        Reverse((
            has_news(track),
            !track.steps.is_empty(),
            &timeline.newest().id,
        ))
    });
    let with_news = tracks.iter().filter(|(_, track)| has_news(track)).count();
    let hidden = tracks.split_off(tracks.len().min(with_news.max(SERIES_SHOWN)));

    let mut parts = vec![layout::lead(view::lead(history))];
    for story in output_history::stories(history) {
        let details = story.details.iter().chain(&story.bisect);
        let lines = details.map(|line| format!("\n  {line}"));
        parts.push(story.headline.clone() + &lines.collect::<String>());
    }
    parts.extend(
        tracks
            .into_iter()
            .map(|(timeline, track)| describe_series(history, timeline, track)),
    );
    if !hidden.is_empty() {
        let steps = text::count(
            hidden
                .iter()
                .map(|(_, track)| track.steps.len())
                .sum::<usize>(),
            "step",
        );
        parts.push(format!(
            "... and {} more series, with {steps}; `armbench report --all` draws them",
            hidden.len()
        ));
    }
    parts.push(layout::first_rows(
        &view::failures_table(history),
        FAILURES_SHOWN,
        "--json has them",
    ));
    layout::paragraphs(parts)
}

fn describe_series(history: &History, timeline: &Timeline, track: &Track) -> String {
    let (title, metric) = (
        view::title(history, timeline),
        view::metric(timeline, track),
    );
    let mut lines = vec![format!(
        "{title}: {metric}, {}",
        text::count(track.readings.len(), "run")
    )];
    if track.readings.len() < 2 {
        return lines.remove(0);
    }
    lines.push(plot(timeline, track));

    let earlier = track.steps.len().saturating_sub(STEPS_SHOWN);
    if earlier > 0 {
        lines.push(format!(
            "... after {}, which --json has",
            text::count(earlier, "earlier step")
        ));
    }
    for finding in timeline.findings(track).skip(earlier) {
        let explanation = finding.explain();
        let mark = if finding.causes().is_empty() {
            '^'
        } else {
            '!'
        };
        lines.push(format!("{mark} {}", view::headline(finding)));
        let details = view::details(finding, &explanation)
            .into_iter()
            .chain(explanation.bisect);
        lines.extend(details.map(|line| format!("  {line}")));
    }
    lines.extend(
        view::quiet_breaks(timeline, track)
            .take(STEPS_SHOWN)
            .map(|sentence| format!("! {sentence}")),
    );
    lines.join("\n")
}
