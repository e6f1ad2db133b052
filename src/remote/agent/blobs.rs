//! The files that hosts have sent, kept by the hash of their content so that each is sent once.

use super::folder::JobFolder;
use crate::remote::protocol::{Content, EXECUTABLE_MARK, Placement};
use crate::support::error::{At, Result};
use crate::support::files;
use indexmap::IndexSet;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use tempfile::NamedTempFile;

/// How long a blob that no job uses is kept.
const KEPT_FOR_SECONDS: i64 = 7 * 24 * 60 * 60;

/// How the name of a blob begins while it is being written.
const PART_PREFIX: &str = ".armbench-part-";
const HASH_DIGITS: usize = 64;

/// The names of blobs, each once.
type BlobNames<'a> = IndexSet<&'a str>;

/// `files/` in the agent's folder.
pub(super) struct BlobStore {
    folder: PathBuf,
}

impl BlobStore {
    pub(super) fn of(job: &JobFolder) -> Self {
        Self {
            folder: job.agent_folder().join("files"),
        }
    }

    pub(super) fn path(&self, blob: &str) -> PathBuf {
        self.folder.join(blob)
    }

    /// Takes in the archives in the job's folder. Returns the blobs that the job still lacks.
    pub(super) fn receive(&self, job: &JobFolder, placements: &[Placement]) -> Result<Vec<String>> {
        let needed = blobs_in(placements);
        fs::create_dir_all(&self.folder).at("create", &self.folder)?;

        for entry in fs::read_dir(&job.path).at("read", &job.path)?.flatten() {
            let path = entry.path();
            if path.extension().is_some_and(|ending| ending == "tar") {
                self.take_in(&path, &needed)?;
            }
        }

        let missing = needed.into_iter().filter(|blob| !self.has_intact(blob));
        Ok(missing.map(str::to_owned).collect())
    }

    /// Keeps the blobs of `contents` from being pruned until the job is removed, where links work.
    pub(super) fn reserve<'a>(&self, job: &JobFolder, contents: impl Iterator<Item = &'a Content>) {
        let folder = job.path.join("reserved");
        let _ = fs::create_dir(&folder);
        for content in contents {
            if let Content::File(blob) = content {
                let _ = fs::hard_link(self.path(blob), folder.join(blob));
            }
        }
    }

    /// Whether the store has `blob`, and nothing has written to it since it arrived.
    fn has_intact(&self, blob: &str) -> bool {
        let modified = fs::metadata(self.path(blob)).and_then(|file| file.modified());
        modified.is_ok_and(|time| time == untouched_time())
    }

    /// Makes room, and unpacks `archive` into the store. It is removed even if that fails.
    fn take_in(&self, archive: &Path, needed: &BlobNames<'_>) -> Result<()> {
        let archive_bytes = archive.metadata().map_or(0, |file| file.len());
        self.prune(needed, archive_bytes);

        let unpacked = self.unpack(archive, needed);
        let _ = fs::remove_file(archive);
        unpacked.at("unpack files into", &self.folder)
    }

    /// Removes the blobs that no job has used for a week, or all unused ones if space is short.
    fn prune(&self, needed: &BlobNames<'_>, incoming_bytes: u64) {
        let is_short_of_space = self
            .free_bytes()
            .is_some_and(|free| free < incoming_bytes.saturating_mul(2));
        let is_dispensable = |blob: Metadata| {
            // Jobs use a blob through hard links.
            let is_unused = blob.nlink() == 1;
            is_unused && (is_short_of_space || seconds_since_last_use(&blob) > KEPT_FOR_SECONDS)
        };

        let Ok(entries) = fs::read_dir(&self.folder) else {
            return;
        };
        for entry in entries.flatten() {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            if is_own_file(&name)
                && !needed.contains(&*name)
                && entry.metadata().is_ok_and(is_dispensable)
            {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    fn free_bytes(&self) -> Option<u64> {
        let disk = rustix::fs::statvfs(&self.folder).ok()?;
        Some(disk.f_bavail.saturating_mul(disk.f_frsize))
    }

    fn unpack(&self, archive: &Path, needed: &BlobNames<'_>) -> io::Result<()> {
        let mut archive = tar::Archive::new(File::open(archive)?);
        for entry in archive.entries()? {
            let mut entry = entry?;
            let blob = entry.path()?.to_string_lossy().into_owned();
            self.add(&blob, &mut entry, needed)?;
        }
        Ok(())
    }

    /// Stores one blob. It gets its name only when it is whole, checked and on the disk.
    fn add(&self, blob: &str, content: &mut impl Read, needed: &BlobNames<'_>) -> io::Result<()> {
        let mut part = NamedTempFile::with_prefix_in(PART_PREFIX, &self.folder)?;
        io::copy(content, &mut part)?;

        let hash = blob.trim_end_matches(EXECUTABLE_MARK);
        if !needed.contains(blob) || files::sha256(part.path())? != hash {
            return Err(io::Error::other("a file changed while it was being sent"));
        }

        let is_executable = blob.ends_with(EXECUTABLE_MARK);
        let mode = if is_executable { 0o755 } else { 0o644 };
        let file = part.as_file();
        file.set_permissions(Permissions::from_mode(mode))?;
        file.set_modified(untouched_time())?;
        file.sync_data()?;
        part.persist(self.path(blob))?;
        Ok(())
    }
}

/// The agent's folder is the user's choice, so `files/` may hold files of theirs too.
fn is_own_file(name: &str) -> bool {
    let hash = name.strip_suffix(EXECUTABLE_MARK).unwrap_or(name);
    let is_hash = hash.len() == HASH_DIGITS && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
    is_hash || name.starts_with(PART_PREFIX)
}

fn blobs_in(placements: &[Placement]) -> BlobNames<'_> {
    let mut blobs = BlobNames::new();
    for placement in placements {
        if let Content::File(blob) = &placement.content {
            blobs.insert(blob);
        }
    }
    blobs
}

/// Every blob is given this modification time, so a blob that a program has written to stands out.
fn untouched_time() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000)
}

/// Making or removing a job's hard link sets the blob's change time.
fn seconds_since_last_use(blob: &Metadata) -> i64 {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    now.as_secs().cast_signed() - blob.ctime()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_disk_costs_only_the_blobs_that_no_job_has_reserved() {
        let folder = tempfile::tempdir().unwrap();
        let job = JobFolder::new(folder.path().join("jobs/1"));
        let store = BlobStore::of(&job);
        for folder in [&job.path, &store.folder] {
            fs::create_dir_all(folder).unwrap();
        }
        let [unused, reserved] = ["a", "b"].map(|digit| digit.repeat(HASH_DIGITS));
        for name in [&unused, &reserved, "thesis.pdf"] {
            fs::write(store.path(name), "").unwrap();
        }
        store.reserve(&job, [Content::File(reserved.clone())].iter());

        store.prune(&BlobNames::new(), u64::MAX);

        let is_kept = [&unused, &reserved, "thesis.pdf"].map(|name| store.path(name).exists());
        assert_eq!(is_kept, [false, true, true]);
    }
}
