//! Small text helpers for messages.

use std::borrow::Cow;

/// Compiles a literal pattern once.
macro_rules! pattern {
    ($source:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new($source).expect("a literal pattern is valid")
        });
        &*COMPILED
    }};
}
pub(crate) use pattern;

/// The candidate that `word` is most likely a misspelling of.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    // The distance takes the product of the lengths.
    let word = Some(word).filter(|word| word.len() <= 200)?.to_lowercase();
    let allowed = (word.chars().count() / 4).clamp(1, 3);
    candidates
        .into_iter()
        .map(|candidate| {
            (
                strsim::osa_distance(&word, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// "did you mean" when something is near, else the whole list.
pub(crate) fn suggest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let candidates: Vec<&str> = candidates.into_iter().collect();
    match nearest(word, candidates.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if candidates.is_empty() => "there are none".into(),
        None => format!("the choices are: {}", candidates.join(", ")),
    }
}

/// Text from a log, manifest or board, made safe for a terminal. Line breaks and tabs stay.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || ('\u{202a}'..='\u{202e}').contains(&c)
    };
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if is_unsafe(c) {
                c.escape_default().to_string()
            } else {
                c.into()
            }
        })
        .collect()
}

/// `message`, and under it the place in `source`, whose first line has the number `line`, with a caret.
pub(crate) fn excerpt(
    name: &str,
    line: usize,
    source: &str,
    span: std::ops::Range<usize>,
    message: &str,
) -> String {
    use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
    let snippet = Snippet::source(source)
        .path(name)
        .line_start(line)
        .annotation(AnnotationKind::Primary.span(span));
    Renderer::plain().render(&[Level::ERROR
        .no_name()
        .primary_title(message)
        .element(snippet)])
}

/// The start of `text`, at most `limit` bytes.
pub(crate) fn head(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// One word, quoted so that a shell reads it back unchanged.
pub(crate) fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=+./,:@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

pub(crate) fn command_line<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    words
        .into_iter()
        .map(|word| quote(word.as_ref()))
        .collect::<Vec<_>>()
        .join(" ")
}

pub(crate) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    let plural = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{number} {noun}{}", if number == 1 { "" } else { plural })
}

/// Rising numbers, such as CPUs: `0-3,6`.
pub(crate) fn ranges(numbers: &[usize]) -> String {
    let run = |run: &[usize]| {
        if let [only] = run {
            only.to_string()
        } else {
            format!("{}-{}", run[0], run[run.len() - 1])
        }
    };
    numbers
        .chunk_by(|a, b| a.checked_add(1) == Some(*b))
        .map(run)
        .collect::<Vec<_>>()
        .join(",")
}

/// Whether `name` can name a file or folder of ours without leading anywhere else.
pub(crate) fn is_plain_name(name: &str) -> bool {
    name.len() <= 100
        && name.starts_with(|c: char| c.is_alphanumeric())
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "-_.+".contains(c))
}

pub(crate) const PLAIN_NAME_RULE: &str =
    "use up to 100 letters, digits and -_.+ and start with a letter or digit";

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
}
