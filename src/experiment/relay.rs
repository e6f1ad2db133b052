//! Commands that a target answers for itself, such as `clocks show`.

use super::jobs;
use super::lab::{ExperimentEvent, Lab};
use crate::remote::host::Remote;
use crate::remote::protocol::{JobEnding, JobWork};
use crate::support::error::{Error, Result};
use serde::de::DeserializeOwned;

pub(crate) use jobs::connect_for_new_job as connect;

/// How one of armbench's own commands ended on a target.
pub(crate) struct Relayed {
    pub exit_code: i32,
    /// One JSON document.
    pub stdout: String,
}

/// Runs `armbench WORDS --json` on the target. What it prints on stderr is passed on.
pub(crate) fn run(lab: &Lab<'_>, remote: &Remote, words: &[String]) -> Result<Relayed> {
    let mut words = words.to_vec();
    words.push("--json".into());

    match jobs::perform(lab, remote, |_| Ok(JobWork::Relay(words)))? {
        JobEnding::Relayed {
            code,
            stdout,
            stderr,
        } => {
            if !stderr.is_empty() {
                lab.emit(ExperimentEvent::TargetSaid(&stderr));
            }
            Ok(Relayed {
                exit_code: code,
                stdout,
            })
        }
        other => Err(jobs::failure(&remote.target.name, other)),
    }
}

/// Like [`run`], when only the command's answer matters.
pub(crate) fn ask<T: DeserializeOwned>(
    lab: &Lab<'_>,
    remote: &Remote,
    words: &[&str],
) -> Result<T> {
    let words: Vec<String> = words.iter().map(ToString::to_string).collect();
    let relayed = run(lab, remote, &words)?;
    serde_json::from_str(&relayed.stdout).map_err(|_| {
        Error::board(format!(
            "`armbench {}` failed on the target",
            words.join(" ")
        ))
    })
}
