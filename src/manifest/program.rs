//! `programs/NAME/program.toml`.

use super::values::{self, Name, Word};
use super::{
    BUILD_DIR, LIBRARY_BUILD_DIR, PROGRAM_DIR, Pattern, Recipe, SOURCE_DIR, Span, TomlFile, Variables, template,
};
use crate::error::Result;
use crate::parse::Format;
use crate::record::Better;
use crate::text;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use toml::Spanned;

const MOST_COMMANDS: usize = 10_000;

#[derive(Debug, Clone, Default)]
pub struct Program {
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
pub struct ProgramFile {
    description: Option<String>,
    #[schemars(with = "Option<String>")]
    extends: Option<Spanned<String>>,
    #[schemars(with = "Option<String>")]
    library: Option<Spanned<String>>,
    #[schemars(with = "Option<u8>")]
    word_size: Option<Spanned<u8>>,
    #[schemars(with = "Option<String>")]
    default_command: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "values::variables")]
    #[schemars(with = "indexmap::IndexMap<values::Name, values::Word>")]
    env: Variables,
    build: Option<Recipe>,
    #[serde(default)]
    #[schemars(with = "IndexMap<String, Command>")]
    commands: IndexMap<Spanned<String>, Command>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Command {
    #[serde(default)]
    pub description: String,
    /// An earlier command that gives the keys which this one leaves out.
    #[schemars(with = "Option<String>")]
    like: Option<Spanned<String>>,
    #[serde(default)]
    for_each: IndexMap<Name, Vec<Word>>,
    /// The `for_each` values that made this command.
    #[serde(skip)]
    pub fixed: Variables,
    #[serde(default = "no_executable")]
    #[schemars(with = "String", default = "String::new")]
    pub executable: Spanned<String>,
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub args: Vec<Spanned<String>>,
    #[serde(default, deserialize_with = "values::variables")]
    #[schemars(with = "indexmap::IndexMap<values::Name, values::Word>")]
    pub env: Variables,
    pub parser: Option<Format>,
    /// A file in the working folder that the parser reads in place of stdout.
    #[schemars(with = "Option<String>")]
    pub parse_file: Option<Spanned<String>>,
    /// A regex: only the tests that match it count. For a program that has no filter of its own.
    #[schemars(with = "Option<String>")]
    pub only: Option<Spanned<String>>,
    /// Shows the names of the tests in place of the output. For a program that cannot list them itself.
    #[serde(default)]
    pub lists: bool,
    /// The variable that selects tests, for the command that reproduces a failure.
    #[schemars(with = "Option<String>")]
    pub filter_variable: Option<Spanned<String>>,
    /// Whether the work runs on the GPU, whose clock then matters.
    #[serde(default)]
    pub opencl: bool,
    #[schemars(with = "Option<Expect>")]
    expect: Option<Spanned<Expect>>,
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub inputs: Vec<Spanned<String>>,
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub outputs: Vec<Spanned<String>>,
    pub timeout: Option<Span>,
    pub idle_timeout: Option<Span>,
    #[serde(default)]
    pub terminal: bool,
    #[serde(default)]
    #[schemars(with = "Vec<MetricRule>")]
    pub metrics: Vec<Spanned<MetricRule>>,
}

/// What a command must produce to pass, beyond exiting with 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Expect {
    Metrics,
    Tests,
    ExitCode,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MetricRule {
    pub name: String,
    /// Each match of its group `value` is one sample.
    pub regex: Option<Pattern>,
    /// A path into the program's JSON, such as `timings.total`.
    pub json: Option<String>,
    #[serde(default)]
    pub unit: String,
    #[serde(default)]
    pub better: Better,
}

fn no_executable() -> Spanned<String> {
    Spanned::new(0..0, String::new())
}

impl Command {
    fn inherit(self, base: &Self) -> Self {
        fn or<T: Clone>(own: Vec<T>, base: &[T]) -> Vec<T> {
            if own.is_empty() { base.to_vec() } else { own }
        }
        let has_executable = !self.executable.get_ref().is_empty();
        Self {
            executable: if has_executable { self.executable } else { base.executable.clone() },
            args: or(self.args, &base.args),
            env: base.env.clone().into_iter().chain(base.fixed.clone()).chain(self.env).collect(),
            parser: self.parser.or(base.parser),
            parse_file: self.parse_file.or_else(|| base.parse_file.clone()),
            only: self.only.or_else(|| base.only.clone()),
            filter_variable: self.filter_variable.or_else(|| base.filter_variable.clone()),
            opencl: self.opencl || base.opencl,
            expect: self.expect.or_else(|| base.expect.clone()),
            inputs: or(self.inputs, &base.inputs),
            outputs: or(self.outputs, &base.outputs),
            timeout: self.timeout.or(base.timeout),
            idle_timeout: self.idle_timeout.or(base.idle_timeout),
            terminal: self.terminal || base.terminal,
            metrics: or(self.metrics, &base.metrics),
            ..self
        }
    }

