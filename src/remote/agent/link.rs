//! The agent's end of the link to its host, which is its stdout.

use crate::remote::protocol::Message;
use crate::support::error::{At, Result};
use std::io::{self, Write};
use std::sync::Once;
use std::thread;
use std::time::Duration;

const HEARTBEATS_PER_TIMEOUT: u32 = 6;

pub(super) fn send(message: &Message) -> Result<()> {
    let line = message.to_line();
    let mut stdout = io::stdout().lock();
    stdout
        .write_all(line.as_bytes())
        .at("write to", "the host")?;
    stdout.flush().at("write to", "the host")
}

/// Lets the host tell a quiet job from a lost link, and ends this process once the host has gone.
///
/// Only the first call has any effect.
pub(super) fn start_heartbeat(link_timeout: Duration) {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        thread::spawn(move || beat(link_timeout / HEARTBEATS_PER_TIMEOUT));
    });
}

fn beat(interval: Duration) {
    loop {
        thread::sleep(interval);
        if send(&Message::Alive).is_err() {
            std::process::exit(1);
        }
    }
}
