//! The answer to a comparison, in sentences.
//!
//! Run A is the baseline, and run B the candidate that is compared with it.

use super::{figure_in_words, interval_ends};
use crate::analysis::compare::{
    BackendChange, Comparison, Method, MetricChange, MetricKind, Presence, TestChanges, Verdict,
};
use crate::plan::adapter::naming::short_metric_name;
use crate::present::view::{Lead, Tone, outputs};
use crate::record::Better;
use crate::support::stats::Sampling;
use crate::support::text;
use crate::support::units::Percent;
use crate::support::units::display::percent;
use crate::support::values::Span;
use std::collections::HashMap;
use std::time::Duration;

/// A kernel's part of the net change exceeds 1 if other kernels moved the opposite way. Up to this
/// part it is shown as 100%, and beyond it those others are mentioned.
const MAX_PART_SHOWN_AS_ALL: f64 = 1.05;

const BACKEND_CHANGES_NAMED: usize = 3;

/// As the ratio of its ends.
const WIDEST_TELLING_INTERVAL: f64 = 10.0;

/// A forecast of more than this many times the repetitions that were made is only a rough one.
const FARTHEST_FORECAST: usize = 10;

const DRIFT_ADVICE: &str = "The machine itself may have changed speed; \
    to rule that out, pin the clocks or interleave the runs.";
const SWAYED_MEANS: &str =
    "That is the change in a typical pair of repetitions; outliers move the means.";
const REPEAT_ADVICE: &str =
    "A single repetition has no interval; make 4 more of each: --repetitions 5.";
const THRESHOLD_ADVICE: &str = "The change is so near the threshold that 10,000 repetitions \
    would not settle it; choose another --threshold.";

/// The title is about a wrong output, or the tests if they have more to say than the speed, or else
/// about the speed.
pub(crate) fn lead(comparison: &Comparison) -> Lead {
    if comparison.verdict == Verdict::Wrong {
        return lead_about_wrong_output(comparison);
    }
    let speed = speed_sentence(comparison);

    if let Some(mut lead) = lead_about_tests(comparison) {
        if comparison.verdict != Verdict::Inconclusive {
            lead.details.push(format!("{speed}."));
        }
        lead.details.extend(general_details(comparison));
        lead.details.extend(outputs::sentences(&comparison.outputs));
        return lead;
    }

    let mut lead = Lead::new(speed, Tone::of_verdict(comparison.verdict));
    lead.details.extend(general_details(comparison));
    lead.details.extend(speed_details(comparison));
    lead.details.extend(outputs::sentences(&comparison.outputs));
    lead
}

fn lead_about_wrong_output(comparison: &Comparison) -> Lead {
    let title = format!(
        "{} gives a wrong output, so its figures do not count",
        comparison.b.label
    );
    let mut lead = Lead::new(title, Tone::Bad);
    lead.details = outputs::sentences(&comparison.outputs);
    lead.details.extend(general_details(comparison));
    lead
}

/// The title, and the kernel to blame or the way to a verdict, on one line.
pub(in crate::present::view) fn in_brief(comparison: &Comparison) -> String {
    let mut sentences = vec![format!("{}.", lead(comparison).title)];
    let first_wrong = comparison.outputs.wrong().next();
    sentences.extend(first_wrong.map(|check| format!("{}.", check.describe())));
    sentences.extend(outputs::unchecked_difference(&comparison.outputs));
    sentences.extend(backend_sentences(comparison).into_iter().take(1));
    sentences.extend(culprit_sentence(comparison));
    if comparison.verdict == Verdict::Inconclusive {
        sentences.extend(how_to_settle(comparison));
    }
    sentences.join(" ")
}

/// A lead whose title is about the tests or B's status. `None` if the speed is the bigger news.
fn lead_about_tests(comparison: &Comparison) -> Option<Lead> {
    let a = &comparison.a.label;
    let b = &comparison.b.label;
    let tests = &comparison.tests;

    if tests.new_failures.count > 0 {
        let failures = text::count(tests.new_failures.count, "new failure");
        return Some(Lead::new(
            format!("{b} has {failures} since {a}"),
            Tone::Bad,
        ));
    }
    if comparison.has_broken_off {
        let status = comparison.b.status.word();
        return Some(Lead::new(format!("{b} did not pass: {status}"), Tone::Bad));
    }

    let is_about_tests = comparison.is_of_suites || !earlier_failures(tests).is_empty();
    // A suite that skips tests is quicker, which is no good news.
    let has_shrunk = comparison.is_of_suites && comparison.tests_lost > 0;
    let hides_lost_tests = has_shrunk && comparison.verdict != Verdict::Slower;
    if hides_lost_tests || (is_about_tests && comparison.verdict == Verdict::Inconclusive) {
        let tone = if tests.fixes.count > 0 && comparison.tests_lost == 0 {
            Tone::Good
        } else {
            Tone::Plain
        };
        let mut title = format!("{b} has no new failure since {a}");
        if comparison.tests_lost > 0 {
            title += &format!(
                ", but ran {}",
                text::count(comparison.tests_lost, "fewer test")
            );
        }
        return Some(Lead::new(title, tone));
    }
    None
}

