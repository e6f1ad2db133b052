//! The keys of a sweep's TOML file, as they are written.

use crate::project::manifest::{VariableName, by_name};
use crate::support::values::{Span, Word};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::value::{BoolDeserializer, I64Deserializer, SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserializer, Visitor};
use std::fmt;
use toml::Spanned;

/// A key that takes one value or a list, with its place in the file.
pub(super) type ListKey = Option<Spanned<WordList>>;

/// A key that takes one value, with its place in the file.
pub(super) type WordKey = Option<Spanned<Word>>;

/// The whole file.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Keys {
    pub name: Option<String>,
    #[serde(alias = "program")]
    pub programs: ListKey,
    #[serde(alias = "command")]
    commands: ListKey,
    #[serde(alias = "instance")]
    instances: ListKey,
    #[serde(alias = "rev")]
    pub revs: ListKey,
    cpu_freq: ListKey,
    gpu_freq: ListKey,
    mem_freq: ListKey,
    #[serde(default, deserialize_with = "by_name")]
    env: IndexMap<VariableName, Spanned<WordList>>,
    #[serde(default)]
    pub exclude: Vec<Spanned<Exclusion>>,
    pub metric: Option<String>,
    pub threshold: WordKey,
    pub workload: ListKey,
    pub repetitions: WordKey,
    pub precision: WordKey,
    pub budget: Option<Span>,
    pub timeout: Option<Span>,
    pub cpus: WordKey,
    pub cooldown: WordKey,
    pub sleep: Option<Span>,
    #[serde(default)]
    pub profile: bool,
    #[serde(default)]
    pub require_pinned: bool,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(alias = "target")]
    pub targets: ListKey,
}

/// One `[[exclude]]`. A point is left out if it has one of the values of each key.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Exclusion {
    #[serde(alias = "programs")]
    program: ListKey,
    #[serde(alias = "revs")]
    rev: ListKey,
    #[serde(alias = "commands")]
    command: ListKey,
    #[serde(alias = "instances")]
    instance: ListKey,
    cpu_freq: ListKey,
    gpu_freq: ListKey,
    mem_freq: ListKey,
    #[serde(default, deserialize_with = "by_name")]
    env: IndexMap<VariableName, Spanned<WordList>>,
}

/// The keys that are axes, which the file and its exclusions have alike.
#[derive(Clone, Copy)]
pub(super) struct AxisKeys<'a> {
    pub programs: &'a ListKey,
    pub revs: &'a ListKey,
    pub commands: &'a ListKey,
    pub instances: &'a ListKey,
    pub cpu_freq: &'a ListKey,
    pub gpu_freq: &'a ListKey,
    pub mem_freq: &'a ListKey,
    pub env: &'a IndexMap<VariableName, Spanned<WordList>>,
}

impl Keys {
    pub(super) fn axis_keys(&self) -> AxisKeys<'_> {
        AxisKeys {
            programs: &self.programs,
            revs: &self.revs,
            commands: &self.commands,
            instances: &self.instances,
            cpu_freq: &self.cpu_freq,
            gpu_freq: &self.gpu_freq,
            mem_freq: &self.mem_freq,
            env: &self.env,
        }
    }
}

impl Exclusion {
    pub(super) fn axis_keys(&self) -> AxisKeys<'_> {
        AxisKeys {
            programs: &self.program,
            revs: &self.rev,
            commands: &self.command,
            instances: &self.instance,
            cpu_freq: &self.cpu_freq,
            gpu_freq: &self.gpu_freq,
            mem_freq: &self.mem_freq,
            env: &self.env,
        }
    }
}

/// One value, or a list of them. It is never empty.
#[derive(Debug)]
pub(super) struct WordList(Vec<Word>);

impl WordList {
    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|word| word.0.as_str())
    }
}

impl<'de> Deserialize<'de> for WordList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrMany).map(Self)
    }
}

/// Reads a single value as a list of one.
struct OneOrMany;

impl<'de> Visitor<'de> for OneOrMany {
    type Value = Vec<Word>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string in quotes, or a list of them")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<Word>, E> {
        Ok(vec![Word::deserialize(StrDeserializer::new(text))?])
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Vec<Word>, E> {
        Ok(vec![Word::deserialize(I64Deserializer::new(number))?])
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Vec<Word>, E> {
        Ok(vec![Word::deserialize(BoolDeserializer::new(value))?])
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Vec<Word>, A::Error> {
        let words = Vec::deserialize(SeqAccessDeserializer::new(list))?;
        if words.is_empty() {
            return Err(de::Error::custom("an empty list leaves no point"));
        }
        Ok(words)
    }
}
