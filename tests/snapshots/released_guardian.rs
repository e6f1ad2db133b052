//! A sudo rule that release 2a1acdf had a user install still works.
//!
//! The rule lets sudo start a copy of that release as the clock guardian. So the copy's path, its
//! one argument, and the lines that it exchanges with armbench must stay as they are.
//!
//! armbench never calls sudo for a stand-in sysfs, so that call itself cannot be seen from here.

use crate::desk::{self, CPU_CLOCK};
use crate::support::{Sandbox, finish, fixture};
use serde_json::Value;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

const INSTALLED_COPY: &str = "/usr/local/libexec/armbench-guardian";
const ARGUMENT: &str = "guardian";
/// The guardian's greeting, then each request with its reply: see `record_conversation`.
const CONVERSATION: &str = "released/guardian.jsonl";

#[test]
fn doctor_gives_the_released_rule() {
    let sandbox = desk::with_board();
    desk::add_instances(&sandbox);
    let answer = desk::run(&sandbox, "doctor --json").json();
    let checks = answer["checks"].as_array().unwrap();
    let rights = checks.iter().find(|check| check["name"] == "clock rights");
    let advice = rights.unwrap()["detail"].as_str().unwrap();

    let expected = format!(
        r"sudo install -D -o root -g root -m 755 .+ {INSTALLED_COPY}
 +echo '\S+ ALL=\(root\) NOPASSWD: {INSTALLED_COPY} {ARGUMENT}' \| sudo tee -a /etc/sudoers\.d/armbench$"
    );
    let expected = regex::Regex::new(&expected).unwrap();
    assert!(expected.is_match(advice), "{advice}");
}

/// It asks for help, because the guardian itself would open this machine's sysfs.
#[test]
fn the_argument_in_the_rule_is_the_whole_command_line() {
    let output = desk::run(&desk::empty(), &format!("{ARGUMENT} --help")).exits(0);
    let usage = output.stdout.lines().find(|line| line.starts_with("Usage"));
    let words: Vec<&str> = usage.unwrap().split_whitespace().skip(2).collect();
    assert_eq!(words, [ARGUMENT]);
}

/// Sends the requests to a guardian of the stand-in sysfs, and returns every line of both sides.
fn converse(sandbox: &Sandbox, requests: &[&str]) -> Vec<String> {
    let root = sandbox.root.to_str().unwrap();
    let line = format!("own-guardian '{root}/journal' --sysfs '{root}/sys'");
    let mut command = desk::command(sandbox, &line);
    let mut guardian = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut input = guardian.stdin.take().unwrap();
    let mut replies = BufReader::new(guardian.stdout.take().unwrap()).lines();
    let mut next_reply = || {
        let reply = replies.next().expect("the guardian left").unwrap();
        desk::hide_root(sandbox, &reply)
    };

    let mut lines = vec![next_reply()];
    for request in requests {
        writeln!(input, "{}", request.replace(desk::ROOT, root)).unwrap();
        lines.push((*request).to_owned());
        lines.push(next_reply());
    }
    drop(input);
    finish(guardian).exits(0);
    lines
}

/// armbench works with its own guardian, so it also works with an older one that talks alike.
#[test]
fn the_guardian_talks_as_the_released_one_does() {
    let recorded = fs::read_to_string(fixture(CONVERSATION)).unwrap();
    let requests: Vec<&str> = recorded.lines().skip(1).step_by(2).collect();
    let lines = converse(&desk::with_board(), &requests);
    for (line, recorded) in lines.iter().zip(recorded.lines()) {
        let mut line: Value = line.parse().unwrap();
        // The released armbench ignores this later field of the greeting.
        if let Some(fields) = line.as_object_mut() {
            fields.remove("revision");
        }
        assert_eq!(line, recorded.parse::<Value>().unwrap());
    }
}

#[test]
#[ignore = "records a fixture from SNAPSHOT_BINARY"]
fn record_conversation() {
    let pin = |folder: &str, hz: u64| {
        format!(
            r#"{{"pin":[{{"folder":"{}/{folder}","hz":{hz}}}]}}"#,
            desk::ROOT
        )
    };
    let requests = [
        r#""recover""#,
        &pin(CPU_CLOCK, 1_200_000_000),
        r#""start-watch""#,
        r#""end-watch""#,
        r#""restore""#,
        &pin(CPU_CLOCK, 1_800_000_000),
        r#""hold""#,
        r#""release""#,
        r#""end-watch""#,
        &pin(CPU_CLOCK, 5),
        &pin("sys/absent", 1_200_000_000),
    ];
    let lines = converse(&desk::with_board(), &requests);
    desk::record_fixture(&fixture(CONVERSATION), &(lines.join("\n") + "\n"));
}
