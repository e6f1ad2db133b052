//! Parses one line, by recursive descent.

use super::{
    DispatchStatement, DispatchVerb, Expression, Form, Mistake, Statement, Verb, keywords,
};
use crate::support::limits;

const BLANKS: [char; 5] = [' ', '\t', '\r', '\n', '\0'];

/// The statement in `line`, or `None` for an empty line or a comment.
///
/// `is_constructor` says whether a word before a bracket starts a call, as in `buffer(64)`. Only
/// the caller knows, since an object hides a constructor of the same name.
pub(crate) fn parse(
    line: &str,
    is_constructor: &dyn Fn(&str) -> bool,
) -> Result<Option<Statement>, Mistake> {
    let mut parser = LineParser {
        line,
        position: 0,
        is_constructor,
    };

    // An `@` only keeps the line from being echoed.
    parser.accept('@');
    if parser.is_at_end() || parser.accept('#') {
        return Ok(None);
    }
    parser.statement().map(Some)
}

/// A line, and how far it has been read.
struct LineParser<'a> {
    line: &'a str,
    position: usize,
    is_constructor: &'a dyn Fn(&str) -> bool,
}

impl<'a> LineParser<'a> {
    fn statement(&mut self) -> Result<Statement, Mistake> {
        let first = self.atom()?;
        let Form::Word(word) = &first.form else {
            let message = "expected a command, or NAME = EXPRESSION";
            return Err(Mistake::at(first.span, message));
        };
        if self.accept('=') {
            return self.definition(first);
        }

        let verb = keywords::expand_command(word).map_err(|why| Mistake::at(first.span, why))?;
        Ok(match verb {
            Verb::Run => Statement::Dispatch(self.dispatch(DispatchVerb::Run)?.into()),
            Verb::Time => Statement::Dispatch(self.dispatch(DispatchVerb::Time)?.into()),
            Verb::Tune => Statement::Dispatch(self.dispatch(DispatchVerb::Tune)?.into()),
            Verb::Original => Statement::Dispatch(self.dispatch(DispatchVerb::Original)?.into()),
            Verb::Save => Statement::Save(self.expression(0)?, self.file_name()?),
            Verb::Script => Statement::Script(self.file_name()?),
            _ => Statement::Command(verb, self.operands()?),
        })
    }

    /// What follows the `=`.
    fn definition(&mut self, name: Expression) -> Result<Statement, Mistake> {
        let value = self.expression(0)?;
        if !self.is_at_end() {
            return Err(self.expected("the end of the line"));
        }
        Ok(Statement::Define { name, value })
    }

    /// What follows `run`, `time` or `tune`, such as `k((64, 64), (8, 8), a, int(1)) runs 5`.
    fn dispatch(&mut self, verb: DispatchVerb) -> Result<DispatchStatement, Mistake> {
        let kernel = self.expression(0)?;
        self.require('(')?;
        let Some(global) = self.sizes()? else {
            return Err(self.expected("a global size, such as (64, 64)"));
        };
        let local = self.sizes()?;
        if local.is_none() {
            // A lone comma holds the local size's place, so that an offset can follow.
            self.accept(',');
        }
        let offset = self.sizes()?;

        Ok(DispatchStatement {
            verb,
            kernel,
            global,
            local: local.unwrap_or_default(),
            offset: offset.unwrap_or_default(),
            arguments: self.list(0)?,
            options: self.operands()?,
        })
    }

    /// Sizes in brackets, such as `(64, 64)`, if they come next. They start with a number, unlike
    /// an argument in brackets such as `(a)`.
    fn sizes(&mut self) -> Result<Option<Vec<Expression>>, Mistake> {
        let after_bracket = self.rest().strip_prefix('(');
        if !after_bracket.is_some_and(|inside| starts_with_number(inside.trim_start())) {
            return Ok(None);
        }
        self.require('(')?;
        let sizes = self.list(1)?;
        self.accept(',');
        Ok(Some(sizes))
    }

    /// The rest of the line, with or without quotes around it.
    fn file_name(&mut self) -> Result<String, Mistake> {
        let written = self.rest().trim_end();
        let quoted = written
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        let name = quoted.unwrap_or(written);
        if name.is_empty() {
            return Err(self.expected("a file's name"));
        }
        Ok(name.into())
    }

    /// Expressions up to the end of the line. Commas may be left out.
    fn operands(&mut self) -> Result<Vec<Expression>, Mistake> {
        let mut operands = Vec::new();
        while !self.is_at_end() {
            operands.push(self.expression(0)?);
            self.accept(',');
        }
        Ok(operands)
    }

    /// Expressions up to and including a `)`. Commas may be left out.
    fn list(&mut self, depth: usize) -> Result<Vec<Expression>, Mistake> {
        let mut items = Vec::new();
        while !self.accept(')') {
            if self.is_at_end() {
                return Err(self.expected("`)`"));
            }
            items.push(self.expression(depth)?);
            self.accept(',');
        }
        Ok(items)
    }

    /// `depth` is how many brackets are open around it.
    fn expression(&mut self, depth: usize) -> Result<Expression, Mistake> {
        let limit = limits::EXPRESSION_DEPTH;
        if depth > limit {
            let message = format!("expressions nest deeper than {limit} here");
            return Err(Mistake::at(self.position..self.position, message));
        }
        if self.accept('(') {
            let inner = self.expression(depth + 1)?;
            self.require(')')?;
            return Ok(inner);
        }

        let atom = self.atom()?;
        match atom.form {
            Form::Word(name) if (self.is_constructor)(&name) && self.accept('(') => {
                let arguments = self.list(depth + 1)?;
                Ok(self.spanning_from(atom.span.start, Form::Call(name, arguments)))
            }
            _ => Ok(atom),
        }
    }

