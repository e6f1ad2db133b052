//! One thing that can set a variant apart.

use crate::board::{CpuChoice, FrequencyChoice};
use crate::project::manifest::is_variable_name;
use crate::record::setting_name::{
    COMMAND, CPUS, INSTANCE, LOCAL_SIZE, OPTION_PREFIX, REVISION, VARIABLE_PREFIX,
};
use crate::record::{ClockKind, LocalSize};
use crate::support::text;

/// The value of `lws` that leaves the program its own local sizes.
const OWN_LOCAL_SIZES: &str = "default";

/// A setting with one value.
#[derive(Debug, Clone)]
pub(crate) struct Setting {
    pub effect: Effect,
    /// As the user typed it.
    pub value: String,
}

/// What a setting's value stands for.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Effect {
    /// A command line, with its own `--prepare` and `--cleanup`.
    Command {
        prepare: Option<String>,
        cleanup: Option<String>,
    },
    Instance,
    Revision,
    Variable(String),
    BuildOption(String),
    Clock(ClockKind, FrequencyChoice),
    Cpus(CpuChoice),
    LocalSize(Option<LocalSize>),
}

/// The values that one setting takes, the baseline's first. There is at least one.
pub(crate) type Axis = Vec<Setting>;

impl Setting {
    pub(crate) fn new(effect: Effect, value: &str) -> Self {
        Self {
            effect,
            value: value.into(),
        }
    }

    /// The axis of all the `--vary` flags that have this `name`. A single flag lists its values with
    /// commas between.
    pub(crate) fn vary(name: &str, given: &[&str]) -> Result<Axis, String> {
        let values = match given {
            [list] if name == LOCAL_SIZE => split_local_sizes(list),
            [list] => list.split(',').map(String::from).collect(),
            several => several.iter().map(ToString::to_string).collect(),
        };
        let parse = |value: &String| Ok(Self::new(Effect::of(name, value)?, value));
        values.iter().map(parse).collect()
    }

    /// What a variant's record calls it.
    pub(crate) fn name(&self) -> String {
        match &self.effect {
            Effect::Command { .. } => COMMAND.into(),
            Effect::Instance => INSTANCE.into(),
            Effect::Revision => REVISION.into(),
            Effect::Variable(name) => format!("{VARIABLE_PREFIX}{name}"),
            Effect::BuildOption(name) => format!("{OPTION_PREFIX}{name}"),
            Effect::Clock(kind, _) => kind.setting_name().into(),
            Effect::Cpus(_) => CPUS.into(),
            Effect::LocalSize(_) => LOCAL_SIZE.into(),
        }
    }

    /// The value, spelt as the run's own flags will have it.
    pub(super) fn plain_value(&self) -> String {
        match &self.effect {
            Effect::Clock(_, choice) => choice.to_string(),
            Effect::Cpus(choice) => choice.to_string(),
            Effect::LocalSize(Some(size)) => size.to_string(),
            _ => self.value.clone(),
        }
    }

    /// Its part of a variant's label.
    pub(super) fn label(&self) -> String {
        match &self.effect {
            Effect::Command { .. } | Effect::Instance | Effect::Revision => self.value.clone(),
            Effect::Variable(name) => format!("{name}={}", self.value),
            _ => format!("{}={}", self.name(), self.value),
        }
    }
}

impl Effect {
    /// What `--vary NAME=VALUE` means.
    fn of(name: &str, value: &str) -> Result<Self, String> {
        let hyphenated = name.replace('_', "-");
        let mut kinds = ClockKind::ALL.into_iter();
        if let Some(kind) = kinds.find(|kind| kind.setting_name() == hyphenated) {
            return Ok(Self::Clock(kind, value.parse()?));
        }
        if let Some(option) = name
            .strip_prefix(OPTION_PREFIX)
            .filter(|rest| !rest.is_empty())
        {
            return Ok(Self::BuildOption(option.into()));
        }
        let variable = name.strip_prefix(VARIABLE_PREFIX).unwrap_or(name);
        match name {
            CPUS => Ok(Self::Cpus(value.trim().parse()?)),
            LOCAL_SIZE if ["", OWN_LOCAL_SIZES].contains(&value) => Ok(Self::LocalSize(None)),
            LOCAL_SIZE => Ok(Self::LocalSize(Some(value.parse()?))),
            COMMAND | INSTANCE | REVISION => Err(format!("give --{name} once for each")),
            _ if is_variable_name(variable) => Ok(Self::Variable(variable.into())),
            _ => Err(unknown_name(name)),
        }
    }
}

fn unknown_name(name: &str) -> String {
    match text::nearest(name, ClockKind::ALL.map(ClockKind::setting_name)) {
        Some(clock) => format!("did you mean `{clock}`?"),
        None => "name a variable, cpu-freq, gpu-freq, mem-freq, cpus, lws or set.OPTION".into(),
    }
}

/// A local size has commas of its own, so a bare number belongs to the size before it.
fn split_local_sizes(list: &str) -> Vec<String> {
    let mut sizes: Vec<String> = Vec::new();
    for part in list.split(',') {
        match sizes.last_mut() {
            Some(size) if part.parse::<u64>().is_ok() => *size += &format!(",{part}"),
            _ => sizes.push(part.into()),
        }
    }
    sizes
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn labels(name: &str, given: &[&str]) -> Vec<String> {
        let axis = Setting::vary(name, given).unwrap();
        axis.iter().map(Setting::label).collect()
    }

    #[test]
    fn only_a_single_flag_is_split_at_its_commas() {
        assert_eq!(labels("N", &["1,2,"]), ["N=1", "N=2", "N="]);
        assert_eq!(labels("cpus", &["0,1", "2"]), ["cpus=0,1", "cpus=2"]);
    }

    #[test]
    fn a_local_size_keeps_its_own_commas() {
        assert_eq!(
            labels("lws", &["default,gemm:4,16,gemm:8,*:null"]),
            ["lws=default", "lws=gemm:4,16", "lws=gemm:8", "lws=*:null"]
        );
    }

    #[test]
    fn a_clock_may_have_a_sweeps_spelling_and_a_variable_any_name() {
        assert_eq!(labels("cpu_freq", &["min"]), ["cpu-freq=min"]);
        assert_eq!(
            Setting::vary("env.cpus", &["x"]).unwrap()[0].name(),
            "env.cpus"
        );
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn splitting_local_sizes_loses_nothing(list in "[a:,019é ]{0,16}") {
            prop_assert_eq!(split_local_sizes(&list).join(","), list);
        }
    }
}
