//! An interpreter for CLTestbench's language, with timing, checking and tuning added.
//!
//! `syntax` turns a line into a statement, `commands` carries that out, and `values` evaluates the
//! expressions in it.

mod build_options;
mod checking;
mod commands;
mod constructors;
mod contents;
mod devices;
mod dispatches;
mod error;
mod help;
mod images;
pub(crate) mod isolation;
mod operands;
mod originals;
pub(crate) mod pictures;
mod range;
mod scalar;
mod scripts;
mod switches;
pub(crate) mod syntax;
mod timer;
mod times;
mod tolerance;
mod tuning;
mod values;

pub(crate) use scripts::script_lines;
pub(crate) use tolerance::Tolerance;
pub(crate) use tuning::Define;

use crate::opencl::driver::{DeviceSession, OpenClLibrary, Program};
use crate::parse::WorkbenchFinding;
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::text;
use error::{LineError, LineResult};
use originals::Original;
use scripts::ScriptStack;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::collections::HashMap;
use std::rc::{Rc, Weak};
use switches::{Switch, Switches};
use syntax::{DispatchVerb, Mistake, Statement};
use values::Object;

/// What the command line asks of a workbench.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub(crate) struct WorkbenchOptions {
    pub library: Option<String>,
    pub platform: Option<usize>,
    pub device: Option<usize>,
    /// For an `expect` that names no type.
    pub tolerance: Option<Tolerance>,
    /// The command that each plain `run` stands for: `time` or `tune`.
    pub runs_as: Option<DispatchVerb>,
    /// The names of memory that a check does not refill.
    pub kept_memory: Vec<String>,
    /// The build options that `tune` varies, and a formula for each side of the global size.
    pub defines: Vec<Define>,
    pub global: Vec<String>,
    /// The attempts that crashed an earlier process.
    pub crashed: Vec<String>,
}

/// What a workbench tells while it works.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Notice {
    /// Text for the user.
    Text(String),
    Dispatching {
        kernel: String,
        place: String,
    },
    /// Begins or ends work that can be left out if it crashes the driver.
    Attempt(Option<String>),
}

/// What to do after a line.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Flow {
    Next,
    Quit,
}

/// The interpreter, with the objects that its lines have made.
pub(crate) struct Workbench<'a> {
    // The objects come before the session, so that they are released first.
    objects: BTreeMap<String, Object>,
    original: Option<Original>,
    /// Kept so that a kernel and its unedited original are built once.
    last_program: Weak<Program>,
    /// Whether its lines have run before, in a process that crashed.
    is_replaying: bool,
    session: Option<Rc<DeviceSession>>,
    library: Option<&'static OpenClLibrary>,
    options: WorkbenchOptions,
    switches: Switches,
    scripts: ScriptStack,
    listener: &'a dyn Fn(Notice),
    /// The devices, checks and timings so far, for a parser to make a result of.
    pub findings: Vec<WorkbenchFinding>,
    /// By the name of a kernel: how often it was tuned.
    searches: HashMap<String, u64>,
}

impl<'a> Workbench<'a> {
    pub(crate) fn new(options: WorkbenchOptions, listener: &'a dyn Fn(Notice)) -> Self {
        Self {
            objects: BTreeMap::new(),
            original: None,
            last_program: Weak::new(),
            is_replaying: false,
            session: None,
            library: None,
            options,
            switches: Switches::default(),
            scripts: ScriptStack::default(),
            listener,
            findings: Vec::new(),
            searches: HashMap::new(),
        }
    }

    /// The commands, the constructors and the names of the objects.
    pub(crate) fn completions(&self) -> Vec<String> {
        syntax::typed_commands()
            .chain(values::constructor_names())
            .map(String::from)
            .chain(self.objects.keys().cloned())
            .collect()
    }

    /// The statement in `line`, or `None` for an empty line or a comment.
    pub(crate) fn parse(&self, line: &str) -> std::result::Result<Option<Statement>, Mistake> {
        syntax::parse(line, &|name| self.is_constructor(name))
    }

    /// An object hides a constructor of the same name.
    fn is_constructor(&self, name: &str) -> bool {
        !self.objects.contains_key(name) && values::constructor_names().any(|known| known == name)
    }

    /// Runs one line. An error shows it as line `number` of `source`.
    pub(crate) fn run_line(&mut self, line: &str, source: &str, number: usize) -> Result<Flow> {
        self.interpret(line)
            .map_err(|error| self.show_in_line(error, line, source, number))
    }

    fn interpret(&mut self, line: &str) -> LineResult<Flow> {
        let Some(statement) = self.parse(line).transpose() else {
            return Ok(Flow::Next);
        };
        if self.scripts.is_empty() {
            // The limits on scripts hold for each line at the prompt by itself.
            self.scripts = ScriptStack::default();
        } else if self.is_echoed(line) {
            self.say(line);
        }
        // A syntax error is raised only here, so that its line has been echoed too.
        self.perform(statement?)
    }

    fn is_echoed(&self, line: &str) -> bool {
        self.switches[Switch::Echo] && !line.trim_start().starts_with('@')
    }

    /// Turns `failure` into the error that the user sees, with the line's place and, if `caret` is
    /// on, the line itself. Its kind is always `Failed`, whatever went wrong.
    fn show_in_line(&self, failure: LineError, line: &str, source: &str, number: usize) -> Error {
        let mut error = failure.error;
        error.kind = ErrorKind::Failed;
        if failure.is_located {
            return error;
        }

        let title_end = error.message.find('\n').unwrap_or(error.message.len());
        let (title, details) = error.message.split_at(title_end);
        error.message = if self.switches[Switch::Caret] {
            let indent = line.len() - line.trim_start().len();
            let span = failure.span.unwrap_or(indent..line.len());
            text::excerpt(source, number, line, span, title) + details
        } else {
            format!("{source}:{number}: {title}{details}")
        };
        error
    }

    /// Waits for the device, since a kernel's failure shows only then.
    pub(crate) fn finish(&self) -> Result<()> {
        match &self.session {
            Some(session) => session.finish(),
            None => Ok(()),
        }
    }

    fn say(&self, text: &str) {
        if !self.is_replaying {
            (self.listener)(Notice::Text(text.into()));
        }
    }

    /// Does `work`, which may crash the driver. `None` if it did so in an earlier process.
    fn dare<T>(&self, what: &str, work: impl FnOnce() -> Result<T>) -> Option<Result<T>> {
        let attempt = format!("{} {what}", self.scripts.current_line());
        if self.options.crashed.contains(&attempt) {
            return None;
        }
        (self.listener)(Notice::Attempt(Some(attempt)));
        let outcome = work();
        // A GPU's driver does not crash, but fails from then on.
        if outcome.is_ok() || self.finish().is_ok() {
            (self.listener)(Notice::Attempt(None));
        }
        Some(outcome)
    }
}
