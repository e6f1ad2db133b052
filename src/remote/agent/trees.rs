//! Puts the files of a job into the folders where the job expects them.

use super::blobs::BlobStore;
use super::folder::JobFolder;
use crate::event::{Event, Events};
use crate::process::lock::{Access, Lock, WhenBusy};
use crate::process::signals;
use crate::remote::protocol::{Content, Placement};
use crate::support::error::{At, Error, ErrorKind, Result};
use crate::support::files::{self, stays_inside};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io, mem};

/// What messages call a lasting tree.
const TREE_NAME: &str = "the source on the target";
/// How often a job looks whether a tree that it must change has become free.
const BUSY_TREE_PAUSE: Duration = Duration::from_millis(200);

/// What a tree is to hold, by path.
type TreeContents = BTreeMap<String, Content>;
/// What a lasting tree holds. `None` is for a path that was being changed, and may hold anything.
type TreeList = BTreeMap<String, Option<Content>>;

/// Fills the trees in the job's own folder, which are removed with the job. The files for
/// the other trees are only reserved, since the job may have to wait before it can place them.
pub(super) fn fill_own(job: &JobFolder, blobs: &BlobStore, placements: &[Placement]) -> Result<()> {
    for (tree, contents) in group_by_tree(placements)? {
        let top = job.agent_folder().join(tree);
        if top.starts_with(&job.path) {
            for (path, content) in &contents {
                let destination = top.join(path);
                place(blobs, content, &destination, link_or_copy).at("put files in", &top)?;
            }
        } else {
            blobs.reserve(job, contents.values());
        }
    }
    Ok(())
}

/// Brings the trees that outlast jobs up to date. No other job changes them while the returned
/// locks live.
pub(super) fn hold_lasting(
    job: &JobFolder,
    placements: &[Placement],
    when_busy: WhenBusy,
    events: Events<'_>,
) -> Result<Vec<Lock>> {
    let blobs = BlobStore::of(job);
    let mut locks = Vec::new();
    for (tree, contents) in group_by_tree(placements)? {
        let top = job.agent_folder().join(tree);
        if !top.starts_with(&job.path) {
            locks.push(LastingTree { top, contents }.hold(&blobs, when_busy, events)?);
        }
    }
    Ok(locks)
}

/// Refuses all of the placements if any would lead out of the agent's folder.
fn group_by_tree(placements: &[Placement]) -> Result<BTreeMap<&str, TreeContents>> {
    let mut trees = BTreeMap::<&str, TreeContents>::new();
    for placement in placements {
        let Placement { tree, path, .. } = placement;
        let is_inside = stays_inside(tree) && (path.is_empty() || stays_inside(path));
        if !is_inside {
            return Err(Error::usage(format!(
                "`{tree}/{path}` leads out of the agent's folder"
            )));
        }
        let contents = trees.entry(tree).or_default();
        contents.insert(path.clone(), placement.content.clone());
    }
    Ok(trees)
}

/// A tree that outlasts jobs, and what this job wants in it.
struct LastingTree {
    top: PathBuf,
    contents: TreeContents,
}

impl LastingTree {
    /// Jobs that want the same files share the tree. One that wants others waits until they end.
    fn hold(&self, blobs: &BlobStore, when_busy: WhenBusy, events: Events<'_>) -> Result<Lock> {
        let lock_file = self.top.with_added_extension("lock");
        let mut has_waited = false;
        loop {
            let lock = Lock::acquire(&lock_file, Access::Shared, TREE_NAME, when_busy, events)?;
            if self.stale_paths(&self.read_list()).is_empty() {
                return Ok(lock);
            }
            drop(lock);

            // This does not queue for the lock, since its holder may be placing the same files.
            match Lock::take_if_free(&lock_file, TREE_NAME) {
                Ok(_alone) => self.update(blobs)?,
                Err(busy) if busy.kind == ErrorKind::Board && when_busy == WhenBusy::Wait => {
                    if !mem::replace(&mut has_waited, true) {
                        events(Event::Note("waiting for another job that uses the source"));
                    }
                    signals::sleep(BUSY_TREE_PAUSE)?;
                }
                Err(error) => return Err(error),
            }
            signals::check()?;
        }
    }

