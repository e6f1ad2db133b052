//! Reading and writing the kernel's files, or those of a folder that stands in for them.
//!
//! Every read and write has a time limit: `proxy_link` hands it to the `proxy` process, which does
//! the `access`.

mod access;
mod proxy;
mod proxy_link;
mod reading;
mod trace;

pub(crate) use proxy::serve as serve_as_proxy;
pub(super) use proxy_link::proxy_cpu_time;
pub(crate) use proxy_link::{stuck_files, stuck_warnings};
pub(super) use reading::{Texts, read, read_constant, read_number, read_numbers, read_together};
pub(super) use trace::paths_used_by;

use crate::support::error::{self, At};
use access::Writing;
use proxy::Task;
use proxy_link::Lease;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

/// A file that marks a stand-in as a snapshot of a real board.
pub(super) const SNAPSHOT_MARK: &str = "armbench-snapshot";

/// Nearly every board has this.
const FIRST_CPU_CLOCK: &str = "/sys/devices/system/cpu/cpufreq/policy0";

/// The kernel's files under `/sys` and `/proc`. Every write to them goes through here.
#[derive(Debug, Clone)]
pub(crate) struct Sysfs {
    /// A folder that holds what is under `/sys`, and `/proc` as its folder `proc`.
    stand_in: Option<PathBuf>,
    _proxy: Arc<Lease>,
}

impl Sysfs {
    pub(super) fn at(stand_in: Option<PathBuf>) -> error::Result<Self> {
        let real_folder = |folder: PathBuf| {
            let action = "open ARMBENCH_SYSFS,";
            fs::read_dir(&folder).at(action, &folder)?;
            fs::canonicalize(&folder).at(action, &folder)
        };
        let sysfs = Self {
            stand_in: stand_in.map(real_folder).transpose()?,
            _proxy: Arc::new(Lease::take()),
        };
        proxy_link::start_early_for(&sysfs.path(FIRST_CPU_CLOCK));
        Ok(sysfs)
    }

    /// Whether the files were saved from a board, so that no clock in them follows a pin.
    pub(super) fn is_snapshot(&self) -> bool {
        self.stand_in()
            .is_some_and(|root| root.join(SNAPSHOT_MARK).exists())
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

        let Ok(matches) = glob::glob(&self.full_pattern(pattern)) else {
            return Vec::new();
        };
        let mut paths: Vec<PathBuf> = matches.flatten().collect();
        paths.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
        for path in &paths {
            trace::note(path);
        }
        paths
    }

    /// The first folder that this user may not search for matches of `pattern`, or the first match
    /// whose `file` they may not read.
    pub(super) fn first_denied(&self, pattern: &str, file: &str) -> Option<PathBuf> {
        let is_denied = |error: &io::Error| error.kind() == io::ErrorKind::PermissionDenied;
        let fixed = self.path(fixed_folder(pattern)?);
        if fs::read_dir(&fixed).is_err_and(|error| is_denied(&error)) {
            return Some(fixed);
        }

        let mut matches = glob::glob(&self.full_pattern(pattern)).ok()?;
        matches.find_map(|found| match found {
            Ok(folder) => {
                let opened = fs::File::open(folder.join(file));
                opened
                    .is_err_and(|error| is_denied(&error))
                    .then_some(folder)
            }
            Err(failure) => is_denied(failure.error()).then(|| failure.path().into()),
        })
    }

    fn full_pattern(&self, pattern: &str) -> String {
        let Some(root) = &self.stand_in else {
            return pattern.into();
        };
        let root = glob::Pattern::escape(&root.to_string_lossy());
        format!("{root}/{}", path_in_stand_in(pattern))
    }

    /// The path without links, unless they lead out of the kernel's files.
    pub(super) fn resolve(&self, path: &Path) -> Option<PathBuf> {
        trace::note(path);
        let real = fs::canonicalize(path).ok()?;
        let is_inside = match &self.stand_in {
            Some(root) => real.starts_with(root),
            None => real.starts_with("/sys") || real.starts_with("/proc"),
        };
        is_inside.then_some(real)
    }

    pub(super) fn check_writable(&self, path: &Path) -> io::Result<()> {
        access::open_to_write(&self.writable_file(path)?)?;
        Ok(())
    }

    pub(super) fn write(&self, path: &Path, value: impl Display) -> Result<(), String> {
        self.write_text(path, format!("{value}\n"))
            .map_err(|cause| format!("cannot write {value} to {}: {cause}", path.display()))
    }

    fn write_text(&self, path: &Path, text: String) -> io::Result<()> {
        let writing = Writing {
            file: self.writable_file(path)?,
            text,
            is_plain_file: self.stand_in.is_some(),
        };
        let Some(answer) = proxy_link::perform(Task::Write(writing)) else {
            return Err(io::Error::other("its driver does not answer"));
        };
        answer
            .error
            .map_or(Ok(()), |cause| Err(io::Error::other(cause)))
    }

    /// The real path of `path`, if that is one of the kernel's files and takes writes.
    fn writable_file(&self, path: &Path) -> io::Result<PathBuf> {
        let Some(real) = self.resolve(path) else {
            return Err(io::Error::other("it is missing, or leads out of sysfs"));
        };
        // sysfs refuses even root a file with no write bit, and a stand-in should do the same.
        let metadata = fs::metadata(&real)?;
        if !metadata.is_file() || metadata.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        Ok(real)
    }
}

/// Where a stand-in keeps a kernel's path: `/sys/class` at `class`, and `/proc/a` at `proc/a`.
pub(super) fn path_in_stand_in(absolute: &str) -> &str {
    let path = absolute.strip_prefix("/sys/").unwrap_or(absolute);
    path.trim_start_matches('/')
}

/// The folder that every match of a glob lies below, unless that is the root.
fn fixed_folder(pattern: &str) -> Option<&str> {
    let before_wildcards = pattern.split(['*', '?', '[']).next()?;
    let (folder, _) = before_wildcards.rsplit_once('/')?;
    (!folder.is_empty()).then_some(folder)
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
