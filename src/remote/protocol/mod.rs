//! What a host and its agent tell each other.
//!
//! The host sends a [`Job`] as a file. The agent prints a [`Message`] on each line and reads no
//! input, since an old adb passes none. A job may be started by one release and fetched by the
//! next, so the JSON of these types must stay readable, and a new field needs a default.

mod event;
mod run_exits;

pub(crate) use event::SentEvent;

use crate::build::{Build, BuildReport};
use crate::plan::Plan;
use crate::process::lock::WhenBusy;
use crate::project::manifest::Roots;
use crate::record::TargetRecord;
use crate::support::error::{Error, ErrorKind};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::{Deserialize, Serialize};
use std::time::{Duration, SystemTime};

/// Names the source that this binary was built from. Host and agent must have the same.
///
/// The host also finds it by searching the bytes of a binary that it cannot run.
pub(super) const AGENT_IDENTITY: &str = concat!(
    "armbench-agent:",
    env!("CARGO_PKG_VERSION"),
    "+",
    env!("SOURCE_DIGEST"),
    ";"
);

/// The file in a job's folder that holds the [`Job`].
pub(super) const JOB_FILE: &str = "job.json";

/// The file in a job's folder that the host appends to, to show that it is still there.
pub(super) const LEASE_FILE: &str = "lease";

/// Ends the name of a blob that is executable.
pub(super) const EXECUTABLE_MARK: char = 'x';

/// Tells a message from what a login script or a driver prints.
const MESSAGE_PREFIX: &str = "@armbench ";

/// All that an agent needs to know to do some work for a host.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    pub work: JobWork,
    pub files: Vec<Placement>,
    pub target: TargetRecord,
    pub slurm: Option<SlurmRequest>,
    /// The host's time. Many boards do not know the date, so runs are dated by this.
    #[serde(rename = "sent")]
    pub sent_at: SystemTime,
    /// The time in the id of the host's newest run. Those of this job sort after it.
    #[serde(default)]
    pub newest_run: Option<SystemTime>,
    /// Whether the program's output is passed on to the host.
    pub is_live: bool,
    /// The job is ended when its host has not renewed the lease for this long.
    #[serde(rename = "unattended")]
    pub unattended_limit: Duration,
    /// The host takes a link that is silent for this long to be lost.
    #[serde(rename = "patience")]
    pub link_timeout: Duration,
}

/// What a job does.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum JobWork {
    Run(Vec<Plan>),
    Compile {
        builds: Vec<Build>,
        roots: Roots,
        /// Whether to wait for a lock that another process holds.
        #[serde(rename = "waits")]
        when_busy: WhenBusy,
    },
    /// Another command of armbench, with these arguments.
    Relay(Vec<String>),
}

impl JobWork {
    pub(crate) fn when_busy(&self) -> WhenBusy {
        match self {
            Self::Run(plans) => plans.first().map_or(WhenBusy::Wait, |plan| plan.when_busy),
            Self::Compile { when_busy, .. } => *when_busy,
            Self::Relay(_) => WhenBusy::Wait,
        }
    }
}

/// Where Slurm is to run a job.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct SlurmRequest {
    pub partition: String,
    pub node: Option<String>,
    /// Paths of agents. The node runs the first one that it can.
    pub agents: Vec<String>,
}

/// A file, link or folder that a job needs, and where it goes on the target.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Placement {
    /// A folder inside the agent's: the job's own, or one under `trees/` that outlasts the job.
    pub tree: String,
    /// Relative to the tree.
    pub path: String,
    pub content: Content,
}

/// What stands at a placement's path.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Content {
    /// The name of a blob: the SHA-256 of its bytes, then [`EXECUTABLE_MARK`] if that applies.
    File(String),
    /// A symbolic link to this name in the same folder.
    Link(String),
    Folder,
}

/// One line from the agent to the host.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Message {
    /// The agent's [`AGENT_IDENTITY`].
    Identity(String),
    /// The job cannot start until the host has sent these blobs.
    Missing(Vec<String>),
    Started,
    /// A heartbeat.
    Alive,
    /// For the user. Unlike an event, it is not kept for a host that attaches later.
    Note(String),
    /// A line of the job's event log, which holds a [`SentEvent`].
    Event(String),
    Ended(FinalReport),
    /// A piece of the compressed archive of the job's results, in Base64.
    Record(String),
    /// The archive is whole, and nothing follows.
    Complete,
    /// The agent could not do what it was asked. A job that fails says so in its report instead.
    Failed(Error),
}

