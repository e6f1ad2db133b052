//! Readers see the old content or the new, also after a crash or a power cut.

use crate::support::error::{At, Result};
use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use tempfile::TempPath;

const MODE: u32 = 0o644;

/// The new content. Where the file system allows, it has no name until it is whole, so a kill leaves nothing.
struct Part<'a> {
    file: File,
    name: Option<TempPath>,
    path: &'a Path,
}

impl<'a> Part<'a> {
    fn new(path: &'a Path) -> io::Result<Self> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        match rustix::fs::open(folder_of(path), flags, Mode::from_raw_mode(MODE)) {
            Ok(file) => Ok(Self {
                file: file.into(),
                name: None,
                path,
            }),
            Err(_) => Self::named(path),
        }
    }

    fn named(path: &'a Path) -> io::Result<Self> {
        let (file, name) = beside(path, |name| {
            File::options()
                .write(true)
                .create_new(true)
                .mode(MODE)
                .open(name)
        })?;
        Ok(Self {
            file,
            name: Some(name),
            path,
        })
    }

    fn put_in_place(mut self) -> io::Result<()> {
        self.file.sync_data()?;
        let open = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        let link = |name: &Path| {
            Ok(rustix::fs::linkat(
                CWD,
                &open,
                CWD,
                name,
                AtFlags::SYMLINK_FOLLOW,
            )?)
        };
        if let Some(name) = self
            .name
            .take()
            .or_else(|| Some(beside(self.path, link).ok()?.1))
        {
            return Ok(name.persist(self.path)?);
        }
        // Android allows no links.
        let mut copy = Self::named(self.path)?;
        self.file.rewind()?;
        io::copy(&mut self.file, &mut copy.file)?;
        copy.put_in_place()
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

fn beside<T>(path: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    Ok(tempfile::Builder::new()
        .prefix(".part")
        .make_in(folder_of(path), make)?
        .into_parts())
}

pub(crate) fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut part = Part::new(path)?;
    part.file.write_all(content)?;
    part.put_in_place()
}

pub(crate) fn write_json(path: &Path, value: &impl serde::Serialize) -> io::Result<()> {
    let mut content = serde_json::to_vec_pretty(value)?;
    content.push(b'\n');
    write_atomically(path, &content)
}

/// Writes a file that the user named. It is replaced only when `write` succeeds; a device or pipe is written through.
pub(crate) fn write_with(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let fill = |file: &File| {
        let mut out = io::BufWriter::new(file);
        write(&mut out).and_then(|()| out.flush().at("write", path))
    };
    // A link stays a link. One such as /dev/stdout stands for a file that is open already.
    let is_open = path.starts_with("/dev") || path.starts_with("/proc");
    let real = fs::canonicalize(path)
        .ok()
        .filter(|_| !is_open)
        .unwrap_or_else(|| path.into());
    if real.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return fill(&File::create(path).at("write", path)?);
    }
    let part = Part::new(&real).at("write", path)?;
    fill(&part.file)?;
    part.put_in_place().at("write", path)
}

/// To a file that the user named, whose folder is made.
pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
    let mut source = File::open(from).at("read", from)?;
    fs::create_dir_all(folder_of(to)).at("create", folder_of(to))?;
    write_with(to, |out| {
        io::copy(&mut source, out)
            .map(drop)
            .at(&format!("copy {} to", from.display()), to)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_that_cannot_be_linked_is_copied() {
        let folder = tempfile::tempdir().unwrap();
        let (path, gone) = (folder.path().join("file"), folder.path().join("gone"));
        let mut file = File::create_new(&gone).unwrap();
        fs::remove_file(gone)
            .and_then(|()| file.write_all(b"new"))
            .unwrap();
        Part {
            file,
            name: None,
            path: &path,
        }
        .put_in_place()
        .unwrap();
        assert_eq!(
            (
                fs::read(path).unwrap(),
                fs::read_dir(folder.path()).unwrap().count()
            ),
            (b"new".into(), 1)
        );
    }
}
