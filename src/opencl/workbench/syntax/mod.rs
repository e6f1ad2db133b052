//! The statements of CLTestbench's language. Each is one line.

mod keywords;
mod parser;

pub(super) use keywords::{expand_abbreviation, find_abbreviated, typed_commands};
pub(super) use parser::parse;

use std::ops::Range;

/// A part of a line, in bytes.
pub(crate) type LineSpan = Range<usize>;

/// A syntax error: where in the line it is, and what is wrong there.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Mistake(pub LineSpan, pub String);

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
    /// Any other command, spelled out, with its operands.
    Command(&'static str, Vec<Expression>),
}

/// `VERB KERNEL((GLOBAL), (LOCAL), (OFFSET), ARGUMENT, ...) OPTION ...`
#[derive(Debug, PartialEq)]
pub(crate) struct DispatchStatement {
    pub verb: Verb,
    pub kernel: Expression,
    /// Never empty, unlike the other lists.
    pub global: Vec<Expression>,
    pub local: Vec<Expression>,
    pub offset: Vec<Expression>,
    pub arguments: Vec<Expression>,
    pub options: Vec<Expression>,
}

/// What is done with a dispatch.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Verb {
    Run,
    Time,
    Tune,
}

impl Verb {
    pub(super) fn named(command: &str) -> Option<Self> {
        match command {
            "run" => Some(Self::Run),
            "time" => Some(Self::Time),
            "tune" => Some(Self::Tune),
            _ => None,
        }
    }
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
