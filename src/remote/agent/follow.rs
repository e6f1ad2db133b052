//! Tells the host what a job does, and when it has ended, sends its results.

use super::{JobFolder, boot_id, slurm};
use crate::remote::protocol::{self, Ending, Message};
use crate::support::error::{At, Error, Result};
use crate::support::text;
use flate2::Compression;
use flate2::write::GzEncoder;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::os::fd::OwnedFd;
use std::sync::Once;
use std::thread;
use std::time::Duration;

pub(crate) fn send(message: &Message) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout
        .write_all(message.to_line().as_bytes())
        .and_then(|()| stdout.flush())
        .at("write to", "the host")
}

/// So that the host can tell a quiet job from a lost link. It ends this process when the host has gone.
pub(crate) fn keep_talking(patience: Duration) {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        thread::spawn(move || {
            loop {
                thread::sleep(patience / 6);
                if send(&Message::Alive).is_err() {
                    std::process::exit(1);
                }
            }
        });
    });
}

/// Leaves out the first `seen` events.
pub(crate) fn follow(folder: &JobFolder, mut seen: usize) -> Result<()> {
    let (Ok(job), Ok(events)) = (folder.job(), File::open(folder.file(JobFolder::EVENTS))) else {
        send(&Message::Ended(Ending::Lost(
            "the target has no record of it".into(),
        )))?;
        return send(&Message::Complete);
    };
    keep_talking(job.patience);
    let (mut events, mut line, changes) = (
        BufReader::new(events),
        Vec::new(),
        Changes::in_folder(folder),
    );
    let mut queue = job.slurm.as_ref().map(|_| slurm::Watch::new(folder));
    let read_ending =
        || serde_json::from_slice::<Ending>(&fs::read(folder.file(JobFolder::ENDING)).ok()?).ok();
    let ending = loop {
        let death = match &mut queue {
            Some(queue) => queue.death()?,
            None => (!folder.is_working()).then(|| cause_of_death(folder)),
        };
        let ending = read_ending().or(death.map(Ending::Lost));
        while events
            .read_until(b'\n', &mut line)
            .at("read", folder.file(JobFolder::EVENTS))?
            > 0
            && line.ends_with(b"\n")
        {
            let event = String::from_utf8_lossy(&std::mem::take(&mut line)).into_owned();
            match seen.checked_sub(1) {
                Some(left) => seen = left,
                None => send(&Message::Event(event))?,
            }
        }
        match ending {
            Some(ending) => break ending,
            // Nothing tells of a write by another machine to a shared disk.
            None => changes.wait(Duration::from_millis(
                if queue.is_some() || changes.0.is_none() {
                    250
                } else {
                    2_000
                },
            )),
        }
    };
    send(&Message::Ended(ending))?;
    send_results(folder)
        .map_err(|cause| Error::board(format!("cannot send the results: {cause}")))?;
    send(&Message::Complete)
}

fn cause_of_death(folder: &JobFolder) -> String {
    let log = fs::read_to_string(folder.file(JobFolder::LOG)).unwrap_or_default();
    match folder.worker() {
        Some((boot, _)) if boot != boot_id() => "the board rebooted during it".into(),
        _ if !log.trim().is_empty() => {
            format!("armbench ended with: {}", text::head(log.trim(), 500))
        }
        _ => "armbench was killed there, perhaps because memory ran out".into(),
    }
}

/// Waiting for a change costs the benchmark less than looking again and again.
struct Changes(Option<OwnedFd>);

impl Changes {
    fn in_folder(folder: &JobFolder) -> Self {
        let watch = |notifier: &OwnedFd| {
            inotify::add_watch(
                notifier,
                &folder.0,
                inotify::WatchFlags::MODIFY | inotify::WatchFlags::CLOSE_WRITE,
            )
            .is_ok()
        };
        Self(
            inotify::init(inotify::CreateFlags::CLOEXEC | inotify::CreateFlags::NONBLOCK)
                .ok()
                .filter(watch),
        )
    }

    fn wait(&self, longest: Duration) {
        let mut polled = Vec::from_iter(
            self.0
                .iter()
                .map(|notifier| PollFd::new(notifier, PollFlags::IN)),
        );
        let _ = poll(&mut polled, Timespec::try_from(longest).ok().as_ref());
        self.0
            .iter()
            .for_each(|notifier| _ = rustix::io::read(notifier, &mut [0; 4096]));
    }
}

struct Pieces;

impl Write for Pieces {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(48 << 10)];
        send(&Message::Record(protocol::encode(piece)))
            .map(|()| piece.len())
            .map_err(|error| io::Error::other(error.message))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Plain files only: a program may have left links or pipes among its outputs.
fn send_results(folder: &JobFolder) -> io::Result<()> {
    let results = folder.file("results");
    let mut archive = tar::Builder::new(GzEncoder::new(
        BufWriter::with_capacity(48 << 10, Pieces),
        Compression::fast(),
    ));
    let is_scratch = |entry: &walkdir::DirEntry| {
        entry.depth() == 2
            && ["work-", "profile-"]
                .iter()
                .any(|start| entry.file_name().to_string_lossy().starts_with(start))
    };
    for entry in walkdir::WalkDir::new(&results)
        .into_iter()
        .filter_entry(|entry| !is_scratch(entry))
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        archive.append_path_with_name(
            entry.path(),
            entry.path().strip_prefix(&results).unwrap_or(entry.path()),
        )?;
    }
    archive.into_inner()?.finish()?.flush()
}
