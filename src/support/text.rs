//! Small text helpers for messages.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

/// Compiles a literal regular expression once.
macro_rules! pattern {
    ($source:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new($source).expect("a literal pattern is valid")
        });
        &*COMPILED
    }};
}
pub(crate) use pattern;

/// Help for an unknown `word`: "did you mean" if a candidate is near it, else the whole list.
pub(crate) fn suggest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let candidates: Vec<&str> = candidates.into_iter().collect();
    if candidates.is_empty() {
        return "there are none".into();
    }
    match nearest(word, candidates.iter().copied()) {
        Some(candidate) => format!("did you mean `{candidate}`?"),
        None => format!("the choices are: {}", candidates.join(", ")),
    }
}

/// The candidate that `word` is most likely a misspelling of.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    // The time to find a distance grows with the product of the lengths.
    const LONGEST_WORD_BYTES: usize = 200;
    const LETTERS_PER_TYPO: usize = 4;
    const MAX_TYPOS: usize = 3;

    if word.len() > LONGEST_WORD_BYTES {
        return None;
    }
    let word = word.to_lowercase();
    let allowed_typos = (word.chars().count() / LETTERS_PER_TYPO).clamp(1, MAX_TYPOS);
    let typos_from = |candidate: &str| strsim::osa_distance(&word, &candidate.to_lowercase());

    let (candidate, typos) = candidates
        .into_iter()
        .map(|candidate| (candidate, typos_from(candidate)))
        .min_by_key(|(_, typos)| *typos)?;
    (typos <= allowed_typos).then_some(candidate)
}

/// Text from a log, manifest or board, made safe for a terminal. Line breaks and tabs stay.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_a_terminal) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if steers_a_terminal(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

fn steers_a_terminal(character: char) -> bool {
    const DIRECTION_OVERRIDES: RangeInclusive<char> = '\u{202a}'..='\u{202e}';
    match character {
        '\n' | '\t' => false,
        _ => character.is_control() || DIRECTION_OVERRIDES.contains(&character),
    }
}

/// `message`, and under it the part of `source` that `span` covers, marked with carets.
/// `source` comes from the file `name`, where it starts at the line `first_line`.
pub(crate) fn excerpt(
    name: &str,
    first_line: usize,
    source: &str,
    span: Range<usize>,
    message: &str,
) -> String {
    let snippet = Snippet::source(source)
        .path(name)
        .line_start(first_line)
        .annotation(AnnotationKind::Primary.span(span));
    let title = Level::ERROR.no_name().primary_title(message);
    Renderer::plain().render(&[title.element(snippet)])
}

/// The start of `text`, at most `limit` bytes.
pub(crate) fn head(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// `words` as a line that a shell splits into the same words.
pub(crate) fn command_line<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let quoted: Vec<String> = words.into_iter().map(|word| quote(word.as_ref())).collect();
    quoted.join(" ")
}

/// One word, quoted so that a shell reads it back unchanged.
pub(crate) fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=+./,:@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// A number with its noun: `1 test`, `2 dispatches`.
pub(crate) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    if number == 1 {
        format!("1 {noun}")
    } else if noun.ends_with("ch") {
        format!("{number} {noun}es")
    } else {
        format!("{number} {noun}s")
    }
}

/// Rising numbers, such as CPUs: `0-3,6`.
pub(crate) fn ranges(numbers: &[usize]) -> String {
    let mut ranges = Vec::new();
    for consecutive in numbers.chunk_by(|a, b| a.checked_add(1) == Some(*b)) {
        match consecutive {
            [] => {}
            [only] => ranges.push(only.to_string()),
            [first, .., last] => ranges.push(format!("{first}-{last}")),
        }
    }
    ranges.join(",")
}

/// A message on one line: its first, and the next too if the first only leads up to it.
pub(crate) fn gist(message: &str) -> String {
    let mut lines = message
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or_default();
    match lines.next().filter(|_| first.ends_with(':')) {
        Some(next) => format!("{first} {next}"),
        None => first.into(),
    }
}

/// Splits as a shell would, except that `#` begins no comment. `None` if a quote is left open.
pub(crate) fn split_words(line: &str) -> Option<Vec<String>> {
    // No argument can hold a NUL, so it is free to stand for another character.
    let words = shlex::split(&line.replace('#', "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', "#")).collect())
}

/// The first thing outside quotes with which a shell would join, redirect or substitute commands.
pub(crate) fn shell_operator_in(line: &str) -> Option<&str> {
    let quoted_or_operator = pattern!(r#"(?s)'[^']*'|"(?:[^"\\]|\\.)*"|\\.|([|&;<>`]+|\$\()"#);
    let mut found = quoted_or_operator.captures_iter(line);
    found.find_map(|found| Some(found.get(1)?.as_str()))
}

/// Replaces each `{NAME}` and `${NAME}` for which `value_of` has a text. It is given the placeholder
/// and the name in it.
pub(crate) fn fill_placeholders(
    text: &str,
    value_of: impl Fn(&str, &str) -> Option<String>,
) -> String {
    let replacement = |found: &regex::Captures<'_>| {
        value_of(&found[0], &found[1]).unwrap_or_else(|| found[0].into())
    };
    let placeholder = pattern!(r"\$?\{([A-Za-z0-9_]+)\}");
    placeholder.replace_all(text, replacement).into_owned()
}

/// What [`is_plain_name`] asks for, as help for the user.
pub(crate) const PLAIN_NAME_RULE: &str =
    "use up to 100 letters, digits and -_.+ and start with a letter or digit";

/// Whether `name` can name a file or folder of ours without leading anywhere else.
pub(crate) fn is_plain_name(name: &str) -> bool {
    const LONGEST_NAME_BYTES: usize = 100;
    let is_allowed = |c: char| c.is_alphanumeric() || "-_.+".contains(c);
    name.len() <= LONGEST_NAME_BYTES
        && name.starts_with(char::is_alphanumeric)
        && name.chars().all(is_allowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_close_words_are_suggested() {
        let known = ["FILTER", "ITERATIONS", "SEED"];
        assert_eq!(nearest("FITLER", known), Some("FILTER"));
        assert_eq!(nearest("filter", known), Some("FILTER"));
        assert_eq!(nearest("ITERATION", known), Some("ITERATIONS"));
        assert_eq!(nearest("OMP_NUM_THREADS", known), None);
    }

    #[test]
    fn quoted_words_survive_a_shell() {
        let words = ["a b", "it's", "$HOME", r"FP\d\d|x", "", "--k=v"];
        assert_eq!(shlex::split(&command_line(words)).unwrap(), words);
    }

    #[test]
    fn escape_codes_become_text() {
        assert_eq!(printable("a\x1b[2Jb\n"), "a\\u{1b}[2Jb\n");
    }

    #[test]
    fn nouns_agree_with_their_number() {
        assert_eq!(count(0, "test"), "0 tests");
        assert_eq!(count(1, "dispatch"), "1 dispatch");
        assert_eq!(count(2, "dispatch"), "2 dispatches");
    }
}
