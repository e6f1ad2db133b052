//! Sends a job's results to the host, as a compressed tar archive in pieces.

use super::link;
use crate::remote::protocol::{self, Message};
use flate2::Compression;
use flate2::write::GzEncoder;
use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// The most that one message carries. In Base64 it is 64 KiB.
const PIECE_BYTES: usize = 48 << 10;

/// How the names of the temporary folders inside a run's folder begin.
const SCRATCH_PREFIXES: [&str; 2] = ["work-", "profile-"];

/// Sends the files under `results`. Only plain files go: a program may have left links or pipes
/// among its outputs.
pub(super) fn send(results: &Path) -> io::Result<()> {
    let pieces = BufWriter::with_capacity(PIECE_BYTES, PieceSender);
    let mut archive = tar::Builder::new(GzEncoder::new(pieces, Compression::fast()));

    let files = WalkDir::new(results)
        .into_iter()
        .filter_entry(|entry| !is_scratch(entry))
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    // Equal outputs are links to one file, which goes once.
    let mut sent: HashMap<u64, PathBuf> = HashMap::new();
    for file in files {
        let name = file.path().strip_prefix(results).unwrap_or(file.path());
        let metadata = file.metadata()?;
        if let Some(first) = sent.get(&metadata.ino()) {
            archive.append_link(&mut link_header(), name, first)?;
            continue;
        }
        archive.append_path_with_name(file.path(), name)?;
        // An empty log goes as a file, since the host's disk may have no links.
        if metadata.nlink() > 1 && metadata.len() > 0 {
            sent.insert(metadata.ino(), name.into());
        }
    }
    archive.into_inner()?.finish()?.flush()
}

fn link_header() -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(tar::EntryType::Link);
    header.set_size(0);
    header
}

fn is_scratch(entry: &DirEntry) -> bool {
    let is_directly_in_a_run = entry.depth() == 2;
    let name = entry.file_name().to_string_lossy();
    is_directly_in_a_run && SCRATCH_PREFIXES.iter().any(|start| name.starts_with(start))
}

/// Turns each write into a [`Message::Record`].
struct PieceSender;

impl Write for PieceSender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(PIECE_BYTES)];
        link::send(&Message::Record(protocol::encode(piece))).map_err(io::Error::other)?;
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
