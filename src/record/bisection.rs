//! A bisection, as `results/bisections/ID.json` stores it. Its samples are in its runs.

use super::dating::{self, Dating};
use super::folder::{unreadable, written_by_newer};
use super::store::find_newest;
use super::{CommitFacts, MetricName, Store};
use crate::support::error::{At, Result};
use crate::support::{files, limits, text};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The version of the layout of a bisection's record.
const SCHEMA: u32 = 1;
/// What stands before a bisection's id in the tag of its runs.
pub(crate) const TAG_PREFIX: &str = "bisect:";

/// A search for one commit, as far as it has got.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Bisection {
    pub schema: u32,
    pub id: String,
    /// RFC 3339, in UTC.
    pub started: String,
    pub name: Option<String>,
    /// A hash of all that was asked. Only a search with the same one may go on from this.
    pub question: String,
    pub good: String,
    pub bad: String,
    /// How many commits could be the first bad one.
    pub range: usize,
    /// Known once the ends have been shown to differ.
    pub sought: Option<Sought>,
    /// In the order they were made.
    pub trials: Vec<Trial>,
    /// The commits of those and of the finding, each after its parents.
    pub commits: Vec<CommitFacts>,
    pub finding: Option<Finding>,
}

/// What sets the bad end apart.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Sought {
    Change(SoughtChange),
    /// These tests fail there. With none, the run as a whole does.
    Failure(Vec<String>),
    /// An output is wrong there. This is the id of the good end's run, which has the right ones.
    WrongOutput(String),
}

/// A metric in which the ends differ.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct SoughtChange {
    pub metric: MetricName,
    /// The bad end's value over the good end's.
    pub ratio: f64,
    pub is_slowdown: bool,
    /// The smallest change that is worth a commit's name, as a fraction.
    pub threshold: f64,
}

/// Why a commit is tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Purpose {
    /// Do the ends differ?
    Ends,
    /// Is it like the nearest good commit, or like the nearest bad one?
    Step,
    /// The same against the two ends, after a confirmation has failed.
    Recheck,
    /// Does it differ from its parent?
    Confirmation,
    /// Does a part of the change lie elsewhere?
    Rest,
    /// Which kernels changed?
    Explanation,
}

/// One commit, and those that it is measured against.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Probe {
    pub purpose: Purpose,
    pub revision: String,
    pub older: String,
    /// Only for a step or a recheck.
    pub newer: Option<String>,
}

/// A probe, and what came of it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Trial {
    #[serde(flatten)]
    pub probe: Probe,
    pub outcome: Outcome,
    /// Why it was skipped.
    pub reason: Option<String>,
    /// The revision's value over the older commit's.
    pub ratio: Option<f64>,
    /// The older commit's comes first, unless the revision ran alone.
    pub runs: Vec<String>,
    /// With its builds.
    pub seconds: f64,
    pub build_seconds: f64,
}

/// What a trial says of its revision.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Outcome {
    /// It is like the older commit.
    Good,
    Bad,
    /// It does not build or run. In a confirmation, its parent does not.
    Skipped,
    /// The budget ended first, or the commits around it are too alike to choose between.
    Unclear,
}

/// The end of a search.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub ending: Ending,
    /// The commits that could be the first bad one. If one is found, that is the only one.
    pub candidates: Vec<String>,
}

/// Why a search has ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Ending {
    Found,
    EndsAlike,
    EndsUnclear,
    /// Skipped commits lie around the change.
    Hidden,
    /// The commit that both ends come from is bad.
    BadBase,
    OutsidePaths,
    /// No single commit makes enough of the change.
    Spread,
    Unconfirmed,
}

impl Outcome {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Skipped => "skipped",
            Self::Unclear => "unclear",
        }
    }
}

impl Probe {
    pub(crate) fn pair(purpose: Purpose, older: &str, revision: &str) -> Self {
        Self {
            purpose,
            revision: revision.into(),
            older: older.into(),
            newer: None,
        }
    }

