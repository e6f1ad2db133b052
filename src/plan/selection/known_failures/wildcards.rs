//! Finds the first of many entries with a `*` that matches a name, without trying them all.
//!
//! An entry can match only a name that holds each of its pieces, the texts between its stars. So
//! each entry is filed under the piece that the fewest entries have, and only those entries are
//! tried whose piece occurs in the name.

use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Bound;

/// An entry in which `*` stands for any text.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Wildcard {
    pub entry: String,
    /// The index of its line.
    pub line: usize,
}

/// The entries in the order of their lines. Only they are serialised.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Wildcard>", into = "Vec<Wildcard>")]
pub(super) struct Wildcards {
    all: Vec<Wildcard>,
    /// Indexes in `all`. An entry that is nothing but stars is filed under the empty piece.
    by_piece: BTreeMap<Vec<u8>, Vec<usize>>,
    /// The bytes that those pieces start with. Other places in a name need no look-up.
    first_bytes: Vec<u8>,
}

impl Wildcards {
    /// The line of the first entry that matches the whole of `name`.
    pub(super) fn line_matching(&self, name: &str) -> Option<usize> {
        let mut candidates = self
            .candidates(name)
            .into_iter()
            .map(|index| &self.all[index]);
        let wildcard = candidates.find(|wildcard| wildcard.matches(name))?;
        Some(wildcard.line)
    }

    /// The indexes, in order, of the entries that are filed under a piece of `name`.
    fn candidates(&self, name: &str) -> Vec<usize> {
        if self.all.is_empty() {
            return Vec::new();
        }

        let name = name.as_bytes();
        let mut pieces = Vec::new();
        self.find_pieces_that_start(&[], &mut pieces);
        for (start, byte) in name.iter().enumerate() {
            if self.first_bytes.binary_search(byte).is_ok() {
                self.find_pieces_that_start(&name[start..], &mut pieces);
            }
        }
        pieces.sort_unstable();
        pieces.dedup();

        let filed = pieces.into_iter().flat_map(|piece| &self.by_piece[piece]);
        let mut indexes: Vec<usize> = filed.copied().collect();
        indexes.sort_unstable();
        indexes
    }

    /// Adds each piece that `text` starts with. The longest of those sorts just before `text`, or
    /// else is a start of the piece that does.
    fn find_pieces_that_start<'a>(&'a self, mut text: &[u8], found: &mut Vec<&'a [u8]>) {
        while let Some(piece) = self.last_piece_up_to(text) {
            let shared = piece.iter().zip(text).take_while(|(a, b)| a == b).count();
            let is_start = shared == piece.len();
            if is_start {
                found.push(piece);
            }

            let still_possible = if is_start {
                shared.saturating_sub(1)
            } else {
                shared
            };
            if still_possible == 0 {
                return;
            }
            text = &text[..still_possible];
        }
    }

    fn last_piece_up_to(&self, text: &[u8]) -> Option<&[u8]> {
        let bounds = (Bound::Unbounded, Bound::Included(text));
        let (piece, _) = self.by_piece.range::<[u8], _>(bounds).next_back()?;
        Some(piece)
    }
}

impl From<Vec<Wildcard>> for Wildcards {
    fn from(mut all: Vec<Wildcard>) -> Self {
        let mut seen = HashSet::new();
        all.retain(|wildcard| seen.insert(wildcard.entry.clone()));

        let mut uses: HashMap<&str, usize> = HashMap::new();
        for piece in all.iter().flat_map(Wildcard::pieces) {
            *uses.entry(piece).or_default() += 1;
        }

        let mut by_piece: BTreeMap<Vec<u8>, Vec<usize>> = BTreeMap::new();
        for (index, wildcard) in all.iter().enumerate() {
            let rarity = |piece: &&str| (uses[piece], Reverse(piece.len()));
            let rarest = wildcard.pieces().min_by_key(rarity);
            let piece = rarest.unwrap_or_default();
            by_piece.entry(piece.into()).or_default().push(index);
        }

        let starts = by_piece.keys().filter_map(|piece| piece.first());
        let mut first_bytes: Vec<u8> = starts.copied().collect();
        first_bytes.dedup();
        Self {
            all,
            by_piece,
            first_bytes,
        }
    }
}

impl From<Wildcards> for Vec<Wildcard> {
    fn from(wildcards: Wildcards) -> Self {
        wildcards.all
    }
}

impl Wildcard {
    fn pieces(&self) -> impl Iterator<Item = &str> {
        self.entry.split('*').filter(|piece| !piece.is_empty())
    }

    fn matches(&self, name: &str) -> bool {
        self.text_after_inner_pieces(name).is_some()
    }

    /// What the last star stands for in `name`. `None` if the entry does not match.
    fn text_after_inner_pieces<'a>(&self, name: &'a str) -> Option<&'a str> {
        let mut pieces = self.entry.split('*');
        let after_first = name.strip_prefix(pieces.next()?)?;
        let mut rest = after_first.strip_suffix(pieces.next_back()?)?;
        for piece in pieces {
            (_, rest) = rest.split_once(piece)?;
        }
        Some(rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn wildcards(entries: impl IntoIterator<Item = String>) -> Wildcards {
        let numbered = entries.into_iter().enumerate();
        let all: Vec<_> = numbered
            .map(|(line, entry)| Wildcard { entry, line })
            .collect();
        all.into()
    }

    #[test]
    fn of_thousands_of_entries_only_the_likely_one_is_tried() {
        for shape in ["CL/OpN/F16*", "*/OpN/F16", "CL*/OpN/*16", "*CL*/OpN/*"] {
            let entries = (0..5_000).map(|number| shape.replace('N', &number.to_string()));

            let candidates = wildcards(entries).candidates("CL/Op1234/F16");

            assert_eq!(candidates, [1234], "{shape}");
        }
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn the_answer_is_that_of_trying_each_entry_as_a_glob(
            entries in prop::collection::vec(r"[abé]{0,3}\*([abé]{1,3}\*){0,2}[abé]{0,2}", 0..12),
            name in "[abé]{0,8}",
        ) {
            let matches = |entry: &String| glob::Pattern::new(entry).unwrap().matches(&name);
            let expected = entries.iter().position(matches);

            let sent = serde_json::to_string(&wildcards(entries)).unwrap();
            let received: Wildcards = serde_json::from_str(&sent).unwrap();

            prop_assert_eq!(received.line_matching(&name), expected);
        }
    }
}
