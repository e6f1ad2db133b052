//! A bisection in words: its trials as they are made, and its answer.

use super::comparison::{
    self, backend_sentences, change_sentence, culprit_sentence, how_to_settle, ratio_as_change,
    size_in_words,
};
use super::facts::moment;
use super::{Cell, Column, Lead, Table, Tone, outputs};
use crate::analysis::bisection::{Conclusion, TriedCommit};
use crate::record::bisection::{
    Bisection, Ending, Finding, Outcome, Probe, Purpose, Sought, Trial,
};
use crate::record::{Run, abbreviate};
use crate::support::{stats, text};
use std::time::Duration;

/// How many candidates the answer names.
const CANDIDATES_NAMED: usize = 10;

/// What a trial is about to find out.
pub(crate) fn trial_title(bisection: &Bisection, probe: &Probe) -> String {
    let [older, revision] = [&probe.older, &probe.revision].map(|commit| abbreviate(commit));
    match probe.purpose {
        Purpose::Ends => format!("Checking that {revision} differs from {older}"),
        Purpose::Step => format!("Step {}: {revision}", bisection.steps().count() + 1),
        Purpose::Recheck => format!("Backing up: {revision} again, against the ends"),
        Purpose::Confirmation => format!("Confirming {revision} against {older}"),
        Purpose::Rest => format!("Looking for the rest of the change, from {older} to {revision}"),
        Purpose::Explanation => format!("Profiling {revision} against {older}"),
    }
}

/// How many steps it takes to get from so many suspects to one.
pub(crate) fn steps_left(suspects: usize) -> u32 {
    suspects.next_power_of_two().ilog2()
}

/// The time for those steps and a confirmation, going by the steps so far.
pub(crate) fn time_left(bisection: &Bisection, suspects: usize) -> Option<Duration> {
    let made = bisection
        .steps()
        .filter(|step| step.outcome != Outcome::Skipped);
    let seconds: Vec<f64> = made.map(|step| step.seconds).collect();
    let each = stats::mean(&seconds)?;
    Duration::try_from_secs_f64(each * f64::from(steps_left(suspects) + 1)).ok()
}

/// Such as `bad (+8.1%)`.
pub(crate) fn trial_outcome(trial: &Trial) -> String {
    let word = match (trial.probe.newer.is_some(), trial.outcome) {
        (false, Outcome::Good) => "no such change",
        (false, Outcome::Bad) => "changed",
        (_, outcome) => outcome.word(),
    };
    match (&trial.reason, trial.ratio) {
        (Some(reason), _) => format!("{word}: {reason}"),
        (None, Some(ratio)) => format!("{word} ({})", ratio_as_change(ratio)),
        (None, None) => word.into(),
    }
}

pub(crate) fn lead(conclusion: &Conclusion) -> Lead {
    let bisection = &conclusion.bisection;
    let Some(finding) = &bisection.finding else {
        let mut lead = Lead::new("The bisection has not ended".into(), Tone::Unsure);
        lead.details
            .push("Go on with: armbench bisect --resume".into());
        return lead;
    };

    let mut lead = Lead::new(title(bisection, finding), tone(bisection, finding));
    let details = &mut lead.details;
    match finding.ending {
        Ending::Found => details.extend(commit_sentence(bisection, &finding.candidates[..])),
        Ending::EndsAlike | Ending::EndsUnclear => details.extend(about_ends(conclusion)),
        Ending::Hidden | Ending::Unconfirmed => details.extend(candidate_lines(bisection, finding)),
        Ending::BadBase => {
            details.push("The good end's branch undid the change. Give an older --good.".into());
        }
        Ending::OutsidePaths => details.push("Search again without the paths.".into()),
        Ending::Spread => details.push("`armbench history --revs` shows how it builds up.".into()),
    }
    if finding.ending == Ending::Unconfirmed {
        details.push("`armbench bisect --resume` with a larger --budget may settle it.".into());
    }
    details.extend(about_change(conclusion));
    details.extend(about_rest(conclusion));
    lead
}

fn title(bisection: &Bisection, finding: &Finding) -> String {
    let [good, bad] = [&bisection.good, &bisection.bad].map(|commit| abbreviate(commit));
    let adjective = match &bisection.sought {
        Some(Sought::Change(change)) if change.is_slowdown => "slow",
        Some(Sought::Change(_)) => "fast",
        Some(Sought::WrongOutput(_)) => "wrong",
        _ => "failing",
    };
    let candidates = text::count(finding.candidates.len(), "commit");
    match finding.ending {
        Ending::Found => format!(
            "{} is the first {adjective} commit",
            abbreviate(finding.first_bad().unwrap_or_default())
        ),
        Ending::EndsAlike => format!("Nothing to find: {good} and {bad} do not differ"),
        Ending::EndsUnclear => {
            format!("Nothing was searched: it is not certain that {good} and {bad} differ")
        }
        Ending::Hidden => format!(
            "The first {adjective} commit is one of {candidates}, which skipped ones keep from being told apart"
        ),
        Ending::BadBase => {
            format!("The commit that {good} and {bad} both come from is {adjective} already")
        }
        Ending::OutsidePaths => "No commit that touches those paths made the change".into(),
        Ending::Spread => {
            format!("No single commit made the change: it is spread over {candidates}")
        }
        Ending::Unconfirmed => format!("The search led to {candidates}, and could not confirm it"),
    }
}

fn tone(bisection: &Bisection, finding: &Finding) -> Tone {
    match (finding.ending, bisection.sought_change()) {
        (Ending::Found, Some(sought)) if !sought.is_slowdown => Tone::Good,
        (Ending::Found, _) => Tone::Bad,
        _ => Tone::Unsure,
    }
}

