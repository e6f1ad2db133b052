//! Reads glibc's cache of libraries. armbench compiles this file too.

use std::ffi::CStr;
use std::fs;

/// Starts the cache. A table in an older format may come before it in the file.
const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
/// Where the cache has the number of its entries, and the first of them.
const COUNT_OFFSET: usize = MAGIC.len();
const ENTRIES_OFFSET: usize = 48;
const ENTRY_SIZE: usize = 24;
/// Where an entry has the offsets of its two strings.
const NAME_IN_ENTRY: usize = 4;
const PATH_IN_ENTRY: usize = 8;

/// The cache's bytes, from its magic number on. Empty on a system that has none.
pub(crate) struct LoaderCache(Vec<u8>);

impl LoaderCache {
    pub(crate) fn read() -> Self {
        let mut file = fs::read("/etc/ld.so.cache").unwrap_or_default();
        let start = file.windows(MAGIC.len()).position(|bytes| bytes == MAGIC);
        file.drain(..start.unwrap_or(file.len()));
        Self(file)
    }

    /// The paths of the libraries called `name`, best first.
    pub(crate) fn paths_of(&self, name: &str) -> Vec<String> {
        let stated_count = self.number_at(COUNT_OFFSET).unwrap_or(0);
        let count = stated_count.min(self.0.len() / ENTRY_SIZE);
        (0..count)
            .map(|index| ENTRIES_OFFSET + index * ENTRY_SIZE)
            .filter(|entry| self.string_via(entry + NAME_IN_ENTRY) == Some(name))
            .filter_map(|entry| self.string_via(entry + PATH_IN_ENTRY))
            .map(String::from)
            .collect()
    }

    /// The string whose own offset is stored at `offset`.
    fn string_via(&self, offset: usize) -> Option<&str> {
        let rest = self.0.get(self.number_at(offset)?..)?;
        CStr::from_bytes_until_nul(rest).ok()?.to_str().ok()
    }

    fn number_at(&self, offset: usize) -> Option<usize> {
        let bytes = self.0.get(offset..)?.first_chunk()?;
        Some(u32::from_ne_bytes(*bytes) as usize)
    }
}
