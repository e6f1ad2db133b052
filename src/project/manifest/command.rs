//! A program's `[commands.NAME]` table.

use super::combinations::{self, Axis};
use super::names::{self, Name};
use super::template::{self, Known};
use crate::parse::{Format, MetricRule};
use crate::support::error::Result;
use crate::support::files::stays_inside;
use crate::support::limits;
use crate::support::text::{self, pattern};
use crate::support::values::{Span, TomlFile, Variables, Word};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use toml::Spanned;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Command {
    #[serde(default)]
    pub description: String,
    /// An earlier command that gives the keys which this one leaves out.
    #[schemars(with = "Option<String>")]
    pub(super) like: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "names::by_name")]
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
    #[serde(default, deserialize_with = "names::variables")]
    #[schemars(with = "indexmap::IndexMap<names::Name, crate::support::values::Word>")]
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
pub(crate) enum Expect {
    Metrics,
    Tests,
    #[default]
    ExitCode,
}

fn no_executable() -> Spanned<String> {
    Spanned::new(0..0, String::new())
}

impl Command {
    /// Spells `script` out.
    pub(super) fn with_script(mut self, file: &TomlFile) -> Result<Self> {
        let Some(script) = self.script.take() else {
            return Ok(self);
        };
        if !self.executable.get_ref().is_empty() {
            return Err(file.error(
                script.span(),
                "a command has a `script` or an `executable`, not both",
            ));
        }
        let word = |text: &str| Spanned::new(script.span(), text.to_owned());
        let folder = if script.get_ref().starts_with(['/', '$']) {
            ""
        } else {
            "${PROGRAM_DIR}/"
        };
        let args = [
            "cl",
            &format!("{folder}{}", script.get_ref()),
            "--record=workbench.jsonl",
        ]
        .map(word)
        .into_iter()
        .chain(self.args)
        .collect();
        let (parser, parse_file) = (Some(Format::Workbench), Some(word("workbench.jsonl")));
        Ok(Self {
            executable: word("armbench"),
            args,
            parser,
            parse_file,
            opencl: true,
            ..self
        })
    }

