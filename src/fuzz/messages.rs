//! What armbench's processes tell each other.

use super::{as_file, scratch};
use crate::board::guardian::{Journal, Reply, Request};
use crate::remote::host::survey::Survey;
use crate::remote::protocol::{self, Job, Message, SentEvent};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use std::sync::LazyLock;

/// If `bytes` decode, what they encode to decodes to the same.
pub(crate) fn reads_back<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let value: T = serde_json::from_slice(bytes).ok()?;
    let again: T = serde_json::from_slice(&serde_json::to_vec(&value).unwrap()).unwrap();
    assert_eq!(json!(value), json!(again));
    Some(value)
}

/// The clock journal, where `BOOT` stands for this boot's id, and the guardian's lines. Nothing is replayed.
pub(crate) fn journal(bytes: &[u8]) -> bool {
    static BOOT: LazyLock<String> =
        LazyLock::new(|| std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap());
    as_file(
        "journal.json",
        &str::from_utf8(bytes).map_or(bytes.to_vec(), |text| {
            text.replace("BOOT", BOOT.trim()).into()
        }),
    );
    let journal = Journal::read(&scratch(""))
        .ok()
        .filter(|journal| !journal.is_empty());
    if let Some(journal) = &journal {
        let again: Journal = reads_back(json!(journal).to_string().as_bytes()).unwrap();
        assert_eq!(
            (&again.held, &again.active),
            (&journal.held, &journal.active)
        );
        assert!(
            json!(journal)["boot_id"] == BOOT.trim(),
            "a journal of another boot would be replayed"
        );
    }
    journal.is_some()
        | reads_back::<Request>(bytes).is_some()
        | reads_back::<Reply>(bytes).is_some()
}

fn event(line: &str) -> bool {
    let Some(event) = reads_back::<SentEvent>(line.as_bytes()) else {
        return false;
    };
    let mut replayed = 0;
    event.replay(&mut |event| {
        assert!(
            reads_back::<SentEvent>(json!(SentEvent::of(event)).to_string().as_bytes()).is_some()
        );
        replayed += 1;
    });
    assert_eq!(replayed, 1);
    true
}

fn message(line: &str) -> bool {
    let Some(message) = Message::from_line(line) else {
        return false;
    };
    let sent = message.to_line();
    assert!(!sent.trim().contains(['\n', '\r']));
    assert_eq!(json!(Message::from_line(sent.trim())), json!(message));
    match message {
        Message::Event(line) => event(&line),
        Message::Record(piece) => protocol::decode(&piece)
            .inspect(|bytes| assert_eq!(protocol::encode(bytes), piece))
            .is_some(),
        _ => true,
    }
}

/// Each line as a message or an event; the whole as a job, and as a board's answer to the survey.
pub(crate) fn agent(bytes: &[u8]) -> bool {
    let lines: Vec<String> = String::from_utf8_lossy(bytes)
        .lines()
        .map(Into::into)
        .collect();
    let survey = Survey::read(&lines).inspect(|survey| {
        assert!(
            survey.capacity.cores > 0
                && survey
                    .arch
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || c == '_')
        );
    });
    let understood = lines
        .iter()
        .filter(|line| message(line) || event(line))
        .count();
    reads_back::<Job>(bytes).is_some() || understood > 0 || survey.is_some()
}
