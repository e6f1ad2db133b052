//! Known messages, each turned into one diagnosis however often it is printed.

use crate::record::{Code, Diagnosis};
use crate::support::error::Result;
use crate::support::values::{Pattern, TomlFile};
use crate::support::{limits, text};
use regex::RegexSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A message that explains a failure. `cause` and `cure` may quote the regex's groups as `$1`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Symptom {
    pub code: String,
    pub regex: Pattern,
    pub cause: String,
    pub cure: String,
    /// Whether the message fails a run that would otherwise pass.
    #[serde(default)]
    pub fatal: bool,
}

pub(crate) struct Symptoms<'a> {
    unseen: Vec<&'a Symptom>,
    lines: u64,
    /// Rules a line out in one pass. Only a flood of output is worth the time that it takes to make.
    any: Option<RegexSet>,
    /// Each with whether it is fatal.
    pub seen: Vec<(Diagnosis, bool)>,
}

impl<'a> Symptoms<'a> {
    /// The symptoms of any program.
    pub(crate) fn common() -> Result<Vec<Symptom>> {
        #[derive(Deserialize)]
        struct File {
            symptoms: Vec<Symptom>,
        }
        let name = "meta/symptoms.toml";
        Ok(
            TomlFile::bundled(name, include_str!("../../meta/symptoms.toml"))
                .parse::<File>()?
                .symptoms,
        )
    }

    pub(crate) fn new(symptoms: &'a [Symptom]) -> Self {
        Self {
            unseen: symptoms.iter().collect(),
            lines: 0,
            any: None,
            seen: Vec::new(),
        }
    }

    pub(crate) fn line(&mut self, line: &str) {
        let line = text::head(line, 2_000);
        self.lines += 1;
        if self.lines == 10_000 {
            self.any = RegexSet::new(self.unseen.iter().map(|symptom| symptom.regex.as_str())).ok();
        }
        if self.any.as_ref().is_some_and(|any| !any.is_match(line)) {
            return;
        }
        self.unseen.retain(|symptom| {
            let Some(found) = symptom
                .regex
                .is_match(line)
                .then(|| symptom.regex.captures(line))
                .flatten()
            else {
                return true;
            };
            let fill = |template: &str| {
                let mut filled = String::new();
                found.expand(text::head(template, limits::TEXT_BYTES), &mut filled);
                filled
            };
            self.seen.push((
                Diagnosis::new(
                    Code::named(&symptom.code),
                    fill(&symptom.cause),
                    fill(&symptom.cure),
                ),
                symptom.fatal,
            ));
            false
        });
    }
}
