//! A sweep's programs, and which of the file's settings are for which of them.

use super::file::SweepFile;
use crate::experiment::lab::Lab;
use crate::project::instance::Instances;
use crate::project::manifest::Program;
use crate::record::{COMMAND_AXIS, ENV_AXIS_PREFIX, INSTANCE_AXIS, PROGRAM_AXIS};
use crate::support::error::Result;
use crate::support::values::Variables;
use indexmap::IndexMap;

/// At least one, by how the file spells each.
pub(super) struct Programs(IndexMap<String, Program>);

impl Programs {
    pub(super) fn of(lab: &Lab<'_>, file: &SweepFile) -> Result<Self> {
        let mut programs = IndexMap::new();
        for (spelt, place) in &file.programs {
            let program = lab.workspace.program(Some(place));
            let is_one_of_several = file.programs.len() > 1;
            let locate = |error| {
                if is_one_of_several {
                    file.locate(PROGRAM_AXIS, error)
                } else {
                    error
                }
            };
            programs.insert(spelt.clone(), program.map_err(locate)?);
        }
        if programs.is_empty() {
            programs.insert(String::new(), lab.workspace.program(None)?);
        }
        Ok(Self(programs))
    }

    pub(super) fn are_several(&self) -> bool {
        self.0.len() > 1
    }

    /// The program of the point with these settings.
    pub(super) fn at(&self, settings: &Variables) -> &Program {
        let named = settings
            .get(PROGRAM_AXIS)
            .and_then(|spelt| self.0.get(spelt));
        named.unwrap_or(&self.0[0])
    }

    /// The sole program's name. Several are told apart by their points.
    pub(super) fn sole_name(&self) -> Option<&str> {
        (!self.are_several()).then(|| self.0[0].name.as_str())
    }

    /// Whether a setting is some other program's, and not this one's. One that no program knows is
    /// for all, so that a typo is not dropped in silence.
    pub(super) fn is_for_others(
        &self,
        lab: &Lab<'_>,
        program: &Program,
        (axis, value): (&str, &str),
    ) -> bool {
        let variable = axis.strip_prefix(ENV_AXIS_PREFIX);
        let instance = (axis == INSTANCE_AXIS).then(|| Instances::of(lab.home()).get(value).ok());
        let has_it = |program: &Program| match (variable, &instance) {
            (Some(name), _) => declares(program, name),
            (_, Some(Some(instance))) => program.library.as_ref() == Some(&instance.library),
            _ => axis == COMMAND_AXIS && program.command_named(value).is_some(),
        };
        !has_it(program) && self.0.values().any(has_it)
    }
}

fn declares(program: &Program, variable: &str) -> bool {
    let mut commands = program.commands.values();
    program.env.contains_key(variable) || commands.any(|command| command.env.contains_key(variable))
}
