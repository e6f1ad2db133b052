//! A sweep's file: the settings that its points share, and the points.

use super::axes::{self, Axes, FindClocks};
use super::keys::{Keys, WordKey};
use crate::board::ClockRequest;
use crate::plan::{Benchmark, Cooldown, Profiling, Repetitions, RunSettings};
use crate::project::manifest::combinations;
use crate::record::{COMMAND_AXIS, INSTANCE_AXIS, Request};
use crate::support::error::{Error, Result};
use crate::support::values::{TomlFile, Variables};
use crate::support::{limits, text};
use std::path::Path;
use toml::Spanned;

/// A sweep as the user wrote it. Its errors point at lines of the file.
#[derive(Debug)]
pub(crate) struct SweepFile {
    file: TomlFile,
    keys: Keys,
    pub name: String,
    /// A name, or a folder as seen from the current one.
    pub program: Option<String>,
}

impl SweepFile {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let file = TomlFile::read(path)?;
        let keys: Keys = file.parse()?;
        let file_stem = path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(Self {
            name: keys.name.clone().unwrap_or_else(|| file_stem.into()),
            program: keys
                .program
                .as_ref()
                .map(|name| program_seen_from_here(name, path)),
            file,
            keys,
        })
    }

    pub(crate) fn targets(&self) -> Vec<String> {
        match &self.keys.targets {
            Some(list) => list.get_ref().words().map(String::from).collect(),
            None => Vec::new(),
        }
    }

    /// The metric that ranks the points.
    pub(crate) fn metric(&self) -> Option<String> {
        self.keys.metric.clone()
    }

    /// What all points share.
    pub(crate) fn settings(&self) -> Result<RunSettings> {
        let keys = &self.keys;
        Ok(RunSettings {
            benchmark: Some(self.benchmark()?),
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

    fn benchmark(&self) -> Result<Benchmark> {
        let clocks = ClockRequest {
            required: self.keys.require_pinned,
            ..ClockRequest::default()
        };
        let mut benchmark = Benchmark::new(self.repetitions()?, clocks);
        benchmark.sleep = self.keys.sleep;
        if let Some(celsius) = self.parse_key(&self.keys.cooldown, Cooldown::parse_celsius)? {
            benchmark.cooldown = Some(Cooldown {
                celsius,
                limit: Cooldown::DEFAULT_LIMIT,
            });
        }
        Ok(benchmark)
    }

    fn repetitions(&self) -> Result<Repetitions> {
        let keys = &self.keys;
        let repetitions: Option<Repetitions> = self.parse_key(&keys.repetitions, str::parse)?;
        let precision = self.parse_key(&keys.precision, str::parse)?;
        let tuned = repetitions
            .unwrap_or_default()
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

    /// Points `error` at the line that lists the commands or the instances, if there is one.
    pub(crate) fn locate(&self, axis: &str, error: Error) -> Error {
        let keys = self.keys.axis_keys();
        let list = match axis {
            COMMAND_AXIS => keys.commands.as_ref(),
            INSTANCE_AXIS => keys.instances.as_ref(),
            _ => None,
        };
        let Some(list) = list else { return error };
        Error {
            help: error.help,
            ..self.file.error(list.span(), error.message)
        }
    }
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
