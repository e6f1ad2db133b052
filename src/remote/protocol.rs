//! What a host and its agent say. The agent prints lines of JSON and reads no input, since an old adb passes none.

use crate::build::{Build, Built};
use crate::event::{Event, Events, Stream};
use crate::plan::Plan;
use crate::project::manifest::Roots;
use crate::record::{Counts, Repetition, TargetRecord};
use crate::support::error::{Error, ErrorKind};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

/// Tells a message from what a login script or a driver prints.
const PREFIX: &str = "@armbench ";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    pub work: Work,
    pub files: Vec<Placement>,
    pub target: TargetRecord,
    pub slurm: Option<SlurmRequest>,
    /// Many boards do not know the date, so runs are dated by the host's clock.
    pub sent: SystemTime,
    /// Whether the program's output is passed on.
    pub is_live: bool,
    /// The job is ended when its host has not been heard of for so long.
    pub unattended: Duration,
    /// The host takes a link that is silent for so long to be lost.
    pub patience: Duration,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Work {
    Run(Vec<Plan>),
    Compile {
        builds: Vec<Build>,
        roots: Roots,
        waits: bool,
    },
    /// The arguments of another command of armbench.
    Relay(Vec<String>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct SlurmRequest {
    pub partition: String,
    pub node: Option<String>,
    /// The node runs the first of these that it can.
    pub agents: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Placement {
    /// A folder in the agent's: the job's own, or one under `trees/` that lasts.
    pub tree: String,
    pub path: String,
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Content {
    /// Its SHA-256, with an `x` after it if it is executable.
    File(String),
    /// To a file beside it.
    Link(String),
    Folder,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Message {
    Identity(String),
    Missing(Vec<String>),
    Started,
    Alive,
    /// Unlike an event, it is not kept.
    Note(String),
    /// A line of the job's events.
    Event(String),
    Ended(Ending),
    /// A piece of the job's results, as a compressed archive in Base64.
    Record(String),
    Complete,
    Failed(Error),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Ending {
    /// For each plan, its run's id.
    Ran(Vec<(String, Option<ErrorKind>)>),
    Compiled(Vec<Built>),
    Relayed {
        code: i32,
        stdout: String,
        stderr: String,
    },
    Failed(Error),
    /// It ended without a last word, for this reason.
    Lost(String),
}

impl Message {
    pub(crate) fn to_line(&self) -> String {
        format!("\n{PREFIX}{}\n", serde_json::json!(self))
    }

    pub(crate) fn from_line(line: &str) -> Option<Self> {
        serde_json::from_str(line.strip_prefix(PREFIX)?).ok()
    }
}

pub(crate) fn encode(bytes: &[u8]) -> String {
    BASE64.encode(bytes)
}

pub(crate) fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64.decode(text).ok()
}

/// An [`Event`] that owns its data.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum SentEvent {
    Note(String),
    Warning(String),
    BuildStarted {
        name: String,
        reason: String,
        jobs: usize,
        log: PathBuf,
    },
    BuildProgress(u64, Option<u64>),
    BuildEnded(f64, bool),
    RepetitionStarted {
        number: usize,
        wanted: Option<usize>,
        instance: Option<String>,
    },
    Output(Stream, String),
    TestsPlanned(u64, u64),
    Tested(Counts),
    RepetitionEnded(usize, Box<Repetition>),
}

impl SentEvent {
    pub(crate) fn of(event: Event<'_>) -> Self {
        match event {
            Event::Note(text) => Self::Note(text.into()),
            Event::Warning(text) => Self::Warning(text.into()),
            Event::BuildStarted {
                name,
                reason,
                jobs,
                log,
            } => Self::BuildStarted {
                name: name.into(),
                reason: reason.into(),
                jobs,
                log: log.into(),
            },
            Event::BuildProgress { done, total } => Self::BuildProgress(done, total),
            Event::BuildEnded { seconds, succeeded } => Self::BuildEnded(seconds, succeeded),
            Event::RepetitionStarted {
                number,
                wanted,
                instance,
            } => Self::RepetitionStarted {
                number,
                wanted,
                instance: instance.map(Into::into),
            },
            Event::Output { stream, bytes, .. } => Self::Output(stream, encode(bytes)),
            Event::TestsPlanned { done, left } => Self::TestsPlanned(done, left),
            Event::Tested { counts } => Self::Tested(*counts),
            Event::RepetitionEnded { number, repetition } => Self::RepetitionEnded(
                number,
                Box::new(Repetition {
                    profile: None,
                    ..repetition.clone()
                }),
            ),
        }
    }

    pub(crate) fn replay(&self, events: Events<'_>) {
        match *self {
            Self::Note(ref text) => events(Event::Note(text)),
            Self::Warning(ref text) => events(Event::Warning(text)),
            Self::BuildStarted {
                ref name,
                ref reason,
                jobs,
                ref log,
            } => events(Event::BuildStarted {
                name,
                reason,
                jobs,
                log,
            }),
            Self::BuildProgress(done, total) => events(Event::BuildProgress { done, total }),
            Self::BuildEnded(seconds, succeeded) => {
                events(Event::BuildEnded { seconds, succeeded });
            }
            Self::RepetitionStarted {
                number,
                wanted,
                ref instance,
            } => events(Event::RepetitionStarted {
                number,
                wanted,
                instance: instance.as_deref(),
            }),
            Self::Output(stream, ref text) => events(Event::Output {
                stream,
                bytes: &decode(text).unwrap_or_default(),
                kept: None,
            }),
            Self::TestsPlanned(done, left) => events(Event::TestsPlanned { done, left }),
            Self::Tested(ref counts) => events(Event::Tested { counts }),
            Self::RepetitionEnded(number, ref repetition) => {
                events(Event::RepetitionEnded { number, repetition });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn a_message_is_one_line_and_a_cut_one_is_none(text in "(?s).{0,80}", cut in 1..40usize) {
            let sent = Message::Note(text.clone()).to_line();
            let line = sent.trim();
            prop_assert!(!line.contains(['\n', '\r']));
            prop_assert!(matches!(Message::from_line(line), Some(Message::Note(read)) if read == text));
            prop_assert!(Message::from_line(crate::support::text::head(line, line.len().saturating_sub(cut))).is_none());
        }
    }
}
