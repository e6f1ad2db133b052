//! Which step a request means for each domain.

use super::cpu_choice::CpuChoice;
use super::domain::Domain;
use super::request::{ChoicePart, ClockLevel, ClockRequest};
use super::sysfs::Sysfs;
use crate::record::ClockKind;
use crate::support::error::{Error, Result};
use crate::support::text;
use crate::support::units::frequency;

/// A table's 1766.4 MHz may be asked for as 1766 MHz.
const ROUNDING_HZ: u64 = 999_999;

/// For each domain, the step to pin it at; `None` keeps it.
pub(super) fn choose(
    request: &ClockRequest,
    sysfs: &Sysfs,
    domains: &[Domain],
) -> Result<Vec<Option<u64>>> {
    let mut levels: Vec<ClockLevel> = domains
        .iter()
        .map(|domain| ClockLevel::default_for(domain.kind))
        .collect();

    for kind in ClockKind::ALL {
        // A flag for a kind of clock that the board lacks is no mistake in the flag. The clock plan
        // reports it, as a clock that cannot be pinned.
        let has_kind = domains.iter().any(|domain| domain.kind == kind);
        if has_kind && let Some(choice) = request.choice(kind) {
            for part in choice.parts_weakest_first() {
                for index in select(part, kind, sysfs, domains)? {
                    levels[index] = part.level;
                }
            }
        }
    }

    domains
        .iter()
        .zip(levels)
        .map(|(domain, level)| step_for(domain, level))
        .collect()
}

/// The indexes of the domains that `part` of the flag for `kind` applies to.
fn select(
    part: &ChoicePart,
    kind: ClockKind,
    sysfs: &Sysfs,
    domains: &[Domain],
) -> Result<Vec<usize>> {
    let mut selected: Vec<usize> = (0..domains.len())
        .filter(|&index| domains[index].kind == kind)
        .collect();
    let Some(selector) = &part.selector else {
        return Ok(selected);
    };

    let cpus = match selector.parse::<CpuChoice>() {
        Ok(choice) if kind == ClockKind::Cpu => choice.cpus(sysfs, domains)?,
        _ => Vec::new(),
    };
    let is_named = |domain: &Domain| {
        domain.name == *selector || domain.cpus.iter().any(|cpu| cpus.contains(cpu))
    };
    selected.retain(|&index| is_named(&domains[index]));
    if selected.is_empty() {
        return Err(no_such_domain(selector, kind, domains));
    }

    if part.level != ClockLevel::Keep {
        for &index in &selected {
            check_online(&domains[index])?;
        }
    }
    Ok(selected)
}

fn no_such_domain(selector: &str, kind: ClockKind, domains: &[Domain]) -> Error {
    let names: Vec<&str> = domains
        .iter()
        .filter(|domain| domain.kind == kind)
        .map(|domain| domain.name.as_str())
        .collect();
    let flag = kind.flag();
    let message = format!("{flag} names `{selector}`, which this board does not have");
    Error::usage(message).help(format!("it has {}", names.join(", ")))
}

fn check_online(domain: &Domain) -> Result<()> {
    if domain.online {
        return Ok(());
    }
    Err(Error::board(format!("{} is offline", domain.name))
        .help("bring one of its CPUs online, or leave it out"))
}

fn step_for(domain: &Domain, level: ClockLevel) -> Result<Option<u64>> {
    let can_be_pinned = domain.online && domain.obstacle.is_none();
    let step = match level {
        ClockLevel::Keep => return Ok(None),
        ClockLevel::Min => domain.lowest(),
        ClockLevel::Hz(wanted) if can_be_pinned => step_at(domain, wanted)?,
        ClockLevel::Max => domain.highest_in_mode(),
        // For a domain that cannot be pinned any step will do, as none is written.
        ClockLevel::Uncapped | ClockLevel::Hz(_) => domain.highest(),
    };
    Ok(Some(step))
}

fn step_at(domain: &Domain, wanted: u64) -> Result<u64> {
    match rounded_step(&domain.steps, wanted) {
        Some(step) => Ok(step),
        None if domain.can_run_at(wanted) => Ok(wanted),
        None => Err(no_such_step(domain, wanted)),
    }
}

/// The step nearest to `wanted`, if they differ by less than 1 MHz.
fn rounded_step(steps: &[u64], wanted: u64) -> Option<u64> {
    let nearest = *steps.iter().min_by_key(|step| step.abs_diff(wanted))?;
    (nearest.abs_diff(wanted) <= ROUNDING_HZ).then_some(nearest)
}

fn no_such_step(domain: &Domain, wanted: u64) -> Error {
    let name = &domain.name;
    let mut message = format!("{name} has no step at {}", frequency::show(wanted));
    if rounded_step(&domain.locked_boost_steps, wanted).is_some() {
        message += " while boost is off";
    }

    let below = domain.steps.iter().copied().rfind(|step| *step < wanted);
    let above = domain.steps.iter().copied().find(|step| *step > wanted);
    let neighbours: Vec<String> = below
        .into_iter()
        .chain(above)
        .map(frequency::show)
        .collect();
    let verb = if neighbours.len() == 1 { "is" } else { "are" };
    let mut help = format!("the nearest {verb} {}", neighbours.join(" and "));
    if domain.kind == ClockKind::Cpu {
        let name = text::quote(name);
        help += &format!("; each cluster can have its own: --cpu-freq {name}=F");
    }
    Error::usage(message).help(help)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_may_be_asked_for_in_whole_megahertz() {
        let steps = [600_000_000, 1_766_400_000];
        assert_eq!(rounded_step(&steps, 1_766_000_000), Some(1_766_400_000));
        assert_eq!(rounded_step(&steps, 601_000_000), None);
    }
}
