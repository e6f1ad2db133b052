//! `${NAME}`, `${NAME?}`, `${NAME...}` and `$$`.

use crate::support::values::{TomlFile, Variables};
use crate::support::{limits, text};
use indexmap::IndexMap;
use toml::Spanned;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Piece<'a> {
    Text(&'a str),
    Variable { name: &'a str, optional: bool },
}

/// A dollar sign that starts neither `${` nor `$$` is text, so `$1` and `end$` need no escape.
pub(crate) fn pieces(template: &str) -> Result<Vec<Piece<'_>>, String> {
    let (mut pieces, mut rest) = (Vec::new(), template);
    while let Some((before, after)) = rest.split_once('$') {
        pieces.push(Piece::Text(before));
        let Some(inside) = after.strip_prefix('{') else {
            pieces.push(Piece::Text("$"));
            rest = after.strip_prefix('$').unwrap_or(after);
            continue;
        };
        let (inside, after) = inside
            .split_once('}')
            .ok_or("`${` has no closing `}`; write `$$` for a dollar sign")?;
        let name = inside
            .strip_suffix('?')
            .or_else(|| inside.strip_suffix("..."))
            .unwrap_or(inside);
        if !super::is_variable_name(name) {
            return Err(format!(
                "`${{{inside}}}` is not a variable; write `$${{{inside}}}` to leave it to a shell"
            ));
        }
        pieces.push(Piece::Variable {
            name,
            optional: name != inside,
        });
        rest = after;
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}

/// The variables that a valid template uses.
pub(crate) fn names(template: &str) -> impl Iterator<Item = &str> {
    pieces(template)
        .unwrap_or_default()
        .into_iter()
        .filter_map(|piece| match piece {
            Piece::Variable { name, .. } => Some(name),
            Piece::Text(_) => None,
        })
}

/// Expands a valid template, passing its own text through `text`. `None` when a `${NAME?}` is empty.
pub(crate) fn expand_with(
    template: &str,
    text: fn(&str) -> String,
    value_of: impl Fn(&str) -> String,
) -> Option<String> {
    let expand_piece = |piece: Piece<'_>| match piece {
        Piece::Text(literal) => Some(text(literal)),
        Piece::Variable { name, optional } => {
            Some(value_of(name)).filter(|value| !(optional && value.is_empty()))
        }
    };
    pieces(template)
        .unwrap_or_else(|_| vec![Piece::Text(template)])
        .into_iter()
        .map(expand_piece)
        .collect()
}

pub(crate) fn expand(template: &str, value_of: impl Fn(&str) -> String) -> Option<String> {
    expand_with(template, str::to_owned, value_of)
}

/// Whether `template` is just `${NAME...}`, which gives one argument for each word of its value.
pub(crate) fn is_word_list(template: &str) -> bool {
    template
        .strip_prefix("${")
        .and_then(|rest| rest.strip_suffix("...}"))
        .is_some_and(super::is_variable_name)
}

/// The template that expands to exactly `text`.
pub(crate) fn escape(text: &str) -> String {
    text.replace('$', "$$")
}

/// The variables that a template may use, each with the length of its value.
pub(super) type Known<'a> = IndexMap<&'a str, usize>;

pub(super) fn known<'a>(names: &[&'a str], variables: &'a Variables) -> Known<'a> {
    let declared = variables
        .iter()
        .map(|(name, value)| (name.as_str(), value.len()));
    declared
        .chain(names.iter().map(|name| (*name, 0)))
        .collect()
}

/// `texts` are those of one command.
pub(super) fn check<'a>(
    file: &TomlFile,
    texts: impl IntoIterator<Item = &'a Spanned<String>>,
    known: &Known<'_>,
) -> crate::support::error::Result<()> {
    let mut size = 0;
    for text in texts {
        check_one(file, text, known)?;
        size = names(text.get_ref())
            .map(|name| known[name])
            .fold(size, usize::saturating_add);
        if size > limits::EXPANSION_BYTES {
            let cause = format!(
                "with this, the command expands to more than {}",
                limits::bytes(limits::EXPANSION_BYTES)
            );
            return Err(file
                .error(text.span(), cause)
                .help("give the program long values in a file, under `inputs`"));
        }
    }
    Ok(())
}

fn check_one(
    file: &TomlFile,
    text: &Spanned<String>,
    known: &Known<'_>,
) -> crate::support::error::Result<()> {
    pieces(text.get_ref()).map_err(|cause| file.error(text.span(), cause))?;
    if text.get_ref().contains('\0') {
        return Err(file.error(text.span(), "a value cannot hold a NUL"));
    }
    let Some(unknown) = names(text.get_ref()).find(|name| !known.contains_key(name)) else {
        return Ok(());
    };
    let help = match text::nearest(unknown, known.keys().copied()) {
        Some(near) => format!("did you mean `${{{near}}}`?"),
        None if super::ROOTS.contains(&unknown) => {
            "it exists in a program that has a `library`".into()
        }
        None => {
            format!("declare it under [env], or write `$${{{unknown}}}` to leave it to a shell")
        }
    };
    Err(file
        .error(text.span(), format!("unknown variable `{unknown}`"))
        .help(help))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn values_are_not_expanded_again() {
        let value_of = |name: &str| {
            if name == "A" {
                "${B} $$".to_owned()
            } else {
                String::new()
            }
        };
        assert_eq!(
            expand("x${A}$$ $1 $${A}$", value_of).unwrap(),
            "x${B} $$$ $1 ${A}$"
        );
        assert_eq!(expand("--f=${B}", value_of).unwrap(), "--f=");
        assert_eq!(expand("--f=${B?}", value_of), None);
    }

    #[test]
    fn broken_templates_are_refused() {
        for template in ["${A", "${}", "${A:-1}", "${1A}"] {
            assert!(pieces(template).is_err(), "{template}");
        }
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]
        #[test]
        fn escaped_text_comes_back(text in "[${}?aé ]{0,12}") {
            prop_assert_eq!(expand(&escape(&text), |_| "!".into()), Some(text));
        }
    }
}
