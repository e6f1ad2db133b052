//! The regex of a manifest's metric, in which `${NUMBER}` stands for any number.

use super::numbers::{self, ANY_NUMBER, NumberPart};
use crate::support::values::Pattern;
use regex::{Captures, Match, Regex};
use regex_syntax::ast::{self, Ast, GroupKind};
use serde::de::value::StringDeserializer;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

const PLACEHOLDER: &str = "${NUMBER}";
/// The group that holds the number.
const VALUE: &str = "value";
/// The groups that say what the number is of.
const TEST: &str = "test";
const KERNEL: &str = "kernel";
const UNIT: &str = "unit";

/// What the output says about a sample, besides its value.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct SampleLabels<'a> {
    pub test: Option<&'a str>,
    pub kernel: Option<&'a str>,
    pub unit: Option<&'a str>,
}

/// A metric's regex. It serialises as it was written.
#[derive(Debug, Clone)]
pub(crate) struct MetricPattern {
    written: String,
    regex: Pattern,
    /// Whether the value is `${NUMBER}`, and so the whole number, wherever the match starts.
    takes_any_number: bool,
    /// The regex with `${NUMBER}` for its value, which shows the numbers that it misses.
    lenient: Arc<OnceLock<Option<Regex>>>,
}

/// One match in a line.
pub(super) struct MetricMatch<'a> {
    pub labels: SampleLabels<'a>,
    pub value: MatchedValue<'a>,
}

/// What the group `value` turned out to hold.
#[derive(Debug, PartialEq)]
pub(super) enum MatchedValue<'a> {
    Sample(f64),
    /// Such as `nan`, or a word.
    NoFiniteNumber(&'a str),
    /// Such as the `9.5` of `9.5e-05`.
    Cut {
        part: &'a str,
        whole: &'a str,
    },
    /// Such as `1,234`, which is worth more in one locale than in another.
    Ambiguous(&'a str),
}

impl MetricPattern {
    pub(crate) fn as_str(&self) -> &str {
        &self.written
    }

    pub(crate) fn has_value(&self) -> bool {
        self.group_names().any(|name| name == VALUE)
    }

    /// The named groups that mean nothing to armbench.
    pub(super) fn unknown_groups(&self) -> impl Iterator<Item = &str> {
        self.group_names()
            .filter(|name| ![VALUE, TEST, KERNEL, UNIT].contains(name))
    }

    fn group_names(&self) -> impl Iterator<Item = &str> {
        self.regex.capture_names().flatten()
    }

    /// A test that allocates nothing, unlike [`Self::matches`].
    pub(super) fn is_match(&self, line: &str) -> bool {
        self.regex.is_match(line)
    }

    pub(super) fn matches<'a>(&self, line: &'a str) -> impl Iterator<Item = MetricMatch<'a>> {
        self.regex.captures_iter(line).filter_map(move |groups| {
            let label = |name: &str| {
                let text = groups.name(name)?.as_str().trim();
                (!text.is_empty()).then_some(text)
            };
            Some(MetricMatch {
                labels: SampleLabels {
                    test: label(TEST),
                    kernel: label(KERNEL),
                    unit: label(UNIT),
                },
                value: self.read_value(line, &groups, groups.name(VALUE)?),
            })
        })
    }

    /// For a line that does not match: the number whose spelling is all that is in the way.
    pub(super) fn missed_number<'a>(&self, line: &'a str) -> Option<&'a str> {
        if self.takes_any_number {
            return None;
        }
        let lenient = self.lenient.get_or_init(|| lenient_regex(&self.regex));
        let lenient = lenient.as_ref().filter(|regex| regex.is_match(line))?;
        Some(lenient.captures(line)?.name(VALUE)?.as_str())
    }

    fn read_value<'a>(
        &self,
        line: &'a str,
        groups: &Captures<'_>,
        value: Match<'a>,
    ) -> MatchedValue<'a> {
        let part = value.as_str().trim();
        let start = value.end() - value.as_str().trim_start().len();
        let number_part = NumberPart {
            line,
            range: start..start + part.len(),
            is_punctuation: &|index| self.asks_for(index, groups),
        };
        let whole = &line[number_part.whole()];

        let number = numbers::parse(whole);
        // Nothing is lost with the `+` of `+5`, or the `.0` of `5.0`.
        let is_harmless = number.is_some() && number == numbers::parse(part);
        let is_cut = part != whole && !is_harmless && !self.takes_any_number;
        match number {
            None if numbers::has_separators(whole) => MatchedValue::Ambiguous(whole),
            _ if is_cut => MatchedValue::Cut { part, whole },
            Some(sample) if sample.is_finite() => MatchedValue::Sample(sample),
            _ => MatchedValue::NoFiniteNumber(whole),
        }
    }

    /// Whether the regex asks for the character at `index` of the line, where `.*` would only pass
    /// over it. It does if another character in that place spoils the match.
    fn asks_for(&self, index: usize, groups: &Captures<'_>) -> bool {
        let matched = groups.get_match();
        if !matched.range().contains(&index) {
            return false;
        }

        let (before, from_character) = matched.as_str().split_at(index - matched.start());
        let altered = before.to_owned() + &from_character.replacen(|_: char| true, "#", 1);
        let altered_groups = self.regex.captures(&altered);
        let altered_value = altered_groups.and_then(|groups| groups.name(VALUE));
        altered_value.is_none_or(|value| value.as_str() != &groups[VALUE])
    }
}

/// Puts the regex of a number for each `${NUMBER}`. The only one in a regex that has no group
/// `value` becomes that group.
fn expand(written: &str) -> String {
    if has_bare_number(written) {
        written.replace(PLACEHOLDER, &format!("(?<{VALUE}>{ANY_NUMBER})"))
    } else {
        written.replace(PLACEHOLDER, ANY_NUMBER)
    }
}

fn has_bare_number(written: &str) -> bool {
    written.matches(PLACEHOLDER).count() == 1 && !written.contains(&format!("<{VALUE}>"))
}

fn lenient_regex(regex: &Pattern) -> Option<Regex> {
    let mut source = regex.as_str().to_owned();
    let syntax = ast::parse::Parser::new().parse(&source).ok()?;
    source.replace_range(inside_of_value_group(&syntax)?, ANY_NUMBER);
    Regex::new(&source).ok()
}

/// Where the text between the brackets of the group `value` lies in the regex's source.
fn inside_of_value_group(syntax: &Ast) -> Option<Range<usize>> {
    match syntax {
        Ast::Group(group) => match &group.kind {
            GroupKind::CaptureName { name, .. } if name.name == VALUE => {
                let inside = group.ast.span();
                Some(inside.start.offset..inside.end.offset)
            }
            _ => inside_of_value_group(&group.ast),
        },
        Ast::Repetition(repetition) => inside_of_value_group(&repetition.ast),
        Ast::Concat(sequence) => sequence.asts.iter().find_map(inside_of_value_group),
        Ast::Alternation(choices) => choices.asts.iter().find_map(inside_of_value_group),
        _ => None,
    }
}

impl<'de> Deserialize<'de> for MetricPattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = String::deserialize(deserializer)?;
        let source = StringDeserializer::<D::Error>::new(expand(&written));
        let has_marked_number = written.contains(&format!("<{VALUE}>{PLACEHOLDER})"));
        Ok(Self {
            regex: Pattern::deserialize(source)?,
            takes_any_number: has_marked_number || has_bare_number(&written),
            lenient: Arc::default(),
            written,
        })
    }
}

impl Serialize for MetricPattern {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.written)
    }
}

#[cfg(test)]
#[path = "metric_pattern_tests.rs"]
mod tests;
