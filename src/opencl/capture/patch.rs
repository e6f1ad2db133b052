//! Carries the edit of a captured source back to the files that it was made of.
//!
//! A library inlines its headers, and may strip its comments. So each changed stretch is looked for
//! in the library's files by the code around it.

use super::ORIGINALS;
use crate::support::error::{At, Error, Result};
use crate::support::files;
use crate::support::text::pattern;
use similar::{DiffTag, TextDiff};
use std::fs;
use std::ops::Range;
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

/// How many lines of code to each side of a change are compared.
const CONTEXT_LINES: usize = 200;
/// A larger file is no hand-written source.
const LARGEST_SOURCE_BYTES: u64 = 4 << 20;

/// A source file.
struct Source {
    name: String,
    text: String,
    /// Each line that has code: its index, and the code without comments and spaces.
    code: Vec<(usize, String)>,
}

/// Lines of a library's file, and what takes their place.
struct Change {
    file: usize,
    lines: Range<usize>,
    new_text: String,
}

/// The edits in the `capture` folder, as a patch that `git apply` takes in the `library` folder.
pub(crate) fn of(capture: &Path, library: &Path) -> Result<String> {
    let originals = capture.join(ORIGINALS);
    if !originals.is_dir() {
        let error = Error::usage("this capture keeps no original of its source");
        return Err(error.help("capture the kernel again, and make the edit there"));
    }

    let library_files = sources_in(library, |name| pattern!(r"\.(?:cl|clh|h)$").is_match(name));
    let mut changes = Vec::new();
    for original in sources_in(&originals, |_| true) {
        let path = capture.join(&original.name);
        let edited = String::from_utf8_lossy(&fs::read(&path).at("read", &path)?).into_owned();
        changes.extend(
            changes_in(&original, &edited, &library_files).map_err(|line| {
                let (name, library) = (&original.name, files::shown(library));
                Error::failed(format!(
                    "the code around {name}:{line} is in no .cl or .h file below {library}"
                ))
                .help(format!(
                    "`diff -u {ORIGINALS}/{name} {name}` in the capture's folder shows the edit"
                ))
            })?,
        );
    }

    let patches = library_files.iter().enumerate().map(|(index, file)| {
        let own = changes.iter().filter(|change| change.file == index);
        file.patch(own.collect())
    });
    Ok(patches.collect())
}

/// Build folders and results hold copies, which are not the library's own.
fn sources_in(folder: &Path, is_source: impl Fn(&str) -> bool) -> Vec<Source> {
    let is_searched = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_capture = entry.path().join(ORIGINALS).is_dir();
        entry.depth() == 0 || !(is_capture || name.starts_with('.') || name == "build")
    };
    let read = |entry: DirEntry| {
        let name = entry.path().strip_prefix(folder).ok()?.to_str()?;
        let is_wanted = is_source(name) && entry.metadata().ok()?.len() <= LARGEST_SOURCE_BYTES;
        let text = is_wanted.then(|| fs::read_to_string(entry.path()))?.ok()?;
        Some(Source::new(name.into(), text))
    };
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    entries
        .filter_entry(is_searched)
        .flatten()
        .filter_map(read)
        .collect()
}

/// The error is the number of a changed line whose place was not found.
fn changes_in(
    original: &Source,
    edited: &str,
    library: &[Source],
) -> std::result::Result<Vec<Change>, usize> {
    let diff = TextDiff::from_lines(original.text.as_str(), edited);
    let mut changes = Vec::new();
    for operation in diff
        .ops()
        .iter()
        .filter(|operation| operation.tag() != DiffTag::Equal)
    {
        let old_lines = operation.old_range();
        let first_code_from =
            |line: usize| original.code.partition_point(|(index, _)| *index < line);
        let old_code = first_code_from(old_lines.start)..first_code_from(old_lines.end);

        let places = library.iter().enumerate().filter_map(|(index, file)| {
            let best = file.best_place(original, &old_code);
            best.map(|(score, lines)| (score, std::cmp::Reverse(index), lines))
        });
        let best = places.max_by_key(|(score, index, _)| (*score, *index));
        let (_, index, lines) = best.ok_or(old_lines.start + 1)?;
        changes.push(Change {
            file: index.0,
            lines,
            new_text: diff.new_slices()[operation.new_range()].concat(),
        });
    }
    Ok(changes)
}

