//! An error on its way to being shown with the line that caused it.

use super::syntax::{Expression, LineSpan, Mistake};
use crate::support::error::Error;

/// An error, and the part of the line that it is about.
pub(super) struct LineError {
    pub error: Error,
    /// `None` for the whole line.
    pub span: Option<LineSpan>,
    /// Whether the message says where it happened already, in a script that this line included.
    pub is_located: bool,
}

pub(super) type LineResult<T> = Result<T, LineError>;

impl From<Error> for LineError {
    fn from(error: Error) -> Self {
        Self {
            error,
            span: None,
            is_located: false,
        }
    }
}

impl From<String> for LineError {
    fn from(message: String) -> Self {
        Error::usage(message).into()
    }
}

impl From<Mistake> for LineError {
    fn from(Mistake { span, message }: Mistake) -> Self {
        Self {
            span: Some(span),
            ..message.into()
        }
    }
}

impl Expression {
    /// An error that points at this expression.
    pub(super) fn error(&self, message: impl Into<String>) -> LineError {
        Mistake::at(self.span.clone(), message).into()
    }
}

/// Says which expression an error is about.
pub(super) trait PointAt<T> {
    /// An error that points somewhere already, such as at one argument of a call, keeps that.
    fn point_at(self, expression: &Expression) -> LineResult<T>;
}

impl<T, E: Into<LineError>> PointAt<T> for Result<T, E> {
    fn point_at(self, expression: &Expression) -> LineResult<T> {
        self.map_err(|error| {
            let mut error: LineError = error.into();
            error.span.get_or_insert_with(|| expression.span.clone());
            error
        })
    }
}
