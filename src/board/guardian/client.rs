//! armbench's end of the line to the guardian.

use super::rights::{Rights, has_sudo};
use super::{PROTOCOL, Reply, Request};
use crate::board::Board;
use crate::support::error::{Error, Result};
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::os::unix::process::CommandExt;
use std::time::Duration;

pub(crate) struct Guardian {
    /// Closing this is what tells the guardian to restore and leave.
    requests: Option<PipeWriter>,
    replies: BufReader<PipeReader>,
    process: duct::Handle,
}

impl Guardian {
    /// The error is the reason why clocks cannot be set. `may_ask` allows sudo's password prompt, once.
    pub(crate) fn start(
        board: &Board,
        rights: Rights,
        may_ask: bool,
    ) -> std::result::Result<Self, String> {
        let try_all = || {
            let mut last = "there is no sudo".to_owned();
            let started = rights.commands(board).iter().find_map(|words| {
                Self::spawn(words, rights)
                    .map_err(|cause| last = cause)
                    .ok()
            });
            started.ok_or(last)
        };
        let ask = || {
            duct::cmd!(
                "sudo",
                "-v",
                "-p",
                "armbench needs root to pin the clocks. Password for %p: "
            )
            .stdout_to_stderr()
            .run()
            .is_ok()
        };
        let started = try_all().or_else(|cause| {
            if rights == Rights::Raised && may_ask && has_sudo() && ask() {
                try_all()
            } else {
                Err(cause)
            }
        });
        started.map_err(|cause| {
            if rights == Rights::Raised {
                format!("no right to set clocks ({cause})")
            } else {
                format!("the clock guardian did not start ({cause})")
            }
        })
    }

    fn spawn(words: &[OsString], rights: Rights) -> std::result::Result<Self, String> {
        let start = || -> io::Result<Self> {
            let ((its_input, requests), (replies, its_output)) = (io::pipe()?, io::pipe()?);
            let mut command = duct::cmd(&words[0], &words[1..])
                .dir("/")
                .stdin_file(its_input)
                .stdout_file(its_output)
                .stderr_capture()
                .unchecked();
            if rights == Rights::Raised {
                // Ctrl-C must miss sudo. It stays in this session, which its ticket belongs to.
                command = command.before_spawn(|command| Ok(_ = command.process_group(0)));
            }
            Ok(Self {
                process: command.start()?,
                requests: Some(requests),
                replies: BufReader::new(replies),
            })
        };
        let mut guardian = start().map_err(|cause| format!("{}: {cause}", words[0].display()))?;
        match guardian.receive() {
            Some(hello) if hello.protocol == PROTOCOL => Ok(guardian),
            Some(_) => Err("the installed guardian is of another release; install it again".into()),
            None => {
                let output = guardian
                    .process
                    .wait_timeout(Duration::from_secs(2))
                    .ok()
                    .flatten();
                let said = output
                    .map(|output| String::from_utf8_lossy(&output.stderr).trim().to_owned())
                    .filter(|said| !said.is_empty());
                Err(said.unwrap_or_else(|| format!("{} ended without a word", words[0].display())))
            }
        }
    }

    /// `None` when the guardian has gone.
    pub(crate) fn send(&mut self, request: &Request) -> Option<Reply> {
        let line = serde_json::to_string(request).ok()? + "\n";
        self.requests.as_ref()?.write_all(line.as_bytes()).ok()?;
        self.receive()
    }

    pub(crate) fn ask(&mut self, request: &Request) -> Result<Reply> {
        let reply = self
            .send(request)
            .ok_or_else(|| Error::board("the clock guardian was ended from outside"))?;
        reply
            .error
            .clone()
            .map_or(Ok(reply), |error| Err(Error::board(error)))
    }

    fn receive(&mut self) -> Option<Reply> {
        // Some versions of su print a line of their own.
        (&mut self.replies)
            .lines()
            .map_while(io::Result::ok)
            .find_map(|line| serde_json::from_str(&line).ok())
    }
}

impl Drop for Guardian {
    fn drop(&mut self) {
        self.requests = None;
        let _ = self.process.wait_timeout(Duration::from_secs(10));
    }
}
