//! Hands a job to a target, and follows it to its end over a link that may drop.

use super::shell::{Heard, Talk};
use super::{Address, Parcel, Remote, Ticket, results, spool};
use crate::event::{Event, Events};
use crate::process::{own_binary, signals};
use crate::record::{Store, Stored, TargetRecord};
use crate::remote::agent::JobFolder;
use crate::remote::protocol::{self, Ending, Job, Message, SentEvent, SlurmRequest, Work};
use crate::support::error::{At, Error, ErrorKind, Result};
use crate::support::files::{self, Scratch};
use crate::support::text::{self, quote};
use crate::support::values::Span;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

pub(crate) struct Running<'a> {
    remote: &'a Remote,
    pub ticket: Ticket,
    talk: Option<Talk>,
    /// How many events have come.
    seen: usize,
    is_stopping: bool,
    /// When the job last heard of this machine.
    renewed: Option<Instant>,
}

pub(crate) struct Finished {
    pub ending: Ending,
    /// Also those that were cut short.
    pub runs: Vec<Stored>,
}

impl Remote {
    /// The words that start the agent.
    fn agent(&self, action: &str, job: &str) -> String {
        let (own, survey) = (own_binary(), &self.survey);
        let agent = if self.is_slurm() {
            own.to_string_lossy()
        } else {
            self.agents[0].as_str().into()
        };
        let home = survey
            .is_homeless
            .then(|| format!("ARMBENCH_HOME={}/home ", quote(&survey.dir)));
        // A stand-in for this machine's sysfs also holds when the target is this very machine.
        let stand_in = crate::project::home::path_variable("ARMBENCH_SYSFS")
            .filter(|_| survey.boot == crate::board::machine::boot_id());
        let stand_in = stand_in
            .and_then(|folder| fs::canonicalize(folder).ok())
            .map(|folder| {
                format!(
                    "ARMBENCH_SYSFS=${{ARMBENCH_SYSFS:-{}}} ",
                    quote(&folder.to_string_lossy())
                )
            });
        format!(
            "{}{}{} agent {action} {}",
            home.unwrap_or_default(),
            stand_in.unwrap_or_default(),
            quote(&agent),
            quote(job)
        )
    }

    pub(crate) fn submit(
        &self,
        parcel: &Parcel<'_>,
        work: Work,
        store: &Store,
        (is_live, may_ask): (bool, bool),
        events: Events<'_>,
    ) -> Result<Running<'_>> {
        let (target, folder) = (
            &self.target,
            format!("{}/jobs/{}", self.survey.dir, parcel.id),
        );
        let slurm = match target.url.clone() {
            Address::Slurm { partition, node } => Some(SlurmRequest {
                partition,
                node,
                agents: self.agents.clone(),
            }),
            _ => None,
        };
        let record = TargetRecord {
            name: target.name.clone(),
            url: target.url.to_string(),
            node: None,
        };
        let (unattended, patience) = (target.unattended(), target.patience());
        let job = Job {
            work,
            files: parcel.files(),
            target: record,
            slurm,
            sent: SystemTime::now(),
            is_live,
            unattended,
            patience,
        };
        let results = std::path::absolute(&store.folder).at("resolve", &store.folder)?;
        let (name, boot, copies) = (
            target.name.clone(),
            self.survey.boot.clone(),
            parcel.copies.clone(),
        );
        self.shell.wake(may_ask)?;
        let ticket = Ticket {
            job: parcel.id.clone(),
            name,
            target: target.clone(),
            folder,
            boot,
            results,
            copies,
            held: None,
        };
        let mut running = self.attach(ticket.keep(&self.home)?);
        match running.start(parcel, job, events) {
            Ok(()) => Ok(running),
            Err(error) => {
                running.forget();
                Err(error)
            }
        }
    }

    pub(crate) fn attach(&self, ticket: Ticket) -> Running<'_> {
        Running {
            remote: self,
            ticket,
            talk: None,
            seen: 0,
            is_stopping: false,
            renewed: None,
        }
    }
}

