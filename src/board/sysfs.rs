//! Reading and writing the kernel's files, or those of a folder that stands in for them.

use crate::project::home::path_variable;
use crate::support::error::{self, At};
use crate::support::text::pattern;
use crate::support::values::Pattern;
use rustix::fs::{Mode, OFlags};
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// Most files are one number, and sampling them should take as few calls as it can.
const FIRST_READ_BYTES: usize = 256;
/// How much more is read of a file that fills the first read.
const FURTHER_BYTES: u64 = 64 << 10;

/// The kernel's files under `/sys` and `/proc`. Every write to them goes through here.
#[derive(Debug, Clone, Default)]
pub(crate) struct Sysfs {
    /// A folder that holds what is under `/sys`, and `/proc` as its folder `proc`.
    stand_in: Option<PathBuf>,
}

impl Sysfs {
    pub(super) fn from_environment() -> error::Result<Self> {
        Self::at(path_variable("ARMBENCH_SYSFS"))
    }

    pub(super) fn at(stand_in: Option<PathBuf>) -> error::Result<Self> {
        let Some(folder) = stand_in else {
            return Ok(Self::default());
        };
        let action = "open ARMBENCH_SYSFS,";
        fs::read_dir(&folder).at(action, &folder)?;
        let real_folder = fs::canonicalize(&folder).at(action, &folder)?;
        Ok(Self {
            stand_in: Some(real_folder),
        })
    }

    pub(crate) fn stand_in(&self) -> Option<&Path> {
        self.stand_in.as_deref()
    }

    /// Where to find what the kernel has at `absolute`.
    pub(super) fn path(&self, absolute: &str) -> PathBuf {
        match &self.stand_in {
            Some(root) => root.join(path_in_stand_in(absolute)),
            None => absolute.into(),
        }
    }

    /// What matches an absolute glob, with `cpu2` before `cpu10`.
    pub(super) fn glob(&self, pattern: &str) -> Vec<PathBuf> {
        // Most patterns are for other vendors' boards, and one look rules them out.
        if let Some(folder) = fixed_folder(pattern)
            && !self.path(&format!("{folder}/")).exists()
        {
            return Vec::new();
        }

        let full_pattern = match &self.stand_in {
            Some(root) => {
                let root = glob::Pattern::escape(&root.to_string_lossy());
                Path::new(&root).join(path_in_stand_in(pattern))
            }
            None => pattern.into(),
        };
        let Ok(matches) = glob::glob(&full_pattern.to_string_lossy()) else {
            return Vec::new();
        };
        let mut paths: Vec<PathBuf> = matches.flatten().collect();
        paths.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
        paths
    }

    /// The path without links, unless they lead out of the kernel's files.
    pub(super) fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let real = fs::canonicalize(path).ok()?;
        let is_inside = match &self.stand_in {
            Some(root) => real.starts_with(root),
            None => real.starts_with("/sys") || real.starts_with("/proc"),
        };
        is_inside.then_some(real)
    }

    pub(super) fn check_writable(&self, path: &Path) -> io::Result<()> {
        self.open_to_write(path)?;
        Ok(())
    }

    pub(super) fn write(&self, path: &Path, value: impl Display) -> Result<(), String> {
        self.write_text(path, &format!("{value}\n"))
            .map_err(|cause| format!("cannot write {value} to {}: {cause}", path.display()))
    }

    fn write_text(&self, path: &Path, text: &str) -> io::Result<()> {
        let mut file = self.open_to_write(path)?;
        file.write_all(text.as_bytes())?;
        // A plain file would keep the end of a longer value.
        if self.stand_in.is_some() {
            file.set_len(text.len() as u64)?;
        }
        Ok(())
    }

    /// Opens only a file that exists among the kernel's, and never makes one.
    fn open_to_write(&self, path: &Path) -> io::Result<File> {
        let Some(real) = self.resolve(path) else {
            return Err(io::Error::other("it is missing, or leads out of sysfs"));
        };
        // sysfs refuses even root a file with no write bit, and a stand-in should do the same.
        let metadata = fs::metadata(&real)?;
        if !metadata.is_file() || metadata.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }

        let flags = OFlags::WRONLY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        Ok(rustix::fs::open(&real, flags, Mode::empty())?.into())
    }
}

/// Where a stand-in keeps a kernel's path: `/sys/class` at `class`, and `/proc/a` at `proc/a`.
fn path_in_stand_in(absolute: &str) -> &str {
    let path = absolute.strip_prefix("/sys/").unwrap_or(absolute);
    path.trim_start_matches('/')
}

/// The folder that every match of a glob lies below, unless that is the root.
fn fixed_folder(pattern: &str) -> Option<&str> {
    let before_wildcards = pattern.split(['*', '?', '[']).next()?;
    let (folder, _) = before_wildcards.rsplit_once('/')?;
    (!folder.is_empty()).then_some(folder)
}

/// A file's text, without the white space and NULs around it.
pub(super) fn read(path: impl AsRef<Path>) -> Option<String> {
    let mut file = File::open(path).ok()?;
    let mut bytes = vec![0; FIRST_READ_BYTES];
    let length = file.read(&mut bytes).ok()?;
    bytes.truncate(length);
    if length == FIRST_READ_BYTES {
        file.take(FURTHER_BYTES).read_to_end(&mut bytes).ok()?;
    }

    let text = String::from_utf8_lossy(&bytes);
    let trimmed = text.trim_matches(|c: char| c.is_whitespace() || c == '\0');
    Some(trimmed.into())
}

/// The number in a file that holds nothing else.
pub(super) fn read_number(path: impl AsRef<Path>) -> Option<i64> {
    read(path)?.parse().ok()
}

/// The whole numbers in a file, or those that `regex` picks.
pub(super) fn read_numbers(path: &Path, regex: Option<&Pattern>) -> Vec<i64> {
    let text = read(path).unwrap_or_default();
    if let Some(regex) = regex {
        let values = regex.values(&text);
        return values.filter_map(|value| value.parse().ok()).collect();
    }
    // The usual file, which is sampled often, needs no search.
    if let Ok(only) = text.parse() {
        return vec![only];
    }
    pattern!(r"-?[0-9]+")
        .find_iter(&text)
        .filter_map(|found| found.as_str().parse().ok())
        .collect()
}

/// The last part of `path`, as text.
pub(super) fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_is_fixed_up_to_its_first_wildcard() {
        assert_eq!(fixed_folder("/sys/class/mali*/a"), Some("/sys/class"));
        assert_eq!(fixed_folder("/proc/gpufreq"), Some("/proc"));
        assert_eq!(fixed_folder("/s*/class"), None);
    }
}
