//! Packs armbench's own source, from which an installed armbench builds its agents.

use crate::identity;
use flate2::Compression;
use flate2::write::GzEncoder;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

const FOLDERS: [&str; 5] = ["build", "forwarder", "meta", "programs", "src"];
const MANIFESTS: [&str; 2] = ["Cargo.toml", "Cargo.lock"];

/// Leaves `source.tar.gz` in `out_dir`.
pub(crate) fn pack(out_dir: &Path) -> io::Result<()> {
    let file = File::create(out_dir.join("source.tar.gz"))?;
    let mut archive = tar::Builder::new(GzEncoder::new(file, Compression::default()));
    archive.mode(tar::HeaderMode::Deterministic);

    let mut paths = identity::files_in(&FOLDERS)?;
    for manifest in MANIFESTS {
        println!("cargo::rerun-if-changed={manifest}");
        paths.push(PathBuf::from(manifest));
    }
    for path in paths {
        archive.append_path(path)?;
    }
    archive.into_inner()?.finish()?;
    Ok(())
}