fn speed_sentence(comparison: &Comparison) -> String {
    let a = &comparison.a.label;
    let b = &comparison.b.label;
    let verdict = comparison.verdict.word();

    match (comparison.verdict, largest_deciding_change(comparison)) {
        (Verdict::Same, _) => {
            format!(
                "{b} is the same as {a}, within {}",
                threshold_in_words(comparison)
            )
        }
        (Verdict::Slower | Verdict::Faster, Some(largest)) => {
            let size = size_in_words(largest.ratio);
            let metrics = comparison.changes(MetricKind::Primary).count();
            if metrics == 1 {
                return format!("{b} is {size} {verdict} than {a}");
            }
            let deciding = deciding_changes(comparison).count();
            format!(
                "{b} is {verdict} than {a} in {deciding} of {metrics} metrics; \
                 in one, {size} {verdict}"
            )
        }
        (_, largest) => match largest.and_then(what_is_known) {
            Some(known) => format!("Inconclusive: {b} is {known} than {a}"),
            None => format!("Inconclusive: the change from {a} to {b} is not certain"),
        },
    }
}

pub(crate) fn threshold_in_words(comparison: &Comparison) -> String {
    match comparison.common_threshold() {
        Some(threshold) => Percent(threshold).to_string(),
        None => "each metric's threshold".into(),
    }
}

/// The bounds of an inconclusive change, unless its figures are no sizes or the bounds say nothing.
fn what_is_known(change: &MetricChange) -> Option<String> {
    let is_positive = change.means().iter().flatten().all(|mean| *mean > 0.0);
    let is_telling = |[low, high]: &[f64; 2]| high / low < WIDEST_TELLING_INTERVAL;
    let interval = change.interval().filter(is_telling)?;
    (is_positive && change.doubt.is_none() && !change.has_swayed_means())
        .then(|| interval_in_words(interval, change.better))
}

/// An interval of ratios, such as `between 1.0% faster and 3.0% slower`.
pub(crate) fn interval_in_words([low, high]: [f64; 2], better: Better) -> String {
    let (best, worst) = match better {
        Better::Lower => (low, high),
        Better::Higher => (high, low),
    };
    let is_slower = |ratio: f64| (ratio > 1.0) == (better == Better::Lower);
    let [of_best, of_worst] = [best, worst].map(|ratio| size_in_words(Some(ratio)));
    match (is_slower(best), is_slower(worst)) {
        (true, _) => format!("between {of_best} and {of_worst} slower"),
        (false, true) => format!("between {of_best} faster and {of_worst} slower"),
        (false, false) => format!("between {of_worst} and {of_best} faster"),
    }
}

/// The size of a change without its direction, such as `5.0%` or `4.0 times`. A time that rose by
/// 5% and a rate that fell by 5% are both 5% slower.
pub(in crate::present::view) fn size_in_words(ratio: Option<f64>) -> String {
    match ratio {
        Some(within_a_factor_of_two @ 0.5..2.0) => percent((within_a_factor_of_two - 1.0).abs()),
        Some(ratio) => format!("{:.1} times", ratio.max(1.0 / ratio)),
        None => "far".into(),
    }
}

/// The primary metrics of both runs whose verdict is that of the whole comparison.
fn deciding_changes(comparison: &Comparison) -> impl Iterator<Item = &MetricChange> {
    comparison
        .changes(MetricKind::Primary)
        .filter(|change| change.verdict == comparison.verdict && change.presence == Presence::Both)
}

fn largest_deciding_change(comparison: &Comparison) -> Option<&MetricChange> {
    // A change from or to zero has no ratio, and is larger than any other.
    let size = |change: &MetricChange| change.ratio.unwrap_or(f64::MAX).ln().abs();
    deciding_changes(comparison).max_by(|a, b| size(a).total_cmp(&size(b)))
}

