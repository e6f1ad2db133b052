//! What several fuzz targets need: scratch files, and the check that JSON reads back.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::fs;
use std::path::PathBuf;

/// A path in a temporary folder that lasts as long as the thread.
pub(super) fn scratch_path(name: &str) -> PathBuf {
    thread_local!(static FOLDER: tempfile::TempDir = tempfile::tempdir().unwrap());
    FOLDER.with(|folder| folder.path().join(name))
}

/// Makes the input a file, so that it goes through the same reading and decoding as a user's.
pub(super) fn write_scratch_file(name: &str, bytes: &[u8]) -> PathBuf {
    let path = scratch_path(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

/// Decodes `bytes` if it can, and checks that the value survives being written and read again.
pub(super) fn decode_checked<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let value = serde_json::from_slice(bytes).ok()?;
    assert_reads_back(&value);
    Some(value)
}

/// Checks that the JSON of `value` decodes to something with the same JSON, and returns that.
pub(super) fn assert_reads_back<T: Serialize + DeserializeOwned>(value: &T) -> T {
    let again: T = serde_json::from_slice(&serde_json::to_vec(value).unwrap()).unwrap();
    assert_eq!(json!(value), json!(again));
    again
}
