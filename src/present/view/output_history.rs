//! The wrong outputs of a history, in words.

use super::history::{change_in_words, label, title};
use crate::analysis::history::{History, OutputStep, Timeline};

/// How many are described.
const STEPS_DESCRIBED: usize = 10;

/// One wrong output.
pub(crate) struct OutputStory {
    pub headline: String,
    pub details: Vec<String>,
    /// The command that finds the commit.
    pub bisect: Option<String>,
}

/// The new ones first, and then the most recent.
pub(crate) fn stories(history: &History) -> Vec<OutputStory> {
    let mut steps: Vec<(&Timeline, &OutputStep)> = history.output_steps().collect();
    steps.sort_by_key(|(timeline, step)| (step.is_new, &timeline.runs[step.slots[1]].id));
    let newest_first = steps.into_iter().rev().take(STEPS_DESCRIBED);
    newest_first
        .map(|(timeline, step)| story(history, timeline, step))
        .collect()
}

fn story(history: &History, timeline: &Timeline, step: &OutputStep) -> OutputStory {
    let [before, after] = step.slots;
    let at = |slot: usize| label(&timeline.runs[slot]);
    let mut details = vec![
        format!("{}.", step.check.describe()),
        format!("It still matched at {}.", at(before)),
    ];
    details.extend(
        step.mended_at
            .map(|slot| format!("It matches again from {}.", at(slot))),
    );
    let causes: Vec<String> = timeline
        .breaks_between(before, after)
        .map(change_in_words)
        .collect();
    details.extend(
        causes
            .iter()
            .map(|cause| format!("Not blamed on the code: {cause}.")),
    );

    let mark = if step.is_new { " (new)" } else { "" };
    OutputStory {
        headline: format!(
            "{}: a wrong output at {}{mark}",
            title(history, timeline),
            at(after)
        ),
        details,
        bisect: timeline.bisect_line_for(step).filter(|_| causes.is_empty()),
    }
}
