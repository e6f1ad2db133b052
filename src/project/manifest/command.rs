//! A program's `[commands.NAME]` table.

use super::command_line::{self, CommandLine};
use super::names::{self, VariableName};
use super::output::{Output, WrittenOutput};
use super::template;
use crate::parse::{Format, MetricRule};
use crate::record::Thresholds;
use crate::support::error::Result;
use crate::support::limits;
use crate::support::units::Threshold;
use crate::support::values::{Span, TomlFile, Variables, Word};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use toml::Spanned;

/// Where the workbench records a `script`'s run, for the parser to read.
const WORKBENCH_RECORD: &str = "workbench.jsonl";

/// About the memory that a metric's rule takes besides its texts.
const METRIC_RULE_BYTES: usize = 1024;

/// The keys that a command's table has in the file.
pub(super) type WrittenKeys = IndexMap<String, IgnoredAny>;

// One way to start a program: an executable, its arguments, and how to read what it prints.
// The doc comments of this type and its fields are published in the JSON Schema.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "they are independent keys, not states"
)]
pub(crate) struct Command {
    #[serde(default)]
    pub description: String,
    /// An earlier command that gives the keys which this one leaves out.
    #[schemars(with = "Option<String>")]
    pub(super) like: Option<Spanned<String>>,
    #[serde(default, deserialize_with = "names::by_name")]
    pub(super) for_each: IndexMap<VariableName, Vec<Word>>,
    /// The `for_each` values that made this command.
    #[serde(skip)]
    pub fixed: Variables,
    #[serde(default = "no_executable")]
    #[schemars(with = "String", default = "String::new")]
    pub executable: Spanned<String>,
    /// A workbench script in the program's folder, in place of an executable. `args` are those of `armbench cl`.
    #[schemars(with = "Option<String>")]
    script: Option<Spanned<String>>,
    /// Whether the words after `--` are the command line, in place of an executable. It starts in the user's folder.
    #[serde(default)]
    pub takes_command_line: bool,
    /// An earlier command that stands in for this one on a prebuilt or installed instance that lacks the executable.
    #[schemars(with = "Option<String>")]
    pub otherwise: Option<Spanned<String>>,
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub args: Vec<Spanned<String>>,
    #[serde(default, deserialize_with = "names::variables")]
    #[schemars(with = "IndexMap<VariableName, Word>")]
    pub env: Variables,
    /// For each value of `BACKEND`, the words that an argument `${BACKEND}` becomes. `*` is for any other value.
    #[serde(default)]
    #[schemars(with = "IndexMap<String, Vec<String>>")]
    pub backends: IndexMap<String, Vec<Spanned<String>>>,
    /// Further arguments for a second start of each repetition, which times the kernels or operators.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub kernel_args: Vec<Spanned<String>>,
    /// The `parse_file` of that second start.
    #[schemars(with = "Option<String>")]
    pub kernel_file: Option<Spanned<String>>,
    pub parser: Option<Format>,
    /// A file in the working folder that the parser reads in place of stdout. It may be a glob.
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
    pub(super) expect: Option<Spanned<Expect>>,
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub inputs: Vec<Spanned<String>>,
    #[serde(default)]
    #[schemars(with = "Vec<WrittenOutput>")]
    pub outputs: Vec<Output>,
    /// How often `benchmark` starts the command before its first repetition.
    pub warmup: Option<u16>,
    /// A command line that runs before each start, in its working folder, and is not timed.
    #[serde(default, deserialize_with = "command_line::words")]
    #[schemars(with = "CommandLine")]
    pub prepare: Vec<Spanned<String>>,
    /// A command line that runs once, after the last start.
    #[serde(default, deserialize_with = "command_line::words")]
    #[schemars(with = "CommandLine")]
    pub cleanup: Vec<Spanned<String>>,
    pub timeout: Option<Span>,
    pub idle_timeout: Option<Span>,
    #[serde(default)]
    pub terminal: bool,
    #[serde(default)]
    #[schemars(with = "Vec<MetricRule>")]
    pub metrics: Vec<Spanned<MetricRule>>,
    /// By the name of a metric or a kernel. Each of them decides a comparison, beside the primary metrics.
    #[serde(default)]
    thresholds: IndexMap<String, Threshold>,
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

/// The default for `executable`. The key may be left out, since `like` or `script` can give it.
fn no_executable() -> Spanned<String> {
    Spanned::new(0..0, String::new())
}

impl Command {
    /// What the manifest says to expect, or else what its metrics or its parser imply.
    pub(crate) fn expect(&self) -> Expect {
        if let Some(expect) = &self.expect {
            return *expect.get_ref();
        }
        if !self.metrics.is_empty() {
            return Expect::Metrics;
        }
        match self.parser {
            Some(format) if format.measures() => Expect::Metrics,
            Some(_) => Expect::Tests,
            None => Expect::ExitCode,
        }
    }

    /// Those of its metrics' rules, and then those of its `thresholds`.
    pub(crate) fn thresholds(&self) -> Thresholds {
        let rules = self.metrics.iter().map(Spanned::get_ref);
        let of_rules = rules.filter_map(|rule| Some((&rule.name, rule.threshold.as_ref()?)));
        let all = of_rules.chain(&self.thresholds);
        all.map(|(name, Threshold(percent))| (name.clone(), percent.0))
            .collect()
    }

    /// Whether `${variable}` occurs in any of the command's templates.
    pub(crate) fn uses(&self, variable: &str) -> bool {
        self.templates()
            .any(|text| template::uses(text.get_ref(), variable))
    }