    pub fn expect(&self) -> Expect {
        match (&self.expect, self.parser) {
            (Some(expect), _) => *expect.get_ref(),
            _ if !self.metrics.is_empty() => Expect::Metrics,
            (None, Some(format)) if format.measures() => Expect::Metrics,
            (None, Some(_)) => Expect::Tests,
            (None, None) => Expect::ExitCode,
        }
    }

    pub fn templates(&self) -> impl Iterator<Item = &Spanned<String>> {
        [&self.executable]
            .into_iter()
            .chain(&self.args)
            .chain(&self.inputs)
            .chain(&self.outputs)
            .chain(&self.parse_file)
            .chain(&self.only)
    }

    pub fn uses(&self, variable: &str) -> bool {
        self.templates().any(|text| template::names(text.get_ref()).any(|name| name == variable))
    }

    fn check(&self, file: &TomlFile, inherited: &[&str]) -> Result<()> {
        let own = self.env.keys().chain(self.for_each.keys().map(|name| &name.0)).map(String::as_str);
        let known: Vec<&str> = inherited.iter().copied().chain(own).collect();
        for text in self.templates() {
            check_template(file, text, &known)?;
        }
        if let Some(name) = self.filter_variable.as_ref().filter(|name| !known.contains(&name.get_ref().as_str())) {
            return Err(file.error(name.span(), format!("unknown variable `{}`", name.get_ref())));
        }
        if let Some(key) = self.parse_file.as_ref().or(self.only.as_ref()).filter(|_| self.parser.is_none()) {
            return Err(file.error(key.span(), "this needs a `parser`"));
        }
        if let Some(output) = self.outputs.iter().chain(&self.parse_file).find(|output| !stays_inside(output.get_ref()))
        {
            return Err(file.error(output.span(), "an output must be a file inside the working folder"));
        }
        let mut names = BTreeSet::new();
        for rule in &self.metrics {
            let MetricRule { name, regex, json, .. } = rule.get_ref();
            if regex.is_some() == json.is_some() {
                return Err(file.error(rule.span(), format!("`{name}` needs either a `regex` or a `json` path")));
            }
            if json.is_some() && self.parser != Some(Format::Json) {
                return Err(file.error(rule.span(), "a `json` path needs parser = \"json\""));
            }
            if regex.as_ref().is_some_and(|regex| !regex.capture_names().any(|group| group == Some("value"))) {
                let error = file.error(rule.span(), format!("the regex of `{name}` has no group named `value`"));
                return Err(error.help("mark the number like this: 'took (?<value>[0-9.]+) ms'"));
            }
            if !names.insert(name) {
                return Err(file.error(rule.span(), format!("two metrics are named `{name}`")));
            }
        }
        match self
            .expect
            .as_ref()
            .filter(|expect| self.parser.is_none_or(|format| !format.has_tests() && *expect.get_ref() == Expect::Tests))
        {
            Some(expect) if *expect.get_ref() == Expect::Tests => {
                Err(file.error(expect.span(), "tests need a `parser` that knows of tests"))
            }
            Some(expect) if *expect.get_ref() == Expect::Metrics && self.metrics.is_empty() => {
                Err(file.error(expect.span(), "metrics need a `parser` or a `[[commands.NAME.metrics]]` table"))
            }
            _ => Ok(()),
        }
    }

    /// One command for each combination of the `for_each` values.
    fn multiply(self, file: &TomlFile, key: &Spanned<String>) -> Result<Vec<(String, Self)>> {
        check_template(file, key, &self.for_each.keys().map(|name| name.0.as_str()).collect::<Vec<_>>())?;
        let mut combinations = vec![Variables::new()];
        for (name, words) in &self.for_each {
            if !(1..=MOST_COMMANDS).contains(&(combinations.len() * words.len())) {
                return Err(file.error(key.span(), format!("`for_each` must give 1 to {MOST_COMMANDS} commands")));
            }
            let with = |fixed: &Variables, word: &Word| {
                fixed.clone().into_iter().chain([(name.0.clone(), word.0.clone())]).collect()
            };
            combinations = combinations.iter().flat_map(|fixed| words.iter().map(|word| with(fixed, word))).collect();
        }
        let one = |fixed: Variables| {
            let fill = |text: &str| {
                fixed.iter().fold(text.to_owned(), |text, (name, value)| text.replace(&format!("${{{name}}}"), value))
            };
            let (name, description) = (fill(key.get_ref()), fill(&self.description));
            if !text::is_plain_name(&name) {
                return Err(file
                    .error(key.span(), format!("`{name}` cannot name a command"))
                    .help(text::PLAIN_NAME_RULE));
            }
            Ok((name, Self { description, fixed, ..self.clone() }))
        };
        combinations.into_iter().map(one).collect()
    }
}

