//! The results folder: one folder per run.

use super::{Entry, Run, SCHEMA, SensorSample};
use crate::support::error::{At, Error, Result};
use crate::support::files::{self, Scratch};
use crate::support::text;
use indexmap::IndexSet;
use serde::Deserialize;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const RESULT: &str = "result.json";
const RESERVE: usize = 256 << 10;

#[derive(Debug, Clone)]
pub(crate) struct Store {
    pub folder: PathBuf,
    /// On a target: how far its host's clock is ahead. Runs are dated by that clock.
    pub clock_error_s: Option<f64>,
}

#[derive(Debug, Clone)]
pub(crate) struct RunFolder(pub PathBuf);

#[derive(Debug, Clone)]
pub(crate) struct Stored {
    pub run: Run,
    pub folder: RunFolder,
}

#[derive(Deserialize)]
struct Version {
    schema: u32,
}

/// Nothing if there is no such file. A killed run's last line may be cut, and is left out.
pub(super) fn json_lines<T: serde::de::DeserializeOwned>(path: PathBuf) -> impl Iterator<Item = T> {
    let lines = fs::File::open(path)
        .into_iter()
        .flat_map(crate::support::limits::lines);
    lines
        .map_while(std::result::Result::ok)
        .filter_map(|line| serde_json::from_slice(&line).ok())
}

impl RunFolder {
    pub(crate) fn result_file(&self) -> PathBuf {
        self.0.join(RESULT)
    }

    pub(crate) fn verdicts_file(&self) -> PathBuf {
        self.0.join("tests.jsonl")
    }

    pub(crate) fn sensors_file(&self) -> PathBuf {
        self.0.join("sensors.jsonl")
    }

    pub(crate) fn sensor_samples(&self) -> impl Iterator<Item = SensorSample> + use<> {
        json_lines(self.sensors_file())
    }

    /// A file that the result names. A result from elsewhere must not lead out of its folder.
    pub(crate) fn file(&self, name: &str) -> Result<PathBuf> {
        let outside = || {
            Error::usage(format!(
                "{} names `{name}`, which is not in its folder",
                self.result_file().display()
            ))
        };
        crate::support::files::stays_inside(name)
            .then(|| self.0.join(name))
            .ok_or_else(outside)
    }

    pub(crate) fn save(&self, run: &Run) -> Result<()> {
        files::write_json(&self.result_file(), run).at("write", self.result_file())
    }

    pub(crate) fn open(self) -> Result<Stored> {
        Ok(Stored {
            run: self.load()?,
            folder: self,
        })
    }

    pub(crate) fn load(&self) -> Result<Run> {
        self.read().map_err(|damage| match self.read::<Version>() {
            Ok(version) if version.schema > SCHEMA => Error::usage(format!(
                "a newer armbench wrote {}",
                self.result_file().display()
            ))
            .help("upgrade armbench"),
            _ => damage,
        })
    }

    /// With `serde_json::Value`, this keeps the fields of later releases.
    pub(crate) fn read<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        let path = self.result_file();
        serde_json::from_str(&crate::support::limits::RESULT.read(&path)?).map_err(|cause| {
            Error::usage(format!(
                "{} is damaged, or not a result: {cause}",
                path.display()
            ))
        })
    }

    fn id(&self) -> &str {
        self.0
            .file_name()
            .and_then(|name| name.to_str())
            .unwrap_or_default()
    }
}

impl Store {
    pub(crate) fn at(folder: PathBuf) -> Self {
        Self {
            folder,
            clock_error_s: None,
        }
    }

    fn date(&self, run: &mut Run) {
        let (error, now) = (self.clock_error_s.unwrap_or_default(), SystemTime::now());
        let size = Duration::try_from_secs_f64(error.abs()).unwrap_or_default();
        let dated = Run::at(
            "",
            if error < 0.0 {
                now.checked_sub(size)
            } else {
                now.checked_add(size)
            }
            .unwrap_or(now),
        );
        (run.id, run.started) = (dated.id, dated.started);
    }

    pub(crate) fn check_writable(&self) -> Result<()> {
        self.reserve().map(drop)
    }

    /// Takes room on the disk until the file is dropped, so that a result can be saved after a program has filled it.
    pub(crate) fn reserve(&self) -> Result<fs::File> {
        fs::create_dir_all(&self.folder)
            .and_then(|()| tempfile::tempfile_in(&self.folder))
            .and_then(|mut file| file.write_all(&vec![0; RESERVE]).map(|()| file))
            .at("write results in", &self.folder)
            .map_err(|error| error.help("name another folder with --results-dir DIR"))
    }

