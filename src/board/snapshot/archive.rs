//! A snapshot's file: a tar archive in gzip, with no date and no owner.
//!
//! Such a file comes from a stranger, so unpacking it makes nothing that leads out of its folder.

use super::{Node, Snapshot};
use crate::board::sysfs::SNAPSHOT_MARK;
use crate::project::home::Home;
use crate::support::error::{At, Error, Result};
use crate::support::files::{self, Scratch};
use crate::support::limits;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use tar::{EntryType, Header};

const FOLDER_MODE: u32 = 0o755;
const WRITABLE_MODE: u32 = 0o644;
const READ_ONLY_MODE: u32 = 0o444;
const WRITE_BITS: u32 = 0o222;

/// Unpacks the snapshot in `file`, unless that has been done, and returns its folder. The folder
/// stays, so that one command sees what another has pinned.
pub(in crate::board) fn unpack(file: &Path, home: &Home) -> Result<PathBuf> {
    let digest = files::sha256(file).at("read", file)?;
    let parent = home.data.join("snapshots");
    let folder = parent.join(files::short_hash(digest));
    if folder.is_dir() {
        return Ok(folder);
    }

    let not_a_snapshot = |cause: io::Error| {
        Error::usage(format!(
            "ARMBENCH_SYSFS names {}, which is no snapshot: {cause}",
            file.display()
        ))
        .help("name a folder, or a file that `armbench doctor --snapshot` wrote")
    };
    let snapshot = File::open(file)
        .and_then(Snapshot::read)
        .map_err(not_a_snapshot)?;
    if !snapshot.nodes.contains_key(SNAPSHOT_MARK) {
        let cause = format!("it has no {SNAPSHOT_MARK} at its top");
        return Err(not_a_snapshot(io::Error::other(cause)));
    }
    let scratch = Scratch::within(&parent)?;
    let draft = scratch.path().join("sys");
    snapshot.lay_out(&draft).at("unpack", file)?;
    // Another command may have been quicker.
    if let Err(cause) = fs::rename(&draft, &folder)
        && !folder.is_dir()
    {
        return Err(cause).at("create", &folder);
    }
    Ok(folder)
}

impl Snapshot {
    pub(crate) fn save(&self, file: &Path) -> Result<()> {
        files::write_with(file, |out| self.write(out).at("write", file))
    }

    fn write(&self, out: impl Write) -> io::Result<()> {
        let mut archive = tar::Builder::new(GzEncoder::new(out, Compression::default()));
        for (name, node) in &self.nodes {
            match node {
                Node::Folder => {
                    let mut header = header(EntryType::Directory, FOLDER_MODE, 0);
                    archive.append_data(&mut header, name, io::empty())?;
                }
                Node::File { text, is_writable } => {
                    let line = format!("{text}\n");
                    let mut header =
                        header(EntryType::Regular, file_mode(*is_writable), line.len());
                    archive.append_data(&mut header, name, line.as_bytes())?;
                }
                Node::Link(target) => {
                    let mut header = header(EntryType::Symlink, FOLDER_MODE, 0);
                    archive.append_link(&mut header, name, way_between(name, target))?;
                }
            }
        }
        archive.into_inner()?.finish()?;
        Ok(())
    }

    fn read(source: impl Read) -> io::Result<Self> {
        let limit = limits::SNAPSHOT_BYTES;
        let mut bytes = Vec::new();
        GzDecoder::new(source)
            .take(limit as u64 + 1)
            .read_to_end(&mut bytes)?;
        if bytes.len() > limit {
            let limit = limits::show_bytes(limit);
            return Err(io::Error::other(format!("it holds more than {limit}")));
        }

        let mut snapshot = Self::default();
        for entry in tar::Archive::new(bytes.as_slice()).entries()? {
            let mut entry = entry?;
            let name = inside(&entry.path()?)?;
            let node = match entry.header().entry_type() {
                EntryType::Directory => Node::Folder,
                EntryType::Regular => Node::File {
                    is_writable: entry.header().mode()? & WRITE_BITS != 0,
                    text: io::read_to_string(&mut entry)?.trim_end().into(),
                },
                EntryType::Symlink => {
                    let way = entry.link_name()?.unwrap_or_default();
                    Node::Link(inside(&Path::new(&name).join("..").join(way))?)
                }
                _ => {
                    return Err(io::Error::other(format!(
                        "{name} is no file, folder or link"
                    )));
                }
            };
            snapshot.nodes.insert(name, node);
        }
        Ok(snapshot)
    }

