//! Sorts `--env` into the program's variables and the library's build options.

use crate::event::{Event, Events};
use crate::project::instance::{Kind, Tree};
use crate::project::manifest::{Program, ROOTS};
use crate::support::error::{Error, Result};
use crate::support::text;
use crate::support::values::Variables;

/// CK's name for `-j`.
const JOBS: &str = "J";

#[derive(Debug, Default)]
pub(crate) struct Overrides {
    pub variables: Variables,
    pub options: Variables,
    pub jobs: Option<usize>,
}

impl Overrides {
    pub(crate) fn sort(
        given: &Variables,
        program: &Program,
        tree: Option<&Tree<'_>>,
        events: Events<'_>,
    ) -> Result<Self> {
        let of_commands = program
            .commands
            .values()
            .flat_map(|command| command.env.keys().chain(command.fixed.keys()));
        let of_build = program
            .build
            .iter()
            .flat_map(|recipe| recipe.environment.keys());
        let declared: Vec<&str> = program
            .env
            .keys()
            .chain(of_commands)
            .chain(of_build)
            .map(String::as_str)
            .collect();
        let options = tree.iter().flat_map(|tree| &tree.library.variables);
        let options: Variables = options
            .map(|option| (option.to_uppercase(), option.clone()))
            .collect();
        let of_library: Vec<&str> = tree
            .iter()
            .flat_map(|tree| {
                tree.library
                    .build
                    .iter()
                    .flat_map(|recipe| recipe.environment.keys())
            })
            .map(String::as_str)
            .collect();

        let mut sorted = Self::default();
        for (name, value) in given {
            if ROOTS.contains(&name.as_str()) {
                return Err(Error::usage(format!("armbench sets {name} itself"))
                    .help("choose the folders with PROGRAM and --instance"));
            } else if declared.contains(&name.as_str()) || of_library.contains(&name.as_str()) {
                sorted.variables.insert(name.clone(), value.clone());
            } else if name == JOBS && (tree.is_some() || program.build.is_some()) {
                let jobs = value.parse().ok().filter(|jobs| *jobs > 0);
                sorted.jobs = Some(jobs.ok_or_else(|| {
                    Error::usage(format!("J is a number of build jobs, not `{value}`"))
                })?);
            } else if let Some((option, tree)) = options.get(name).zip(tree) {
                sorted.set_option(name, option, value, tree, events);
            } else {
                // Short names are all near one another, so only their case counts.
                let known = declared
                    .iter()
                    .copied()
                    .chain(options.keys().map(String::as_str));
                let known = known.filter(|known| {
                    known.len().max(name.len()) > 3 || known.eq_ignore_ascii_case(name)
                });
                if let Some(near) = text::nearest(name, known) {
                    let help = format!(
                        "did you mean `{near}`? To pass `{name}` as it is, export it in your shell"
                    );
                    return Err(
                        Error::usage(format!("{} has no variable `{name}`", program.name))
                            .help(help),
                    );
                }
                events(Event::Note(&format!(
                    "{} does not declare {name}; it is only exported",
                    program.name
                )));
                sorted.variables.insert(name.clone(), value.clone());
            }
        }
        Ok(sorted)
    }

    fn set_option(
        &mut self,
        name: &str,
        option: &str,
        value: &str,
        tree: &Tree<'_>,
        events: Events<'_>,
    ) {
        if tree.instance.kind == Kind::Prebuilt {
            events(Event::Warning(&format!(
                "{name} has no effect: the prebuilt instance `{}` is never rebuilt",
                tree.instance.name
            )));
        } else if let Err(unknown) = tree.check_option(option) {
            events(Event::Warning(&format!("{name} has no effect: {unknown}")));
        } else if !value.is_empty() || tree.instance.options.contains_key(option) {
            self.options.insert(option.into(), value.into());
        }
    }
}
