//! The sides of an experiment: one for each combination of the axes' values.

use crate::experiment::planning;
use crate::experiment::setting::{Axis, Effect, Setting};
use crate::plan::{BuildSettings, RunSettings};
use crate::record::{Variant, abbreviate};
use crate::support::error::{Error, Result};
use crate::support::limits;
use std::collections::HashMap;

/// One side of an experiment, given by a value of each axis. Each gets its own run.
#[derive(Debug, Clone, Default)]
pub(super) struct Side {
    settings: Vec<Setting>,
    /// Empty for the only side.
    pub label: String,
}

impl Side {
    /// The first has each axis's first value, and the last axis varies fastest.
    pub(super) fn all_of(axes: &[Axis]) -> Result<Vec<Self>> {
        let count = axes.iter().map(Vec::len).fold(1, usize::saturating_mul);
        if count > limits::VARIANTS {
            let limit = limits::VARIANTS;
            let message = format!("these flags make {count} variants, and the limit is {limit}");
            return Err(Error::usage(message).help("`armbench sweep` takes more"));
        }

        let mut sides = vec![Self::default()];
        for axis in axes {
            let is_varied = axis.len() > 1;
            let combinations = sides.iter().flat_map(|side| {
                axis.iter()
                    .map(move |setting| side.with(setting, is_varied))
            });
            sides = combinations.collect();
        }
        number_namesakes(&mut sides);
        Ok(sides)
    }

    fn with(&self, setting: &Setting, is_varied: bool) -> Self {
        let mut side = self.clone();
        if is_varied {
            if !side.label.is_empty() {
                side.label += Variant::LABEL_SEPARATOR;
            }
            side.label += &setting.label();
        }
        side.settings.push(setting.clone());
        side
    }

    /// The same side at a commit, which labels it.
    pub(super) fn at_commit(&self, commit: &str) -> Self {
        let is_varied = true;
        self.with(
            &Setting::new(Effect::Revision, abbreviate(commit)),
            is_varied,
        )
    }

    pub(super) fn command_line(&self) -> Option<&str> {
        self.value_of(|effect| matches!(effect, Effect::Command { .. }))
    }

    pub(super) fn instance(&self) -> Option<&str> {
        self.value_of(|effect| *effect == Effect::Instance)
    }

    /// `None` for the user's files as they are.
    pub(super) fn revision(&self) -> Option<&str> {
        let revision = self.value_of(|effect| *effect == Effect::Revision);
        revision.filter(|name| *name != Variant::WORKING_TREE)
    }

    fn value_of(&self, is_wanted: impl Fn(&Effect) -> bool) -> Option<&str> {
        let mut settings = self.settings.iter();
        let wanted = settings.find(|setting| is_wanted(&setting.effect))?;
        Some(&wanted.value)
    }

    /// Whether it sets something that a build may depend on.
    pub(super) fn may_change_builds(&self) -> bool {
        let mut effects = self.settings.iter().map(|setting| &setting.effect);
        effects.any(|effect| matches!(effect, Effect::Variable(_) | Effect::BuildOption(_)))
    }

    /// Puts its settings over those that all sides share.
    pub(super) fn apply(&self, run: &mut RunSettings, build: &mut BuildSettings) {
        for Setting { effect, value } in &self.settings {
            match effect.clone() {
                Effect::Command { prepare, cleanup } => {
                    run.hooks.prepare = prepare;
                    run.hooks.cleanup = cleanup;
                }
                Effect::Variable(name) => {
                    let value = planning::intended_value(&name, value);
                    run.request.env.insert(name, value);
                }
                Effect::BuildOption(name) => {
                    build.options.insert(name, value.clone());
                }
                Effect::Clock(kind, choice) => {
                    if let Some(benchmark) = &mut run.benchmark {
                        benchmark.clocks.set(kind, choice);
                    }
                }
                Effect::Cpus(choice) => run.cpus = Some(choice),
                Effect::LocalSize(size) => {
                    if let (Some(profiling), Some(size)) = (&mut run.profiling, size) {
                        profiling.set_local_size(size);
                    }
                }
                Effect::Instance | Effect::Revision => {}
            }
        }

        if !self.label.is_empty() {
            run.name = run.name.take().map(|name| format!("{name}@{}", self.label));
        }
        run.variant = self.record();
    }

    /// `None` if no flag for variants was given. An instance alone has its place in every result.
    fn record(&self) -> Option<Variant> {
        let mut effects = self.settings.iter().map(|setting| &setting.effect);
        if self.label.is_empty() && effects.all(|effect| *effect == Effect::Instance) {
            return None;
        }
        let pair = |setting: &Setting| (setting.name(), setting.plain_value());
        Some(Variant {
            label: self.label.clone(),
            settings: self.settings.iter().map(pair).collect(),
            revision: None,
        })
    }
}

/// A side that is compared with its like gets `#2` after its label.
fn number_namesakes(sides: &mut [Side]) {
    let mut seen: HashMap<String, usize> = HashMap::new();
    for side in sides {
        let count = seen.entry(side.label.clone()).or_default();
        *count += 1;
        if *count > 1 {
            side.label += &format!(" #{count}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axes: &[(&str, &str)]) -> Vec<String> {
        let vary = |(name, list): &(&str, &str)| Setting::vary(name, &[list]).unwrap();
        let sides = Side::all_of(&axes.iter().map(vary).collect::<Vec<_>>()).unwrap();
        sides.into_iter().map(|side| side.label).collect()
    }

    #[test]
    fn a_label_has_only_what_varies() {
        assert_eq!(
            labels(&[("A", "1,2"), ("B", "0"), ("C", "x,y")]),
            ["A=1, C=x", "A=1, C=y", "A=2, C=x", "A=2, C=y"]
        );
        assert_eq!(labels(&[]), [""]);
    }

    #[test]
    fn equal_sides_are_numbered() {
        assert_eq!(labels(&[("A", "1,1,1")]), ["A=1", "A=1 #2", "A=1 #3"]);
    }
}
