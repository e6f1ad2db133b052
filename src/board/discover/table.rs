//! The steps that a domain has.

use crate::board::domain::Domain;
use crate::board::profile::DomainRule;
use crate::board::sysfs::{self, Sysfs};
use crate::support::units::frequency::Unit;
use std::path::Path;

pub(super) const BOOST_STEPS_FILE: &str = "scaling_boost_frequencies";

/// The frequencies that a driver lists.
pub(super) struct StepTable {
    /// In the driver's order.
    pub hz: Vec<u64>,
    /// The unit that the driver gives them in.
    pub unit: Unit,
    /// Whether they are only the ends of a range.
    pub is_continuous: bool,
}

impl StepTable {
    pub(super) fn read(rule: &DomainRule, folder: &Path) -> Self {
        let listed = rule
            .steps
            .iter()
            .map(|source| positive(source.numbers(folder)))
            .find(|steps| !steps.is_empty());
        let is_continuous = listed.is_none();
        let numbers = listed.unwrap_or_else(|| ends_of_range(rule, folder));

        let highest = numbers.iter().copied().max().unwrap_or_default();
        let unit = rule.unit.unwrap_or(Unit::of(highest));
        Self {
            hz: in_hz(&numbers, unit),
            unit,
            is_continuous,
        }
    }
}

fn ends_of_range(rule: &DomainRule, folder: &Path) -> Vec<u64> {
    let files = rule.range.iter().flatten();
    positive(files.filter_map(|file| sysfs::read_number(folder.join(file))))
}

fn positive(numbers: impl IntoIterator<Item = i64>) -> Vec<u64> {
    numbers
        .into_iter()
        .filter(|number| *number > 0)
        .map(i64::cast_unsigned)
        .collect()
}

fn in_hz(numbers: &[u64], unit: Unit) -> Vec<u64> {
    numbers
        .iter()
        .map(|number| number.saturating_mul(unit.in_hz()))
        .collect()
}

/// Makes the boost steps ordinary steps if boost is on, and locked ones if it is not.
pub(super) fn add_boost_steps(sysfs: &Sysfs, cluster: &mut Domain) {
    let listed = sysfs::read_numbers(&cluster.folder.join(BOOST_STEPS_FILE), None);
    let mut boost_steps = in_hz(&positive(listed), cluster.unit);
    if boost_steps.is_empty() {
        return;
    }
    boost_steps.sort_unstable();

    cluster.steps.retain(|step| !boost_steps.contains(step));
    if is_boost_on(sysfs, &cluster.folder) {
        cluster.steps.extend(boost_steps);
    } else {
        cluster.locked_boost_steps = boost_steps;
    }
}

/// Whether the cluster may use its boost steps. The kernel may have a switch for this policy and
/// one for all policies: at least one must exist, and none may be off.
fn is_boost_on(sysfs: &Sysfs, policy_folder: &Path) -> bool {
    let files = [
        policy_folder.join("boost"),
        sysfs.path("/sys/devices/system/cpu/cpufreq/boost"),
    ];
    let switches: Vec<i64> = files.iter().filter_map(sysfs::read_number).collect();
    !switches.is_empty() && !switches.contains(&0)
}
