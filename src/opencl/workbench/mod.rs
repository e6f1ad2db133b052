//! An interpreter for CLTestbench's language, with timing, checking and tuning added.

mod commands;
mod contents;
mod devices;
mod dispatches;
mod fault;
mod help;
mod numbers;
pub(crate) mod pictures;
mod scripts;
pub(crate) mod syntax;
mod timing;
mod values;

pub(crate) use numbers::Tolerance;
pub(crate) use scripts::lines;

use crate::opencl::driver::{Library, Session};
use crate::parse::Finding;
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::text;
use fault::Fault;
use indexmap::IndexMap;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use syntax::{Mistake, Statement};
use values::Value;

/// What the command line asks for.
#[derive(Debug, Default)]
pub(crate) struct Choice {
    pub library: Option<String>,
    pub platform: Option<usize>,
    pub device: Option<usize>,
    /// For an `expect` that names no type.
    pub tolerance: Option<Tolerance>,
    /// The command that each `run` stands for: `time` or `tune`.
    pub runs_as: Option<&'static str>,
}

impl Choice {
    fn is_made(&self) -> bool {
        self.library.is_some() || self.platform.is_some() || self.device.is_some()
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Flow {
    Next,
    Quit,
}

pub(crate) struct Workbench<'a> {
    objects: BTreeMap<String, Value>,
    session: Option<Rc<Session>>,
    library: Option<&'static Library>,
    choice: Choice,
    options: IndexMap<&'static str, bool>,
    /// The scripts that are running, each with its current line.
    scripts: Vec<(PathBuf, usize)>,
    /// Since the outermost script started.
    scripts_run: usize,
    bytes_run: usize,
    output: &'a dyn Fn(&str),
    pub findings: Vec<Finding>,
}

impl<'a> Workbench<'a> {
    pub(crate) fn new(choice: Choice, output: &'a dyn Fn(&str)) -> Self {
        // Reads and writes always block, and nothing is chatty, so two of CLTestbench's options only keep their value.
        let options = [
            ("verbose", true),
            ("caret", true),
            ("echo", false),
            ("block", true),
            ("local", false),
        ]
        .into();
        let (objects, session, library, scripts, scripts_run, bytes_run, findings) =
            Default::default();
        Self {
            objects,
            session,
            library,
            choice,
            options,
            scripts,
            scripts_run,
            bytes_run,
            output,
            findings,
        }
    }

    /// For completion.
    pub(crate) fn words(&self) -> Vec<String> {
        syntax::COMMANDS
            .into_iter()
            .chain(values::constructors())
            .map(Into::into)
            .chain(self.objects.keys().cloned())
            .collect()
    }

    fn say(&self, text: &str) {
        (self.output)(text);
    }

    pub(crate) fn parse(&self, line: &str) -> std::result::Result<Option<Statement>, Mistake> {
        syntax::parse(line, &|name| {
            !self.objects.contains_key(name) && values::constructors().any(|known| known == name)
        })
    }

    /// Runs one line. An error shows it as line `number` of `source`.
    pub(crate) fn line(&mut self, line: &str, source: &str, number: usize) -> Result<Flow> {
        let parsed = self.parse(line).map_err(|Mistake(span, why)| Fault {
            span: Some(span),
            ..why.into()
        });
        if self.scripts.is_empty() {
            (self.scripts_run, self.bytes_run) = (0, 0);
        } else if self.options["echo"]
            && !matches!(parsed, Ok(None))
            && !line.trim_start().starts_with('@')
        {
            self.say(line);
        }
        parsed
            .and_then(|statement| {
                statement.map_or(Ok(Flow::Next), |statement| self.perform(statement))
            })
            .map_err(
                |Fault {
                     error,
                     span,
                     is_shown,
                 }| {
                    let (title, rest) = error
                        .message
                        .split_once('\n')
                        .map_or((error.message.as_str(), String::new()), |(title, rest)| {
                            (title, format!("\n{rest}"))
                        });
                    let span = span.unwrap_or(line.len() - line.trim_start().len()..line.len());
                    let message = match () {
                        () if is_shown => error.message.clone(),
                        () if self.options["caret"] => {
                            text::excerpt(source, number, line, span, title) + &rest
                        }
                        () => format!("{source}:{number}: {title}{rest}"),
                    };
                    Error {
                        kind: ErrorKind::Failed,
                        message,
                        ..error
                    }
                },
            )
    }

    /// A kernel's failure shows only when it is waited for.
    pub(crate) fn finish(&self) -> Result<()> {
        self.session
            .as_ref()
            .map_or(Ok(()), |session| session.finish())
    }
}
