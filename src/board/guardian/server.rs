//! The guardian's own process.

use super::keeper::Keeper;
use super::rights::system_journal_folder;
use super::watch::Watch;
use super::{PROTOCOL, Reply, Request};
use crate::board::pace::Pace;
use crate::board::{Sysfs, profile};
use crate::process::signals;
use crate::support::error::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use std::io::{self, BufRead, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// The entry that sudo or su starts. It takes no argument and reads no variable.
pub(crate) fn serve_raised() -> Result<()> {
    serve_with_own_rights(
        None,
        system_journal_folder(),
        profile::files_in(Path::new(profile::SYSTEM_FOLDER)),
    )
}

pub(crate) fn serve_with_own_rights(
    stand_in: Option<PathBuf>,
    journal_folder: PathBuf,
    mut profiles: Vec<PathBuf>,
) -> Result<()> {
    // A session of its own: no signal to armbench's group or terminal reaches it.
    let _ = rustix::process::setsid();
    let sysfs = Sysfs::at(stand_in)?;
    if sysfs.stand_in().is_none() && rustix::process::geteuid().is_root() {
        profiles.retain(|file| profile::owned_by_root(file).is_some());
    }
    let mut keeper = Keeper::new(sysfs, profile::load(&profiles)?, journal_folder);
    let requests = listen();
    let (mut watch, mut pace): (Option<Watch>, _) = (None, Pace::default());
    answer(Reply::default());
    loop {
        let request = match requests.recv_timeout(if watch.is_some() {
            pace.pause()
        } else {
            Duration::MAX
        }) {
            Ok(Some(request)) => request,
            Err(RecvTimeoutError::Timeout) => {
                pace.sample(|| watch.iter_mut().for_each(Watch::sample));
                continue;
            }
            // Dropping the keeper restores.
            Ok(None) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
        };
        let mut reply = Reply::default();
        let outcome = match request {
            Request::Recover => keeper.recover(&mut reply),
            Request::Pin(targets) => keeper.pin(&targets, &mut reply),
            Request::StartWatch => {
                watch = Some(keeper.watch());
                Ok(())
            }
            Request::EndWatch => watch
                .take()
                .map(|watch| reply.departures = watch.end())
                .ok_or_else(|| "nothing was being watched".into()),
            Request::Hold => keeper.hold(),
            Request::Restore => keeper.restore_own(&mut reply),
            Request::Release => keeper.release(&mut reply),
        };
        answer(Reply {
            error: outcome.err(),
            ..reply
        });
    }
}

/// Gives the requests, then `None` when the input ends or SIGTERM comes.
fn listen() -> Receiver<Option<Request>> {
    let (sender, requests) = mpsc::channel();
    let end = {
        let sender = sender.clone();
        move || {
            signals::request_stop(SIGTERM);
            let _ = sender.send(None);
        }
    };
    if let Ok(mut signals) =
        signal_hook::iterator::Signals::new([SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGTSTP])
    {
        let end = end.clone();
        thread::spawn(move || {
            signals
                .forever()
                .filter(|signal| *signal == SIGTERM)
                .for_each(|_| end());
        });
    }
    thread::spawn(move || {
        let next = || {
            let mut line = String::new();
            io::stdin()
                .lock()
                .take(crate::support::limits::GUARDIAN_REQUEST_BYTES)
                .read_line(&mut line)
                .ok()?;
            serde_json::from_str(&line).ok()
        };
        std::iter::from_fn(next).for_each(|request| drop(sender.send(Some(request))));
        end();
    });
    requests
}

/// A reader that has gone shows as the end of the input.
fn answer(reply: Reply) {
    let line = serde_json::to_string(&Reply {
        protocol: PROTOCOL,
        ..reply
    })
    .unwrap_or_default();
    let _ = writeln!(io::stdout(), "{line}");
}
