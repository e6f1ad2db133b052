//! Notices the program's processes that use OpenCL without the forwarder.
//!
//! The forwarder gets into a process through its environment, which any parent can change. Such a
//! process leaves no trace, so it has to be seen while it runs.

use crate::process::{Lookout, ProcessStat};
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

/// How the files of OpenCL's loader and of Mali's driver begin.
const LIBRARY_NAMES: [&str; 3] = ["libOpenCL.so", "libmali", "libGLES_mali"];

/// Reads which files each process has mapped.
#[derive(Debug)]
pub(super) struct BypassWatch {
    /// The name of the folder of logs, which is unique.
    logs_name: String,
    /// The real path of the driver that the user named.
    driver: Option<PathBuf>,
    seen: RefCell<HashMap<i32, SeenProcess>>,
}

/// What the last look at a process showed.
#[derive(Debug)]
struct SeenProcess {
    name: String,
    mapped_bytes: u64,
    usage: OpenClUsage,
}

/// What a process's mapped files say of its use of OpenCL.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum OpenClUsage {
    None,
    /// It has a real library, and no log so far.
    Unlogged,
    Logged,
}

impl BypassWatch {
    pub(super) fn new(logs: &Path, driver: Option<&Path>) -> Self {
        let logs_name = logs.file_name().unwrap_or_default();
        Self {
            logs_name: logs_name.to_string_lossy().into(),
            driver: driver.and_then(|driver| fs::canonicalize(driver).ok()),
            seen: RefCell::default(),
        }
    }

    /// A warning for each name of a process that had an OpenCL library, and is not in `logged`.
    pub(super) fn warnings(&self, logged: &HashSet<u32>) -> Vec<String> {
        let mut names = BTreeSet::new();
        for (pid, process) in self.seen.take() {
            // The forwarder loads the real library first, and may have begun its log after the look.
            if process.usage == OpenClUsage::Unlogged && !logged.contains(&pid.cast_unsigned()) {
                names.insert(process.name);
            }
        }
        names.iter().map(|name| warning(name)).collect()
    }

    /// Reads `maps`, the text of `/proc/PID/maps`.
    fn usage_in(&self, maps: &str) -> OpenClUsage {
        if maps.contains(&self.logs_name) {
            return OpenClUsage::Logged;
        }
        let mut files = maps
            .lines()
            .filter_map(|line| Some(&line[line.find('/')?..]));
        if files.any(|file| self.is_opencl(file)) {
            OpenClUsage::Unlogged
        } else {
            OpenClUsage::None
        }
    }

    fn is_opencl(&self, file: &str) -> bool {
        let name = file.rsplit('/').next().unwrap_or_default();
        LIBRARY_NAMES.iter().any(|start| name.starts_with(start))
            || self.driver.as_deref() == Some(Path::new(file))
    }
}

impl Lookout for BypassWatch {
    fn look(&self, processes: &[ProcessStat]) {
        let mut seen = self.seen.borrow_mut();
        // A copy has its parent's files, and its parent answers for them.
        for process in processes.iter().filter(|process| !process.is_copy) {
            let earlier = seen.get(&process.pid);
            if earlier.is_some_and(|earlier| earlier.is_up_to_date(process)) {
                continue;
            }
            let maps = fs::read(format!("/proc/{}/maps", process.pid)).unwrap_or_default();
            let usage = self.usage_in(&String::from_utf8_lossy(&maps));
            // A process that is exiting has no files any more.
            if earlier.is_some_and(|earlier| earlier.usage != OpenClUsage::None)
                && usage == OpenClUsage::None
            {
                continue;
            }
            let now = SeenProcess {
                name: process.name.clone(),
                mapped_bytes: process.mapped_bytes,
                usage,
            };
            seen.insert(process.pid, now);
        }
    }
}

impl SeenProcess {
    /// Reading a process's files holds it up, so it is done only if they may have changed.
    fn is_up_to_date(&self, process: &ProcessStat) -> bool {
        self.usage == OpenClUsage::Logged || self.mapped_bytes == process.mapped_bytes
    }
}

fn warning(process_name: &str) -> String {
    format!(
        "`{process_name}` loaded OpenCL past the profiler, so its kernels are not in the profile; \
         start it with the environment that armbench gives the program, or try another --intercept"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usage_with(files: &[&str]) -> OpenClUsage {
        let watch = BypassWatch {
            driver: Some("/opt/my gpu/driver.so".into()),
            ..BypassWatch::new(Path::new("/results/1/profile-x1"), None)
        };
        let lines = files
            .iter()
            .map(|file| format!("1-2 r-xp 0 08:01 7  {file}"));
        watch.usage_in(&lines.collect::<Vec<_>>().join("\n"))
    }

    #[test]
    fn a_real_library_counts_unless_there_is_a_log() {
        let loader = "/usr/lib/libOpenCL.so.1.0.0";
        let forwarder = "/home/forwarders/1/libarmbench-forwarder.so";
        let log = "/results/1/profile-x1/9-0";

        assert_eq!(usage_with(&["[heap]", forwarder]), OpenClUsage::None);
        assert_eq!(usage_with(&[forwarder, loader, log]), OpenClUsage::Logged);
        for library in [loader, "/lib/libmali-g610.so", "/opt/my gpu/driver.so"] {
            assert_eq!(usage_with(&[library]), OpenClUsage::Unlogged, "{library}");
        }
    }
}
