//! An error on its way to being shown with its line.

use super::syntax::{Expression, Span};
use crate::support::error::{Error, ErrorKind};

/// An error, and the part of its line that it is about.
pub(crate) struct Fault {
    pub error: Error,
    pub span: Option<Span>,
    /// Whether it shows its own line already, in another script.
    pub is_shown: bool,
}

pub(crate) type Outcome<T> = std::result::Result<T, Fault>;

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self {
            error,
            span: None,
            is_shown: false,
        }
    }
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Error::usage(message).into()
    }
}

impl Fault {
    pub(crate) fn at(self, expression: &Expression) -> Self {
        Self {
            span: self.span.or(Some(expression.span.clone())),
            ..self
        }
    }

    /// An error of a line has exit code 1; one that kept a script from starting has 2.
    pub(crate) fn whole(error: Error) -> Self {
        Self {
            is_shown: error.kind == ErrorKind::Failed,
            ..error.into()
        }
    }
}

pub(crate) trait Located<T> {
    fn at(self, expression: &Expression) -> Outcome<T>;
}

impl<T, E: Into<Fault>> Located<T> for std::result::Result<T, E> {
    fn at(self, expression: &Expression) -> Outcome<T> {
        self.map_err(|error| error.into().at(expression))
    }
}
