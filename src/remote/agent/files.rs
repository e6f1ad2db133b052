//! The files that hosts have sent, kept by content hash, and the folders that a job sees them in.

use super::JobFolder;
use crate::remote::protocol::{Content, Placement};
use crate::support::error::{At, Error, Result};
use crate::support::files;
use crate::support::files::stays_inside;
use indexmap::IndexSet;
use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// Every kept file has this time, so one that a program has written to is known.
const UNTOUCHED: Duration = Duration::from_secs(1_000_000_000);
const KEPT_FOR_SECONDS: i64 = 7 * 86_400;

fn store(folder: &JobFolder) -> PathBuf {
    folder.agent_folder().join("files")
}

fn blobs(placements: &[Placement]) -> IndexSet<&str> {
    placements
        .iter()
        .filter_map(|one| {
            if let Content::File(blob) = &one.content {
                Some(blob.as_str())
            } else {
                None
            }
        })
        .collect()
}

/// Unpacks the job's `*.tar`. Returns the files that it needs and that are still not here.
pub(crate) fn receive(folder: &JobFolder, placements: &[Placement]) -> Result<Vec<String>> {
    let (store, needed) = (store(folder), blobs(placements));
    fs::create_dir_all(&store).at("create", &store)?;
    let entries = fs::read_dir(&folder.0)
        .at("read", &folder.0)?
        .flatten()
        .map(|entry| entry.path());
    for archive in entries.filter(|path| path.extension().is_some_and(|end| end == "tar")) {
        prune(
            &store,
            &needed,
            archive.metadata().map_or(0, |found| found.len()),
        );
        let unpacked = unpack(&archive, &store, &needed).at("unpack files into", &store);
        let _ = fs::remove_file(&archive);
        unpacked?;
    }
    let is_here = |blob: &str| {
        store
            .join(blob)
            .metadata()
            .is_ok_and(|found| found.modified().ok() == Some(SystemTime::UNIX_EPOCH + UNTOUCHED))
    };
    Ok(needed
        .iter()
        .filter(|blob| !is_here(blob))
        .map(|blob| blob.to_string())
        .collect())
}

/// Removes what no job has used for a week; if there is no room for `coming` bytes, all that none uses now.
fn prune(store: &Path, needed: &IndexSet<&str>, coming: u64) {
    let is_tight = rustix::fs::statvfs(store)
        .is_ok_and(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) < coming.saturating_mul(2));
    let now = SystemTime::UNIX_EPOCH
        .elapsed()
        .map_or(0, |since| since.as_secs() as i64);
    for entry in fs::read_dir(store).into_iter().flatten().flatten() {
        // Making and removing a job's hard link sets the change time.
        let is_unused = entry.metadata().is_ok_and(|found| {
            found.nlink() == 1 && (is_tight || now - found.ctime() > KEPT_FOR_SECONDS)
        });
        if is_unused && !needed.contains(&*entry.file_name().to_string_lossy()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn unpack(archive: &Path, store: &Path, needed: &IndexSet<&str>) -> io::Result<()> {
    for entry in tar::Archive::new(File::open(archive)?).entries()? {
        let mut entry = entry?;
        let name = entry.path()?.to_string_lossy().into_owned();
        let mut part = tempfile::NamedTempFile::new_in(store)?;
        io::copy(&mut entry, &mut part)?;
        if !needed.contains(name.as_str())
            || files::sha256(part.path())? != name.trim_end_matches('x')
        {
            return Err(io::Error::other("a file changed while it was being sent"));
        }
        part.as_file()
            .set_permissions(Permissions::from_mode(if name.ends_with('x') {
                0o755
            } else {
                0o644
            }))?;
        part.as_file()
            .set_modified(SystemTime::UNIX_EPOCH + UNTOUCHED)?;
        part.as_file().sync_data()?;
        part.persist(store.join(name))?;
    }
    Ok(())
}

pub(crate) fn lay_out(folder: &JobFolder, placements: &[Placement]) -> Result<()> {
    let mut trees: BTreeMap<&str, BTreeMap<String, Content>> = BTreeMap::new();
    for Placement {
        tree,
        path,
        content,
    } in placements
    {
        if !stays_inside(tree) || !(path.is_empty() || stays_inside(path)) {
            return Err(Error::usage(format!(
                "`{tree}/{path}` leads out of the agent's folder"
            )));
        }
        trees
            .entry(tree)
            .or_default()
            .insert(path.clone(), content.clone());
    }
    let store = store(folder);
    for (tree, contents) in trees {
        let top = folder.agent_folder().join(tree);
        match top.starts_with(&folder.0) {
            true => contents
                .iter()
                .try_for_each(|(path, content)| place(&store, content, &top.join(path), true)),
            false => update(&store, &top, &contents),
        }
        .at("put files in", &top)?;
    }
    Ok(())
}

/// Touches only what has changed, so that the build does no more than it must.
fn update(store: &Path, top: &Path, contents: &BTreeMap<String, Content>) -> io::Result<()> {
    fs::create_dir_all(top)?;
    let (list, lock) = (top.with_added_extension("json"), File::open(top)?);
    lock.lock()?;
    let before: BTreeMap<String, Content> = fs::read(&list)
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default();
    for path in before
        .keys()
        .filter(|path| contents.get(*path) != before.get(*path) && stays_inside(path))
    {
        let _ = fs::remove_file(top.join(path));
    }
    for (path, content) in contents
        .iter()
        .filter(|(path, content)| before.get(*path) != Some(content) || !top.join(path).exists())
    {
        let _ = fs::remove_file(top.join(path));
        place(store, content, &top.join(path), false)?;
    }
    files::write_json(&list, contents)
}

/// Android allows no hard links, and gets copies.
fn place(store: &Path, content: &Content, path: &Path, may_share: bool) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match content {
        Content::Folder => fs::create_dir_all(path),
        Content::Link(target) => files::link_once(Path::new(target), path),
        Content::File(blob)
            if may_share && (path.exists() || fs::hard_link(store.join(blob), path).is_ok()) =>
        {
            Ok(())
        }
        Content::File(blob) => fs::copy(store.join(blob), path).map(drop),
    }
}
