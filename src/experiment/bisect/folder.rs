//! The folder in which a bisection builds, and keeps its commits ready to run.
//!
//! Every commit is built at one path, the stage, so that a build only compiles what differs from the
//! last. What it takes to run the commit is then copied to `kept/COMMIT`. While commits run, the stage
//! is parked, and its path is a link to the copy whose turn it is.

use crate::plan::StandIn;
use crate::process::lock::Lock;
use crate::process::signals;
use crate::project::home::Home;
use crate::support::error::{At, Result};
use crate::support::files;
use crate::support::text::pattern;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// In the stage and in each copy, this holds the build folders.
pub(super) const BUILDS: &str = "builds";
const INVOCATION_FILE: &str = "invocation.json";

/// The command that began a bisection, for a `--resume` that says nothing else. It is not kept with
/// the results, since those may come from someone else.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Invocation {
    pub words: Vec<String>,
    pub current_folder: PathBuf,
    pub results_folder: PathBuf,
    pub program: String,
    /// The bisection's.
    pub id: String,
    pub ends: [String; 2],
}

/// One such folder, which no other armbench uses while this lives.
pub(crate) struct BisectionFolder {
    pub path: PathBuf,
    _lock: Lock,
}

impl BisectionFolder {
    /// There is one for each `subject`, so that a new search builds on one that was given up.
    pub(super) fn for_subject(home: &Home, subject: &str) -> Result<Self> {
        Self::lock(parent_folder(home).join(files::short_hash(subject)))
    }

    /// The folder of each bisection that has not given it back, with what began that.
    pub(super) fn unfinished(home: &Home) -> Vec<(PathBuf, Invocation)> {
        let folders = files::entries_in(&parent_folder(home)).map(|entry| entry.path());
        let with_invocation =
            |folder: PathBuf| read_invocation(&folder).map(|began| (folder, began));
        folders.filter_map(with_invocation).collect()
    }

    pub(super) fn lock(path: PathBuf) -> Result<Self> {
        let lock_file = path.with_extension("lock");
        let lock = Lock::take_if_free(&lock_file, "the folder for bisections of this source")?;
        fs::create_dir_all(&path).at("create", &path)?;
        Ok(Self { path, _lock: lock })
    }

    /// Gives the folder to a bisection. Another one's copies may have been built otherwise, and go.
    pub(super) fn hand_to(&self, invocation: &Invocation) -> Result<()> {
        if read_invocation(&self.path).is_none_or(|earlier| earlier.id != invocation.id) {
            self.keep_only(&[])?;
        }
        let file = self.path.join(INVOCATION_FILE);
        files::write_json(&file, invocation).at("write", &file)
    }

    pub(super) fn stage(&self) -> PathBuf {
        self.path.join("stage")
    }

    fn parked(&self) -> PathBuf {
        self.path.join("parked")
    }

    pub(super) fn copy_of(&self, commit: &str) -> PathBuf {
        self.path.join("kept").join(commit)
    }

    pub(super) fn stand_in(&self, commit: &str) -> StandIn {
        StandIn {
            built_in: self.stage(),
            copy: self.copy_of(commit),
        }
    }

    /// Puts the stage in its place, to build there.
    pub(super) fn unpark(&self) -> Result<()> {
        let (stage, parked) = (self.stage(), self.parked());
        if stage.is_symlink() {
            fs::remove_file(&stage).at("remove", &stage)?;
        }
        if parked.exists() {
            fs::rename(&parked, &stage).at("move", &parked)?;
        }
        fs::create_dir_all(&stage).at("create", &stage)
    }

    pub(super) fn park(&self) -> Result<()> {
        self.unpark()?;
        fs::rename(self.stage(), self.parked()).at("move", self.stage())
    }

    /// Copies from the stage what it takes to run `commit`. The copy appears whole or not at all.
    pub(super) fn keep(&self, commit: &str) -> Result<()> {
        let (stage, copy) = (self.stage(), self.copy_of(commit));
        let draft = copy.with_extension("part");
        let _ = files::remove_tree(&draft);

        let below_stage = |path: &Path| path.strip_prefix(&stage).unwrap_or(path).to_owned();
        let entries = WalkDir::new(&stage).into_iter();
        for entry in entries.filter_entry(|entry| is_needed_to_run(&below_stage(entry.path()))) {
            signals::check()?;
            let entry = entry.at("read", &stage)?;
            let (from, to) = (entry.path(), draft.join(below_stage(entry.path())));
            let kind = entry.file_type();
            if kind.is_dir() {
                fs::create_dir_all(&to).at("create", &to)?;
            } else if kind.is_symlink() {
                copy_link(from, &to, &self.stand_in(commit)).at("copy", from)?;
            } else if kind.is_file() {
                fs::copy(from, &to).at("copy", from)?;
            }
        }

        // After a power cut, a copy must not pass for whole that is not on the disk.
        let folder = File::open(&draft).at("open", &draft)?;
        rustix::fs::syncfs(folder).at("write", &draft)?;
        fs::rename(&draft, &copy).at("create", &copy)
    }

    /// Deletes the copies of all other commits.
    pub(super) fn keep_only(&self, commits: &[&str]) -> Result<()> {
        for entry in files::entries_in(&self.path.join("kept")) {
            if commits.iter().all(|commit| entry.file_name() != **commit) {
                // A kill must not leave half a copy under a commit's name.
                let doomed = entry.path().with_extension("part");
                let _ = fs::rename(entry.path(), &doomed);
                files::remove_tree(&doomed).at("remove", &doomed)?;
            }
        }
        Ok(())
    }

    /// Deletes the folder, and returns how many bytes that gave back.
    pub(super) fn give_back(self) -> Result<u64> {
        let bytes = disk_usage(&self.path);
        self.keep_only(&[])?;
        files::remove_tree(&self.path).at("remove", &self.path)?;
        Ok(bytes)
    }
}

fn parent_folder(home: &Home) -> PathBuf {
    home.data.join("bisections")
}

fn read_invocation(folder: &Path) -> Option<Invocation> {
    serde_json::from_slice(&fs::read(folder.join(INVOCATION_FILE)).ok()?).ok()
}

/// In a source, `.a` and `.d` may be the user's own files.
fn is_needed_to_run(below_stage: &Path) -> bool {
    let name = below_stage
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    if below_stage.starts_with(BUILDS) {
        return !pattern!(r"\.(?:o|os|a|d)$|^CMakeFiles$").is_match(&name);
    }
    !pattern!(r"\.(?:o|os)$|^\.git$").is_match(&name)
}

/// A link that leads into the stage is made to lead into the copy.
fn copy_link(from: &Path, to: &Path, StandIn { built_in, copy }: &StandIn) -> io::Result<()> {
    let target = fs::read_link(from)?;
    match target.strip_prefix(built_in) {
        Ok(inside) => symlink(copy.join(inside), to),
        Err(_) => symlink(target, to),
    }
}

/// In bytes, as `du` counts.
pub(super) fn disk_usage(folder: &Path) -> u64 {
    const BLOCK_BYTES: u64 = 512;
    let entries = WalkDir::new(folder).into_iter().flatten();
    let blocks = entries
        .filter_map(|entry| entry.metadata().ok())
        .map(|metadata| metadata.blocks());
    blocks.sum::<u64>() * BLOCK_BYTES
}
