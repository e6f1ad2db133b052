//! Finds the clock domains of a board that we have never seen.

use super::cpus;
use super::domain::{Domain, Setting};
use super::profile::{DomainRule, Profile, SettingRule, numbers_in};
use super::sysfs::{self, Sysfs};
use crate::record::ClockKind;
use crate::support::units::frequency::Unit;
use std::fs;
use std::path::{Path, PathBuf};

pub(crate) fn domains(sysfs: &Sysfs, profiles: &[Profile]) -> Vec<Domain> {
    let mut found: Vec<Domain> = Vec::new();
    for rule in profiles.iter().flat_map(|profile| &profile.domains) {
        for path in rule.folders.iter().flat_map(|glob| sysfs.glob(glob)) {
            let Some(folder) = sysfs.resolve(&path).filter(|folder| {
                !found
                    .iter()
                    .any(|other| is_same_device(&other.folder, folder))
            }) else {
                continue;
            };
            let Some(mut domain) = describe(sysfs, rule, folder) else {
                continue;
            };
            if !domain.cpus.is_empty() && found.iter().any(|other| other.cpus == domain.cpus) {
                continue;
            }
            let shared = profiles
                .iter()
                .flat_map(|profile| &profile.settings)
                .filter(|setting| setting.kind == Some(rule.kind));
            domain.settings = settings(sysfs, &domain.folder, rule.settings.iter().chain(shared));
            found.push(domain);
        }
    }
    found.sort_by_key(|domain| (domain.kind, domain.cpus.first().copied()));
    found
}

/// A vendor's folder often holds, or links to, a devfreq entry for the same clock.
fn is_same_device(a: &Path, b: &Path) -> bool {
    let holds = |outer: &Path, inner: &Path| {
        fs::canonicalize(outer.join("devfreq")).is_ok_and(|devfreq| inner.starts_with(devfreq))
    };
    a == b || holds(a, b) || holds(b, a)
}

fn describe(sysfs: &Sysfs, rule: &DomainRule, folder: PathBuf) -> Option<Domain> {
    if rule.identity.is_some() || rule.unless.is_some() {
        let identity = identity(&folder);
        if rule
            .identity
            .as_ref()
            .is_some_and(|regex| !regex.is_match(&identity))
            || rule
                .unless
                .as_ref()
                .is_some_and(|regex| regex.is_match(&identity))
        {
            return None;
        }
    }
    let positive = |numbers: Vec<i64>| {
        numbers
            .into_iter()
            .filter_map(|number| u64::try_from(number).ok().filter(|number| *number > 0))
            .collect::<Vec<u64>>()
    };
    let listed = rule
        .steps
        .iter()
        .map(|source| positive(source.numbers(&folder)))
        .find(|steps| !steps.is_empty());
    let is_continuous = listed.is_none();
    let table = listed.unwrap_or_else(|| {
        positive(
            rule.range
                .iter()
                .flatten()
                .filter_map(|file| sysfs::read_number(folder.join(file)))
                .collect(),
        )
    });
    let unit = rule
        .unit
        .unwrap_or_else(|| Unit::of(table.iter().copied().max().unwrap_or_default()));
    let in_hz = |numbers: Vec<u64>| {
        numbers
            .into_iter()
            .map(|number| number.saturating_mul(unit as u64))
            .collect::<Vec<u64>>()
    };
    let table = in_hz(table);
    let unsupported = rule.unsupported.as_ref().filter(|case| {
        sysfs::read(folder.join(&case.file)).is_some_and(|text| case.regex.is_match(&text))
    });
    let mut domain = Domain {
        name: sysfs::file_name(&folder),
        kind: rule.kind,
        cpus: Vec::new(),
        online: true,
        steps: table.clone(),
        is_continuous,
        locked_boost_steps: Vec::new(),
        obstacle: unsupported.map(|case| case.reason.clone()),
        rule: rule.clone(),
        settings: Vec::new(),
        unit,
        table,
        folder,
    };
    if rule.kind == ClockKind::Cpu {
        let boost_steps = in_hz(positive(numbers_in(
            &domain.folder.join("scaling_boost_frequencies"),
            None,
        )));
        add_cpu_facts(sysfs, &mut domain, boost_steps);
    }
    domain.steps.sort_unstable();
    domain.steps.dedup();
    let has_files = domain.control_files().iter().all(|file| file.exists());
    if domain.steps.is_empty() && domain.online {
        // A GPU whose table cannot be read is still worth naming; a folder of some other driver is not.
        if !has_files
            || rule.fixed.is_some()
            || !rule
                .steps
                .iter()
                .any(|source| domain.folder.join(&source.file).exists())
                && rule.kind != ClockKind::Cpu
        {
            return None;
        }
        domain.obstacle = Some("its table of steps cannot be read".into());
    }
    has_files.then_some(domain)
}

