//! Checked outputs, in words and cells.

use super::{Cell, Tone};
use crate::analysis::outputs::OutputChanges;
use crate::record::{OutputCheck, show_error};

/// How many outputs get a sentence, or are named in one.
const OUTPUTS_NAMED: usize = 5;
pub(super) const ERROR_COLUMN: &str = "Output error";

/// A sentence for each check, the wrong ones first, and one for the outputs that nothing checks.
pub(super) fn sentences(outputs: &OutputChanges) -> Vec<String> {
    let mut checks: Vec<&OutputCheck> = outputs.checks.iter().collect();
    checks.sort_by_key(|check| check.matches);
    let named = checks.iter().take(OUTPUTS_NAMED);
    let mut sentences: Vec<String> = named
        .map(|check| format!("{}.", check.describe()))
        .collect();
    if checks.len() > OUTPUTS_NAMED {
        sentences.push(format!("--json has all {} checks.", checks.len()));
    }
    sentences.extend(unchecked_difference(outputs));
    sentences
}

pub(super) fn unchecked_difference(outputs: &OutputChanges) -> Option<String> {
    let mut names: Vec<&str> = outputs.differing.iter().map(String::as_str).collect();
    let first = *names.first()?;
    if names.len() > OUTPUTS_NAMED {
        names.truncate(OUTPUTS_NAMED);
        names.push("others");
    }
    Some(format!(
        "The two sides wrote different outputs: {}. To have that judged, declare {{ file = {first:?} }}.",
        names.join(", ")
    ))
}

/// The largest error of all the outputs. It is empty if none is checked.
pub(super) fn error_cell(outputs: &OutputChanges) -> Cell {
    let Some(worst) = outputs.worst() else {
        return Cell::default();
    };
    let cell = match worst.max_error {
        Some(error) => Cell::figure(Some(error), show_error),
        None if worst.problem.is_some() => "no match".into(),
        None => "infinite".into(),
    };
    cell.toned(if outputs.is_wrong() {
        Tone::Bad
    } else {
        Tone::Plain
    })
}