    /// The paths that do not hold what they should, with each folder before what is in it.
    fn stale_paths<'a>(&'a self, list: &'a TreeList) -> BTreeSet<&'a String> {
        let is_stale = |path: &&String| {
            let held = list.get(*path).and_then(Option::as_ref);
            let is_there = || self.top.join(path).symlink_metadata().is_ok();
            held.is_none() || held != self.contents.get(*path) || !is_there()
        };
        let paths = list.keys().chain(self.contents.keys());
        paths.filter(is_stale).collect()
    }

    /// Touches only what differs from the last job's files, so that a build does no more than it must.
    fn update(&self, blobs: &BlobStore) -> Result<()> {
        let list = self.read_list();
        let stale = self.stale_paths(&list);
        // If this fails midway, the list must not vouch for files that have changed.
        let mut doubtful_list = list.clone();
        doubtful_list.extend(stale.iter().map(|path| ((*path).clone(), None)));
        self.write_list(&doubtful_list)?;

        for path in stale.iter().rev().filter(|path| stays_inside(path)) {
            let old = self.top.join(path);
            // A folder with a build's products in it stays, unless a file needs its place.
            let _ = match self.contents.get(*path) {
                Some(Content::File(_) | Content::Link(_)) if old.is_dir() && !old.is_symlink() => {
                    files::remove_tree(&old)
                }
                _ => fs::remove_file(&old).or_else(|_| fs::remove_dir(&old)),
            };
        }
        for path in stale {
            if let Some(content) = self.contents.get(path) {
                let destination = self.top.join(path);
                place(blobs, content, &destination, copy).at("write", &destination)?;
            }
        }
        self.write_list(&self.contents)
    }

    fn list_file(&self) -> PathBuf {
        self.top.with_added_extension("json")
    }

    fn read_list(&self) -> TreeList {
        let json = fs::read(self.list_file()).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_default()
    }

    fn write_list(&self, list: &impl Serialize) -> Result<()> {
        let file = self.list_file();
        files::write_json(&file, list).at("write", &file)
    }
}

/// `place_blob` is how a file gets from the store to `destination`.
fn place(
    blobs: &BlobStore,
    content: &Content,
    destination: &Path,
    place_blob: fn(&Path, &Path) -> io::Result<()>,
) -> io::Result<()> {
    if let Some(parent) = destination.parent() {
        fs::create_dir_all(parent)?;
    }
    match content {
        Content::Folder => fs::create_dir_all(destination),
        Content::Link(name) => files::link_once(Path::new(name), destination),
        Content::File(blob) => place_blob(&blobs.path(blob), destination),
    }
}

/// Hard-links `blob` to `destination`, unless that exists. Where hard links are not allowed, as on
/// Android, it copies.
fn link_or_copy(blob: &Path, destination: &Path) -> io::Result<()> {
    if destination.exists() || fs::hard_link(blob, destination).is_ok() {
        return Ok(());
    }
    copy(blob, destination)
}

fn copy(blob: &Path, destination: &Path) -> io::Result<()> {
    fs::copy(blob, destination)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_accepted(tree: &str, path: &str) -> bool {
        let placement = Placement {
            tree: tree.into(),
            path: path.into(),
            content: Content::Folder,
        };
        group_by_tree(&[placement]).is_ok()
    }

    #[test]
    fn an_update_that_fails_midway_leaves_no_file_that_seems_up_to_date() {
        let folder = tempfile::tempdir().unwrap();
        let blobs = BlobStore::of(&JobFolder::new(folder.path().join("jobs/1")));
        fs::create_dir(folder.path().join("files")).unwrap();
        for blob in ["old", "new"] {
            fs::write(blobs.path(blob), blob).unwrap();
        }
        let top = folder.path().join("tree");
        let hold = |files: &[(&str, &str)]| {
            let entry =
                |(path, blob): &(&str, &str)| ((*path).into(), Content::File((*blob).into()));
            let contents = files.iter().map(entry).collect();
            LastingTree {
                top: top.clone(),
                contents,
            }
            .hold(&blobs, WhenBusy::Fail, &mut |_| {})
        };

        hold(&[("a", "old")]).unwrap();
        hold(&[("a", "new"), ("b", "missing")]).unwrap_err();
        hold(&[("a", "old")]).unwrap();

        assert_eq!(fs::read_to_string(top.join("a")).unwrap(), "old");
    }

    #[test]
    fn no_placement_leads_out_of_the_agents_folder() {
        assert!(is_accepted("jobs/1", "a/b"));
        assert!(is_accepted("trees/1", ""));
        assert!(!is_accepted("jobs/1", "../a"));
        assert!(!is_accepted("/tmp", "a"));
    }
}
