//! Writes after which readers see the old content or the new, even after a crash or a power cut.
//!
//! A file that is replaced keeps its mode and its owner. A new one follows the umask.

use super::access::FileAccess;
use super::owner::{is_another_user, is_open_to_all};
use crate::support::error::{At, Error, Result};
use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempPath};

pub(crate) fn write_json(path: &Path, value: &impl serde::Serialize) -> io::Result<()> {
    write_atomically(path, &json_text(value)?)
}

/// Writes a file that every user can read, whatever the umask.
pub(crate) fn write_public_json(path: &Path, value: &impl serde::Serialize) -> io::Result<()> {
    replace(path, &json_text(value)?, &FileAccess::Public)
}

pub(crate) fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    replace(path, content, &FileAccess::to_replace(path))
}

fn json_text(value: &impl serde::Serialize) -> io::Result<Vec<u8>> {
    let mut content = serde_json::to_vec_pretty(value)?;
    content.push(b'\n');
    Ok(content)
}

fn replace(path: &Path, content: &[u8], access: &FileAccess) -> io::Result<()> {
    let mut replacement = Replacement::new(path, access)?;
    replacement.file.write_all(content)?;
    replacement.put_in_place()
}

/// Copies to a file that the user named, and makes its folder.
pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
    let mut source = File::open(from).at("read", from)?;
    let folder = folder_of(to);
    fs::create_dir_all(folder).at("create", folder)?;

    write_with(to, |out| {
        io::copy(&mut source, out).at(&format!("copy {} to", from.display()), to)?;
        Ok(())
    })
}

/// Writes a file that the user named. It is replaced only when `write` succeeds.
/// A device or a pipe cannot be replaced, and is written through.
pub(crate) fn write_with(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::new(file);
        write(&mut out)?;
        out.flush().at("write", path)
    };

    refuse_planted_link(path)?;
    let destination = follow_links(path);
    let is_special = destination
        .symlink_metadata()
        .is_ok_and(|metadata| !metadata.is_file());
    if is_special {
        return fill(&File::create(path).at("write", path)?);
    }

    let access = FileAccess::to_replace(&destination);
    let replacement = Replacement::new(&destination, &access).at("write", path)?;
    fill(&replacement.file)?;
    replacement.put_in_place().at("write", path)
}

/// In a folder such as `/tmp`, another user's link could aim the write at any file of ours. The
/// kernel guards against that only when it follows the link itself.
fn refuse_planted_link(path: &Path) -> Result<()> {
    let is_foreign_link = path
        .symlink_metadata()
        .is_ok_and(|link| link.is_symlink() && is_another_user(link.uid()));
    if is_foreign_link && is_open_to_all(folder_of(path)) {
        let message = format!("{} is a link that another user made", path.display());
        return Err(Error::usage(message).help("choose another name"));
    }
    Ok(())
}

/// The file to replace, so that a link stays a link.
fn follow_links(path: &Path) -> PathBuf {
    // A link such as /dev/stdout stands for a file that is open already, which must not be
    // replaced.
    if path.starts_with("/dev") || path.starts_with("/proc") {
        return path.into();
    }
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}

/// The new content of a file. Where the file system allows, it has no name until it is whole, so
/// that a kill leaves nothing behind.
struct Replacement<'a> {
    file: File,
    temporary_name: Option<TempPath>,
    destination: &'a Path,
    access: &'a FileAccess,
}

impl<'a> Replacement<'a> {
    fn new(destination: &'a Path, access: &'a FileAccess) -> io::Result<Self> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let mode = Mode::from_raw_mode(access.first_mode());
        let Ok(nameless) = rustix::fs::open(folder_of(destination), flags, mode) else {
            return Self::named(destination, access);
        };
        Ok(Self {
            file: nameless.into(),
            temporary_name: None,
            destination,
            access,
        })
    }

    /// A replacement that has a temporary name from the start.
    fn named(destination: &'a Path, access: &'a FileAccess) -> io::Result<Self> {
        let mut options = File::options();
        options
            .write(true)
            .create_new(true)
            .mode(access.first_mode());
        let (file, name) = create_beside(destination, |name| options.open(name))?.into_parts();
        Ok(Self {
            file,
            temporary_name: Some(name),
            destination,
            access,
        })
    }

    /// Syncs the content, and renames it over the destination.
    fn put_in_place(mut self) -> io::Result<()> {
        self.access.grant(&self.file, self.destination);
        self.file.sync_data()?;
        let name = self.temporary_name.take().or_else(|| self.link().ok());
        if let Some(name) = name {
            return Ok(name.persist(self.destination)?);
        }

        // The nameless file could not be linked, as on Android, so it is copied to a named one.
        let mut copy = Self::named(self.destination, self.access)?;
        self.file.rewind()?;
        io::copy(&mut self.file, &mut copy.file)?;
        copy.put_in_place()
    }

    /// Gives the nameless file a temporary name.
    fn link(&self) -> io::Result<TempPath> {
        let open_file = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        let linked = create_beside(self.destination, |name| {
            rustix::fs::linkat(CWD, &open_file, CWD, name, AtFlags::SYMLINK_FOLLOW)?;
            Ok(())
        })?;
        Ok(linked.into_temp_path())
    }
}

/// Calls `create` with an unused name in the folder of `path`.
fn create_beside<T>(
    path: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new()
        .prefix(".part")
        .make_in(folder_of(path), create)
}

fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replacement_that_cannot_be_linked_is_copied() {
        let folder = tempfile::tempdir().unwrap();
        let destination = folder.path().join("file");

        // The kernel does not link a file that was deleted.
        let deleted = folder.path().join("deleted");
        let mut file = File::create_new(&deleted).unwrap();
        fs::remove_file(deleted).unwrap();
        file.write_all(b"new").unwrap();

        let replacement = Replacement {
            file,
            temporary_name: None,
            destination: &destination,
            access: &FileAccess::Public,
        };
        replacement.put_in_place().unwrap();

        assert_eq!(fs::read(&destination).unwrap(), b"new");
        assert_eq!(destination.metadata().unwrap().mode() & 0o777, 0o644);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
