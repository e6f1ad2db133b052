//! From the names after `--target` to targets.

use super::lab::Lab;
use crate::remote::host::{Target, Targets};
use crate::support::error::{Error, Result};
use crate::support::values::Span;
use std::path::{Path, PathBuf};

/// Where the user wants things to run.
#[derive(Debug, Clone, Default)]
pub(crate) struct TargetChoice {
    /// Names of stored targets, or addresses. With none, things run on this machine.
    pub names: Vec<String>,
    pub overrides: TargetOverrides,
    /// Whether an agent may be built without asking.
    pub may_build_agent: bool,
}

/// Settings from the command line, which win over those of a stored target.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct TargetOverrides {
    pub agent: Option<PathBuf>,
    pub builds_on_target: bool,
    pub unattended: Option<Span>,
}

impl TargetChoice {
    /// Each target once, however many of its names were given.
    pub(super) fn all(&self, lab: &Lab<'_>) -> Result<Vec<Target>> {
        if self.names.is_empty() && self.overrides != TargetOverrides::default() {
            return Err(Error::usage(
                "--agent, --build-on-target and --unattended need a --target",
            ));
        }

        let mut targets: Vec<Target> = Vec::new();
        for name in &self.names {
            let mut target = Targets::of(lab.home()).get(name)?;
            self.overrides
                .apply(&mut target, &lab.workspace.current_folder);
            target.may_build_agent = self.may_build_agent;
            let is_new = targets.iter().all(|known| known.url != target.url);
            if is_new {
                targets.push(target);
            }
        }
        Ok(targets)
    }

    /// The one target of work that cannot be spread, or `None` for this machine.
    pub(crate) fn only(&self, lab: &Lab<'_>) -> Result<Option<Target>> {
        let mut targets = self.all(lab)?;
        if targets.len() > 1 {
            return Err(Error::usage("this command takes one --target")
                .help("a sweep, or a validation run, spreads over several"));
        }
        Ok(targets.pop())
    }
}

impl TargetOverrides {
    /// Gives `target` each setting that is overridden. A relative path starts from
    /// `current_folder`.
    pub(crate) fn apply(&self, target: &mut Target, current_folder: &Path) {
        if let Some(agent) = &self.agent {
            target.agent = Some(current_folder.join(agent));
        }
        if self.builds_on_target {
            target.builds = true;
        }
        if self.unattended.is_some() {
            target.unattended = self.unattended;
        }
    }
}
