//! A history in words: its steps, its series, and the runs that have no figures.

use super::comparison::{ratio_as_change, size_in_words};
use super::facts::moment;
use super::{Cell, Column, Lead, Table, Tone};
use crate::analysis::compare::Verdict;
use crate::analysis::history::{
    ConditionChange, Explanation, FailedRun, Finding, History, HistoryRun, Timeline, Track,
};
use crate::plan::adapter::naming::short_metric_name;
use crate::record::Commit;
use crate::support::text;
use crate::support::units::display::quantity;
use indexmap::{IndexMap, IndexSet};
use std::collections::HashSet;

/// How many kernels a step names.
const KERNELS_NAMED: usize = 3;
const BOARDS_NAMED: usize = 3;
/// How many bytes of a condition's value are shown.
const LONGEST_VALUE: usize = 100;

pub(crate) fn lead(history: &History) -> Lead {
    let (of_code, of_surroundings): (Vec<_>, Vec<_>) = history
        .findings()
        .partition(|finding| finding.causes().is_empty());
    let new = of_code.iter().filter(|finding| finding.step.is_new).count();
    let runs = text::count(history.run_count(), "run");

    let mut lead = match (new, of_code.len()) {
        _ if history.timelines.is_empty() => Lead::new("No run has figures".into(), Tone::Unsure),
        (0, 0) => Lead::new(format!("The code made no step in {runs}"), Tone::Plain),
        (0, all) => Lead::new(
            format!(
                "{} in {runs}, and no new slowdown",
                text::count(all, "step")
            ),
            Tone::Plain,
        ),
        (new, all) if new == all => Lead::new(
            format!("{} in {runs}", text::count(new, "new slowdown")),
            Tone::Bad,
        ),
        (new, all) => Lead::new(
            format!(
                "{} among {all} steps in {runs}",
                text::count(new, "new slowdown")
            ),
            Tone::Bad,
        ),
    };
    let wrong = history.output_steps().count();
    let newly_wrong = history
        .output_steps()
        .filter(|(_, step)| step.is_new)
        .count();
    if newly_wrong > 0 {
        lead.details.push(format!("{}.", lead.title));
        lead.title = format!("{} in {runs}", text::count(newly_wrong, "new wrong output"));
        lead.tone = Tone::Bad;
    } else if wrong > 0 {
        lead.details.push(format!(
            "An output went wrong {}.",
            text::count(wrong, "time")
        ));
    }
    if !of_surroundings.is_empty() {
        let steps = text::count(of_surroundings.len(), "step");
        lead.details.push(format!(
            "Other conditions came with {steps}, for which the code is not blamed."
        ));
    }
    if !history.failed.is_empty() {
        lead.details.push(format!(
            "{} did not pass.",
            text::count(history.failed.len(), "run")
        ));
    }
    lead
}

/// What a reader must keep in mind.
pub(crate) fn warnings(history: &History) -> Vec<String> {
    let last_failures = history.failed.iter().filter(|failed| failed.is_last);
    let failure = |failed: &FailedRun| {
        let FailedRun { workload, run, .. } = failed;
        let board = &run.conditions.board;
        format!(
            "the last run of {} on {board}, at {}, has no figures: {}",
            workload.title,
            label(run),
            status(run).text
        )
    };
    let mut warnings: Vec<String> = last_failures.map(failure).collect();

    for timeline in &history.timelines {
        warnings.extend(
            timeline
                .unchecked_outputs
                .last()
                .map(|output| output.warning.clone()),
        );
        let is_all_breaks =
            timeline.runs.len() > 2 && timeline.breaks.len() + 1 == timeline.runs.len();
        if let Some(changes) = timeline.breaks.values().next().filter(|_| is_all_breaks) {
            let (title, what) = (&timeline.workload.title, &changes[0].what);
            warnings.push(format!("no two runs of {title} in a row had the same conditions, such as the {what}, so none can show a step of the code"));
        }
    }
    warnings
}

