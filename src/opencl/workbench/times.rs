//! A kernel's times, in words and as a finding.

use super::timer::Turns;
use crate::analysis::compare::{DEFAULT_THRESHOLD, Verdict};
use crate::parse::WorkbenchFinding;
use crate::record::Better;
use crate::support::units::display::{number, percent};
use crate::support::{stats, text};

pub(super) fn figure(name: String, milliseconds: Vec<f64>) -> WorkbenchFinding {
    WorkbenchFinding::Figure {
        test: None,
        name,
        unit: "ms".into(),
        better: Better::Lower,
        samples: milliseconds,
    }
}

pub(super) fn describe_times(milliseconds: &[f64]) -> String {
    let median = number(stats::median(milliseconds).unwrap_or_default());
    let min = number(stats::min(milliseconds).unwrap_or_default());
    let max = number(stats::max(milliseconds).unwrap_or_default());
    let deviation = match stats::Spread::of(milliseconds) {
        Some(spread) => format!(", deviation {}", percent(spread.deviation)),
        None => String::new(),
    };
    let runs = text::count(milliseconds.len(), "run");
    format!("median {median} ms (from {min} to {max}{deviation}, {runs})")
}

/// The verdict on the candidate, such as `faster than the original: -20.1% (-21.0% to -19.2%, 12 turns)`.
pub(super) fn describe_turns(turns: &Turns, baseline: &str) -> String {
    let mut text = match turns.verdict() {
        Verdict::Same => format!("the same as {baseline}, within {DEFAULT_THRESHOLD}"),
        Verdict::Inconclusive => format!("not surely different from {baseline} (inconclusive)"),
        verdict => format!("{} than {baseline}", verdict.word()),
    };
    if let Some(judgement) = turns.judgement
        && let Some((ratio, interval)) = judgement.ratio.zip(judgement.interval)
    {
        let [change, low, high] =
            [ratio, interval.low, interval.high].map(|ratio| 100.0 * (ratio - 1.0));
        let count = text::count(turns.times.len(), "turn");
        text += &format!(": {change:+.1}% in time ({low:+.1}% to {high:+.1}%, {count})");
    }
    text
}
