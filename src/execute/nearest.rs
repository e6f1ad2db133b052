//! When a filter matches nothing: which tests come closest.

use super::starter::Starter;
use crate::plan::Listing;
use crate::record::Diagnosis;
use crate::support::text::{self, pattern};
use std::cmp::Reverse;
use std::collections::HashMap;

const MAX_SHOWN: usize = 5;
/// How much of a test's name is shown.
const NAME_BYTES: usize = 300;
/// Each of the filter's trigrams has a bit in a `u128`.
const MAX_TRIGRAMS: usize = u128::BITS as usize;

/// Lists all the program's tests, and names those that are most like the filter.
pub(super) fn diagnose(listing: &Listing, starter: &Starter<'_>) -> Diagnosis {
    let mut argv = vec![starter.command.executable().to_owned()];
    argv.extend_from_slice(listing.args());

    let mut ranking = NameRanking::new(listing.filter());
    starter.list_tests(&argv, |test| {
        ranking.consider(test.test, listing.remark_on(test));
    });
    listing.no_match(&ranking.describe())
}

/// Three letters in a row, in lower case.
type Trigram = [u8; 3];

/// Ranks names by how many of a filter's trigrams they hold, which is quick enough for a million.
struct NameRanking {
    /// For each of the filter's trigrams, the bit that stands for it while a name is scored.
    bit_of: HashMap<Trigram, usize>,
    /// The highest score first, and among equals the earliest.
    best: Vec<RankedName>,
}

/// A test that is among the nearest so far.
struct RankedName {
    score: u32,
    name: String,
    /// What else it takes to run this test.
    remark: Option<&'static str>,
}

impl NameRanking {
    /// `filter` is a regular expression, of which only the plain text counts.
    fn new(filter: &str) -> Self {
        let regex_syntax = pattern!(r"\\[A-Za-z]|\[[^\]]*\]|[\\.*+?^$(){}|]");
        let filter_trigrams = regex_syntax.split(filter).flat_map(trigrams);
        Self {
            bit_of: filter_trigrams.zip(0..MAX_TRIGRAMS).collect(),
            best: Vec::new(),
        }
    }

    fn consider(&mut self, name: &str, remark: Option<&'static str>) {
        let score = self.score(name);
        let is_full = self.best.len() == MAX_SHOWN;
        if is_full && self.best.last().is_some_and(|worst| score <= worst.score) {
            return;
        }
        let name = text::head(name, NAME_BYTES).into();
        self.best.push(RankedName {
            score,
            name,
            remark,
        });
        self.best.sort_by_key(|ranked| Reverse(ranked.score));
        self.best.truncate(MAX_SHOWN);
    }

    /// How many different trigrams of the filter are in `name`.
    fn score(&self, name: &str) -> u32 {
        let mut found = 0u128;
        for trigram in trigrams(name) {
            if let Some(bit) = self.bit_of.get(&trigram) {
                found |= 1 << bit;
            }
        }
        found.count_ones()
    }

    fn describe(&self) -> String {
        if self.best.is_empty() {
            return "no test could be listed".into();
        }
        let mut description = String::from("the nearest tests are:");
        for ranked in &self.best {
            description += &format!("\n    {}", ranked.name);
            if let Some(remark) = ranked.remark {
                description += &format!("  ({remark})");
            }
        }
        description
    }
}

fn trigrams(text: &str) -> impl Iterator<Item = Trigram> {
    text.as_bytes()
        .array_windows()
        .map(|letters: &Trigram| letters.map(|letter| letter.to_ascii_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::NameRanking;

    #[test]
    fn the_name_with_most_of_the_filter_comes_first_in_any_case() {
        let mut ranking = NameRanking::new("^cl/.*softmax");
        ranking.consider("CL/Pooling", None);
        ranking.consider("CL/Softmax", Some("slow"));
        assert_eq!(
            ranking.describe(),
            "the nearest tests are:\n    CL/Softmax  (slow)\n    CL/Pooling"
        );
    }
}
