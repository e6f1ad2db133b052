//! Reading and writing the kernel's files, or those of a folder that stands in for them.

use crate::project::home::path_variable;
use crate::support::error::{At, Result};
use rustix::fs::{Mode, OFlags};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, Default)]
pub(crate) struct Sysfs {
    stand_in: Option<PathBuf>,
}

impl Sysfs {
    pub(crate) fn from_environment() -> Result<Self> {
        Self::at(path_variable("ARMBENCH_SYSFS"))
    }

    pub(crate) fn at(stand_in: Option<PathBuf>) -> Result<Self> {
        let open = |path: PathBuf| {
            fs::read_dir(&path)
                .and_then(|_| fs::canonicalize(&path))
                .at("open ARMBENCH_SYSFS,", &path)
        };
        Ok(Self {
            stand_in: stand_in.map(open).transpose()?,
        })
    }

    pub(crate) fn stand_in(&self) -> Option<&Path> {
        self.stand_in.as_deref()
    }

    /// A stand-in holds what is under `/sys`, and `/proc` as its folder `proc`.
    pub(crate) fn path(&self, absolute: &str) -> PathBuf {
        match &self.stand_in {
            Some(root) => root.join(
                absolute
                    .strip_prefix("/sys/")
                    .unwrap_or(absolute)
                    .trim_start_matches('/'),
            ),
            None => absolute.into(),
        }
    }

    /// What matches an absolute glob, with `cpu2` before `cpu10`.
    pub(crate) fn glob(&self, pattern: &str) -> Vec<PathBuf> {
        // Most patterns are for other vendors' boards, and one look rules them out.
        let fixed = pattern
            .split(['*', '?', '['])
            .next()
            .and_then(|start| start.rsplit_once('/'));
        if fixed.is_some_and(|(folder, _)| {
            !folder.is_empty() && !self.path(&format!("{folder}/")).exists()
        }) {
            return Vec::new();
        }
        let escaped = Self {
            stand_in: self
                .stand_in
                .as_ref()
                .map(|root| glob::Pattern::escape(&root.to_string_lossy()).into()),
        };
        let mut paths: Vec<PathBuf> = glob::glob(&escaped.path(pattern).to_string_lossy())
            .into_iter()
            .flatten()
            .flatten()
            .collect();
        paths.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
        paths
    }

    /// The path without links, unless they lead out of the kernel's files.
    pub(crate) fn resolve(&self, path: &Path) -> Option<PathBuf> {
        fs::canonicalize(path)
            .ok()
            .filter(|real| match &self.stand_in {
                Some(root) => real.starts_with(root),
                None => real.starts_with("/sys") || real.starts_with("/proc"),
            })
    }

    pub(crate) fn check_writable(&self, path: &Path) -> io::Result<()> {
        self.open_to_write(path).map(drop)
    }

    pub(crate) fn write(
        &self,
        path: &Path,
        value: impl std::fmt::Display,
    ) -> std::result::Result<(), String> {
        let text = format!("{value}\n");
        let written = self.open_to_write(path).and_then(|mut file| {
            file.write_all(text.as_bytes())?;
            if self.stand_in.is_some() {
                file.set_len(text.len() as u64)
            } else {
                Ok(())
            }
        });
        written.map_err(|cause| format!("cannot write {value} to {}: {cause}", path.display()))
    }

    fn open_to_write(&self, path: &Path) -> io::Result<File> {
        let real = self
            .resolve(path)
            .ok_or_else(|| io::Error::other("it is missing, or leads out of sysfs"))?;
        // sysfs refuses even root a file with no write bit, and a stand-in should do the same.
        let metadata = fs::metadata(&real)?;
        if !metadata.is_file() || metadata.permissions().mode() & 0o222 == 0 {
            return Err(io::Error::other("it is read-only"));
        }
        Ok(rustix::fs::open(
            &real,
            OFlags::WRONLY | OFlags::NOFOLLOW | OFlags::CLOEXEC,
            Mode::empty(),
        )?
        .into())
    }
}

pub(crate) fn read(path: impl AsRef<Path>) -> Option<String> {
    let (mut file, mut bytes) = (File::open(path).ok()?, vec![0; 256]);
    let length = file.read(&mut bytes).ok()?;
    // Most files are one number, and sampling them should take as few calls as it can.
    if length == bytes.len() {
        _ = file.take(64 << 10).read_to_end(&mut bytes).ok()?;
    } else {
        bytes.truncate(length);
    }
    Some(
        String::from_utf8_lossy(&bytes)
            .trim_matches(|c: char| c.is_whitespace() || c == '\0')
            .into(),
    )
}

pub(crate) fn read_number(path: impl AsRef<Path>) -> Option<i64> {
    read(path)?.parse().ok()
}

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}
