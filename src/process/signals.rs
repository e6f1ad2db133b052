//! Turns a signal into a request to stop, which every long loop looks at.

use crate::support::error::{Error, ErrorKind, Result};
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use std::{fs, thread};

/// This long after a signal, armbench exits even if it is stuck. The guardian and the watchdog
/// then clean up.
const GRACE: Duration = Duration::from_secs(8);
/// How often [`sleep`] looks for a request to stop.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// As in a shell, the exit code after a signal is this plus the signal's number.
const SIGNAL_EXIT_BASE: i32 = 128;
const NO_SIGNAL: i32 = 0;

static IS_CATCHING: AtomicBool = AtomicBool::new(false);
static STOP_SIGNAL: AtomicI32 = AtomicI32::new(NO_SIGNAL);
static WAS_SUSPENDED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static WAKE_PIPE: LazyLock<Option<(PipeReader, PipeWriter)>> = LazyLock::new(|| io::pipe().ok());

/// From here on, a signal that would end armbench is a request to stop. A second call does nothing.
pub(crate) fn catch() -> Result<()> {
    if IS_CATCHING.swap(true, Ordering::SeqCst) {
        return Ok(());
    }
    // Ctrl-Z would leave the program running and the clocks pinned with nobody watching, so it
    // only sets a flag that nothing reads.
    let _ = signal_hook::flag::register(SIGTSTP, Arc::default());
    let _ = signal_hook::flag::register(SIGCONT, WAS_SUSPENDED.clone());

    let mut stopping = vec![SIGINT, SIGTERM, SIGQUIT];
    // Under `nohup`, a hang-up stays ignored.
    if !is_ignored(SIGHUP) {
        stopping.push(SIGHUP);
    }
    let signals = Signals::new(stopping)
        .map_err(|cause| Error::usage(format!("cannot catch signals: {cause}")))?;
    thread::spawn(move || stop_at_first(signals));
    Ok(())
}

/// Requests a stop at the first signal, and exits if armbench still runs after [`GRACE`].
fn stop_at_first(mut signals: Signals) {
    if let Some(signal) = signals.forever().next() {
        request_stop(signal);
        thread::sleep(GRACE);
        signal_hook::low_level::exit(SIGNAL_EXIT_BASE + signal);
    }
}

/// Whether this process ignores `signal`, according to the kernel's mask of ignored signals.
pub(super) fn is_ignored(signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let Some(mask) = status.lines().find_map(|line| line.strip_prefix("SigIgn:")) else {
        return false;
    };
    let bit = 1 << (signal - 1);
    u64::from_str_radix(mask.trim(), 16).is_ok_and(|mask| mask & bit != 0)
}

/// Acts as if `signal` had come. The first reason to stop is the one that counts.
pub(crate) fn request_stop(signal: i32) {
    let _ = STOP_SIGNAL.compare_exchange(NO_SIGNAL, signal, Ordering::SeqCst, Ordering::SeqCst);
    if let Some((_, writer)) = WAKE_PIPE.as_ref() {
        let _ = (&*writer).write(b"!");
    }
}

/// Becomes readable when a stop is requested, so that a long wait need not look again and again.
pub(crate) fn wake_pipe() -> Option<&'static PipeReader> {
    WAKE_PIPE.as_ref().map(|(reader, _)| reader)
}

/// Whether armbench has been stopped and continued since this was last asked.
pub(crate) fn take_suspension() -> bool {
    WAS_SUSPENDED.swap(false, Ordering::SeqCst)
}

/// Sleeps, but fails as soon as a stop is requested.
pub(crate) fn sleep(duration: Duration) -> Result<()> {
    let start = Instant::now();
    while let Some(time_left) = duration.checked_sub(start.elapsed()) {
        check()?;
        thread::sleep(time_left.min(POLL_INTERVAL));
    }
    check()
}

/// Fails if a stop has been requested.
pub(crate) fn check() -> Result<()> {
    let Some(signal) = pending() else {
        return Ok(());
    };
    let message = format!("stopped by {}", name(signal));
    Err(Error::new(ErrorKind::Signal(signal), message))
}

/// The signal that requested a stop, if one has.
pub(crate) fn pending() -> Option<i32> {
    match STOP_SIGNAL.load(Ordering::SeqCst) {
        NO_SIGNAL => None,
        signal => Some(signal),
    }
}

/// A signal's name for messages, such as `SIGINT`.
pub(crate) fn name(signal: i32) -> String {
    match signal_hook::low_level::signal_name(signal) {
        Some(name) => name.into(),
        None => format!("signal {signal}"),
    }
}
