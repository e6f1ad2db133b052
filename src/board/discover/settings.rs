//! The files that are set while a domain is pinned.

use crate::board::domain::{Domain, PinSetting};
use crate::board::profile::{BoardProfile, SettingRule};
use crate::board::sysfs::Sysfs;
use std::path::{Path, PathBuf};

/// The readable settings of the domain's own rule, and then those that any profile gives its kind.
/// The first rule for a file counts.
pub(super) fn find_settings(
    sysfs: &Sysfs,
    domain: &Domain,
    profiles: &[BoardProfile],
) -> Vec<PinSetting> {
    let rules_of_kind = profiles
        .iter()
        .flat_map(|profile| &profile.settings)
        .filter(|rule| rule.kind == Some(domain.kind));

    let mut found: Vec<PinSetting> = Vec::new();
    for rule in domain.rule.settings.iter().chain(rules_of_kind) {
        for file in setting_files(sysfs, rule, &domain.folder) {
            let is_new = found.iter().all(|other| other.file != file);
            let setting = PinSetting {
                file,
                value: rule.value.clone(),
                regex: rule.regex.clone(),
            };
            if is_new && setting.active_value().is_some() {
                found.push(setting);
            }
        }
    }
    found
}

fn setting_files(sysfs: &Sysfs, rule: &SettingRule, domain_folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for file in &rule.files {
        if file.starts_with('/') {
            paths.extend(sysfs.glob(file));
        } else {
            paths.push(domain_folder.join(file));
        }
    }
    paths
        .iter()
        .filter_map(|path| sysfs.resolve(path))
        .collect()
}
