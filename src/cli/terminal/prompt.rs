//! The workbench's prompt, with history and completion.

use super::output;
use crate::opencl::workbench::Flow;
use crate::opencl::workbench::isolation::IsolatedWorkbench;
use crate::support::error::{At, Result};
use rustyline::completion::{Completer, FilenameCompleter};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};
use std::path::Path;

/// Runs what the user types until they leave. The history is kept in `state_folder`.
pub(crate) fn converse(workbench: &mut IsolatedWorkbench<'_>, state_folder: &Path) -> Result<()> {
    let mut editor = open_editor()?;
    // The prompt works without a history, so failing to keep one is no error.
    let history = state_folder.join("cl-history");
    let _ = std::fs::create_dir_all(state_folder);
    let _ = editor.load_history(&history);

    output::message("The OpenCL workbench. `help` lists the commands, and Ctrl-D leaves.");
    for number in 1.. {
        editor.set_helper(Some(Completions(workbench.completions())));
        let entry = match editor.readline("(bench) ") {
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            entry => entry.at("read", "the terminal")?,
        };
        // Saved before the entry runs, since a kernel may never end.
        let _ = editor.append_history(&history);
        match run_entry(workbench, &entry, number) {
            Ok(Flow::Next) => {}
            Ok(Flow::Quit) => break,
            Err(error) => output::error(&error),
        }
    }
    Ok(())
}

fn open_editor() -> Result<Editor<Completions, FileHistory>> {
    let config = Config::builder()
        .auto_add_history(true)
        .completion_type(CompletionType::List)
        .build();
    Editor::with_config(config).at("use", "the terminal")
}

/// Runs each line of an entry, which has several if it was pasted. An error skips the rest.
fn run_entry(workbench: &mut IsolatedWorkbench<'_>, entry: &str, number: usize) -> Result<Flow> {
    for line in entry.lines() {
        if let Flow::Quit = workbench.run_line(line, "prompt", number)? {
            return Ok(Flow::Quit);
        }
    }
    Ok(Flow::Next)
}

/// Completes the workbench's commands, constructors and objects; where none fits, files.
struct Completions(Vec<String>);

impl Completer for Completions {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &rustyline::Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let separator = line[..cursor].rfind([' ', '(', ',', '=', '"']);
        let word_start = separator.map_or(0, |separator| separator + 1);
        let typed = &line[word_start..cursor];

        let fitting = self.0.iter().filter(|word| word.starts_with(typed));
        let words: Vec<String> = fitting.cloned().collect();
        if !words.is_empty() && !expects_path(&line[..word_start]) {
            return Ok((word_start, words));
        }
        let (path_start, paths) = FilenameCompleter::new().complete_path(line, cursor)?;
        let paths = paths.into_iter().map(|path| path.replacement);
        Ok((path_start, paths.collect()))
    }
}

fn expects_path(before_word: &str) -> bool {
    before_word.ends_with('"')
        || before_word.ends_with("file(")
        || before_word.starts_with("script ")
}

// rustyline asks for these too; their defaults do nothing.
impl rustyline::hint::Hinter for Completions {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Completions {}
impl rustyline::validate::Validator for Completions {}
impl rustyline::Helper for Completions {}
