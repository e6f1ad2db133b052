//! Temperatures and cooling devices. armbench only ever reads them.

use super::sysfs::{self, Sysfs};
use super::{Board, Domain};
use crate::record::ClockKind;
use crate::support::text::pattern;
use std::path::PathBuf;

#[derive(Debug, Clone)]
pub(crate) struct Zone {
    pub name: String,
    file: PathBuf,
}

#[derive(Debug, Clone)]
pub(crate) struct Cooler {
    pub name: String,
    file: PathBuf,
}

impl Zone {
    /// Drivers give placeholders such as -256 C for a block that is off.
    pub(crate) fn celsius(&self) -> Option<f64> {
        Some(sysfs::read_number(&self.file)? as f64 / 1e3)
            .filter(|celsius| (-50.0..200.0).contains(celsius))
    }
}

pub(crate) fn zones(board: &Board) -> Vec<Zone> {
    let is_ignored = |name: &str| {
        board
            .profiles
            .iter()
            .flat_map(|profile| &profile.ignored_zones)
            .any(|regex| regex.is_match(name))
    };
    let zone = |folder: PathBuf| Zone {
        name: sysfs::read(folder.join("type")).unwrap_or_else(|| sysfs::file_name(&folder)),
        file: folder.join("temp"),
    };
    board
        .sysfs
        .glob("/sys/class/thermal/thermal_zone*")
        .into_iter()
        .map(zone)
        .filter(|zone| !is_ignored(&zone.name))
        .collect()
}

pub(crate) fn hottest(zones: &[Zone]) -> Option<f64> {
    zones.iter().filter_map(Zone::celsius).reduce(f64::max)
}

/// The cooling devices that lower a clock. Fans do not.
pub(crate) fn coolers(sysfs: &Sysfs) -> Vec<Cooler> {
    let cooler = |folder: PathBuf| {
        Some(Cooler {
            name: sysfs::read(folder.join("type"))?,
            file: folder.join("cur_state"),
        })
    };
    sysfs
        .glob("/sys/class/thermal/cooling_device*")
        .into_iter()
        .filter_map(cooler)
        .filter(|cooler| cooler.name.contains("freq"))
        .collect()
}

impl Cooler {
    /// How many steps below the top it holds its clock.
    pub(crate) fn state(&self) -> u64 {
        sysfs::read_number(&self.file)
            .and_then(|state| state.try_into().ok())
            .unwrap_or_default()
    }

    /// Older kernels number their cooling devices with a counter, which could mean any domain of the kind.
    pub(super) fn may_cool(&self, domain: &Domain) -> bool {
        if let Some(cpu) = self
            .name
            .strip_prefix("cpufreq-cpu")
            .and_then(|cpu| cpu.parse().ok())
        {
            return domain.cpus.contains(&cpu);
        }
        match self.name.strip_prefix("devfreq-") {
            Some(name) if !pattern!(r"^\d+$").is_match(name) => name == domain.name,
            _ if self.name.contains("gpufreq") => domain.kind == ClockKind::Gpu,
            _ => self.name.contains("cpufreq") == (domain.kind == ClockKind::Cpu),
        }
    }
}

/// The deepest state of the cooling devices that may be this domain's.
pub(super) fn cooling_of(domain: &Domain, coolers: &[Cooler]) -> u64 {
    coolers
        .iter()
        .filter(|cooler| cooler.may_cool(domain))
        .map(Cooler::state)
        .max()
        .unwrap_or_default()
}
