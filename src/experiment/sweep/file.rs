//! A sweep's TOML file.

use crate::board::{Choice, ClockRequest};
use crate::plan::{Benchmark, Cooldown, Profiling, Repetitions, RunSettings};
use crate::project::manifest::{Name, by_name, combinations};
use crate::record::{ClockKind, ENV, Request};
use crate::support::error::{Error, Result};
use crate::support::units::frequency;
use crate::support::values::{Span, TomlFile, Variables, Word};
use crate::support::{limits, text};
use indexmap::{IndexMap, IndexSet};
use serde::de::value::{BoolDeserializer, I64Deserializer, SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserialize, Deserializer, Visitor};
use std::ops::Range;
use std::path::Path;
use std::str::FromStr;
use toml::Spanned;

const CLOCKS: [(&str, ClockKind); 3] = [
    ("cpu_freq", ClockKind::Cpu),
    ("gpu_freq", ClockKind::Gpu),
    ("mem_freq", ClockKind::Memory),
];

/// One value, or a list of them.
#[derive(Debug)]
struct Values(Vec<Word>);

impl<'de> Deserialize<'de> for Values {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        struct OneOrMany;
        type Read<E> = std::result::Result<Vec<Word>, E>;
        impl<'de> Visitor<'de> for OneOrMany {
            type Value = Vec<Word>;
            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("a string in quotes, or a list of them")
            }
            fn visit_str<E: de::Error>(self, text: &str) -> Read<E> {
                Ok(vec![Word::deserialize(StrDeserializer::new(text))?])
            }
            fn visit_i64<E: de::Error>(self, number: i64) -> Read<E> {
                Ok(vec![Word::deserialize(I64Deserializer::new(number))?])
            }
            fn visit_bool<E: de::Error>(self, value: bool) -> Read<E> {
                Ok(vec![Word::deserialize(BoolDeserializer::new(value))?])
            }
            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Read<A::Error> {
                let words = Vec::deserialize(SeqAccessDeserializer::new(list))?;
                if words.is_empty() {
                    Err(de::Error::custom("an empty list leaves no point"))
                } else {
                    Ok(words)
                }
            }
        }
        deserializer.deserialize_any(OneOrMany).map(Self)
    }
}

type Axis = Option<Spanned<Values>>;
type Setting = Option<Spanned<Word>>;

#[derive(Debug, serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    name: Option<String>,
    program: Option<String>,
    #[serde(alias = "command")]
    commands: Axis,
    #[serde(alias = "instance")]
    instances: Axis,
    cpu_freq: Axis,
    gpu_freq: Axis,
    mem_freq: Axis,
    #[serde(default, deserialize_with = "by_name")]
    env: IndexMap<Name, Spanned<Values>>,
    #[serde(default)]
    exclude: Vec<Spanned<Exclusion>>,
    metric: Option<String>,
    repetitions: Setting,
    precision: Setting,
    budget: Option<Span>,
    timeout: Option<Span>,
    cpus: Setting,
    cooldown: Setting,
    sleep: Option<Span>,
    #[serde(default)]
    profile: bool,
    #[serde(default)]
    require_pinned: bool,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(alias = "target")]
    targets: Axis,
}

/// A point is left out if it has one of the values of each key.
#[derive(Debug, serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Exclusion {
    #[serde(alias = "commands")]
    command: Axis,
    #[serde(alias = "instances")]
    instance: Axis,
    cpu_freq: Axis,
    gpu_freq: Axis,
    mem_freq: Axis,
    #[serde(default, deserialize_with = "by_name")]
    env: IndexMap<Name, Spanned<Values>>,
}

type Axes = IndexMap<String, (IndexSet<String>, Range<usize>)>;

#[derive(Debug)]
pub(crate) struct SweepFile {
    file: TomlFile,
    keys: Keys,
    pub name: String,
    /// A name, or a folder as seen from here.
    pub program: Option<String>,
}