    pub(super) fn inherit(self, base: &Self) -> Self {
        fn or<T: Clone>(own: Vec<T>, base: &[T]) -> Vec<T> {
            if own.is_empty() { base.to_vec() } else { own }
        }
        let has_executable = !self.executable.get_ref().is_empty();
        Self {
            executable: if has_executable {
                self.executable
            } else {
                base.executable.clone()
            },
            args: or(self.args, &base.args),
            env: base
                .env
                .clone()
                .into_iter()
                .chain(base.fixed.clone())
                .chain(self.env)
                .collect(),
            parser: self.parser.or(base.parser),
            parse_file: self.parse_file.or_else(|| base.parse_file.clone()),
            only: self.only.or_else(|| base.only.clone()),
            filter_variable: self
                .filter_variable
                .or_else(|| base.filter_variable.clone()),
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

    pub(crate) fn expect(&self) -> Expect {
        match (&self.expect, self.parser) {
            (Some(expect), _) => *expect.get_ref(),
            _ if !self.metrics.is_empty() => Expect::Metrics,
            (None, Some(format)) if format.measures() => Expect::Metrics,
            (None, Some(_)) => Expect::Tests,
            (None, None) => Expect::ExitCode,
        }
    }

    pub(crate) fn templates(&self) -> impl Iterator<Item = &Spanned<String>> {
        [&self.executable]
            .into_iter()
            .chain(&self.args)
            .chain(&self.inputs)
            .chain(&self.outputs)
            .chain(&self.parse_file)
            .chain(&self.only)
    }

    pub(crate) fn uses(&self, variable: &str) -> bool {
        self.templates()
            .any(|text| template::names(text.get_ref()).any(|name| name == variable))
    }

    /// About the memory that a copy takes.
    pub(super) fn weight(&self) -> usize {
        let variables = self
            .env
            .iter()
            .chain(&self.fixed)
            .flat_map(|(name, value)| [name, value]);
        let rules = self
            .metrics
            .iter()
            .map(Spanned::get_ref)
            .flat_map(|rule| [&rule.name, &rule.unit].into_iter().chain(&rule.json));
        let texts = self
            .templates()
            .chain(&self.filter_variable)
            .map(Spanned::get_ref)
            .chain([&self.description]);
        limits::weight(texts.chain(variables).chain(rules)) + 1024 * self.metrics.len()
    }

    pub(super) fn check(&self, file: &TomlFile, inherited: &Known<'_>) -> Result<()> {
        let mut known = inherited.clone();
        known.extend(
            template::known(&[], &self.env)
                .into_iter()
                .chain(self.multipliers()),
        );
        template::check(file, self.templates(), &known)?;
        if let Some(name) = self
            .filter_variable
            .as_ref()
            .filter(|name| !known.contains_key(name.get_ref().as_str()))
        {
            return Err(file.error(
                name.span(),
                format!("unknown variable `{}`", name.get_ref()),
            ));
        }
        if let Some(key) = self
            .parse_file
            .as_ref()
            .or(self.only.as_ref())
            .filter(|_| self.parser.is_none())
        {
            return Err(file.error(key.span(), "this needs a `parser`"));
        }
        if let Some(output) = self
            .outputs
            .iter()
            .chain(&self.parse_file)
            .find(|output| !stays_inside(output.get_ref()))
        {
            return Err(file.error(
                output.span(),
                "an output must be a file inside the working folder",
            ));
        }
        let mut names = BTreeSet::new();
        for rule in &self.metrics {
            let MetricRule {
                name, regex, json, ..
            } = rule.get_ref();
            if regex.is_some() == json.is_some() {
                return Err(file.error(
                    rule.span(),
                    format!("`{name}` needs either a `regex` or a `json` path"),
                ));
            }
            if json.is_some() && self.parser != Some(Format::Json) {
                return Err(file.error(rule.span(), "a `json` path needs parser = \"json\""));
            }
            if regex
                .as_ref()
                .is_some_and(|regex| !regex.capture_names().any(|group| group == Some("value")))
            {
                let error = file.error(
                    rule.span(),
                    format!("the regex of `{name}` has no group named `value`"),
                );
                return Err(error.help("mark the number like this: 'took (?<value>[0-9.]+) ms'"));
            }
            if !names.insert(name) {
                return Err(file.error(rule.span(), format!("two metrics are named `{name}`")));
            }
        }
        match self.expect.as_ref().filter(|expect| {
            self.parser
                .is_none_or(|format| !format.has_tests() && *expect.get_ref() == Expect::Tests)
        }) {
            Some(expect) if *expect.get_ref() == Expect::Tests => {
                Err(file.error(expect.span(), "tests need a `parser` that knows of tests"))
            }
            Some(expect) if *expect.get_ref() == Expect::Metrics && self.metrics.is_empty() => {
                Err(file.error(
                    expect.span(),
                    "metrics need a `parser` or a `[[commands.NAME.metrics]]` table",
                ))
            }
            _ => Ok(()),
        }
    }

    fn multipliers(&self) -> Known<'_> {
        let longest = |words: &[Word]| {
            words
                .iter()
                .map(|word| word.0.len())
                .max()
                .unwrap_or_default()
        };
        self.for_each
            .iter()
            .map(|(name, words)| (name.0.as_str(), longest(words)))
            .collect()
    }

    /// One command for each combination of the `for_each` values. `room` is the weight that they may have.
    pub(super) fn multiply(
        mut self,
        file: &TomlFile,
        key: &Spanned<String>,
        room: usize,
    ) -> Result<Vec<(String, Self)>> {
        let (variable, lengths) = (pattern!(r"\$\{([A-Za-z0-9_]+)\}"), self.multipliers());
        template::check(file, [key], &lengths)?;
        let filled_in = variable
            .captures_iter(&self.description)
            .filter_map(|found| lengths.get(&found[1]).copied());
        let shared = filled_in.fold(self.weight(), usize::saturating_add);
        let for_each = std::mem::take(&mut self.for_each);
        let axes: Vec<Axis<'_>> = for_each
            .iter()
            .map(|(name, words)| (&*name.0, words.iter().map(|word| &*word.0).collect()))
            .collect();
        let (count, weight) = combinations::measure(&axes, shared);
        if !(1..=limits::COMBINATIONS).contains(&count) {
            return Err(file.error(
                key.span(),
                format!(
                    "`for_each` must give 1 to {} commands",
                    limits::COMBINATIONS
                ),
            ));
        }
        if weight > room {
            let cause = format!(
                "with this, the commands take more than {}",
                limits::bytes(limits::COMBINATIONS_BYTES)
            );
            return Err(file
                .error(key.span(), cause)
                .help("put what they share under [env], or split the program"));
        }
        let one = |fixed: Variables| {
            let value = |found: &regex::Captures<'_>| {
                fixed
                    .get(&found[1])
                    .map_or(&found[0], String::as_str)
                    .to_owned()
            };
            let fill = |text: &str| variable.replace_all(text, value).into_owned();
            let (name, description) = (fill(key.get_ref()), fill(&self.description));
            if !text::is_plain_name(&name) {
                return Err(file
                    .error(key.span(), format!("`{name}` cannot name a command"))
                    .help(text::PLAIN_NAME_RULE));
            }
            Ok((
                name,
                Self {
                    description,
                    fixed,
                    ..self.clone()
                },
            ))
        };
        combinations::all(&axes).into_iter().map(one).collect()
    }
}
