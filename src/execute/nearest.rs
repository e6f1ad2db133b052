//! When a filter matches nothing: which tests come closest.

use super::starter::Starter;
use crate::plan::Listing;
use crate::record::{Code, Diagnosis};
use crate::support::text::{self, pattern};
use std::cmp::Reverse;
use std::collections::HashMap;

const SHOWN: usize = 5;

/// Ranks names by how many of the filter's three-letter pieces they hold, which is quick enough for a million.
struct Ranking {
    pieces: HashMap<[u8; 3], usize>,
    /// The score, the name, and whether only a nightly run has it.
    best: Vec<(usize, String, bool)>,
}

fn pieces_of(text: &str) -> impl Iterator<Item = [u8; 3]> {
    text.as_bytes()
        .array_windows()
        .map(|piece: &[u8; 3]| piece.map(|byte| byte.to_ascii_lowercase()))
}

impl Ranking {
    fn new(filter: &str) -> Self {
        let literals = pattern!(r"\\[A-Za-z]|\[[^\]]*\]|[\\.*+?^$(){}|]").split(filter);
        Self {
            pieces: literals
                .flat_map(pieces_of)
                .take(128)
                .enumerate()
                .map(|(bit, piece)| (piece, bit))
                .collect(),
            best: Vec::new(),
        }
    }

    fn consider(&mut self, name: &str, is_nightly: bool) {
        let score = pieces_of(name)
            .filter_map(|piece| self.pieces.get(&piece))
            .fold(0u128, |found, bit| found | 1 << bit)
            .count_ones() as usize;
        if self.best.len() < SHOWN || self.best.last().is_some_and(|(least, ..)| score > *least) {
            self.best
                .push((score, text::head(name, 300).into(), is_nightly));
            self.best.sort_by_key(|(score, ..)| Reverse(*score));
            self.best.truncate(SHOWN);
        }
    }
}

pub(crate) fn diagnose(listing: &Listing, starter: &Starter<'_>) -> Diagnosis {
    let mut ranking = Ranking::new(&listing.filter);
    let argv = [&starter.command.argv[..1], &listing.args].concat();
    starter.list(&argv, |verdict| {
        ranking.consider(verdict.test, verdict.message.starts_with("NIGHTLY"));
    });
    let show = |(_, name, is_nightly): &(usize, String, bool)| {
        format!(
            "\n    {name}{}",
            if *is_nightly {
                "  (needs `-- --mode=nightly`)"
            } else {
                ""
            }
        )
    };
    let names: String = ranking.best.iter().map(show).collect();
    let nearest = if names.is_empty() {
        "no test could be listed".into()
    } else {
        format!("the nearest tests are:{names}")
    };
    let cause = format!("FILTER `{}` matches no test that runs", listing.filter);
    Diagnosis::new(
        Code::NoTests,
        cause,
        format!(
            "FILTER is a case-sensitive regular expression, and names change between versions; {nearest}"
        ),
    )
}