impl Message {
    /// The message as the agent prints it. It starts with a line break, in case something else has
    /// left a line unfinished.
    pub(crate) fn to_line(&self) -> String {
        format!("\n{MESSAGE_PREFIX}{}\n", serde_json::json!(self))
    }

    /// Reads a line such as `@armbench "Started"`. `None` if it is no message, or only part of one.
    pub(crate) fn from_line(line: &str) -> Option<Self> {
        serde_json::from_str(line.strip_prefix(MESSAGE_PREFIX)?).ok()
    }
}

/// The last thing that a job writes.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FinalReport {
    #[serde(flatten)]
    pub ending: JobEnding,
    /// The cause in the first diagnosis that a full disk led to. A stored run does not mark those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub full_disk: Option<String>,
}

impl From<JobEnding> for FinalReport {
    fn from(ending: JobEnding) -> Self {
        Self {
            ending,
            full_disk: None,
        }
    }
}

/// How a job ended.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum JobEnding {
    /// One for each plan.
    Ran(#[serde(with = "run_exits")] Vec<ReportedRun>),
    Compiled(Vec<BuildReport>),
    Relayed {
        code: i32,
        stdout: String,
        stderr: String,
    },
    Failed(Error),
    /// It died before it could report, for this reason.
    Lost(String),
}

/// How the run of one of a job's plans went.
#[derive(Debug, PartialEq)]
pub(crate) struct ReportedRun {
    pub id: String,
    /// `None` if it passed.
    pub failure: Option<ErrorKind>,
}

/// Bytes as text that a line of JSON can carry.
pub(crate) fn encode(bytes: &[u8]) -> String {
    BASE64.encode(bytes)
}

/// Undoes [`encode`].
pub(crate) fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64.decode(text).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::text;
    use proptest::prelude::*;
    use serde_json::json;

    #[test]
    fn the_messages_of_the_last_release_are_read_and_written_unchanged() {
        let released = include_str!("../../../tests/fixtures/fuzz/agent/messages");
        let lines = released.lines().filter(|line| line.starts_with('@'));
        for line in lines {
            let message = Message::from_line(line).expect(line);
            assert_eq!(message.to_line().trim(), line);
        }
    }

    #[test]
    fn a_job_of_the_last_release_is_read() {
        let released = include_str!("../../../tests/fixtures/fuzz/agent/job.json");
        let job: Job = serde_json::from_str(released).unwrap();
        assert_eq!(job.unattended_limit, Duration::from_mins(30));
        assert_eq!(job.link_timeout, Duration::from_secs(30));
    }

    #[test]
    fn runs_end_in_the_words_of_the_last_release() {
        let cases = [
            (json!("Passed"), None),
            (json!("Failed"), Some(ErrorKind::Failed)),
            (json!("Board"), Some(ErrorKind::Board)),
            (json!({ "Signal": 2 }), Some(ErrorKind::Signal(2))),
        ];
        for (word, failure) in cases {
            let released = json!({ "Ran": [["id", word]] });
            let report: FinalReport = serde_json::from_str(&released.to_string()).unwrap();
            assert_eq!(json!(report), released);

            let JobEnding::Ran(runs) = report.ending else {
                panic!("{released} was read as another ending");
            };
            let id = "id".to_owned();
            assert_eq!(runs, [ReportedRun { id, failure }]);
        }
    }

    #[test]
    fn a_report_carries_a_full_disk() {
        let sent = FinalReport {
            ending: JobEnding::Ran(Vec::new()),
            full_disk: Some("cannot write the log".into()),
        };
        let read: FinalReport = serde_json::from_str(&json!(sent).to_string()).unwrap();
        assert_eq!(read.full_disk, sent.full_disk);
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn a_message_is_one_line_and_a_cut_one_is_none(note in "(?s).{0,80}", lost in 1..40usize) {
            let sent = Message::Note(note.clone()).to_line();
            let line = sent.trim();
            prop_assert!(!line.contains(['\n', '\r']));

            let read = Message::from_line(line);
            prop_assert!(matches!(read, Some(Message::Note(text)) if text == note));

            let cut = text::head(line, line.len().saturating_sub(lost));
            prop_assert!(Message::from_line(cut).is_none());
        }
    }
}
