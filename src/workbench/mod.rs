//! An interpreter for CLTestbench's language, with timing, checking and tuning added.

mod commands;
mod help;
mod numbers;
pub mod pictures;
pub mod syntax;
mod timing;
mod values;

pub use numbers::Tolerance;

use crate::error::{self, Error, Exit, Result};
use crate::opencl::{self, Device, Library, Session};
use crate::parse::Finding;
use crate::{files, text};
use indexmap::IndexMap;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use syntax::{Expression, Mistake, Span, Statement};
use values::Value;

const DEEPEST_SCRIPT: usize = 32;
const MOST_SCRIPTS: usize = 10_000;
const LARGEST_SCRIPT: u64 = 256 << 20;

/// What the command line asks for.
#[derive(Debug, Default)]
pub struct Choice {
    pub library: Option<String>,
    pub platform: Option<usize>,
    pub device: Option<usize>,
    /// For an `expect` that names no type.
    pub tolerance: Option<Tolerance>,
    /// Whether each `run` is a `time`.
    pub times_runs: bool,
}

impl Choice {
    fn is_made(&self) -> bool {
        self.library.is_some() || self.platform.is_some() || self.device.is_some()
    }
}

#[derive(Debug, PartialEq)]
pub enum Flow {
    Next,
    Quit,
}

/// An error, and the part of its line that it is about.
struct Fault {
    error: Error,
    span: Option<Span>,
    /// Whether it shows its own line already, in another script.
    is_shown: bool,
}

type Outcome<T> = std::result::Result<T, Fault>;

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { error, span: None, is_shown: false }
    }
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Error::usage(message).into()
    }
}

impl Fault {
    fn at(self, expression: &Expression) -> Self {
        Self { span: self.span.or(Some(expression.span.clone())), ..self }
    }

    /// An error of a line has exit code 1; one that kept a script from starting has 2.
    fn whole(error: Error) -> Self {
        Self { is_shown: error.exit == Exit::Failed, ..error.into() }
    }
}

trait Located<T> {
    fn at(self, expression: &Expression) -> Outcome<T>;
}

impl<T, E: Into<Fault>> Located<T> for std::result::Result<T, E> {
    fn at(self, expression: &Expression) -> Outcome<T> {
        self.map_err(|error| error.into().at(expression))
    }
}

pub struct Workbench<'a> {
    objects: BTreeMap<String, Value>,
    session: Option<Rc<Session>>,
    library: Option<&'static Library>,
    choice: Choice,
    options: IndexMap<&'static str, bool>,
    /// The scripts that are running, each with its current line.
    scripts: Vec<(PathBuf, usize)>,
    scripts_run: usize,
    output: &'a dyn Fn(&str),
    pub findings: Vec<Finding>,
}

impl<'a> Workbench<'a> {
    pub fn new(choice: Choice, output: &'a dyn Fn(&str)) -> Self {
        // Reads and writes always block, and nothing is chatty, so two of CLTestbench's options only keep their value.
        let options = [("verbose", true), ("caret", true), ("echo", false), ("block", true), ("local", false)].into();
        let (objects, session, library, scripts, scripts_run, findings) = Default::default();
        Self { objects, session, library, choice, options, scripts, scripts_run, output, findings }
    }

    /// For completion.
    pub fn words(&self) -> Vec<String> {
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

    fn library(&mut self) -> Result<&'static Library> {
        let load = || {
            self.choice.library.as_ref().map_or_else(|| Library::load(&opencl::NAMES), |path| Library::load(&[path]))
        };
        Ok(self.library.insert(self.library.map_or_else(load, Ok)?))
    }

    fn device(&mut self) -> Result<Device> {
        self.library()?.device(self.choice.platform, self.choice.device)
    }

    /// Opened when first needed, so that plain data needs no driver.
    fn session(&mut self) -> Result<Rc<Session>> {
        if let Some(session) = &self.session {
            return Ok(session.clone());
        }
        let session = Rc::new(Session::open(self.device()?)?);
        self.findings.push(Finding::Device(session.device.describe()));
        Ok(self.session.insert(session).clone())
    }

    /// OpenCL's objects belong to the old device and go with it.
    fn switch(&mut self, library: Option<&'static Library>, platform: Option<usize>, device: Option<usize>) {
        self.objects.retain(|_, value| matches!(value, Value::Data(_) | Value::Local(_) | Value::Null));
        (self.session, self.library, self.choice.platform, self.choice.device) =
            (None, library.or(self.library), platform, device);
    }

