//! Tells the files that a build writes into its source from those that someone edits meanwhile.

use super::sources::{self, FileChange, Sources};
use crate::support::text::pattern;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;

/// What happened to the source while a build ran.
#[derive(Debug, Default)]
pub(super) struct SourceWrites {
    pub by_products: BTreeSet<String>,
    /// The build may have read each of these before its change, or after.
    pub edits: Vec<String>,
}

impl SourceWrites {
    /// `known` are the by-products of earlier builds.
    pub(super) fn between(before: &Sources, after: &Sources, known: &BTreeSet<String>) -> Self {
        let mut writes = Self::default();
        for (path, change) in sources::changes(&before.files, &after.files) {
            if change == FileChange::Added || known.contains(path) || is_compiler_output(path) {
                writes.by_products.insert(path.into());
            } else {
                writes.edits.push(path.into());
            }
        }
        writes
    }
}

/// Whether the name is that of an object file or a list of its dependencies.
pub(super) fn is_intermediate(path: &str) -> bool {
    pattern!(r"\.(?:o|os|obj|d)$").is_match(path)
}

pub(super) fn is_compiler_output(path: &str) -> bool {
    let mut start = [0; 4];
    let is_read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    let is_elf_or_archive = is_read.is_ok() && matches!(&start, b"\x7fELF" | b"!<ar");
    is_intermediate(path) || is_elf_or_archive
}
