//! Warnings about what else differs between two runs, or makes one of them doubtful.
//!
//! Run A is the baseline, and run B the candidate that is compared with it.

use super::method::Method;
use crate::analysis::circumstances::shared_interleaving;
use crate::analysis::likeness::{Aspect, Difference, Likeness};
use crate::analysis::{anomalies, mixed_builds};
use crate::project::instance::git;
use crate::record::setting_name::{
    COMMAND, CPUS, LOCAL_SIZE, OPTION_PREFIX, REVISION, VARIABLE_PREFIX,
};
use crate::record::{ClockKind, ClockState, Run, Status};
use crate::support::text;
use indexmap::IndexSet;

/// The aspects that could explain a change, each with the words that a warning calls it by.
const CONDITIONS: [(Aspect<'static>, &str); 12] = [
    (Aspect::Command, "the commands"),
    (Aspect::Board, "the boards"),
    (Aspect::Target, "the targets"),
    (Aspect::LinuxKernel, "the Linux kernels"),
    (Aspect::PinnedClocks, "the clocks"),
    (Aspect::PowerMode, "the power modes"),
    (Aspect::Affinity, "the CPUs"),
    (Aspect::OpenClDevice, "the OpenCL devices"),
    (Aspect::OpenClDriver, "the OpenCL drivers"),
    (Aspect::Compilers, "the compilers"),
    (Aspect::Measuring, "the ways of measuring"),
    (Aspect::LocalSizes, "the local sizes"),
];

/// Two runs of one commit that agree in these have nothing to tell them apart.
const SAME_SETTINGS: [Aspect<'static>; 13] = [
    Aspect::Command,
    Aspect::Arguments,
    Aspect::RequestedVariables,
    Aspect::BuildSettings,
    Aspect::InstanceSource,
    Aspect::ProgramSource,
    Aspect::Compilers,
    Aspect::Board,
    Aspect::LinuxKernel,
    Aspect::OpenClDriver,
    Aspect::ClockSteps,
    Aspect::Affinity,
    Aspect::LocalSizes,
];

/// How many bytes of the value of a variable or an option a warning shows.
const LONGEST_VALUE: usize = 80;

const DRIFT_WARNING: &str = "the runs were neither pinned nor interleaved, \
    so a change of the machine's own speed would look like one of the program's";

/// What a reader of the comparison of `a` with `b` must keep in mind.
pub(super) fn warnings(a: &Run, b: &Run, [label_a, label_b]: [&str; 2]) -> Vec<String> {
    let mut warnings = Vec::new();
    if a.id == b.id {
        warnings.push("this compares a run with itself".into());
    }

    for (aspect, subject) in CONDITIONS {
        if let Some([of_a, of_b]) = known_difference(a, b, aspect) {
            warnings.push(format!("{subject} differ: {of_a}, then {of_b}"));
        }
    }
    // A parsed log has no request, and does not say how its program was built or started.
    if a.request.is_some() && b.request.is_some() {
        warnings.extend(request_warnings(a, b));
        if !varied_settings(a, b).any(|name| name == REVISION) {
            warnings.extend(mixed_builds::between(a, b));
        }
    }
    warnings.extend(same_commit_warning(a, b));
    if may_have_drifted(a, b) {
        warnings.push(DRIFT_WARNING.into());
    }
    if a.counts.ran() != b.counts.ran() {
        let tests_of_a = text::count(a.counts.ran(), "test");
        let ran_in_b = b.counts.ran();
        warnings.push(format!(
            "{label_a} ran {tests_of_a}, and {label_b} ran {ran_in_b}"
        ));
    }

    if a.thresholds != b.thresholds && !b.thresholds.is_empty() {
        warnings.push(format!("the manifests' thresholds differ; those of {label_b} count, unless --threshold is given"));
    }

    let are_paired = Method::for_runs(a, b) != Method::Unpaired;
    for (run, label) in [(a, label_a), (b, label_b)] {
        warnings.extend(status_warning(run, label));
        // Drift drops out of pairs, and an outlier costs them one block.
        if !are_paired {
            let anomalies = anomalies::describe(run).into_iter();
            warnings.extend(anomalies.map(|anomaly| format!("in {label}, {anomaly}")));
        }
    }
    warnings
}

/// A gate whose sides are one commit can never close, and most often was set up wrongly.
pub(super) fn same_commit_warning(a: &Run, b: &Run) -> Option<String> {
    // A prebuilt library names its commit, and says nothing of edits.
    let is_prebuilt = Aspect::PrebuiltExecutable.value_in(a).is_some();
    let commit = a
        .commit()
        .filter(|commit| !commit.is_edited && !is_prebuilt)?;
    let are_alike = Likeness::of_run(a, &SAME_SETTINGS) == Likeness::of_run(b, &SAME_SETTINGS);
    (a.id != b.id && b.commit() == Some(commit) && are_alike).then(|| {
        let hash = git::abbreviate(commit.hash);
        format!("both sides are the commit {hash}, with the same options")
    })
}

/// Whether nothing kept a change of the machine's own speed out of the comparison.
pub(super) fn may_have_drifted(a: &Run, b: &Run) -> bool {
    is_repeated_unpinned(a) && is_repeated_unpinned(b) && shared_interleaving(a, b).is_none()
}

/// Whether armbench made the run itself, unlike a parsed log, and repeated it with unpinned clocks.
fn is_repeated_unpinned(run: &Run) -> bool {
    run.request.is_some() && run.clocks.state == ClockState::Unpinned && run.repetitions.len() > 1
}

fn request_warnings(a: &Run, b: &Run) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(changes) = list_changes(a, b, &build_options(a, b)) {
        warnings.push(format!("the build options differ: {changes}"));
    }
    if let Some(changes) = list_changes(a, b, &given_variables(a, b)) {
        warnings.push(format!("the variables differ: {changes}"));
    }
    if let Some([of_a, of_b]) = known_difference(a, b, Aspect::Arguments) {
        warnings.push(format!("the arguments differ: `{of_a}`, then `{of_b}`"));
    }
    warnings
}