fn commit_sentence(bisection: &Bisection, candidates: &[String]) -> Option<String> {
    let facts = bisection.facts_of(candidates.first()?)?;
    Some(format!(
        "{}, {}: {}",
        facts.revision,
        moment(&facts.date),
        facts.subject
    ))
}

fn candidate_lines(bisection: &Bisection, finding: &Finding) -> Vec<String> {
    let line = |commit: &String| {
        let subject = bisection
            .facts_of(commit)
            .map_or("", |facts| &facts.subject);
        format!("  {} {subject}", abbreviate(commit))
    };
    let mut lines: Vec<String> = finding
        .candidates
        .iter()
        .take(CANDIDATES_NAMED)
        .map(line)
        .collect();
    if finding.candidates.len() > CANDIDATES_NAMED {
        lines.push(format!(
            "  and {} more; --json has them",
            finding.candidates.len() - CANDIDATES_NAMED
        ));
    }
    lines
}

fn about_ends(conclusion: &Conclusion) -> Vec<String> {
    let Some(ends) = conclusion.ends.as_ref().map(|pair| &pair.comparison) else {
        return Vec::new();
    };
    let mut sentences = vec![format!("{}.", comparison::lead(ends).title)];
    if ends.is_of_suites {
        sentences.push("To search on a suite's time, add --metric 'wall time'.".into());
    } else if ends.verdict.is_change() {
        sentences.push(
            "A figure of zero or less has no ratio to search on; choose another --metric.".into(),
        );
    } else {
        sentences.extend(how_to_settle(ends));
    }
    sentences
}

/// What the commit, or the candidates together, changed.
fn about_change(conclusion: &Conclusion) -> Vec<String> {
    let Some(pair) = &conclusion.confirmation else {
        return Vec::new();
    };
    let comparison = &pair.comparison;
    if let Some(Sought::WrongOutput(_)) = conclusion.bisection.sought {
        let mut sentences = outputs::sentences(&comparison.outputs);
        if !comparison.outputs.is_wrong() {
            sentences.push("That is against its parent. The error has built up, and here passes the tolerance against the good end.".into());
        }
        return sentences;
    }
    let Some(change) = conclusion.change() else {
        let mut sentences = vec![format!("{}.", comparison::lead(comparison).title)];
        let diagnosis = pair.runs[1].run.diagnoses.first();
        sentences.extend(
            diagnosis
                .filter(|_| comparison.has_broken_off)
                .map(|why| text::gist(&why.cause)),
        );
        return sentences;
    };

    let (a, b) = (&comparison.a.label, &comparison.b.label);
    let size = size_in_words(change.ratio);
    let mut sentences = vec![
        format!("{b} is {size} {} than {a}.", change.verdict.word()),
        change_sentence(comparison, change),
    ];
    sentences.extend(backend_sentences(comparison));
    sentences.extend(conclusion.kernels().and_then(culprit_sentence));
    sentences
}

fn about_rest(conclusion: &Conclusion) -> Vec<String> {
    let bisection = &conclusion.bisection;
    let mut sentences = Vec::new();
    for Trial { probe, ratio, .. } in conclusion.rest() {
        let [from, to] = [&probe.older, &probe.revision].map(|commit| abbreviate(commit));
        let size = size_in_words(*ratio);
        sentences.push(format!(
            "Another {size} lies between {from} and {to}: --good {from} --bad {to}"
        ));
    }
    if let (Some(sought), Some(share)) = (bisection.sought_change(), conclusion.share())
        && !sentences.is_empty()
    {
        let whole = size_in_words(Some(sought.ratio));
        let part = 100.0 * share;
        sentences.insert(
            0,
            format!(
                "That explains only part of the {whole} between the ends: about {part:.0}% of it."
            ),
        );
    }

    if let (Some(Sought::Failure(tests)), Some(pair)) =
        (&bisection.sought, &conclusion.confirmation)
    {
        let broken = &pair.comparison.tests.new_failures.tests;
        let others = tests
            .iter()
            .filter(|test| broken.iter().all(|one| one.test != **test))
            .count();
        let [from, to] = [pair.comparison.b.label.as_str(), abbreviate(&bisection.bad)];
        if others > 0 {
            let others = text::count(others, "more test");
            sentences.push(format!("That explains only part of the failures. {others} began to fail later: --good {from} --bad {to}"));
        }
    }
    sentences
}

/// The command that shows the change again.
pub(crate) fn command(conclusion: &Conclusion) -> Option<String> {
    let [older, newer]: [&Run; 2] = conclusion
        .confirmation
        .as_ref()?
        .runs
        .each_ref()
        .map(|stored| &stored.run);
    older.command_line_against(newer)
}

/// Each commit that was tried, after its parents.
pub(crate) fn table(conclusion: &Conclusion) -> Table {
    let columns = [
        Column::text("Commit"),
        Column::text("Outcome"),
        Column::number("Change"),
        Column::text("Subject"),
    ];
    let row = |tried: TriedCommit<'_>| {
        let commit = &tried.facts.revision;
        let outcome = match tried.outcome {
            _ if conclusion.first_bad() == Some(commit) => Cell::from("first bad").toned(Tone::Bad),
            Some(outcome @ (Outcome::Skipped | Outcome::Unclear)) => {
                Cell::from(outcome.word()).toned(Tone::Unsure)
            }
            outcome => outcome.map(Outcome::word).unwrap_or_default().into(),
        };
        vec![
            abbreviate(commit).into(),
            outcome,
            Cell::figure(
                tried.level.filter(|_| *commit != conclusion.bisection.good),
                ratio_as_change,
            ),
            tried.facts.subject.as_str().into(),
        ]
    };
    Table::new(columns, conclusion.tried().into_iter().map(row)).trimmed()
}
