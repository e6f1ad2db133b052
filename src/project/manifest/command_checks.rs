//! Checks that a command's keys make sense together.

use super::scope::TemplateScope;
use super::{BACKEND_ARGUMENT, Command, Expect};
use crate::parse::{Format, MetricRule};
use crate::support::error::Result;
use crate::support::files::stays_inside;
use crate::support::values::TomlFile;
use std::collections::BTreeSet;
use toml::Spanned;

impl Command {
    /// `program_scope` has the variables that all of the program's commands may use.
    pub(super) fn check(&self, file: &TomlFile, program_scope: &TemplateScope<'_>) -> Result<()> {
        let scope = program_scope
            .clone()
            .with_variables(&self.env)
            .with_choices(&self.for_each);
        scope.check(file, self.templates())?;

        self.check_filter_variable(file, &scope)?;
        self.check_keys_that_need_a_parser(file)?;
        self.check_backends(file)?;
        self.check_outputs(file)?;
        self.check_metrics(file)?;
        self.check_expect(file)
    }

    fn check_filter_variable(&self, file: &TomlFile, scope: &TemplateScope<'_>) -> Result<()> {
        if let Some(name) = &self.filter_variable
            && !scope.contains(name.get_ref())
        {
            let message = format!("unknown variable `{}`", name.get_ref());
            return Err(file.error(name.span(), message));
        }
        Ok(())
    }

    fn check_keys_that_need_a_parser(&self, file: &TomlFile) -> Result<()> {
        if self.parser.is_none()
            && let Some(key) = self.parsed_files().chain(&self.only).next()
        {
            return Err(file.error(key.span(), "this needs a `parser`"));
        }
        Ok(())
    }

    fn parsed_files(&self) -> impl Iterator<Item = &Spanned<String>> {
        self.parse_file.iter().chain(&self.kernel_file)
    }

    fn check_backends(&self, file: &TomlFile) -> Result<()> {
        let has_place = self
            .args
            .iter()
            .any(|arg| arg.get_ref() == BACKEND_ARGUMENT);
        match self.backends.values().flatten().next() {
            Some(word) if !has_place => {
                let message =
                    format!("`backends` needs an argument that is just `{BACKEND_ARGUMENT}`");
                Err(file.error(word.span(), message))
            }
            _ => Ok(()),
        }
    }

    fn check_outputs(&self, file: &TomlFile) -> Result<()> {
        for output in &self.outputs {
            output.check_fixed_keys(file)?;
        }
        for output in self.parsed_files() {
            if !stays_inside(output.get_ref()) {
                let message = "an output must be a file inside the working folder";
                return Err(file.error(output.span(), message));
            }
        }
        Ok(())
    }

    fn check_metrics(&self, file: &TomlFile) -> Result<()> {
        let mut names = BTreeSet::new();
        for rule in &self.metrics {
            self.check_metric(file, rule)?;

            let name = &rule.get_ref().name;
            if !names.insert(name) {
                return Err(file.error(rule.span(), format!("two metrics are named `{name}`")));
            }
        }
        Ok(())
    }

    fn check_metric(&self, file: &TomlFile, declared: &Spanned<MetricRule>) -> Result<()> {
        let rule = declared.get_ref();
        let name = &rule.name;

        if rule.regex.is_some() == rule.json.is_some() {
            let message = format!("`{name}` needs either a `regex` or a `json` path");
            return Err(file.error(declared.span(), message));
        }
        if rule.json.is_some() && self.parser != Some(Format::Json) {
            let message = "a `json` path needs parser = \"json\"";
            return Err(file.error(declared.span(), message));
        }
        if rule.regex.is_some() && rule.reads_rows() {
            let message =
                "`rows`, `where`, `test`, `kernel` and `unit_field` go with a `json` path";
            let help = "a regex has groups for that, such as (?<test>\\w+)";
            return Err(file.error(declared.span(), message).help(help));
        }
        if let Some(regex) = &rule.regex
            && !regex.has_value()
        {
            let message = format!("the regex of `{name}` has no group named `value`");
            let help = "write the number as in 'took ${NUMBER} ms'; \
                        of several, mark one as (?<value>${NUMBER})";
            return Err(file.error(declared.span(), message).help(help));
        }
        Ok(())
    }

    /// A command must have a way to produce what it expects.
    fn check_expect(&self, file: &TomlFile) -> Result<()> {
        let Some(expect) = &self.expect else {
            return Ok(());
        };
        let can_read_tests = self.parser.is_some_and(Format::has_tests);
        let can_read_metrics = self.parser.is_some() || !self.metrics.is_empty();

        let message = match expect.get_ref() {
            Expect::Tests if !can_read_tests => "tests need a `parser` that knows of tests",
            Expect::Metrics if !can_read_metrics => {
                "metrics need a `parser` or a `[[commands.NAME.metrics]]` table"
            }
            _ => return Ok(()),
        };
        Err(file.error(expect.span(), message))
    }
}
