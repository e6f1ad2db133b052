//! What the kernel says of single CPUs.

use super::domain::Domain;
use super::sysfs::{self, Sysfs};
use rustix::thread::CpuSet;
use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

/// The CPUs in a list such as `0,4-7` or `0 1 2`, rising.
pub(super) fn parse_list(text: &str) -> Option<Vec<usize>> {
    let mut cpus = BTreeSet::new();
    for part in text.split([',', ' ']).filter(|part| !part.is_empty()) {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let first: usize = first.parse().ok()?;
        let last: usize = last.parse().ok()?;
        if first > last || last >= CpuSet::MAX_CPU {
            return None;
        }
        cpus.extend(first..=last);
    }
    Some(cpus.into_iter().collect())
}

pub(super) fn cpu_file(sysfs: &Sysfs, cpu: usize, name: &str) -> PathBuf {
    sysfs.path(&format!("/sys/devices/system/cpu/cpu{cpu}/{name}"))
}

/// The scheduler's rating of a CPU's speed.
pub(super) fn capacity(sysfs: &Sysfs, cpu: usize) -> Option<u64> {
    let capacity = sysfs::read_number(cpu_file(sysfs, cpu, "cpu_capacity"))?;
    u64::try_from(capacity).ok()
}

/// Whether `cpu` is online. One that cannot be taken offline has no `online` file, so only a 0 in
/// that file means that it is not.
pub(super) fn is_online(sysfs: &Sysfs, cpu: usize) -> bool {
    sysfs::read_number(cpu_file(sysfs, cpu, "online")) != Some(0)
}

/// A number that changes whenever `cpu` goes offline, however briefly: the kernel then removes its
/// folder `topology`, and later makes a new one.
pub(super) fn hotplug_mark(sysfs: &Sysfs, cpu: usize) -> Option<u64> {
    let folder = cpu_file(sysfs, cpu, "topology").metadata().ok()?;
    Some(folder.ino())
}

/// The files that [`is_domain_online`] usually reads.
pub(super) fn online_files(sysfs: &Sysfs, domain: &Domain) -> Vec<PathBuf> {
    let Some(&first) = domain.cpus.first() else {
        return Vec::new();
    };
    vec![
        domain.folder.join("affected_cpus"),
        cpu_file(sysfs, first, "online"),
    ]
}

/// Whether any CPU of `domain` is online now. A domain without CPUs always is.
pub(super) fn is_domain_online(sysfs: &Sysfs, domain: &Domain) -> bool {
    if domain.cpus.is_empty() {
        return true;
    }
    // While a cluster is offline, this file is empty or cannot be read.
    let members = domain.folder.join("affected_cpus");
    let has_no_members = match sysfs::read(&members) {
        Some(cpus) => cpus.is_empty(),
        None => members.exists() && !sysfs::stuck_files().contains(&members),
    };
    !has_no_members && domain.cpus.iter().any(|cpu| is_online(sysfs, *cpu))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{seeded, text};
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(seeded::config())]

        #[test]
        fn a_list_reads_back(cpus in prop::collection::btree_set(0..40usize, 0..30)) {
            let cpus: Vec<usize> = cpus.into_iter().collect();
            prop_assert_eq!(parse_list(&text::ranges(&cpus)), Some(cpus));
        }
    }
}
