//! Finds the clock domains of a board that we have never seen.

use super::cpus;
use super::domain::{Domain, PinSetting};
use super::profile::{BoardProfile, DomainRule, SettingRule};
use super::sysfs::{self, Sysfs};
use crate::record::ClockKind;
use crate::support::units::frequency::Unit;
use std::fs;
use std::path::{Path, PathBuf};

/// The board's domains, by kind and then by first CPU. The first rule that fits a clock takes it.
pub(super) fn domains(sysfs: &Sysfs, profiles: &[BoardProfile]) -> Vec<Domain> {
    let mut found = Vec::new();
    for rule in profiles.iter().flat_map(|profile| &profile.domains) {
        for path in rule.folders.iter().flat_map(|glob| sysfs.glob(glob)) {
            if let Some(mut domain) = new_domain(sysfs, rule, &path, &found) {
                domain.settings = find_settings(sysfs, &domain, profiles);
                found.push(domain);
            }
        }
    }
    found.sort_by_key(|domain| (domain.kind, domain.cpus.first().copied()));
    found
}

/// The domain at `path`, if there is one, and it is not one of those `found` by another path.
fn new_domain(sysfs: &Sysfs, rule: &DomainRule, path: &Path, found: &[Domain]) -> Option<Domain> {
    let folder = sysfs.resolve(path)?;
    let is_known_device = found
        .iter()
        .any(|other| is_same_device(&other.folder, &folder));
    if is_known_device || !identity_fits(rule, &folder) {
        return None;
    }

    let domain = describe(sysfs, rule, folder)?;
    let is_known_cluster =
        !domain.cpus.is_empty() && found.iter().any(|other| other.cpus == domain.cpus);
    (!is_known_cluster).then_some(domain)
}

/// Whether two folders control one clock. A vendor's folder often holds, or links to, a devfreq
/// entry for the same clock.
fn is_same_device(a: &Path, b: &Path) -> bool {
    let holds = |outer: &Path, inner: &Path| {
        fs::canonicalize(outer.join("devfreq")).is_ok_and(|devfreq| inner.starts_with(devfreq))
    };
    a == b || holds(a, b) || holds(b, a)
}

/// Whether the names of the device in `folder` match the rule's `identity`, and not its `unless`.
fn identity_fits(rule: &DomainRule, folder: &Path) -> bool {
    if rule.identity.is_none() && rule.unless.is_none() {
        return true;
    }
    let identity = read_identity(folder);
    let required = rule.identity.as_ref();
    let forbidden = rule.unless.as_ref();
    required.is_none_or(|regex| regex.is_match(&identity))
        && !forbidden.is_some_and(|regex| regex.is_match(&identity))
}

/// Everything that a devfreq entry says about what it is, one name a line.
fn read_identity(folder: &Path) -> String {
    let mut names = vec![sysfs::file_name(folder)];
    for link in ["device", "device/driver"] {
        let link = folder.join(link);
        if link.is_symlink()
            && let Ok(target) = fs::canonicalize(link)
        {
            names.push(sysfs::file_name(&target));
        }
    }
    for file in ["name", "device/of_node/name", "device/of_node/compatible"] {
        names.extend(sysfs::read(folder.join(file)));
    }
    // A device tree separates names with NULs.
    names.join("\n").replace('\0', "\n")
}

/// The domain in `folder`, without its settings. `None` if the folder is some other driver's.
fn describe(sysfs: &Sysfs, rule: &DomainRule, folder: PathBuf) -> Option<Domain> {
    let table = StepTable::read(rule, &folder);
    let mut domain = Domain {
        name: sysfs::file_name(&folder),
        kind: rule.kind,
        cpus: Vec::new(),
        online: true,
        steps: table.hz.clone(),
        is_continuous: table.is_continuous,
        locked_boost_steps: Vec::new(),
        obstacle: unsupported_reason(rule, &folder),
        rule: rule.clone(),
        settings: Vec::new(),
        unit: table.unit,
        table: table.hz,
        folder,
    };
    if rule.kind == ClockKind::Cpu {
        add_cpus(sysfs, &mut domain);
        add_boost_steps(sysfs, &mut domain);
    }
    domain.steps.sort_unstable();
    domain.steps.dedup();

    if !domain.control_files().iter().all(|file| file.exists()) {
        return None;
    }
    if domain.steps.is_empty() && domain.online {
        if !is_worth_naming_without_steps(&domain) {
            return None;
        }
        domain.obstacle = Some("its table of steps cannot be read".into());
    }
    Some(domain)
}

