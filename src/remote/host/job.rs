//! Follows a job on a target to its end, over a link that may drop.

use super::channel::{Channel, Received};
use super::delivery::{Delivery, FinishedJob};
use super::spool::OutputSpool;
use super::transport::Prompts;
use super::{Remote, Ticket, agents};
use crate::event::{Event, Events};
use crate::process::signals;
use crate::remote::protocol::{self, FinalReport, JobEnding, LEASE_FILE, Message, SentEvent};
use crate::support::error::{At, Error, Result};
use crate::support::text::quote;
use crate::support::values::Span;
use signal_hook::consts::SIGTERM;
use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

/// How often the lease is renewed in the time that the job may go on without that.
const RENEWALS_PER_LEASE: u32 = 4;

/// Each failed attempt to connect again adds this to the pause before the next.
const RETRY_PAUSE_STEP: Duration = Duration::from_millis(250);
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(2);

/// A job that has been handed to a target and not yet fetched.
pub(crate) struct RemoteJob<'a> {
    remote: &'a Remote,
    pub ticket: Ticket,
    /// The channel that the job was started on, until it is first listened to.
    first_channel: Option<Channel>,
    events_seen: usize,
    is_stopping: bool,
    /// When the job last heard from this machine, over the present link.
    lease_renewed: Option<Instant>,
}

/// How listening to one channel ended.
enum LinkEnd {
    Complete(Delivery),
    Lost { why: String },
}

/// A time in which every attempt to follow the job fails at once.
struct Outage {
    since: Instant,
    attempts: u32,
}

impl Remote {
    /// Takes up a job that was started earlier.
    pub(crate) fn attach(&self, ticket: Ticket) -> RemoteJob<'_> {
        RemoteJob {
            remote: self,
            ticket,
            first_channel: None,
            events_seen: 0,
            is_stopping: false,
            lease_renewed: None,
        }
    }
}

impl<'a> RemoteJob<'a> {
    pub(super) fn just_started(remote: &'a Remote, ticket: Ticket, channel: Channel) -> Self {
        Self {
            first_channel: Some(channel),
            lease_renewed: Some(Instant::now()),
            ..remote.attach(ticket)
        }
    }

    /// Asks the job to end. It still has to be followed.
    pub(crate) fn stop(&self) -> Result<()> {
        let script = self.stop_script(SIGTERM);
        self.remote.shell.run(&script, Prompts::Forbidden)?;
        Ok(())
    }

    /// Passes on the job's events until it ends, and stores its results.
    ///
    /// After an error the ticket stays, and the job can be attached to again.
    pub(crate) fn follow(mut self, events: Events<'_>) -> Result<FinishedJob> {
        match self.fetch(events) {
            Ok(finished) => {
                self.clean_up();
                Ok(finished)
            }
            Err(error) => {
                let help = error.help.as_deref().unwrap_or("the target keeps the job");
                let target = quote(&self.ticket.name);
                let help = format!("{help}\nfetch it with: armbench target attach {target}");
                Err(Error::board(error.message).help(help))
            }
        }
    }

    /// Removes the job's folder from the target, if that can be reached, and then the ticket.
    pub(super) fn clean_up(self) {
        let script = format!("rm -rf {}", quote(&self.ticket.folder));
        if let Ok(mut channel) = self.remote.shell.start(&script) {
            while matches!(channel.receive(), Received::Line(_) | Received::Nothing) {}
        }
        self.ticket.discard();
    }

    /// Listens to the job until it has delivered its results, connecting again after each lost
    /// link.
    fn fetch(&mut self, events: Events<'_>) -> Result<FinishedJob> {
        let mut outage = Outage::new();
        loop {
            let seen_before = self.events_seen;
            let channel = self.next_channel()?;
            let opened = Instant::now();
            let why = match self.listen(channel, events)? {
                LinkEnd::Complete(delivery) => {
                    return delivery.accept(self.remote, &self.ticket, events);
                }
                LinkEnd::Lost { why } => why,
            };

            // A dead link is given up after one timeout, so one that lasted for two was alive.
            let link_had_worked = self.events_seen > seen_before
                || opened.elapsed() > 2 * self.remote.shell.link_timeout;
            // The user is told once for each outage, at its start.
            if link_had_worked || outage.attempts == 0 {
                let target = &self.ticket.name;
                let note = format!("the link to {target} was lost ({why}); trying again");
                events(Event::Note(&note));
                outage = Outage::new();
            }
            self.reconnect(&mut outage, &why)?;

            if self.has_rebooted_and_lost_the_job() {
                let why = "the board rebooted during it, and kept no record";
                return Ok(FinishedJob {
                    ending: JobEnding::Lost(why.into()),
                    runs: Vec::new(),
                });
            }
        }
    }

    fn next_channel(&mut self) -> Result<Channel> {
        if let Some(channel) = self.first_channel.take() {
            return Ok(channel);
        }
        self.lease_renewed = None;
        let follow = agents::command_line(self.remote, "follow", &self.ticket.folder);
        let script = format!("{follow} {}", self.events_seen);
        self.remote.shell.start(&script)
    }

