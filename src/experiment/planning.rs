//! From a program, an instance and variables to a plan.

use super::lab::Lab;
use crate::build::Build;
use crate::plan::{BuildSettings, Plan, Planner, RunSettings};
use crate::project::instance::{Instance, InstanceTree};
use crate::project::manifest::Program;
use crate::support::error::Result;
use crate::support::text;
use crate::support::values::Variables;
use indexmap::{IndexMap, IndexSet};

/// The variables that the user gave. Of two with one name, the later wins.
pub(super) fn variables(given: impl IntoIterator<Item = (String, String)>) -> Variables {
    let mut variables = Variables::new();
    for (name, value) in given {
        let value = intended_value(&name, &value);
        variables.insert(name, value);
    }
    variables
}

/// Warns of each variable that `given` sets to two values.
pub(super) fn warn_of_repeats(lab: &Lab<'_>, given: &[(String, String)]) {
    let mut values: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
    for (name, value) in given {
        values.entry(name).or_default().insert(value);
    }
    for (name, values) in values.into_iter().filter(|(_, values)| values.len() > 1) {
        let all = format!("{name}={}", Vec::from_iter(values).join(","));
        lab.warn(&format!(
            "--env {name} is given more than once, and the last wins; to compare them: benchmark --vary {}",
            text::quote(&all)
        ));
    }
}

/// The value as the user meant it. CK's users double each backslash in `FILTER`, because a shell
/// script of CK's ate one, so the doubling is undone.
pub(super) fn intended_value(name: &str, value: &str) -> String {
    if name == "FILTER" {
        value.replace(r"\\", r"\")
    } else {
        value.into()
    }
}

/// One of a program's commands, on an instance if the program has a library.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub program: &'a Program,
    pub command: &'a str,
    pub instance: Option<&'a Instance>,
}

impl Subject<'_> {
    /// Plans one run, with the variables of `settings.request`.
    pub(super) fn plan(
        self,
        lab: &Lab<'_>,
        build: BuildSettings,
        settings: RunSettings,
    ) -> Result<Plan> {
        let env = settings.request.env.clone();
        let mut plan = with_planner(lab, self.program, self.instance, &env, build, |planner| {
            planner.plan_run(self.command, settings, &mut lab.events())
        })?;
        skip_needless_counting(lab, &mut plan.builds);
        Ok(plan)
    }

    /// The builds that a run with the variables `env` would need.
    pub(super) fn builds(
        self,
        lab: &Lab<'_>,
        env: &Variables,
        build: BuildSettings,
    ) -> Result<Vec<Build>> {
        with_planner(lab, self.program, self.instance, env, build, |planner| {
            planner.plan_builds(Some(self.command), &mut |_| {})
        })
    }
}

/// Lends `work` a planner, which cannot outlive the source tree that is opened for it here.
pub(super) fn with_planner<T>(
    lab: &Lab<'_>,
    program: &Program,
    instance: Option<&Instance>,
    env: &Variables,
    build: BuildSettings,
    work: impl FnOnce(&Planner<'_>) -> Result<T>,
) -> Result<T> {
    let library;
    let tree = match instance {
        Some(instance) => {
            library = lab.workspace.library(&instance.library)?;
            let mut tree = InstanceTree::open(instance, &library)?;
            tree.platform.clone_from(&build.platform);
            Some(tree)
        }
        None => None,
    };
    let events = &mut lab.events();
    let planner = Planner::new(lab.workspace, program, tree.as_ref(), env, build, events)?;
    work(&planner)
}

/// Drops the dry run that counts a build's steps, unless bars are drawn: it takes time, and only a
/// progress bar needs the count.
pub(super) fn skip_needless_counting(lab: &Lab<'_>, builds: &mut [Build]) {
    if lab.frontend.draws_bars() {
        return;
    }
    for build in builds {
        build.dry_run.clear();
    }
}
