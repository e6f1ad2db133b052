//! Sorts `--env` into the program's variables and the library's build options.

use crate::event::{Event, Events};
use crate::parse::Format;
use crate::project::instance::InstanceTree;
use crate::project::manifest::{Program, ROOTS};
use crate::record::{ALLOW_FALLBACK, BACKEND};
use crate::support::error::{Error, Result};
use crate::support::text;
use crate::support::values::Variables;

/// CK's name for `-j`.
const JOBS_VARIABLE: &str = "J";

/// Names of up to this length are all near one another, so only a slip of case counts as a typo.
const SHORT_NAME_BYTES: usize = 3;

/// What the user gave with `--env`, by what it affects.
#[derive(Debug, Default)]
pub(super) struct Overrides {
    /// For templates, and for the environment of the program or its build.
    pub variables: Variables,
    /// The library's build options, by their own names.
    pub options: Variables,
    /// The options of the program's own build.
    pub program_options: Variables,
    pub jobs: Option<usize>,
}

impl Overrides {
    /// Fails for a name that looks like a typo, and tells of one that will have no effect.
    pub(super) fn sort(
        given: &Variables,
        program: &Program,
        tree: Option<&InstanceTree<'_>>,
        events: Events<'_>,
    ) -> Result<Self> {
        let known = KnownNames::of(program, tree);
        let may_build = tree.is_some() || program.build.is_some();

        let mut overrides = Self::default();
        for (name, value) in given {
            check_is_no_root(name)?;

            if known.is_variable(name) {
                overrides.variables.insert(name.clone(), value.clone());
            } else if name == JOBS_VARIABLE && may_build {
                overrides.jobs = Some(parse_jobs(value)?);
            } else if let Some(tree) = tree
                && let Some(option) = known.options.get(name)
            {
                overrides.set_option(name, option, value, tree, events);
            } else {
                known.check_is_no_typo(name, program)?;
                let note = format!(
                    "{} does not declare {name}; it is only exported",
                    program.name
                );
                events(Event::Note(&note));
                overrides.variables.insert(name.clone(), value.clone());
            }
        }
        Ok(overrides)
    }

    /// Takes the options of `--set`. They are the library's if armbench builds one, and else the
    /// program's own.
    pub(super) fn set_options(
        &mut self,
        given: &Variables,
        program: &Program,
        tree: Option<&InstanceTree<'_>>,
    ) -> Result<()> {
        let built_tree = tree.filter(|tree| !tree.instance.is_prebuilt());
        for (option, value) in given {
            let options = match (built_tree, &program.build) {
                (Some(tree), _) => {
                    tree.check_option(option)?;
                    &mut self.options
                }
                (None, Some(_)) => &mut self.program_options,
                (None, None) => {
                    let name = &program.name;
                    let message =
                        format!("nothing is built for {name}, so `{option}` cannot be set");
                    return Err(Error::usage(message).help(
                        "a build option needs an instance with --source, or a [build] in the manifest",
                    ));
                }
            };
            options.insert(option.clone(), value.clone());
        }
        Ok(())
    }

    /// Sets the build option that the variable `name` stands for, or warns that it has no effect.
    fn set_option(
        &mut self,
        name: &str,
        option: &str,
        value: &str,
        tree: &InstanceTree<'_>,
        events: Events<'_>,
    ) {
        if let Some(reason) = why_option_has_no_effect(option, tree) {
            events(Event::Warning(&format!("{name} has no effect: {reason}")));
            return;
        }
        // An empty value leaves the library's default alone, but clears what the instance set.
        if !value.is_empty() || tree.instance.options.contains_key(option) {
            self.options.insert(option.into(), value.into());
        }
    }
}

fn why_option_has_no_effect(option: &str, tree: &InstanceTree<'_>) -> Option<String> {
    if tree.instance.is_prebuilt() {
        let instance = &tree.instance.name;
        return Some(format!(
            "the prebuilt instance `{instance}` is never rebuilt"
        ));
    }
    tree.check_option(option).err().map(|error| error.message)
}

fn check_is_no_root(name: &str) -> Result<()> {
    if ROOTS.contains(&name) {
        let error = Error::usage(format!("armbench sets {name} itself"));
        return Err(error.help("choose the folders with PROGRAM and --instance"));
    }
    Ok(())
}

fn parse_jobs(value: &str) -> Result<usize> {
    match value.parse() {
        Ok(jobs) if jobs > 0 => Ok(jobs),
        _ => Err(Error::usage(format!(
            "J is a number of build jobs, not `{value}`"
        ))),
    }
}

/// The names that mean something to a program or its library.
struct KnownNames<'a> {
    /// What the program, its commands and its recipe declare.
    of_program: Vec<&'a str>,
    /// The `environment` of the library's recipe.
    of_library_build: Vec<&'a str>,
    /// The library's build options, by the upper-case name that `--env` knows them by.
    options: Variables,
}

impl<'a> KnownNames<'a> {
    fn of(program: &'a Program, tree: Option<&InstanceTree<'a>>) -> Self {
        let mut of_program: Vec<&str> = names_in(&program.env).collect();
        for command in program.commands.values() {
            of_program.extend(names_in(&command.env));
            of_program.extend(names_in(&command.fixed));
            if command.parser.is_some_and(Format::is_of_runtime) {
                of_program.extend([BACKEND, ALLOW_FALLBACK]);
            }
        }
        if let Some(recipe) = &program.build {
            of_program.extend(names_in(&recipe.environment));
        }

        let mut of_library_build = Vec::new();
        let mut options = Variables::new();
        if let Some(tree) = tree {
            if let Some(recipe) = &tree.library.build {
                of_library_build.extend(names_in(&recipe.environment));
            }
            for option in &tree.library.variables {
                options.insert(option.to_uppercase(), option.clone());
            }
        }

        Self {
            of_program,
            of_library_build,
            options,
        }
    }

    fn is_variable(&self, name: &str) -> bool {
        self.of_program.contains(&name) || self.of_library_build.contains(&name)
    }

    fn check_is_no_typo(&self, name: &str, program: &Program) -> Result<()> {
        let candidates = self
            .of_program
            .iter()
            .copied()
            .chain(names_in(&self.options))
            .filter(|known| could_be_mistyped_as(known, name));
        let Some(near) = text::nearest(name, candidates) else {
            return Ok(());
        };

        let message = format!("{} has no variable `{name}`", program.name);
        let help =
            format!("did you mean `{near}`? To pass `{name}` as it is, export it in your shell");
        Err(Error::usage(message).help(help))
    }
}

fn could_be_mistyped_as(known: &str, given: &str) -> bool {
    let are_short = known.len() <= SHORT_NAME_BYTES && given.len() <= SHORT_NAME_BYTES;
    !are_short || known.eq_ignore_ascii_case(given)
}

fn names_in(variables: &Variables) -> impl Iterator<Item = &str> {
    variables.keys().map(String::as_str)
}

#[cfg(test)]
mod tests {
    use super::could_be_mistyped_as;

    #[test]
    fn short_names_are_mistyped_only_by_their_case() {
        assert!(could_be_mistyped_as("NET", "net"));
        assert!(!could_be_mistyped_as("M", "N"));
        assert!(could_be_mistyped_as("SIZE", "SIZ"));
    }
}