/// What was measured and where. What else tells it from the timelines of its workload follows.
pub(crate) fn title(history: &History, timeline: &Timeline) -> String {
    let own = &timeline.newest().conditions;
    let mut title = timeline.workload.title.clone();
    if !own.board.is_empty() {
        title += &format!(" on {}", own.board);
    }

    let others = history
        .timelines_of(&timeline.workload)
        .iter()
        .map(|other| &other.newest().conditions);
    let changes = others
        .filter(|other| other.board == own.board)
        .flat_map(|other| other.changes(own));
    let own_values: IndexMap<_, _> = changes.map(|change| (change.what, change.to)).collect();
    for (what, value) in own_values {
        title += &format!(", {what} {}", shown(value.as_deref()));
    }
    title
}

/// The metric, after its test if the timeline has several.
pub(crate) fn metric(timeline: &Timeline, track: &Track) -> String {
    let name = short_metric_name(&track.metric.name.name);
    match &track.metric.name.test {
        Some(test) if timeline.tracks.len() > 1 => format!("{test} {name}"),
        _ => name.into(),
    }
}

/// Its commit, or else when it started.
pub(crate) fn label(run: &HistoryRun) -> String {
    run.commit()
        .map_or_else(|| moment(&run.started), Commit::label)
}

/// Its commit, or else its day.
pub(crate) fn short_label(run: &HistoryRun) -> String {
    let day = || text::head(&run.started, "YYYY-MM-DD".len()).into();
    run.commit().map_or_else(day, Commit::label)
}

/// Such as `8.1% slower at 1a2b3c4d5e: 10.00 ms to 10.81 ms (new)`.
pub(crate) fn headline(finding: Finding<'_>) -> String {
    let step = finding.step;
    let [_, after] = finding.runs();
    let [from, to] =
        [&step.from, &step.to].map(|level| quantity(level.value, &finding.track.metric.unit));
    let size = size_in_words(step.ratio());
    let mark = if step.is_new { " (new)" } else { "" };
    if step.verdict == Verdict::Wrong {
        return format!(
            "{from} to {to} at {}, which does not count: its output is wrong",
            label(after)
        );
    }
    format!(
        "{size} {} at {}: {from} to {to}{mark}",
        step.verdict.word(),
        label(after)
    )
}

/// The sentences that say what is behind a step.
pub(crate) fn details(finding: Finding<'_>, explanation: &Explanation) -> Vec<String> {
    let causes = finding.causes();
    if !causes.is_empty() {
        return causes
            .into_iter()
            .map(|cause| format!("Not blamed on the code: {}.", change_in_words(cause)))
            .collect();
    }

    let [before, after] = finding.runs();
    let builds = before.conditions.changed_builds(&after.conditions);
    let mut sentences: Vec<String> = builds
        .iter()
        .map(|change| format!("Here {}.", change_in_words(change)))
        .collect();
    sentences.push(place_in_words(finding));
    if finding.step.to.runs == 1 {
        sentences.push("A single run shows the new level.".into());
    }
    let noun = explanation.kernel_kind.word();
    for kernel in explanation.kernels.iter().take(KERNELS_NAMED) {
        let change = kernel
            .ratio
            .map(|ratio| format!(" ({})", ratio_as_change(ratio)));
        let part = 100.0 * kernel.explains.min(1.0);
        sentences.push(format!(
            "The {noun} {}{} explains {part:.0}% of the change in {noun} time.",
            kernel.name,
            change.unwrap_or_default()
        ));
    }
    sentences
}

fn place_in_words(finding: Finding<'_>) -> String {
    let [before, after] = finding
        .step
        .bracket()
        .map(|slot| &finding.timeline.runs[slot]);
    let (from, to) = (label(before), label(after));
    match (before.commit(), after.commit()) {
        (Some(a), Some(b)) if a == b && !a.is_edited => {
            format!("Both sides are the commit {to}, so the cause is not in its files.")
        }
        (Some(a), Some(b)) if a.hash == b.hash => {
            "It lies in edits that were not committed.".into()
        }
        (Some(_), Some(_)) => {
            let subject = after
                .subject
                .as_ref()
                .map(|subject| format!(" ({subject})"));
            format!(
                "It came after {from}, and no later than {to}{}.",
                subject.unwrap_or_default()
            )
        }
        _ => format!("It lies between the runs {} and {}.", before.id, after.id),
    }
}

