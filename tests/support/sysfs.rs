//! The parts of a stand-in sysfs. Each clock's current frequency is a link to its lower limit,
//! so that it follows a pin.

use super::{Sandbox, entries_below};
use std::collections::BTreeMap;
use std::fs;
use std::ops::RangeInclusive;

pub(crate) const CPUFREQ: &str = "sys/devices/system/cpu/cpufreq";
/// The GPU's clock on the RK3399.
pub(crate) const GPU: &str = "sys/devices/platform/ff9a0000.gpu/devfreq/ff9a0000.gpu";
/// Where armbench notes what it must restore, while its sysfs is a stand-in.
pub(crate) const JOURNAL: &str = "home/stand-in-clocks/journal.json";

/// The unit of the frequencies in a clock's files.
#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Hertz,
    Kilohertz,
    Megahertz,
}

impl Unit {
    fn value(self, megahertz: u64) -> String {
        let scale = match self {
            Self::Hertz => 1_000_000,
            Self::Kilohertz => 1_000,
            Self::Megahertz => 1,
        };
        (megahertz * scale).to_string()
    }

    fn lowest(self, megahertz: &[u64]) -> String {
        self.value(*megahertz.iter().min().unwrap())
    }

    fn highest(self, megahertz: &[u64]) -> String {
        self.value(*megahertz.iter().max().unwrap())
    }

    /// A table of steps as the kernel prints it, with a space after each.
    pub(crate) fn table(self, megahertz: &[u64]) -> String {
        let steps = megahertz.iter();
        steps.map(|step| self.value(*step) + " ").collect()
    }
}

/// The text of each file in a stand-in sysfs, by its name in the sandbox.
pub(crate) type SysfsState = BTreeMap<String, String>;

pub(crate) fn boot_id() -> String {
    let text = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap();
    text.trim().to_owned()
}

impl Sandbox {
    /// Writes files of one line each. As in the real sysfs, a reader never finds one half written.
    pub(crate) fn write_values(&self, folder: &str, values: &[(&str, &str)]) {
        for (name, value) in values {
            let file = format!("{folder}/{name}");
            let draft = format!("{file}.draft");
            self.write(&draft, format!("{value}\n"));
            self.rename(&draft, &file);
        }
    }

    pub(crate) fn add_cluster(&self, cpus: RangeInclusive<u32>, megahertz: &[u64]) {
        let folder = format!("{CPUFREQ}/policy{}", cpus.start());
        let table = Unit::Kilohertz.table(megahertz);
        let lowest = Unit::Kilohertz.lowest(megahertz);
        let highest = Unit::Kilohertz.highest(megahertz);
        let members: Vec<_> = cpus.map(|cpu| cpu.to_string()).collect();

        self.write_values(
            &folder,
            &[
                ("scaling_available_frequencies", &table),
                ("related_cpus", &members.join(" ")),
                ("scaling_governor", "ondemand"),
                ("scaling_min_freq", &lowest),
                ("scaling_max_freq", &highest),
                ("cpuinfo_min_freq", &lowest),
                ("cpuinfo_max_freq", &highest),
                ("stats/total_trans", "7"),
            ],
        );
        self.link_within(&folder, "scaling_cur_freq", "scaling_min_freq");
        for cpu in members {
            self.link(&format!("sys/devices/system/cpu/cpu{cpu}/cpufreq"), &folder);
        }
    }

    /// Adds a devfreq clock that counts in Hz and has its device's name, as most do.
    pub(crate) fn add_devfreq(&self, name: &str, megahertz: &[u64]) {
        self.add_devfreq_of(name, name, Unit::Hertz, megahertz);
    }

    pub(crate) fn add_devfreq_of(&self, device: &str, name: &str, unit: Unit, megahertz: &[u64]) {
        let device = format!("sys/devices/platform/{device}");
        let folder = format!("{device}/devfreq/{name}");

        self.write_values(
            &folder,
            &[
                ("available_frequencies", &unit.table(megahertz)),
                ("min_freq", &unit.lowest(megahertz)),
                ("max_freq", &unit.highest(megahertz)),
                ("governor", "simple_ondemand"),
            ],
        );
        self.link_within(&folder, "cur_freq", "min_freq");
        self.link(&format!("{folder}/device"), &device);
        self.link(&format!("sys/class/devfreq/{name}"), &folder);
    }

    pub(crate) fn link_within(&self, folder: &str, name: &str, target: &str) {
        self.link(&format!("{folder}/{name}"), &format!("{folder}/{target}"));
    }

    /// Sets each thermal zone's name, and its temperature in thousandths of a degree.
    pub(crate) fn set_thermal_zones(&self, zones: &[(&str, &str)]) {
        for (index, (name, temperature)) in zones.iter().enumerate() {
            self.write_values(
                &format!("sys/class/thermal/thermal_zone{index}"),
                &[("type", name), ("temp", temperature)],
            );
        }
    }

    pub(crate) fn sysfs_state(&self) -> SysfsState {
        let mut state = SysfsState::new();
        for entry in entries_below(&self.path("sys")) {
            let name = format!("sys/{entry}");
            let path = self.path(&name);
            if path.is_file() && !path.is_symlink() {
                let text = self.read(&name);
                state.insert(name, text);
            }
        }
        state
    }

    /// Copies the stand-in sysfs to `folder`. The copy's links lead into the copy.
    pub(crate) fn copy_sysfs(&self, folder: &str) {
        let original = self.path("sys");
        fs::create_dir(self.path(folder)).unwrap();
        for entry in entries_below(&original) {
            let source = original.join(&entry);
            let copy = format!("{folder}/{entry}");
            if let Ok(target) = fs::read_link(&source) {
                let target = target.strip_prefix(&original).unwrap();
                self.link(&copy, &format!("{folder}/{}", target.display()));
            } else if source.is_file() {
                self.write(&copy, fs::read(source).unwrap());
            }
        }
    }
}
