//! Known messages, each turned into one diagnosis however often it is printed.

use crate::record::{Code, Diagnosis};
use crate::support::error::Result;
use crate::support::values::{Pattern, TomlFile};
use crate::support::{limits, text};
use regex::{RegexSet, RegexSetBuilder};
use regex_syntax::ParserBuilder;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How much of a line is searched for a symptom that is not fatal.
const SEARCHED_BYTES: usize = 2_000;
/// Only a flood of output repays the time that it takes to compile all the regexes into one.
const LINES_IN_A_FLOOD: u64 = 10_000;

/// Up to this many regexes are quicker one by one than together, as each has a text to scan for.
const FEW_REGEXES: usize = 3;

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

/// A symptom that the output showed.
#[derive(Debug, Clone)]
pub(crate) struct SeenSymptom {
    pub diagnosis: Diagnosis,
    /// Whether it fails a run that would otherwise pass.
    pub is_fatal: bool,
}

impl Symptom {
    /// The symptoms of any program.
    pub(crate) fn common() -> Result<Vec<Self>> {
        #[derive(Deserialize)]
        struct SymptomFile {
            symptoms: Vec<Symptom>,
        }

        let source = include_str!("../../meta/symptoms.toml");
        let file: SymptomFile = TomlFile::bundled("meta/symptoms.toml", source).parse()?;
        Ok(file.symptoms)
    }

    fn find_in(&self, line: &str) -> Option<SeenSymptom> {
        // This test comes first for speed: capturing allocates, even where nothing matches.
        if !self.regex.is_match(line) {
            return None;
        }

        let groups = self.regex.captures(line)?;
        let fill_in = |template: &str| {
            let mut filled = String::new();
            groups.expand(text::head(template, limits::TEXT_BYTES), &mut filled);
            filled
        };
        let code = Code::named(&self.code);
        Some(SeenSymptom {
            diagnosis: Diagnosis::new(code, fill_in(&self.cause), fill_in(&self.cure)),
            is_fatal: self.fatal,
        })
    }
}

/// Looks for each symptom until it has been seen once.
pub(super) struct SymptomSearch<'a> {
    unseen: Vec<&'a Symptom>,
    searched_bytes: usize,
    seen: Vec<SeenSymptom>,
    lines_read: u64,
    /// It is made when the output turns out to be a flood.
    prefilter: Option<Prefilter>,
}

/// Rules out symptoms in one line, or in many.
struct Prefilter(Vec<RegexSet>);

impl Prefilter {
    fn is_match(&self, text: &str) -> bool {
        self.0.iter().any(|regexes| regexes.is_match(text))
    }
}

impl<'a> SymptomSearch<'a> {
    /// For the symptoms that fail a run. None may be missed, so whole lines are searched.
    pub(super) fn for_fatal(symptoms: &'a [Symptom]) -> Self {
        let fatal = symptoms.iter().filter(|symptom| symptom.fatal);
        Self::new(fatal.collect(), usize::MAX)
    }

    /// For the symptoms that only explain a failure.
    pub(super) fn for_explanations(symptoms: &'a [Symptom]) -> Self {
        let explanations = symptoms.iter().filter(|symptom| !symptom.fatal);
        Self::new(explanations.collect(), SEARCHED_BYTES)
    }

    fn new(unseen: Vec<&'a Symptom>, searched_bytes: usize) -> Self {
        Self {
            unseen,
            searched_bytes,
            seen: Vec::new(),
            lines_read: 0,
            prefilter: None,
        }
    }

    pub(super) fn is_looking(&self) -> bool {
        !self.unseen.is_empty()
    }

    /// Whether it is certain that no line of `text` shows a symptom that is still unseen.
    pub(super) fn rules_out(&self, text: &str) -> bool {
        match &self.prefilter {
            Some(prefilter) => !prefilter.is_match(text),
            None => !self.is_looking(),
        }
    }

    pub(super) fn read_line(&mut self, line: &str) {
        if !self.is_looking() {
            return;
        }

        self.lines_read += 1;
        if self.lines_read == LINES_IN_A_FLOOD {
            self.prefilter = prefilter_for(&self.unseen);
        }

        let line = text::head(line, self.searched_bytes);
        if let Some(prefilter) = &self.prefilter
            && !prefilter.is_match(line)
        {
            return;
        }

        let mut index = 0;
        while let Some(symptom) = self.unseen.get(index) {
            if let Some(seen) = symptom.find_in(line) {
                self.seen.push(seen);
                self.unseen.remove(index);
            } else {
                index += 1;
            }
        }
    }

    /// The symptoms, in the order in which they showed.
    pub(super) fn finish(self) -> Vec<SeenSymptom> {
        self.seen
    }
}

/// `None` if a regex insists on the start or end of the whole text, as `\A` does, and so would miss
/// a line among others.
fn prefilter_for(symptoms: &[&Symptom]) -> Option<Prefilter> {
    let regexes: Vec<&str> = symptoms
        .iter()
        .map(|symptom| symptom.regex.as_str())
        .collect();
    for regex in &regexes {
        let syntax = ParserBuilder::new()
            .multi_line(true)
            .build()
            .parse(regex)
            .ok()?;
        if syntax.properties().look_set().contains_anchor_haystack() {
            return None;
        }
    }
    let set_size = if regexes.len() <= FEW_REGEXES {
        1
    } else {
        regexes.len()
    };
    let build = |set| RegexSetBuilder::new(set).multi_line(true).build().ok();
    let sets: Option<Vec<RegexSet>> = regexes.chunks(set_size).map(build).collect();
    sets.map(Prefilter)
}