/// A sentence for each change of the surroundings that made no step, the last first.
pub(crate) fn quiet_breaks<'a>(
    timeline: &'a Timeline,
    track: &Track,
) -> impl Iterator<Item = String> + use<'a> {
    let in_steps: HashSet<usize> = track
        .steps
        .iter()
        .flat_map(|step| step.before() + 1..=step.after())
        .collect();
    let quiet = timeline
        .breaks
        .iter()
        .rev()
        .filter(move |(slot, _)| !in_steps.contains(slot));
    quiet.map(|(slot, changes)| {
        let changes: Vec<String> = changes.iter().map(change_in_words).collect();
        format!(
            "At {}, {}.",
            label(&timeline.runs[*slot]),
            changes.join(", and ")
        )
    })
}

/// Such as `the driver changed from r32 to r38`.
pub(crate) fn change_in_words(change: &ConditionChange) -> String {
    let [from, to] = [&change.from, &change.to].map(|value| shown(value.as_deref()));
    format!("the {} changed from {from} to {to}", change.what)
}

/// A row for each change, under the titles of its two sides.
pub(crate) fn changes_table(changes: &[ConditionChange], [before, after]: [&str; 2]) -> Table {
    let row = |change: &ConditionChange| {
        let texts = [
            change.what.as_str(),
            shown(change.from.as_deref()),
            shown(change.to.as_deref()),
        ];
        texts.map(Cell::from).into()
    };
    Table::new(
        ["What differs", before, after].map(Column::text),
        changes.iter().map(row),
    )
}

fn shown(value: Option<&str>) -> &str {
    text::head(
        value.filter(|value| !value.is_empty()).unwrap_or("none"),
        LONGEST_VALUE,
    )
}

/// The boards that a timeline's runs were made on, or how many if they are many.
pub(crate) fn boards(timeline: &Timeline) -> String {
    let boards: IndexSet<&str> = timeline
        .runs
        .iter()
        .map(|run| run.conditions.board.as_str())
        .collect();
    if boards.len() > BOARDS_NAMED {
        return text::count(boards.len(), "board");
    }
    Vec::from_iter(boards).join(", then ")
}

/// A row for each step.
pub(crate) fn steps_table(history: &History, findings: &[Finding<'_>]) -> Table {
    let mut columns = Vec::from(["Run of", "At", "Series", "Metric"].map(Column::text));
    columns.extend([
        Column::number("Change"),
        Column::text("Verdict"),
        Column::text("Cause"),
    ]);
    let row = |finding: &Finding<'_>| {
        let [_, after] = finding.runs();
        let causes: IndexSet<&str> = finding
            .causes()
            .iter()
            .map(|cause| cause.what.as_str())
            .collect();
        let verdict = match (causes.is_empty(), finding.step.is_new) {
            (true, true) => Cell::from("slower, new").toned(Tone::Bad),
            (true, false) => Cell::verdict(finding.step.verdict),
            (false, _) => finding.step.verdict.word().into(),
        };
        let cause = if causes.is_empty() {
            "code".into()
        } else {
            Vec::from_iter(causes).join(", ")
        };
        vec![
            moment(&after.started).into(),
            after.commit().map(Commit::label).unwrap_or_default().into(),
            title(history, finding.timeline).into(),
            metric(finding.timeline, finding.track).into(),
            Cell::figure(finding.step.ratio(), ratio_as_change),
            verdict,
            cause.into(),
        ]
    };
    Table::new(columns, findings.iter().map(row)).trimmed()
}

/// A row for each run that did not pass, the newest first.
pub(crate) fn failures_table(history: &History) -> Table {
    let mut failed: Vec<&FailedRun> = history.failed.iter().collect();
    failed.sort_by(|a, b| b.run.id.cmp(&a.run.id));
    let row = |FailedRun { workload, run, .. }: &FailedRun| {
        vec![
            run.id.as_str().into(),
            workload.title.as_str().into(),
            run.commit().map(Commit::label).unwrap_or_default().into(),
            run.conditions.board.as_str().into(),
            status(run),
        ]
    };
    let columns = ["Run", "Of", "Commit", "Board", "Status"].map(Column::text);
    Table::new(columns, failed.into_iter().map(row)).trimmed()
}

fn status(run: &HistoryRun) -> Cell {
    if run.build_failed {
        return Cell::from("failed to build").toned(Tone::Bad);
    }
    if run.misses_expected_output {
        return Cell::from("wrong output").toned(Tone::Bad);
    }
    Cell::status(&run.status)
}
