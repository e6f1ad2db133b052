//! Compares one file's values with another's.

use super::values::{Value, Values};
use crate::record::{OutputCheck, OutputRule, Reference, ValueType};
use crate::support::closeness::{self, Rms};
use crate::support::error::{At, Result};
use crate::support::files;
use crate::support::text::{self, pattern};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// A file, and how its values are stored.
#[derive(Clone, Copy)]
pub(crate) struct TypedFile<'a> {
    pub path: &'a Path,
    pub value_type: ValueType,
}

/// Checks the file at `found`, which is the output that `rule` is for. An error means that the check
/// could not be made: a file cannot be read, or the wanted one is not of its type or has no values.
pub(crate) fn check(
    rule: &OutputRule,
    found: &Path,
    wanted: TypedFile<'_>,
    against: Reference,
) -> Result<OutputCheck> {
    let (count, rms) = count_and_rms(wanted).at("check against", wanted.path)?;
    let mut check = OutputCheck {
        file: rule.file.clone(),
        matches: true,
        max_error: Some(0.0),
        at: None,
        differing: 0,
        values: count,
        tolerance: rule.tolerance,
        against,
        found: None,
        wanted: None,
        problem: None,
    };

    let wanted_values = Values::open(wanted.path, wanted.value_type).at("read", wanted.path)?;
    let compared = Values::open(found, rule.value_type)
        .and_then(|found_values| compare(found_values, wanted_values, rms, &mut check));
    check.problem = match compared {
        Err(error) if error.kind() == io::ErrorKind::InvalidData => Some(format!("it {error}")),
        other => other.at("read", found)?,
    };
    if let Some(problem) = &mut check.problem {
        check.max_error = None;
        let types = [rule.value_type, wanted.value_type];
        let mut texts = [found, wanted.path].into_iter().zip(types);
        if texts.any(|(path, value_type)| value_type == ValueType::Text && has_decimal_commas(path))
        {
            *problem += "; a comma separates two numbers, so write 1.5 for 1,5";
        }
    }
    check.matches = check.problem.is_none() && check.differing == 0;
    Ok(check)
}

/// Whether a text starts as if its numbers had a comma in place of the decimal point.
fn has_decimal_commas(path: &Path) -> bool {
    const START_BYTES: u64 = 4096;
    let mut start = String::new();
    let read = File::open(path).and_then(|file| {
        files::decoded(file)
            .take(START_BYTES)
            .read_to_string(&mut start)
    });
    read.is_ok()
        && pattern!("[0-9],[0-9]").is_match(&start)
        && !pattern!(r"[0-9]\.[0-9]").is_match(&start)
}

fn count_and_rms(file: TypedFile<'_>) -> io::Result<(u64, f64)> {
    let mut values = Values::open(file.path, file.value_type).map_err(with_subject)?;
    let (mut count, mut rms) = (0, Rms::default());
    while let Some(value) = values.take().map_err(with_subject)? {
        count += 1;
        rms.add(value.real());
    }
    if count == 0 && file.value_type == ValueType::Text {
        return Err(io::Error::other(
            "it has no numbers; a text of words takes the type `bytes`",
        ));
    }
    Ok((count, rms.value()))
}

fn with_subject(error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::InvalidData => io::Error::other(format!("it {error}")),
        _ => error,
    }
}

/// Notes the errors in `check`. Returns why the values do not pair up, if they do not.
fn compare(
    mut found: Values,
    mut wanted: Values,
    rms: f64,
    check: &mut OutputCheck,
) -> io::Result<Option<String>> {
    if let Some(problem) = other_layout(&found, &wanted) {
        check.differing = check.values;
        return Ok(Some(problem));
    }

    let mut largest = 0.0;
    let mut count = 0;
    while let Some(value) = found.take()? {
        if let Some(wanted_value) = wanted.take()? {
            let error = scaled_error(value, wanted_value, rms);
            check.differing += u64::from(error > check.tolerance);
            if error > largest {
                largest = error;
                check.at = Some(count);
                check.found = Some(value.to_string());
                check.wanted = Some(wanted_value.to_string());
            }
        }
        count += 1;
    }
    check.max_error = largest.is_finite().then_some(largest);
    check.differing += count.abs_diff(check.values);
    Ok((count != check.values).then(|| {
        format!(
            "it has {}, and not {}",
            text::count(count, "value"),
            check.values
        )
    }))
}

fn other_layout(found: &Values, wanted: &Values) -> Option<String> {
    let (found, wanted) = (found.header.as_ref()?, wanted.header.as_ref()?);
    // A batch of one changes nothing.
    let long_sides = |shape: &[u64]| {
        shape
            .iter()
            .copied()
            .filter(|side| *side != 1)
            .collect::<Vec<_>>()
    };
    if long_sides(&found.shape) != long_sides(&wanted.shape) {
        return Some(format!(
            "its shape is {:?}, and not {:?}",
            found.shape, wanted.shape
        ));
    }
    (found.is_column_major != wanted.is_column_major)
        .then(|| "only one of the two is in Fortran's order".into())
}

fn scaled_error(found: Value, wanted: Value, rms: f64) -> f64 {
    match (found, wanted) {
        (Value::Integer(a), Value::Integer(b)) if a != b => {
            a.abs_diff(b) as f64 / wanted.real().abs().max(rms)
        }
        _ => closeness::scaled_error(found.real(), wanted.real(), rms),
    }
}
