//! `meta/boards/NAME.toml`: where a vendor keeps its clock files, and how they behave.
//!
//! Users write these files, so the names of the fields and of the tables' types show in messages.

use super::sysfs::{self, Sysfs};
use crate::project::bundle;
use crate::record::ClockKind;
use crate::support::error::Result;
use crate::support::files;
use crate::support::units::frequency::Unit;
use crate::support::values::{Pattern, TomlFile};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::path::{Path, PathBuf};
use toml::Spanned;

/// The only folder that a guardian with raised rights reads.
pub(super) const SYSTEM_FOLDER: &str = "/etc/armbench/boards";
/// The profile of the kernel's own interfaces. It comes last, so that a vendor's rule wins.
const GENERIC_PROFILE: &str = "linux";

/// What one vendor's boards have. Every profile is tried on every board.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BoardProfile {
    #[serde(default)]
    pub(super) domains: Vec<DomainRule>,
    #[serde(default)]
    pub(super) settings: Vec<SettingRule>,
    #[serde(default)]
    pub(super) alarms: Vec<AlarmRule>,
    #[serde(default)]
    pub(super) counters: Vec<CounterRule>,
    #[serde(default)]
    pub(super) estimates: Vec<EstimateRule>,
    pub(super) power_mode: Option<PowerModeRule>,
    /// Matches the names of thermal zones that are not to be read.
    pub(super) ignored_zones: Option<Pattern>,
}

/// How to find one kind of clock domain, read it and pin it.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DomainRule {
    pub kind: ClockKind,
    /// Globs under `/sys` or `/proc`. The other paths are relative to a match.
    pub folders: Vec<String>,
    /// Must match the names of the folder's device, driver or device-tree node.
    pub identity: Option<Pattern>,
    /// Must not match those names.
    pub unless: Option<Pattern>,
    /// The first that gives numbers is the table of steps.
    #[serde(default)]
    pub steps: Vec<Source>,
    /// The files with the lowest and highest frequency, for a driver that has no table.
    pub range: Option<[String; 2]>,
    /// By default, guessed from the highest step.
    pub unit: Option<Unit>,
    /// Whether `limits`, `fixed` and `cap` hold positions in the table.
    #[serde(default)]
    pub indexed: bool,
    /// A domain is pinned through either this or `fixed`.
    pub limits: Option<Limits>,
    pub fixed: Option<Fixed>,
    /// Readings of the clock: the kernel's own view first, and the most direct last.
    #[serde(default)]
    pub current: Vec<Source>,
    /// The file with the highest frequency that heat allows.
    pub cap: Option<String>,
    pub governor: Option<String>,
    /// Counts the changes of the clock.
    pub transitions: Option<Source>,
    /// The file with the time spent at each step.
    pub time_in_state: Option<String>,
    /// The device's runtime-PM folder: a sleeping device's clock means nothing.
    pub sleep: Option<String>,
    pub unsupported: Option<Unsupported>,
    #[serde(default)]
    pub settings: Vec<SettingRule>,
}

/// A file to read, and what to pick from it.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Source {
    pub file: String,
    pub regex: Option<Pattern>,
}

/// The two files that bound a clock. A pin writes the same step to both.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Limits {
    pub min: String,
    pub max: String,
    /// Whether a read gives the limit in force, heat included, and not what was written.
    #[serde(default)]
    pub shows_caps: bool,
}

/// The one file that sets a clock outright.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Fixed {
    pub file: String,
    pub regex: Option<Pattern>,
    /// What to write back when the file shows no value.
    pub release: Option<i64>,
}

/// A case in which a domain cannot be pinned: `file` matches `regex`.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Unsupported {
    pub file: String,
    pub regex: Pattern,
    pub reason: String,
}

/// A file that is set while a domain is pinned.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SettingRule {
    /// Outside a domain's rule: the kind of domain that it goes with.
    pub kind: Option<ClockKind>,
    /// Absolute globs, or paths from the domain's folder.
    pub files: Vec<String>,
    pub value: String,
    /// Finds the active value; by default the word in brackets, or the only word.
    pub regex: Option<Pattern>,
}

/// Where firmware keeps its throttle flags, and what they mean.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AlarmRule {
    pub files: Vec<String>,
    /// A file in the same folder that must match.
    pub beside: Option<Source>,
    /// Asked before and after each repetition, in place of the file, where it answers.
    #[serde(default)]
    pub command: Vec<String>,
    /// What each bit means, from bit 0.
    pub bits: Vec<String>,
    /// How far up the same bits are repeated as "has happened".
    pub sticky_shift: Option<u8>,
}

/// Where hardware counts events that slow it down for a moment each.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CounterRule {
    /// Globs. The decimal numbers in all their files are added up.
    pub files: Vec<String>,
    /// A file in the same folder that must match.
    pub beside: Option<Source>,
    /// What is counted, in the plural.
    pub events: String,
    /// More events a second than this spoil a repetition.
    pub harmless_per_second: u32,
}

