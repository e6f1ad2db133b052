//! A sandbox for driving the binary. Its sysfs is always a stand-in, so no test touches this machine's clocks.
#![allow(dead_code, reason = "each test binary uses a part")]

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_armbench");

pub(crate) struct Sandbox {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    /// `TMPDIR`, so that what a killed armbench leaves goes with the sandbox.
    pub temp: PathBuf,
    pub binary: PathBuf,
}

#[derive(Debug)]
pub(crate) struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub(crate) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(name)
}

/// Other people's logs, which are not part of the project.
pub(crate) fn shared(name: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../shared/samples")
        .join(name);
    if !path.exists() {
        // Not eprintln, which the test harness would swallow.
        std::io::Write::write_all(
            &mut std::io::stderr(),
            format!("SKIPPED: {} is not here\n", path.display()).as_bytes(),
        )
        .unwrap();
    }
    path.exists().then_some(path)
}

pub(crate) fn wait_for(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(
            start.elapsed() < Duration::from_secs(90),
            "gave up waiting for {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub(crate) fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

pub(crate) fn is_alive(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{}/stat", pid.trim()))
        .is_ok_and(|stat| !stat.contains(") Z "))
}

pub(crate) fn children(pid: u32) -> Vec<(u32, String)> {
    let pids = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok());
    let is_child = |other: &u32| {
        fs::read_to_string(format!("/proc/{other}/status"))
            .is_ok_and(|status| status.contains(&format!("PPid:\t{pid}\n")))
    };
    pids.filter(is_child)
        .map(|child| {
            (
                child,
                fs::read_to_string(format!("/proc/{child}/cmdline")).unwrap_or_default(),
            )
        })
        .collect()
}

pub(crate) fn finish(child: Child) -> Output {
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let output = Output {
        code: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    };
    assert!(!output.stderr.contains("panicked"), "{output:#?}");
    output
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self::named("root")
    }

    pub(crate) fn named(name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [root, temp] =
            [name, "temp"].map(|name| folder.path().canonicalize().unwrap().join(name));
        fs::create_dir_all(root.join("sys"))
            .and_then(|()| fs::create_dir(&temp))
            .unwrap();
        Self {
            home: root.join("home"),
            root,
            temp,
            binary: BINARY.into(),
            _folder: folder,
        }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn script(&self, name: &str, body: &str) {
        // Written by another process: a thread that forks while we hold it open would make it "busy".
        self.write(&format!("{name}.text"), format!("#!/bin/sh\n{body}\n"));
        assert!(
            Command::new("cp")
                .arg(format!("{name}.text"))
                .arg(name)
                .current_dir(&self.root)
                .status()
                .unwrap()
                .success()
        );
        fs::remove_file(self.path(&format!("{name}.text"))).unwrap();
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub(crate) fn link(&self, name: &str, target: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(self.path(target), self.path(name)).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name))
            .unwrap_or_else(|error| panic!("{name}: {error}"))
            .trim_end()
            .into()
    }

    /// The program `p`, whose one command runs `body` in a shell with `$ROOT` set. `keys` go in the command's table.
    pub(crate) fn program(&self, body: &str, keys: &str) {
        self.script("programs/p/main.sh", body);
        let root = self.root.display();
        self.write(
            "programs/p/program.toml",
            format!(
                "env = {{ ROOT = '{root}' }}\n[commands.main]\nexecutable = './main.sh'\n{keys}\n"
            ),
        );
    }

    /// `line` is split as a shell would.
    pub(crate) fn command(&self, line: &str) -> Command {
        self.command_under(&[], line)
    }

    /// `wrapper` is a command that starts the one that follows it, as `env` does.
    pub(crate) fn command_under(&self, wrapper: &[&str], line: &str) -> Command {
        let mut words = wrapper.iter().map(Path::new).chain([&*self.binary]);
        let mut command = Command::new(words.next().unwrap());
        command
            .args(words)
            .args(shlex::split(line).unwrap())
            .current_dir(&self.root)
            .process_group(0);
        command.env("TMPDIR", &self.temp);
        command
            .env("ARMBENCH_HOME", &self.home)
            .env("ARMBENCH_SYSFS", self.path("sys"))
            .env_remove("SUDO_UID");
        command.env(
            "PATH",
            format!(
                "{}:{}",
                self.path("bin").display(),
                std::env::var("PATH").unwrap()
            ),
        );
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub(crate) fn spawn(&self, line: &str) -> Child {
        self.command(line).spawn().unwrap()
    }

    pub(crate) fn run(&self, line: &str) -> Output {
        finish(self.spawn(line))
    }

    pub(crate) fn run_under(&self, wrapper: &[&str], line: &str) -> Output {
        let child = self.command_under(wrapper, line).spawn();
        finish(
            child
                .unwrap_or_else(|error| panic!("scripts/test.sh installs {}: {error}", wrapper[0])),
        )
    }

    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> Output {
        self.run(line).exits(0)
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str, code: i32) -> Value {
        self.run(&format!("--json {line}")).exits(code).json()
    }

    /// Runs it on a terminal, types `input`, and returns the screen.
    pub(crate) fn on_terminal(&self, line: &str, input: &str) -> Output {
        self.write("typed", input);
        let mut command = Command::new("script");
        command
            .args([
                "-qec",
                &format!("stty cols 150 rows 40; {BINARY} {line}"),
                "/dev/null",
            ])
            .current_dir(&self.root);
        command
            .env("ARMBENCH_HOME", &self.home)
            .env("ARMBENCH_SYSFS", self.path("sys"))
            .env("TERM", "xterm");
        finish(
            command
                .stdin(fs::File::open(self.path("typed")).unwrap())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }

    /// Runs a program that `scripts/test.sh` installs, and returns its stdout.
    #[track_caller]
    pub(crate) fn tool(&self, name: &str, args: &[&str]) -> String {
        let output = Command::new(name)
            .args(args)
            .current_dir(&self.root)
            .env("HOME", &self.root)
            .output();
        let output =
            output.unwrap_or_else(|error| panic!("scripts/test.sh installs {name}: {error}"));
        assert!(
            output.status.success(),
            "{name}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).into()
    }

    /// Compiles a program of `tests/opencl`.
    pub(crate) fn compile(&self, source: &str, name: &str, flags: &str) {
        let source = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/opencl")
            .join(source);
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let args = [source.to_str().unwrap(), "-pthread", "-o", name]
            .into_iter()
            .chain(flags.split_whitespace());
        self.tool("cc", &args.collect::<Vec<_>>());
    }

    /// Holds `client`, an OpenCL program that is linked to the system's loader.
    pub(crate) fn with_client() -> Self {
        let sandbox = Self::new();
        sandbox.compile("client.c", "client", "-l:libOpenCL.so.1");
        sandbox
    }

    pub(crate) fn wait_for_file(&self, name: &str) -> String {
        wait_for(name, || {
            fs::read_to_string(self.path(name)).is_ok_and(|text| text.ends_with('\n'))
        });
        self.read(name)
    }

    pub(crate) fn of_run(&self, run: &Value, name: &str) -> String {
        self.read(&format!("results/{}/{name}", run["id"].as_str().unwrap()))
    }
}

impl Output {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "\n--- stdout\n{}\n--- stderr\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n--- stdout\n{}\n--- stderr\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in\n{}", self.stdout))
    }
}

/// One field of each object in a list.
pub(crate) fn each(list: &Value, field: &str) -> Value {
    list.as_array()
        .unwrap_or_else(|| panic!("not a list: {list}"))
        .iter()
        .map(|item| item[field].clone())
        .collect()
}

pub(crate) fn primary(run: &Value) -> &Value {
    run["metrics"]
        .as_array()
        .unwrap()
        .iter()
        .find(|metric| metric["primary"] == true)
        .unwrap()
}