    /// Stores `run` in a new folder. Its id changes if another run took that one.
    pub(crate) fn create(&self, run: &mut Run) -> Result<RunFolder> {
        if self.clock_error_s.is_some() {
            self.date(run);
        }
        loop {
            let folder = RunFolder(self.folder.join(&run.id));
            match fs::create_dir(&folder.0) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => self.date(run),
                created => {
                    created.at("create", &folder.0)?;
                    return folder
                        .save(run)
                        .map(|()| folder.clone())
                        .inspect_err(|_| drop(fs::remove_dir(&folder.0)));
                }
            }
        }
    }

    /// Returns their folders' names. If one is not in this results folder, none is removed.
    pub(crate) fn remove(&self, runs: &[RunFolder]) -> Result<Vec<String>> {
        let mut folders = IndexSet::new();
        for run in runs {
            let folder = fs::canonicalize(&run.0).at("find", &run.0)?;
            if folder.parent() != fs::canonicalize(&self.folder).ok().as_deref() {
                return Err(Error::usage(format!(
                    "{} is not in {}",
                    folder.display(),
                    self.folder.display()
                ))
                .help("name its results folder with --results-dir"));
            }
            folders.insert(folder);
        }
        let remove = |folder: &PathBuf| {
            let (name, bin) = (
                folder.file_name().unwrap_or_default(),
                Scratch::within(&self.folder),
            );
            // Moved first, so that a kill leaves no half of a run. A full disk may have no room for that.
            let moved = bin
                .iter()
                .map(|bin| bin.path().join(name))
                .find(|to| fs::rename(folder, to).is_ok());
            fs::remove_dir_all(moved.as_ref().unwrap_or(folder)).at("remove", folder)?;
            Ok(name.to_string_lossy().into())
        };
        folders.iter().map(remove).collect()
    }

    /// All that may be runs. Oldest first, since ids begin with the time.
    fn children(&self) -> Vec<RunFolder> {
        let mut names: Vec<_> = fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name())
            .collect();
        // A renamed folder counts as older than any id.
        names.sort_unstable();
        names.sort_by_key(|name| {
            name.as_encoded_bytes()
                .first()
                .is_some_and(u8::is_ascii_digit)
        });
        names
            .into_iter()
            .map(|name| RunFolder(self.folder.join(name)))
            .collect()
    }

    /// Oldest first. A damaged run is an error among them.
    pub(crate) fn entries(
        &self,
    ) -> impl DoubleEndedIterator<Item = Result<(Entry, RunFolder)>> + use<> {
        self.children()
            .into_iter()
            .filter_map(|folder| match folder.entry() {
                Err(_) if !folder.result_file().exists() => None,
                entry => Some(entry.map(|entry| (entry, folder))),
            })
    }

    pub(crate) fn open(&self, wanted: &str) -> Result<Stored> {
        self.find(wanted)?.open()
    }

    /// In this order: `latest`, an id, a name, a folder or `result.json`, the prefix of an id.
    pub(crate) fn find(&self, wanted: &str) -> Result<RunFolder> {
        let children = self.children();
        let folders = || {
            children
                .iter()
                .filter(|folder| folder.result_file().exists())
        };
        let by_name = || {
            let named = self
                .entries()
                .flatten()
                .filter(|(entry, _)| entry.name.as_deref() == Some(wanted));
            named
                .max_by(|a, b| a.0.started.cmp(&b.0.started))
                .map(|(_, folder)| folder)
        };
        let by_path = || {
            let path = Path::new(wanted);
            let folder = RunFolder(
                if path.ends_with(RESULT) {
                    path.parent()?
                } else {
                    path
                }
                .into(),
            );
            (!wanted.is_empty() && folder.result_file().is_file()).then_some(folder)
        };
        let by_id = if wanted == "latest" {
            folders().next_back()
        } else {
            children
                .iter()
                .find(|folder| folder.id() == wanted && folder.result_file().exists())
        };
        if let Some(folder) = by_id.cloned().or_else(by_name).or_else(by_path) {
            return Ok(folder);
        }
        let begun: Vec<&RunFolder> = folders()
            .filter(|folder| !wanted.is_empty() && folder.id().starts_with(wanted))
            .collect();
        match begun[..] {
            [only] => Ok(only.clone()),
            [] if folders().next().is_none() => {
                Err(Error::usage(format!("there are no runs in {}", self.folder.display()))
                    .help("make one with `armbench benchmark cpu-baseline`, or name the folder with --results-dir"))
            }
            [] => Err(Error::usage(format!("there is no run `{wanted}` in {}", self.folder.display()))
                .help("`armbench results list` shows them")),
            _ => {
                let newest: Vec<&str> = begun.iter().rev().take(5).map(|folder| folder.id()).collect();
                let error =
                    Error::usage(format!("`{wanted}` is ambiguous: it begins {}", text::count(begun.len(), "run")));
                Err(error.help(format!("give more of the id; the newest are {}", newest.join(", "))))
            }
        }
    }
}