/// A driver whose direct reading of a clock is an estimate, which may be off for good.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct EstimateRule {
    pub when: Condition,
    /// The estimate is less than this much too low. By default there is no bound.
    pub error_mhz: Option<u32>,
    /// Whether a reading takes time from the program, and so is made rarely.
    #[serde(default)]
    pub costly: bool,
}

/// A board whose upper limits belong to a power mode.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PowerModeRule {
    /// The board has power modes if any of these holds.
    pub when: Vec<Condition>,
    /// Gives the present mode's number.
    pub number: Option<Source>,
    /// Its regex has two groups: a mode's number, and its name.
    pub names: Option<Condition>,
    /// Files that give the mode's limit on the memory's clock, in Hz.
    #[serde(default)]
    pub memory_limits: Vec<String>,
}

impl PowerModeRule {
    /// The rule that describes this board, if it has power modes.
    pub(super) fn of<'a>(sysfs: &Sysfs, profiles: &'a [BoardProfile]) -> Option<&'a Self> {
        let applies = |rule: &&Self| {
            let mut conditions = rule.when.iter();
            conditions.any(|condition| condition.holds(sysfs, Path::new("/")))
        };
        profiles
            .iter()
            .filter_map(|profile| profile.power_mode.as_ref())
            .find(applies)
    }

    /// The number of the mode that this board is in, if it has modes and tells it.
    pub(super) fn present_number(sysfs: &Sysfs, profiles: &[BoardProfile]) -> Option<i64> {
        let source = Self::of(sysfs, profiles)?.number.as_ref()?;
        let numbers = sysfs::read_numbers(&sysfs.path(&source.file), source.regex.as_ref());
        numbers.first().copied()
    }
}

/// A file that must match. Its path is absolute, or starts at a domain's folder.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Condition {
    pub file: String,
    pub regex: Pattern,
}

impl Condition {
    pub(super) fn holds(&self, sysfs: &Sysfs, domain_folder: &Path) -> bool {
        let file = if self.file.starts_with('/') {
            sysfs.path(&self.file)
        } else {
            domain_folder.join(&self.file)
        };
        sysfs::read(file).is_some_and(|text| self.regex.is_match(&text))
    }
}

impl Source {
    /// Whether this file lies beside `file`, and matches its regex.
    pub(super) fn matches_beside(&self, file: &Path) -> bool {
        let Some(regex) = &self.regex else {
            return false;
        };
        sysfs::read(file.with_file_name(&self.file)).is_some_and(|text| regex.is_match(&text))
    }

    /// The numbers in this file of the domain at `folder`.
    pub(super) fn numbers(&self, folder: &Path) -> Vec<i64> {
        sysfs::read_numbers(&folder.join(&self.file), self.regex.as_ref())
    }

    pub(super) fn first_number(&self, folder: &Path) -> Option<i64> {
        self.numbers(folder).first().copied()
    }
}

/// The profiles in `folder`, sorted.
pub(super) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = files::entries_in(folder)
        .map(|entry| entry.path())
        .filter(|path| path.extension() == Some("toml".as_ref()))
        .collect();
    paths.sort();
    paths
}

/// The profiles at `paths`, and then the built-in ones. Of two with one name, the first counts.
pub(super) fn load(paths: &[PathBuf]) -> Result<Vec<BoardProfile>> {
    let mut by_name: IndexMap<String, TomlFile> = IndexMap::new();
    for path in paths {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let file = TomlFile::read(path)?;
        by_name.entry(name.into()).or_insert(file);
    }
    for (name, text) in bundle::files_between("meta/boards/", ".toml") {
        by_name
            .entry(name.into())
            .or_insert_with(|| TomlFile::bundled(&format!("meta/boards/{name}.toml"), text));
    }

    // The sort is stable, so this only moves the generic profile to the end.
    by_name.sort_by_key(|name, _| name == GENERIC_PROFILE);
    by_name.values().map(parse).collect()
}

/// Where each domain's rule is in a profile's text.
#[derive(Deserialize)]
struct RuleSpans {
    #[serde(default)]
    domains: Vec<Spanned<IgnoredAny>>,
}

pub(crate) fn parse(file: &TomlFile) -> Result<BoardProfile> {
    let profile: BoardProfile = file.parse()?;
    for (index, rule) in profile.domains.iter().enumerate() {
        if let Err(problem) = rule.check() {
            // Parsed again, to learn where in the file the bad rule stands.
            let spans: RuleSpans = file.parse()?;
            return Err(file.error(spans.domains[index].span(), problem));
        }
    }
    Ok(profile)
}

impl DomainRule {
    fn check(&self) -> std::result::Result<(), &'static str> {
        if self.limits.is_some() == self.fixed.is_some() {
            return Err("a domain needs either `limits` or `fixed`");
        }
        if self.steps.is_empty() && self.range.is_none() {
            return Err("a domain needs `steps` or a `range`");
        }
        let is_kernel_path =
            |glob: &String| glob.starts_with("/sys/") || glob.starts_with("/proc/");
        if !self.folders.iter().all(is_kernel_path) {
            return Err("`folders` must lie under /sys or /proc");
        }
        Ok(())
    }
}