    /// All the texts in which variables are replaced.
    pub(crate) fn templates(&self) -> impl Iterator<Item = &Spanned<String>> {
        std::iter::once(&self.executable)
            .chain(&self.args)
            .chain(self.backends.values().flatten())
            .chain(&self.kernel_args)
            .chain(&self.kernel_file)
            .chain(&self.prepare)
            .chain(&self.cleanup)
            .chain(&self.inputs)
            .chain(self.outputs.iter().flat_map(Output::templates))
            .chain(&self.parse_file)
            .chain(&self.only)
    }

    pub(super) fn has_executable(&self) -> bool {
        !self.executable.get_ref().is_empty()
    }

    /// Turns a `script` into the `armbench cl` command line that it stands for.
    pub(super) fn expand_script(&mut self, file: &TomlFile) -> Result<()> {
        let Some(script) = self.script.clone() else {
            return Ok(());
        };
        if self.has_executable() {
            let message = "a command has a `script` or an `executable`, not both";
            return Err(file.error(script.span(), message));
        }

        // An error in any of these words points at the `script` key.
        let word = |text: &str| Spanned::new(script.span(), text.to_owned());
        let mut args = vec![
            word("cl"),
            word(&script_path(script.get_ref())),
            word(&format!("--record={WORKBENCH_RECORD}")),
        ];
        args.append(&mut self.args);

        self.executable = word("armbench");
        self.args = args;
        self.parser = Some(Format::Workbench);
        self.parse_file = Some(word(WORKBENCH_RECORD));
        self.opencl = true;
        Ok(())
    }

    /// For `like`, before [`Self::expand_script`]: new `args` go to the script of `base`.
    pub(super) fn inherit_script(&mut self, base: &Self, written: &WrittenKeys) {
        if !self.has_executable() && written.contains_key("args") {
            inherit_key(&mut self.script, base.script.as_ref());
        }
    }

    /// For `like`: takes from `base` the keys that this command leaves out. The variables of both
    /// are merged. `description`, `for_each`, `otherwise` and `lists` are not inherited.
    pub(super) fn inherit(&mut self, base: &Self, written: &WrittenKeys) {
        if !self.has_executable() {
            self.executable.clone_from(&base.executable);
            self.script.clone_from(&base.script);
        }

        let mut env = base.env.clone();
        env.extend(base.fixed.clone());
        env.extend(self.env.drain(..));
        self.env = env;

        // An empty list and `false` are values too, so the value cannot tell what was left out.
        let is_left_out = |key: &str| !written.contains_key(key);
        if is_left_out("args") && is_left_out("script") {
            self.args.clone_from(&base.args);
        }
        if is_left_out("backends") {
            self.backends.clone_from(&base.backends);
        }
        if is_left_out("kernel_args") {
            self.kernel_args.clone_from(&base.kernel_args);
        }
        if is_left_out("prepare") {
            self.prepare.clone_from(&base.prepare);
        }
        if is_left_out("cleanup") {
            self.cleanup.clone_from(&base.cleanup);
        }
        if is_left_out("inputs") {
            self.inputs.clone_from(&base.inputs);
        }
        if is_left_out("outputs") {
            self.outputs.clone_from(&base.outputs);
        }
        if is_left_out("metrics") {
            self.metrics.clone_from(&base.metrics);
        }
        if is_left_out("thresholds") {
            self.thresholds.clone_from(&base.thresholds);
        }
        self.takes_command_line |=
            base.takes_command_line && is_left_out("takes_command_line") && !self.has_executable();
        self.opencl |= base.opencl && is_left_out("opencl");
        self.terminal |= base.terminal && is_left_out("terminal");

        inherit_key(&mut self.parse_file, base.parse_file.as_ref());
        inherit_key(&mut self.kernel_file, base.kernel_file.as_ref());
        inherit_key(&mut self.only, base.only.as_ref());
        inherit_key(&mut self.filter_variable, base.filter_variable.as_ref());
        inherit_key(&mut self.expect, base.expect.as_ref());
        inherit_key(&mut self.parser, base.parser.as_ref());
        inherit_key(&mut self.warmup, base.warmup.as_ref());
        inherit_key(&mut self.timeout, base.timeout.as_ref());
        inherit_key(&mut self.idle_timeout, base.idle_timeout.as_ref());
    }

    /// About the memory that a copy of the command takes, in bytes.
    pub(super) fn weight(&self) -> usize {
        let texts = self.templates().chain(&self.filter_variable);
        let mut weight = limits::weight(texts.map(Spanned::get_ref));
        weight += limits::weight([&self.description]);
        weight += limits::weight(self.thresholds.keys());

        for (name, value) in self.env.iter().chain(&self.fixed) {
            weight += limits::weight([name, value]);
        }
        for rule in self.metrics.iter().map(Spanned::get_ref) {
            weight += limits::weight([&rule.name, &rule.unit]);
            weight += limits::weight(&rule.json) + METRIC_RULE_BYTES;
        }
        weight
    }
}

/// A script lies in the program's folder, unless its path is absolute or starts with a variable.
fn script_path(script: &str) -> String {
    if script.starts_with(['/', '$']) {
        script.into()
    } else {
        format!("${{PROGRAM_DIR}}/{script}")
    }
}

fn inherit_key<T: Clone>(own: &mut Option<T>, base: Option<&T>) {
    if own.is_none() {
        *own = base.cloned();
    }
}
