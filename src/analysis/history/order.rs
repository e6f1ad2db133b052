//! Puts a workload's runs in the order of their commits, and else of their dates.

use super::workload::HistoryRun;
use crate::support::text;
use std::collections::HashMap;

/// Where some commits stand in one repository, each after its parents.
pub(crate) type CommitPlaces = HashMap<String, usize>;

/// Sorts as the commits do.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// To the second. A commit is never dated before one that git puts first.
    date: String,
    place_in_git: Option<usize>,
    first_run: String,
}

/// `runs` come oldest first. Of the `repositories`, the one counts that has most of their commits.
pub(super) fn sort(runs: &mut [HistoryRun], repositories: &[CommitPlaces]) {
    let ranks = rank_commits(runs, repositories);
    runs.sort_by_cached_key(|run| {
        let of_commit = run.revision.as_ref().map(|hash| ranks[hash].clone());
        let rank = of_commit.unwrap_or_else(|| Rank::by_date(run));
        (rank, run.is_edited, run.id.clone())
    });
}

fn rank_commits(runs: &[HistoryRun], repositories: &[CommitPlaces]) -> HashMap<String, Rank> {
    let mut ranks = HashMap::new();
    for run in runs {
        if let Some(hash) = &run.revision {
            ranks
                .entry(hash.clone())
                .or_insert_with(|| Rank::by_date(run));
        }
    }

    let known_to = |places: &&CommitPlaces| {
        ranks
            .keys()
            .filter(|hash| places.contains_key(*hash))
            .count()
    };
    let Some(places) = repositories.iter().max_by_key(known_to) else {
        return ranks;
    };
    let with_places = ranks
        .iter_mut()
        .filter_map(|(hash, rank)| Some((places.get(hash)?, rank)));
    let mut known: Vec<(&usize, &mut Rank)> = with_places.collect();
    known.sort();
    let mut latest = String::new();
    for (place, rank) in known {
        latest = latest.max(rank.date.clone());
        rank.date.clone_from(&latest);
        rank.place_in_git = Some(*place);
    }
    ranks
}

impl Rank {
    /// A run with no commit goes by its id, which keeps rising when a board's clock goes back.
    fn by_date(run: &HistoryRun) -> Self {
        let time = run.committed.as_ref().unwrap_or(&run.id);
        let digits: String = time.chars().filter(char::is_ascii_digit).collect();
        Self {
            date: text::head(&digits, "YYYYMMDDhhmmss".len()).into(),
            place_in_git: None,
            first_run: run.id.clone(),
        }
    }
}
