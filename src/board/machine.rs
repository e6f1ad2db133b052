//! What this machine is.

use super::phone::{Phone, Properties};
use super::sysfs::{self, Sysfs};
use crate::record::Machine;
use crate::support::files;
use indexmap::IndexSet;
use sysinfo::{Cpu, CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

/// Where a device tree names the board, and where a PC's firmware does.
const MODEL_FILES: [&str; 2] = [
    "/sys/firmware/devicetree/base/model",
    "/sys/class/dmi/id/product_name",
];

const SERIAL_FILE: &str = "/sys/firmware/devicetree/base/serial-number";
const MACHINE_ID_FILE: &str = "/etc/machine-id";

/// This machine, as a result records it. The caller adds what depends on the run: the OpenCL device
/// and the affinity.
pub(crate) fn describe(sysfs: &Sysfs) -> Machine {
    let wanted_facts = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted_facts).ok();
    let cpus = system.as_ref().map(System::cpus).unwrap_or_default();
    let uname = rustix::system::uname();
    // A phone hides its device tree.
    let properties = Phone::behind(sysfs).map(Properties::of);
    let of_phone = |fact: fn(&Properties) -> Option<String>| properties.as_ref().and_then(fact);

    Machine {
        hostname: uname.nodename().to_string_lossy().into(),
        id: id(sysfs, of_phone(Properties::serial_number)),
        board: of_phone(Properties::model).or_else(|| board_model(sysfs)),
        arch: uname.machine().to_string_lossy().into(),
        word_size: usize::BITS,
        cpu: cpu_brands(cpus),
        cores: cpus.len(),
        memory_bytes: system.as_ref().map_or(0, System::total_memory),
        os: of_phone(Properties::system).or_else(|| System::long_os_version().ok()),
        kernel: uname.release().to_string_lossy().into(),
        opencl: None,
        affinity: None,
    }
}

/// The serial number comes first, since boards that were flashed from one image share a machine id.
/// Either is hashed, because results get published.
fn id(sysfs: &Sysfs, phones_serial: Option<String>) -> Option<String> {
    let serial = phones_serial.or_else(|| sysfs::read_constant(sysfs.path(SERIAL_FILE)));
    let serial = serial.filter(|serial| serial.contains(|digit| digit != '0'));
    let secret = serial.or_else(|| sysfs::read_constant(MACHINE_ID_FILE))?;
    Some(files::short_hash(format!("armbench {secret}")))
}

pub(super) fn board_model(sysfs: &Sysfs) -> Option<String> {
    MODEL_FILES
        .iter()
        .find_map(|file| sysfs::read_constant(sysfs.path(file)))
}

/// Each kind of core once: `Cortex-A55, Cortex-A76`.
fn cpu_brands(cpus: &[Cpu]) -> Option<String> {
    let brands: IndexSet<&str> = cpus
        .iter()
        .map(|cpu| cpu.brand().trim())
        .filter(|brand| !brand.is_empty())
        .collect();
    if brands.is_empty() {
        return None;
    }
    Some(Vec::from_iter(brands).join(", "))
}

/// A word that changes with each boot.
pub(crate) fn boot_id() -> String {
    sysfs::read_constant("/proc/sys/kernel/random/boot_id").unwrap_or_else(|| "unknown".into())
}
