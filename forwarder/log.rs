//! This process's log, in the form that `wire` describes.

use crate::system::{MAP_SHARED, PROT_READ_WRITE, mmap};
use crate::wire::{HEADER, MAGIC, TAIL};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) struct Log {
    /// Opened anew for each write, because a program may close descriptors that are not its own and reuse them.
    path: PathBuf,
    header: &'static [AtomicU64; 3],
    tail: &'static mut [u8],
    used: usize,
    flushed: u64,
    is_broken: bool,
}

impl Log {
    /// A file that stays too short for a header tells armbench that this failed.
    pub(crate) fn create(folder: &Path) -> Option<Self> {
        // After `exec`, a process starts another log.
        let paths = (0..).map(|number| folder.join(format!("{}-{number}", std::process::id())));
        let opened = |path: PathBuf| {
            (
                File::options()
                    .read(true)
                    .write(true)
                    .create_new(true)
                    .open(&path),
                path,
            )
        };
        let is_taken = |error: &io::Error| error.kind() == io::ErrorKind::AlreadyExists;
        let (file, path) = paths
            .map(opened)
            .find(|(file, _)| !file.as_ref().is_err_and(is_taken))?;
        let mut file = file.ok()?;
        // Real bytes, so that a full disk is an error here and no SIGBUS later.
        file.write_all(&vec![0; HEADER + TAIL]).ok()?;
        // SAFETY: the file has this length, and the mapping is never removed.
        let (header, tail) = unsafe {
            let start = mmap(
                std::ptr::null_mut(),
                HEADER + TAIL,
                PROT_READ_WRITE,
                MAP_SHARED,
                file.as_raw_fd(),
                0,
            );
            if start as isize == -1 {
                return None;
            }
            (
                &*start.cast::<[AtomicU64; 3]>(),
                std::slice::from_raw_parts_mut(start.add(HEADER), TAIL),
            )
        };
        header[0].store(MAGIC, Ordering::Release);
        Some(Self {
            path,
            header,
            tail,
            used: 0,
            flushed: 0,
            is_broken: false,
        })
    }

    pub(crate) fn append(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() && !self.is_broken {
            let (now, later) = bytes.split_at(bytes.len().min(TAIL - self.used));
            self.tail[self.used..][..now.len()].copy_from_slice(now);
            (self.used, bytes) = (self.used + now.len(), later);
            if self.used == TAIL {
                if let Err(error) = File::options()
                    .append(true)
                    .open(&self.path)
                    .and_then(|mut file| file.write_all(self.tail))
                {
                    self.header[2]
                        .store(error.raw_os_error().unwrap_or(5) as u64, Ordering::Release);
                    self.is_broken = true;
                    return;
                }
                (self.flushed, self.used) = (self.flushed + TAIL as u64, 0);
            }
            self.header[1].store(self.flushed + self.used as u64, Ordering::Release);
        }
    }
}