    /// Pauses and then renews the connection, unless it is time to give up.
    fn reconnect(&self, outage: &mut Outage, why_lost: &str) -> Result<()> {
        let shell = &self.remote.shell;
        if outage.since.elapsed() > shell.link_timeout || signals::pending().is_some() {
            return Err(self.lost_link(why_lost));
        }
        outage.attempts += 1;
        let _ = signals::sleep((RETRY_PAUSE_STEP * outage.attempts).min(LONGEST_RETRY_PAUSE));
        shell.reconnect();
        Ok(())
    }

    fn lost_link(&self, why: &str) -> Error {
        let target = quote(&self.ticket.name);
        let limit = Span(self.ticket.target.unattended_limit());
        Error::board(format!("the link to {target} is lost: {why}")).help(format!(
            "unless the board has rebooted, the job goes on for up to {limit}, \
             then restores the clocks and keeps its record"
        ))
    }

    /// Whether the job's folder is gone and the board has a new boot id.
    ///
    /// This asks the shell, since a board that keeps its files in memory has lost the agent too.
    fn has_rebooted_and_lost_the_job(&self) -> bool {
        let folder = quote(&self.ticket.folder);
        let script = format!("[ -d {folder} ] || cat /proc/sys/kernel/random/boot_id");
        let Ok(lines) = self.remote.shell.run(&script, Prompts::Forbidden) else {
            return false;
        };

        // A line of another length is no boot id, but something like a login's greeting.
        let old_boot_id = &self.ticket.boot_id;
        lines
            .last()
            .is_some_and(|line| line.len() == old_boot_id.len() && line != old_boot_id)
    }

    /// Handles the agent's messages until the last one has come or the link is lost.
    fn listen(&mut self, mut channel: Channel, events: Events<'_>) -> Result<LinkEnd> {
        let results_folder = self.ticket.results.clone();
        let mut spool = OutputSpool::new(&results_folder);
        let temp_dir = std::env::temp_dir();
        let mut archive = tempfile::tempfile().at("write in", &temp_dir)?;
        let mut report = None;
        let mut side_channels = Vec::new();

        loop {
            self.tend_job(&mut side_channels)?;
            let message = match next_message(&mut channel) {
                Ok(Some(message)) => message,
                Ok(None) => continue,
                Err(why) => return Ok(LinkEnd::Lost { why }),
            };
            match message {
                Message::Event(json) => {
                    self.events_seen += 1;
                    if let Ok(event) = serde_json::from_str::<SentEvent>(&json) {
                        event.replay(&mut |event| spool.forward(event, events));
                    }
                }
                Message::Note(text) => events(Event::Note(&text)),
                Message::Ended(final_report) => report = Some(final_report),
                Message::Record(piece) => {
                    let bytes = protocol::decode(&piece).unwrap_or_default();
                    archive.write_all(&bytes).at("write in", &temp_dir)?;
                }
                Message::Complete => {
                    channel.wait_for_close();
                    return Ok(LinkEnd::after_last_message(report, archive));
                }
                Message::Failed(error) => return Err(self.remote.shell.blame(error)),
                Message::Identity(_) | Message::Missing(_) | Message::Started | Message::Alive => {}
            }
        }
    }

    /// Passes on a signal that this machine got, or else renews the lease when that is due.
    ///
    /// Neither script is waited for, so that a slow link delays no event. Dropping a channel kills
    /// its script, so the channel is kept in `side_channels`.
    fn tend_job(&mut self, side_channels: &mut Vec<Channel>) -> Result<()> {
        if self.is_stopping {
            return Ok(());
        }
        let shell = &self.remote.shell;
        if let Some(signal) = signals::pending() {
            self.is_stopping = true;
            side_channels.push(shell.start(&self.stop_script(signal))?);
        } else if self.is_renewal_due() {
            let folder = quote(&self.ticket.folder);
            let renewal = shell.start(&format!("echo >> {folder}/{LEASE_FILE}"))?;
            side_channels.clear();
            side_channels.push(renewal);
            self.lease_renewed = Some(Instant::now());
        }
        Ok(())
    }

    fn is_renewal_due(&self) -> bool {
        let interval = self.ticket.target.unattended_limit() / RENEWALS_PER_LEASE;
        self.lease_renewed
            .is_none_or(|renewed| renewed.elapsed() > interval)
    }

    fn stop_script(&self, signal: i32) -> String {
        let stop = agents::command_line(self.remote, "stop", &self.ticket.folder);
        format!("{stop} {signal}")
    }
}

impl LinkEnd {
    fn after_last_message(report: Option<FinalReport>, archive: File) -> Self {
        match report {
            Some(report) => Self::Complete(Delivery { report, archive }),
            None => Self::Lost {
                why: "a message was lost".into(),
            },
        }
    }
}

impl Outage {
    fn new() -> Self {
        Self {
            since: Instant::now(),
            attempts: 0,
        }
    }
}

/// Waits a moment for a message. The error says why none will come any more.
fn next_message(channel: &mut Channel) -> std::result::Result<Option<Message>, String> {
    match channel.receive() {
        Received::Line(line) => {
            let message = Message::from_line(&line);
            if message.is_none() {
                channel.keep_stray_line(&line);
            }
            Ok(message)
        }
        Received::Nothing => Ok(None),
        Received::Exit(_) => Err(channel.complaint_or("the agent ended early").text),
        Received::Closed(complaint) => Err(complaint.text),
    }
}
