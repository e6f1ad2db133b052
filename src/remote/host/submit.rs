//! Hands a job to a target, with the files that the target lacks.

use super::channel::{Channel, Received};
use super::{Address, JobPayload, Remote, RemoteJob, SubmitOptions, Ticket, agents};
use crate::event::{Event, Events};
use crate::record::{Store, TargetRecord};
use crate::remote::protocol::{JOB_FILE, Job, JobWork, Message, SlurmRequest};
use crate::support::error::{At, Error, ErrorKind, Result};
use crate::support::files::Scratch;
use crate::support::text;
use indicatif::BinaryBytes;
use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

/// A job is offered once, and again after its files have been sent. One more offer allows for a
/// file that went missing on the target in between.
const MAX_OFFERS: usize = 3;

/// The name of the archive of blobs, both here and in the job's folder.
const ARCHIVE_FILE: &str = "files.tar";

/// How the agent replied to the offer of a job.
enum OfferReply {
    Started,
    /// It needs these blobs first.
    Missing(Vec<String>),
    LinkLost,
}

impl Remote {
    /// Starts `work` on the target. Its results will go to `store`.
    pub(crate) fn start_job(
        &self,
        payload: &JobPayload<'_>,
        work: JobWork,
        store: &Store,
        options: SubmitOptions,
        events: Events<'_>,
    ) -> Result<RemoteJob<'_>> {
        let job = Job {
            newest_run: store.newest_id_time(),
            ..self.describe_job(payload, work, options)
        };
        let mut ticket = self.issue_ticket(payload, store)?;
        if options.may_ask {
            self.shell.reopen_if_idle()?;
        }

        // The ticket is saved first, so that there is never a job that this machine cannot find.
        ticket.save(&self.home)?;
        match self.hand_over(job, payload, &ticket.folder, events) {
            Ok(Some(channel)) => Ok(RemoteJob::just_started(self, ticket, channel)),
            // The job may have started before the link was lost, so it is followed all the same.
            Ok(None) => Ok(self.attach(ticket)),
            Err(error) => {
                self.attach(ticket).clean_up();
                Err(error)
            }
        }
    }

    fn describe_job(&self, payload: &JobPayload<'_>, work: JobWork, options: SubmitOptions) -> Job {
        let slurm = match &self.target.url {
            Address::Slurm { partition, node } => Some(SlurmRequest {
                partition: partition.clone(),
                node: node.clone(),
                agents: self.agents.clone(),
            }),
            Address::Ssh { .. } | Address::Adb { .. } => None,
        };
        Job {
            work,
            files: payload.placements(),
            target: TargetRecord {
                name: self.target.name.clone(),
                url: self.target.url.to_string(),
                node: None,
            },
            slurm,
            sent_at: SystemTime::now(),
            newest_run: None,
            is_live: options.is_live,
            unattended_limit: self.target.unattended_limit(),
            link_timeout: self.target.link_timeout(),
        }
    }

    fn issue_ticket(&self, payload: &JobPayload<'_>, store: &Store) -> Result<Ticket> {
        Ok(Ticket {
            job: payload.job_id.clone(),
            name: self.target.name.clone(),
            target: self.target.clone(),
            folder: format!("{}/jobs/{}", self.survey.agent_folder, payload.job_id),
            boot_id: self.survey.boot_id.clone(),
            results: std::path::absolute(&store.folder).at("resolve", &store.folder)?,
            copies: payload.output_copies.clone(),
            lock: None,
        })
    }

    /// Returns the channel on which the started job reports, or `None` if the link was lost.
    fn hand_over(
        &self,
        mut job: Job,
        payload: &JobPayload<'_>,
        job_folder: &str,
        events: Events<'_>,
    ) -> Result<Option<Channel>> {
        let scratch = Scratch::named("armbench-job", &std::env::temp_dir())?;
        for _ in 0..MAX_OFFERS {
            job.sent_at = SystemTime::now();
            let mut channel = self.offer(&job, job_folder, scratch.path())?;
            match self.await_reply(&mut channel)? {
                OfferReply::Started => {
                    // The channel's timeout had been raised to allow for the upload.
                    channel.timeout = self.shell.link_timeout;
                    return Ok(Some(channel));
                }
                OfferReply::LinkLost => return Ok(None),
                OfferReply::Missing(blobs) => {
                    channel.wait_for_close();
                    self.send_blobs(payload, &blobs, job_folder, scratch.path(), events)?;
                }
            }
        }
        let error = Error::board("the files that were sent do not stay there");
        Err(self.shell.blame(error))
    }

    /// Sends the job's description, and starts the agent on it.
    fn offer(&self, job: &Job, job_folder: &str, scratch: &Path) -> Result<Channel> {
        let file = scratch.join(JOB_FILE);
        let json = serde_json::to_vec(job).at("write", "the job")?;
        fs::write(&file, json).at("write", &file)?;

        let destination = format!("{job_folder}/{JOB_FILE}");
        let submit = agents::command_line(self, "submit", job_folder);
        self.shell.upload_and_start(&file, &destination, &submit)
    }

    fn await_reply(&self, channel: &mut Channel) -> Result<OfferReply> {
        loop {
            let line = match channel.receive() {
                Received::Line(line) => line,
                Received::Nothing => continue,
                Received::Closed(_) => return Ok(OfferReply::LinkLost),
                Received::Exit(_) => {
                    let complaint = channel.complaint_or("the agent ended without a word");
                    return Err(self.shell.blame(complaint.into_error()));
                }
            };
            match Message::from_line(&line) {
                Some(Message::Started) => return Ok(OfferReply::Started),
                Some(Message::Missing(blobs)) => return Ok(OfferReply::Missing(blobs)),
                Some(Message::Failed(mut error)) => {
                    error.kind = ErrorKind::Board;
                    return Err(self.shell.blame(error));
                }
                Some(_) => {}
                None => channel.keep_stray_line(&line),
            }
        }
    }

    fn send_blobs(
        &self,
        payload: &JobPayload<'_>,
        blobs: &[String],
        job_folder: &str,
        scratch: &Path,
        events: Events<'_>,
    ) -> Result<()> {
        let archive = scratch.join(ARCHIVE_FILE);
        let size = pack(payload, blobs, &archive)?;
        events(Event::Note(&format!(
            "sending {} to {} ({})",
            text::count(blobs.len(), "file"),
            self.target.name,
            BinaryBytes(size)
        )));

        let destination = format!("{job_folder}/{ARCHIVE_FILE}");
        // The agent unpacks the archive at the next offer.
        let do_nothing = "true";
        let upload = self
            .shell
            .upload_and_start(&archive, &destination, do_nothing)?;
        self.shell.finish(upload)?;
        Ok(())
    }
}

/// Writes `blobs` to a tar archive, and returns its size. Only the payload's own files can go in.
fn pack(payload: &JobPayload<'_>, blobs: &[String], archive: &Path) -> Result<u64> {
    let mut builder = tar::Builder::new(File::create(archive).at("write", archive)?);
    for blob in blobs {
        let Some(source) = payload.source_of(blob) else {
            continue;
        };
        File::open(source)
            .and_then(|mut file| builder.append_file(blob, &mut file))
            .at(&format!("pack {} into", source.display()), archive)?;
    }
    let file = builder.into_inner().at("write", archive)?;
    Ok(file.metadata().at("write", archive)?.len())
}
