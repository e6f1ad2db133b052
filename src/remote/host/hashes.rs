//! Content hashes, remembered for as long as a file's size and times stay the same.

use crate::project::home::Home;
use crate::support::error::{At, Result};
use crate::support::files;
use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

/// Reading a file of up to this size is as quick as remembering its hash.
const SMALL_FILE_BYTES: u64 = 64 << 10;

/// For each path: the signature of the file's metadata, and the hash that it had then.
type KnownHashes = HashMap<String, (String, String)>;

/// The hashes of the files that have been sent to targets. It saves itself when dropped.
pub(super) struct HashCache {
    file: PathBuf,
    known: KnownHashes,
    has_changed: bool,
}

impl HashCache {
    pub(super) fn open(home: &Home) -> Self {
        let file = home.data.join("hashes.json");
        Self {
            known: read(&file).unwrap_or_default(),
            file,
            has_changed: false,
        }
    }

    pub(super) fn sha256(&mut self, path: &Path) -> Result<String> {
        let metadata = path.metadata().at("read", path)?;
        let signature = files::signature(&metadata);
        let key = path.to_string_lossy();
        if let Some((known_signature, hash)) = self.known.get(&*key)
            && *known_signature == signature
        {
            return Ok(hash.clone());
        }

        // Decided before hashing: a file that was fresh when it was read may look settled after.
        let is_worth_remembering = is_settled(&metadata) && metadata.len() > SMALL_FILE_BYTES;
        let hash = files::sha256(path).at("read", path)?;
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
        files::write_json(&self.file, &self.known)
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

/// Whether the file last changed over a second ago. One that has only just changed could change
/// again within one tick of the clock, and its times would not show that.
fn is_settled(file: &Metadata) -> bool {
    UNIX_EPOCH
        .elapsed()
        .is_ok_and(|now| now.as_secs().cast_signed() > file.ctime() + 1)
}
