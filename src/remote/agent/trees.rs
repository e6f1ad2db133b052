//! Puts the files of a job into the folders where the job expects them.

use super::blobs::BlobStore;
use super::folder::JobFolder;
use crate::remote::protocol::{Content, Placement};
use crate::support::error::{At, Error, Result};
use crate::support::files::{self, Flock, stays_inside};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;

/// What a tree holds, by path.
type TreeContents = BTreeMap<String, Content>;

pub(super) fn lay_out(job: &JobFolder, blobs: &BlobStore, placements: &[Placement]) -> Result<()> {
    for (tree, contents) in group_by_tree(placements)? {
        let top = job.agent_folder().join(tree);
        let placed = if top.starts_with(&job.path) {
            fill_job_tree(blobs, &top, &contents)
        } else {
            update_lasting_tree(blobs, &top, &contents)
        };
        placed.at("put files in", &top)?;
    }
    Ok(())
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

/// Fills a tree in the job's own folder, which is removed with the job.
fn fill_job_tree(blobs: &BlobStore, top: &Path, contents: &TreeContents) -> io::Result<()> {
    for (path, content) in contents {
        place(blobs, content, &top.join(path), link_or_copy)?;
    }
    Ok(())
}

/// Brings a tree that outlasts jobs up to date. It touches only what differs from the last job's
/// files, so that a build does no more than it must.
fn update_lasting_tree(blobs: &BlobStore, top: &Path, contents: &TreeContents) -> io::Result<()> {
    fs::create_dir_all(top)?;
    let lock = File::open(top)?;
    lock.flock()?;

    // Beside the tree, `TREE.json` lists what the last job put in it.
    let list_file = top.with_added_extension("json");
    let previous = read_list(&list_file).unwrap_or_default();
    for (path, content) in &previous {
        if contents.get(path) != Some(content) && stays_inside(path) {
            let _ = fs::remove_file(top.join(path));
        }
    }

    for (path, content) in contents {
        let destination = top.join(path);
        let is_up_to_date = previous.get(path) == Some(content) && destination.exists();
        if !is_up_to_date {
            let _ = fs::remove_file(&destination);
            place(blobs, content, &destination, copy)?;
        }
    }
    files::write_json(&list_file, contents)
}

fn read_list(file: &Path) -> Option<TreeContents> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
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
    fn no_placement_leads_out_of_the_agents_folder() {
        assert!(is_accepted("jobs/1", "a/b"));
        assert!(is_accepted("trees/1", ""));
        assert!(!is_accepted("jobs/1", "../a"));
        assert!(!is_accepted("/tmp", "a"));
    }
}
