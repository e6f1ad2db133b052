//! `programs/NAME/program.toml`, read on top of the program that it extends.

use super::command::WrittenKeys;
use super::names::{self, VariableName};
use super::scope::TemplateScope;
use super::{BUILD_DIR, Command, PROGRAM_DIR, ROOTS, Recipe, for_each};
use crate::parse::Symptom;
use crate::record::KeptFile;
use crate::support::error::{Error, Result};
use crate::support::values::{TomlFile, Variables, Word};
use crate::support::{limits, text};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use toml::Spanned;

const WORD_SIZES: [u8; 2] = [32, 64];

/// A checked manifest, with `extends`, `like`, `script` and `for_each` spelled out.
#[derive(Debug, Clone, Default)]
pub(crate) struct Program {
    pub name: String,
    /// Where its manifest is.
    pub folder: PathBuf,
    /// `${PROGRAM_DIR}`. It is `folder`, unless the manifest declares neither a build nor commands:
    /// then it is that of the program which it extends.
    pub files: PathBuf,
    /// The name of the program that `files` is the folder of, unless that is bundled.
    pub files_of: Option<String>,
    /// Its manifest and those that it extends, unless they are bundled.
    pub manifests: Vec<KeptFile>,
    pub is_bundled: bool,
    pub description: String,
    pub library: Option<String>,
    /// 32 or 64, if the program needs its library built for that.
    pub word_size: Option<u8>,
    pub default_command: Option<String>,
    pub env: Variables,
    /// The variables that name files of the user's.
    pub file_variables: Vec<String>,
    /// Files of the library's build that it needs, besides the executables that it runs.
    pub library_files: Vec<String>,
    pub symptoms: Vec<Symptom>,
    pub build: Option<Recipe>,
    /// There is at least one.
    pub commands: BTreeMap<String, Command>,
}

// The keys of `program.toml`, as the user wrote them.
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
    #[schemars(with = "IndexMap<VariableName, Word>")]
    env: Variables,
    /// Variables that name a file of the user's, such as a model. It becomes an input, and the variable its name in the working folder.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    files: Vec<Spanned<String>>,
    /// Files of the library's build that the program loads; they are built first.
    #[serde(default)]
    library_files: Vec<String>,
    #[serde(default)]
    symptoms: Vec<Symptom>,
    build: Option<Recipe>,
    #[serde(default)]
    #[schemars(with = "IndexMap<String, Command>")]
    commands: IndexMap<Spanned<String>, Command>,
}

impl Program {
    /// `load_parent` finds the program that `extends` names. `libraries` are those that exist.
    pub(crate) fn parse(
        name: &str,
        folder: &Path,
        file: &TomlFile,
        load_parent: &dyn Fn(&str) -> Result<Option<Self>>,
        libraries: &BTreeSet<String>,
    ) -> Result<Self> {
        let declared: ProgramFile = file.parse()?;
        let mut program = match &declared.extends {
            Some(parent) => {
                load_parent(parent.get_ref())?.ok_or_else(|| no_parent_error(file, parent))?
            }
            None => Self::default(),
        };

        program.name = name.into();
        program.folder = folder.into();
        if declared.build.is_some() || !declared.commands.is_empty() {
            program.files = folder.into();
            program.files_of = Some(name.into());
        }
        let path = format!("programs/{name}/program.toml");
        program
            .manifests
            .push(KeptFile::plain(path, file.text().as_bytes()));
        program.override_with(declared, file, libraries)?;
        Ok(program)
    }

