//! The guardian's own process: it reads requests, hands them to the keeper, and answers.

use super::keeper::Keeper;
use super::ownership::may_trust;
use super::protocol::{GuardianRequest, PROTOCOL, REVISION, Reply};
use super::rights::system_journal_folder;
use super::watch::PinWatch;
use crate::board::pace::Pace;
use crate::board::{Sysfs, profile};
use crate::process::signals;
use crate::support::error;
use crate::support::limits::GUARDIAN_REQUEST_BYTES;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use std::io::{self, BufRead, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;

/// The entry that sudo or su starts. It takes no argument and reads no variable.
pub(crate) fn serve_raised() -> error::Result<()> {
    let profile_files = profile::files_in(Path::new(profile::SYSTEM_FOLDER));
    serve_with_own_rights(None, system_journal_folder(), profile_files)
}

/// The entry that armbench starts directly.
pub(crate) fn serve_with_own_rights(
    stand_in: Option<PathBuf>,
    journal_folder: PathBuf,
    mut profile_files: Vec<PathBuf>,
) -> error::Result<()> {
    // A session of its own: no signal to armbench's group or terminal reaches it.
    let _ = rustix::process::setsid();

    let sysfs = Sysfs::at(stand_in)?;
    profile_files.retain(|file| may_trust(&sysfs, file));
    let profiles = profile::load(&profile_files)?;

    let server = Server {
        keeper: Keeper::new(sysfs, profiles, journal_folder),
        inputs: listen(),
        watch: None,
        next_watch: None,
        pace: Pace::default(),
    };
    server.run();
    Ok(())
}

/// What the listening threads tell the main thread.
enum ServerInput {
    Request(GuardianRequest),
    /// armbench has gone, or sent what is no request, or SIGTERM came.
    End,
}

/// The guardian's main thread, which alone touches the board.
struct Server {
    keeper: Keeper,
    inputs: Receiver<ServerInput>,
    watch: Option<PinWatch>,
    /// What the last request left, if that ended a watch.
    next_watch: Option<PinWatch>,
    pace: Pace,
}

impl Server {
    /// Serves until the input ends. The keeper is then dropped, which undoes its pins.
    fn run(mut self) {
        let greeting = Reply {
            revision: Some(REVISION),
            ..Reply::default()
        };
        answer(greeting);

        while let ServerInput::Request(request) = self.next_input() {
            let mut reply = Reply::default();
            reply.error = self.handle(request, &mut reply).err();
            answer(reply);
        }
    }

    /// Waits for an input. If a watch is on, samples the clocks meanwhile.
    fn next_input(&mut self) -> ServerInput {
        let Some(watch) = &mut self.watch else {
            return self.inputs.recv().unwrap_or(ServerInput::End);
        };
        loop {
            match self.inputs.recv_timeout(self.pace.pause()) {
                Ok(input) => return input,
                Err(RecvTimeoutError::Disconnected) => return ServerInput::End,
                Err(RecvTimeoutError::Timeout) => self.pace.sample(|| watch.sample()),
            }
        }
    }

    fn handle(&mut self, request: GuardianRequest, reply: &mut Reply) -> Result<(), String> {
        // Any request ends a watch, since the pins may change.
        let watch = self.watch.take();
        let next_watch = self.next_watch.take().filter(PinWatch::is_fresh);
        match request {
            GuardianRequest::Recover => self.keeper.recover(reply),
            GuardianRequest::Pin(targets) => self.keeper.pin(&targets, reply),
            GuardianRequest::FixPerformance(targets) => {
                self.keeper.fix_performance(&targets, reply)
            }
            GuardianRequest::StartWatch => {
                self.watch = Some(next_watch.unwrap_or_else(|| self.keeper.start_watch()));
                Ok(())
            }
            GuardianRequest::EndWatch => {
                let watch = watch.ok_or("nothing was being watched")?;
                self.next_watch = watch.end(reply);
                Ok(())
            }
            GuardianRequest::Hold => self.keeper.hold(),
            GuardianRequest::Restore => self.keeper.restore_own(reply),
            GuardianRequest::Release => self.keeper.release(reply),
        }
    }
}

/// Prints `reply` as one line for armbench. A failure to write is ignored: if armbench has gone,
/// that shows as the end of the input.
fn answer(mut reply: Reply) {
    reply.protocol = PROTOCOL;
    let line = serde_json::to_string(&reply).unwrap_or_default();
    let _ = writeln!(io::stdout(), "{line}");
}

/// Starts the threads that listen to signals and to stdin.
fn listen() -> Receiver<ServerInput> {
    let (sender, inputs) = mpsc::channel();
    if let Ok(caught) = Signals::new([SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGTSTP]) {
        let sender = sender.clone();
        thread::spawn(move || listen_to_signals(caught, &sender));
    }
    thread::spawn(move || listen_to_stdin(&sender));
    inputs
}

/// Only SIGTERM ends the guardian. The other signals are caught so that they do nothing.
fn listen_to_signals(mut caught: Signals, sender: &Sender<ServerInput>) {
    for signal in caught.forever() {
        if signal == SIGTERM {
            announce_end(sender);
        }
    }
}

fn listen_to_stdin(sender: &Sender<ServerInput>) {
    while let Some(request) = read_request() {
        let _ = sender.send(ServerInput::Request(request));
    }
    announce_end(sender);
}

/// The next request on stdin. `None` at the end of the input, or for a line that is no request.
fn read_request() -> Option<GuardianRequest> {
    let mut line = String::new();
    let mut input = io::stdin().lock().take(GUARDIAN_REQUEST_BYTES);
    input.read_line(&mut line).ok()?;
    serde_json::from_str(&line).ok()
}

fn announce_end(sender: &Sender<ServerInput>) {
    // The request to stop cuts short a pin that is under way, but never a restore.
    signals::request_stop(SIGTERM);
    let _ = sender.send(ServerInput::End);
}
