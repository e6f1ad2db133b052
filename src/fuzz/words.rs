//! The small things that users write: the values of flags, and lists of known failures.

use super::helpers::write_scratch_file;
use crate::board::{CpuChoice, FrequencyChoice};
use crate::plan::{KnownFailures, Repetitions, Shard};
use crate::project::manifest::template;
use crate::remote::host::Address;
use crate::support::elf;
use crate::support::units::{self, Percent, frequency};
use crate::support::values::Span;
use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

/// For each kind of value, a function that checks a word and returns whether it is such a value.
const VALUE_CHECKS: [fn(&str) -> bool; 9] = [
    address,
    is_spelled_stably::<Span>,
    is_spelled_stably::<FrequencyChoice>,
    percentage,
    clock_frequency,
    byte_size,
    shard,
    |word| word.parse::<CpuChoice>().is_ok(),
    |word| word.parse::<Repetitions>().is_ok(),
];

/// Tries each line as each kind of value, and the whole input as a list of known failures and as an
/// executable. Returns whether a line is a valid value, or the whole is an executable.
pub(super) fn values_and_lists(bytes: &[u8]) -> bool {
    let path = write_scratch_file("words", bytes);
    let text = String::from_utf8_lossy(bytes);
    let mut is_accepted = executable(&path);
    assert_known_failures_hold_their_names(&path, &text);

    for word in text.lines() {
        assert_escaping_keeps(word);
        for check in VALUE_CHECKS {
            is_accepted |= check(word);
        }
    }
    is_accepted
}

/// Returns whether the file is an ELF file whose ABI can be read.
fn executable(path: &Path) -> bool {
    assert!(elf::loader(path).is_none_or(|loader| loader.starts_with('/')));
    let Some(abi) = elf::Abi::of_file(path) else {
        return false;
    };
    assert!(abi.to_string().contains("-bit "));
    true
}

fn assert_known_failures_hold_their_names(path: &Path, text: &str) {
    let Ok(known) = KnownFailures::read(path) else {
        return;
    };
    // Other text may be decoded in another way than `text` was.
    if !text.is_ascii() {
        return;
    }

    for line in text.lines().map(str::trim) {
        let is_one_name = !line.is_empty() && !line.contains(['#', '\r']);
        if is_one_name {
            assert!(known.line_covering(line).is_some(), "{line}");
        }
    }
}

fn assert_escaping_keeps(word: &str) {
    let expanded = template::expand(&template::escape(word), |_| "!".into());
    assert_eq!(expanded.as_deref(), Some(word));
}

/// Returns whether `word` is a target's address, and checks that an address reads back and holds
/// nothing that a shell would act on.
fn address(word: &str) -> bool {
    let Ok(address) = word.parse::<Address>() else {
        return false;
    };
    let is_special_to_shell = |c: char| c.is_ascii_control() || " '\"`$;&|<>(){}\\".contains(c);
    assert!(!word.contains(is_special_to_shell));
    assert_eq!(address.to_string().parse(), Ok(address));
    is_spelled_stably::<Address>(word)
}

/// Returns whether `word` is a `T`, and checks that the way it is then spelled reads back.
fn is_spelled_stably<T: FromStr + Display>(word: &str) -> bool {
    let respell = |word: &str| word.parse::<T>().ok().map(|value| value.to_string());
    let Some(spelling) = respell(word) else {
        return false;
    };
    assert_eq!(respell(&spelling), Some(spelling), "{word}");
    true
}

/// Returns whether `word` is a percentage, and checks that it is between 0% and 1000%.
fn percentage(word: &str) -> bool {
    const LARGEST_FRACTION: f64 = 10.0;

    let Ok(percent) = word.parse::<Percent>() else {
        return false;
    };
    assert!((0.0..=LARGEST_FRACTION).contains(&percent.0));
    true
}

/// Returns whether `word` is a frequency, and checks that the way it is then spelled reads back.
fn clock_frequency(word: &str) -> bool {
    let Ok(hz) = frequency::parse(word) else {
        return false;
    };
    assert_eq!(frequency::parse(&frequency::spell(hz)), Ok(hz));
    true
}

/// Returns whether `word` is a size, and checks that it is not zero.
fn byte_size(word: &str) -> bool {
    let Ok(size) = units::parse_size(word) else {
        return false;
    };
    assert!(size > 0);
    true
}

/// Returns whether `word` is a shard, and checks that of a suite with one test, the first shard has
/// that test and no other shard does.
fn shard(word: &str) -> bool {
    let Ok(shard) = word.parse::<Shard>() else {
        return false;
    };
    assert_eq!(shard.holds(0, 1), shard.part == 1);
    true
}
