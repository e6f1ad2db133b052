//! `meta/boards/NAME.toml`: where a vendor keeps its clock files, and how they behave.

use super::sysfs;
use crate::project::bundle;
use crate::record::ClockKind;
use crate::support::error::Result;
use crate::support::text::pattern;
use crate::support::units::frequency::Unit;
use crate::support::values::{Pattern, TomlFile};
use serde::Deserialize;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The only folder that a guardian with raised rights reads.
pub(crate) const SYSTEM_FOLDER: &str = "/etc/armbench/boards";
const GENERIC: &str = "linux";

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Profile {
    #[serde(default)]
    pub domains: Vec<DomainRule>,
    #[serde(default)]
    pub settings: Vec<SettingRule>,
    #[serde(default)]
    pub alarms: Vec<AlarmRule>,
    pub ignored_zones: Option<Pattern>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DomainRule {
    pub kind: ClockKind,
    /// Globs under `/sys` or `/proc`. The other paths are relative to a match.
    pub folders: Vec<String>,
    pub identity: Option<Pattern>,
    pub unless: Option<Pattern>,
    /// The first that gives numbers is the table.
    #[serde(default)]
    pub steps: Vec<Source>,
    /// The lowest and highest frequency, for a driver that has no table.
    pub range: Option<[String; 2]>,
    pub unit: Option<Unit>,
    /// Whether `limits`, `fixed` and `cap` hold positions in the table.
    #[serde(default)]
    pub indexed: bool,
    pub limits: Option<Limits>,
    pub fixed: Option<Fixed>,
    #[serde(default)]
    pub current: Vec<Source>,
    pub cap: Option<String>,
    pub governor: Option<String>,
    pub transitions: Option<Source>,
    pub time_in_state: Option<String>,
    /// The device's runtime-PM folder: a sleeping device's clock means nothing.
    pub sleep: Option<String>,
    pub unsupported: Option<Unsupported>,
    #[serde(default)]
    pub settings: Vec<SettingRule>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Source {
    pub file: String,
    pub regex: Option<Pattern>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Limits {
    pub min: String,
    pub max: String,
    /// Whether a read gives the limit in force, heat included, and not what was written.
    #[serde(default)]
    pub shows_caps: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fixed {
    pub file: String,
    pub regex: Option<Pattern>,
    /// What to write back when the file shows no value.
    pub release: Option<i64>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Unsupported {
    pub file: String,
    pub regex: Pattern,
    pub reason: String,
}

/// A file that is set while a domain is pinned.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SettingRule {
    /// Outside a domain's rule: the kind of domain that it goes with.
    pub kind: Option<ClockKind>,
    pub files: Vec<String>,
    pub value: String,
    /// Finds the active value; by default the word in brackets, or the only word.
    pub regex: Option<Pattern>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AlarmRule {
    pub files: Vec<String>,
    /// A file in the same folder that must match.
    pub beside: Option<Source>,
    /// Asked before and after each repetition when no file exists.
    #[serde(default)]
    pub command: Vec<String>,
    /// What each bit means, from bit 0.
    pub bits: Vec<String>,
    /// How far up the same bits are repeated as "has happened".
    pub sticky_shift: Option<u8>,
}

/// The whole numbers in a file, or those that `regex` picks.
pub(crate) fn numbers_in(path: &Path, regex: Option<&Pattern>) -> Vec<i64> {
    let text = sysfs::read(path).unwrap_or_default();
    match regex {
        Some(regex) => regex
            .values(&text)
            .filter_map(|value| value.parse().ok())
            .collect(),
        None if let Ok(only) = text.parse() => vec![only],
        None => pattern!(r"-?[0-9]+")
            .find_iter(&text)
            .filter_map(|value| value.as_str().parse().ok())
            .collect(),
    }
}

impl Source {
    pub(crate) fn numbers(&self, folder: &Path) -> Vec<i64> {
        numbers_in(&folder.join(&self.file), self.regex.as_ref())
    }
}

pub(crate) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut files: Vec<PathBuf> = entries
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "toml")
        })
        .collect();
    files.sort();
    files
}

/// `files`, then the built-in profiles. Of two with one name, the first counts.
pub(crate) fn load(files: &[PathBuf]) -> Result<Vec<Profile>> {
    let mut named: indexmap::IndexMap<String, TomlFile> = indexmap::IndexMap::new();
    for path in files {
        named
            .entry(
                path.file_stem()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into(),
            )
            .or_insert(TomlFile::read(path)?);
    }
    for (name, text) in bundle::between("meta/boards/", ".toml") {
        named
            .entry(name.into())
            .or_insert_with(|| TomlFile::bundled(&format!("meta/boards/{name}.toml"), text));
    }
    named.sort_by_key(|name, _| name == GENERIC);
    named.values().map(parse).collect()
}

pub(crate) fn parse(file: &TomlFile) -> Result<Profile> {
    #[derive(Deserialize)]
    struct Places {
        #[serde(default)]
        domains: Vec<toml::Spanned<serde::de::IgnoredAny>>,
    }
    let profile: Profile = file.parse()?;
    let problem = |rule: &DomainRule| match rule {
        _ if rule.limits.is_some() == rule.fixed.is_some() => {
            Some("a domain needs either `limits` or `fixed`")
        }
        _ if rule.steps.is_empty() && rule.range.is_none() => {
            Some("a domain needs `steps` or a `range`")
        }
        _ if !rule
            .folders
            .iter()
            .all(|folder| folder.starts_with("/sys/") || folder.starts_with("/proc/")) =>
        {
            Some("`folders` must lie under /sys or /proc")
        }
        _ => None,
    };
    match profile
        .domains
        .iter()
        .enumerate()
        .find_map(|(index, rule)| Some((index, problem(rule)?)))
    {
        Some((index, problem)) => {
            Err(file.error(file.parse::<Places>()?.domains[index].span(), problem))
        }
        None => Ok(profile),
    }
}

/// The path without links, if nobody but root can change or replace what is there.
pub(crate) fn owned_by_root(path: &Path) -> Option<PathBuf> {
    const STICKY: u32 = 0o1000;
    let real = fs::canonicalize(path).ok()?;
    let is_safe = |part: &Path| {
        let is_shared_parent =
            |metadata: &fs::Metadata| part != real && metadata.mode() & STICKY != 0;
        fs::symlink_metadata(part).is_ok_and(|metadata| {
            metadata.uid() == 0 && (metadata.mode() & 0o022 == 0 || is_shared_parent(&metadata))
        })
    };
    // A user's link to some other file of root's is not a profile of root's.
    let link_is_roots = path
        .ancestors()
        .all(|part| fs::symlink_metadata(part).is_ok_and(|metadata| metadata.uid() == 0));
    (link_is_roots && real.ancestors().all(is_safe)).then_some(real)
}
