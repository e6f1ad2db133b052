//! The names of the commands, and the rule by which any keyword may be abbreviated.

use crate::support::text;

/// An abbreviation that names one of these must go on doing so, whatever commands are added.
const CLTESTBENCH_COMMANDS: [&str; 14] = [
    "run", "bind", "wait", "flush", "save", "release", "list", "script", "load", "select", "info",
    "set", "quit", "help",
];

const ADDED_COMMANDS: [&str; 6] = ["time", "tune", "expect", "print", "write", "prefer"];

/// Captures write this command, and the prompt does not offer it.
const CAPTURE_COMMAND: &str = "hint";

/// The commands that a user is expected to type.
pub(crate) fn typed_commands() -> impl Iterator<Item = &'static str> {
    CLTESTBENCH_COMMANDS.into_iter().chain(ADDED_COMMANDS)
}

/// The command that `word` spells or abbreviates.
pub(super) fn expand_command(word: &str) -> Result<&'static str, String> {
    if let Ok(command) = expand_abbreviation(word, &CLTESTBENCH_COMMANDS) {
        return Ok(command);
    }
    let all: Vec<&str> = typed_commands().chain([CAPTURE_COMMAND]).collect();
    expand_abbreviation(word, &all)
}

/// The keyword that [`find_abbreviated`] finds.
pub(crate) fn expand_abbreviation<'k>(word: &str, keywords: &[&'k str]) -> Result<&'k str, String> {
    Ok(keywords[find_abbreviated(word, keywords)?])
}

/// The index of the keyword that `word` is, or else of the only one that it begins. Case is ignored.
pub(crate) fn find_abbreviated(word: &str, keywords: &[&str]) -> Result<usize, String> {
    let is_exact = |keyword: &&str| keyword.eq_ignore_ascii_case(word);
    if let Some(index) = keywords.iter().position(is_exact) {
        return Ok(index);
    }

    let start = word.to_lowercase();
    let begun: Vec<usize> = (0..keywords.len())
        .filter(|index| keywords[*index].to_lowercase().starts_with(&start))
        .collect();
    match begun[..] {
        [only] => Ok(only),
        [] => {
            let suggestion = text::suggest(word, keywords.iter().copied());
            Err(format!("unknown word `{word}`; {suggestion}"))
        }
        _ => {
            let names: Vec<&str> = begun.iter().map(|index| keywords[*index]).collect();
            Err(format!("`{word}` is ambiguous: {}", names.join(", ")))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_added_command_takes_no_abbreviation_from_cltestbench() {
        assert_eq!(expand_command("w"), Ok("wait"));
        assert_eq!(expand_command("H"), Ok("help"));
        assert_eq!(expand_command("wr"), Ok("write"));
    }

    #[test]
    fn a_whole_keyword_wins_and_a_shared_start_is_ambiguous() {
        let keywords = ["CL_RGBA", "CL_RG"];
        assert_eq!(expand_abbreviation("cl_rg", &keywords), Ok("CL_RG"));
        assert!(expand_abbreviation("cl_r", &keywords).is_err());
    }
}
