//! A sweep's progress, as `results/sweeps/ID.json` stores it. Its numbers are in its runs.

use super::Store;
use crate::support::error::{At, Error, Result};
use crate::support::files;
use crate::support::values::Variables;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};

/// What stands before a variable's name on its axis.
pub(crate) const ENV: &str = "env.";

const SCHEMA: u32 = 1;
const TAG: &str = "sweep:";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Sweep {
    pub schema: u32,
    pub id: String,
    pub name: String,
    pub started: String,
    pub file: PathBuf,
    /// What all points share, and a resumed sweep must keep.
    pub common: Variables,
    /// The metric that ranks the points; else each one's first primary metric.
    pub metric: Option<String>,
    /// Empty for this machine.
    pub targets: Vec<String>,
    pub points: Vec<Point>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Point {
    /// By axis: `command`, `instance`, `cpu_freq`, `gpu_freq`, `mem_freq` and `env.NAME`.
    pub settings: Variables,
    pub run: Option<String>,
    /// Why it has no run.
    pub error: Option<String>,
    /// The job on a target that it was last part of, until that is fetched.
    pub job: Option<String>,
}

impl Sweep {
    pub(crate) fn new(
        name: String,
        file: PathBuf,
        common: Variables,
        metric: Option<String>,
        points: Vec<Point>,
    ) -> Self {
        let super::Run { id, started, .. } = super::Run::new("");
        Self {
            schema: SCHEMA,
            id,
            name,
            started,
            file,
            common,
            metric,
            targets: Vec::new(),
            points,
        }
    }

    /// Each of its runs has this tag.
    pub(crate) fn tag(&self) -> String {
        format!("{TAG}{}", self.id)
    }

    /// The axes on which points differ.
    pub(crate) fn axes(&self) -> Vec<&str> {
        let Some(first) = self.points.first() else {
            return Vec::new();
        };
        let varies = |axis: &&String| {
            self.points
                .iter()
                .any(|point| point.settings.get(*axis) != first.settings.get(*axis))
        };
        first
            .settings
            .keys()
            .filter(varies)
            .map(String::as_str)
            .collect()
    }
}

impl Store {
    pub(crate) fn sweeps_folder(&self) -> PathBuf {
        self.folder.join("sweeps")
    }

    pub(crate) fn save_sweep(&self, sweep: &Sweep) -> Result<()> {
        let path = self.sweeps_folder().join(format!("{}.json", sweep.id));
        fs::create_dir_all(self.sweeps_folder())
            .and_then(|()| files::write_json(&path, sweep))
            .at("write", &path)
    }

    /// Newest first. A damaged one is an error among them.
    pub(crate) fn sweeps(&self) -> impl Iterator<Item = Result<Sweep>> + use<> {
        let paths = fs::read_dir(self.sweeps_folder())
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let mut paths: Vec<PathBuf> = paths
            .filter(|path| path.extension().is_some_and(|end| end == "json"))
            .collect();
        paths.sort();
        paths.into_iter().rev().map(|path| read(&path))
    }

    /// The newest with this id, tag, name or file.
    pub(crate) fn find_sweep(&self, wanted: &str) -> Option<Sweep> {
        let (wanted, file) = (
            wanted.strip_prefix(TAG).unwrap_or(wanted),
            fs::canonicalize(wanted).ok(),
        );
        self.sweeps().flatten().find(|sweep| {
            sweep.id == wanted || sweep.name == wanted || Some(&sweep.file) == file.as_ref()
        })
    }
}

fn read(path: &Path) -> Result<Sweep> {
    let damaged = |cause: String| {
        Error::usage(format!("{} is damaged: {cause}", path.display())).help("remove it")
    };
    let sweep: Sweep = serde_json::from_reader(std::io::BufReader::new(
        fs::File::open(path).at("read", path)?,
    ))
    .map_err(|cause| damaged(cause.to_string()))?;
    match sweep.schema {
        SCHEMA if crate::support::text::is_plain_name(&sweep.id) => Ok(sweep),
        ..=SCHEMA => Err(damaged("its id or version is wrong".into())),
        _ => Err(
            Error::usage(format!("a newer armbench wrote {}", path.display()))
                .help("upgrade armbench"),
        ),
    }
}