/// Everything that a devfreq entry says about what it is, one fact a line.
fn identity(folder: &Path) -> String {
    let links = ["device", "device/driver"].iter().filter_map(|link| {
        fs::read_link(folder.join(link))
            .ok()
            .and(fs::canonicalize(folder.join(link)).ok())
    });
    let files = ["name", "device/of_node/name", "device/of_node/compatible"]
        .iter()
        .filter_map(|file| sysfs::read(folder.join(file)));
    let facts = [folder.to_owned()]
        .into_iter()
        .chain(links)
        .map(|path| sysfs::file_name(&path))
        .chain(files);
    facts.collect::<Vec<_>>().join("\n").replace('\0', "\n")
}

fn add_cpu_facts(sysfs: &Sysfs, domain: &mut Domain, mut boost_steps: Vec<u64>) {
    let folder = &domain.folder;
    // An offline policy answers every read with EBUSY, but its CPUs still link to it.
    let linked = || {
        sysfs
            .glob("/sys/devices/system/cpu/cpu[0-9]*/cpufreq")
            .into_iter()
            .filter(|link| sysfs.resolve(link).as_ref() == Some(folder))
    };
    let number_of = |path: &Path| {
        sysfs::file_name(path)
            .trim_start_matches(char::is_alphabetic)
            .parse::<usize>()
            .ok()
    };
    let related = sysfs::read(folder.join("related_cpus")).and_then(|text| cpus::parse_list(&text));
    let candidates = [
        related,
        Some(
            linked()
                .filter_map(|link| number_of(link.parent()?))
                .collect(),
        ),
        Some(number_of(folder).into_iter().collect()),
    ];
    domain.cpus = candidates
        .into_iter()
        .flatten()
        .find(|cpus| !cpus.is_empty())
        .unwrap_or_default();
    if let Some(first) = domain.cpus.first().filter(|_| domain.name == "cpufreq") {
        domain.name = format!("policy{first}");
    }
    domain.online = cpus::any_online(sysfs, domain);

    let switches = [
        folder.join("boost"),
        sysfs.path("/sys/devices/system/cpu/cpufreq/boost"),
    ];
    let switches: Vec<i64> = switches.iter().filter_map(sysfs::read_number).collect();
    boost_steps.sort_unstable();
    domain.steps.retain(|step| !boost_steps.contains(step));
    if !switches.is_empty() && !switches.contains(&0) {
        domain.steps.extend(boost_steps);
    } else {
        domain.locked_boost_steps = boost_steps;
    }
}

fn settings<'a>(
    sysfs: &Sysfs,
    folder: &Path,
    rules: impl Iterator<Item = &'a SettingRule>,
) -> Vec<Setting> {
    let mut found: Vec<Setting> = Vec::new();
    for rule in rules {
        let paths = rule.files.iter().flat_map(|file| {
            if file.starts_with('/') {
                sysfs.glob(file)
            } else {
                vec![folder.join(file)]
            }
        });
        for file in paths.filter_map(|path| sysfs.resolve(&path)) {
            let setting = Setting {
                file,
                value: rule.value.clone(),
                regex: rule.regex.clone(),
            };
            if setting.active().is_some() && !found.iter().any(|other| other.file == setting.file) {
                found.push(setting);
            }
        }
    }
    found
}
