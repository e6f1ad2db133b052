//! The one error type: what kind of trouble, what went wrong, and what to do about it.

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::io;
use std::path::Path;

/// The result of anything in armbench that can fail.
pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Whose trouble an error is. Callers decide by this; `cli::exit` turns it into an exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ErrorKind {
    /// The program, a test or an OpenCL call failed.
    Failed,
    /// A flag, a manifest or a file cannot be used.
    Usage,
    /// A native build failed.
    Build,
    /// The board's clocks, its lock, or the link to it.
    Board,
    /// armbench was told to stop, by the signal with this number.
    Signal(i32),
}

/// Something that went wrong, in words for the user.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Error {
    // Jobs on targets, and guardians that sudo rules name, outlive a release: the key must stay.
    #[serde(rename = "exit")]
    pub kind: ErrorKind,
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Whether the cause is a disk with no room, which can befall work of any kind.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_disk_full: bool,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            help: None,
            is_disk_full: false,
        }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    pub(crate) fn build(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Build, message)
    }

    pub(crate) fn board(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Board, message)
    }

    /// Adds what the user can do about it.
    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// The same error, as trouble of another kind. A signal stays a signal.
    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        if !self.is_signal() {
            self.kind = kind;
        }
        self
    }

    /// Marks the error as a full disk if `words`, which it quotes from another process, tell of
    /// one. The message is not changed.
    pub(crate) fn quoting(mut self, words: &str) -> Self {
        self.is_disk_full |= tells_of_full_disk(words);
        self
    }

    pub(crate) fn is_signal(&self) -> bool {
        matches!(self.kind, ErrorKind::Signal(_))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Turns a library's error into ours, saying which action on which file failed.
pub(crate) trait At<T> {
    fn at(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<Box<dyn std::error::Error>>> At<T> for std::result::Result<T, E> {
    fn at(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| {
            let cause = cause.into();
            let path = path.as_ref().display();
            Error {
                is_disk_full: comes_from_full_disk(&*cause),
                ..Error::usage(format!("cannot {action} {path}: {cause}"))
            }
        })
    }
}

/// Whether what another process printed has the C library's words for `ENOSPC`.
pub(crate) fn tells_of_full_disk(words: &str) -> bool {
    // The second is git's.
    words.contains("No space left") || words.contains("Out of diskspace")
}

fn comes_from_full_disk(error: &(dyn std::error::Error + 'static)) -> bool {
    let mut causes = std::iter::successors(Some(error), |cause| cause.source());
    causes.any(|cause| {
        if let Some(ours) = cause.downcast_ref::<Error>() {
            return ours.is_disk_full;
        }
        let kind = match cause.downcast_ref::<serde_json::Error>() {
            Some(json) => json.io_error_kind(),
            None => cause.downcast_ref::<io::Error>().map(io::Error::kind),
        };
        kind == Some(io::ErrorKind::StorageFull)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs::{self, File};

    #[test]
    fn a_full_disk_is_known_by_its_cause_and_not_by_its_words() {
        let full = fs::write("/dev/full", "x").at("write", "a file");
        assert!(full.clone().unwrap_err().is_disk_full);
        assert!(full.at("save", "a run").unwrap_err().is_disk_full);

        let device = File::create("/dev/full").unwrap();
        let json = serde_json::to_writer(device, &1).at("write", "a file");
        assert!(json.unwrap_err().is_disk_full);

        let missing = File::open("/No space left on device").at("read", "No space left");
        assert!(!missing.unwrap_err().is_disk_full);
    }

    #[test]
    fn a_signal_keeps_its_kind() {
        let signal = Error::new(ErrorKind::Signal(2), "stopped");
        assert!(signal.with_kind(ErrorKind::Build).is_signal());

        let other = Error::usage("no such file").with_kind(ErrorKind::Build);
        assert_eq!(other.kind, ErrorKind::Build);
    }
}
