//! Walks what ArmCL calls JSON. A real JSON reader will not do: strings are not escaped, an example's
//! own prints land inside the object, numbers may be `nan`, and a crash cuts the text anywhere.

use crate::support::limits;
use crate::support::text::{self, pattern};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Token<'a> {
    Text(&'a str),
    Number(f64),
    /// The object or array at this path has ended.
    End,
}

/// Calls `visit` with each value and the keys that lead to it; an array's items have the key `""`.
/// Returns whether the outermost object was closed.
pub(crate) fn walk<'a>(text: &'a str, mut visit: impl FnMut(&[&'a str], Token<'a>)) -> bool {
    let Some(start) = pattern!(r#"\{\s*,?\s*""#).find(text) else {
        return false;
    };
    let (mut rest, mut path) = (&text[start.start()..], Vec::new());
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        rest = match first {
            '{' | '[' if path.len() == limits::ARMCL_JSON_DEPTH => return false,
            '{' | '[' => {
                path.push("");
                if first == '{' && path.len() == 3 && path[0] == "tests" {
                    skip_prints(after)
                } else {
                    after
                }
            }
            '}' | ']' => {
                path.pop();
                if path.is_empty() {
                    return true;
                }
                visit(&path, Token::End);
                after
            }
            '"' => {
                let Some((string, after)) = split_string(after) else {
                    return false;
                };
                match path.last_mut() {
                    Some(key) if after.trim_start().starts_with(':') => {
                        *key = text::head(string, limits::TEXT_BYTES);
                    }
                    _ => visit(&path, Token::Text(string)),
                }
                after
            }
            '-' | '0'..='9' | 'n' | 'N' | 'i' | 'I' if path.len() > 1 => {
                let Some(end) = rest.find([',', ']', '}', ' ', '\n']) else {
                    return false;
                };
                visit(
                    &path,
                    Token::Number(rest[..end].parse().unwrap_or(f64::NAN)),
                );
                &rest[end..]
            }
            _ => after,
        };
    }
    false
}

fn skip_prints(text: &str) -> &str {
    let own = pattern!(r#"^\s*\}|"(?:errors|expected_errors|infos|layer_data|measurements)"\s*:"#);
    own.find(text).map_or("", |found| &text[found.start()..])
}

/// A quote ends a string only where the structure can go on from it.
fn split_string(text: &str) -> Option<(&str, &str)> {
    let end = pattern!(r#""\s*(?::\s*(?:["{\[0-9-]|null|true|false)|,\s*,?\s*"|\]\s*[,\]}]|\})"#)
        .find(text)?
        .start();
    Some((&text[..end], &text[end + 1..]))
}
