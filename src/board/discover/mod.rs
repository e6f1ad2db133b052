//! Finds the clock domains of a board that we have never seen.

mod settings;
mod table;

use super::cpus;
use super::domain::Domain;
use super::profile::{BoardProfile, DomainRule};
use super::sysfs::{self, Sysfs};
use crate::record::ClockKind;
use settings::find_settings;
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use table::{BOOST_STEPS_FILE, StepTable, add_boost_steps};

/// The board's domains, by kind and then by first CPU. The first rule that fits a clock takes it.
pub(super) fn domains(sysfs: &Sysfs, profiles: &[BoardProfile]) -> Vec<Domain> {
    let mut search = Search {
        sysfs,
        profiles,
        found: Vec::new(),
        folders: BTreeSet::new(),
        devfreq_folders: HashSet::new(),
        clusters: HashSet::new(),
        cpus_by_policy: OnceCell::new(),
    };
    for rule in profiles.iter().flat_map(|profile| &profile.domains) {
        for path in rule.folders.iter().flat_map(|glob| sysfs.glob(glob)) {
            search.look_at(rule, &path);
        }
    }

    let mut found = search.found;
    found.sort_by_key(|domain| (domain.kind, domain.cpus.first().copied()));
    found
}

/// What has been found so far. A server has a policy for each core, and two paths to each, so
/// nothing here may look at all the known domains for each new path.
struct Search<'a> {
    sysfs: &'a Sysfs,
    profiles: &'a [BoardProfile],
    found: Vec<Domain>,
    /// The folders of `found`.
    folders: BTreeSet<PathBuf>,
    /// Where the entries `devfreq` in those folders lead.
    devfreq_folders: HashSet<PathBuf>,
    /// The CPUs of each cluster in `found`.
    clusters: HashSet<Vec<usize>>,
    /// The CPUs that link to each policy's folder.
    cpus_by_policy: OnceCell<HashMap<PathBuf, Vec<usize>>>,
}

impl Search<'_> {
    /// Adds the domain at `path`, if there is one, and it was not found by another path.
    fn look_at(&mut self, rule: &DomainRule, path: &Path) {
        let Some(folder) = self.sysfs.resolve(path) else {
            return;
        };
        if self.folders.contains(&folder) {
            return;
        }
        let devfreq = self.sysfs.resolve(&folder.join("devfreq"));
        if self.is_known_device(&folder, devfreq.as_deref())
            || !identity_fits(self.sysfs, rule, &folder)
        {
            return;
        }

        let files = files_to_describe(rule, &folder);
        let described = sysfs::read_together(files, || self.describe(rule, folder));
        let Some(mut domain) = described else {
            return;
        };
        if !domain.cpus.is_empty() && !self.clusters.insert(domain.cpus.clone()) {
            return;
        }
        domain.settings = find_settings(self.sysfs, &domain, self.profiles);
        self.folders.insert(domain.folder.clone());
        self.devfreq_folders.extend(devfreq);
        self.found.push(domain);
    }

    /// Whether `folder`, whose entry `devfreq` leads to `devfreq`, controls a known clock. A
    /// vendor's folder often holds, or links to, a devfreq entry for the same clock.
    fn is_known_device(&self, folder: &Path, devfreq: Option<&Path>) -> bool {
        let is_held_by_a_known_one = folder
            .ancestors()
            .any(|outer| self.devfreq_folders.contains(outer));
        let holds_a_known_one = devfreq
            .is_some_and(|devfreq| self.folders.iter().any(|known| known.starts_with(devfreq)));
        is_held_by_a_known_one || holds_a_known_one
    }

    /// The domain in `folder`, without its settings. `None` if the folder is some other driver's.
    fn describe(&self, rule: &DomainRule, folder: PathBuf) -> Option<Domain> {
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
            mode_limit: None,
            rule: rule.clone(),
            settings: Vec::new(),
            unit: table.unit,
            table: table.hz,
            folder,
        };
        if rule.kind == ClockKind::Cpu {
            self.add_cpus(&mut domain);
            add_boost_steps(self.sysfs, &mut domain);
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

    /// Fills in a cluster's CPUs, and what follows from them: its name and whether it is online.
    fn add_cpus(&self, cluster: &mut Domain) {
        cluster.cpus = self.cpus_of_policy(&cluster.folder);
        // Old kernels have no policyN folders, only cpuN/cpufreq.
        if cluster.name == "cpufreq"
            && let Some(first) = cluster.cpus.first()
        {
            cluster.name = format!("policy{first}");
        }
        cluster.online = cpus::is_domain_online(self.sysfs, cluster);
    }

    fn cpus_of_policy(&self, folder: &Path) -> Vec<usize> {
        if let Some(text) = sysfs::read(folder.join("related_cpus"))
            && let Some(related) = cpus::parse_list(&text)
            && !related.is_empty()
        {
            return related;
        }

        // An offline policy answers every read with EBUSY, but its CPUs still link to it.
        let links = self
            .cpus_by_policy
            .get_or_init(|| cpus_by_policy(self.sysfs));
        match links.get(folder) {
            Some(linked) => linked.clone(),
            // A policy is named after its first CPU.
            None => Vec::from_iter(number_in_name(folder)),
        }
    }
}

