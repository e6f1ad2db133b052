//! The statements of CLTestbench's language. Each is one line.

mod keywords;
mod parser;

pub(crate) use keywords::Verb;
pub(super) use keywords::{expand_abbreviation, find_abbreviated, typed_commands};
pub(super) use parser::parse;

use std::ops::Range;

/// A part of a line, in bytes.
pub(crate) type LineSpan = Range<usize>;

/// A syntax error.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Mistake {
    pub span: LineSpan,
    pub message: String,
}

impl Mistake {
    pub(super) fn at(span: LineSpan, message: impl Into<String>) -> Self {
        Self {
            span,
            message: message.into(),
        }
    }
}

/// What one line says.
#[derive(Debug, PartialEq)]
pub(crate) enum Statement {
    /// `NAME = VALUE`
    Define {
        name: Expression,
        value: Expression,
    },
    Dispatch(Box<DispatchStatement>),
    /// `save OBJECT FILE`
    Save(Expression, String),
    /// `script FILE`
    Script(String),
    /// Any other command, with its operands.
    Command(Verb, Vec<Expression>),
}

/// `VERB KERNEL((GLOBAL), (LOCAL), (OFFSET), ARGUMENT, ...) OPTION ...`
#[derive(Debug, PartialEq)]
pub(crate) struct DispatchStatement {
    pub verb: DispatchVerb,
    pub kernel: Expression,
    /// Never empty, unlike the other lists.
    pub global: Vec<Expression>,
    pub local: Vec<Expression>,
    pub offset: Vec<Expression>,
    pub arguments: Vec<Expression>,
    pub options: Vec<Expression>,
}

/// What is done with a dispatch.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) enum DispatchVerb {
    Run,
    Time,
    Tune,
    /// Nothing yet: the next dispatch is checked against it.
    Original,
}

/// An operand or an argument, with its place in the line.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Expression {
    pub form: Form,
    pub span: LineSpan,
}

/// The kinds of expression.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Form {
    /// An object's name, a keyword or a path.
    Word(String),
    /// It stays text until its type is known.
    Number(String),
    /// A string in quotes, with its escapes replaced.
    Text(String),
    /// A constructor, with its arguments.
    Call(String, Vec<Expression>),
}
