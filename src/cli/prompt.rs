//! The workbench's prompt, with history and completion.

use super::{Context, output};
use crate::opencl::workbench::{Flow, Workbench};
use crate::support::error::{At, Result};
use rustyline::completion::{Completer, FilenameCompleter};
use rustyline::error::ReadlineError;

/// Commands, constructors and objects; where none fits, files.
struct Words(Vec<String>);

impl Completer for Words {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        at: usize,
        _: &rustyline::Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..at]
            .rfind([' ', '(', ',', '=', '"'])
            .map_or(0, |sign| sign + 1);
        let is_path = line[..start].ends_with('"')
            || line[..start].ends_with("file(")
            || line.starts_with("script ");
        let words: Vec<String> = self
            .0
            .iter()
            .filter(|word| !is_path && word.starts_with(&line[start..at]))
            .cloned()
            .collect();
        let paths = || {
            FilenameCompleter::new()
                .complete_path(line, at)
                .map(|(start, paths)| {
                    (
                        start,
                        paths.into_iter().map(|path| path.replacement).collect(),
                    )
                })
        };
        if words.is_empty() {
            paths()
        } else {
            Ok((start, words))
        }
    }
}

impl rustyline::hint::Hinter for Words {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Words {}
impl rustyline::validate::Validator for Words {}
impl rustyline::Helper for Words {}

pub(crate) fn prompt(context: &Context, bench: &mut Workbench<'_>) -> Result<()> {
    let config = rustyline::Config::builder()
        .auto_add_history(true)
        .completion_type(rustyline::CompletionType::List)
        .build();
    let mut editor =
        rustyline::Editor::<Words, rustyline::history::FileHistory>::with_config(config)
            .at("use", "the terminal")?;
    let (state, history) = (
        &context.workspace.home.state,
        context.workspace.home.state.join("cl-history"),
    );
    let _ = (
        std::fs::create_dir_all(state),
        editor.load_history(&history),
    );
    output::message("The OpenCL workbench. `help` lists the commands, and Ctrl-D leaves.");
    for number in 1.. {
        editor.set_helper(Some(Words(bench.words())));
        let line = match editor.readline("(bench) ") {
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            line => line.at("read", "the terminal")?,
        };
        // Before the line runs, since a kernel can crash the process.
        let _ = editor.append_history(&history);
        // A paste arrives as one entry.
        match line
            .lines()
            .map(|line| bench.line(line, "prompt", number))
            .find(|flow| !matches!(flow, Ok(Flow::Next)))
        {
            Some(Ok(_)) => break,
            Some(Err(error)) => output::problem(&error.message, error.help.as_deref()),
            None => {}
        }
    }
    Ok(())
}