impl Running<'_> {
    /// If the link is cut before the agent answers, the job may have started, so it is followed all the same.
    fn start(&mut self, parcel: &Parcel<'_>, mut job: Job, events: Events<'_>) -> Result<()> {
        let (shell, folder) = (&self.remote.shell, &self.ticket.folder);
        let scratch = Scratch::named("armbench-job", &std::env::temp_dir())?;
        let file = scratch.path().join(JobFolder::JOB);
        for _ in 0..3 {
            job.sent = SystemTime::now();
            fs::write(&file, serde_json::to_vec(&job).at("write", "the job")?)
                .at("write", &file)?;
            let mut talk = shell.send(
                &file,
                &format!("{folder}/{}", JobFolder::JOB),
                &self.remote.agent("submit", folder),
            )?;
            let missing = loop {
                match talk.listen() {
                    Heard::Line(line) => match Message::from_line(&line) {
                        Some(Message::Missing(missing)) => break missing,
                        Some(Message::Started) => {
                            talk.patience = shell.patience;
                            (self.talk, self.renewed) = (Some(talk), Some(Instant::now()));
                            return Ok(());
                        }
                        Some(Message::Failed(error)) => {
                            return Err(shell.blame(Error {
                                kind: ErrorKind::Board,
                                ..error
                            }));
                        }
                        Some(_) => {}
                        None => talk.remember(&line),
                    },
                    Heard::Nothing => {}
                    Heard::Exit(_) => {
                        return Err(shell.failure(
                            talk.complaint()
                                .unwrap_or_else(|| "the agent ended without a word".into()),
                        ));
                    }
                    Heard::Cut(_) => return Ok(()),
                }
            };
            talk.let_end();
            self.send_files(parcel, &missing, &scratch.path().join("files.tar"), events)?;
        }
        Err(shell.failure("the files that were sent do not stay there".into()))
    }

    fn send_files(
        &self,
        parcel: &Parcel<'_>,
        missing: &[String],
        packed: &Path,
        events: Events<'_>,
    ) -> Result<()> {
        let (shell, mut archive) = (
            &self.remote.shell,
            tar::Builder::new(File::create(packed).at("write", packed)?),
        );
        for (blob, path) in missing
            .iter()
            .filter_map(|blob| parcel.sources.get_key_value(blob))
        {
            let added = File::open(path).and_then(|mut file| archive.append_file(blob, &mut file));
            added.at(&format!("pack {} into", path.display()), packed)?;
        }
        let size = archive
            .into_inner()
            .and_then(|file| file.metadata())
            .at("write", packed)?
            .len();
        let size = indicatif::BinaryBytes(size);
        events(Event::Note(&format!(
            "sending {} to {} ({size})",
            text::count(missing.len(), "file"),
            self.ticket.name
        )));
        shell
            .finish(shell.send(packed, &format!("{}/files.tar", self.ticket.folder), "true")?)
            .map(drop)
    }

    pub(crate) fn stop(&self) -> Result<()> {
        self.remote
            .shell
            .run(
                &format!("{} 15", self.remote.agent("stop", &self.ticket.folder)),
                false,
            )
            .map(drop)
    }

    /// After an error the ticket stays, and the job can be attached to again.
    pub(crate) fn follow(mut self, events: Events<'_>) -> Result<Finished> {
        let finished = self.fetch(events).map_err(|error| {
            let attach = format!(
                "fetch it with: armbench target attach {}",
                quote(&self.ticket.name)
            );
            let help = error.help.as_deref().unwrap_or("the target keeps the job");
            Error::board(&error.message).help(format!("{help}\n{attach}"))
        })?;
        self.forget();
        Ok(finished)
    }

    fn fetch(&mut self, events: Events<'_>) -> Result<Finished> {
        let (shell, store) = (&self.remote.shell, Store::at(self.ticket.results.clone()));
        let (mut since, mut attempts) = (Instant::now(), 0);
        let (ending, archive) = loop {
            let seen_before = self.seen;
            let talk = self.talk.take().map_or_else(
                || {
                    shell.start(&format!(
                        "{} {}",
                        self.remote.agent("follow", &self.ticket.folder),
                        self.seen
                    ))
                },
                Ok,
            )?;
            let began = Instant::now();
            let why = match self.listen(talk, &mut spool::spooling(&store.folder, events))? {
                Ok(whole) => break whole,
                Err(why) => why,
            };
            if attempts == 0 || self.seen > seen_before || began.elapsed() > 2 * shell.patience {
                events(Event::Note(&format!(
                    "the link to {} was lost ({why}); trying again",
                    self.ticket.name
                )));
                (since, attempts) = (Instant::now(), 0);
            }
            attempts += 1;
            if since.elapsed() > shell.patience || signals::pending().is_some() {
                return Err(self.lost_link(&why));
            }
            let _ = signals::sleep(Duration::from_millis(250 * attempts.min(8)));
            shell.reconnect();
            if self.has_rebooted_and_forgotten() {
                let ending =
                    Ending::Lost("the board rebooted during it, and kept no record".into());
                return Ok(Finished {
                    ending,
                    runs: Vec::new(),
                });
            }
        };
        let runs = if self.ticket.copies.is_empty() {
            Vec::new()
        } else {
            results::store(archive, &store)?
        };
        if let Ending::Ran(ids) = &ending {
            self.copy_outputs(ids, &runs, events);
            let mut diagnoses = runs.iter().flat_map(|stored| &stored.run.diagnoses);
            if let Some(full) = diagnoses.find_map(|diagnosis| shell.full_disk(&diagnosis.cause)) {
                events(Event::Warning(&format!(
                    "{}; {}",
                    full.message,
                    full.help.unwrap_or_default()
                )));
            }
        }
        let ending = match ending {
            Ending::Failed(error) => Ending::Failed(shell.blame(error)),
            Ending::Lost(_)
                if !self.remote.is_slurm() && self.ticket.boot != self.remote.survey.boot =>
            {
                Ending::Lost("the board rebooted during it".into())
            }
            other => other,
        };
        Ok(Finished { ending, runs })
    }

    /// A board that keeps its files in memory has lost the agent too.
    fn has_rebooted_and_forgotten(&self) -> bool {
        let script = format!(
            "[ -d {} ] || cat /proc/sys/kernel/random/boot_id",
            quote(&self.ticket.folder)
        );
        self.remote.shell.run(&script, false).is_ok_and(|lines| {
            lines.last().is_some_and(|boot| {
                boot.len() == self.ticket.boot.len() && *boot != self.ticket.boot
            })
        })
    }

    fn lost_link(&self, why: &str) -> Error {
        let (name, limit) = (
            quote(&self.ticket.name),
            Span(self.ticket.target.unattended()),
        );
        Error::board(format!("the link to {name} is lost: {why}")).help(format!(
            "unless the board has rebooted, the job goes on for up to {limit}, then restores the clocks and keeps its record"
        ))
    }

    /// The inner error is why the link was cut.
    fn listen(
        &mut self,
        mut talk: Talk,
        events: Events<'_>,
    ) -> Result<std::result::Result<(Ending, File), String>> {
        let (shell, folder) = (&self.remote.shell, self.ticket.folder.clone());
        let (mut archive, mut ending) = (
            tempfile::tempfile().at("write in", std::env::temp_dir())?,
            None,
        );
        // These run beside the listening, so that a slow link delays no event.
        let (mut errands, mut renewed) = (Vec::new(), self.renewed.take());
        loop {
            if let Some(signal) =
                signals::pending().filter(|_| !std::mem::replace(&mut self.is_stopping, true))
            {
                errands.push(
                    shell.start(&format!("{} {signal}", self.remote.agent("stop", &folder)))?,
                );
            } else if !self.is_stopping
                && renewed.is_none_or(|at| at.elapsed() > self.ticket.target.unattended() / 4)
            {
                errands = vec![shell.start(&format!(
                    "echo >> {}/{}",
                    quote(&folder),
                    JobFolder::LEASE
                ))?];
                renewed = Some(Instant::now());
            }
            let line = match talk.listen() {
                Heard::Line(line) => line,
                Heard::Nothing => continue,
                Heard::Exit(_) => {
                    return Ok(Err(talk
                        .complaint()
                        .unwrap_or_else(|| "the agent ended early".into())));
                }
                Heard::Cut(why) => return Ok(Err(why)),
            };
            match Message::from_line(&line) {
                Some(Message::Event(event)) => {
                    self.seen += 1;
                    serde_json::from_str::<SentEvent>(&event)
                        .iter()
                        .for_each(|event| event.replay(events));
                }
                Some(Message::Note(text)) => events(Event::Note(&text)),
                Some(Message::Ended(how)) => ending = Some(how),
                Some(Message::Record(piece)) => archive
                    .write_all(&protocol::decode(&piece).unwrap_or_default())
                    .at("write in", std::env::temp_dir())?,
                Some(Message::Complete) => {
                    talk.let_end();
                    return Ok(ending
                        .map(|ending| (ending, archive))
                        .ok_or_else(|| "a message was lost".into()));
                }
                Some(Message::Failed(error)) => return Err(shell.blame(error)),
                Some(_) => {}
                None => talk.remember(&line),
            }
        }
    }

    fn copy_outputs(
        &self,
        ids: &[(String, Option<ErrorKind>)],
        runs: &[Stored],
        events: Events<'_>,
    ) {
        for ((id, _), copies) in ids
            .iter()
            .zip(&self.ticket.copies)
            .filter(|((_, exit), _)| exit.is_none())
        {
            let Some(stored) = runs.iter().find(|stored| stored.run.id == *id) else {
                continue;
            };
            for (name, to) in copies {
                let kept = stored.folder.0.join(format!(
                    "repetition-{}/{name}",
                    stored.run.repetitions.len()
                ));
                files::copy(&kept, to)
                    .unwrap_or_else(|error| events(Event::Warning(&error.message)));
            }
        }
    }

    fn forget(self) {
        let _ = self
            .remote
            .shell
            .start(&format!("rm -rf {}", quote(&self.ticket.folder)))
            .map(|mut talk| while matches!(talk.listen(), Heard::Line(_) | Heard::Nothing) {});
        self.ticket.discard();
    }
}
