//! The names of the commands, and the rule by which any keyword may be abbreviated.

use crate::support::text;

/// The word that begins a command.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Verb {
    Run,
    Bind,
    Wait,
    Flush,
    Save,
    Release,
    List,
    Script,
    Load,
    Select,
    Info,
    Set,
    Quit,
    Help,
    Time,
    Tune,
    Expect,
    Print,
    Write,
    Prefer,
    Hint,
    Original,
}

impl Verb {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Bind => "bind",
            Self::Wait => "wait",
            Self::Flush => "flush",
            Self::Save => "save",
            Self::Release => "release",
            Self::List => "list",
            Self::Script => "script",
            Self::Load => "load",
            Self::Select => "select",
            Self::Info => "info",
            Self::Set => "set",
            Self::Quit => "quit",
            Self::Help => "help",
            Self::Time => "time",
            Self::Tune => "tune",
            Self::Expect => "expect",
            Self::Print => "print",
            Self::Write => "write",
            Self::Prefer => "prefer",
            Self::Hint => "hint",
            Self::Original => "original",
        }
    }
}

/// An abbreviation that names one of these must go on doing so, whatever commands are added.
const CLTESTBENCH_COMMANDS: [Verb; 14] = [
    Verb::Run,
    Verb::Bind,
    Verb::Wait,
    Verb::Flush,
    Verb::Save,
    Verb::Release,
    Verb::List,
    Verb::Script,
    Verb::Load,
    Verb::Select,
    Verb::Info,
    Verb::Set,
    Verb::Quit,
    Verb::Help,
];

const ADDED_COMMANDS: [Verb; 7] = [
    Verb::Original,
    Verb::Time,
    Verb::Tune,
    Verb::Expect,
    Verb::Print,
    Verb::Write,
    Verb::Prefer,
];

/// Captures write this command, and the prompt does not offer it.
const CAPTURE_COMMAND: Verb = Verb::Hint;

/// The commands that a user is expected to type.
pub(crate) fn typed_commands() -> impl Iterator<Item = &'static str> {
    CLTESTBENCH_COMMANDS
        .into_iter()
        .chain(ADDED_COMMANDS)
        .map(Verb::word)
}

/// The command that `word` spells or abbreviates.
pub(super) fn expand_command(word: &str) -> Result<Verb, String> {
    // CLTestbench's commands are tried alone first, so that `w` is `wait` in spite of `write`.
    if let Ok(index) = find_abbreviated(word, &CLTESTBENCH_COMMANDS.map(Verb::word)) {
        return Ok(CLTESTBENCH_COMMANDS[index]);
    }
    let all = [
        &CLTESTBENCH_COMMANDS[..],
        &ADDED_COMMANDS,
        &[CAPTURE_COMMAND],
    ]
    .concat();
    let words: Vec<&str> = all.iter().map(|verb| verb.word()).collect();
    Ok(all[find_abbreviated(word, &words)?])
}

/// The keyword that [`find_abbreviated`] finds.
pub(crate) fn expand_abbreviation<'k>(word: &str, keywords: &[&'k str]) -> Result<&'k str, String> {
    Ok(keywords[find_abbreviated(word, keywords)?])
}

/// The index of the keyword that `word` is, or else of the only one that it begins. Case is
/// ignored.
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
        assert_eq!(expand_command("w"), Ok(Verb::Wait));
        assert_eq!(expand_command("H"), Ok(Verb::Help));
        assert_eq!(expand_command("wr"), Ok(Verb::Write));
    }

    #[test]
    fn a_whole_keyword_wins_and_a_shared_start_is_ambiguous() {
        let keywords = ["CL_RGBA", "CL_RG"];
        assert_eq!(expand_abbreviation("cl_rg", &keywords), Ok("CL_RG"));
        assert!(expand_abbreviation("cl_r", &keywords).is_err());
    }
}