    /// The links are made last, so that nothing is made through one.
    fn lay_out(&self, root: &Path) -> io::Result<()> {
        fs::create_dir(root)?;
        let mut links = Vec::new();
        for (name, node) in &self.nodes {
            let path = root.join(name);
            fs::create_dir_all(path.parent().unwrap_or(root))?;
            match node {
                Node::Folder => fs::create_dir_all(path)?,
                Node::File { text, is_writable } => {
                    fs::write(&path, format!("{text}\n"))?;
                    fs::set_permissions(path, Permissions::from_mode(file_mode(*is_writable)))?;
                }
                Node::Link(target) => links.push((way_between(name, target), path)),
            }
        }
        links
            .into_iter()
            .try_for_each(|(way, link)| symlink(way, link))
    }
}

fn header(kind: EntryType, mode: u32, size: usize) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size as u64);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}

fn file_mode(is_writable: bool) -> u32 {
    if is_writable {
        WRITABLE_MODE
    } else {
        READ_ONLY_MODE
    }
}

/// The relative path that leads from the link `name` to `target`.
fn way_between(name: &str, target: &str) -> String {
    "../".repeat(name.matches('/').count()) + target
}

/// `path` without `.` and `..`. It is an error if it leads out of the archive.
fn inside(path: &Path) -> io::Result<String> {
    let leads_out = || io::Error::other(format!("{} leads out of it", path.display()));
    let mut parts = Vec::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => parts.push(name.to_string_lossy()),
            Component::CurDir => {}
            Component::ParentDir => drop(parts.pop().ok_or_else(leads_out)?),
            Component::RootDir | Component::Prefix(_) => return Err(leads_out()),
        }
    }
    Ok(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::seeded;
    use proptest::prelude::*;

    fn node() -> impl Strategy<Value = Node> {
        let file = ("[a-z0-9]{0,8}", any::<bool>());
        prop_oneof![
            any::<()>().prop_map(|()| Node::Folder),
            file.prop_map(|(text, is_writable)| Node::File { text, is_writable }),
            "[ab](/[ab]){0,2}".prop_map(Node::Link),
        ]
    }

    fn archive(snapshot: &Snapshot) -> Vec<u8> {
        let mut bytes = Vec::new();
        snapshot.write(&mut bytes).unwrap();
        bytes
    }

    #[test]
    fn a_link_that_leads_out_is_refused() {
        for target in ["../secret", "a/../../secret"] {
            let nodes = [("a/link".into(), Node::Link(target.into()))].into();
            let error = Snapshot::read(archive(&Snapshot { nodes }).as_slice()).unwrap_err();
            assert!(error.to_string().contains("leads out"), "{error}");
        }
    }

    proptest! {
        #![proptest_config(seeded::config())]

        #[test]
        fn an_archive_reads_back_and_stays_in_its_folder(
            nodes in prop::collection::btree_map("[ab](/[ab]){0,2}", node(), 0..6)
        ) {
            let snapshot = Snapshot { nodes };
            let read = Snapshot::read(archive(&snapshot).as_slice()).unwrap();
            prop_assert_eq!(format!("{read:?}"), format!("{snapshot:?}"));

            let parent = tempfile::tempdir().unwrap();
            let root = parent.path().canonicalize().unwrap().join("sys");
            // A file or a link with something below it cannot be laid out.
            let _ = read.lay_out(&root);
            for name in read.nodes.keys() {
                if let Ok(real) = root.join(name).canonicalize() {
                    prop_assert!(real.starts_with(&root));
                }
            }
        }
    }
}
