//! Runs a command on a pseudo-terminal.

use super::{Output, Sandbox, wait_for};
use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};
use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

const SIZE: Winsize = Winsize {
    ws_row: 40,
    ws_col: 150,
    ws_xpixel: 0,
    ws_ypixel: 0,
};

/// A running command whose stdin, stdout and stderr are one terminal.
pub(crate) struct Terminal {
    child: Child,
    keyboard: File,
    /// All that the command has printed, escape codes included.
    screen: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Sandbox {
    /// Runs `armbench LINE` on a terminal and types `input`. The output's stdout is the screen.
    pub(crate) fn run_on_terminal(&self, line: &str, input: &str) -> Output {
        let mut terminal = Terminal::start(self.command(line));
        terminal.keyboard.write_all(input.as_bytes()).unwrap();
        terminal.finish()
    }
}

impl Terminal {
    pub(crate) fn start(mut command: Command) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let controller = File::from(pty::openpt(flags).unwrap());
        let device = open_device(&controller);
        let child = command
            .env("TERM", "xterm")
            .stdin(device.try_clone().unwrap())
            .stdout(device.try_clone().unwrap())
            .stderr(device)
            .spawn()
            .unwrap();

        let keyboard = controller.try_clone().unwrap();
        let screen = Arc::new(Mutex::new(Vec::new()));
        let written = Arc::clone(&screen);
        let reader = thread::spawn(move || copy_to_screen(controller, &written));
        Self {
            child,
            keyboard,
            screen,
            reader,
        }
    }

    #[track_caller]
    pub(crate) fn wait_for_text(&self, text: &str) {
        wait_for(&format!("{text:?} on the screen"), || {
            let has_ended = self.reader.is_finished();
            let screen = text_of(&self.screen);
            let is_shown = screen.contains(text);
            assert!(is_shown || !has_ended, "no {text:?} in:\n{screen}");
            is_shown
        });
    }

    pub(crate) fn finish(mut self) -> Output {
        let status = self.child.wait().unwrap();
        self.reader.join().unwrap();
        Output {
            line: None,
            code: status.code(),
            stdout: text_of(&self.screen),
            stderr: String::new(),
            neighbours: String::new(),
        }
    }
}

/// Opens the side of the terminal that the command gets.
fn open_device(controller: &File) -> File {
    pty::grantpt(controller).unwrap();
    pty::unlockpt(controller).unwrap();
    tcsetwinsize(controller, SIZE).unwrap();

    let name = pty::ptsname(controller, Vec::new()).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    File::from(rustix::fs::open(name, flags, Mode::empty()).unwrap())
}

/// Ends when the last process has closed the terminal, which makes the read fail.
fn copy_to_screen(mut controller: File, screen: &Mutex<Vec<u8>>) {
    let mut buffer = [0; 4096];
    while let Ok(length @ 1..) = controller.read(&mut buffer) {
        screen.lock().unwrap().extend(&buffer[..length]);
    }
}

fn text_of(screen: &Mutex<Vec<u8>>) -> String {
    String::from_utf8_lossy(&screen.lock().unwrap()).into_owned()
}
