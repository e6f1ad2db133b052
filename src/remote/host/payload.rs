//! The files that go with a job, and where each of them lands on the target.

use super::Remote;
use super::ticket::OutputCopies;
use crate::remote::protocol::{Content, EXECUTABLE_MARK, Placement};
use crate::support::error::{At, Error, Result};
use crate::support::files::{self, HashCache};
use crate::support::limits::FILES_SENT;
use indexmap::IndexMap;
use std::collections::{HashMap, HashSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};
use walkdir::WalkDir;

/// The files for one job, as they are gathered.
pub(crate) struct JobPayload<'a> {
    pub(super) remote: &'a Remote,
    pub(super) job_id: String,
    /// One entry for each plan.
    pub(super) output_copies: Vec<OutputCopies>,
    pub(super) hashes: HashCache,
    contents: IndexMap<Destination, Content>,
    /// For each blob, a file on this machine that has its content.
    blob_sources: HashMap<String, PathBuf>,
    /// The folders on this machine that have a counterpart on the target.
    folders: IndexMap<PathBuf, Destination>,
}

/// How long the target keeps a folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Retention {
    ThisJob,
    /// For sources and builds, so that the next build there has less to do.
    BetweenJobs,
}

/// A path on the target.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Destination {
    /// Relative to the agent's folder.
    tree: String,
    /// Relative to the tree.
    path: String,
    retention: Retention,
}

impl Destination {
    /// Another path in the same tree.
    fn with_path(&self, path: &str) -> Self {
        Self {
            tree: self.tree.clone(),
            path: path.trim_end_matches('/').into(),
            retention: self.retention,
        }
    }
}

impl<'a> JobPayload<'a> {
    /// Starts with the user's board profiles. Of those with the same name, the first counts.
    pub(crate) fn new(remote: &'a Remote, board_profiles: &[PathBuf]) -> Result<Self> {
        let timestamp = crate::record::id_for_now();
        let mut payload = Self {
            remote,
            job_id: format!("{timestamp}-{:04x}", fastrand::u16(..)),
            output_copies: Vec::new(),
            hashes: remote.home.hash_cache(),
            contents: IndexMap::new(),
            blob_sources: HashMap::new(),
            folders: IndexMap::new(),
        };

        let mut names = HashSet::new();
        for profile in board_profiles {
            let name = profile.file_name().unwrap_or_default();
            if names.insert(name) {
                let destination = payload.in_job_folder(format!("meta/boards/{}", name.display()));
                payload.add_file(profile, destination)?;
            }
        }
        Ok(payload)
    }

    pub(super) fn placements(&self) -> Vec<Placement> {
        self.contents
            .iter()
            .map(|(destination, content)| Placement {
                tree: destination.tree.clone(),
                path: destination.path.clone(),
                content: content.clone(),
            })
            .collect()
    }

    pub(super) fn source_of(&self, blob: &str) -> Option<&Path> {
        self.blob_sources.get(blob).map(PathBuf::as_path)
    }

    /// Gives `folder` a counterpart on the target unless it has one, and returns the path of that.
    /// This sends none of its files.
    pub(super) fn map_folder(&mut self, folder: &Path, retention: Retention) -> String {
        let proposal = match self.inside_mapped_folder(folder) {
            Some(nested) if nested.retention == retention => nested,
            _ => self.new_destination(folder, retention),
        };
        let Destination { tree, path, .. } = self.folders.entry(folder.into()).or_insert(proposal);
        format!("{}/{tree}/{path}", self.remote.survey.agent_folder)
    }

    /// Where `folder` lands as a part of the first mapped folder that holds it.
    fn inside_mapped_folder(&self, folder: &Path) -> Option<Destination> {
        for (outer, destination) in &self.folders {
            if let Ok(below) = folder.strip_prefix(outer)
                && !has_parent_step(below)
            {
                let path = Path::new(&destination.path).join(below);
                return Some(destination.with_path(&path.to_string_lossy()));
            }
        }
        None
    }

    fn new_destination(&self, folder: &Path, retention: Retention) -> Destination {
        let name = folder
            .file_name()
            .and_then(|name| name.to_str())
            .unwrap_or("root");
        match retention {
            // The number keeps folders with the same name apart.
            Retention::ThisJob => self.in_job_folder(format!("{}/{name}", self.folders.len())),
            Retention::BetweenJobs => Destination {
                tree: format!("trees/{}", lasting_tree_key(folder)),
                path: name.into(),
                retention,
            },
        }
    }

    fn in_job_folder(&self, path: String) -> Destination {
        Destination {
            tree: format!("jobs/{}", self.job_id),
            path,
            retention: Retention::ThisJob,
        }
    }

