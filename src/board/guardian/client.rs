//! armbench's end of the line to the guardian.

use super::launch::{self, GuardianCommand};
use super::protocol::{GuardianRequest, PROTOCOL, REVISION, Reply};
use super::rights::Rights;
use crate::board::Board;
use crate::board::pace::FRESH_FOR;
use crate::process::in_own_group;
use crate::support::android::is_android;
use crate::support::error::{self, Error};
use rustix::fs::Mode;
use rustix::process::umask;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::time::{Duration, Instant};

/// How long a command that closed its output without a greeting may take to exit and say why.
const COMPLAINT_PATIENCE: Duration = Duration::from_secs(2);
/// How long armbench waits for a guardian to restore and leave.
const EXIT_PATIENCE: Duration = Duration::from_secs(10);

/// Lets everyone read, and only the owner write.
const USUAL_UMASK: u32 = 0o022;

/// Whether sudo may ask for a password, once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PasswordPrompt {
    Allowed,
    Forbidden,
}

impl PasswordPrompt {
    pub(crate) fn allowed_if(may_ask: bool) -> Self {
        if may_ask {
            Self::Allowed
        } else {
            Self::Forbidden
        }
    }
}

/// A running guardian. Dropping this makes it undo its pins and leave, and waits for that.
pub(crate) struct Guardian {
    /// Closing this is what tells the guardian to restore and leave. `None` only while dropped.
    requests: Option<PipeWriter>,
    replies: BufReader<PipeReader>,
    process: duct::Handle,
    is_outdated: bool,
    /// When the next watch was ordered, if the reply to that is still to be read.
    early_watch: Option<Instant>,
}

impl Guardian {
    /// Starts a guardian with `rights`, asking for sudo's password if that is needed and allowed.
    /// The error is the reason why clocks cannot be set.
    pub(crate) fn launch(
        board: &Board,
        rights: Rights,
        prompt: PasswordPrompt,
    ) -> Result<Self, String> {
        let mut started = Self::try_each_command(board, rights);
        let may_ask = rights == Rights::Raised && prompt == PasswordPrompt::Allowed;
        if started.is_err() && may_ask && launch::has_sudo() && ask_for_password() {
            started = Self::try_each_command(board, rights);
        }

        started.map_err(|cause| match rights {
            Rights::Raised => format!("no right to set clocks ({cause})"),
            Rights::Own => format!("the clock guardian did not start ({cause})"),
        })
    }

    /// Connects through the first command that starts a guardian. If none does, the error is that
    /// of the last one.
    fn try_each_command(board: &Board, rights: Rights) -> Result<Self, String> {
        let mut last_cause = if is_android() {
            "the phone is not rooted".to_owned()
        } else {
            "there is no sudo".to_owned()
        };
        for command in launch::commands(board, rights) {
            match Self::connect(&command, rights) {
                Ok(guardian) => return Ok(guardian),
                Err(cause) => last_cause = cause,
            }
        }
        Err(last_cause)
    }

    /// Starts `command`, and waits for the guardian's greeting.
    fn connect(command: &GuardianCommand, rights: Rights) -> Result<Self, String> {
        let program = command.program.display();
        let mut guardian =
            Self::spawn(command, rights).map_err(|cause| format!("{program}: {cause}"))?;

        let Some(greeting) = guardian.receive() else {
            let complaint = guardian.complaint();
            return Err(complaint.unwrap_or_else(|| format!("{program} ended without a word")));
        };
        if greeting.protocol != PROTOCOL {
            return Err("the installed guardian is of another release; install it again".into());
        }
        guardian.is_outdated = greeting.revision.unwrap_or_default() < REVISION;
        Ok(guardian)
    }

