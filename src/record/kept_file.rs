//! The files in a run's `origin/`, from which another machine can make the run again.

use super::RunFolder;
use crate::support::error::{At, Error, Result};
use crate::support::limits;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use walkdir::WalkDir;

/// A manifest, a small file of the program's, or the edits of a work tree.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct KeptFile {
    /// From `origin/`, which is laid out as a workspace is.
    pub path: String,
    #[serde(serialize_with = "encode", deserialize_with = "decode")]
    pub content: Arc<[u8]>,
    pub is_executable: bool,
}

impl KeptFile {
    pub(crate) fn plain(path: String, content: &[u8]) -> Self {
        Self {
            path,
            content: content.into(),
            is_executable: false,
        }
    }

    pub(crate) fn write_in(&self, folder: &Path) -> Result<()> {
        let path = folder.join(&self.path);
        fs::create_dir_all(path.parent().unwrap_or(folder)).at("create", &path)?;
        // A link in its place must not lead the content elsewhere.
        let _ = fs::remove_file(&path);
        let mode = if self.is_executable { 0o777 } else { 0o666 };
        let created = File::options()
            .write(true)
            .create_new(true)
            .mode(mode)
            .open(&path);
        created
            .and_then(|mut file| file.write_all(&self.content))
            .at("write", &path)
    }
}

impl RunFolder {
    pub(crate) fn origin_folder(&self) -> PathBuf {
        self.path().join("origin")
    }

    /// The plain files in `origin/`. A link is none, since the folder may be someone else's.
    pub(crate) fn kept_files(&self) -> Result<Vec<KeptFile>> {
        let folder = self.origin_folder();
        let mut files = Vec::new();
        let mut bytes = 0;
        let entries = WalkDir::new(&folder)
            .follow_root_links(false)
            .sort_by_file_name();
        for entry in entries
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file())
        {
            let metadata = entry.metadata().at("read", entry.path())?;
            bytes += metadata.len();
            if bytes > limits::ORIGIN_BYTES || files.len() == limits::ORIGIN_FILES {
                return Err(Error::usage(format!(
                    "{} holds more than armbench keeps with a run",
                    folder.display()
                )));
            }
            let path = entry
                .path()
                .strip_prefix(&folder)
                .at("place", entry.path())?;
            files.push(KeptFile {
                path: path.to_string_lossy().into(),
                content: fs::read(entry.path()).at("read", entry.path())?.into(),
                is_executable: metadata.permissions().mode() & 0o100 != 0,
            });
        }
        Ok(files)
    }

    pub(crate) fn keep(&self, files: &[KeptFile]) -> Result<()> {
        let folder = self.origin_folder();
        files.iter().try_for_each(|file| file.write_in(&folder))
    }
}

fn encode<S: Serializer>(content: &[u8], serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.serialize_str(&STANDARD.encode(content))
}

fn decode<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Arc<[u8]>, D::Error> {
    let text = String::deserialize(deserializer)?;
    STANDARD
        .decode(text)
        .map(Arc::from)
        .map_err(de::Error::custom)
}
