//! Turns a signal into a request to stop, which every long loop looks at.

use crate::support::error::{Error, ErrorKind, Result};
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use std::io::{PipeReader, PipeWriter, Write};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use std::{fs, thread};

/// After this, armbench exits even if it is stuck; the guardian and the watchdog then clean up.
const GRACE: Duration = Duration::from_secs(8);

static RECEIVED: AtomicI32 = AtomicI32::new(0);

static WAS_SUSPENDED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub(crate) fn catch() -> Result<()> {
    static IS_CATCHING: AtomicBool = AtomicBool::new(false);
    if IS_CATCHING.swap(true, Ordering::SeqCst) {
        return Ok(());
    }
    // Ctrl-Z would leave the program running and the clocks pinned with nobody watching, so it does nothing.
    let _ = signal_hook::flag::register(SIGTSTP, Arc::default());
    let _ = signal_hook::flag::register(SIGCONT, WAS_SUSPENDED.clone());
    let wanted = [SIGINT, SIGTERM, SIGQUIT]
        .into_iter()
        .chain((!is_ignored(SIGHUP)).then_some(SIGHUP));
    let mut signals = signal_hook::iterator::Signals::new(wanted)
        .map_err(|cause| Error::usage(format!("cannot catch signals: {cause}")))?;
    thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            request_stop(signal);
            thread::sleep(GRACE);
            signal_hook::low_level::exit(128 + signal);
        }
    });
    Ok(())
}

/// As under `nohup`.
fn is_ignored(signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// The first reason to stop is the one that counts.
pub(crate) fn request_stop(signal: i32) {
    let _ = RECEIVED.compare_exchange(0, signal, Ordering::SeqCst, Ordering::SeqCst);
    if let Some((_, writer)) = &*WAKE {
        let _ = (&*writer).write(b"!");
    }
}

static WAKE: LazyLock<Option<(PipeReader, PipeWriter)>> = LazyLock::new(|| std::io::pipe().ok());

/// Becomes readable when a stop is requested, so that a long wait need not look again and again.
pub(crate) fn wake_pipe() -> Option<&'static PipeReader> {
    WAKE.as_ref().map(|(reader, _)| reader)
}

/// Whether armbench has been stopped and continued since this was last asked.
pub(crate) fn take_suspension() -> bool {
    WAS_SUSPENDED.swap(false, Ordering::SeqCst)
}

pub(crate) fn pending() -> Option<i32> {
    Some(RECEIVED.load(Ordering::SeqCst)).filter(|signal| *signal != 0)
}

pub(crate) fn check() -> Result<()> {
    pending().map_or(Ok(()), |signal| {
        Err(Error::new(
            ErrorKind::Signal(signal),
            format!("stopped by {}", name(signal)),
        ))
    })
}

pub(crate) fn sleep(duration: Duration) -> Result<()> {
    let start = Instant::now();
    while let Some(left) = duration
        .checked_sub(start.elapsed())
        .filter(|_| pending().is_none())
    {
        thread::sleep(left.min(Duration::from_millis(50)));
    }
    check()
}

pub(crate) fn name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), Into::into)
}
