//! Content hashes, remembered while a file's size and times stay the same.

use crate::project::home::Home;
use crate::support::error::{At, Result};
use crate::support::files;
use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Reading a smaller file is as quick as remembering it.
const WORTH_REMEMBERING: u64 = 64 << 10;

pub(crate) struct Hashes {
    file: PathBuf,
    /// By path: its signature, and its hash.
    known: HashMap<String, (String, String)>,
    has_news: bool,
}

impl Hashes {
    pub(crate) fn open(home: &Home) -> Self {
        let file = home.data.join("hashes.json");
        Self {
            known: fs::read(&file)
                .ok()
                .and_then(|bytes| serde_json::from_slice(&bytes).ok())
                .unwrap_or_default(),
            file,
            has_news: false,
        }
    }

    pub(crate) fn of(&mut self, path: &Path) -> Result<String> {
        let (metadata, key) = (path.metadata().at("read", path)?, path.to_string_lossy());
        let signature = files::signature(&metadata);
        if let Some((_, hash)) = self
            .known
            .get(&*key)
            .filter(|(known, _)| *known == signature)
        {
            return Ok(hash.clone());
        }
        // A file that has only just changed could change again within one tick of its clock.
        let is_settled = std::time::UNIX_EPOCH
            .elapsed()
            .is_ok_and(|now| now.as_secs() as i64 > metadata.ctime() + 1);
        let hash = files::sha256(path).at("read", path)?;
        if is_settled && metadata.len() > WORTH_REMEMBERING {
            self.known.insert(key.into(), (signature, hash.clone()));
            self.has_news = true;
        }
        Ok(hash)
    }
}

impl Drop for Hashes {
    fn drop(&mut self) {
        if self.has_news {
            self.known.retain(|path, _| Path::new(path).exists());
            let _ = self
                .file
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| files::write_json(&self.file, &self.known));
        }
    }
}
