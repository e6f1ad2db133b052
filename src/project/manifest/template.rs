//! The syntax of a manifest's templates.
//!
//! | Written      | Means                                                            |
//! |--------------|------------------------------------------------------------------|
//! | `${NAME}`    | the variable's value, which is never expanded again              |
//! | `${NAME?}`   | the same; if it is empty, the whole argument is left out         |
//! | `${NAME...}` | as `?`; standing alone, one argument for each word of the value  |
//! | `$$`         | a dollar sign                                                    |
//!
//! Any other dollar sign is text, so `$1` and `end$` need no escape.

use super::is_variable_name;

/// A template is a sequence of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TemplatePiece<'a> {
    Text(&'a str),
    Variable { name: &'a str, is_optional: bool },
}

/// Parses a template. The error says what is wrong with it.
pub(crate) fn pieces(template: &str) -> Result<Vec<TemplatePiece<'_>>, String> {
    let mut pieces = Vec::new();
    let mut rest = template;
    while let Some((text, after_dollar)) = rest.split_once('$') {
        pieces.push(TemplatePiece::Text(text));

        if let Some(after_brace) = after_dollar.strip_prefix('{') {
            let (inside_braces, after_variable) = after_brace
                .split_once('}')
                .ok_or("`${` has no closing `}`; write `$$` for a dollar sign")?;
            pieces.push(parse_variable(inside_braces)?);
            rest = after_variable;
        } else {
            pieces.push(TemplatePiece::Text("$"));
            rest = after_dollar.strip_prefix('$').unwrap_or(after_dollar);
        }
    }
    pieces.push(TemplatePiece::Text(rest));
    Ok(pieces)
}

fn parse_variable(inside_braces: &str) -> Result<TemplatePiece<'_>, String> {
    let optional_name = inside_braces
        .strip_suffix('?')
        .or_else(|| inside_braces.strip_suffix("..."));
    let name = optional_name.unwrap_or(inside_braces);

    if !is_variable_name(name) {
        let written = format!("${{{inside_braces}}}");
        return Err(format!(
            "`{written}` is not a variable; write `${written}` to leave it to a shell"
        ));
    }
    Ok(TemplatePiece::Variable {
        name,
        is_optional: optional_name.is_some(),
    })
}

/// The variables that a template uses. An invalid one uses none.
pub(super) fn names(template: &str) -> impl Iterator<Item = &str> {
    let pieces = pieces(template).unwrap_or_default();
    pieces.into_iter().filter_map(|piece| match piece {
        TemplatePiece::Variable { name, .. } => Some(name),
        TemplatePiece::Text(_) => None,
    })
}

pub(crate) fn uses(template: &str, variable: &str) -> bool {
    names(template).any(|name| name == variable)
}

/// Whether the template has `${variable}` itself, and not just `${variable?}`.
pub(crate) fn needs(template: &str, variable: &str) -> bool {
    let needed = TemplatePiece::Variable {
        name: variable,
        is_optional: false,
    };
    pieces(template).is_ok_and(|pieces| pieces.contains(&needed))
}

/// Replaces each variable with its value. `None` when a `${NAME?}` is empty, which means that the
/// argument is left out. An invalid template is returned as it is.
pub(crate) fn expand(template: &str, value_of: impl Fn(&str) -> String) -> Option<String> {
    expand_with(template, str::to_owned, value_of)
}

/// As [`expand`], but passes the template's own text through `convert_text`.
pub(super) fn expand_with(
    template: &str,
    convert_text: fn(&str) -> String,
    value_of: impl Fn(&str) -> String,
) -> Option<String> {
    let Ok(pieces) = pieces(template) else {
        return Some(convert_text(template));
    };

    let mut expanded = String::new();
    for piece in pieces {
        match piece {
            TemplatePiece::Text(text) => expanded += &convert_text(text),
            TemplatePiece::Variable { name, is_optional } => {
                let value = value_of(name);
                if is_optional && value.is_empty() {
                    return None;
                }
                expanded += &value;
            }
        }
    }
    Some(expanded)
}

/// Whether `template` is just `${NAME...}`.
pub(super) fn is_word_list(template: &str) -> bool {
    template
        .strip_prefix("${")
        .and_then(|rest| rest.strip_suffix("...}"))
        .is_some_and(is_variable_name)
}

/// The template that expands to exactly `text`.
pub(crate) fn escape(text: &str) -> String {
    text.replace('$', "$$")
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// `A` has a value that looks like a template, and all other variables are empty.
    fn value_of(name: &str) -> String {
        if name == "A" {
            "${B} $$".into()
        } else {
            String::new()
        }
    }

    #[test]
    fn values_are_not_expanded_again() {
        assert_eq!(
            expand("x${A}$$ $1 $${A}$", value_of).unwrap(),
            "x${B} $$$ $1 ${A}$"
        );
    }

    #[test]
    fn only_an_optional_variable_drops_its_argument() {
        assert_eq!(expand("--f=${B}", value_of).unwrap(), "--f=");
        assert_eq!(expand("--f=${B?}", value_of), None);
    }

    #[test]
    fn broken_templates_are_refused() {
        for template in ["${A", "${}", "${1A}"] {
            assert!(pieces(template).is_err(), "{template}");
        }
        assert_eq!(
            pieces("${A:-1}").unwrap_err(),
            "`${A:-1}` is not a variable; write `$${A:-1}` to leave it to a shell"
        );
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn escaped_text_comes_back(text in "[${}?aé ]{0,12}") {
            prop_assert_eq!(expand(&escape(&text), |_| "!".into()), Some(text));
        }
    }
}
