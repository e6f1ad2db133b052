//! What the user asked of the clocks.

use crate::record::ClockKind;
use crate::support::units::frequency;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::str::FromStr;

pub(super) const REQUIRE_FLAG: &str = "--require-pinned";

/// The clock flags of one command.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ClockRequest {
    /// `None` when no flag was given: then a clock that cannot be pinned is only a warning.
    pub cpu: Option<FrequencyChoice>,
    pub gpu: Option<FrequencyChoice>,
    pub memory: Option<FrequencyChoice>,
    /// Makes a clock that cannot be pinned an error, even if no flag was given for it.
    pub required: bool,
}

impl ClockRequest {
    /// The flags that ask for the same on another machine.
    pub(crate) fn flags(&self) -> impl Iterator<Item = String> {
        let mut flags = Vec::new();
        for kind in ClockKind::ALL {
            if let Some(choice) = self.choice(kind) {
                flags.push(format!("{}={choice}", kind.flag()));
            }
        }
        if self.required {
            flags.push(REQUIRE_FLAG.into());
        }
        flags.into_iter()
    }

    pub(crate) fn set(&mut self, kind: ClockKind, choice: FrequencyChoice) {
        let place = match kind {
            ClockKind::Cpu => &mut self.cpu,
            ClockKind::Gpu => &mut self.gpu,
            ClockKind::Memory => &mut self.memory,
        };
        *place = Some(choice);
    }

    pub(crate) fn choice(&self, kind: ClockKind) -> Option<&FrequencyChoice> {
        match kind {
            ClockKind::Cpu => self.cpu.as_ref(),
            ClockKind::Gpu => self.gpu.as_ref(),
            ClockKind::Memory => self.memory.as_ref(),
        }
    }

    /// Whether the flag for `kind` asks to pin anything.
    pub(crate) fn is_asked_by_flag(&self, kind: ClockKind) -> bool {
        self.choice(kind).is_some_and(FrequencyChoice::pins_any)
    }

    /// Whether every clock of `kind` is to be left alone.
    pub(crate) fn keeps(&self, kind: ClockKind) -> bool {
        match self.choice(kind) {
            Some(choice) => choice.covers_all() && !choice.pins_any(),
            None => ClockLevel::default_for(kind) == ClockLevel::Keep,
        }
    }
}

/// The value of one clock flag: `max`, or `big=max,little=1GHz`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FrequencyChoice(Vec<ChoicePart>);

impl FrequencyChoice {
    pub(crate) fn keep() -> Self {
        Self::for_all(ClockLevel::Keep)
    }

    pub(super) fn for_all(level: ClockLevel) -> Self {
        Self(vec![ChoicePart {
            selector: None,
            level,
        }])
    }

    /// The parts in the order in which they apply: a later part wins over an earlier one, and one
    /// that names its domains wins over one that does not.
    pub(super) fn parts_weakest_first(&self) -> Vec<&ChoicePart> {
        let mut parts: Vec<&ChoicePart> = self.0.iter().collect();
        parts.sort_by_key(|part| part.selector.is_some());
        parts
    }

    fn pins_any(&self) -> bool {
        self.0.iter().any(|part| part.level != ClockLevel::Keep)
    }

    /// Whether some part names no domain, and so applies to all of them.
    fn covers_all(&self) -> bool {
        self.0.iter().any(|part| part.selector.is_none())
    }
}

impl FromStr for FrequencyChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split(',').map(str::parse);
        Ok(Self(parts.collect::<Result<_, _>>()?))
    }
}

impl Display for FrequencyChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<String> = self.0.iter().map(ToString::to_string).collect();
        f.write_str(&parts.join(","))
    }
}

/// What stands between two commas of a clock flag: `max` or `little=1GHz`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredPart", into = "StoredPart")]
pub(super) struct ChoicePart {
    /// A domain's name, or some CPUs. `None` for every domain of the flag's kind.
    pub selector: Option<String>,
    pub level: ClockLevel,
}

/// A [`ChoicePart`] as jobs and results store it.
type StoredPart = (Option<String>, ClockLevel);

impl From<StoredPart> for ChoicePart {
    fn from((selector, level): StoredPart) -> Self {
        Self { selector, level }
    }
}

impl From<ChoicePart> for StoredPart {
    fn from(part: ChoicePart) -> Self {
        (part.selector, part.level)
    }
}

impl FromStr for ChoicePart {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (selector, level) = match text.rsplit_once('=') {
            Some((selector, level)) => (Some(selector.trim().into()), level),
            None => (None, text),
        };
        let level = level.trim().parse()?;
        Ok(Self { selector, level })
    }
}

impl Display for ChoicePart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.selector {
            Some(selector) => write!(f, "{selector}={}", self.level),
            None => self.level.fmt(f),
        }
    }
}

/// Where to pin a clock, if at all.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum ClockLevel {
    /// The highest step within the board's power mode.
    Max,
    /// The highest step, whatever the power mode.
    Uncapped,
    Min,
    Keep,
    Hz(u64),
}

impl ClockLevel {
    /// For a domain that no flag speaks of.
    pub(super) fn default_for(kind: ClockKind) -> Self {
        match kind {
            ClockKind::Cpu | ClockKind::Gpu => Self::Max,
            ClockKind::Memory => Self::Keep,
        }
    }
}

impl FromStr for ClockLevel {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "max" => Ok(Self::Max),
            "uncapped" => Ok(Self::Uncapped),
            "min" => Ok(Self::Min),
            "keep" => Ok(Self::Keep),
            _ => frequency::parse(text).map(Self::Hz),
        }
    }
}

impl Display for ClockLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Max => f.write_str("max"),
            Self::Uncapped => f.write_str("uncapped"),
            Self::Min => f.write_str("min"),
            Self::Keep => f.write_str("keep"),
            Self::Hz(hz) => f.write_str(&frequency::spell(*hz)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_choice_is_stored_as_pairs() {
        let choice: FrequencyChoice = "max, little = 1GHz".parse().unwrap();
        assert_eq!(choice.to_string(), "max,little=1000MHz");

        let stored = json!([[null, "max"], ["little", { "hz": 1_000_000_000 }]]);
        assert_eq!(json!(choice), stored);
        assert_eq!(FrequencyChoice::deserialize(stored).unwrap(), choice);
    }

    #[test]
    fn keeping_one_cluster_does_not_keep_the_others() {
        let keeps_cpus = |text: &str| {
            let request = ClockRequest {
                cpu: Some(text.parse().unwrap()),
                ..ClockRequest::default()
            };
            request.keeps(ClockKind::Cpu)
        };
        assert!(keeps_cpus("keep"));
        assert!(!keeps_cpus("little=keep"));
        assert!(!keeps_cpus("keep,big=max"));
    }
}
