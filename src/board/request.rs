//! What the user asked of the clocks, and which step that is for each domain.

use super::{CpuChoice, Domain, Sysfs};
use crate::record::ClockKind;
use crate::support::error::{Error, Result};
use crate::support::text;
use crate::support::units::frequency;
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// A table's 1766.4 MHz may be asked for as 1766 MHz.
const ROUNDING_HZ: u64 = 999_999;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct ClockRequest {
    /// `None` when no flag was given: then a clock that cannot be pinned is only a warning.
    pub cpu: Option<Choice>,
    pub gpu: Option<Choice>,
    pub memory: Option<Choice>,
    pub required: bool,
}

/// `max`, or `big=max,little=1GHz`. Later parts win.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Choice(Vec<(Option<String>, Level)>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Level {
    Max,
    Min,
    Keep,
    Hz(u64),
}

impl Choice {
    pub(crate) fn keep() -> Self {
        Self(vec![(None, Level::Keep)])
    }
}

impl FromStr for Choice {
    type Err = String;
    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let part = |part: &str| {
            let (cluster, level) = part
                .rsplit_once('=')
                .map_or((None, part), |(cluster, level)| {
                    (Some(cluster.trim().into()), level)
                });
            let level = match level.trim() {
                "max" => Level::Max,
                "min" => Level::Min,
                "keep" => Level::Keep,
                other => Level::Hz(frequency::parse(other)?),
            };
            Ok((cluster, level))
        };
        text.split(',')
            .map(part)
            .collect::<std::result::Result<_, _>>()
            .map(Self)
    }
}

impl std::fmt::Display for Choice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let part = |(cluster, level): &(Option<String>, Level)| {
            let level = if let Level::Hz(hz) = level {
                frequency::spell(*hz)
            } else {
                format!("{level:?}").to_lowercase()
            };
            cluster
                .as_ref()
                .map_or(level.clone(), |cluster| format!("{cluster}={level}"))
        };
        f.write_str(&self.0.iter().map(part).collect::<Vec<_>>().join(","))
    }
}

impl ClockRequest {
    pub(crate) fn flags(&self) -> impl Iterator<Item = String> {
        let kinds = ClockKind::ALL.into_iter();
        let choices =
            kinds.filter_map(|kind| Some(format!("{}={}", kind.flag(), self.choice(kind)?)));
        choices.chain(self.required.then(|| "--require-pinned".into()))
    }

    fn choice(&self, kind: ClockKind) -> Option<&Choice> {
        match kind {
            ClockKind::Cpu => self.cpu.as_ref(),
            ClockKind::Gpu => self.gpu.as_ref(),
            ClockKind::Memory => self.memory.as_ref(),
        }
    }

    pub(crate) fn is_asked_by_flag(&self, kind: ClockKind) -> bool {
        self.choice(kind)
            .is_some_and(|choice| choice.0.iter().any(|(_, level)| *level != Level::Keep))
    }

    pub(crate) fn keeps(&self, kind: ClockKind) -> bool {
        match self.choice(kind) {
            Some(choice) => {
                !self.is_asked_by_flag(kind)
                    && choice.0.iter().any(|(cluster, _)| cluster.is_none())
            }
            None => kind == ClockKind::Memory,
        }
    }

    /// For each domain, the step to pin it at; `None` keeps it.
    pub(super) fn steps(&self, sysfs: &Sysfs, domains: &[Domain]) -> Result<Vec<Option<u64>>> {
        let mut levels: Vec<Level> = domains
            .iter()
            .map(|domain| {
                if domain.kind == ClockKind::Memory {
                    Level::Keep
                } else {
                    Level::Max
                }
            })
            .collect();
        for kind in ClockKind::ALL
            .into_iter()
            .filter(|kind| domains.iter().any(|domain| domain.kind == *kind))
        {
            let mut parts = self
                .choice(kind)
                .map(|choice| choice.0.clone())
                .unwrap_or_default();
            parts.sort_by_key(|(cluster, _)| cluster.is_some());
            for (cluster, level) in parts {
                for index in select(cluster.as_deref(), kind, sysfs, domains)? {
                    if cluster.is_some() && level != Level::Keep && !domains[index].online {
                        return Err(Error::board(format!("{} is offline", domains[index].name))
                            .help("bring one of its CPUs online, or leave it out"));
                    }
                    levels[index] = level;
                }
            }
        }
        domains
            .iter()
            .zip(levels)
            .map(|(domain, level)| step(domain, level))
            .collect()
    }
}

fn select(
    cluster: Option<&str>,
    kind: ClockKind,
    sysfs: &Sysfs,
    domains: &[Domain],
) -> Result<Vec<usize>> {
    let of_kind = || {
        domains
            .iter()
            .enumerate()
            .filter(|(_, domain)| domain.kind == kind)
    };
    let Some(cluster) = cluster else {
        return Ok(of_kind().map(|(index, _)| index).collect());
    };
    let cpus = cluster
        .parse::<CpuChoice>()
        .ok()
        .filter(|_| kind == ClockKind::Cpu)
        .map(|choice| choice.cpus(sysfs, domains))
        .transpose()?;
    let is_meant = |domain: &Domain| {
        domain.name == cluster || cpus.iter().flatten().any(|cpu| domain.cpus.contains(cpu))
    };
    let selected: Vec<usize> = of_kind()
        .filter(|(_, domain)| is_meant(domain))
        .map(|(index, _)| index)
        .collect();
    if selected.is_empty() {
        let names = of_kind()
            .map(|(_, domain)| domain.name.as_str())
            .collect::<Vec<_>>()
            .join(", ");
        return Err(Error::usage(format!(
            "{} names `{cluster}`, which this board does not have",
            kind.flag()
        ))
        .help(format!("it has {names}")));
    }
    Ok(selected)
}

fn step(domain: &Domain, level: Level) -> Result<Option<u64>> {
    let wanted = match level {
        Level::Keep => return Ok(None),
        Level::Min => return Ok(Some(domain.lowest())),
        Level::Hz(wanted) if domain.online && domain.obstacle.is_none() => wanted,
        Level::Max | Level::Hz(_) => return Ok(Some(domain.highest())),
    };
    let nearest = |steps: &[u64]| {
        steps
            .iter()
            .copied()
            .min_by_key(|step| step.abs_diff(wanted))
            .filter(|step| step.abs_diff(wanted) <= ROUNDING_HZ)
    };
    let in_range = (domain.is_continuous && (domain.lowest()..=domain.highest()).contains(&wanted))
        .then_some(wanted);
    if let Some(step) = nearest(&domain.steps).or(in_range) {
        return Ok(Some(step));
    }
    let around = [
        domain.steps.iter().rfind(|step| **step < wanted),
        domain.steps.iter().find(|step| **step > wanted),
    ];
    let around: Vec<String> = around
        .into_iter()
        .flatten()
        .map(|step| frequency::show(*step))
        .collect();
    let boost = if nearest(&domain.locked_boost_steps).is_some() {
        " while boost is off"
    } else {
        ""
    };
    let each = if domain.kind == ClockKind::Cpu {
        format!(
            "; each cluster can have its own: --cpu-freq {}=F",
            text::quote(&domain.name)
        )
    } else {
        String::new()
    };
    let help = format!(
        "the nearest {} {}{each}",
        if around.len() == 1 { "is" } else { "are" },
        around.join(" and ")
    );
    Err(Error::usage(format!(
        "{} has no step at {}{boost}",
        domain.name,
        frequency::show(wanted)
    ))
    .help(help))
}
