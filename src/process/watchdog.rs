//! An unprivileged helper that starts the programs that are measured, and ends a program's
//! processes when armbench is gone, even after `kill -9`.
//!
//! armbench sends it an [`Order`] a line, over a socket. When that ends, it acts on the last one.

use super::identity::own_binary;
use super::sibling::{self, ReadyProgram, StartFiles, StartOrder};
use super::signals;
use super::tree::{ProcessTree, in_own_group};
use crate::support::error::{Error, Result};
use crate::support::files;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::io::{self, BufRead, BufReader, IoSlice, IoSliceMut, Read, Write};
use std::mem::{self, MaybeUninit};
use std::net::Shutdown;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

/// The room that the files of one order take in a message.
const FILES_SPACE: usize = rustix::cmsg_space!(ScmRights(StartFiles::COUNT));

/// What armbench tells the watchdog.
#[derive(Serialize, Deserialize)]
enum Order {
    /// Start this program, and watch its group.
    Start(StartOrder),
    /// The same for the program of the last `Start`.
    StartAgain,
    /// This process group runs now, or none does.
    Watch(Option<i32>),
    /// End nothing.
    Spare,
}

/// armbench's end of a watchdog. Dropping it ends the watched processes, and waits for that.
pub(crate) struct Watchdog {
    /// The name of a variable that every watched process inherits.
    pub(super) marker: String,
    socket: UnixStream,
    process: duct::Handle,
    last_start: Mutex<Option<StartOrder>>,
    /// How many programs were started of which something may still run.
    unsettled: AtomicUsize,
}

impl Watchdog {
    pub(crate) fn start() -> Result<Self> {
        let unique = format!("{} {:?}", std::process::id(), SystemTime::now());
        let marker = format!("ARMBENCH_TREE_{}", files::short_hash(unique));
        Self::spawn(marker).map_err(|cause| Error {
            is_disk_full: cause.kind() == io::ErrorKind::StorageFull,
            ..Error::failed(format!("cannot start armbench's watchdog process: {cause}"))
        })
    }

    fn spawn(marker: String) -> io::Result<Self> {
        let (socket, its_end) = UnixStream::pair()?;
        let command = duct::cmd!(own_binary(), "watchdog", &marker)
            .stdin_file(its_end)
            .stdout_null()
            .stderr_null()
            .unchecked();
        let process = in_own_group(&command).start()?;
        Ok(Self {
            marker,
            socket,
            process,
            last_start: Mutex::default(),
            unsettled: AtomicUsize::new(0),
        })
    }

    /// The process from which measured programs are forked.
    pub(crate) fn pid(&self) -> i32 {
        let pids = self.process.pids();
        pids.first().map_or(0, |pid| pid.cast_signed())
    }

    /// Has it start a program as armbench's child. The files' `news` tells what came of that.
    pub(super) fn start_program(&self, order: StartOrder, files: &StartFiles) {
        let mut last_start = self
            .last_start
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let order = if last_start.as_ref() == Some(&order) {
            Order::StartAgain
        } else {
            *last_start = Some(order.clone());
            Order::Start(order)
        };
        if self.send(&order, &files.as_list()).is_err() {
            *last_start = None;
        }
    }

    /// The variable to set to 1 for a program that is about to start, so that it is watched.
    pub(crate) fn mark_start(&self) -> &str {
        self.unsettled.fetch_add(1, Ordering::SeqCst);
        &self.marker
    }

    /// To be called when it is certain that nothing of a program still runs.
    pub(super) fn note_clean_end(&self) {
        self.unsettled.fetch_sub(1, Ordering::SeqCst);
    }

    pub(super) fn watch_group(&self, group: i32) {
        let _ = self.send(&Order::Watch(Some(group)), &[]);
    }

    /// Tells the watchdog that the group has ended, since its number may now go to someone else's.
    pub(super) fn forget_group(&self) {
        let _ = self.send(&Order::Watch(None), &[]);
    }

    /// Ends the watch and leaves daemons alive, such as a compiler cache's server.
    pub(crate) fn spare_daemons(self) {
        let _ = self.send(&Order::Spare, &[]);
    }

    fn send(&self, order: &Order, files: &[BorrowedFd<'_>]) -> io::Result<()> {
        let mut line = serde_json::to_vec(order)?;
        line.push(b'\n');
        let mut space = [MaybeUninit::uninit(); FILES_SPACE];
        let mut attachment = SendAncillaryBuffer::new(&mut space);
        attachment.push(SendAncillaryMessage::ScmRights(files));

        let parts = [IoSlice::new(&line)];
        let sent = sendmsg(&self.socket, &parts, &mut attachment, SendFlags::NOSIGNAL)?;
        (&self.socket).write_all(&line[sent..])
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // That saves it a search of all the machine's processes.
        if *self.unsettled.get_mut() == 0 {
            let _ = self.send(&Order::Spare, &[]);
        }
        // The end of its input makes the watchdog act on its last order and exit.
        let _ = self.socket.shutdown(Shutdown::Write);
        let _ = self.process.wait();
    }
}

/// The watchdog's own process.
pub(crate) fn serve(marker: &str) {
    // It must outlive armbench, so it takes a name that `pkill -9 armbench` does not match.
    let _ = rustix::thread::set_name(c"tree-watchdog");
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        // One that is ignored, as under `nohup`, stays so for the programs too.
        if !signals::is_ignored(signal) {
            let _ = signal_hook::flag::register(signal, Arc::default());
        }
    }

    let mut input = BufReader::new(OrderSocket::default());
    let mut group = None;
    let mut program = None;
    while let Some(order) = read_order(&mut input) {
        // Files that have been read along may belong to a later order.
        let mut take_files = || StartFiles::from_list(mem::take(&mut input.get_mut().files));
        group = match order {
            Order::Start(order) => {
                program = ReadyProgram::new(order);
                start(program.as_ref(), take_files())
            }
            Order::StartAgain => start(program.as_ref(), take_files()),
            Order::Watch(group) => group,
            Order::Spare => return,
        };
    }

    let tree = ProcessTree {
        // Groups 0 and 1 are the kernel's and init's.
        group: group.filter(|group| *group > 1),
        marker,
        adopted: &Vec::new,
    };
    tree.end(Duration::ZERO);
}

fn start(program: Option<&ReadyProgram>, files: Option<StartFiles>) -> Option<i32> {
    sibling::start(program?, &files?)
}

fn read_order(input: &mut impl BufRead) -> Option<Order> {
    let mut line = String::new();
    input.read_line(&mut line).ok()?;
    serde_json::from_str(&line).ok()
}

/// The watchdog's stdin, with the files that have come over it.
#[derive(Default)]
struct OrderSocket {
    files: Vec<OwnedFd>,
}

impl Read for OrderSocket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut space = [MaybeUninit::uninit(); FILES_SPACE];
        let mut attachment = RecvAncillaryBuffer::new(&mut space);
        let parts = &mut [IoSliceMut::new(buffer)];
        let received = recvmsg(io::stdin(), parts, &mut attachment, RecvFlags::CMSG_CLOEXEC)?;

        for message in attachment.drain() {
            if let RecvAncillaryMessage::ScmRights(files) = message {
                self.files.extend(files);
            }
        }
        Ok(received.bytes)
    }
}
