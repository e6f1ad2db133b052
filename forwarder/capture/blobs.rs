//! The files beside the scripts: data, sources, headers and binaries.

use crate::settings::CaptureRequest;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

/// Writes files into the capture's folder, up to its limit.
pub(super) struct Blobs {
    request: &'static CaptureRequest,
    stored_names: BTreeSet<String>,
    written_bytes: u64,
}

impl Blobs {
    pub(super) fn new(request: &'static CaptureRequest) -> Self {
        Self {
            request,
            stored_names: BTreeSet::new(),
            written_bytes: 0,
        }
    }

    /// Writes `STEM-HASH.EXTENSION` and returns that name, so equal content is kept once.
    pub(super) fn store(
        &mut self,
        content: &[u8],
        stem: &str,
        extension: &str,
    ) -> Result<String, String> {
        let name = format!("{stem}-{}.{extension}", hash(content));
        if !self.stored_names.contains(&name) {
            self.write(Path::new(&name), content)?;
            self.stored_names.insert(name.clone());
        }
        Ok(name)
    }

    pub(super) fn write(&mut self, name: &Path, content: &[u8]) -> Result<(), String> {
        let total_bytes = self.written_bytes + content.len() as u64;
        self.check_limit(total_bytes)?;
        self.written_bytes = total_bytes;

        let path = self.request.folder.join(name);
        write_with_folders(&path, content).map_err(|cause| cannot_write(&path, &cause))
    }

    pub(super) fn check_limit(&self, bytes: u64) -> Result<(), String> {
        let limit = self.request.limit;
        if bytes > limit {
            return Err(format!(
                "the capture would be larger than its limit of {limit} bytes"
            ));
        }
        Ok(())
    }
}

fn write_with_folders(path: &Path, content: &[u8]) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, content)
}

pub(super) fn cannot_write(path: &Path, cause: &io::Error) -> String {
    format!("cannot write {}: {cause}", path.display())
}

/// A hash of `content`, as sixteen hexadecimal digits.
pub(super) fn hash(content: &[u8]) -> String {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