    pub(crate) fn between(purpose: Purpose, [older, revision, newer]: [&str; 3]) -> Self {
        Self {
            newer: Some(newer.into()),
            ..Self::pair(purpose, older, revision)
        }
    }

    /// Oldest first.
    pub(crate) fn commits(&self) -> Vec<&str> {
        let all = [&self.older, &self.revision].into_iter().chain(&self.newer);
        all.map(String::as_str).collect()
    }
}

impl Finding {
    pub(crate) fn first_bad(&self) -> Option<&str> {
        let first = self.candidates.first();
        first
            .filter(|_| self.ending == Ending::Found)
            .map(String::as_str)
    }
}

impl Bisection {
    /// Each of its runs has this tag.
    pub(crate) fn tag(&self) -> String {
        format!("{TAG_PREFIX}{}", self.id)
    }

    pub(crate) fn is_tag(tag: &str) -> bool {
        tag.starts_with(TAG_PREFIX)
    }

    pub(crate) fn facts_of(&self, commit: &str) -> Option<&CommitFacts> {
        self.commits.iter().find(|facts| facts.revision == commit)
    }

    pub(crate) fn trials_for(&self, purpose: Purpose) -> impl DoubleEndedIterator<Item = &Trial> {
        self.trials
            .iter()
            .filter(move |trial| trial.probe.purpose == purpose)
    }

    /// The trials that placed a commit between two others.
    pub(crate) fn steps(&self) -> impl DoubleEndedIterator<Item = &Trial> {
        self.trials
            .iter()
            .filter(|trial| trial.probe.newer.is_some())
    }

    pub(crate) fn sought_change(&self) -> Option<&SoughtChange> {
        match &self.sought {
            Some(Sought::Change(change)) => Some(change),
            _ => None,
        }
    }
}

impl Store {
    fn bisections_folder(&self) -> PathBuf {
        self.folder.join("bisections")
    }

    /// A bisection that starts now, and is not stored yet.
    pub(crate) fn new_bisection(&self) -> Bisection {
        let ids = files::names_in(&self.bisections_folder(), ".json");
        let newest = dating::newest(ids.iter().map(String::as_str));
        let now = SystemTime::now();
        Bisection {
            schema: SCHEMA,
            id: Dating::of(dating::time_for_id(now, newest)).id,
            started: Dating::of(now).started,
            ..Bisection::default()
        }
    }

    pub(crate) fn save_bisection(&self, bisection: &Bisection) -> Result<()> {
        let path = self
            .bisections_folder()
            .join(format!("{}.json", bisection.id));
        fs::create_dir_all(self.bisections_folder()).at("write", &path)?;
        files::write_json(&path, bisection).at("write", &path)
    }

    /// Newest first. A damaged one is an error among them.
    pub(crate) fn bisections(&self) -> impl Iterator<Item = Result<Bisection>> + use<> {
        let folder = self.bisections_folder();
        let mut ids = files::names_in(&folder, ".json");
        ids.sort();
        ids.into_iter()
            .rev()
            .map(move |id| read(&folder.join(format!("{id}.json"))))
    }

    /// The newest with this id, tag or name. `bisect` is the newest of all.
    pub(crate) fn find_bisection(&self, wanted: &str) -> Result<Option<Bisection>> {
        let id = wanted.strip_prefix(TAG_PREFIX).unwrap_or(wanted);
        let has_id = |bisection: &Bisection| bisection.id == id;
        let is_wanted = |bisection: &Bisection| {
            wanted == "bisect" || has_id(bisection) || bisection.name.as_deref() == Some(wanted)
        };
        find_newest(self.bisections(), is_wanted, has_id)
    }
}

fn read(path: &Path) -> Result<Bisection> {
    let bisection: Bisection = serde_json::from_str(&limits::RESULT.read(path)?)
        .map_err(|cause| unreadable(path, SCHEMA, cause))?;
    if bisection.schema > SCHEMA {
        return Err(written_by_newer(path));
    }
    // The id becomes a file name when it is saved again.
    if !text::is_plain_name(&bisection.id) {
        return Err(unreadable(path, SCHEMA, "its id is wrong"));
    }
    Ok(bisection)
}
