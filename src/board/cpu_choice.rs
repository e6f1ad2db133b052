//! The CPUs that a user names: `4-7`, `big` or `little`.

use super::domain::Domain;
use super::sysfs::Sysfs;
use super::{Board, cpus};
use crate::process::affinity;
use crate::record::ClockKind;
use crate::support::error::{Error, Result};
use crate::support::text;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::str::FromStr;

/// Speeds within one part in this many count as the same, because two big clusters of one chip can
/// end a step apart.
const SAME_SPEED_PARTS: u64 = 20;

/// A set of CPUs, by speed or by number.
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
            _ => match cpus::parse_list(text) {
                Some(list) if !list.is_empty() => Ok(Self::List(list)),
                _ => Err(format!(
                    "`{text}` is not big, little or a list such as 4-7 or 0,2"
                )),
            },
        }
    }
}

impl Display for CpuChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Big => f.write_str("big"),
            Self::Little => f.write_str("little"),
            Self::List(list) => f.write_str(&text::ranges(list)),
        }
    }
}

impl CpuChoice {
    /// The CPUs to run on. It is an error if a program could not use one of them.
    pub(crate) fn affinity(&self, board: &Board) -> Result<Vec<usize>> {
        let mut chosen = self.cpus(&board.sysfs, &board.domains)?;

        // `big` and `little` mean those that are online, if any is.
        let is_online = |cpu: &usize| cpus::is_online(&board.sysfs, *cpu);
        if !matches!(self, Self::List(_)) && chosen.iter().any(is_online) {
            chosen.retain(is_online);
        }

        check_usable(&chosen)?;
        Ok(chosen)
    }

    /// The CPUs that this names, online or not.
    pub(super) fn cpus(&self, sysfs: &Sysfs, domains: &[Domain]) -> Result<Vec<usize>> {
        if let Self::List(list) = self {
            return Ok(list.clone());
        }

        let ratings = rate_cpus(sysfs, domains)?;
        let speeds = ratings.iter().map(|rating| rating.speed);
        let wanted_speed = if *self == Self::Big {
            speeds.max()
        } else {
            speeds.min()
        };
        let Some(wanted_speed) = wanted_speed else {
            let message = "this board shows no CPU clusters, so it has no big or little";
            return Err(Error::board(message).help("name the CPUs by number"));
        };

        let tolerance = wanted_speed / SAME_SPEED_PARTS;
        let alike = ratings
            .iter()
            .filter(|rating| rating.speed.abs_diff(wanted_speed) <= tolerance);
        Ok(alike.map(|rating| rating.cpu).collect())
    }
}

/// How fast a CPU is, compared with the others of its board.
struct CpuRating {
    cpu: usize,
    speed: u64,
}

fn rate_cpus(sysfs: &Sysfs, domains: &[Domain]) -> Result<Vec<CpuRating>> {
    let clusters: Vec<&Domain> = domains
        .iter()
        .filter(|domain| domain.kind == ClockKind::Cpu)
        .collect();
    match rate_by_capacity(sysfs, &clusters) {
        Some(ratings) => Ok(ratings),
        None => rate_by_clock(&clusters),
    }
}

/// The scheduler's ratings, if every CPU has one. They are better than clocks, because a big core
/// is faster than a little one at the same clock.
fn rate_by_capacity(sysfs: &Sysfs, clusters: &[&Domain]) -> Option<Vec<CpuRating>> {
    let mut ratings = Vec::new();
    for &cpu in clusters.iter().flat_map(|cluster| &cluster.cpus) {
        let speed = cpus::capacity(sysfs, cpu)?;
        ratings.push(CpuRating { cpu, speed });
    }
    Some(ratings)
}

/// Rates each CPU by the highest step of its cluster.
fn rate_by_clock(clusters: &[&Domain]) -> Result<Vec<CpuRating>> {
    let mut ratings = Vec::new();
    for cluster in clusters {
        if !cluster.online && cluster.steps.is_empty() {
            let name = &cluster.name;
            let message = format!("cannot tell big from little while {name} is offline");
            return Err(Error::board(message).help("bring it online, or name the CPUs by number"));
        }
        let speed = cluster.highest();
        ratings.extend(cluster.cpus.iter().map(|&cpu| CpuRating { cpu, speed }));
    }
    Ok(ratings)
}

fn check_usable(chosen: &[usize]) -> Result<()> {
    let granted = affinity::granted_cpus(chosen);
    let mut missing = chosen.to_vec();
    missing.retain(|cpu| !granted.contains(cpu));
    if missing.is_empty() {
        return Ok(());
    }

    let missing = text::ranges(&missing);
    let allowed = text::ranges(&affinity::allowed_cpus());
    let message = format!("CPU {missing} is absent, offline or not allowed here");
    Err(Error::usage(message).help(format!("--cpus can take {allowed}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_lists_are_refused() {
        for text in ["", "7-4", "a", "0-99999999", "-1", "1-"] {
            assert!(text.parse::<CpuChoice>().is_err(), "{text}");
        }
    }
}
