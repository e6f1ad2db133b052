//! Cooling devices. armbench only ever reads them.

use super::domain::Domain;
use super::sysfs::{self, Sysfs};
use crate::record::ClockKind;
use crate::support::text::pattern;
use std::path::PathBuf;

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
        if let Some(name) = sysfs::read_constant(folder.join("type"))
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
    pub(super) fn state_file(&self) -> PathBuf {
        self.state_file.clone()
    }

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
