//! Reads a stored run's `tests.jsonl`, and notices when it is not whole.

use super::folder::read_json_lines;
use super::{Run, RunFolder, Status, StoredRun, TestStatus, TestVerdict};
use crate::support::error::{Error, Result};
use indexmap::IndexMap;
use std::fs::File;
use std::iter;
use std::os::unix::fs::FileExt;

impl RunFolder {
    /// How many verdicts the file holds, of all repetitions.
    pub(crate) fn verdict_count(&self) -> usize {
        read_json_lines::<TestVerdict>(self.verdicts_file()).count()
    }

    /// Whether any test failed or crashed. This reads the verdicts, because a killed run's result
    /// has no counts.
    pub(crate) fn has_failures(&self) -> bool {
        let mut verdicts = read_json_lines::<TestVerdict>(self.verdicts_file());
        verdicts.any(|verdict| verdict.status >= TestStatus::Failed)
    }

    /// The verdicts of the repetition that `run`'s counts come from. The failures that the result
    /// lists are among them, whatever has become of `tests.jsonl`.
    pub(crate) fn verdicts<'a>(&self, run: &'a Run) -> impl Iterator<Item = TestVerdict> + use<'a> {
        let repetition = counted_repetition(run);
        let mut stored = read_json_lines::<TestVerdict>(self.verdicts_file())
            .filter(move |verdict| verdict.repetition == repetition)
            .fuse();
        let mut failures_seen = 0;
        let mut unseen: IndexMap<&str, _> = IndexMap::new();
        for failure in run.failures.iter().rev() {
            unseen.insert(&failure.test, failure);
        }

        iter::from_fn(move || {
            if let Some(verdict) = stored.next() {
                if verdict.status >= TestStatus::Failed {
                    failures_seen += 1;
                    unseen.shift_remove(verdict.test.as_str());
                }
                return Some(verdict);
            }
            // A long name is cut short in the result, so the count has the last word.
            if failures_seen >= run.named_failures() {
                return None;
            }
            let (_, failure) = unseen.pop()?;
            Some(TestVerdict {
                repetition,
                test: failure.test.clone(),
                id: None,
                status: failure.status,
                message: failure.message.clone(),
            })
        })
    }
}

impl StoredRun {
    /// Fails if the file of verdicts cannot be read, or is shorter than when the run was saved.
    pub(crate) fn check_verdicts(&self) -> Result<()> {
        let path = self.folder.verdicts_file();
        let state = match File::open(&path) {
            Ok(file) if self.is_cut_short(&file) => "is cut short".into(),
            Err(cause) if self.run.verdict_bytes.is_some() || path.exists() => {
                format!("cannot be read: {cause}")
            }
            _ => return Ok(()),
        };
        let error = Error::usage(format!("{} {state}", path.display()));
        Err(error.help("copy the run's folder again, or repeat the run"))
    }

    fn is_cut_short(&self, file: &File) -> bool {
        let length = file.metadata().map_or(0, |metadata| metadata.len());
        if let Some(saved) = self.run.verdict_bytes {
            return length < saved;
        }

        // A result that does not give the size shows the loss only by its counts.
        let mut last_byte = [0];
        let _ = file.read_at(&mut last_byte, length.saturating_sub(1));
        let counts = &self.run.counts;
        let has_whole_lines = last_byte == *b"\n";
        let has_ended = self.run.status != Status::Incomplete;
        has_ended && counts.total() > 0 && (!has_whole_lines || self.lacks_listed_failures())
    }

    fn lacks_listed_failures(&self) -> bool {
        let listed = self.run.named_failures();
        let verdicts = read_json_lines::<TestVerdict>(self.folder.verdicts_file());
        let failures = verdicts.filter(|verdict| verdict.status >= TestStatus::Failed);
        listed > 0 && (failures.count() as u64) < listed
    }

    /// A warning if some verdicts are lost. It is an error if failures may be among them that the
    /// result does not list either.
    pub(crate) fn lost_verdicts(&self) -> Result<Option<String>> {
        match self.check_verdicts() {
            Ok(()) => Ok(None),
            Err(loss) if self.run.failures_omitted > 0 => Err(loss),
            Err(loss) => Ok(Some(format!(
                "{loss}; the failures are taken from the result, and other tests are missing"
            ))),
        }
    }
}

/// The number, from 1, of the repetition that the run's counts come from: the last one, or the one
/// before it if the last was interrupted.
fn counted_repetition(run: &Run) -> usize {
    let count = run.repetitions.len();
    match run.repetitions.as_slice() {
        [] | [_] => 1,
        [.., last] if last.status == Status::Interrupted => count - 1,
        _ => count,
    }
}