/// The sentences that follow any title.
fn general_details(comparison: &Comparison) -> Vec<String> {
    let mut details = backend_sentences(comparison);
    details.extend(earlier_failures(&comparison.tests));
    if comparison.verdict.is_change() && comparison.may_have_drifted {
        details.push(DRIFT_ADVICE.into());
    }
    details
}

/// What ran on another backend, or by another routine. That is usually the cause of a change, so it
/// is said first.
pub(in crate::present::view) fn backend_sentences(comparison: &Comparison) -> Vec<String> {
    let noun = comparison.kernel_kind.word();
    let kernels = comparison.changes(MetricKind::Kernel).enumerate();
    let ranks: HashMap<&str, usize> = kernels
        .map(|(rank, kernel)| (&*kernel.name, rank))
        .collect();
    let mut changes: Vec<&BackendChange> = comparison.backend_changes.iter().collect();
    changes.sort_by_key(|change| ranks.get(change.operator.as_deref().unwrap_or_default()));

    let mut sentences = Vec::new();
    for BackendChange { operator, a, b } in changes.iter().take(BACKEND_CHANGES_NAMED) {
        sentences.push(match operator {
            Some(name) => format!("The {noun} {name} moved from {a} to {b}."),
            None => format!("The model moved from {a} to {b}."),
        });
    }
    if changes.len() > BACKEND_CHANGES_NAMED {
        let others = text::count(
            changes.len() - BACKEND_CHANGES_NAMED,
            &format!("other {noun}"),
        );
        sentences.push(format!("{others} moved too; --json lists them."));
    }
    sentences
}

/// What became of the tests that failed in A.
fn earlier_failures(tests: &TestChanges) -> Vec<String> {
    let fates = [
        (tests.fixes.count, "now pass"),
        (tests.still_failing.count, "still fail"),
        (tests.not_run_again.count, "did not run again"),
    ];
    fates
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, fate)| format!("Of the tests that failed before, {count} {fate}."))
        .collect()
}

/// The sentences that follow a title about speed.
fn speed_details(comparison: &Comparison) -> Vec<String> {
    let mut details = Vec::new();
    if let Some(largest) = largest_deciding_change(comparison) {
        details.push(change_sentence(comparison, largest));
        if largest.has_swayed_means() {
            details.push(SWAYED_MEANS.into());
        }
        details.extend(culprit_sentence(comparison));
    }

    if comparison.verdict == Verdict::Inconclusive {
        if comparison.rules_out_slowdown() {
            let threshold = threshold_in_words(comparison);
            details.push(format!("A slowdown of more than {threshold} is ruled out."));
        }
        details.extend(how_to_settle(comparison));
    }
    details
}

pub(in crate::present::view) fn change_sentence(
    comparison: &Comparison,
    change: &MetricChange,
) -> String {
    let mut sentence = short_metric_name(&change.name).to_owned();
    let has_other_metrics = comparison.changes(MetricKind::Primary).count() > 1;
    if has_other_metrics && let Some(test) = &change.test {
        sentence += &format!(" of {test}");
    }

    let show = |mean: Option<f64>| mean.map(|mean| figure_in_words(mean, change));
    let [from, to] = change.means().map(|mean| show(mean).unwrap_or_default());
    sentence += &format!(" went from {from} to {to}");

    if let Some([low, high]) = interval_ends(change) {
        sentence += &format!("; the change lies between {low} and {high}");
    }
    sentence + "."
}

pub(in crate::present::view) fn culprit_sentence(comparison: &Comparison) -> Option<String> {
    let kernel = culprit(comparison)?;
    let part = kernel.explains.filter(|part| *part > 0.0)?;

    let name = &kernel.name;
    let aside = match (kernel.presence, &kernel.name_in_a) {
        (Presence::Both, None) => "",
        (Presence::Both, Some(former)) => &format!(", in place of {former},"),
        (Presence::Appeared, _) => ", which is new,",
        (Presence::Vanished, _) => ", which is gone,",
    };
    let noun = comparison.kernel_kind.word();
    if part > MAX_PART_SHOWN_AS_ALL {
        return Some(format!(
            "The {noun} {name}{aside} explains all of the change in {noun} time; \
             other {noun}s moved the opposite way."
        ));
    }
    let part = format!("{:.0}%", 100.0 * part.min(1.0));
    Some(format!(
        "The {noun} {name}{aside} explains {part} of the change in {noun} time."
    ))
}