impl Program {
    pub fn parse(
        name: &str,
        folder: &Path,
        file: &TomlFile,
        load_parent: &dyn Fn(&str) -> Result<Option<Self>>,
        libraries: &BTreeSet<String>,
    ) -> Result<Self> {
        let declared: ProgramFile = file.parse()?;
        let mut program = match &declared.extends {
            Some(parent) => load_parent(parent.get_ref())?.ok_or_else(|| {
                file.error(parent.span(), format!("there is no program `{}` to extend", parent.get_ref()))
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
                    .error(library.span(), format!("there is no library `{}`", library.get_ref()))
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

        let mut known: Vec<&str> = program.env.keys().map(String::as_str).chain([PROGRAM_DIR]).collect();
        if program.library.is_some() {
            known.extend([BUILD_DIR, SOURCE_DIR, LIBRARY_BUILD_DIR]);
        } else if declared.build.is_some() || program.build.is_some() {
            known.push(BUILD_DIR);
        }
        if let Some(recipe) = declared.build {
            recipe.check(file, &known)?;
            program.build = Some(recipe);
        }
        let mut own_names = BTreeSet::new();
        for (key, mut command) in declared.commands {
            if let Some(like) = command.like.take() {
                let Some(base) = program.commands.get(like.get_ref()) else {
                    let hint = text::suggest(like.get_ref(), program.commands.keys().map(String::as_str));
                    return Err(file
                        .error(like.span(), format!("there is no command `{}` above this one", like.get_ref()))
                        .help(hint));
                };
                command = command.inherit(base);
            }
            if command.executable.get_ref().is_empty() {
                return Err(file.error(key.span(), "this command has no `executable`"));
            }
            command.check(file, &known)?;
            for (name, command) in command.multiply(file, &key)? {
                if !own_names.insert(name.clone()) {
                    let error = file.error(key.span(), format!("two commands are named `{name}`"));
                    return Err(error.help("with `for_each`, put each variable in the name: [commands.\"run-${NET}\"]"));
                }
                program.commands.insert(name, command);
            }
        }
        if program.commands.is_empty() {
            return Err(file
                .error(0..0, "the program has no commands")
                .help("add a [commands.NAME] table with an `executable`"));
        }
        if let Some(default) = declared.default_command {
            if !program.commands.contains_key(default.get_ref()) {
                let hint = text::suggest(default.get_ref(), program.commands.keys().map(String::as_str));
                return Err(file
                    .error(default.span(), format!("there is no command `{}`", default.get_ref()))
                    .help(hint));
            }
            program.default_command = Some(default.into_inner());
        }
        Ok(program)
    }

    /// Dashes and underscores are the same in `key`.
    pub fn command_named(&self, key: &str) -> Option<&str> {
        let loose = || self.commands.keys().find(|name| name.replace('_', "-") == key.replace('_', "-"));
        self.commands.get_key_value(key).map(|(name, _)| name).or_else(loose).map(String::as_str)
    }
}

pub(super) fn check_template(file: &TomlFile, text: &Spanned<String>, known: &[&str]) -> Result<()> {
    template::pieces(text.get_ref()).map_err(|cause| file.error(text.span(), cause))?;
    if text.get_ref().contains('\0') {
        return Err(file.error(text.span(), "a value cannot hold a NUL"));
    }
    let Some(unknown) = template::names(text.get_ref()).find(|name| !known.contains(name)) else { return Ok(()) };
    let help = match text::nearest(unknown, known.iter().copied()) {
        Some(near) => format!("did you mean `${{{near}}}`?"),
        None if super::ROOTS.contains(&unknown) => "it exists in a program that has a `library`".into(),
        None => format!("declare it under [env], or write `$${{{unknown}}}` to leave it to a shell"),
    };
    Err(file.error(text.span(), format!("unknown variable `{unknown}`")).help(help))
}

/// Whether `path` leads to something below the folder that it is relative to.
pub fn stays_inside(path: &str) -> bool {
    let mut parts = Path::new(path).components().filter(|part| *part != Component::CurDir).peekable();
    parts.peek().is_some() && parts.all(|part| matches!(part, Component::Normal(_)))
}
