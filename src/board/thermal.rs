//! Temperatures and cooling devices. armbench only ever reads them.

use super::domain::Domain;
use super::profile::BoardProfile;
use super::sysfs::{self, Sysfs};
use crate::record::ClockKind;
use crate::support::text::pattern;
use std::ops::Range;
use std::path::PathBuf;

/// Drivers give placeholders outside this, such as -256 C, for a block that is off.
const PLAUSIBLE_CELSIUS: Range<f64> = -50.0..200.0;

/// One temperature sensor.
#[derive(Debug, Clone)]
pub(crate) struct Zone {
    pub name: String,
    temperature_file: PathBuf,
}

/// The board's zones, less those that a profile says to ignore.
pub(super) fn zones(sysfs: &Sysfs, profiles: &[BoardProfile]) -> Vec<Zone> {
    let mut zones = Vec::new();
    for folder in sysfs.glob("/sys/class/thermal/thermal_zone*") {
        let name = sysfs::read(folder.join("type")).unwrap_or_else(|| sysfs::file_name(&folder));
        let is_ignored = profiles
            .iter()
            .filter_map(|profile| profile.ignored_zones.as_ref())
            .any(|regex| regex.is_match(&name));
        if !is_ignored {
            zones.push(Zone {
                name,
                temperature_file: folder.join("temp"),
            });
        }
    }
    zones
}

/// The highest temperature, in degrees Celsius.
pub(crate) fn hottest(zones: &[Zone]) -> Option<f64> {
    zones.iter().filter_map(Zone::celsius).reduce(f64::max)
}

impl Zone {
    pub(crate) fn celsius(&self) -> Option<f64> {
        let millidegrees = sysfs::read_number(&self.temperature_file)?;
        let celsius = millidegrees as f64 / 1e3;
        PLAUSIBLE_CELSIUS.contains(&celsius).then_some(celsius)
    }
}

/// One of the kernel's cooling devices that works by lowering a clock.
#[derive(Debug, Clone)]
pub(crate) struct Cooler {
    pub name: String,
    state_file: PathBuf,
}

/// The cooling devices that lower a clock. Fans do not.
pub(crate) fn coolers(sysfs: &Sysfs) -> Vec<Cooler> {
    let mut coolers = Vec::new();
    for folder in sysfs.glob("/sys/class/thermal/cooling_device*") {
        if let Some(name) = sysfs::read(folder.join("type"))
            && name.contains("freq")
        {
            coolers.push(Cooler {
                name,
                state_file: folder.join("cur_state"),
            });
        }
    }
    coolers
}

/// The deepest state of the cooling devices that may be this domain's.
pub(super) fn cooling_state(domain: &Domain, coolers: &[Cooler]) -> u64 {
    coolers
        .iter()
        .filter(|cooler| cooler.may_cool(domain))
        .map(Cooler::state)
        .max()
        .unwrap_or_default()
}

impl Cooler {
    /// How many steps below the top it holds its clock.
    pub(crate) fn state(&self) -> u64 {
        let state = sysfs::read_number(&self.state_file).unwrap_or_default();
        u64::try_from(state).unwrap_or_default()
    }

    /// Whether its name fits `domain`. A name such as `cpufreq-cpu4` or `devfreq-fb000000.gpu`
    /// means one domain. Older kernels only number their cooling devices, as in
    /// `thermal-cpufreq-0`, and such a name fits every domain of its kind.
    pub(super) fn may_cool(&self, domain: &Domain) -> bool {
        if let Some(number) = self.name.strip_prefix("cpufreq-cpu")
            && let Ok(cpu) = number.parse()
        {
            return domain.cpus.contains(&cpu);
        }
        if let Some(device) = self.name.strip_prefix("devfreq-")
            && !pattern!(r"^\d+$").is_match(device)
        {
            return device == domain.name;
        }

        if self.name.contains("gpufreq") {
            domain.kind == ClockKind::Gpu
        } else if self.name.contains("cpufreq") {
            domain.kind == ClockKind::Cpu
        } else {
            domain.kind != ClockKind::Cpu
        }
    }
}
