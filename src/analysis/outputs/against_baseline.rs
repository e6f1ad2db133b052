//! Compares the outputs that one run has kept with those of another.

use super::check::{TypedFile, check};
use crate::record::{OutputCheck, OutputRule, Reference, Run, RunFolder, repetition_folder};
use crate::support::error::{Error, Result};
use indexmap::IndexMap;
use serde::Serialize;
use std::path::PathBuf;

/// The outputs of a run's repetitions that passed.
#[derive(Debug, Clone, Default)]
pub(crate) struct KeptOutputs {
    rules: Vec<OutputRule>,
    /// Those against `expected` files, which the run has made itself.
    own_checks: Vec<OutputCheck>,
    files: IndexMap<String, Contents>,
}

/// What one file held in the repetitions.
#[derive(Debug, Clone, Default)]
struct Contents {
    /// By its hash: where each content is first found.
    paths: IndexMap<String, PathBuf>,
    is_in_every_repetition: bool,
}

/// How a candidate's outputs stand to a baseline's.
#[derive(Debug, Default, Serialize)]
pub(crate) struct OutputChanges {
    #[serde(rename = "output_checks", skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<OutputCheck>,
    /// The outputs that nothing checks, and that differ between the runs but not within either.
    #[serde(rename = "differing_outputs", skip_serializing_if = "Vec::is_empty")]
    pub differing: Vec<String>,
    /// Why each of the outputs that were to be checked is not.
    #[serde(rename = "unchecked_outputs", skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<String>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl OutputChanges {
    pub(crate) fn wrong(&self) -> impl Iterator<Item = &OutputCheck> {
        self.checks.iter().filter(|check| !check.matches)
    }

    pub(crate) fn is_wrong(&self) -> bool {
        self.wrong().next().is_some()
    }

    /// The check with the largest error.
    pub(crate) fn worst(&self) -> Option<&OutputCheck> {
        self.checks.iter().reduce(worse)
    }
}

impl KeptOutputs {
    pub(crate) fn of(run: &Run, folder: &RunFolder) -> Self {
        let mut files: IndexMap<String, Contents> = IndexMap::new();
        for (number, repetition) in run.passed_repetitions() {
            for (name, hash) in &repetition.output_hashes {
                let paths = &mut files.entry(name.clone()).or_default().paths;
                if !paths.contains_key(hash)
                    && let Ok(path) = folder.file(&format!("{}/{name}", repetition_folder(number)))
                {
                    paths.insert(hash.clone(), path);
                }
            }
        }
        for (name, contents) in &mut files {
            let mut repetitions = run.passed_repetitions();
            contents.is_in_every_repetition =
                repetitions.all(|(_, repetition)| repetition.output_hashes.contains_key(name));
        }
        Self {
            rules: run.output_rules.clone(),
            own_checks: run.output_checks.clone(),
            files,
        }
    }

    /// Only those that are checked against a baseline's. `None` if there are none.
    pub(crate) fn only_ruled(mut self) -> Option<Self> {
        self.own_checks.clear();
        self.files
            .retain(|name, _| self.rules.iter().any(|rule| rule.file == *name));
        (!self.files.is_empty()).then_some(self)
    }

    pub(crate) fn has_files_of(&self, other: &Self) -> bool {
        self.files.len() == other.files.len()
            && self.files.keys().all(|name| other.files.contains_key(name))
    }

    /// Whether the two have the same bytes, which takes no reading.
    pub(crate) fn equal(&self, other: &Self) -> bool {
        let is_equal = |(name, own): (&String, &Contents)| {
            other
                .files
                .get(name)
                .is_some_and(|theirs| own.paths.keys().eq(theirs.paths.keys()))
        };
        self.files.len() == other.files.len() && self.files.iter().all(is_equal)
    }

    pub(crate) fn against(&self, baseline: &Self) -> OutputChanges {
        let mut changes = OutputChanges {
            checks: self.own_checks.clone(),
            ..OutputChanges::default()
        };
        // A run that did not pass has no outputs, and is a failure already.
        if self.files.is_empty() && !self.rules.is_empty() {
            return changes;
        }
        // A rule that only one side has still counts, or a commit could pass by dropping it.
        let all_rules = baseline.rules.iter().chain(&self.rules);
        let rules: IndexMap<&str, &OutputRule> =
            all_rules.map(|rule| (&*rule.file, rule)).collect();
        for (name, rule) in &rules {
            if self.own_checks.iter().any(|check| check.file == *name) {
                continue;
            }
            if !baseline.files.contains_key(*name) {
                changes.warnings.push(format!(
                    "{name} is not checked: the baseline has no such output"
                ));
                continue;
            }
            match self.check_against(baseline, rule, &mut changes.warnings) {
                Ok(check) => changes.checks.push(check),
                Err(error) => changes
                    .unchecked
                    .push(format!("{name} is not checked: {error}")),
            }
        }

        for (name, own) in &self.files {
            let is_checked = changes.checks.iter().any(|check| check.file == *name);
            let theirs = baseline.files.get(name).and_then(Contents::steady_hash);
            if !is_checked && own.steady_hash().zip(theirs).is_some_and(|(a, b)| a != b) {
                changes.differing.push(name.clone());
            }
        }
        changes
    }

    /// Each of this run's contents is checked against the baseline's first.
    fn check_against(
        &self,
        baseline: &Self,
        rule: &OutputRule,
        warnings: &mut Vec<String>,
    ) -> Result<OutputCheck> {
        let theirs = baseline
            .rules
            .iter()
            .find(|theirs| theirs.file == rule.file);
        let theirs = theirs.unwrap_or(rule);
        // The looser one holds, so that F16 against F32 is judged as F32 against F16 is.
        let tolerance = rule.tolerance.max(theirs.tolerance);
        let [rule, theirs] = [rule, theirs].map(|rule| OutputRule {
            tolerance,
            ..rule.clone()
        });

        let mut baselines = baseline.paths_of(&rule.file);
        let wanted = TypedFile {
            path: baselines
                .next()
                .ok_or_else(|| Error::usage("it lies outside the baseline's folder"))?,
            value_type: theirs.value_type,
        };
        if let Some(own_error) = worst_of(baselines, &theirs, wanted)?.filter(|own| !own.matches) {
            warnings.push(format!(
                "the baseline's own repetitions disagree, so its output varies or the tolerance is too tight: {}",
                own_error.describe()
            ));
        }
        let worst = worst_of(self.paths_of(&rule.file), &rule, wanted)?;
        worst.ok_or_else(|| Error::usage("only the baseline has such an output"))
    }

    fn paths_of(&self, file: &str) -> impl Iterator<Item = &PathBuf> {
        self.files
            .get(file)
            .into_iter()
            .flat_map(|contents| contents.paths.values())
    }
}

impl Contents {
    /// `None` unless all repetitions had one content.
    fn steady_hash(&self) -> Option<&String> {
        let is_steady = self.is_in_every_repetition && self.paths.len() == 1;
        self.paths.keys().next().filter(|_| is_steady)
    }
}

fn worst_of<'a>(
    paths: impl Iterator<Item = &'a PathBuf>,
    rule: &OutputRule,
    wanted: TypedFile<'_>,
) -> Result<Option<OutputCheck>> {
    let checks = paths.map(|path| check(rule, path, wanted, Reference::Baseline));
    let checks = checks.collect::<Result<Vec<_>>>()?;
    Ok(checks.iter().reduce(worse).cloned())
}

fn worse<'a>(first: &'a OutputCheck, second: &'a OutputCheck) -> &'a OutputCheck {
    if second.is_worse_than(first) {
        second
    } else {
        first
    }
}