    /// A word, a number or a string.
    fn atom(&mut self) -> Result<Expression, Mistake> {
        let rest = self.rest();
        let start = self.position;
        if self.accept('"') {
            return self.string(start);
        }

        let length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
        if length == 0 {
            return Err(self.expected("a name, a number or a string"));
        }
        self.position += length;

        let word = rest[..length].to_owned();
        let form = if starts_with_number(&word) {
            Form::Number(word)
        } else {
            Form::Word(word)
        };
        Ok(self.spanning_from(start, form))
    }

    /// What follows the opening quote at `start`.
    fn string(&mut self, start: usize) -> Result<Expression, Mistake> {
        let mut text = String::new();
        let mut characters = self.line[self.position..].chars();
        while let Some(character) = characters.next() {
            match character {
                '"' => {
                    self.position = self.line.len() - characters.as_str().len();
                    return Ok(self.spanning_from(start, Form::Text(text)));
                }
                '\\' => match characters.next() {
                    Some(escaped) => push_escape(&mut text, escaped),
                    None => break,
                },
                _ => text.push(character),
            }
        }
        let message = "this string has no closing quote";
        Err(Mistake::at(start..self.line.len(), message))
    }

    fn spanning_from(&self, start: usize, form: Form) -> Expression {
        Expression {
            form,
            span: start..self.position,
        }
    }

    fn require(&mut self, sign: char) -> Result<(), Mistake> {
        if self.accept(sign) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{sign}`")))
        }
    }

    /// Moves past `sign` if it comes next, and says whether it did.
    fn accept(&mut self, sign: char) -> bool {
        let is_next = self.rest().starts_with(sign);
        if is_next {
            self.position += sign.len_utf8();
        }
        is_next
    }

    /// A mistake that points at the next character.
    fn expected(&mut self, what: &str) -> Mistake {
        let length = self.rest().chars().next().map_or(0, char::len_utf8);
        let span = self.position..self.position + length;
        Mistake::at(span, format!("expected {what}"))
    }

    fn is_at_end(&mut self) -> bool {
        self.rest().is_empty()
    }

    /// Moves past any blanks, and returns what is left of the line.
    fn rest(&mut self) -> &'a str {
        let rest = self.line[self.position..].trim_start_matches(BLANKS);
        self.position = self.line.len() - rest.len();
        rest
    }
}

/// Whether `c` can be part of a word. Slashes and dots can, since a word may be a path.
fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || r"_-+~./\".contains(c)
}

fn starts_with_number(text: &str) -> bool {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    unsigned.starts_with(|c: char| c.is_ascii_digit())
}

/// Adds what a backslash and `escaped` stand for. An unknown escape stays as it is, since build
/// options and sources have backslashes of their own.
fn push_escape(text: &mut String, escaped: char) {
    match escaped {
        'n' => text.push('\n'),
        't' => text.push('\t'),
        '\\' | '"' => text.push(escaped),
        _ => text.extend(['\\', escaped]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn parse_with_int(line: &str) -> Result<Option<Statement>, Mistake> {
        parse(line, &|name| name == "int")
    }

    /// How many global sizes, local sizes, offsets and arguments a `run` has.
    fn lengths(line: &str) -> Option<[usize; 4]> {
        let Ok(Some(Statement::Dispatch(run))) = parse_with_int(line) else {
            return None;
        };
        assert_eq!(run.verb, DispatchVerb::Run);
        Some([run.global, run.local, run.offset, run.arguments].map(|list| list.len()))
    }

    #[test]
    fn every_spelling_of_a_dispatch() {
        let cases = [
            ("run k((1024, 1, 1), a, b)", [3, 0, 0, 2]),
            ("run k((4))", [1, 0, 0, 0]),
            ("RU k((4),)", [1, 0, 0, 0]),
            ("run (k)((4 2), (2, 1), (a), int(1, 2))", [2, 2, 0, 2]),
            ("run k((4),, (8), a)", [1, 0, 1, 1]),
        ];
        for (line, expected) in cases {
            assert_eq!(lengths(line), Some(expected), "{line}");
        }
    }

    #[test]
    fn a_command_may_be_abbreviated_unless_that_is_ambiguous() {
        let wait = Statement::Command(Verb::Wait, Vec::new());
        assert_eq!(parse_with_int("w"), Ok(Some(wait)));
        assert!(parse_with_int("@ r  k((4),, a, int(1, 2))").is_err());
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn a_mistake_lies_within_its_line(
            line in r#"(run |save |a = |bind )?([()",\\ é=#@]|int|k|-?[0-9]){0,30}"#
        ) {
            if let Err(Mistake { span, .. }) = parse_with_int(&line) {
                prop_assert!(line.get(span).is_some());
            }
        }

        #[test]
        fn a_string_reads_back(text in "(?s).{0,20}") {
            let escaped = text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            let Ok(Some(Statement::Define { value, .. })) = parse_with_int(&format!("a = \"{escaped}\"")) else {
                panic!("{escaped} was not read as a string");
            };
            prop_assert_eq!(value.form, Form::Text(text));
        }
    }
}