impl Source {
    fn new(name: String, text: String) -> Self {
        let comment_or_string =
            pattern!(r#"(?s)//[^\n]*|/\*.*?\*/|(?<string>"(?:\\.|[^\\"\n])*")"#);
        let bare =
            comment_or_string.replace_all(&text, |groups: &regex::Captures<'_>| {
                match groups.name("string") {
                    Some(string) => string.as_str().to_owned(),
                    None => "\n".repeat(groups[0].matches('\n').count()),
                }
            });
        let lines = bare
            .lines()
            .map(|line| line.split_whitespace().collect::<String>());
        let code = lines
            .enumerate()
            .filter(|(_, code)| !code.is_empty())
            .collect();
        Self { name, text, code }
    }

    /// The lines of this file that stand for the code `wanted` of `original`, and how many lines
    /// in and around them are the same.
    fn best_place(&self, original: &Self, wanted: &Range<usize>) -> Option<(usize, Range<usize>)> {
        let is_same = |(ours, theirs): &(&(usize, String), &(usize, String))| ours.1 == theirs.1;
        let score = |start: usize| {
            let (before, after) = self.code.split_at(start);
            let (their_before, their_after) = original.code.split_at(wanted.start);
            let forward = after
                .iter()
                .zip(their_after)
                .take(wanted.len() + CONTEXT_LINES);
            let backward = before
                .iter()
                .rev()
                .zip(their_before.iter().rev())
                .take(CONTEXT_LINES);
            (
                forward.take_while(is_same).count(),
                backward.take_while(is_same).count(),
            )
        };
        let places = (0..=self.code.len()).map(|start| (score(start), start));
        let fitting = places
            .filter(|((forward, backward), _)| *forward >= wanted.len() && forward + backward > 0);
        let ((forward, backward), start) =
            fitting.max_by_key(|((forward, backward), _)| forward + backward)?;

        let line_of = |index: usize| self.code[index].0;
        let lines = match wanted.len() {
            0 if backward > 0 => line_of(start - 1) + 1..line_of(start - 1) + 1,
            0 => line_of(start)..line_of(start),
            count => line_of(start)..line_of(start + count - 1) + 1,
        };
        Some((forward + backward, lines))
    }

    /// A header that was inlined twice may have been edited alike in both places.
    fn patch(&self, mut changes: Vec<&Change>) -> String {
        if changes.is_empty() {
            return String::new();
        }
        changes.sort_by_key(|change| (change.lines.start, change.lines.end));
        changes.dedup_by(|a, b| a.lines == b.lines && a.new_text == b.new_text);

        let lines: Vec<&str> = self.text.split_inclusive('\n').collect();
        let mut edited = String::new();
        let mut next = 0;
        for change in changes {
            edited.extend(lines[next..change.lines.start.max(next)].iter().copied());
            edited += &change.new_text;
            next = next.max(change.lines.end);
        }
        edited.extend(lines[next..].iter().copied());

        let [old_name, new_name] = ["a", "b"].map(|side| format!("{side}/{}", self.name));
        let diff = TextDiff::from_lines(&self.text, &edited);
        diff.unified_diff().header(&old_name, &new_name).to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_edit_goes_to_its_own_file_and_comments_stay() {
        let library = [
            ("helpers.h", "/* Shared.\n */\n#define TWO 2\nx = 1;\n"),
            ("other.cl", "void other() {\nx = 1;\n}\n"),
            (
                "k.cl",
                "#include \"helpers.h\"\nvoid k() {\n  // Why.\n  x = 1; // One.\n}\n",
            ),
        ]
        .map(|(name, text)| Source::new(name.into(), text.into()));
        let inlined = " \n#define TWO 2\nx = 1;\nvoid k() {\n\n  x = 1;\n}\n";
        let edited = " \n#define TWO 3\nx = 1;\nvoid k() {\n\n  x = 5;\n}\n";

        let changes = changes_in(
            &Source::new(String::new(), inlined.into()),
            edited,
            &library,
        )
        .unwrap();

        let places: Vec<_> = changes
            .iter()
            .map(|change| (change.file, change.lines.clone()))
            .collect();
        assert_eq!(places, [(0, 2..3), (2, 3..4)]);
        assert!(
            library[2]
                .patch(vec![&changes[1]])
                .contains("   // Why.\n-  x = 1; // One.\n+  x = 5;\n")
        );
    }
}
