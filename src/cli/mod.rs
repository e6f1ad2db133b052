//! The command line: it parses the flags, makes one call, and prints what comes back. Nothing
//! else in armbench prints or prompts.

mod args;
mod ck;
mod commands;
mod completion;
mod context;
mod exit;
mod helpers;
mod runs;
mod terminal;

use crate::support::error::{Error, Result};
use args::Cli;
use clap::Parser;
use exit::Exit;
use std::ffi::OsString;
use std::process::ExitCode;
use terminal::output;

pub(crate) fn main() -> ExitCode {
    if let Some(code) = helpers::serve_if_asked() {
        return code;
    }
    // An error must be JSON even if the line that asks for JSON cannot be parsed.
    let words: Vec<OsString> = std::env::args_os().collect();
    let typed_json = has_flag(&words, "--json") || has_flag(&words, "--out=json");
    let line = match ck::flags::translate(words) {
        Ok(line) => line,
        Err(error) => return output::conclude(Err(error), typed_json),
    };
    let wants_json = typed_json || has_flag(&line.words, "--json");
    output::conclude(parse_and_run(line, wants_json), wants_json)
}

/// Whether `flag` is among armbench's own words. Those after `--` are the program's.
fn has_flag(words: &[OsString], flag: &str) -> bool {
    let mut own_words = words.iter().take_while(|word| *word != "--");
    own_words.any(|word| word == flag)
}

fn parse_and_run(line: ck::TranslatedLine, wants_json: bool) -> Result<Exit> {
    let cli = match Cli::try_parse_from(line.words) {
        Ok(cli) => cli,
        Err(mistake) if wants_json && mistake.use_stderr() => {
            let message = mistake.to_string();
            return Err(Error::usage(message.trim().trim_start_matches("error: ")));
        }
        // clap prints the help, the version or the mistake.
        Err(other) => other.exit(),
    };
    for note in &line.notes {
        output::note(note);
    }
    commands::dispatch(cli)
}
