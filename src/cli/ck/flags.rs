//! Walks a command line before it is parsed, and has CK's flags in it respelt.

use super::flags_file;
use super::meanings::{CkVerb, Flag, TranslatedLine, Translator, with_hyphens};
use crate::support::error::Result;
use std::ffi::OsString;

/// Flags whose value may be the next word. CK has no such form, but a user who mixes the
/// spellings does.
const WITH_VALUE: [&str; 23] = [
    "repetitions",
    "cpu-freq",
    "gpu-freq",
    "sleep",
    "compile-timeout",
    "run-timeout",
    "affinity",
    "record-uoa",
    "record-repo",
    "tags",
    "out",
    "target",
    "device-id",
    "name",
    "tag",
    "env",
    // The value of one of these is the user's text, and may look like a flag or `@file`.
    "command",
    "setup",
    "prepare",
    "cleanup",
    "rev",
    "vary",
    "metric",
];

/// The words that are still to be read.
type Words = std::vec::IntoIter<OsString>;

/// Respells CK's flags in a command line as armbench's. `words` begins with the executable's name.
pub(crate) fn translate(words: Vec<OsString>) -> Result<TranslatedLine> {
    let mut words = words.into_iter();
    let mut translator = Translator::default();
    translator.line.words.extend(words.next());

    match translator.read_to_command(&mut words).as_deref() {
        // All that follows `--` or `profile` is the user's own text, and is copied unchanged.
        None | Some("--" | "profile") => {}
        Some(command) => translator.read_arguments(CkVerb::named(command), &mut words)?,
    }
    translator.line.words.extend(words);
    translator.finish()
}

impl Translator {
    /// Copies the global flags and the command's name. Returns that name, or `--` if it is first.
    fn read_to_command(&mut self, words: &mut Words) -> Option<String> {
        while let Some(word) = words.next() {
            let text = word.to_str().map(String::from);
            self.copy(word, words);
            if let Some(text) = text
                && (text == "--" || !text.starts_with('-'))
            {
                return Some(text);
            }
        }
        None
    }

    /// Reads up to and including a `--`. `verb` is `None` for a command that CK lacks.
    fn read_arguments(&mut self, verb: Option<CkVerb>, words: &mut Words) -> Result<()> {
        while let Some(word) = words.next() {
            if word == "--" {
                self.line.words.push(word);
                break;
            }
            let text = word.to_str().unwrap_or_default();
            match (verb, text.strip_prefix('@'), long_flag(text)) {
                (Some(verb), Some(file), _) => self.read_file(verb, file)?,
                (Some(verb), _, Some(flag)) => self.read_flag(verb, flag, words)?,
                _ => self.copy(word, words),
            }
        }
        Ok(())
    }

    /// Copies a word that is not CK's own, with hyphens for the underscores in a flag's name.
    fn copy(&mut self, word: OsString, words: &mut Words) {
        let Some(flag) = word.to_str().filter(|text| text.starts_with("--")) else {
            self.line.words.push(word);
            return;
        };
        let (name, value) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
        self.line.words.push((with_hyphens(name) + value).into());
        // The folder's name is copied unread: `run` or `@x` would pass for a command or a file.
        if flag == "--results-dir" {
            self.line.words.extend(words.next());
        }
    }

    fn read_file(&mut self, verb: CkVerb, file: &str) -> Result<()> {
        for flag in flags_file::read(file)? {
            self.translate_flag(verb, &Flag::new(&flag.name, Some(&flag.value)))?;
        }
        Ok(())
    }

    /// Translates one long flag. `text` is `name=value`, or `name`, whose value may be the next
    /// word.
    fn read_flag(&mut self, verb: CkVerb, text: &str, words: &mut Words) -> Result<()> {
        if let Some((spelling, value)) = text.split_once('=') {
            return self.translate_flag(verb, &Flag::new(spelling, Some(value)));
        }
        let takes_value = WITH_VALUE.contains(&with_hyphens(text).as_str());
        let next_word = if takes_value { words.next() } else { None };
        let value = next_word.as_ref().and_then(|word| word.to_str());
        self.translate_flag(verb, &Flag::new(text, value))
    }
}

/// A long flag without its dashes. CK takes one dash as well as two, but `-q`, `-j4` and `-100`
/// are no long flags.
fn long_flag(word: &str) -> Option<&str> {
    if let Some(flag) = word.strip_prefix("--") {
        return Some(flag);
    }
    let flag = word.strip_prefix('-')?;
    let is_long =
        flag.len() >= 3 && flag.starts_with(char::is_alphabetic) && !flag.starts_with('j');
    is_long.then_some(flag)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_translates(typed: &str, expected: &str, note_count: usize) {
        let words = shlex::split(&format!("armbench {typed}")).unwrap();
        let line = translate(words.into_iter().map(Into::into).collect()).unwrap();

        let words: Vec<_> = line.words[1..]
            .iter()
            .map(|word| word.to_str().unwrap())
            .collect();
        assert_eq!(words.join(" "), expected);
        assert_eq!(line.notes.len(), note_count, "{:?}", line.notes);
    }

    #[test]
    fn flags_are_respelt_but_values_and_the_programs_arguments_are_not() {
        assert_translates(
            "run -cmd_key=run_validation --env.A_B=c_d --env.X -- --a_b @f",
            "run --cmd-key=run_validation --env=A_B=c_d --env=X=yes -- --a_b @f",
            0,
        );
        assert_translates("clocks pin --cpu_freq=a_b", "clocks pin --cpu-freq=a_b", 0);
        assert_translates("profile tool --a_b", "profile tool --a_b", 0);
    }

    #[test]
    fn records_become_names_and_tags() {
        assert_translates(
            "benchmark --record --record_uoa=n --tags=a,b --skip_freq",
            "benchmark --name=n --tag=a --tag=b --cpu-freq=keep --gpu-freq=keep",
            1,
        );
    }

    #[test]
    fn a_bare_frequency_gets_a_unit_only_in_cks_spelling() {
        assert_translates(
            "benchmark --cpu_freq=1800000 --gpu_freq=ondemand --no_compile=yes",
            "benchmark --cpu-freq=1800000000Hz --gpu-freq=keep --no-compile",
            1,
        );
        assert_translates(
            "benchmark --cpu-freq 1800000 --name @home -j4",
            "benchmark --cpu-freq=1800000 --name=@home -j4",
            0,
        );
    }

    #[test]
    fn a_results_folder_may_have_the_name_of_a_command() {
        assert_translates(
            "--results-dir run run --affinity=0-1 --run_timeout=5 --out=json",
            "--results-dir run run --cpus=0-1 --timeout=5 --json",
            0,
        );
    }

    #[test]
    fn a_filter_loses_its_quotes_and_useless_flags_get_a_note() {
        assert_translates(
            r#"run '--env.FILTER="a|b"' --deps.lib=1 --clean"#,
            "run --env=FILTER=a|b",
            2,
        );
    }
}
