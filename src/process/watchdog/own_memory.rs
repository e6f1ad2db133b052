//! What it takes to make the watchdog's resident memory small.

use std::fs::{self, File};
use std::io;
use std::ops::Range;

/// What `clear_refs` takes to reset the peak of the resident memory.
pub(super) const RESET_PEAK: u8 = b'5';

pub(super) struct OwnMemory {
    /// The addresses whose pages can be read again from their files.
    pub code_and_constants: Vec<Range<usize>>,
    pub clear_refs: File,
}

impl OwnMemory {
    /// It fails where `/proc` lacks or hides the files for this.
    pub(super) fn open() -> io::Result<Self> {
        Ok(Self {
            code_and_constants: unchanged_mappings(&fs::read_to_string("/proc/self/smaps")?),
            clear_refs: File::options().write(true).open("/proc/self/clear_refs")?,
        })
    }
}

/// The read-only mappings of files in `smaps`, less those that the loader has written to.
fn unchanged_mappings(smaps: &str) -> Vec<Range<usize>> {
    let mut unchanged = Vec::new();
    let mut mapping = None;
    for line in smaps.lines() {
        if let Some(own_pages) = line.strip_prefix("Anonymous:") {
            unchanged.extend(mapping.take().filter(|_| own_pages.trim() == "0 kB"));
        } else if line.starts_with(|first: char| !first.is_ascii_uppercase()) {
            mapping = read_only_file(line);
        }
    }
    unchanged
}

/// Reads a mapping's first line, such as `5600-5700 r-xp 00000000 fe:00 42 /bin/a`.
fn read_only_file(line: &str) -> Option<Range<usize>> {
    let (addresses, rest) = line.split_once(' ')?;
    let (start, end) = addresses.split_once('-')?;
    let address = |digits| usize::from_str_radix(digits, 16).ok();
    let is_read_only_file = rest.starts_with("r-") && rest.contains('/');
    is_read_only_file.then_some(address(start)?..address(end)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_pages_that_a_file_can_give_back_are_given_up() {
        let smaps = "1000-2000 r-xp 00000000 fe:00 42 /bin/code\nSize: 4 kB\nAnonymous:   0 kB\n\
                     2000-3000 r--p 00001000 fe:00 42 /bin/relocated\nAnonymous:   40 kB\n\
                     3000-4000 rw-p 00002000 fe:00 42 /bin/data\nAnonymous:   0 kB\n\
                     4000-5000 r--p 00000000 00:00 0 [vvar]\nAnonymous:   0 kB\n\
                     5000-6000 r--p 00000000 fe:00 43 /lib/untold\nSize: 4 kB\n\
                     a000-b000 r--p 00000000 fe:00 44 /lib/constants\nAnonymous:   0 kB\n";
        assert_eq!(unchanged_mappings(smaps), [0x1000..0x2000, 0xa000..0xb000]);
    }
}
