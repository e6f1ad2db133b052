//! Why a foreign program failed, in its own words.

use crate::support::error::{Error, tells_of_full_disk};
use std::fmt::{self, Display};

/// The last words of ssh, adb, a target's shell or one of Slurm's commands.
///
/// Such programs give no reason but their text, so it is read here, once, as it comes in.
#[derive(Debug)]
pub(super) struct Complaint {
    pub text: String,
    is_disk_full: bool,
}

impl Complaint {
    pub(super) fn read(text: impl Into<String>) -> Self {
        let text = text.into();
        Self {
            is_disk_full: tells_of_full_disk(&text),
            text,
        }
    }

    pub(super) fn into_error(self) -> Error {
        let mut error = Error::board(self.text);
        error.is_disk_full = self.is_disk_full;
        error
    }
}

impl Display for Complaint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_disk_is_recognised_as_the_words_come_in() {
        let full = Complaint::read("cat: write error: No space left on device");
        assert!(full.into_error().is_disk_full);

        let other = Complaint::read("mkdir: Permission denied");
        assert!(!other.into_error().is_disk_full);
    }
}