/// The kernel that moved most in the direction of the verdict, if its own change is certain.
fn culprit(comparison: &Comparison) -> Option<&MetricChange> {
    let mut largest_first = comparison.changes(MetricKind::Kernel);
    let has_risen = |kernel: &MetricChange| kernel.rise() > 0.0;
    let kernel = match comparison.verdict {
        Verdict::Slower => largest_first.find(|kernel| has_risen(kernel))?,
        Verdict::Faster => largest_first.find(|kernel| !has_risen(kernel))?,
        Verdict::Same | Verdict::Inconclusive | Verdict::Wrong => return None,
    };

    // A kernel that appeared or vanished has no verdict to go by, but its change is certain.
    let is_certain = kernel.presence != Presence::Both || kernel.verdict == comparison.verdict;
    is_certain.then_some(kernel)
}

/// Advice on how to get a verdict on the inconclusive primary metrics.
pub(in crate::present::view) fn how_to_settle(comparison: &Comparison) -> Option<String> {
    let unsettled: Vec<&MetricChange> = comparison
        .changes(MetricKind::Primary)
        .filter(|change| change.verdict == Verdict::Inconclusive && change.ratio.is_some())
        .filter(|change| change.doubt.is_none() && !change.has_swayed_means())
        .collect();
    let first = unsettled.first()?;
    let made_in_a = first.a.as_ref().map_or(0, |figure| figure.repetitions);
    let made_in_b = first.b.as_ref().map_or(0, |figure| figure.repetitions);
    let fewest_made = made_in_a.min(made_in_b);

    let Some(more) = unsettled
        .iter()
        .filter_map(|change| change.more_repetitions)
        .max()
    else {
        let advice = if fewest_made == 1 {
            REPEAT_ADVICE
        } else {
            THRESHOLD_ADVICE
        };
        return Some(advice.into());
    };

    let opening = if made_in_a == 1 && made_in_b == 1 {
        "A single repetition has no interval. If repetitions differ by 1%, about"
    } else if fewest_made == 1 {
        "A single repetition has no interval. About"
    } else if first.interval().is_none() {
        "So few blocks give no interval. About"
    } else if more > FARTHEST_FORECAST * fewest_made {
        "So few repetitions say little about the noise, but roughly"
    } else {
        "About"
    };
    let more = if more > FARTHEST_FORECAST * fewest_made {
        to_one_digit(more)
    } else {
        more
    };
    let repetitions = text::count(more, "more repetition");
    let total = fewest_made + more;
    let (Some(more_seconds), Some(spent)) = (comparison.more_seconds, comparison.spent_seconds)
    else {
        return Some(format!(
            "{opening} {repetitions} of each would settle it: --repetitions {total}."
        ));
    };

    let time = rounded_up(more_seconds);
    if comparison.method == Method::Paired(Sampling::Sequential) {
        let budget = text::quote(&rounded_up(spent + more_seconds).to_string());
        return Some(format!(
            "{opening} {time} more would settle it: --budget {budget}."
        ));
    }
    Some(format!(
        "{opening} {repetitions} of each, or {time}, would settle it: --repetitions {total}."
    ))
}

/// Rounds up: 791 becomes 800.
fn to_one_digit(count: usize) -> usize {
    let unit = 10_usize.pow(count.max(1).ilog10());
    count.div_ceil(unit) * unit
}

/// In whole seconds, and from two minutes on in whole minutes.
fn rounded_up(seconds: f64) -> Span {
    let step = if seconds < 120.0 { 1.0 } else { 60.0 };
    let rounded = (seconds / step).ceil().max(1.0) * step;
    Span(Duration::try_from_secs_f64(rounded).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_says_on_which_side_each_end_lies() {
        let of_time = |interval| interval_in_words(interval, Better::Lower);
        assert_eq!(of_time([0.99, 1.03]), "between 1.0% faster and 3.0% slower");
        assert_eq!(of_time([1.01, 1.03]), "between 1.0% and 3.0% slower");
        assert_eq!(of_time([0.97, 0.99]), "between 1.0% and 3.0% faster");
        assert_eq!(
            interval_in_words([0.99, 1.03], Better::Higher),
            "between 3.0% faster and 1.0% slower"
        );
    }

    #[test]
    fn a_size_has_no_direction() {
        assert_eq!(size_in_words(Some(1.05)), "5.0%");
        assert_eq!(size_in_words(Some(0.95)), "5.0%");
        assert_eq!(size_in_words(Some(4.0)), "4.0 times");
        assert_eq!(size_in_words(Some(0.25)), "4.0 times");
    }
}
