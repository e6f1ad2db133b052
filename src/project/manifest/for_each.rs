//! `for_each`: one table that stands for a command for each combination of some values.

use super::Command;
use super::combinations::{self, Axis};
use super::scope::TemplateScope;
use crate::support::error::Result;
use crate::support::limits;
use crate::support::text;
use crate::support::values::{TomlFile, Variables};
use std::ops::Range;
use toml::Spanned;

/// The commands that a table stands for, with their names; without `for_each`, just itself.
/// `key` is the table's name, and `bytes_left` the memory that the commands may take.
pub(super) fn expand(
    mut command: Command,
    key: &Spanned<String>,
    bytes_left: usize,
    file: &TomlFile,
) -> Result<Vec<(String, Command)>> {
    let for_each = std::mem::take(&mut command.for_each);
    let scope = TemplateScope::default().with_choices(&for_each);
    scope.check(file, [key])?;

    let mut axes: Vec<Axis<'_>> = Vec::new();
    for (name, values) in &for_each {
        let values = values.iter().map(|value| value.0.as_str()).collect();
        axes.push(Axis {
            name: &name.0,
            values,
        });
    }
    check_count(&axes, key, file)?;
    let weight = combinations::weight(&axes, weight_of_copy(&command, &scope));
    check_weight(weight, bytes_left, key, file)?;

    let mut commands = Vec::new();
    for values in combinations::all(&axes) {
        let name = command_name(key, &values, file)?;
        let mut copy = command.clone();
        copy.description = fill_in(&command.description, &values);
        copy.fixed = values;
        commands.push((name, copy));
    }
    Ok(commands)
}

fn check_count(axes: &[Axis<'_>], key: &Spanned<String>, file: &TomlFile) -> Result<()> {
    let limit = limits::COMBINATIONS;
    if (1..=limit).contains(&combinations::count(axes)) {
        return Ok(());
    }
    let message = format!("`for_each` must give 1 to {limit} commands");
    Err(file.error(key.span(), message))
}

fn check_weight(
    weight: usize,
    bytes_left: usize,
    key: &Spanned<String>,
    file: &TomlFile,
) -> Result<()> {
    if weight <= bytes_left {
        return Ok(());
    }
    let limit = limits::show_bytes(limits::COMBINATIONS_BYTES);
    let message = format!("with this, the commands take more than {limit}");
    let help = "put what they share under [env], or split the program";
    Err(file.error(key.span(), message).help(help))
}

/// The weight of `command` once the longest values in `scope` are filled into its description.
fn weight_of_copy(command: &Command, scope: &TemplateScope<'_>) -> usize {
    placeholders(&command.description)
        .filter_map(|(_, name)| scope.length_of(name))
        .fold(command.weight(), usize::saturating_add)
}

fn command_name(key: &Spanned<String>, values: &Variables, file: &TomlFile) -> Result<String> {
    let name = fill_in(key.get_ref(), values);
    if !text::is_plain_name(&name) {
        let error = file.error(key.span(), format!("`{name}` cannot name a command"));
        return Err(error.help(text::PLAIN_NAME_RULE));
    }
    Ok(name)
}

/// Replaces each `${NAME}` that has a value. A description is prose, so all else stays as it is.
fn fill_in(text: &str, values: &Variables) -> String {
    let mut filled = String::new();
    let mut copied = 0;
    for (place, name) in placeholders(text) {
        if let Some(value) = values.get(name) {
            filled.push_str(&text[copied..place.start]);
            filled.push_str(value);
            copied = place.end;
        }
    }
    filled + &text[copied..]
}

/// Where each `${NAME}` stands, and its name.
fn placeholders(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.match_indices("${")
        .filter_map(move |(start, opening)| {
            let rest = &text[start + opening.len()..];
            let (name, after_name) = rest.split_at(rest.find(|c| !is_in_name(c))?);
            let after = after_name.strip_prefix('}')?;
            Some((start..text.len() - after.len(), name))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_chosen_values_are_filled_in() {
        let values = Variables::from([("NET".into(), "vgg16".into())]);
        assert_eq!(
            fill_in("Time ${NET} at ${SIZE} for $$5", &values),
            "Time vgg16 at ${SIZE} for $$5"
        );
    }
}
