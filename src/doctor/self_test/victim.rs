//! A real benchmark, started only to be killed.

use crate::board::Board;
use crate::process::{in_own_group, own_binary, signals};
use crate::record::{ClockKind, Clocks};
use crate::support::error::{At, Error, Result};
use crate::support::files::Scratch;
use std::ffi::OsString;
use std::fs;
use std::time::{Duration, Instant};

/// Its program says that it runs, and then outlasts the test. It ends by itself, so that the
/// benchmark does too if the self-test is killed.
const MANIFEST: &str = r#"
[commands.wait]
executable = "sh"
args = ["-c", 'echo > "$$0"; exec sleep 20', "${PROGRAM_DIR}/started"]
"#;
const START_PATIENCE: Duration = Duration::from_secs(15);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A benchmark in its first repetition. Dropping it is `kill -9`.
pub(super) struct Victim {
    process: duct::Handle,
    folder: Scratch,
}

impl Victim {
    /// Starts a benchmark that pins the lowest step of each clock that is pinned in `pinnable`, and
    /// waits until its program runs. The board must be free.
    pub(super) fn start(board: &Board, pinnable: &Clocks) -> Result<Self> {
        let folder = Scratch::within(&board.home.state)?;
        let program = folder.path().join("self-test");
        let manifest = program.join("program.toml");
        fs::create_dir(&program).at("create", &program)?;
        fs::write(&manifest, MANIFEST).at("write", &manifest)?;

        let mut words: Vec<OsString> = vec!["benchmark".into(), program.clone().into()];
        words.extend(["--results-dir".into(), folder.path().join("results").into()]);
        words.extend(["--repetitions=1", "--retries=0", "--no-wait"].map(OsString::from));
        words.extend(ClockKind::ALL.map(|kind| clock_flag(kind, pinnable).into()));

        let log = folder.path().join("log");
        let command = duct::cmd(own_binary(), words)
            .stdin_null()
            .stdout_null()
            .stderr_path(&log);
        let process = in_own_group(&command.unchecked())
            .start()
            .at("start", own_binary())?;
        let victim = Self { process, folder };

        let start = Instant::now();
        while !program.join("started").exists() {
            let has_ended = !matches!(victim.process.try_wait(), Ok(None));
            if has_ended || start.elapsed() > START_PATIENCE {
                return Err(victim.failure());
            }
            signals::sleep(POLL_INTERVAL)?;
        }
        Ok(victim)
    }

    fn failure(&self) -> Error {
        let log = fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
        Error::board(format!("the benchmark did not start: {}", log.trim()))
    }
}

impl Drop for Victim {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A flag's value insists on its pin, so it names only the clocks that are known to take one.
fn clock_flag(kind: ClockKind, pinnable: &Clocks) -> String {
    let of_kind = pinnable.domains.iter().filter(|domain| domain.kind == kind);
    let (pinned, others): (Vec<_>, Vec<_>) = of_kind.partition(|domain| domain.pinned);
    let value = if others.is_empty() && !pinned.is_empty() {
        "min".into()
    } else {
        let parts = pinned.iter().map(|domain| format!(",{}=min", domain.name));
        format!("keep{}", parts.collect::<String>())
    };
    format!("{}={value}", kind.flag())
}
