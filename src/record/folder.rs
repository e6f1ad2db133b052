//! The folder of one run, and the files in it.

use super::{Run, SCHEMA, SensorSample, dating};
use crate::support::error::{At, Error, Result};
use crate::support::files::Flock;
use crate::support::{files, json_layout, limits};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::fmt::Display;
use std::fs::{File, TryLockError};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

pub(super) const RESULT_FILE: &str = "result.json";

/// A larger result is parsed as it is read. That is slower, but does not hold its text in memory.
const STREAMED_BYTES: u64 = 64 << 20;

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

    /// Whether there is a result, or a folder that we may not look into.
    pub(crate) fn may_have_result(&self) -> bool {
        match self.result_file().metadata() {
            Ok(_) => true,
            Err(cause) => cause.kind() == io::ErrorKind::PermissionDenied && self.has_id_as_name(),
        }
    }

    fn has_id_as_name(&self) -> bool {
        dating::time_of(self.folder_name()).is_some()
    }

    pub(crate) fn save(&self, run: &Run) -> Result<()> {
        let path = self.result_file();
        files::write_with(&path, |out| json_layout::write(out, run).at("write", &path))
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

    fn read<T: DeserializeOwned>(&self) -> Result<T> {
        let path = self.result_file();
        let parsed = if self.is_large_and_ours() {
            let file = File::open(&path).at("read", &path)?;
            serde_json::from_reader(BufReader::new(file))
        } else {
            serde_json::from_str(&limits::RESULT.read(&path)?)
        };
        parsed.map_err(|cause| {
            let path = path.display();
            Error::usage(format!("{path} is damaged, or not a result: {cause}"))
        })
    }

    /// Whatever armbench wrote, it reads. So the limit on a result's size is only for files that do
    /// not begin and end as ours do.
    fn is_large_and_ours(&self) -> bool {
        let size = self.result_file().metadata().map_or(0, |found| found.len());
        size > STREAMED_BYTES && self.is_laid_out_as_ours()
    }

    /// Copies the result as it is stored, with any fields of a later release.
    pub(crate) fn copy_result(&self, out: &mut dyn Write) -> Result<()> {
        let path = self.result_file();
        let file = File::open(&path).at("read", &path)?;
        io::copy(&mut files::decoded(file), out).at("copy", &path)?;
        Ok(())
    }

    /// Fails if another armbench is still making this run.
    pub(crate) fn check_has_ended(&self) -> Result<()> {
        let lock = File::open(self.path()).map(|folder| folder.try_flock());
        if matches!(lock, Ok(Err(TryLockError::WouldBlock))) {
            let message = format!("the run {} is still in progress", self.folder_name());
            return Err(Error::usage(message).help("wait for it to end, or stop it first"));
        }
        Ok(())
    }

    pub(crate) fn sensor_samples(&self) -> impl Iterator<Item = SensorSample> + use<> {
        read_json_lines(self.sensors_file())
    }
}

pub(super) fn written_by_newer(path: &Path) -> Error {
    Error::usage(format!("a newer armbench wrote {}", path.display())).help("upgrade armbench")
}

/// The error for a sweep's or a bisection's record. One with a later schema than `ours` is not damaged.
pub(super) fn unreadable(path: &Path, ours: u32, cause: impl Display) -> Error {
    let text = limits::RESULT.read(path).unwrap_or_default();
    if serde_json::from_str(&text).is_ok_and(|field: SchemaField| field.schema > ours) {
        return written_by_newer(path);
    }
    Error::usage(format!("{} is damaged: {cause}", path.display())).help("remove it")
}

/// The value on each line of a file, or nothing if there is no such file. A line that does not
/// parse, such as the last line of a killed run, is left out.
pub(super) fn read_json_lines<T: DeserializeOwned>(path: PathBuf) -> impl Iterator<Item = T> {
    let lines = File::open(path).into_iter().flat_map(limits::lines);
    lines
        .map_while(std::result::Result::ok)
        .filter_map(|line| serde_json::from_slice(&line).ok())
}
