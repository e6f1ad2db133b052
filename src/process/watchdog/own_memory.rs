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
    let mut mappings: Vec<(Option<Range<usize>>, Vec<&str>)> = Vec::new();
    for line in smaps.lines() {
        if !line.starts_with(|first: char| first.is_ascii_uppercase()) {
            mappings.push((read_only_file(line), Vec::new()));
        } else if let Some((_, facts)) = mappings.last_mut() {
            facts.push(line);
        }
    }
    mappings.retain(|(_, facts)| has_only_its_files_pages(facts));
    mappings
        .into_iter()
        .filter_map(|(addresses, _)| addresses)
        .collect()
}

/// QEMU's emulator of single programs says 0 of everything, so some page must be said to be there.
fn has_only_its_files_pages(facts: &[&str]) -> bool {
    let is_zero = |label: &str| {
        let amount = facts.iter().find_map(|fact| fact.strip_prefix(label))?;
        Some(amount.trim() == "0 kB")
    };
    ["Rss:", "Anonymous:", "Swap:"].map(is_zero) == [Some(false), Some(true), Some(true)]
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
        let mapping = |heading: &str, [resident, anonymous, swapped]: [u32; 3]| {
            format!(
                "{heading}\nRss:  {resident} kB\nAnonymous:  {anonymous} kB\nSwap:  {swapped} kB\n"
            )
        };
        let smaps = [
            mapping("1000-2000 r-xp 0 fe:00 42 /bin/code", [4, 0, 0]),
            mapping("2000-3000 r--p 0 fe:00 42 /bin/relocated", [4, 4, 0]),
            mapping("3000-4000 r--p 0 fe:00 42 /bin/swapped", [4, 0, 4]),
            mapping("4000-5000 r--p 0 fe:00 42 /bin/emulated", [0, 0, 0]),
            mapping("5000-6000 rw-p 0 fe:00 42 /bin/data", [4, 0, 0]),
            mapping("6000-7000 r--p 0 00:00 0 [vvar]", [4, 0, 0]),
            "7000-8000 r--p 0 fe:00 43 /lib/untold\nRss: 4 kB\n".into(),
            mapping("a000-b000 r--p 0 fe:00 44 /lib/constants", [4, 0, 0]),
        ];
        assert_eq!(
            unchanged_mappings(&smaps.concat()),
            [0x1000..0x2000, 0xa000..0xb000]
        );
    }
}
