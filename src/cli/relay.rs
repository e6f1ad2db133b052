//! Commands that a target answers for itself.

use super::site::{self, Site};
use super::{Context, output};
use crate::cli::exit::Exit;
use crate::remote::protocol::{Ending, Work};
use crate::support::error::{Error, Result};

/// Runs another of armbench's commands on a target, and shows what it says on stderr. Returns its exit and its stdout.
pub(crate) fn run(context: &Context, site: &Site, words: Vec<String>) -> Result<(Exit, String)> {
    let Site::There(remote) = site else {
        return Err(Error::usage("there is no target"));
    };
    match site::perform(context, remote, |_| Ok(Work::Relay(words)))?.ending {
        Ending::Relayed {
            code,
            stdout,
            stderr,
        } => {
            if !stderr.is_empty() {
                output::message(&stderr);
            }
            let known = [Exit::Passed, Exit::FAILED, Exit::USAGE]
                .into_iter()
                .find(|exit| i32::from(exit.code()) == code);
            Ok((known.unwrap_or(Exit::BOARD), stdout))
        }
        other => Err(site::failure(&remote.target.name, other)),
    }
}

/// The JSON document of such a command.
pub(crate) fn ask<T: serde::de::DeserializeOwned>(
    context: &Context,
    site: &Site,
    words: &[&str],
) -> Result<T> {
    let (_, stdout) = run(
        context,
        site,
        words
            .iter()
            .chain(&["--json"])
            .map(|word| word.to_string())
            .collect(),
    )?;
    serde_json::from_str(&stdout).map_err(|_| {
        Error::board(format!(
            "`armbench {}` failed on the target",
            words.join(" ")
        ))
    })
}
