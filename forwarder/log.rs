//! Writes this process's log, in the form that `wire` describes.

use crate::system::{self, EIO, MAP_FAILED, MAP_SHARED, PROT_READ, PROT_WRITE};
use crate::wire::{HEADER, MAGIC, TAIL};
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

/// The start of the file.
#[repr(C)]
struct Header {
    magic: AtomicU64,
    logged_bytes: AtomicU64,
    error_number: AtomicU64,
}

/// A log whose header and tail are mapped into memory.
pub(crate) struct Log {
    /// Opened anew for each write, because a program may close descriptors that are not its own
    /// and reuse them.
    path: PathBuf,
    header: &'static Header,
    tail: &'static mut [u8],
    bytes_in_tail: usize,
    flushed_bytes: u64,
    is_broken: bool,
}

impl Log {
    /// Starts this process's log in `folder`. If that fails halfway, armbench can tell from a file
    /// that is too short or has no magic number.
    pub(crate) fn create(folder: &Path) -> Option<Self> {
        let (mut file, path) = create_file(folder)?;
        // Real bytes, so that a full disk is an error here and no SIGBUS later.
        file.write_all(&vec![0; HEADER + TAIL]).ok()?;

        let start = map(&file)?;
        // SAFETY: the mapping is aligned to a page and is never removed, the file is as long as
        // the mapping, and nothing else in this process refers to it.
        let header = unsafe { &*start.cast::<Header>() };
        // SAFETY: as for the header, which the tail does not overlap.
        let tail = unsafe { std::slice::from_raw_parts_mut(start.byte_add(HEADER).cast(), TAIL) };

        header.magic.store(MAGIC, Ordering::Release);
        Some(Self {
            path,
            header,
            tail,
            bytes_in_tail: 0,
            flushed_bytes: 0,
            is_broken: false,
        })
    }

    pub(crate) fn append(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() && !self.is_broken {
            let free = &mut self.tail[self.bytes_in_tail..];
            let (fitting, rest) = bytes.split_at(bytes.len().min(free.len()));
            free[..fitting.len()].copy_from_slice(fitting);
            self.bytes_in_tail += fitting.len();
            bytes = rest;

            if self.bytes_in_tail == TAIL
                && let Err(error) = self.flush_tail()
            {
                self.give_up(&error);
                return;
            }
            let logged = self.flushed_bytes + self.bytes_in_tail as u64;
            self.header.logged_bytes.store(logged, Ordering::Release);
        }
    }

    /// Moves the full tail to the end of the file.
    fn flush_tail(&mut self) -> io::Result<()> {
        let mut file = File::options().append(true).open(&self.path)?;
        file.write_all(self.tail)?;
        self.flushed_bytes += TAIL as u64;
        self.bytes_in_tail = 0;
        Ok(())
    }

    fn give_up(&mut self, error: &io::Error) {
        let number = error.raw_os_error().unwrap_or(EIO).cast_unsigned();
        let in_header = &self.header.error_number;
        in_header.store(number.into(), Ordering::Release);
        self.is_broken = true;
    }
}

/// Creates `PID-N` with the first `N` that is free: after `exec`, a process starts another log.
fn create_file(folder: &Path) -> Option<(File, PathBuf)> {
    let mut options = File::options();
    options.read(true).write(true).create_new(true);
    for number in 0..u32::MAX {
        let path = folder.join(format!("{}-{number}", std::process::id()));
        match options.open(&path) {
            Ok(file) => return Some((file, path)),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(_) => break,
        }
    }
    None
}

/// Maps the header and the tail.
fn map(file: &File) -> Option<*mut std::ffi::c_void> {
    // SAFETY: the kernel chooses the address, so no memory that is in use is replaced.
    let start = unsafe {
        system::mmap(
            std::ptr::null_mut(),
            HEADER + TAIL,
            PROT_READ | PROT_WRITE,
            MAP_SHARED,
            file.as_raw_fd(),
            0,
        )
    };
    (start.addr() != MAP_FAILED).then_some(start)
}
