//! The one error type: what went wrong, what to do, and which exit code that means.

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::path::Path;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Passed,
    Failed,
    Usage,
    Build,
    Board,
    Regression,
    Signal(i32),
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::Usage => 2,
            Self::Build => 3,
            Self::Board => 4,
            Self::Regression => 5,
            Self::Signal(number) => 128u8.saturating_add(number as u8),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Error {
    pub exit: Exit,
    pub message: String,
    pub help: Option<String>,
}

impl Error {
    pub fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self {
            exit,
            message: message.into(),
            help: None,
        }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Exit::Usage, message)
    }

    pub fn board(message: impl Into<String>) -> Self {
        Self::new(Exit::Board, message)
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// The same error with another exit code. A signal stays a signal.
    pub fn exiting(self, exit: Exit) -> Self {
        if matches!(self.exit, Exit::Signal(_)) {
            self
        } else {
            Self { exit, ..self }
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Says which action on which file failed.
pub trait At<T> {
    fn at(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Display> At<T> for std::result::Result<T, E> {
    fn at(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| {
            Error::usage(format!(
                "cannot {action} {}: {cause}",
                path.as_ref().display()
            ))
        })
    }
}
