//! Groups failed tests whose errors are the same but for their values.

use crate::parse::ParsedVerdict;
use crate::record::FailureGroup;
use crate::support::limits;
use crate::support::text::{self, pattern};
use indexmap::IndexMap;
use std::cmp::Reverse;

const MAX_GROUPS: usize = 200;
/// How many of its tests a group names.
const MAX_EXAMPLES: usize = 3;
/// How much of an error's first line a group shows and is known by.
const MESSAGE_BYTES: usize = 300;

/// One repetition's groups, as its failures come in.
#[derive(Default)]
pub(super) struct FailureGroups {
    /// A shape is the first line of an error, with `#` in place of its values.
    by_shape: IndexMap<String, FailureGroup>,
}

impl FailureGroups {
    pub(super) fn add(&mut self, failure: &ParsedVerdict<'_>) {
        let message = text::head(failure.message, limits::TEXT_BYTES);
        let first_line = text::head(message.lines().next().unwrap_or_default(), MESSAGE_BYTES);
        let shape = without_values(first_line);
        if self.by_shape.len() >= MAX_GROUPS && !self.by_shape.contains_key(&shape) {
            return;
        }

        let group = self.by_shape.entry(shape).or_insert_with(|| FailureGroup {
            message: first_line.into(),
            ..FailureGroup::default()
        });
        group.count += 1;
        if group.tests.len() < MAX_EXAMPLES {
            group
                .tests
                .push(text::head(failure.test, limits::TEXT_BYTES).into());
        }
    }

    /// The groups, largest first.
    pub(super) fn into_sorted(self) -> Vec<FailureGroup> {
        let mut groups: Vec<FailureGroup> = self.by_shape.into_values().collect();
        sort(&mut groups);
        groups
    }
}

/// Puts `#` for each number. A line number after a colon, or digits within a name, are no value.
fn without_values(message: &str) -> String {
    pattern!(r"(^|[^:\w.])\d[\d.]*")
        .replace_all(message, "$1#")
        .into_owned()
}

/// Joins the groups of several runs by their messages, largest first.
pub(super) fn merge<'a>(groups: impl Iterator<Item = &'a FailureGroup>) -> Vec<FailureGroup> {
    let mut merged: Vec<FailureGroup> = Vec::new();
    for group in groups {
        if let Some(known) = merged
            .iter_mut()
            .find(|known| known.message == group.message)
        {
            known.count = known.count.saturating_add(group.count);
            let free_places = MAX_EXAMPLES.saturating_sub(known.tests.len());
            known
                .tests
                .extend(group.tests.iter().take(free_places).cloned());
        } else {
            merged.push(group.clone());
        }
    }
    sort(&mut merged);
    merged
}

fn sort(groups: &mut [FailureGroup]) {
    groups.sort_by_key(|group| Reverse(group.count));
}

#[cfg(test)]
mod tests {
    use super::without_values;

    #[test]
    fn values_are_masked_but_line_numbers_and_names_are_not() {
        assert_eq!(
            without_values("12 values of F32 differ by 0.5 at a.cpp:81"),
            "# values of F32 differ by # at a.cpp:81"
        );
    }
}
