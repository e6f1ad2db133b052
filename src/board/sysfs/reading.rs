//! Reading the kernel's files as text and as numbers. A file that is stuck reads as a missing one.

use super::proxy::Task;
use super::{access, proxy_link, trace};
use crate::support::text::pattern;
use crate::support::values::Pattern;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

thread_local! {
    /// The texts that [`read_together`] has fetched, and that nobody has asked for yet.
    static FETCHED: RefCell<Texts> = RefCell::default();
}

/// What some files held at one moment.
#[derive(Debug, Clone, Default)]
pub(in crate::board) struct Texts(HashMap<OsString, Option<String>>);

/// A file's text, without the white space and NULs around it.
pub(in crate::board) fn read(path: impl AsRef<Path>) -> Option<String> {
    let path = path.as_ref();
    trace::note(path);
    if let Some(text) = FETCHED.with_borrow_mut(|fetched| fetched.0.remove(path.as_os_str())) {
        return text;
    }
    proxy_link::perform(Task::Read(vec![path.into()]))?
        .texts
        .pop()?
}

/// As [`read`], for a file that no driver serves, and that so cannot block.
pub(in crate::board) fn read_constant(path: impl AsRef<Path>) -> Option<String> {
    trace::note(path.as_ref());
    access::read(path.as_ref())
}

/// Calls `work`, which reads `files`. They are fetched first, in their order and in one trip to the
/// proxy, which is much quicker than a trip for each. A second read of a file is a fresh one.
pub(in crate::board) fn read_together<T>(files: Vec<PathBuf>, work: impl FnOnce() -> T) -> T {
    Texts::fetch(files).serve(work)
}

impl Texts {
    /// Has none of them if that would save nothing, or if one blocks.
    pub(in crate::board) fn fetch(mut files: Vec<PathBuf>) -> Self {
        let stuck = proxy_link::stuck_files();
        files.retain(|file| !stuck.contains(file));

        if files.len() > 1
            && let Some(answer) = proxy_link::perform(Task::Read(files.clone()))
        {
            let names = files.into_iter().map(PathBuf::into_os_string);
            return Self(names.zip(answer.texts).collect());
        }
        Self::default()
    }

    /// Calls `work`, whose first read of each of these files gets its text from here.
    pub(in crate::board) fn serve<T>(self, work: impl FnOnce() -> T) -> T {
        FETCHED.set(self);
        let outcome = work();
        FETCHED.take();
        outcome
    }
}

/// The number in a file that holds nothing else.
pub(in crate::board) fn read_number(path: impl AsRef<Path>) -> Option<i64> {
    read(path)?.parse().ok()
}

/// The whole numbers in a file, or those that `regex` picks.
pub(in crate::board) fn read_numbers(path: &Path, regex: Option<&Pattern>) -> Vec<i64> {
    let text = read(path).unwrap_or_default();
    if let Some(regex) = regex {
        let values = regex.values(&text);
        return values.filter_map(|value| value.parse().ok()).collect();
    }
    // The usual file has nothing else, and needs no search.
    if let Ok(numbers) = text.split_whitespace().map(str::parse).collect() {
        return numbers;
    }
    pattern!(r"-?[0-9]+")
        .find_iter(&text)
        .filter_map(|found| found.as_str().parse().ok())
        .collect()
}
