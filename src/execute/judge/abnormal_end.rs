//! Explains the end of a process that did not exit by itself.

use super::fault::{RunFault, in_open_test, stderr_tail};
use crate::parse::Reading;
use crate::process::{ChildEnding, KillReason, signals};
use crate::record::{Code, Status};
use crate::support::values::Span;
use signal_hook::consts::{SIGABRT, SIGILL, SIGKILL};

/// How the process hung or crashed, as a test's message would say it. `None` if it exited, or was
/// ended for a reason that no test is to blame for.
pub(in crate::execute) fn death(ending: &ChildEnding) -> Option<String> {
    match ending.stop {
        Some(KillReason::Silence(limit)) => Some(format!("no output for {}", Span(limit))),
        Some(KillReason::Timeout(_) | KillReason::Signal(_) | KillReason::Abandoned) => None,
        None => Some(format!("killed by {}", signals::name(ending.signal?))),
    }
}

/// The fault of a process that armbench or a signal ended. `None` if it ended normally.
pub(super) fn find(reading: &Reading, ending: &ChildEnding) -> Option<RunFault> {
    if let Some(stop) = ending.stop {
        return Some(stopped(stop, reading));
    }
    match ending.signal? {
        // This harness aborts to report failed tests, so the abort is no crash.
        SIGABRT if reading.findings.aborts_to_fail => None,
        SIGKILL => Some(killed(reading)),
        signal => Some(crashed(signal, reading)),
    }
}

/// armbench ended the program.
fn stopped(stop: KillReason, reading: &Reading) -> RunFault {
    match stop {
        KillReason::Signal(signal) => {
            let cause = format!(
                "stopped by {}{}",
                signals::name(signal),
                in_open_test(reading)
            );
            RunFault::new(Status::Interrupted, Code::Interrupted, cause, "")
        }
        KillReason::Timeout(limit) => {
            let offence = format!("ran past its limit of {}", Span(limit));
            timed_out(&offence, "--timeout", reading)
        }
        KillReason::Silence(limit) => {
            let offence = format!("printed nothing for {}", Span(limit));
            timed_out(&offence, "--idle-timeout", reading)
        }
        KillReason::Abandoned => RunFault::new(
            Status::Failed,
            Code::CannotRun,
            "the program's output could not be kept",
            "free some disk space",
        ),
    }
}

/// The fault of a program that broke a time limit. `offence` says how, in words that can follow
/// "the program", and `flag` sets that limit.
fn timed_out(offence: &str, flag: &str, reading: &Reading) -> RunFault {
    if reading.findings.complete {
        return RunFault::new(
            Status::TimedOut,
            Code::HungAtExit,
            "the program finished, then hung until its time limit",
            "its results are kept; a driver that hangs at exit is the usual cause",
        );
    }
    RunFault::new(
        Status::TimedOut,
        Code::TimedOut,
        format!(
            "the program {offence}{} and was ended",
            in_open_test(reading)
        ),
        format!("allow more time with {flag}"),
    )
}

fn killed(reading: &Reading) -> RunFault {
    let place = in_open_test(reading);
    RunFault::new(
        Status::Crashed,
        Code::Killed,
        format!(
            "the program was killed by SIGKILL{place}, probably because the board ran out of memory"
        ),
        "check `dmesg` for the OOM killer; close other programs, add swap or use a smaller workload",
    )
}

fn crashed(signal: i32, reading: &Reading) -> RunFault {
    let cause = format!(
        "the program crashed with {}{}{}",
        signals::name(signal),
        in_open_test(reading),
        stderr_tail(reading)
    );
    let cure = if signal == SIGILL {
        "it uses instructions that this CPU lacks: rebuild it for this machine"
    } else {
        "rerun it under a debugger, or with a debug build; the whole output is in the run's folder"
    };
    RunFault::new(Status::Crashed, Code::Crashed, cause, cure)
}