/// Whether a domain that shows no steps is still a real clock, to be listed as one that cannot be
/// pinned. A CPU cluster is, and so is a device whose table exists but cannot be read. Any other
/// folder, and any that a `fixed` rule found, is taken for another driver's.
fn is_worth_naming_without_steps(domain: &Domain) -> bool {
    if domain.rule.fixed.is_some() {
        return false;
    }
    let mut tables = domain.rule.steps.iter();
    domain.kind == ClockKind::Cpu || tables.any(|table| domain.folder.join(&table.file).exists())
}

/// Why the domain in `folder` cannot be pinned, if the rule's `unsupported` case applies to it.
fn unsupported_reason(rule: &DomainRule, folder: &Path) -> Option<String> {
    let case = rule.unsupported.as_ref()?;
    let text = sysfs::read(folder.join(&case.file))?;
    case.regex.is_match(&text).then(|| case.reason.clone())
}

/// The frequencies that a driver lists.
struct StepTable {
    /// In the driver's order.
    hz: Vec<u64>,
    /// The unit that the driver gives them in.
    unit: Unit,
    /// Whether they are only the ends of a range.
    is_continuous: bool,
}

impl StepTable {
    fn read(rule: &DomainRule, folder: &Path) -> Self {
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

/// Fills in a cluster's CPUs, and what follows from them: its name and whether it is online.
fn add_cpus(sysfs: &Sysfs, cluster: &mut Domain) {
    cluster.cpus = cpus_of_policy(sysfs, &cluster.folder);
    // Old kernels have no policyN folders, only cpuN/cpufreq.
    if cluster.name == "cpufreq"
        && let Some(first) = cluster.cpus.first()
    {
        cluster.name = format!("policy{first}");
    }
    cluster.online = cpus::is_domain_online(sysfs, cluster);
}

fn cpus_of_policy(sysfs: &Sysfs, folder: &Path) -> Vec<usize> {
    if let Some(text) = sysfs::read(folder.join("related_cpus"))
        && let Some(related) = cpus::parse_list(&text)
        && !related.is_empty()
    {
        return related;
    }

    // An offline policy answers every read with EBUSY, but its CPUs still link to it.
    let linked: Vec<usize> = sysfs
        .glob("/sys/devices/system/cpu/cpu[0-9]*/cpufreq")
        .iter()
        .filter(|link| sysfs.resolve(link).as_deref() == Some(folder))
        .filter_map(|link| number_in_name(link.parent()?))
        .collect();
    if !linked.is_empty() {
        return linked;
    }

    // A policy is named after its first CPU.
    Vec::from_iter(number_in_name(folder))
}

/// The 4 of `cpu4` or `policy4`.
fn number_in_name(path: &Path) -> Option<usize> {
    let name = sysfs::file_name(path);
    name.trim_start_matches(char::is_alphabetic).parse().ok()
}

/// Makes the boost steps ordinary steps if boost is on, and locked ones if it is not.
fn add_boost_steps(sysfs: &Sysfs, cluster: &mut Domain) {
    let listed = sysfs::read_numbers(&cluster.folder.join("scaling_boost_frequencies"), None);
    let mut boost_steps = in_hz(&positive(listed), cluster.unit);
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

/// The readable settings of the domain's own rule, and then those that any profile gives its kind.
/// The first rule for a file counts.
fn find_settings(sysfs: &Sysfs, domain: &Domain, profiles: &[BoardProfile]) -> Vec<PinSetting> {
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
