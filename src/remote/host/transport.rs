//! The commands on this machine that reach a target's shell.

use super::Address;
use crate::support::error::Result;
use crate::support::files::Scratch;
use crate::support::text::{self, pattern};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// How long ssh's shared connection stays open while unused, as after a host was killed.
pub(super) const PERSIST_SECONDS: u64 = 60;

/// Connects again to the device `$0`. For one that is listed as offline, `adb connect` does
/// nothing, even just after `adb disconnect`, so that takes several tries.
const ADB_RECONNECT: &str = r#"adb connect "$0"; adb -s "$0" get-state 2>&1 | grep -q offline || exit
            for try in 1 2 3 4 5 6 7 8; do adb disconnect "$0"; adb connect "$0"; sleep 1; adb -s "$0" get-state && exit; done"#;

/// Whether a command may ask the user for something, such as a password.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Prompts {
    Allowed,
    Forbidden,
}

/// A way to reach a target. It only says which commands to run; the caller runs them.
pub(super) trait Transport: Send + Sync {
    /// Runs a POSIX `script` on the target.
    fn shell(&self, script: &str, prompts: Prompts) -> Command;

    /// Copies a file to the target. `None` if a script can read it from its stdin instead, which
    /// saves a round trip.
    fn push(&self, _from: &Path, _to: &str) -> Option<Command> {
        None
    }

    /// Makes the next command use a new connection. `None` if there is nothing to do.
    fn reconnect(&self) -> Option<Command> {
        None
    }

    /// Ends the connection. `None` if there is nothing to do.
    fn close(&self) -> Option<Command> {
        None
    }

    /// What to try by hand when the target does not answer.
    fn advice(&self) -> String;
}

pub(super) fn for_address(address: &Address) -> Result<Box<dyn Transport>> {
    Ok(match address {
        Address::Ssh { user, host, port } => Box::new(Ssh::new(user.as_deref(), host, *port)?),
        Address::Adb { serial } => Box::new(Adb {
            serial: serial.clone(),
        }),
        Address::Slurm { .. } => Box::new(SlurmSubmitHost),
    })
}

fn command<S: AsRef<OsStr>>(program: &str, args: impl IntoIterator<Item = S>) -> Command {
    let mut command = Command::new(program);
    command.args(args);
    command
}

/// OpenSSH's client. All of its commands share one connection.
struct Ssh {
    /// The options that give the user and the port.
    login: Vec<String>,
    host: String,
    socket_folder: Scratch,
}

impl Ssh {
    fn new(user: Option<&str>, host: &str, port: Option<u16>) -> Result<Self> {
        let mut login = Vec::new();
        if let Some(user) = user {
            login.extend(["-l".into(), user.into()]);
        }
        if let Some(port) = port {
            login.extend(["-p".into(), port.to_string()]);
        }
        Ok(Self {
            login,
            host: host.into(),
            socket_folder: Scratch::named("armbench-ssh", &folder_fit_for_sockets())?,
        })
    }

    fn socket(&self) -> PathBuf {
        self.socket_folder.path().join("s")
    }

    fn command(&self, options: &[&str]) -> Command {
        let control_path = format!("ControlPath={}", self.socket().display());
        let mut ssh = command("ssh", ["-o", &control_path]);
        ssh.args(options).args(&self.login).args(["--", &self.host]);
        ssh
    }
}

/// The temporary folder, or `/tmp` if ssh's socket cannot go there: a socket's path must be short,
/// and ssh gives a meaning to some characters in it, such as `%`.
fn folder_fit_for_sockets() -> PathBuf {
    let folder = std::env::temp_dir();
    if pattern!(r"^[[:word:]/.-]{1,50}$").is_match(&folder.to_string_lossy()) {
        folder
    } else {
        "/tmp".into()
    }
}

impl Transport for Ssh {
    fn shell(&self, script: &str, prompts: Prompts) -> Command {
        let persist = format!("ControlPersist={PERSIST_SECONDS}");
        let mut options = vec!["-T"];
        // ssh refuses our command beside one from the user's configuration.
        options.extend(["-o", "RemoteCommand=none"]);
        options.extend(["-o", "ControlMaster=auto"]);
        options.extend(["-o", &persist]);
        options.extend(["-o", "ServerAliveInterval=10"]);
        if prompts == Prompts::Forbidden {
            options.extend(["-o", "BatchMode=yes"]);
        }

        let mut ssh = self.command(&options);
        // The login shell may be fish or csh.
        ssh.arg(text::command_line(["sh", "-c", script]));
        ssh
    }

    fn reconnect(&self) -> Option<Command> {
        self.close()
    }

    fn close(&self) -> Option<Command> {
        let is_connected = self.socket().exists();
        is_connected.then(|| self.command(&["-O", "exit"]))
    }

    fn advice(&self) -> String {
        let destination = text::command_line(self.login.iter().chain([&self.host]));
        format!("check that this works: ssh {destination} true")
    }
}

/// Android's debug bridge.
struct Adb {
    serial: String,
}

impl Transport for Adb {
    fn shell(&self, script: &str, _: Prompts) -> Command {
        command("adb", ["-s", &self.serial, "shell", script])
    }

    fn push(&self, from: &Path, to: &str) -> Option<Command> {
        let mut adb = command("adb", ["-s", &self.serial, "push"]);
        adb.arg(from).arg(to);
        Some(adb)
    }

    fn reconnect(&self) -> Option<Command> {
        let is_on_the_network = pattern!(r":[0-9]+$").is_match(&self.serial);
        is_on_the_network.then(|| command("sh", ["-c", ADB_RECONNECT, &self.serial]))
    }

    fn advice(&self) -> String {
        format!("check that `adb devices` lists {} as a device", self.serial)
    }
}

/// This machine, where Slurm's jobs are prepared and followed.
struct SlurmSubmitHost;

impl Transport for SlurmSubmitHost {
    fn shell(&self, script: &str, _: Prompts) -> Command {
        command("sh", ["-c", script])
    }

    fn advice(&self) -> String {
        "check that `sinfo` works".into()
    }
}
