//! A sweep's progress, as `results/sweeps/ID.json` stores it. Its numbers are in its runs.
//!
//! While it runs, each change of a point is added to `ID.jsonl`, since rewriting the whole list after
//! each would cost the square of the points.

use super::dating::{self, Dating};
use super::folder::{read_json_lines, unreadable, written_by_newer};
use super::store::{find_newest, names_in};
use super::{Store, setting_name};
use crate::support::error::{At, Result};
use crate::support::units::Percent;
use crate::support::values::Variables;
use crate::support::{files, text};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The axis of the programs. Points have it only if there are several.
pub(crate) const PROGRAM_AXIS: &str = "program";
/// The axis of the revisions, which take turns.
pub(crate) const REVISION_AXIS: &str = setting_name::REVISION;
/// The axis of the program's commands.
pub(crate) const COMMAND_AXIS: &str = setting_name::COMMAND;
/// The axis of the instances, which take turns.
pub(crate) const INSTANCE_AXIS: &str = setting_name::INSTANCE;
/// What stands before a variable's name on its axis.
pub(crate) const ENV_AXIS_PREFIX: &str = setting_name::VARIABLE_PREFIX;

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
    /// The smallest change that counts, in place of the manifests' and of the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<Percent>,
    /// The variables that choose what work is done, and not how.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workload: Vec<String>,
    /// Empty for this machine.
    pub targets: Vec<String>,
    pub points: Vec<Point>,
}

/// One combination of a sweep's settings.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Point {
    /// By axis: `program`, `command`, `instance`, `rev`, `cpu_freq`, `gpu_freq`, `mem_freq` and `env.NAME`.
    pub settings: Variables,
    /// The id of its run.
    pub run: Option<String>,
    /// Why it has no run.
    pub error: Option<String>,
    /// The job on a target that it was last part of, until that is fetched.
    pub job: Option<String>,
}

/// A line of a sweep's list of changes.
#[derive(Serialize, Deserialize)]
struct PointChange {
    index: usize,
    point: Point,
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
            threshold: None,
            workload: Vec::new(),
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
        let mut axes = Point::axes_of(&self.points);
        axes.retain(|axis| {
            let mut values = self
                .points
                .iter()
                .filter_map(|point| point.settings.get(*axis));
            let first = values.next();
            values.any(|value| Some(value) != first)
        });
        axes
    }
}

impl Point {
    /// Every axis that any of `points` has. Those that take turns come last.
    pub(crate) fn axes_of(points: &[Self]) -> Vec<&str> {
        let axes: IndexSet<&str> = points
            .iter()
            .flat_map(|point| point.settings.keys())
            .map(String::as_str)
            .collect();
        let mut axes = Vec::from_iter(axes);
        axes.sort_by_key(|axis| Self::takes_turns_on(axis));
        axes
    }

    /// Whether points that differ only on `axis` are the sides of a comparison.
    pub(crate) fn takes_turns_on(axis: &str) -> bool {
        [INSTANCE_AXIS, REVISION_AXIS].contains(&axis)
    }
}

impl Store {
    pub(crate) fn sweeps_folder(&self) -> PathBuf {
        self.folder.join("sweeps")
    }

    /// An id for a new sweep, which sorts after those of all stored ones.
    pub(crate) fn next_sweep_id(&self) -> String {
        let ids = files::names_in(&self.sweeps_folder(), ".json");
        let newest = dating::newest(ids.iter().map(String::as_str));
        Dating::of(dating::time_for_id(SystemTime::now(), newest)).id
    }

    fn sweep_file(&self, sweep: &Sweep) -> PathBuf {
        self.sweeps_folder().join(format!("{}.json", sweep.id))
    }

    /// Writes the whole sweep, which makes its list of changes needless.
    pub(crate) fn save_sweep(&self, sweep: &Sweep) -> Result<()> {
        let path = self.sweep_file(sweep);
        fs::create_dir_all(self.sweeps_folder()).at("write", &path)?;
        files::write_json(&path, sweep).at("write", &path)?;
        // Changes that stay are applied again, which does no harm.
        let _ = fs::remove_file(changes_file(&path));
        Ok(())
    }

    /// Stores how the points with these indexes stand now. The sweep must have been saved before.
    pub(crate) fn save_points(&self, sweep: &Sweep, indexes: &[usize]) -> Result<()> {
        let path = changes_file(&self.sweep_file(sweep));
        // The line break comes first, since a full disk may have left half a line.
        let mut lines = String::new();
        for &index in indexes {
            let point = sweep.points[index].clone();
            lines += "\n";
            lines += &serde_json::to_string(&PointChange { index, point }).at("write", &path)?;
        }

        let opened = File::options().append(true).create(true).open(&path);
        let mut file = opened.at("write", &path)?;
        file.write_all(lines.as_bytes()).at("write", &path)?;
        file.sync_data().at("write", &path)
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
    pub(crate) fn find_sweep(&self, wanted: &str) -> Result<Option<Sweep>> {
        let id_or_name = wanted.strip_prefix(TAG_PREFIX).unwrap_or(wanted);
        let file = fs::canonicalize(wanted).ok();
        let has_id = |sweep: &Sweep| sweep.id == id_or_name;
        let is_wanted = |sweep: &Sweep| {
            has_id(sweep) || sweep.name == id_or_name || file.as_ref() == Some(&sweep.file)
        };
        find_newest(self.sweeps(), is_wanted, has_id)
    }
}

fn read_sweep(path: &Path) -> Result<Sweep> {
    let file = BufReader::new(File::open(path).at("read", path)?);
    let mut sweep: Sweep =
        serde_json::from_reader(file).map_err(|cause| unreadable(path, SWEEP_SCHEMA, cause))?;

    if sweep.schema > SWEEP_SCHEMA {
        return Err(written_by_newer(path));
    }
    // The id becomes a file name when the sweep is saved again.
    if sweep.schema < SWEEP_SCHEMA || !text::is_plain_name(&sweep.id) {
        return Err(unreadable(path, SWEEP_SCHEMA, "its id or version is wrong"));
    }

    for change in read_json_lines::<PointChange>(changes_file(path)) {
        if let Some(point) = sweep.points.get_mut(change.index)
            && point.settings == change.point.settings
        {
            *point = change.point;
        }
    }
    Ok(sweep)
}

fn changes_file(sweep_file: &Path) -> PathBuf {
    sweep_file.with_extension("jsonl")
}