    /// Checks each key that `file` declares, and puts it over what the program has inherited.
    fn override_with(
        &mut self,
        declared: ProgramFile,
        file: &TomlFile,
        libraries: &BTreeSet<String>,
    ) -> Result<()> {
        if let Some(description) = declared.description {
            self.description = description;
        }
        self.env.extend(declared.env);
        self.add_file_variables(file, declared.files)?;
        self.library_files.extend(declared.library_files);
        self.symptoms.splice(0..0, declared.symptoms);
        if let Some(library) = declared.library {
            check_library(file, &library, libraries)?;
            self.library = Some(library.into_inner());
        }
        if let Some(word_size) = declared.word_size {
            check_word_size(file, &word_size)?;
            self.word_size = Some(word_size.into_inner());
        }

        let roots = self.available_roots(declared.build.as_ref());
        if let Some(mut recipe) = declared.build {
            recipe.complete(file, &program_scope(&self.env, roots))?;
            self.build = Some(recipe);
        }
        self.add_commands(file, declared.commands, roots)?;
        if let Some(default) = declared.default_command {
            self.set_default_command(file, default)?;
        }
        Ok(())
    }

    fn add_file_variables(&mut self, file: &TomlFile, names: Vec<Spanned<String>>) -> Result<()> {
        for name in names {
            if !self.env.contains_key(name.get_ref()) {
                let message = format!("`{}` is not a variable in [env]", name.get_ref());
                let help = "`files` lists variables; a command's `inputs` lists files";
                return Err(file.error(name.span(), message).help(help));
            }
            if !self.file_variables.contains(name.get_ref()) {
                self.file_variables.push(name.into_inner());
            }
        }
        Ok(())
    }

    /// Whether the command `name` is another's `otherwise`.
    pub(crate) fn is_stand_in(&self, name: &str) -> bool {
        let mut stand_ins = self
            .commands
            .values()
            .flat_map(|command| &command.otherwise);
        stand_ins.any(|stand_in| stand_in.get_ref() == name)
    }

    fn add_commands(
        &mut self,
        file: &TomlFile,
        tables: IndexMap<Spanned<String>, Command>,
        roots: &[&str],
    ) -> Result<()> {
        let has_like = tables.values().any(|command| command.like.is_some());
        let mut loader = CommandLoader {
            file,
            written: if has_like {
                file.parse()?
            } else {
                WrittenTables::default()
            },
            scope: program_scope(&self.env, roots),
            weight: self.commands.values().map(Command::weight).sum(),
            commands: &mut self.commands,
            own_names: BTreeSet::new(),
        };
        for (key, command) in tables {
            loader.add_table(&key, command)?;
        }

        if self.commands.is_empty() {
            let error = file.error(0..0, "the program has no commands");
            return Err(error.help("add a [commands.NAME] table with an `executable`"));
        }
        Ok(())
    }

    fn set_default_command(&mut self, file: &TomlFile, declared: Spanned<String>) -> Result<()> {
        let name = declared.get_ref();
        if !self.commands.contains_key(name) {
            let hint = text::suggest(name, self.commands.keys().map(String::as_str));
            let error = file.error(declared.span(), format!("there is no command `{name}`"));
            return Err(error.help(hint));
        }
        self.default_command = Some(declared.into_inner());
        Ok(())
    }

    /// The folders that the program's templates may name.
    fn available_roots(&self, declared_build: Option<&Recipe>) -> &'static [&'static str] {
        if self.library.is_some() {
            &ROOTS
        } else if declared_build.is_some() || self.build.is_some() {
            &[PROGRAM_DIR, BUILD_DIR]
        } else {
            &[PROGRAM_DIR]
        }
    }

    /// The name of the command that `key` means. Dashes and underscores may stand for each other.
    pub(crate) fn command_named(&self, key: &str) -> Option<&str> {
        if let Some((name, _)) = self.commands.get_key_value(key) {
            return Some(name);
        }
        let dashed_key = key.replace('_', "-");
        let mut names = self.commands.keys().map(String::as_str);
        names.find(|name| name.replace('_', "-") == dashed_key)
    }
}

