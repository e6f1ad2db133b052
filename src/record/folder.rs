//! The folder of one run, and the files in it.

use super::{Run, SCHEMA, SensorSample, Status, TestStatus, TestVerdict};
use crate::support::error::{At, Error, Result};
use crate::support::{files, limits};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::path::{Path, PathBuf};

pub(super) const RESULT_FILE: &str = "result.json";

/// Where one run's result, verdicts and raw output are.
#[derive(Debug, Clone)]
pub(crate) struct RunFolder {
    path: PathBuf,
}

/// A run, with the folder that holds the files which it names.
#[derive(Debug, Clone)]
pub(crate) struct StoredRun {
    pub run: Run,
    pub folder: RunFolder,
}

/// The one field that a result of any release has.
#[derive(Deserialize)]
struct SchemaField {
    schema: u32,
}

impl RunFolder {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The run's id, unless the folder has been renamed.
    pub(super) fn folder_name(&self) -> &str {
        let name = self.path().file_name().and_then(|name| name.to_str());
        name.unwrap_or_default()
    }

    pub(crate) fn result_file(&self) -> PathBuf {
        self.path().join(RESULT_FILE)
    }

    pub(crate) fn verdicts_file(&self) -> PathBuf {
        self.path().join("tests.jsonl")
    }

    pub(crate) fn sensors_file(&self) -> PathBuf {
        self.path().join("sensors.jsonl")
    }

    /// The path of a file that the result names. A name that leads out of the folder is refused,
    /// since the result may come from someone else.
    pub(crate) fn file(&self, name: &str) -> Result<PathBuf> {
        if !files::stays_inside(name) {
            return Err(Error::usage(format!(
                "{} names `{name}`, which is not in its folder",
                self.result_file().display()
            )));
        }
        Ok(self.path().join(name))
    }

    pub(super) fn has_result(&self) -> bool {
        self.result_file().exists()
    }

    pub(crate) fn save(&self, run: &Run) -> Result<()> {
        let path = self.result_file();
        files::write_json(&path, run).at("write", &path)
    }

    pub(crate) fn open(self) -> Result<StoredRun> {
        Ok(StoredRun {
            run: self.load()?,
            folder: self,
        })
    }

    /// Reads `result.json`. If it cannot be read and has a later schema than ours, the error says
    /// that a newer armbench wrote it.
    pub(crate) fn load(&self) -> Result<Run> {
        match self.read() {
            Err(_) if self.has_later_schema() => Err(written_by_newer(&self.result_file())),
            outcome => outcome,
        }
    }

    fn has_later_schema(&self) -> bool {
        let field = self.read::<SchemaField>();
        field.is_ok_and(|field| field.schema > SCHEMA)
    }

    /// The result as any type. With `serde_json::Value`, this keeps the fields of later releases.
    pub(crate) fn read<T: DeserializeOwned>(&self) -> Result<T> {
        let path = self.result_file();
        let json = limits::RESULT.read(&path)?;
        serde_json::from_str(&json).map_err(|cause| {
            let path = path.display();
            Error::usage(format!("{path} is damaged, or not a result: {cause}"))
        })
    }

    pub(crate) fn sensor_samples(&self) -> impl Iterator<Item = SensorSample> + use<> {
        read_json_lines(self.sensors_file())
    }

    /// Whether any test failed or crashed. This reads the verdicts, because a killed run's result
    /// has no counts.
    pub(crate) fn has_failures(&self) -> bool {
        let mut verdicts = read_json_lines::<TestVerdict>(self.verdicts_file());
        verdicts.any(|verdict| verdict.status >= TestStatus::Failed)
    }

    /// The verdicts of the repetition that `run`'s counts come from. If `tests.jsonl` is gone, the
    /// failures that the result lists stand in for them.
    pub(crate) fn verdicts<'a>(&self, run: &'a Run) -> impl Iterator<Item = TestVerdict> + use<'a> {
        let repetition = counted_repetition(run);
        let path = self.verdicts_file();
        let stand_ins = if path.exists() {
            &[]
        } else {
            run.failures.as_slice()
        };
        let stand_ins = stand_ins.iter().map(move |failure| TestVerdict {
            repetition,
            test: failure.test.clone(),
            id: None,
            status: failure.status,
            message: failure.message.clone(),
        });

        read_json_lines::<TestVerdict>(path)
            .filter(move |verdict| verdict.repetition == repetition)
            .chain(stand_ins)
    }
}

pub(super) fn written_by_newer(path: &Path) -> Error {
    Error::usage(format!("a newer armbench wrote {}", path.display())).help("upgrade armbench")
}

/// The number, from 1, of the repetition that the run's counts come from: the last one, or the one
/// before it if the last was interrupted.
fn counted_repetition(run: &Run) -> usize {
    let count = run.repetitions.len();
    match run.repetitions.as_slice() {
        [] | [_] => 1,
        [.., last] if last.status == Status::Interrupted => count - 1,
        _ => count,
    }
}

/// The value on each line of a file, or nothing if there is no such file. A line that does not
/// parse, such as the last line of a killed run, is left out.
fn read_json_lines<T: DeserializeOwned>(path: PathBuf) -> impl Iterator<Item = T> {
    let lines = File::open(path).into_iter().flat_map(limits::lines);
    lines
        .map_while(std::result::Result::ok)
        .filter_map(|line| serde_json::from_slice(&line).ok())
}
