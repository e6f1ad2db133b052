//! `programs/NAME/program.toml`.

use super::{BUILD_DIR, Command, PROGRAM_DIR, ROOTS, Recipe, names, template};
use crate::support::error::Result;
use crate::support::values::{TomlFile, Variables};
use crate::support::{limits, text};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use toml::Spanned;

#[derive(Debug, Clone, Default)]
pub(crate) struct Program {
    pub name: String,
    pub folder: PathBuf,
    /// `${PROGRAM_DIR}`: the folder, unless the program only inherits its build and commands.
    pub files: PathBuf,
    pub is_bundled: bool,
    pub description: String,
    pub library: Option<String>,
    pub word_size: Option<u8>,
    pub default_command: Option<String>,
    pub env: Variables,
    pub build: Option<Recipe>,
    pub commands: BTreeMap<String, Command>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ProgramFile {
    description: Option<String>,
    #[schemars(with = "Option<String>")]
    extends: Option<Spanned<String>>,
    #[schemars(with = "Option<String>")]
    library: Option<Spanned<String>>,
    #[schemars(with = "Option<u8>")]
    word_size: Option<Spanned<u8>>,
    #[schemars(with = "Option<String>")]
    default_command: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "names::variables")]
    #[schemars(with = "indexmap::IndexMap<names::Name, crate::support::values::Word>")]
    env: Variables,
    build: Option<Recipe>,
    #[serde(default)]
    #[schemars(with = "IndexMap<String, Command>")]
    commands: IndexMap<Spanned<String>, Command>,
}

impl Program {
    pub(crate) fn parse(
        name: &str,
        folder: &Path,
        file: &TomlFile,
        load_parent: &dyn Fn(&str) -> Result<Option<Self>>,
        libraries: &BTreeSet<String>,
    ) -> Result<Self> {
        let declared: ProgramFile = file.parse()?;
        let mut program = match &declared.extends {
            Some(parent) => load_parent(parent.get_ref())?.ok_or_else(|| {
                file.error(
                    parent.span(),
                    format!("there is no program `{}` to extend", parent.get_ref()),
                )
            })?,
            None => Self::default(),
        };
        if declared.build.is_some() || !declared.commands.is_empty() {
            program.files = folder.into();
        }
        (program.name, program.folder) = (name.into(), folder.into());
        program.description = declared.description.unwrap_or(program.description);
        program.env.extend(declared.env);
        if let Some(library) = declared.library {
            if !libraries.contains(library.get_ref()) {
                let hint = text::suggest(library.get_ref(), libraries.iter().map(String::as_str));
                return Err(file
                    .error(
                        library.span(),
                        format!("there is no library `{}`", library.get_ref()),
                    )
                    .help(hint));
            }
            program.library = Some(library.into_inner());
        }
        if let Some(size) = declared.word_size {
            if ![32, 64].contains(size.get_ref()) {
                return Err(file.error(size.span(), "the word size is 32 or 64"));
            }
            program.word_size = Some(size.into_inner());
        }

        let roots: &[&str] = match program.library {
            Some(_) => &ROOTS,
            None if declared.build.is_some() || program.build.is_some() => {
                &[PROGRAM_DIR, BUILD_DIR]
            }
            None => &[PROGRAM_DIR],
        };
        let known = template::known(roots, &program.env);
        if let Some(recipe) = declared.build {
            recipe.check(file, &known)?;
            program.build = Some(recipe);
        }
        let (mut own_names, mut weight) = (
            BTreeSet::new(),
            program.commands.values().map(Command::weight).sum(),
        );
        for (key, command) in declared.commands {
            let mut command = command.with_script(file)?;
            if let Some(like) = command.like.take() {
                let Some(base) = program.commands.get(like.get_ref()) else {
                    let hint =
                        text::suggest(like.get_ref(), program.commands.keys().map(String::as_str));
                    return Err(file
                        .error(
                            like.span(),
                            format!("there is no command `{}` above this one", like.get_ref()),
                        )
                        .help(hint));
                };
                command = command.inherit(base);
            }
            if command.executable.get_ref().is_empty() {
                return Err(file.error(key.span(), "this command has no `executable`"));
            }
            command.check(file, &known)?;
            for (name, command) in command.multiply(
                file,
                &key,
                limits::COMBINATIONS_BYTES.saturating_sub(weight),
            )? {
                if !own_names.insert(name.clone()) {
                    let error = file.error(key.span(), format!("two commands are named `{name}`"));
                    return Err(error.help(
                        "with `for_each`, put each variable in the name: [commands.\"run-${NET}\"]",
                    ));
                }
                weight += command.weight();
                program.commands.insert(name, command);
            }
            if program.commands.len() > limits::COMBINATIONS {
                let cause = format!(
                    "with this, the program has more than {} commands",
                    limits::COMBINATIONS
                );
                return Err(file.error(key.span(), cause).help("split the program"));
            }
        }
        if program.commands.is_empty() {
            return Err(file
                .error(0..0, "the program has no commands")
                .help("add a [commands.NAME] table with an `executable`"));
        }
        if let Some(default) = declared.default_command {
            if !program.commands.contains_key(default.get_ref()) {
                let hint = text::suggest(
                    default.get_ref(),
                    program.commands.keys().map(String::as_str),
                );
                return Err(file
                    .error(
                        default.span(),
                        format!("there is no command `{}`", default.get_ref()),
                    )
                    .help(hint));
            }
            program.default_command = Some(default.into_inner());
        }
        Ok(program)
    }

    /// Dashes and underscores are the same in `key`.
    pub(crate) fn command_named(&self, key: &str) -> Option<&str> {
        let loose = || {
            self.commands
                .keys()
                .find(|name| name.replace('_', "-") == key.replace('_', "-"))
        };
        self.commands
            .get_key_value(key)
            .map(|(name, _)| name)
            .or_else(loose)
            .map(String::as_str)
    }
}