impl SweepFile {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let file = TomlFile::read(path)?;
        let keys: Keys = file.parse()?;
        let name = keys.name.clone().unwrap_or_else(|| {
            path.file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into()
        });
        let beside = |program: &String| match program.starts_with('.') || program.contains('/') {
            true => path
                .parent()
                .unwrap_or(Path::new(""))
                .join(program)
                .to_string_lossy()
                .into(),
            false => program.clone(),
        };
        Ok(Self {
            program: keys.program.as_ref().map(beside),
            name,
            file,
            keys,
        })
    }

    pub(crate) fn targets(&self) -> Vec<String> {
        self.keys
            .targets
            .iter()
            .flat_map(|values| &values.get_ref().0)
            .map(|word| word.0.clone())
            .collect()
    }

    pub(crate) fn metric(&self) -> Option<String> {
        self.keys.metric.clone()
    }

    fn parsed<T>(
        &self,
        setting: &Setting,
        parse: impl Fn(&str) -> std::result::Result<T, String>,
    ) -> Result<Option<T>> {
        setting
            .as_ref()
            .map(|word| parse(&word.get_ref().0).map_err(|why| self.file.error(word.span(), why)))
            .transpose()
    }

    /// What all points share.
    pub(crate) fn settings(&self) -> Result<RunSettings> {
        let keys = &self.keys;
        let repetitions: Repetitions = self
            .parsed(&keys.repetitions, str::parse)?
            .unwrap_or_default();
        let span = keys.repetitions.as_ref().map_or(0..0, Spanned::span);
        let repetitions = repetitions.tuned(self.parsed(&keys.precision, str::parse)?, keys.budget);
        let repetitions = repetitions.ok_or_else(|| {
            self.file
                .error(span, "`precision` and `budget` need repetitions = \"auto\"")
        })?;
        let benchmark = Benchmark {
            cooldown: self
                .parsed(&keys.cooldown, Cooldown::celsius)?
                .map(|celsius| Cooldown {
                    celsius,
                    limit: Cooldown::LIMIT,
                }),
            sleep: keys.sleep,
            ..Benchmark::new(
                repetitions,
                ClockRequest {
                    required: keys.require_pinned,
                    ..ClockRequest::default()
                },
            )
        };
        Ok(RunSettings {
            timeout: keys.timeout,
            tags: keys.tags.clone(),
            cpus: self.parsed(&keys.cpus, str::parse)?,
            request: Request {
                args: keys.args.clone(),
                ..Request::default()
            },
            benchmark: Some(benchmark),
            profiling: keys.profile.then(Profiling::default),
            ..RunSettings::default()
        })
    }

    /// Instances vary fastest, so that those of one setting lie together. `steps` gives the board's, for `all`.
    fn axes(
        &self,
        named: [&Axis; 5],
        env: &IndexMap<Name, Spanned<Values>>,
        steps: &dyn Fn(ClockKind) -> Result<Vec<String>>,
    ) -> Result<Axes> {
        let [commands, instances, clocks @ ..] = named;
        let words = |values: &Spanned<Values>| {
            (
                values
                    .get_ref()
                    .0
                    .iter()
                    .map(|word| word.0.clone())
                    .collect(),
                values.span(),
            )
        };
        let mut axes: Axes = commands
            .iter()
            .map(|values| ("command".into(), words(values)))
            .collect();
        axes.extend(
            env.iter()
                .map(|(name, values)| (format!("{ENV}{}", name.0), words(values))),
        );
        for ((axis, kind), values) in CLOCKS
            .into_iter()
            .zip(clocks)
            .filter_map(|(clock, values)| Some((clock, values.as_ref()?)))
        {
            let mut choices = IndexSet::new();
            for Word(word) in &values.get_ref().0 {
                match word.as_str() {
                    "all" => choices.extend(steps(kind)?),
                    word => {
                        _ = choices.insert(
                            Choice::from_str(word)
                                .map_err(|why| self.file.error(values.span(), why))?
                                .to_string(),
                        );
                    }
                }
            }
            axes.insert(axis.into(), (choices, values.span()));
        }
        axes.extend(
            instances
                .iter()
                .map(|values| ("instance".into(), words(values))),
        );
        Ok(axes)
    }

    fn own_axes(&self, steps: &dyn Fn(ClockKind) -> Result<Vec<String>>) -> Result<Axes> {
        let keys = &self.keys;
        self.axes(
            [
                &keys.commands,
                &keys.instances,
                &keys.cpu_freq,
                &keys.gpu_freq,
                &keys.mem_freq,
            ],
            &keys.env,
            steps,
        )
    }

    /// `domains` gives the name and the steps of each of the board's clocks of a kind.
    pub(crate) fn points(
        &self,
        domains: &dyn Fn(ClockKind) -> Result<Vec<(String, Vec<u64>)>>,
    ) -> Result<Vec<Variables>> {
        let steps = |kind: ClockKind| {
            let domains = domains(kind)?;
            let (name, steps) = domains
                .iter()
                .max_by_key(|(_, steps)| steps.iter().max().copied())
                .filter(|(_, steps)| !steps.is_empty())
                .ok_or_else(|| {
                    Error::board(format!(
                        "`all` needs a {} clock with a table of steps, and this board shows none",
                        kind.word()
                    ))
                    .help("`armbench clocks show` lists what was found")
                })?;
            // Clusters have different tables, so `all` goes through the fastest one's.
            let cluster = if domains.iter().any(|(_, other)| other != steps) {
                format!("{name}=")
            } else {
                String::new()
            };
            Ok(steps
                .iter()
                .map(|hz| format!("{cluster}{}", frequency::spell(*hz)))
                .collect())
        };
        let axes = self.own_axes(&steps)?;
        let mut points = self.combine(&axes)?;
        if let Some(extra) = self.keys.exclude.get(limits::EXCLUSIONS) {
            let cause = format!("the sweep has more than {} exclusions", limits::EXCLUSIONS);
            return Err(self
                .file
                .error(extra.span(), cause)
                .help("one exclusion can list several values"));
        }
        for exclusion in &self.keys.exclude {
            let Exclusion {
                command,
                instance,
                cpu_freq,
                gpu_freq,
                mem_freq,
                env,
            } = exclusion.get_ref();
            let excluded = self.axes(
                [command, instance, cpu_freq, gpu_freq, mem_freq],
                env,
                &steps,
            )?;
            self.check(&excluded, &axes)?;
            points.retain(|point| {
                !excluded
                    .iter()
                    .all(|(axis, (values, _))| values.contains(&point[axis]))
            });
            if points.is_empty() {
                return Err(self.file.error(exclusion.span(), "this leaves no point"));
            }
        }
        Ok(points)
    }

    /// An error points at the axis that passes a limit.
    fn combine(&self, axes: &Axes) -> Result<Vec<Variables>> {
        let (mut so_far, shared) = (
            Vec::new(),
            limits::weight(self.keys.args.iter().chain(&self.keys.tags)),
        );
        for (axis, (values, span)) in axes {
            so_far.push((axis.as_str(), values.iter().map(String::as_str).collect()));
            let excess = match combinations::measure(&so_far, shared) {
                (count, _) if count > limits::COMBINATIONS => {
                    format!("{} points", limits::COMBINATIONS)
                }
                (_, weight) if weight > limits::COMBINATIONS_BYTES => {
                    format!("{} of settings", limits::bytes(limits::COMBINATIONS_BYTES))
                }
                _ => continue,
            };
            return Err(self
                .file
                .error(
                    span.clone(),
                    format!("with this, the sweep has more than {excess}"),
                )
                .help("split it"));
        }
        Ok(combinations::all(&so_far))
    }

    /// An exclusion that matches nothing is a typo.
    fn check(&self, excluded: &Axes, axes: &Axes) -> Result<()> {
        for (axis, (values, span)) in excluded {
            let Some((known, _)) = axes.get(axis) else {
                let hint = text::suggest(axis, axes.keys().map(String::as_str));
                return Err(self
                    .file
                    .error(span.clone(), format!("the sweep has no axis `{axis}`"))
                    .help(hint));
            };
            if let Some(value) = values.iter().find(|value| !known.contains(*value)) {
                let hint = text::suggest(value, known.iter().map(String::as_str));
                return Err(self
                    .file
                    .error(span.clone(), format!("no point has {axis} = `{value}`"))
                    .help(hint));
            }
        }
        Ok(())
    }

    /// Points `error` at the line of an axis.
    pub(crate) fn blame(&self, axis: &str, error: Error) -> Error {
        let span = self
            .own_axes(&|_| Ok(Vec::new()))
            .ok()
            .and_then(|axes| Some(axes.get(axis)?.1.clone()));
        span.map_or(error.clone(), |span| Error {
            help: error.help,
            ..self.file.error(span, error.message)
        })
    }

    /// `common` with one point's clocks.
    pub(crate) fn clocks(point: &Variables, common: &ClockRequest) -> ClockRequest {
        let [cpu, gpu, memory] =
            CLOCKS.map(|(axis, _)| point.get(axis).and_then(|choice| choice.parse().ok()));
        ClockRequest {
            cpu,
            gpu,
            memory,
            ..*common
        }
    }
}