fn program_scope<'a>(env: &'a Variables, roots: &[&'a str]) -> TemplateScope<'a> {
    TemplateScope::default()
        .with_variables(env)
        .with_built_ins(roots)
}

fn no_parent_error(file: &TomlFile, parent: &Spanned<String>) -> Error {
    let message = format!("there is no program `{}` to extend", parent.get_ref());
    file.error(parent.span(), message)
}

fn check_library(
    file: &TomlFile,
    declared: &Spanned<String>,
    libraries: &BTreeSet<String>,
) -> Result<()> {
    let name = declared.get_ref();
    if libraries.contains(name) {
        return Ok(());
    }
    let hint = text::suggest(name, libraries.iter().map(String::as_str));
    let error = file.error(declared.span(), format!("there is no library `{name}`"));
    Err(error.help(hint))
}

fn check_word_size(file: &TomlFile, declared: &Spanned<u8>) -> Result<()> {
    if WORD_SIZES.contains(declared.get_ref()) {
        return Ok(());
    }
    Err(file.error(declared.span(), "the word size is 32 or 64"))
}

/// The keys of each of a file's `[commands.NAME]` tables.
#[derive(Default, Deserialize)]
struct WrittenTables {
    commands: IndexMap<String, WrittenKeys>,
}

/// Adds one file's `[commands.NAME]` tables to the commands that a program has inherited.
struct CommandLoader<'a> {
    file: &'a TomlFile,
    /// Empty unless a command is `like` another.
    written: WrittenTables,
    scope: TemplateScope<'a>,
    commands: &'a mut BTreeMap<String, Command>,
    /// The commands that this file has declared so far. It may override an inherited command, but
    /// may not declare one twice.
    own_names: BTreeSet<String>,
    /// About the memory that all the commands so far take, in bytes.
    weight: usize,
}

impl CommandLoader<'_> {
    fn add_table(&mut self, key: &Spanned<String>, mut command: Command) -> Result<()> {
        let file = self.file;
        if let Some(like) = command.like.take() {
            let written = &self.written.commands[key.get_ref()];
            let base = self.command_above(&like)?;
            command.inherit_script(base, written);
            command.expand_script(file)?;
            command.inherit(base, written);
        } else {
            command.expand_script(file)?;
        }
        if let Some(stand_in) = &command.otherwise {
            self.command_above(stand_in)?;
        }
        if command.has_executable() == command.takes_command_line {
            let message = if command.takes_command_line {
                "a command has an `executable` or `takes_command_line`, not both"
            } else {
                "this command has no `executable`"
            };
            return Err(file.error(key.span(), message));
        }
        command.check(file, &self.scope)?;

        let bytes_left = limits::COMBINATIONS_BYTES.saturating_sub(self.weight);
        for (name, command) in for_each::expand(command, key, bytes_left, file)? {
            self.insert(key, name, command)?;
        }
        self.check_count(key)
    }

    fn command_above(&self, like: &Spanned<String>) -> Result<&Command> {
        let name = like.get_ref();
        self.commands.get(name).ok_or_else(|| {
            let hint = text::suggest(name, self.commands.keys().map(String::as_str));
            let message = format!("there is no command `{name}` above this one");
            self.file.error(like.span(), message).help(hint)
        })
    }

    fn insert(&mut self, key: &Spanned<String>, name: String, command: Command) -> Result<()> {
        if !self.own_names.insert(name.clone()) {
            let message = format!("two commands are named `{name}`");
            let help = "with `for_each`, put each variable in the name: [commands.\"run-${NET}\"]";
            return Err(self.file.error(key.span(), message).help(help));
        }
        self.weight += command.weight();
        self.commands.insert(name, command);
        Ok(())
    }

    fn check_count(&self, key: &Spanned<String>) -> Result<()> {
        let limit = limits::COMBINATIONS;
        if self.commands.len() <= limit {
            return Ok(());
        }
        let message = format!("with this, the program has more than {limit} commands");
        let error = self.file.error(key.span(), message);
        Err(error.help("split the program"))
    }
}
