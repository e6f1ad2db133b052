//! How the thread that samples the sensors hears that the program has exited, and that the work is over.
//!
//! The two differ, since the parser may go on after the program. Its energy is not the program's.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

/// What the sampling thread is told.
pub(super) enum WorkNews {
    /// A suite that is started again tells this several times.
    Exited(Instant),
    Over,
}

/// Serves one repetition after the other.
pub(crate) struct NewsLine {
    pub(super) bell: ExitBell,
    pub(super) listener: Listener,
}

/// To be rung as soon as the program has exited.
#[derive(Clone)]
pub(crate) struct ExitBell(Sender<WorkNews>);

pub(super) struct Listener(Receiver<WorkNews>);

impl NewsLine {
    pub(crate) fn new() -> Self {
        let (sender, receiver) = mpsc::channel();
        Self {
            bell: ExitBell(sender),
            listener: Listener(receiver),
        }
    }

    pub(crate) fn bell(&self) -> ExitBell {
        self.bell.clone()
    }
}

impl ExitBell {
    pub(crate) fn ring(&self) {
        let _ = self.0.send(WorkNews::Exited(Instant::now()));
    }

    pub(super) fn announce_end(&self) {
        let _ = self.0.send(WorkNews::Over);
    }
}

impl Listener {
    pub(super) fn wait(&mut self, patience: Duration) -> Option<WorkNews> {
        self.0.recv_timeout(patience).ok()
    }
}
