//! The facts of runs that are set side by side, each said once.

use super::facts::{self, Fact, Topic};
use crate::analysis::circumstances::variant_title;
use crate::analysis::compare::Comparison;
use crate::record::Run;
use indexmap::IndexMap;

/// What is known of one run, and what it is called beside the others.
pub(crate) struct SideFacts {
    label: String,
    facts: Vec<Fact>,
}

impl SideFacts {
    fn new(label: String, run: &Run) -> Self {
        let mut facts = facts::origin(run);
        facts.extend(facts::conditions(run));
        Self { label, facts }
    }
}

pub(crate) fn of_comparison(comparison: &Comparison, [a, b]: [&Run; 2]) -> [SideFacts; 2] {
    [(&comparison.a, a), (&comparison.b, b)]
        .map(|(side, run)| SideFacts::new(side.label.clone(), run))
}

pub(crate) fn of_variants<'a>(runs: impl Iterator<Item = &'a Run>) -> Vec<SideFacts> {
    let of_run = |run| SideFacts::new(variant_title(run).unwrap_or_default(), run);
    runs.map(of_run).collect()
}

/// Each topic's label and text, which is empty if no side has anything to say.
pub(crate) fn facts(sides: &[SideFacts], topics: &[Topic]) -> Vec<(&'static str, String)> {
    let row = |topic: &Topic| (topic.label(), text_on(*topic, sides));
    topics.iter().map(row).collect()
}

/// Unless all the sides agree, there is a line for each text, after the sides that it is of.
fn text_on(topic: Topic, sides: &[SideFacts]) -> String {
    let mut labels_by_text: IndexMap<&str, Vec<&str>> = IndexMap::new();
    for side in sides {
        for fact in side.facts.iter().filter(|fact| fact.topic == topic) {
            labels_by_text
                .entry(&fact.text)
                .or_default()
                .push(&side.label);
        }
    }
    let line = |(text, labels): (&str, Vec<&str>)| {
        if labels.len() == sides.len() {
            text.into()
        } else {
            format!("{}: {}", labels.join(" and "), text.replace('\n', "; "))
        }
    };
    labels_by_text
        .into_iter()
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}
