//! What runs around a command's repetitions, and is not timed.

use crate::project::manifest::Rooted;
use crate::support::text;
use crate::support::values::Variables;
use serde::{Deserialize, Serialize};

/// An empty command line stands for none.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Hooks {
    /// How often a benchmark starts the program before its first repetition.
    pub warmup: usize,
    /// Runs before each start, in the folder of that start.
    pub prepare: Vec<Rooted>,
    /// Runs once, after the last start.
    pub cleanup: Vec<Rooted>,
}

/// What the user's flags put in the place of a command's own hooks.
#[derive(Debug, Clone, Default)]
pub(crate) struct HookSettings {
    pub warmup: Option<usize>,
    /// Lines for a shell. `setup` is no part of a plan: like a build for a target, it runs here.
    pub setup: Option<String>,
    pub prepare: Option<String>,
    pub cleanup: Option<String>,
}

impl Hooks {
    /// `{NAME}` in a line stands for one of the `given` variables.
    pub(in crate::plan) fn override_with(&mut self, settings: &HookSettings, given: &Variables) {
        let in_shell = |line: &str| match line.trim() {
            "" => Vec::new(),
            line => ["sh", "-c", &fill_line(line, given)]
                .map(Rooted::literal)
                .into(),
        };
        self.warmup = settings.warmup.unwrap_or(self.warmup);
        if let Some(line) = &settings.prepare {
            self.prepare = in_shell(line);
        }
        if let Some(line) = &settings.cleanup {
            self.cleanup = in_shell(line);
        }
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = &Rooted> {
        self.prepare.iter().chain(&self.cleanup)
    }
}

/// The shell itself replaces `${NAME}`, since the variables are exported.
fn fill_line(line: &str, given: &Variables) -> String {
    text::fill_placeholders(line, |placeholder, name| {
        let value = given.get(name).filter(|_| !placeholder.starts_with('$'))?;
        Some(text::quote(value))
    })
}

impl HookSettings {
    /// The line of `--setup`, with the `given` variables in it.
    pub(crate) fn setup_line(&self, given: &Variables) -> Option<String> {
        Some(fill_line(self.setup.as_ref()?, given))
    }

    pub(in crate::plan) fn flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        flags.extend(self.warmup.map(|count| format!("--warmup={count}")));
        flags.extend(self.setup.iter().map(|line| format!("--setup={line}")));
        flags.extend(self.prepare.iter().map(|line| format!("--prepare={line}")));
        flags.extend(self.cleanup.iter().map(|line| format!("--cleanup={line}")));
        flags
    }
}
