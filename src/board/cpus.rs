//! Sets of CPUs: `4-7`, `big` and `little`.

use super::sysfs::{self, Sysfs};
use super::{Board, Domain};
use crate::record::ClockKind;
use crate::support::error::{Error, Result};
use crate::support::text;
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::str::FromStr;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum CpuChoice {
    Big,
    Little,
    List(Vec<usize>),
}

impl FromStr for CpuChoice {
    type Err = String;
    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text {
            "big" => Ok(Self::Big),
            "little" => Ok(Self::Little),
            _ => parse_list(text)
                .filter(|cpus| !cpus.is_empty())
                .map(Self::List)
                .ok_or_else(|| format!("`{text}` is not big, little or a list such as 4-7 or 0,2")),
        }
    }
}

impl std::fmt::Display for CpuChoice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Big => f.write_str("big"),
            Self::Little => f.write_str("little"),
            Self::List(cpus) => f.write_str(&text::ranges(cpus)),
        }
    }
}

impl CpuChoice {
    pub(crate) fn cpus(&self, sysfs: &Sysfs, domains: &[Domain]) -> Result<Vec<usize>> {
        if let Self::List(cpus) = self {
            return Ok(cpus.clone());
        }
        // The scheduler's rating knows that a big core at the same clock is faster.
        let clusters = || {
            domains
                .iter()
                .filter(|domain| domain.kind == ClockKind::Cpu)
        };
        let capacity = |cpu: usize| {
            u64::try_from(sysfs::read_number(cpu_file(sysfs, cpu, "cpu_capacity"))?).ok()
        };
        let by_capacity: Option<Vec<(usize, u64)>> = clusters()
            .flat_map(|cluster| &cluster.cpus)
            .map(|cpu| Some((*cpu, capacity(*cpu)?)))
            .collect();
        if let Some(offline) = clusters()
            .find(|cluster| !cluster.online && cluster.steps.is_empty())
            .filter(|_| by_capacity.is_none())
        {
            let error = Error::board(format!(
                "cannot tell big from little while {} is offline",
                offline.name
            ));
            return Err(error.help("bring it online, or name the CPUs by number"));
        }
        let by_clock = || {
            clusters()
                .flat_map(|cluster| cluster.cpus.iter().map(|cpu| (*cpu, cluster.highest())))
                .collect()
        };
        let speeds = by_capacity.unwrap_or_else(by_clock);
        let ranked = speeds.iter().map(|(_, speed)| *speed);
        let extreme = if *self == Self::Big {
            ranked.max()
        } else {
            ranked.min()
        };
        let extreme = extreme.ok_or_else(|| {
            Error::board("this board shows no CPU clusters, so it has no big or little")
                .help("name the CPUs by number")
        })?;
        // Two big clusters of one chip can end a step apart.
        Ok(speeds
            .iter()
            .filter(|(_, speed)| speed.abs_diff(extreme) <= extreme / 20)
            .map(|(cpu, _)| *cpu)
            .collect())
    }

    /// The CPUs to run on. The kernel drops one that cannot be used without a word, so it is tried here.
    pub(crate) fn affinity(&self, board: &Board) -> Result<Vec<usize>> {
        let mut cpus = self.cpus(&board.sysfs, &board.domains)?;
        if !matches!(self, Self::List(_)) && cpus.iter().any(|cpu| is_online(&board.sysfs, *cpu)) {
            cpus.retain(|cpu| is_online(&board.sysfs, *cpu));
        }
        let mut wanted = CpuSet::new();
        cpus.iter().for_each(|cpu| wanted.set(*cpu));
        let try_it = move || {
            sched_setaffinity(None, &wanted)
                .and_then(|()| sched_getaffinity(None))
                .ok()
        };
        let granted = std::thread::spawn(try_it)
            .join()
            .ok()
            .flatten()
            .unwrap_or_default();
        let missing: Vec<usize> = cpus
            .iter()
            .copied()
            .filter(|cpu| !granted.is_set(*cpu))
            .collect();
        if missing.is_empty() {
            return Ok(cpus);
        }
        let usable = sched_getaffinity(None).unwrap_or_default();
        let usable: Vec<usize> = (0..CpuSet::MAX_CPU)
            .filter(|cpu| usable.is_set(*cpu))
            .collect();
        Err(Error::usage(format!(
            "CPU {} is absent, offline or not allowed here",
            text::ranges(&missing)
        ))
        .help(format!("--cpus can take {}", text::ranges(&usable))))
    }
}

pub(super) fn parse_list(text: &str) -> Option<Vec<usize>> {
    let mut cpus = BTreeSet::new();
    for part in text.split([',', ' ']).filter(|part| !part.is_empty()) {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let range = first.parse::<usize>().ok()?
            ..=last.parse().ok().filter(|last| *last < CpuSet::MAX_CPU)?;
        cpus.extend(Some(range).filter(|range| !range.is_empty())?);
    }
    Some(cpus.into_iter().collect())
}

pub(super) fn cpu_file(sysfs: &Sysfs, cpu: usize, name: &str) -> PathBuf {
    sysfs.path(&format!("/sys/devices/system/cpu/cpu{cpu}/{name}"))
}

/// A CPU that cannot be taken offline has no `online` file.
fn is_online(sysfs: &Sysfs, cpu: usize) -> bool {
    sysfs::read_number(cpu_file(sysfs, cpu, "online")) != Some(0)
}

pub(super) fn any_online(sysfs: &Sysfs, domain: &Domain) -> bool {
    let affected = domain.folder.join("affected_cpus");
    let has_members =
        !affected.exists() || sysfs::read(affected).is_some_and(|cpus| !cpus.is_empty());
    has_members && (domain.cpus.is_empty() || domain.cpus.iter().any(|cpu| is_online(sysfs, *cpu)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::support::seeded::config())]
        #[test]
        fn a_list_reads_back(cpus in prop::collection::btree_set(0..40usize, 0..30)) {
            let cpus: Vec<usize> = cpus.into_iter().collect();
            prop_assert_eq!(parse_list(&text::ranges(&cpus)), Some(cpus));
        }
    }

    #[test]
    fn bad_lists_are_refused() {
        for text in ["", "7-4", "a", "0-99999999", "-1", "1-"] {
            assert!(text.parse::<CpuChoice>().is_err(), "{text}");
        }
    }
}