    /// Adds a file or folder that lies outside the plan's roots. Returns its path on the target.
    pub(super) fn add_outside_path(&mut self, path: &Path) -> Result<String> {
        let name = path.file_name().and_then(|name| name.to_str());
        let (Some(folder), Some(name)) = (path.parent(), name) else {
            return Err(Error::usage(format!("{} cannot be sent", path.display())));
        };
        let folder_on_target = self.map_folder(folder, Retention::ThisJob);
        let leave_nothing_out = |_: &Path| false;
        self.add_part_of(folder, name, &leave_nothing_out)?;
        Ok(format!("{folder_on_target}/{name}"))
    }

    /// Adds the file or folder `part` of a mapped folder, or all of that if `part` is empty.
    ///
    /// `is_left_out` is asked about all that lies below `part`, by paths relative to `folder`.
    pub(super) fn add_part_of(
        &mut self,
        folder: &Path,
        part: &str,
        is_left_out: &dyn Fn(&Path) -> bool,
    ) -> Result<()> {
        let base = self.folders[folder].clone();
        let top = if part.is_empty() {
            folder.to_owned()
        } else {
            folder.join(part)
        };
        let entries = WalkDir::new(top)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || !is_left_out(below(folder, entry.path())));

        for entry in entries {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) if leads_to_nothing_new(&error) => continue,
                Err(error)
                    if error
                        .path()
                        .is_some_and(|path| is_left_out(below(folder, path))) =>
                {
                    continue;
                }
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    return Err(io::Error::from(error)).at("read", &path);
                }
            };
            let path = Path::new(&base.path).join(below(folder, entry.path()));
            let path = path.to_str().ok_or_else(|| not_utf8(entry.path()))?;
            if entry.file_type().is_file() {
                self.add_file(entry.path(), base.with_path(path))?;
            } else if entry.file_type().is_dir() {
                self.contents.insert(base.with_path(path), Content::Folder);
            }
        }
        Ok(())
    }

    fn add_file(&mut self, file: &Path, destination: Destination) -> Result<()> {
        let mode = file.metadata().at("read", file)?.permissions().mode();

        // A link such as libx.so to libx.so.1 stays a link. Two copies would both be loaded.
        let content = if let Some(sibling) = linked_sibling(file) {
            let path = Path::new(&destination.path).with_file_name(&sibling);
            let beside = destination.with_path(&path.to_string_lossy());
            self.add_file(&file.with_file_name(&sibling), beside)?;
            Content::Link(sibling)
        } else {
            Content::File(self.add_blob(file, mode)?)
        };

        self.contents.insert(destination, content);
        if self.contents.len() > FILES_SENT {
            let file = file.display();
            let message = format!("with {file}, more than {FILES_SENT} files would be sent");
            return Err(Error::usage(message).help("keep the program in a folder of its own"));
        }
        Ok(())
    }

    /// Notes `file` as the source of a blob, and returns the blob's name.
    fn add_blob(&mut self, file: &Path, mode: u32) -> Result<String> {
        let mut blob = self.hashes.sha256(file)?;
        let is_executable = mode & 0o111 != 0;
        if is_executable {
            blob.push(EXECUTABLE_MARK);
        }
        self.blob_sources.insert(blob.clone(), file.into());
        Ok(blob)
    }
}

/// Whether `path` has a `..` in it.
pub(super) fn has_parent_step(path: &Path) -> bool {
    path.components().any(|part| part == Component::ParentDir)
}

/// A missing path, a dangling link, and a link to a folder above it hide no file.
fn leads_to_nothing_new(error: &walkdir::Error) -> bool {
    error
        .io_error()
        .is_none_or(|cause| cause.kind() == io::ErrorKind::NotFound)
}

/// The name under a target's `trees/` for `folder`. It includes this host's name, since several
/// hosts may share a target. If it is computed differently, targets lose their existing builds.
fn lasting_tree_key(folder: &Path) -> String {
    let system = rustix::system::uname();
    files::short_hash(format!("{:?} {}", system.nodename(), folder.display()))
}

fn below<'p>(folder: &Path, path: &'p Path) -> &'p Path {
    path.strip_prefix(folder).unwrap_or(path)
}

/// The name that `file` points to, if it is a symbolic link within its own folder.
fn linked_sibling(file: &Path) -> Option<String> {
    let link = fs::read_link(file).ok()?;
    let name = link.to_str()?;
    (!name.contains('/')).then(|| name.to_owned())
}

fn not_utf8(path: &Path) -> Error {
    Error::usage(format!(
        "{} cannot be sent: its name is not UTF-8",
        path.display()
    ))
}
