//! Notices when runs that are set side by side did not measure the build that their settings suggest.

use super::circumstances::instance_name;
use super::likeness::{Aspect, Likeness};
use crate::record::Run;
use crate::support::text;
use indexmap::IndexSet;
use std::collections::HashMap;

/// How many changed files a warning names.
const FILES_NAMED: usize = 5;

/// Runs that agree in these should have one build. The executable is among them because the
/// fingerprint of a prebuilt instance covers only the executable that ran.
const SAME_BUILD: [Aspect<'static>; 4] = [
    Aspect::Instance,
    Aspect::BuildSettings,
    Aspect::PrebuiltExecutable,
    Aspect::Compilers,
];

/// Warnings about what changed between the points of a sweep, other than their settings.
pub(super) fn across_points(runs: &[&Run]) -> Vec<String> {
    let mut warnings = Vec::new();
    for subject in changed_subjects(runs) {
        warnings.push(format!("{subject} changed between its points"));
    }

    let unaffected = unaffected_by_settings(runs);
    if unaffected > 0 {
        let points = text::count(unaffected, "point");
        warnings.push(format!(
            "{points} had the same executables as a point with other build settings; \
             check that the build uses those settings"
        ));
    }
    warnings
}

/// Warnings about what differs between the files of two runs that are compared.
pub(super) fn between(a: &Run, b: &Run) -> Vec<String> {
    let mut warnings = Vec::new();
    for subject in changed_subjects(&[a, b]) {
        warnings.push(format!("{subject} changed between the runs"));
    }
    if unaffected_by_settings(&[a, b]) > 0 {
        let warning = "the two builds have other settings, but the same executables";
        warnings.push(warning.into());
    }
    warnings
}

/// What is not the same in all of `runs` that use it, in words that can begin a sentence.
fn changed_subjects(runs: &[&Run]) -> IndexSet<String> {
    let by_source = differing(runs, &[Aspect::Instance], Aspect::InstanceSource);
    let by_build = differing(runs, &SAME_BUILD, Aspect::InstanceFingerprint);
    let mut subjects = IndexSet::new();
    for name in by_source
        .into_iter()
        .chain(by_build)
        .filter_map(instance_name)
    {
        subjects.insert(format!("the instance {name}"));
    }

    let mut programs = differing(runs, &[Aspect::RequestedProgram], Aspect::ProgramSource);
    // A program is built again with its library, which needs no second warning.
    if subjects.is_empty() {
        let same_request = [Aspect::RequestedProgram, Aspect::RequestedVariables];
        let alike = [&SAME_BUILD[..], &same_request].concat();
        programs.extend(differing(runs, &alike, Aspect::ProgramFingerprint));
    }
    for name in programs.iter().filter_map(|run| run.program.as_ref()) {
        subjects.insert(format!("the build of the program {name}"));
    }

    subjects.extend(changed_files(runs).into_iter().take(FILES_NAMED));
    subjects
}

/// The runs that differ in `aspect` from the first run that is like them in `alike`. A run that
/// does not say is left out.
fn differing<'a>(runs: &[&'a Run], alike: &[Aspect<'_>], aspect: Aspect<'_>) -> Vec<&'a Run> {
    let mut firsts = HashMap::new();
    let mut found = Vec::new();
    for &run in runs {
        if let Some(value) = aspect.value_in(run) {
            let first = firsts.entry(Likeness::of_run(run, alike));
            if *first.or_insert_with(|| value.clone()) != value {
                found.push(run);
            }
        }
    }
    found
}

fn changed_files(runs: &[&Run]) -> IndexSet<String> {
    let mut firsts: HashMap<_, &String> = HashMap::new();
    let mut changed = IndexSet::new();
    for run in runs {
        for input in &run.inputs {
            // A variable may choose between two files that get one name.
            let key = ("input", input.source.as_ref().unwrap_or(&input.name), None);
            let is_built = input.source.is_none() && run.fingerprint.is_some();
            if !is_built && *firsts.entry(key).or_insert(&input.sha256) != &input.sha256 {
                changed.insert(format!("the input {}", input.name));
            }
        }
        for file in &run.files {
            // Each board has its own system files, and each instance its own scripts.
            let key = (
                "file",
                &file.name,
                Some((run.board_label(), instance_name(run))),
            );
            if *firsts.entry(key).or_insert(&file.digest) != &file.digest {
                changed.insert(format!("the file {}", file.name));
            }
        }
    }
    changed
}

/// How many runs had the executables of an earlier run of their instance with other build settings.
fn unaffected_by_settings(runs: &[&Run]) -> usize {
    let mut built = runs.to_vec();
    built.retain(|run| Aspect::BuiltExecutables.value_in(run).is_some());
    let alike = [Aspect::Instance, Aspect::BuiltExecutables];
    differing(&built, &alike, Aspect::BuildSettings).len()
}
