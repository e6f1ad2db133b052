//! What this machine is.

use super::sysfs::{self, Sysfs};
use crate::record::Machine;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

pub(crate) fn describe(sysfs: &Sysfs) -> Machine {
    let system = System::new_with_specifics(
        RefreshKind::nothing()
            .with_cpu(CpuRefreshKind::nothing())
            .with_memory(MemoryRefreshKind::nothing().with_ram()),
    )
    .ok();
    let cpus = system.as_ref().map(System::cpus).unwrap_or_default();
    let brands: indexmap::IndexSet<&str> = cpus
        .iter()
        .map(|cpu| cpu.brand().trim())
        .filter(|brand| !brand.is_empty())
        .collect();
    let uname = rustix::system::uname();
    let models = [
        "/sys/firmware/devicetree/base/model",
        "/sys/class/dmi/id/product_name",
    ];
    Machine {
        hostname: uname.nodename().to_string_lossy().into(),
        board: models.iter().find_map(|file| sysfs::read(sysfs.path(file))),
        arch: uname.machine().to_string_lossy().into(),
        word_size: usize::BITS,
        cpu: (!brands.is_empty()).then(|| brands.into_iter().collect::<Vec<_>>().join(", ")),
        cores: cpus.len(),
        memory_bytes: system
            .as_ref()
            .map(System::total_memory)
            .unwrap_or_default(),
        os: System::long_os_version().ok(),
        kernel: uname.release().to_string_lossy().into(),
        opencl: None,
        affinity: None,
    }
}

pub(crate) fn boot_id() -> String {
    sysfs::read("/proc/sys/kernel/random/boot_id").unwrap_or_else(|| "unknown".into())
}
