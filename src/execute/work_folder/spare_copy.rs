//! Lends a program a copy of a large input, so that no repetition has to make one.
//!
//! The copies are kept by their hash, from run to run. A program may write to its copy, as to any
//! input. That shows in the file's times, and the next repetition gets a new one.

use crate::project::home::Home;
use crate::support::files::{self, Flock};
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// A smaller file is copied in about the time that it takes to start a program.
const LARGE_FILE_BYTES: u64 = 4 << 20;
const KEPT_FOR: Duration = Duration::from_hours(7 * 24);
/// The copies that are not in use may take this part of the disk's free space.
const SHARE_OF_FREE_SPACE: u64 = 4;
const STAMP_ENDING: &str = "stamp";
/// `statfs` gives this for a file system in memory.
const TMPFS: u64 = 0x0102_1994;

/// A copy while it is lent. Dropping it takes it back.
pub(super) struct SpareCopy {
    path: PathBuf,
    /// Its name in the working folder.
    place: PathBuf,
    /// Holds the state in which the copy was last known to be good. Whoever locks it has the copy.
    stamp: File,
    state_when_lent: String,
}

impl SpareCopy {
    /// Links `place` to the copy of `source`. `None` if the file is small, or its copy is in use or
    /// cannot be made. It must then be copied to `place`.
    pub(super) fn lend(source: &Path, sha256: &str, place: &Path, home: &Home) -> Option<Self> {
        let original = source.metadata().ok()?;
        if original.len() < LARGE_FILE_BYTES {
            return None;
        }
        let folder = home.spare_copies();
        fs::create_dir_all(&folder).ok()?;
        // There a copy takes memory, and a write through `mmap` leaves no trace in its times.
        let is_in_memory = u64::try_from(rustix::fs::statfs(&folder).ok()?.f_type) == Ok(TMPFS);
        if is_in_memory {
            return None;
        }

        let path = folder.join(format!("{sha256}-{:o}", original.mode() & 0o777));
        let stamp = lock_stamp(&path).ok()?;
        if !is_intact(&path, &stamp) {
            make_room(&folder, original.len());
            if make(source, sha256, &path).is_err() {
                let _ = fs::remove_file(&path);
                return None;
            }
        }

        // Until it is taken back it counts as spoilt, in case armbench is killed.
        stamp.set_len(0).ok()?;
        fs::hard_link(&path, place)
            .or_else(|_| symlink(&path, place))
            .ok()?;
        Some(Self {
            state_when_lent: state_of(&path).unwrap_or_default(),
            path,
            place: place.into(),
            stamp,
        })
    }

    pub(super) fn place(&self) -> &Path {
        &self.place
    }

    fn take_back(&self) -> io::Result<()> {
        let is_untouched = state_of(&self.path)? == self.state_when_lent;
        let _ = fs::remove_file(&self.place);
        if is_untouched && self.path.metadata()?.nlink() == 1 {
            return self.stamp.write_all_at(state_of(&self.path)?.as_bytes(), 0);
        }
        fs::remove_file(&self.path)
    }
}

impl Drop for SpareCopy {
    fn drop(&mut self) {
        let _ = self.take_back();
    }
}

fn lock_stamp(copy: &Path) -> io::Result<File> {
    let mut options = File::options();
    let path = copy.with_extension(STAMP_ENDING);
    let stamp = options
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    stamp.try_flock()?;
    Ok(stamp)
}

fn state_of(copy: &Path) -> io::Result<String> {
    let metadata = copy.metadata()?;
    Ok(format!(
        "{} {:o}",
        files::signature(&metadata),
        metadata.mode()
    ))
}

fn is_intact(copy: &Path, mut stamp: &File) -> bool {
    let mut good_state = String::new();
    stamp.read_to_string(&mut good_state).is_ok()
        && state_of(copy).is_ok_and(|state| state == good_state)
}

fn make(source: &Path, sha256: &str, copy: &Path) -> io::Result<()> {
    let _ = fs::remove_file(copy);
    fs::copy(source, copy)?;
    if files::sha256(copy)? != sha256 {
        return Err(io::Error::other(
            "the input has changed since it was hashed",
        ));
    }
    // With an old date, even a write within this tick of the clock changes it.
    let file = File::open(copy)?;
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000))?;
    // Or the disk would be busy with it during the first repetitions.
    file.sync_all()
}

/// Removes the copies that were not used for a week, and then the longest unused while they take
/// too much of the disk.
fn make_room(folder: &Path, incoming_bytes: u64) {
    let free =
        rustix::fs::statvfs(folder).map_or(0, |disk| disk.f_bavail.saturating_mul(disk.f_frsize));
    let mut allowance = (free / SHARE_OF_FREE_SPACE).saturating_sub(incoming_bytes);

    let mut copies: Vec<(PathBuf, Metadata)> = files::entries_in(folder)
        .filter(|entry| entry.path().extension().is_none())
        .filter_map(|entry| Some((entry.path(), entry.metadata().ok()?)))
        .collect();
    // Linking a copy sets its change time.
    copies.sort_by_key(|(_, metadata)| std::cmp::Reverse(metadata.ctime()));

    for (path, metadata) in copies {
        let stamp = path.with_extension(STAMP_ENDING).metadata();
        let last_use = stamp.and_then(|stamp| stamp.modified());
        let is_recent = last_use.is_ok_and(|time| time.elapsed().unwrap_or_default() < KEPT_FOR);
        if is_recent && metadata.len() <= allowance {
            allowance -= metadata.len();
        } else if let Ok(_unused) = lock_stamp(&path) {
            let _ = fs::remove_file(&path);
        }
    }
}