/// The files that describing a domain usually reads.
fn files_to_describe(rule: &DomainRule, folder: &Path) -> Vec<PathBuf> {
    let mut names: Vec<&str> = Vec::new();
    names.extend(rule.steps.first().map(|table| table.file.as_str()));
    names.extend(rule.unsupported.as_ref().map(|case| case.file.as_str()));
    if rule.kind == ClockKind::Cpu {
        names.extend(["related_cpus", "affected_cpus", BOOST_STEPS_FILE]);
    }
    names.into_iter().map(|name| folder.join(name)).collect()
}

/// Whether the names of the device in `folder` match the rule's `identity`, and not its `unless`.
fn identity_fits(sysfs: &Sysfs, rule: &DomainRule, folder: &Path) -> bool {
    if rule.identity.is_none() && rule.unless.is_none() {
        return true;
    }
    let identity = read_identity(sysfs, folder);
    let required = rule.identity.as_ref();
    let forbidden = rule.unless.as_ref();
    required.is_none_or(|regex| regex.is_match(&identity))
        && !forbidden.is_some_and(|regex| regex.is_match(&identity))
}

/// Everything that a devfreq entry says about what it is, one name a line.
fn read_identity(sysfs: &Sysfs, folder: &Path) -> String {
    let mut names = vec![sysfs::file_name(folder)];
    for link in ["device", "device/driver"] {
        let link = folder.join(link);
        if link.is_symlink()
            && let Some(target) = sysfs.resolve(&link)
        {
            names.push(sysfs::file_name(&target));
        }
    }
    for file in ["name", "device/of_node/name", "device/of_node/compatible"] {
        names.extend(sysfs::read_constant(folder.join(file)));
    }
    // A device tree separates names with NULs.
    names.join("\n").replace('\0', "\n")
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

fn cpus_by_policy(sysfs: &Sysfs) -> HashMap<PathBuf, Vec<usize>> {
    let mut policies: HashMap<PathBuf, Vec<usize>> = HashMap::new();
    for link in sysfs.glob("/sys/devices/system/cpu/cpu[0-9]*/cpufreq") {
        if let Some(policy) = sysfs.resolve(&link)
            && let Some(cpu) = link.parent().and_then(number_in_name)
        {
            policies.entry(policy).or_default().push(cpu);
        }
    }
    policies
}

/// The 4 of `cpu4` or `policy4`.
fn number_in_name(path: &Path) -> Option<usize> {
    let name = sysfs::file_name(path);
    name.trim_start_matches(char::is_alphabetic).parse().ok()
}
