//! A program's `[commands.NAME]` table.

use super::template::{self, check_template};
use super::values::{self, Name, Word};
use super::{Pattern, Span, TomlFile, Variables};
use crate::error::Result;
use crate::parse::Format;
use crate::record::Better;
use crate::text;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Component, Path};
use toml::Spanned;

const MOST_COMMANDS: usize = 10_000;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Command {
    #[serde(default)]
    pub description: String,
    /// An earlier command that gives the keys which this one leaves out.
    #[schemars(with = "Option<String>")]
    pub(super) like: Option<Spanned<String>>,
    #[serde(default)]
    for_each: IndexMap<Name, Vec<Word>>,
    /// The `for_each` values that made this command.
    #[serde(skip)]
    pub fixed: Variables,
    #[serde(default = "no_executable")]
    #[schemars(with = "String", default = "String::new")]
    pub executable: Spanned<String>,
    /// A workbench script in the program's folder, in place of an executable. `args` are those of `armbench cl`.
    #[schemars(with = "Option<String>")]
    script: Option<Spanned<String>>,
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
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Expect {
    Metrics,
    Tests,
    #[default]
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
    /// Spells `script` out.
    pub(super) fn with_script(mut self, file: &TomlFile) -> Result<Self> {
        let Some(script) = self.script.take() else { return Ok(self) };
        if !self.executable.get_ref().is_empty() {
            return Err(file.error(script.span(), "a command has a `script` or an `executable`, not both"));
        }
        let word = |text: &str| Spanned::new(script.span(), text.to_owned());
        let folder = if script.get_ref().starts_with(['/', '$']) { "" } else { "${PROGRAM_DIR}/" };
        let args = ["cl", &format!("{folder}{}", script.get_ref()), "--record=workbench.jsonl"]
            .map(word)
            .into_iter()
            .chain(self.args)
            .collect();
        let (parser, parse_file) = (Some(Format::Workbench), Some(word("workbench.jsonl")));
        Ok(Self { executable: word("armbench"), args, parser, parse_file, opencl: true, ..self })
    }

    pub(super) fn inherit(self, base: &Self) -> Self {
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

    pub(super) fn check(&self, file: &TomlFile, inherited: &[&str]) -> Result<()> {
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
    pub(super) fn multiply(self, file: &TomlFile, key: &Spanned<String>) -> Result<Vec<(String, Self)>> {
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

/// Whether `path` leads to something below the folder that it is relative to.
pub fn stays_inside(path: &str) -> bool {
    let mut parts = Path::new(path).components().filter(|part| *part != Component::CurDir).peekable();
    parts.peek().is_some() && parts.all(|part| matches!(part, Component::Normal(_)))
}
