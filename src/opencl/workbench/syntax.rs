//! One line of CLTestbench's language, as a statement.

use crate::support::limits;
use std::ops::Range;

pub(crate) type Span = Range<usize>;

/// CLTestbench's own come first: a prefix that names one of them still does.
const ITS_OWN: usize = 13;
pub(crate) const COMMANDS: [&str; 20] = [
    "run", "bind", "wait", "flush", "save", "release", "list", "script", "load", "select", "info",
    "set", "quit", "help", "time", "tune", "expect", "print", "write", "prefer",
];

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Mistake(pub Span, pub String);

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Form {
    Word(String),
    Number(String),
    Text(String),
    Call(String, Vec<Expression>),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Expression {
    pub form: Form,
    pub span: Span,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Dispatch {
    pub kernel: Expression,
    /// The global size, the local size and the offset. The last two may be empty.
    pub sizes: [Vec<Expression>; 3],
    pub arguments: Vec<Expression>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Statement {
    Define(Expression, Expression),
    /// `run`, `time` or `tune`, with the words after the dispatch.
    Dispatch(&'static str, Box<Dispatch>, Vec<Expression>),
    Save(Expression, String),
    Script(String),
    Command(&'static str, Vec<Expression>),
}

/// The one of `choices` that `word` begins, in any case.
pub(crate) fn abbreviated<'a>(word: &str, choices: &[&'a str]) -> Result<&'a str, String> {
    let begun: Vec<&str> = choices
        .iter()
        .copied()
        .filter(|choice| choice.to_lowercase().starts_with(&word.to_lowercase()))
        .collect();
    match (
        choices
            .iter()
            .find(|choice| choice.eq_ignore_ascii_case(word)),
        &begun[..],
    ) {
        (Some(only), _) | (_, [only]) => Ok(only),
        (_, []) => Err(format!(
            "unknown word `{word}`; {}",
            crate::support::text::suggest(word, choices.iter().copied())
        )),
        _ => Err(format!("`{word}` is ambiguous: {}", begun.join(", "))),
    }
}

struct Parser<'a> {
    line: &'a str,
    at: usize,
    is_constructor: &'a dyn Fn(&str) -> bool,
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || "_-+~./\\".contains(c)
}

fn is_number(text: &str) -> bool {
    text.strip_prefix(['-', '+'])
        .unwrap_or(text)
        .starts_with(|c: char| c.is_ascii_digit())
}

/// `None` for an empty line or a comment. An object's name hides a constructor, so only the caller can tell a call.
pub(crate) fn parse(
    line: &str,
    is_constructor: &dyn Fn(&str) -> bool,
) -> Result<Option<Statement>, Mistake> {
    let mut parser = Parser {
        line,
        at: 0,
        is_constructor,
    };
    parser.takes('@');
    if parser.rest().is_empty() || parser.takes('#') {
        return Ok(None);
    }
    let first = parser.atom()?;
    let Form::Word(word) = &first.form else {
        return Err(Mistake(
            first.span,
            "expected a command, or NAME = EXPRESSION".into(),
        ));
    };
    if parser.takes('=') {
        let value = parser.expression(0)?;
        return if parser.rest().is_empty() {
            Ok(Some(Statement::Define(first, value)))
        } else {
            Err(parser.expected("the end of the line"))
        };
    }
    let all = [&COMMANDS[..], &["hint"]].concat();
    let command = abbreviated(word, &COMMANDS[..=ITS_OWN])
        .or_else(|_| abbreviated(word, &all))
        .map_err(|why| Mistake(first.span.clone(), why))?;
    Ok(Some(match command {
        "run" | "time" | "tune" => {
            Statement::Dispatch(command, Box::new(parser.dispatch()?), parser.words()?)
        }
        "save" => Statement::Save(parser.expression(0)?, parser.file_name()?),
        "script" => Statement::Script(parser.file_name()?),
        _ => Statement::Command(command, parser.words()?),
    }))
}

impl Parser<'_> {
    fn rest(&mut self) -> &str {
        self.at = self.line.len()
            - self.line[self.at..]
                .trim_start_matches([' ', '\t', '\r', '\n', '\0'])
                .len();
        &self.line[self.at..]
    }

    fn takes(&mut self, sign: char) -> bool {
        let is_next = self.rest().starts_with(sign);
        self.at += usize::from(is_next);
        is_next
    }

    fn expected(&mut self, what: &str) -> Mistake {
        let length = self.rest().chars().next().map_or(0, char::len_utf8);
        Mistake(self.at..self.at + length, format!("expected {what}"))
    }

    fn require(&mut self, sign: char) -> Result<(), Mistake> {
        if self.takes(sign) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{sign}`")))
        }
    }

    fn file_name(&mut self) -> Result<String, Mistake> {
        let name = self.rest().trim_end().to_owned();
        let unquoted = name
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
            .unwrap_or(&name);
        if unquoted.is_empty() {
            Err(self.expected("a file's name"))
        } else {
            Ok(unquoted.into())
        }
    }

    fn atom(&mut self) -> Result<Expression, Mistake> {
        let length = self
            .rest()
            .find(|c| !is_in_word(c))
            .unwrap_or(self.line.len() - self.at);
        let start = self.at;
        if self.takes('"') {
            return self.text(start);
        }
        if length == 0 {
            return Err(self.expected("a name, a number or a string"));
        }
        self.at += length;
        let word = self.line[start..self.at].to_owned();
        Ok(Expression {
            form: if is_number(&word) {
                Form::Number(word)
            } else {
                Form::Word(word)
            },
            span: start..self.at,
        })
    }

    /// Another escape stays as it is, since build options and sources have backslashes of their own.
    fn text(&mut self, start: usize) -> Result<Expression, Mistake> {
        let (mut text, mut characters) = (String::new(), self.line[self.at..].char_indices());
        while let Some((offset, c)) = characters.next() {
            match (
                c,
                if c == '\\' {
                    characters.next().map(|(_, next)| next)
                } else {
                    None
                },
            ) {
                ('"', _) => {
                    self.at += offset + 1;
                    return Ok(Expression {
                        form: Form::Text(text),
                        span: start..self.at,
                    });
                }
                (_, Some('n')) => text.push('\n'),
                (_, Some('t')) => text.push('\t'),
                (_, Some(sign @ ('\\' | '"'))) => text.push(sign),
                (c, next) => text.extend([c].into_iter().chain(next)),
            }
        }
        Err(Mistake(
            start..self.line.len(),
            "this string has no closing quote".into(),
        ))
    }

    fn expression(&mut self, depth: usize) -> Result<Expression, Mistake> {
        if depth > limits::EXPRESSION_DEPTH {
            return Err(Mistake(
                self.at..self.at,
                format!(
                    "expressions nest deeper than {} here",
                    limits::EXPRESSION_DEPTH
                ),
            ));
        }
        if self.takes('(') {
            return self
                .expression(depth + 1)
                .and_then(|inner| self.require(')').map(|()| inner));
        }
        let Expression { form, span } = self.atom()?;
        match form {
            Form::Word(name) if (self.is_constructor)(&name) && self.takes('(') => {
                let arguments = self.list(depth + 1)?;
                Ok(Expression {
                    form: Form::Call(name, arguments),
                    span: span.start..self.at,
                })
            }
            form => Ok(Expression { form, span }),
        }
    }

    /// Up to and including a `)`. Commas may be left out.
    fn list(&mut self, depth: usize) -> Result<Vec<Expression>, Mistake> {
        let mut items = Vec::new();
        while !self.takes(')') {
            if self.rest().is_empty() {
                return Err(self.expected("`)`"));
            }
            items.push(self.expression(depth)?);
            self.takes(',');
        }
        Ok(items)
    }

    fn words(&mut self) -> Result<Vec<Expression>, Mistake> {
        std::iter::from_fn(|| {
            (!self.rest().is_empty()).then(|| self.expression(0).inspect(|_| _ = self.takes(',')))
        })
        .collect()
    }

    fn dispatch(&mut self) -> Result<Dispatch, Mistake> {
        let (kernel, mut sizes) = (self.expression(0)?, <[Vec<Expression>; 3]>::default());
        self.require('(')?;
        for (index, size) in sizes.iter_mut().enumerate() {
            let opens_sizes = self
                .rest()
                .strip_prefix('(')
                .is_some_and(|inside| is_number(inside.trim_start()));
            if opens_sizes && self.takes('(') {
                *size = self.list(1)?;
            } else if index == 0 {
                return Err(self.expected("a global size, such as (64, 64)"));
            } else if index == 2 || !self.rest().starts_with(',') {
                break;
            }
            self.takes(',');
        }
        Ok(Dispatch {
            kernel,
            sizes,
            arguments: self.list(0)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn every_spelling_of_a_dispatch() {
        let cases = [
            ("run k((1024, 1, 1), a, b)", [3, 0, 0, 2]),
            ("run k((4))", [1, 0, 0, 0]),
            ("RU k((4),)", [1, 0, 0, 0]),
            ("@ r  k((4),, a, int(1, 2))", [0; 4]),
            ("run (k)((4 2), (2, 1), (a), int(1, 2))", [2, 2, 0, 2]),
            ("run k((4),, (8), a)", [1, 0, 1, 1]),
        ];
        for (line, expected) in cases {
            let shape = match parse(line, &|name| name == "int") {
                Ok(Some(Statement::Dispatch("run", one, _))) => [
                    one.sizes[0].len(),
                    one.sizes[1].len(),
                    one.sizes[2].len(),
                    one.arguments.len(),
                ],
                _ => [0; 4],
            };
            assert_eq!(shape, expected, "{line}");
        }
        assert_eq!(
            parse("w", &|_| false),
            Ok(Some(Statement::Command("wait", Vec::new())))
        );
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn a_mistake_lies_within_its_line(line in r#"(run |save |a = |bind )?([()",\\ é=#@]|int|k|-?[0-9]){0,30}"#) {
            if let Err(Mistake(span, _)) = parse(&line, &|name| name == "int") {
                prop_assert!(line.get(span).is_some());
            }
        }

        #[test]
        fn a_string_reads_back(text in "(?s).{0,20}") {
            let line = format!("a = \"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"));
            prop_assert!(matches!(parse(&line, &|_| false), Ok(Some(Statement::Define(_, value))) if value.form == Form::Text(text)));
        }
    }
}