    fn script_folder(&self) -> Option<&Path> {
        self.scripts.last().and_then(|(path, _)| path.parent()).filter(|folder| !folder.as_os_str().is_empty())
    }

    /// Where relative paths start.
    fn own_folder(&self) -> &Path {
        self.script_folder().filter(|_| self.options["local"]).unwrap_or(Path::new(""))
    }

    /// A file that is not there is also looked for beside the script, since a manifest's command starts in an empty folder.
    fn path_to_read(&self, name: &str) -> PathBuf {
        let path = self.own_folder().join(name);
        self.script_folder()
            .map(|folder| folder.join(name))
            .filter(|beside| !path.exists() && beside.exists())
            .unwrap_or(path)
    }

    /// For a build, whose `-I` folders are relative too.
    fn in_own_folder<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = std::env::current_dir().ok().filter(|_| std::env::set_current_dir(self.own_folder()).is_ok());
        let outcome = work();
        before.inspect(|folder| _ = std::env::set_current_dir(folder));
        outcome
    }

    fn place(&self) -> String {
        self.scripts.last().map_or_else(
            || "stdin".into(),
            |(path, line)| format!("{}:{line}", path.file_name().unwrap_or_default().display()),
        )
    }

    pub fn parse(&self, line: &str) -> std::result::Result<Option<Statement>, Mistake> {
        syntax::parse(line, &|name| {
            !self.objects.contains_key(name) && values::constructors().any(|known| known == name)
        })
    }

    /// Runs one line. An error shows it as line `number` of `source`.
    pub fn line(&mut self, line: &str, source: &str, number: usize) -> Result<Flow> {
        let parsed = self.parse(line).map_err(|Mistake(span, why)| Fault { span: Some(span), ..why.into() });
        if self.scripts.is_empty() {
            self.scripts_run = 0;
        } else if self.options["echo"] && !matches!(parsed, Ok(None)) && !line.trim_start().starts_with('@') {
            self.say(line);
        }
        parsed.and_then(|statement| statement.map_or(Ok(Flow::Next), |statement| self.perform(statement))).map_err(
            |Fault { error, span, is_shown }| {
                let (title, rest) = error
                    .message
                    .split_once('\n')
                    .map_or((error.message.as_str(), String::new()), |(title, rest)| (title, format!("\n{rest}")));
                let span = span.unwrap_or(line.len() - line.trim_start().len()..line.len());
                let message = match () {
                    () if is_shown => error.message.clone(),
                    () if self.options["caret"] => text::excerpt(source, number, line, span, title) + &rest,
                    () => format!("{source}:{number}: {title}{rest}"),
                };
                Error { exit: Exit::Failed, message, help: error.help }
            },
        )
    }

    /// Stops at the first error.
    pub fn script(&mut self, path: &Path) -> Result<()> {
        let real = error::At::at(path.canonicalize(), "read", path)?;
        self.scripts_run += 1;
        if self.scripts.iter().any(|(running, _)| running.canonicalize().is_ok_and(|running| running == real)) {
            return Err(Error::usage(format!("{} would include itself", path.display())));
        }
        if self.scripts.len() >= DEEPEST_SCRIPT || self.scripts_run > MOST_SCRIPTS {
            return Err(Error::usage(format!(
                "scripts may nest {DEEPEST_SCRIPT} deep, and include {MOST_SCRIPTS} others in all"
            )));
        }
        let mut bytes = Vec::new();
        error::At::at(
            std::fs::File::open(path)
                .and_then(|file| files::decoded(file.take(LARGEST_SCRIPT + 1)).read_to_end(&mut bytes)),
            "read",
            path,
        )?;
        if bytes.len() as u64 > LARGEST_SCRIPT {
            return Err(Error::usage(format!("{} is larger than 256 MiB, the limit for a script", path.display())));
        }
        let (depth, was_local, name) = (self.scripts.len(), self.options["local"], path.display().to_string());
        self.scripts.push((path.into(), 0));
        let mut outcome = Ok(Flow::Next);
        for (line, number) in String::from_utf8_lossy(&bytes).lines().zip(1..) {
            self.scripts[depth].1 = number;
            outcome = self.line(line, &name, number);
            if !matches!(outcome, Ok(Flow::Next)) {
                break;
            }
        }
        self.scripts.pop();
        self.options["local"] = was_local;
        outcome.map(drop)
    }

    /// A kernel's failure shows only when it is waited for.
    pub fn finish(&self) -> Result<()> {
        self.session.as_ref().map_or(Ok(()), |session| session.finish())
    }
}