/// Each option of any build in either run.
fn build_options<'a>(a: &'a Run, b: &'a Run) -> Vec<Aspect<'a>> {
    let builds = a.builds().chain(b.builds());
    let names: IndexSet<&String> = builds.flat_map(|build| build.options.keys()).collect();
    names
        .into_iter()
        .map(|name| Aspect::BuildOption(name))
        .collect()
}

/// The variables that the user gave to either run, with those that are set in A first.
///
/// The others are armbench's own, and may differ only in the folders of the instances.
fn given_variables<'a>(a: &'a Run, b: &'a Run) -> Vec<Aspect<'a>> {
    let requests = a.request.iter().chain(&b.request);
    let mut names: IndexSet<&String> = requests.flat_map(|request| request.env.keys()).collect();
    names.sort_by_key(|name| !a.env.contains_key(*name));
    names
        .into_iter()
        .map(|name| Aspect::Variable(name))
        .collect()
}

/// Lists the variables or build options among `aspects` that differ between the runs, such as
/// `THREADS from 1 to 4, DEBUG from unset to 1`. `None` if none differs.
fn list_changes(a: &Run, b: &Run, aspects: &[Aspect<'_>]) -> Option<String> {
    let changes: Vec<String> = differences(a, b, aspects)
        .iter()
        .filter_map(describe_change)
        .collect();
    if changes.is_empty() {
        return None;
    }
    Some(changes.join(", "))
}

fn describe_change(difference: &Difference<'_>) -> Option<String> {
    let (Aspect::BuildOption(name) | Aspect::Variable(name)) = difference.aspect else {
        return None;
    };
    let [from, to] = [&difference.a, &difference.b].map(|value| match value {
        Some(value) => text::quote(text::head(value, LONGEST_VALUE)),
        None => "unset".into(),
    });
    Some(format!("{name} from {from} to {to}"))
}

/// The values of `aspect` in A and in B, if both runs record one and they differ.
fn known_difference(a: &Run, b: &Run, aspect: Aspect<'_>) -> Option<[String; 2]> {
    let difference = differences(a, b, &[aspect]).pop()?;
    Some([difference.a?, difference.b?])
}

/// The differences that are news, since the user did not ask for them.
fn differences<'a>(a: &Run, b: &Run, aspects: &[Aspect<'a>]) -> Vec<Difference<'a>> {
    let mut found = Likeness::of_run(a, aspects).differences(&Likeness::of_run(b, aspects));
    found.retain(|found| !varied_settings(a, b).any(|name| follows_from(found.aspect, name)));
    found
}

/// The settings that an experiment varied between these two of its runs.
fn varied_settings<'a>(a: &'a Run, b: &'a Run) -> impl Iterator<Item = &'a str> {
    let variant = shared_interleaving(a, b).and(a.variant.as_ref());
    let names = variant.into_iter().flat_map(|own| own.settings.keys());
    names
        .map(String::as_str)
        .filter(|name| a.setting(name) != b.setting(name))
}

/// Whether varying the `setting` of this name is meant to change `aspect`.
fn follows_from(aspect: Aspect<'_>, setting: &str) -> bool {
    let variable = setting.strip_prefix(VARIABLE_PREFIX);
    match aspect {
        Aspect::Command | Aspect::Arguments => setting == COMMAND || variable.is_some(),
        Aspect::PinnedClocks => ClockKind::ALL
            .map(ClockKind::setting_name)
            .contains(&setting),
        Aspect::Affinity => setting == CPUS,
        Aspect::LocalSizes | Aspect::Measuring => setting == LOCAL_SIZE,
        Aspect::Variable(name) => variable == Some(name),
        Aspect::BuildOption(name) => {
            setting.strip_prefix(OPTION_PREFIX) == Some(name) || variable.is_some()
        }
        _ => false,
    }
}

fn status_warning(run: &Run, label: &str) -> Option<String> {
    let status = run.status.word();
    (run.status != Status::Passed).then(|| format!("{label} did not pass: its status is {status}"))
}
