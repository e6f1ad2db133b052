//! What armbench's processes tell each other.

use super::helpers::{assert_reads_back, decode_checked, scratch_path, write_scratch_file};
use crate::board::guardian::{GuardianRequest, Journal, Reply};
use crate::remote::host::survey::Survey;
use crate::remote::protocol::{self, Job, Message, SentEvent};
use serde_json::json;
use std::fs;
use std::sync::LazyLock;

static BOOT_ID: LazyLock<String> = LazyLock::new(|| {
    let line = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap();
    line.trim().into()
});

/// Returns whether the input is a clock journal, or a line to or from the guardian. It is only
/// read: no clock is set.
pub(super) fn guardian(bytes: &[u8]) -> bool {
    let is_journal = journal(bytes);
    let is_request = decode_checked::<GuardianRequest>(bytes).is_some();
    let is_reply = decode_checked::<Reply>(bytes).is_some();
    is_journal || is_request || is_reply
}

/// Returns whether the input is a journal that is not empty, and checks that such a one is of this
/// boot. In the input, `BOOT` stands for this boot's id, which a fuzzer could never guess.
fn journal(bytes: &[u8]) -> bool {
    let content = match str::from_utf8(bytes) {
        Ok(text) => text.replace("BOOT", &BOOT_ID).into_bytes(),
        Err(_) => bytes.to_vec(),
    };
    write_scratch_file("journal.json", &content);
    let Ok(journal) = Journal::read(&scratch_path("")) else {
        return false;
    };
    if journal.is_empty() {
        return false;
    }

    let again = assert_reads_back(&journal);
    assert_eq!(again.held, journal.held);
    assert_eq!(again.active, journal.active);
    let is_of_this_boot = json!(journal)["boot_id"] == *BOOT_ID;
    assert!(is_of_this_boot, "another boot's journal would be replayed");
    true
}

/// Tries each line as a message or an event, and the whole input as a job and as a board's answer
/// to the survey. Returns whether any of those was accepted.
pub(super) fn agent(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let lines: Vec<String> = text.lines().map(Into::into).collect();

    let mut is_accepted = survey(&lines);
    is_accepted |= decode_checked::<Job>(bytes).is_some();
    for line in &lines {
        is_accepted |= message(line) || event(line);
    }
    is_accepted
}

/// Returns whether `lines` answer the survey, and checks that the board then has a core and that
/// the name of its architecture is a plain word.
fn survey(lines: &[String]) -> bool {
    let Some(survey) = Survey::read(lines) else {
        return false;
    };
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    assert!(survey.capacity.cores > 0);
    assert!(survey.arch.chars().all(is_plain));
    true
}

/// Returns whether `line` is a message with valid content, and checks that a message is sent as one
/// line, which reads back.
fn message(line: &str) -> bool {
    let Some(message) = Message::from_line(line) else {
        return false;
    };

    let sent = message.to_line();
    assert!(!sent.trim().contains(['\n', '\r']));
    assert_eq!(json!(Message::from_line(sent.trim())), json!(message));

    match message {
        Message::Event(line) => event(&line),
        Message::Record(piece) => record_piece(&piece),
        _ => true,
    }
}

/// Returns whether `piece` decodes, and checks that its bytes encode to the same text again.
fn record_piece(piece: &str) -> bool {
    let Some(bytes) = protocol::decode(piece) else {
        return false;
    };
    assert_eq!(protocol::encode(&bytes), piece);
    true
}

/// Returns whether `line` is an event, and checks that it is replayed as exactly one event, which
/// can be sent on.
fn event(line: &str) -> bool {
    let Some(sent) = decode_checked::<SentEvent>(line.as_bytes()) else {
        return false;
    };

    let mut replayed = 0;
    sent.replay(&mut |event| {
        let sent_on = json!(SentEvent::of(event)).to_string();
        assert!(decode_checked::<SentEvent>(sent_on.as_bytes()).is_some());
        replayed += 1;
    });
    assert_eq!(replayed, 1);
    true
}
