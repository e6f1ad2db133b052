//! A sweep's file: the settings that its points share, and the points.

use super::axes::{self, Axes, FindClocks};
use super::keys::{Keys, ListKey, WordKey};
use crate::board::ClockRequest;
use crate::plan::{Benchmark, Cooldown, Profiling, Repetitions, RunSettings};
use crate::project::manifest::combinations;
use crate::record::{COMMAND_AXIS, INSTANCE_AXIS, PROGRAM_AXIS, REVISION_AXIS, Request};
use crate::support::error::{Error, Result};
use crate::support::units::Percent;
use crate::support::values::{TomlFile, Variables};
use crate::support::{limits, text};
use indexmap::IndexMap;
use std::path::Path;
use toml::Spanned;

/// A sweep as the user wrote it. Its errors point at lines of the file.
#[derive(Debug)]
pub(crate) struct SweepFile {
    file: TomlFile,
    keys: Keys,
    pub name: String,
    /// By how the file spells each: its name, or its folder as seen from the current one.
    pub programs: IndexMap<String, String>,
}

impl SweepFile {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let file = TomlFile::read(path)?;
        let keys: Keys = file.parse()?;
        let file_stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let programs = words_of(&keys.programs).into_iter();
        let with_place = |spelt: String| (spelt.clone(), program_seen_from_here(&spelt, path));
        Ok(Self {
            name: keys.name.clone().unwrap_or_else(|| file_stem.into()),
            programs: programs.map(with_place).collect(),
            file,
            keys,
        })
    }

    pub(crate) fn targets(&self) -> Vec<String> {
        words_of(&self.keys.targets)
    }

    pub(crate) fn revisions(&self) -> Vec<String> {
        words_of(&self.keys.revs)
    }

    pub(crate) fn threshold(&self) -> Result<Option<Percent>> {
        self.parse_key(&self.keys.threshold, str::parse)
    }

    /// The variables that choose what work is done.
    pub(crate) fn workload(&self) -> Result<Vec<String>> {
        let names = words_of(&self.keys.workload);
        let swept = || self.keys.axis_keys().env.keys().map(|name| name.0.as_str());
        if let Some(list) = &self.keys.workload
            && let Some(stray) = names
                .iter()
                .find(|name| swept().all(|known| known != *name))
        {
            let error = self
                .file
                .error(list.span(), format!("[env] has no `{stray}`"));
            return Err(error.help(text::suggest(stray, swept())));
        }
        Ok(names)
    }

    /// Whether it asks for precise means, in place of verdicts.
    pub(crate) fn wants_precision(&self) -> bool {
        self.keys.precision.is_some()
    }

    /// The metric that ranks the points.
    pub(crate) fn metric(&self) -> Option<String> {
        self.keys.metric.clone()
    }

    /// What all points share. `usual` holds if the file names no repetitions.
    pub(crate) fn settings(&self, usual: Repetitions) -> Result<RunSettings> {
        let keys = &self.keys;
        Ok(RunSettings {
            benchmark: Some(self.benchmark(usual)?),
            cpus: self.parse_key(&keys.cpus, str::parse)?,
            timeout: keys.timeout,
            tags: keys.tags.clone(),
            request: Request {
                args: keys.args.clone(),
                ..Request::default()
            },
            profiling: keys.profile.then(Profiling::default),
            ..RunSettings::default()
        })
    }

    fn benchmark(&self, usual: Repetitions) -> Result<Benchmark> {
        let clocks = ClockRequest {
            required: self.keys.require_pinned,
            ..ClockRequest::default()
        };
        let mut benchmark = Benchmark::new(self.repetitions(usual)?, clocks);
        benchmark.sleep = self.keys.sleep;
        if let Some(celsius) = self.parse_key(&self.keys.cooldown, Cooldown::parse_celsius)? {
            benchmark.cooldown = Some(Cooldown {
                celsius,
                limit: Cooldown::DEFAULT_LIMIT,
            });
        }
        Ok(benchmark)
    }

    fn repetitions(&self, usual: Repetitions) -> Result<Repetitions> {
        let keys = &self.keys;
        let repetitions: Option<Repetitions> = self.parse_key(&keys.repetitions, str::parse)?;
        let precision = self.parse_key(&keys.precision, str::parse)?;
        let tuned = repetitions
            .unwrap_or(usual)
            .with_auto_settings(precision, keys.budget);
        tuned.ok_or_else(|| {
            let span = keys.repetitions.as_ref().map_or(0..0, Spanned::span);
            let cause = "`precision` and `budget` need repetitions = \"auto\"";
            self.file.error(span, cause)
        })
    }

    /// Parses the value of `key`, if the file has that key. An error points at the value's line.
    fn parse_key<T>(
        &self,
        key: &WordKey,
        parse: impl Fn(&str) -> std::result::Result<T, String>,
    ) -> Result<Option<T>> {
        let Some(word) = key else {
            return Ok(None);
        };
        match parse(&word.get_ref().0) {
            Ok(value) => Ok(Some(value)),
            Err(cause) => Err(self.file.error(word.span(), cause)),
        }
    }

    /// The settings of each point: every combination of the axes that is not excluded.
    pub(crate) fn points(&self, clocks: FindClocks<'_>) -> Result<Vec<Variables>> {
        let axes = axes::read(&self.file, self.keys.axis_keys(), clocks)?;
        let mut points = self.combine(&axes)?;
        self.check_exclusion_count()?;

        for exclusion in &self.keys.exclude {
            let excluded = axes::read(&self.file, exclusion.get_ref().axis_keys(), clocks)?;
            self.check_exclusion(&excluded, &axes)?;
            points.retain(|point| !lies_on(point, &excluded));
            if points.is_empty() {
                return Err(self.file.error(exclusion.span(), "this leaves no point"));
            }
        }
        Ok(points)
    }

    /// Every combination of the axes' values. The limits are checked after each axis, so that an
    /// error points at the axis that exceeds one.
    fn combine(&self, axes: &Axes) -> Result<Vec<Variables>> {
        let shared_bytes = limits::weight(self.keys.args.iter().chain(&self.keys.tags));
        let mut combined = Vec::new();
        for (name, axis) in axes {
            let values = axis.values.iter().map(String::as_str).collect();
            combined.push(combinations::Axis { name, values });

            let exceeded = if combinations::count(&combined) > limits::COMBINATIONS {
                format!("{} points", limits::COMBINATIONS)
            } else if combinations::weight(&combined, shared_bytes) > limits::COMBINATIONS_BYTES {
                format!(
                    "{} of settings",
                    limits::show_bytes(limits::COMBINATIONS_BYTES)
                )
            } else {
                continue;
            };
            let cause = format!("with this, the sweep has more than {exceeded}");
            return Err(self.file.error(axis.span.clone(), cause).help("split it"));
        }
        Ok(combinations::all(&combined))
    }

    fn check_exclusion_count(&self) -> Result<()> {
        let Some(one_too_many) = self.keys.exclude.get(limits::EXCLUSIONS) else {
            return Ok(());
        };
        let cause = format!("the sweep has more than {} exclusions", limits::EXCLUSIONS);
        let error = self.file.error(one_too_many.span(), cause);
        Err(error.help("one exclusion can list several values"))
    }

    /// Refuses an exclusion that names an axis or a value that the sweep lacks, as a likely typo.
    fn check_exclusion(&self, excluded: &Axes, axes: &Axes) -> Result<()> {
        for (name, excluded) in excluded {
            let typo = |cause: String| self.file.error(excluded.span.clone(), cause);
            let Some(swept) = axes.get(name) else {
                let hint = text::suggest(name, axes.keys().map(String::as_str));
                return Err(typo(format!("the sweep has no axis `{name}`")).help(hint));
            };
            if let Some(value) = excluded.values.difference(&swept.values).next() {
                let hint = text::suggest(value, swept.values.iter().map(String::as_str));
                return Err(typo(format!("no point has {name} = `{value}`")).help(hint));
            }
        }
        Ok(())
    }

    /// Points `error` at the line that lists the values of `axis`, if there is one.
    pub(crate) fn locate(&self, axis: &str, error: Error) -> Error {
        let keys = self.keys.axis_keys();
        let list = match axis {
            COMMAND_AXIS => keys.commands.as_ref(),
            INSTANCE_AXIS => keys.instances.as_ref(),
            PROGRAM_AXIS => keys.programs.as_ref(),
            REVISION_AXIS => keys.revs.as_ref(),
            _ => None,
        };
        let Some(list) = list else { return error };
        Error {
            help: error.help,
            ..self.file.error(list.span(), error.message)
        }
    }
}

fn words_of(key: &ListKey) -> Vec<String> {
    let words = key.iter().flat_map(|list| list.get_ref().words());
    words.map(String::from).collect()
}

/// A sweep's file gives a program's folder relative to its own. Returns the folder relative to the
/// current one instead; a program's name is returned as it is.
fn program_seen_from_here(program: &str, sweep_file: &Path) -> String {
    let is_folder = program.starts_with('.') || program.contains('/');
    if !is_folder {
        return program.into();
    }
    let sweep_folder = sweep_file.parent().unwrap_or(Path::new(""));
    sweep_folder.join(program).to_string_lossy().into()
}

/// Whether `point` has one of the values of each of `axes`.
fn lies_on(point: &Variables, axes: &Axes) -> bool {
    axes.iter()
        .all(|(name, axis)| axis.values.contains(&point[name]))
}
