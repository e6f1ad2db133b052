//! The commands that reach a target's shell.

use super::Address;
use crate::support::error::Result;
use crate::support::files::Scratch;
use crate::support::text::{self, pattern};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// How long ssh's shared connection outlives a host that was killed.
pub(crate) const PERSIST_SECONDS: u64 = 60;

pub(crate) type Words = Vec<OsString>;

fn words<'a>(words: impl IntoIterator<Item = &'a str>) -> Words {
    words.into_iter().map(Into::into).collect()
}

pub(crate) trait Transport: Send + Sync {
    /// Runs a POSIX `script`. Only with `may_ask` may it prompt.
    fn shell(&self, script: &str, may_ask: bool) -> Words;

    /// Copies a file there. `None` if a script gets this side's stdin, which saves a round trip.
    fn push(&self, _from: &Path, _to: &str) -> Option<Words> {
        None
    }

    /// Makes the next command open a new connection.
    fn reconnect(&self) -> Option<Words> {
        None
    }

    fn close(&self) -> Option<Words> {
        None
    }

    /// What to try by hand when it does not answer.
    fn advice(&self) -> String;
}

pub(crate) fn to(address: &Address) -> Result<Box<dyn Transport>> {
    Ok(match address {
        Address::Ssh { user, host, port } => {
            // A socket's path is short, and ssh reads some characters in it specially.
            let is_plain = |folder: &PathBuf| {
                pattern!(r"^[[:word:]/.-]{1,50}$").is_match(&folder.to_string_lossy())
            };
            let parent = Some(std::env::temp_dir())
                .filter(is_plain)
                .unwrap_or_else(|| "/tmp".into());
            let socket = Scratch::named("armbench-ssh", &parent)?;
            let user = user.iter().flat_map(|user| ["-l".into(), user.clone()]);
            let port = port.iter().flat_map(|port| ["-p".into(), port.to_string()]);
            Box::new(Ssh {
                destination: user
                    .chain(port)
                    .chain(["--".into(), host.clone()])
                    .collect(),
                socket,
            })
        }
        Address::Adb { serial } => Box::new(Adb {
            serial: serial.clone(),
        }),
        Address::Slurm { .. } => Box::new(SubmitHost),
    })
}

struct Ssh {
    destination: Vec<String>,
    socket: Scratch,
}

impl Ssh {
    fn with(&self, options: &[&str]) -> Words {
        let socket = format!("ControlPath={}/s", self.socket.path().display());
        words(
            ["ssh", "-o", &socket]
                .into_iter()
                .chain(options.iter().copied())
                .chain(self.destination.iter().map(String::as_str)),
        )
    }
}

impl Transport for Ssh {
    fn shell(&self, script: &str, may_ask: bool) -> Words {
        let persist = format!("ControlPersist={PERSIST_SECONDS}");
        let mut options = vec![
            "-T",
            "-o",
            "ControlMaster=auto",
            "-o",
            &persist,
            "-o",
            "ServerAliveInterval=10",
        ];
        options.extend(if may_ask {
            &[][..]
        } else {
            &["-o", "BatchMode=yes"]
        });
        // The login shell may be fish or csh.
        [
            self.with(&options),
            words([text::command_line(["sh", "-c", script]).as_str()]),
        ]
        .concat()
    }

    fn reconnect(&self) -> Option<Words> {
        self.close()
    }

    fn close(&self) -> Option<Words> {
        self.socket
            .path()
            .join("s")
            .exists()
            .then(|| self.with(&["-O", "exit"]))
    }

    fn advice(&self) -> String {
        format!(
            "check that this works: ssh {} true",
            text::command_line(self.destination.iter().filter(|word| *word != "--"))
        )
    }
}

struct Adb {
    serial: String,
}

impl Transport for Adb {
    fn shell(&self, script: &str, _: bool) -> Words {
        words(["adb", "-s", &self.serial, "shell", script])
    }

    fn push(&self, from: &Path, to: &str) -> Option<Words> {
        Some(
            [
                words(["adb", "-s", &self.serial, "push"]),
                vec![from.into(), to.into()],
            ]
            .concat(),
        )
    }

    fn reconnect(&self) -> Option<Words> {
        // For a device that it lists as offline, `adb connect` does nothing, even just after `adb disconnect`.
        let script = r#"adb connect "$0"; adb -s "$0" get-state 2>&1 | grep -q offline || exit
            for try in 1 2 3 4 5 6 7 8; do adb disconnect "$0"; adb connect "$0"; sleep 1; adb -s "$0" get-state && exit; done"#;
        pattern!(r":[0-9]+$")
            .is_match(&self.serial)
            .then(|| words(["sh", "-c", script, &self.serial]))
    }

    fn advice(&self) -> String {
        format!("check that `adb devices` lists {} as a device", self.serial)
    }
}

/// Slurm's jobs are prepared and followed on this machine.
struct SubmitHost;

impl Transport for SubmitHost {
    fn shell(&self, script: &str, _: bool) -> Words {
        words(["sh", "-c", script])
    }

    fn advice(&self) -> String {
        "check that `sinfo` works".into()
    }
}