    /// What to tell a user whose installed copy of the guardian is of an earlier release.
    pub(crate) fn outdated_warning(&self) -> Option<&'static str> {
        self.is_outdated.then_some(
            "the installed clock guardian is of an earlier release, which restores and watches \
             less well; `armbench doctor` shows how to install this one",
        )
    }

    /// Starts `command` with pipes to its stdin and from its stdout. Our copies of the guardian's
    /// ends close on return, so that its exit shows as the end of the replies.
    fn spawn(command: &GuardianCommand, rights: Rights) -> io::Result<Self> {
        let (its_input, requests) = io::pipe()?;
        let (replies, its_output) = io::pipe()?;
        let mut expression = duct::cmd(&command.program, &command.arguments)
            .dir("/")
            .stdin_file(its_input)
            .stdout_file(its_output)
            .stderr_capture()
            .unchecked();
        if rights == Rights::Raised {
            // A process group of its own keeps Ctrl-C from sudo. A session of its own would lose
            // sudo's ticket, its memory of the password.
            expression = in_own_group(&expression);
        }
        let process = match rights {
            Rights::Raised => start_with_usual_umask(&expression)?,
            Rights::Own => expression.start()?,
        };

        Ok(Self {
            process,
            is_outdated: false,
            early_watch: None,
            requests: Some(requests),
            replies: BufReader::new(replies),
        })
    }

    /// What a command that did not become a guardian wrote to stderr.
    fn complaint(&self) -> Option<String> {
        let output = self.process.wait_timeout(COMPLAINT_PATIENCE).ok()??;
        let stderr = String::from_utf8_lossy(&output.stderr).trim().to_owned();
        (!stderr.is_empty()).then_some(stderr)
    }

    /// As [`Self::send`], but a guardian that has gone, or that reports an error, is an error.
    pub(crate) fn ask(&mut self, request: &GuardianRequest) -> error::Result<Reply> {
        checked(self.send(request))
    }

    /// Sends a request and waits for its reply. `None` when the guardian has gone.
    pub(crate) fn send(&mut self, request: &GuardianRequest) -> Option<Reply> {
        if self.early_watch.take().is_some() {
            self.receive()?;
        }
        self.post(request);
        self.receive()
    }

    /// Returns once the guardian watches the pins.
    pub(crate) fn start_watch(&mut self) -> error::Result<()> {
        let is_fresh = |ordered: &mut Instant| ordered.elapsed() < FRESH_FOR;
        if self.early_watch.take_if(is_fresh).is_some() {
            checked(self.receive())?;
        } else {
            self.ask(&GuardianRequest::StartWatch)?;
        }
        Ok(())
    }

    /// Has the guardian take its last readings. [`Self::watch_report`] must come next.
    pub(crate) fn end_watch(&self) {
        self.post(&GuardianRequest::EndWatch);
    }

    /// What the watch saw. If all held, the next one is ordered, so that it need not be waited for.
    pub(crate) fn watch_report(&mut self) -> error::Result<Reply> {
        let report = checked(self.receive())?;
        if report.departures.is_empty() && report.warnings.is_empty() {
            self.post(&GuardianRequest::StartWatch);
            self.early_watch = Some(Instant::now());
        }
        Ok(report)
    }

    /// A guardian that has gone shows as the end of the replies.
    fn post(&self, request: &GuardianRequest) {
        let line = format!("{}\n", serde_json::json!(request));
        if let Some(mut requests) = self.requests.as_ref() {
            let _ = requests.write_all(line.as_bytes());
        }
    }

    fn receive(&mut self) -> Option<Reply> {
        // Some versions of su print a line of their own, which is skipped.
        (&mut self.replies)
            .lines()
            .map_while(io::Result::ok)
            .find_map(|line| serde_json::from_str(&line).ok())
    }
}

impl Drop for Guardian {
    fn drop(&mut self) {
        // Closing the pipe tells the guardian to restore and leave.
        self.requests = None;
        let _ = self.process.wait_timeout(EXIT_PATIENCE);
    }
}

fn checked(reply: Option<Reply>) -> error::Result<Reply> {
    let Some(reply) = reply else {
        return Err(Error::board("the clock guardian was ended from outside"));
    };
    match reply.error {
        Some(message) => Err(Error::board(&message).quoting(&message)),
        None => Ok(reply),
    }
}

/// sudo passes the user's umask on, and an installed guardian of an earlier release would then hide
/// its journal from the board's other users. No other thread of armbench makes files at this time.
fn start_with_usual_umask(command: &duct::Expression) -> io::Result<duct::Handle> {
    let users_umask = umask(Mode::from_raw_mode(USUAL_UMASK));
    let started = command.start();
    umask(users_umask);
    started
}

/// Returns whether sudo took the password. Its ticket then lets `sudo -n` through.
fn ask_for_password() -> bool {
    let prompt = "armbench needs root to pin the clocks. Password for %p: ";
    let validate = duct::cmd!("sudo", "-v", "-p", prompt).stdout_to_stderr();
    validate.run().is_ok()
}
