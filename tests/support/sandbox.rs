//! A temporary workspace, and the commands that run in it.

use super::{Json, Output, finish};
use serde_json::Value;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_armbench");

/// A workspace with its own home and sysfs (`sys/`), whose `bin/` comes first in `PATH`.
/// The methods take names that are relative to its root.
pub(crate) struct Sandbox {
    pub root: PathBuf,
    /// `ARMBENCH_HOME`.
    pub home: PathBuf,
    /// `TMPDIR`, so that what a killed armbench leaves goes with the sandbox.
    pub temp: PathBuf,
    pub binary: PathBuf,
    _removed_on_drop: TempDir,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self::named("root")
    }

    /// A sandbox whose root folder has this name.
    pub(crate) fn named(name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let parent = folder.path().canonicalize().unwrap();
        let root = parent.join(name);
        let temp = parent.join("temp");
        fs::create_dir_all(root.join("sys")).unwrap();
        fs::create_dir(&temp).unwrap();

        Self {
            home: root.join("home"),
            root,
            temp,
            binary: BINARY.into(),
            _removed_on_drop: folder,
        }
    }
}

/// Files.
impl Sandbox {
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub(crate) fn root_text(&self) -> &str {
        self.root.to_str().unwrap()
    }

    /// The file's text, without the white space at its end.
    #[track_caller]
    pub(crate) fn read(&self, name: &str) -> String {
        match fs::read_to_string(self.path(name)) {
            Ok(text) => text.trim_end().to_owned(),
            Err(error) => panic!("cannot read {name}: {error}"),
        }
    }

    /// A file in the folder of a stored run.
    #[track_caller]
    pub(crate) fn read_in_run(&self, run: &Value, name: &str) -> String {
        self.read(&format!("results/{}/{name}", run["id"].text()))
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        self.create_parent(name);
        fs::write(self.path(name), content).unwrap();
    }

    /// Replaces each `from` in a file with `to`.
    pub(crate) fn edit(&self, name: &str, from: &str, to: &str) {
        self.write(name, self.read(name).replace(from, to));
    }

    /// Writes a file of this size that takes no room on the disk.
    pub(crate) fn write_sparse(&self, name: &str, bytes: u64) {
        self.create_parent(name);
        let file = File::create(self.path(name)).unwrap();
        file.set_len(bytes).unwrap();
    }

    /// Writes an executable shell script.
    pub(crate) fn script(&self, name: &str, body: &str) {
        // `cp` writes it. If another test forked while this process had the script open for
        // writing, the child would hold it too, and starting it would fail with "text file busy".
        let draft = format!("{name}.draft");
        self.write(&draft, format!("#!/bin/sh\n{body}\n"));
        self.tool("cp", &[&draft, name]);
        self.remove(&draft);
        self.set_mode(name, 0o755);
    }

    pub(crate) fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub(crate) fn link(&self, name: &str, target: &str) {
        self.create_parent(name);
        symlink(self.path(target), self.path(name)).unwrap();
    }

    pub(crate) fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    /// Removes a file or a folder, if it is there.
    pub(crate) fn remove(&self, name: &str) {
        let path = self.path(name);
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => fs::remove_dir_all(path).unwrap(),
            Ok(_) => fs::remove_file(path).unwrap(),
            Err(error) => assert_eq!(error.kind(), ErrorKind::NotFound),
        }
    }

    #[track_caller]
    pub(crate) fn assert_exists(&self, name: &str) {
        assert!(self.path(name).exists(), "{name} is missing");
    }

    #[track_caller]
    pub(crate) fn assert_absent(&self, name: &str) {
        assert!(!self.path(name).exists(), "{name} should not exist");
    }

    fn create_parent(&self, name: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
    }
}

/// Commands. A `line` holds armbench's arguments, and is split as a shell would split it.
impl Sandbox {
    /// Runs `armbench LINE`, which must exit with 0.
    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> Output {
        self.run(line).exits(0)
    }

    /// Runs `armbench --json LINE`, which must exit with 0.
    #[track_caller]
    pub(crate) fn json(&self, line: &str) -> Value {
        self.json_exiting(0, line)
    }

    #[track_caller]
    pub(crate) fn json_exiting(&self, code: i32, line: &str) -> Value {
        self.run(&format!("--json {line}")).exits(code).json()
    }

    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> Output {
        self.run_under(&[], line)
    }

    /// `wrapper` is a command that starts the one that follows it, as `env` does.
    #[track_caller]
    pub(crate) fn run_under(&self, wrapper: &[&str], line: &str) -> Output {
        run_line(&mut self.command_under(wrapper, line), line)
    }

    /// Runs armbench with another current folder.
    #[track_caller]
    pub(crate) fn run_in(&self, folder: &str, line: &str) -> Output {
        run_line(self.command(line).current_dir(self.path(folder)), line)
    }

    /// Runs armbench with a file as its stdin.
    #[track_caller]
    pub(crate) fn run_reading(&self, input: &Path, line: &str) -> Output {
        run_line(self.command(line).stdin(File::open(input).unwrap()), line)
    }

    pub(crate) fn spawn(&self, line: &str) -> Child {
        start(&mut self.command(line))
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        self.command_under(&[], line)
    }

    fn command_under(&self, wrapper: &[&str], line: &str) -> Command {
        let mut words = wrapper.iter().map(Path::new).chain([&*self.binary]);
        let mut command = self.command_of(words.next().unwrap());
        command.args(words).args(shlex::split(line).unwrap());
        command
    }

    /// Any program, with the surroundings that armbench gets and a process group of its own.
    pub(crate) fn command_of(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .process_group(0)
            .env("TMPDIR", &self.temp)
            .env("ARMBENCH_HOME", &self.home)
            .env("ARMBENCH_SYSFS", self.path("sys"))
            .env("PATH", self.search_path())
            .env_remove("SUDO_UID")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub(super) fn search_path(&self) -> String {
        let inherited = std::env::var("PATH").unwrap();
        format!("{}:{inherited}", self.path("bin").display())
    }

    /// Runs another program, which must succeed, and returns its stdout.
    #[track_caller]
    pub(crate) fn tool(&self, name: &str, args: &[&str]) -> String {
        let mut command = Command::new(name);
        command
            .args(args)
            .current_dir(&self.root)
            .env("HOME", &self.root)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());

        let output = finish(start(&mut command));
        assert!(output.code == Some(0), "{name} failed{output}");
        output.stdout
    }

    /// Runs Python code, and parses what it prints as JSON.
    #[track_caller]
    pub(crate) fn python(&self, code: &str, args: &[&str]) -> Value {
        // Debian's modules are for this one, which need not be the first in `PATH`.
        let printed = self.tool("/usr/bin/python3", &[&["-c", code], args].concat());
        printed.parse().unwrap()
    }
}

#[track_caller]
fn run_line(command: &mut Command, line: &str) -> Output {
    Output {
        line: Some(line.to_owned()),
        ..finish(start(command))
    }
}

#[track_caller]
fn start(command: &mut Command) -> Child {
    match command.spawn() {
        Ok(child) => child,
        Err(error) => panic!(
            "cannot start {}: {error}. scripts/test.sh installs what the tests need",
            command.get_program().display()
        ),
    }
}
