//! Small and read-only file systems, in a mount namespace of the test's own.

use super::{Output, Sandbox};
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// A file system over one folder. Only the commands that [`Disk::run`] starts see it there.
pub(crate) struct Disk<'a> {
    pub sandbox: &'a Sandbox,
    /// The way to it from outside the namespace.
    pub path: PathBuf,
    /// A shell that keeps the namespace alive until its stdin is closed.
    holder: Child,
}

impl<'a> Disk<'a> {
    /// An empty disk of 2 MiB.
    pub(crate) fn small(sandbox: &'a Sandbox, folder: &Path) -> Self {
        Self::mount(sandbox, folder, r#"mount -t tmpfs -o size=2m small "$0""#)
    }

    pub(crate) fn read_only(sandbox: &'a Sandbox, folder: &Path) -> Self {
        let script = r#"mount --bind "$0" "$0" && mount -o remount,bind,ro "$0""#;
        Self::mount(sandbox, folder, script)
    }

    fn mount(sandbox: &'a Sandbox, folder: &Path, script: &str) -> Self {
        fs::create_dir_all(folder).unwrap();
        let mut unshare = Command::new("unshare");
        if !is_root() {
            unshare.arg("--map-root-user");
        }
        let mut holder = unshare
            .args(["--mount", "sh", "-c"])
            .arg(format!("{script} && echo mounted && read _"))
            .arg(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();

        let answer = BufReader::new(holder.stdout.take().unwrap()).lines().next();
        assert!(
            answer.is_some(),
            "NOT RUN: this test needs root or user namespaces, to mount a file system"
        );
        Self {
            sandbox,
            path: format!("/proc/{}/root{}", holder.id(), folder.display()).into(),
            holder,
        }
    }

    /// Resizes the file `filler` so that just this many bytes are free.
    pub(crate) fn leave_free(&self, bytes: u64) {
        let filler = self.path.join("filler");
        fs::write(&filler, "").unwrap();

        let disk = rustix::fs::statvfs(&self.path).unwrap();
        let excess = disk.f_bavail * disk.f_frsize - bytes;
        fs::write(filler, vec![0; usize::try_from(excess).unwrap()]).unwrap();
    }

    /// Runs `armbench LINE` where it sees the disk.
    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> Output {
        let holder = self.holder.id().to_string();
        let mut wrapper = vec!["nsenter", "--target", &holder, "--mount"];
        if !is_root() {
            wrapper.push("--user");
        }
        wrapper.push("--preserve-credentials");
        wrapper.extend(["env", "-C", self.sandbox.root_text()]);
        self.sandbox.run_under(&wrapper, line)
    }
}

impl Drop for Disk<'_> {
    fn drop(&mut self) {
        // This closes the holder's stdin first.
        let _ = self.holder.wait();
    }
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}
