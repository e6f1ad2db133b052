//! What differs between a run and its rerun, other than their figures.

use super::history::{ConditionChange, Conditions};
use super::likeness::Aspect;
use crate::record::{Commit, Machine, Run};
use crate::support::values::Variables;
use indexmap::IndexSet;

/// What a run says of one thing.
type Fact = fn(&Run) -> Option<String>;

const FACTS: [(&str, Fact); 7] = [
    ("architecture", |run| Some(machine(run)?.arch.clone())),
    ("cores", |run| Aspect::CoreCount.value_in(run)),
    ("system", |run| machine(run)?.os.clone()),
    ("commit", |run| run.commit().map(Commit::label)),
    ("content of the instance's source", |run| {
        Aspect::InstanceSource.value_in(run)
    }),
    ("content of the program's source", |run| {
        Aspect::ProgramSource.value_in(run)
    }),
    ("armbench", |run| Some(run.armbench.clone())),
];

pub(crate) fn between(original: &Run, again: &Run) -> Vec<ConditionChange> {
    let both = [original, again];
    let mut changes = Conditions::of(original).changed_surroundings(&Conditions::of(again));
    for (what, fact) in FACTS {
        changes.extend(ConditionChange::between(what, both.map(fact)));
    }

    let [of_original, of_again] = both.map(named_values);
    let names: IndexSet<&String> = of_original.keys().chain(of_again.keys()).collect();
    for name in names {
        let values = [&of_original, &of_again].map(|values| values.get(name).cloned());
        changes.extend(ConditionChange::between(name, values));
    }
    changes
}

/// Its builds' settings, and the digests of its inputs.
fn named_values(run: &Run) -> Variables {
    let settings = run
        .builds()
        .flat_map(|build| build.options.iter().chain(&build.environment));
    let settings = settings.map(|(name, value)| (format!("build setting {name}"), value.clone()));
    let inputs = run
        .inputs
        .iter()
        .map(|input| (format!("input {}", input.name), input.sha256.clone()));
    settings.chain(inputs).collect()
}

fn machine(run: &Run) -> Option<&Machine> {
    run.machine.known.as_ref()
}
