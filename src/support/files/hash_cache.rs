//! Content hashes, remembered for as long as a file's size and times stay the same.

use super::{atomic, hash};
use crate::support::error::{At, Result};
use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, UNIX_EPOCH};

/// Reading a file of up to this size is as quick as remembering its hash.
const SMALL_FILE_BYTES: u64 = 64 << 10;
/// A larger file that has only just been written is worth waiting for, so that it is hashed once.
const LARGE_FILE_BYTES: u64 = 4 << 20;

/// More than a tick of the clock of a file system whose times have fractions of a second, and of
/// one whose times have none.
const FINE_TICK: Duration = Duration::from_millis(30);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// For each path: the signature of the file's metadata, and the hash that it had then.
type KnownHashes = HashMap<String, (String, String)>;

/// The hashes of the inputs, and of the files that have been sent to targets. It saves itself when dropped.
pub(crate) struct HashCache {
    file: PathBuf,
    known: KnownHashes,
    has_changed: bool,
}

impl HashCache {
    pub(crate) fn open(file: PathBuf) -> Self {
        Self {
            known: read(&file).unwrap_or_default(),
            file,
            has_changed: false,
        }
    }

    pub(crate) fn sha256(&mut self, path: &Path) -> Result<String> {
        let metadata = path.metadata().at("read", path)?;
        let signature = hash::signature(&metadata);
        let key = path.to_string_lossy();
        if let Some((known_signature, hash)) = self.known.get(&*key)
            && *known_signature == signature
        {
            return Ok(hash.clone());
        }

        if metadata.len() > LARGE_FILE_BYTES && !is_settled(&metadata) {
            thread::sleep(FINE_TICK);
        }
        // Decided before hashing: a file that was fresh when it was read may look settled after.
        let is_worth_remembering = is_settled(&metadata) && metadata.len() > SMALL_FILE_BYTES;
        let hash = hash::sha256(path).at("read", path)?;
        if is_worth_remembering {
            self.known.insert(key.into(), (signature, hash.clone()));
            self.has_changed = true;
        }
        Ok(hash)
    }

    fn save(&mut self) -> io::Result<()> {
        self.known.retain(|path, _| Path::new(path).exists());
        if let Some(folder) = self.file.parent() {
            fs::create_dir_all(folder)?;
        }
        atomic::write_json(&self.file, &self.known)
    }
}

impl Drop for HashCache {
    fn drop(&mut self) {
        if self.has_changed {
            let _ = self.save();
        }
    }
}

fn read(file: &Path) -> Option<KnownHashes> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

/// Whether the clock has ticked since the file last changed. Otherwise it could change again, and
/// its times would not show that.
fn is_settled(file: &Metadata) -> bool {
    let nanoseconds = u32::try_from(file.ctime_nsec()).unwrap_or_default();
    let changed = Duration::new(file.ctime().try_into().unwrap_or_default(), nanoseconds);
    let tick = if nanoseconds == 0 {
        COARSE_TICK
    } else {
        FINE_TICK
    };
    UNIX_EPOCH.elapsed().is_ok_and(|now| now >= changed + tick)
}
