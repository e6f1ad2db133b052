//! An unprivileged helper that starts the programs that are measured, and ends a program's
//! processes when armbench is gone, even after `kill -9`.
//!
//! armbench sends it [`Order`]s over a socket. When that ends, it acts on the last one.

mod inner_loop;
mod orders;
mod own_memory;

use super::identity::own_binary;
use super::sibling::{ReadyProgram, START_FILE_COUNT, StartOrder};
use super::signals;
use super::tree::{ProcessTree, in_own_group};
use crate::support::error::{Error, Result};
use crate::support::files;
use orders::{NO_GROUP, Order, PREPARE, SPARE};
use own_memory::OwnMemory;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::io;
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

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

    /// The process that starts the measured programs.
    pub(crate) fn pid(&self) -> i32 {
        let pids = self.process.pids();
        pids.first().map_or(0, |pid| pid.cast_signed())
    }

    /// Has it start a program as armbench's child. The last of the `files` tells what came of that.
    pub(super) fn start_program(
        &self,
        order: StartOrder,
        files: &[BorrowedFd<'_>; START_FILE_COUNT],
    ) {
        let mut last_start = self
            .last_start
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if last_start.as_ref() != Some(&order) {
            *last_start = None;
            if Order::Prepare(&order).send(&self.socket).is_err() {
                return;
            }
            *last_start = Some(order);
        }
        self.tell(&Order::Start(files));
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
        self.tell(&Order::Watch(Some(group)));
    }

    /// Tells the watchdog that the group has ended, since its number may now go to someone else's.
    pub(super) fn forget_group(&self) {
        self.tell(&Order::Watch(None));
    }

    /// Ends the watch and leaves daemons alive, such as a compiler cache's server.
    pub(crate) fn spare_daemons(self) {
        self.tell(&Order::Spare);
    }

    /// Returns once none of the watched processes runs. The watchdog itself may still be leaving.
    pub(crate) fn dismiss(&self) {
        let is_settled = self.unsettled.load(Ordering::SeqCst) == 0;
        if is_settled {
            // That saves it a search of all the machine's processes.
            self.tell(&Order::Spare);
        }
        // The end of its input makes the watchdog act on its last order and exit.
        let _ = self.socket.shutdown(Shutdown::Write);
        if !is_settled {
            let _ = self.process.wait();
        }
    }

    /// A watchdog that has gone needs no more orders.
    fn tell(&self, order: &Order<'_>) {
        let _ = order.send(&self.socket);
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.dismiss();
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

    let Ok(socket) = io::stdin().as_fd().try_clone_to_owned() else {
        return;
    };
    let socket = UnixStream::from(socket);
    let memory = OwnMemory::open().ok();
    let mut program = None;
    let mut group = NO_GROUP;
    loop {
        match inner_loop::follow_orders(&socket, program.as_ref(), memory.as_ref(), &mut group) {
            Some([PREPARE, length]) => {
                program = orders::read_program(&socket, length).and_then(ReadyProgram::new);
            }
            Some([SPARE, _]) => return,
            _ => break,
        }
    }

    let tree = ProcessTree {
        // Groups 0 and 1 are the kernel's and init's.
        group: (group > 1).then_some(group),
        marker,
        adopted: &Vec::new,
    };
    tree.end(Duration::ZERO);
}
