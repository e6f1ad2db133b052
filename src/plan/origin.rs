//! What a result keeps so that another machine can make it again.

use super::{Plan, Planner};
use crate::build::{self, Build};
use crate::project::instance::WorkTree;
use crate::project::manifest::{PROGRAM_DIR, Roots, SOURCE_DIR};
use crate::record::{KeptFile, Source, SourceKind};
use crate::support::{limits, text};
use serde::{Deserialize, Serialize};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// The sources, manifests and build commands of a plan.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub sources: Vec<Source>,
    pub files: Vec<KeptFile>,
    pub build_commands: Vec<String>,
    /// A plan may wait for hours, so its folders are read only when its builds are made.
    #[serde(skip)]
    unread: Vec<UnreadFolder>,
}

/// A folder of sources that is still to be looked at.
#[derive(Debug, Clone)]
struct UnreadFolder {
    kind: SourceKind,
    path: PathBuf,
    /// Given if `path` is in a checkout of armbench's.
    stands_in_for: Option<PathBuf>,
    /// For a program's: where its files are kept.
    kept_as: Option<String>,
}

impl Planner<'_> {
    /// `may_be_stale` tells that the builds need not be of the sources as they are now.
    pub(super) fn origin(&self, builds: &[Build], may_be_stale: bool) -> Origin {
        let mut files = self.program.manifests.clone();
        files.extend(self.tree.and_then(|tree| tree.library.manifest.clone()));

        let users_roots = self.settings.working_tree_roots();
        let folder = |kind, root: &str, kept_as| UnreadFolder {
            kind,
            path: self.roots[root].clone().into(),
            stands_in_for: users_roots.get(root).map(PathBuf::from),
            kept_as,
        };
        let mut unread = Vec::new();
        if self.tree.is_some_and(|tree| !tree.instance.is_prebuilt()) {
            unread.push(folder(SourceKind::Instance, SOURCE_DIR, None));
        }
        if let Some(name) = &self.program.files_of {
            let kept_as = format!("programs/{name}");
            unread.push(folder(SourceKind::Program, PROGRAM_DIR, Some(kept_as)));
        }
        if may_be_stale {
            unread.clear();
        }

        let commands = builds
            .iter()
            .flat_map(|build| command_lines(build, &self.roots));
        Origin {
            sources: Vec::new(),
            files,
            build_commands: commands.collect(),
            unread,
        }
    }
}

fn command_lines(build: &Build, roots: &Roots) -> Vec<String> {
    let commands = build.commands.iter();
    let words = commands.map(|command| command.iter().map(|word| word.text(roots)));
    words.map(text::command_line).collect()
}

impl Plan {
    /// Its origin, with its sources as they are now.
    pub(crate) fn read_origin(&self) -> Origin {
        let mut origin = self.origin.clone();
        for folder in std::mem::take(&mut origin.unread) {
            origin.add(&folder);
        }
        origin
    }
}

impl Origin {
    fn add(&mut self, folder: &UnreadFolder) {
        let tree = WorkTree::read(&folder.path, folder.stands_in_for.as_deref(), folder.kind);
        let has_remote = tree.as_ref().is_some_and(|tree| tree.source.url.is_some());
        if let Some(kept_as) = folder.kept_as.as_ref().filter(|_| !has_remote) {
            let mut files = small_program(&folder.path, kept_as).unwrap_or_default();
            files.retain(|file| self.files.iter().all(|known| known.path != file.path));
            self.files.extend(files);
        }
        if let Some(WorkTree { source, diff }) = tree {
            self.sources.push(source);
            let as_file = |diff: Vec<u8>| KeptFile::plain(folder.kind.diff_file(), &diff);
            self.files.extend(diff.map(as_file));
        }
    }
}

/// All the files of a program, or `None` if it has too many. Hidden files and links are left out,
/// since they are where secrets are, and so are large files, which are data.
fn small_program(folder: &Path, kept_as: &str) -> Option<Vec<KeptFile>> {
    let relative = |entry: &DirEntry| entry.path().strip_prefix(folder).map(Path::to_owned).ok();
    let is_wanted = |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_left_out =
            is_hidden || relative(entry).is_none_or(|path| build::is_never_source(&path));
        entry.depth() == 0 || !is_left_out
    };

    let mut files = Vec::new();
    let mut bytes = 0;
    for (seen, entry) in WalkDir::new(folder)
        .into_iter()
        .filter_entry(is_wanted)
        .enumerate()
    {
        let entry = entry.ok().filter(|_| seen <= limits::KEPT_PROGRAM_FILES)?;
        let metadata = entry.metadata().ok()?;
        if !metadata.is_file() || metadata.len() > limits::KEPT_PROGRAM_BYTES {
            continue;
        }
        bytes += metadata.len();
        if bytes > limits::KEPT_PROGRAM_BYTES {
            return None;
        }
        files.push(KeptFile {
            path: format!("{kept_as}/{}", relative(&entry)?.to_str()?),
            content: fs::read(entry.path()).ok()?.into(),
            is_executable: metadata.permissions().mode() & 0o100 != 0,
        });
    }
    Some(files)
}
