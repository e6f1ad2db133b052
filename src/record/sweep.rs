//! A sweep's progress, as `results/sweeps/ID.json` stores it. Its numbers are in its runs.

use super::Store;
use super::folder::written_by_newer;
use super::run::Dating;
use super::store::names_in;
use crate::support::error::{At, Error, Result};
use crate::support::values::Variables;
use crate::support::{files, text};
use serde::{Deserialize, Serialize};
use std::fmt::Display;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The axis of the program's commands.
pub(crate) const COMMAND_AXIS: &str = "command";
/// The axis of the instances, which take turns.
pub(crate) const INSTANCE_AXIS: &str = "instance";
/// What stands before a variable's name on its axis.
pub(crate) const ENV_AXIS_PREFIX: &str = "env.";

/// The version of the layout of a sweep's record.
const SWEEP_SCHEMA: u32 = 1;
/// What stands before a sweep's id in the tag of its runs.
const TAG_PREFIX: &str = "sweep:";

/// The points of a sweep, and how far each has got.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Sweep {
    pub schema: u32,
    pub id: String,
    pub name: String,
    /// RFC 3339, in UTC.
    pub started: String,
    /// The file in which the user described it.
    pub file: PathBuf,
    /// What all points share, and a resumed sweep must keep.
    pub common: Variables,
    /// The metric that ranks the points; else each one's first primary metric.
    pub metric: Option<String>,
    /// Empty for this machine.
    pub targets: Vec<String>,
    pub points: Vec<Point>,
}

/// One combination of a sweep's settings.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Point {
    /// By axis: `command`, `instance`, `cpu_freq`, `gpu_freq`, `mem_freq` and `env.NAME`.
    pub settings: Variables,
    /// The id of its run.
    pub run: Option<String>,
    /// Why it has no run.
    pub error: Option<String>,
    /// The job on a target that it was last part of, until that is fetched.
    pub job: Option<String>,
}

impl Sweep {
    /// A sweep that starts now, on this machine.
    pub(crate) fn new(
        name: String,
        file: PathBuf,
        common: Variables,
        metric: Option<String>,
        points: Vec<Point>,
    ) -> Self {
        let Dating { id, started } = Dating::of(SystemTime::now());
        Self {
            schema: SWEEP_SCHEMA,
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
        format!("{TAG_PREFIX}{}", self.id)
    }

    /// The axes on which points differ.
    pub(crate) fn axes(&self) -> Vec<&str> {
        let Some(first) = self.points.first() else {
            return Vec::new();
        };

        let mut axes = Vec::new();
        for (axis, first_value) in &first.settings {
            let differs = |point: &Point| point.settings.get(axis) != Some(first_value);
            if self.points.iter().any(differs) {
                axes.push(axis.as_str());
            }
        }
        axes
    }
}

impl Store {
    pub(crate) fn sweeps_folder(&self) -> PathBuf {
        self.folder.join("sweeps")
    }

    pub(crate) fn save_sweep(&self, sweep: &Sweep) -> Result<()> {
        let folder = self.sweeps_folder();
        let path = folder.join(format!("{}.json", sweep.id));
        fs::create_dir_all(folder).at("write", &path)?;
        files::write_json(&path, sweep).at("write", &path)
    }

    /// All stored sweeps, newest first. A damaged one is an error among them.
    pub(crate) fn sweeps(&self) -> impl Iterator<Item = Result<Sweep>> + use<> {
        let folder = self.sweeps_folder();
        let mut paths: Vec<PathBuf> = names_in(&folder)
            .iter()
            .map(|name| folder.join(name))
            .filter(|path| path.extension() == Some("json".as_ref()))
            .collect();
        paths.sort();
        paths.into_iter().rev().map(|path| read_sweep(&path))
    }

    /// The newest with this id, tag, name or file.
    pub(crate) fn find_sweep(&self, wanted: &str) -> Option<Sweep> {
        let id_or_name = wanted.strip_prefix(TAG_PREFIX).unwrap_or(wanted);
        let file = fs::canonicalize(wanted).ok();
        self.sweeps().flatten().find(|sweep| {
            sweep.id == id_or_name || sweep.name == id_or_name || file.as_ref() == Some(&sweep.file)
        })
    }
}

fn read_sweep(path: &Path) -> Result<Sweep> {
    let file = BufReader::new(File::open(path).at("read", path)?);
    let sweep: Sweep = serde_json::from_reader(file).map_err(|cause| damaged(path, cause))?;

    if sweep.schema > SWEEP_SCHEMA {
        return Err(written_by_newer(path));
    }
    // The id becomes a file name when the sweep is saved again.
    if sweep.schema < SWEEP_SCHEMA || !text::is_plain_name(&sweep.id) {
        return Err(damaged(path, "its id or version is wrong"));
    }
    Ok(sweep)
}

fn damaged(path: &Path, cause: impl Display) -> Error {
    Error::usage(format!("{} is damaged: {cause}", path.display())).help("remove it")
}
