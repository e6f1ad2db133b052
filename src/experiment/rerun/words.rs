//! The command line of a rerun. Of a stored run's words, it takes only those that are safe to take.

use crate::project::manifest::Recipe;
use crate::record::setting_name::{COMMAND, OPTION_PREFIX};
use crate::record::{Run, flag_name};
use crate::support::error::{Error, Result};
use crate::support::text;
use crate::support::values::Variables;

/// The flags that mean the same on any machine. The others name its files or its boards.
const PORTABLE_FLAGS: [&str; 20] = [
    "--repetitions",
    "--precision",
    "--budget",
    "--cpu-freq",
    "--gpu-freq",
    "--mem-freq",
    "--cooldown",
    "--sleep",
    "--cpus",
    "--profile",
    "--intercept",
    "--lws",
    "--capture",
    "--dvdt-prof",
    "--counters",
    "--metric",
    "--warmup",
    "--setup",
    "--prepare",
    "--cleanup",
];

pub(super) fn check_can_be_repeated(run: &Run) -> Result<()> {
    let refusal = |cause: &str| Error::usage(format!("{} {cause}", run.id));
    let Some(request) = &run.request else {
        return Err(refusal("is a parsed log, so it does not say what to run"));
    };
    if !["run", "benchmark"].contains(&run.mode.as_str()) {
        let line = run.command_line(None).unwrap_or_default();
        return Err(refusal("is no run or benchmark").help(format!("it was made by: {line}")));
    }
    if request.reruns.is_some() {
        return Err(refusal("ran only the failed tests of another run").help("rerun that one"));
    }
    let has_subject = match (&run.command, &run.program) {
        (Some(_), Some(program)) => text::is_plain_name(program),
        _ => run.setting(COMMAND).is_some(),
    };
    if !has_subject {
        return Err(
            refusal("has no program that could be given a folder here").help(text::PLAIN_NAME_RULE)
        );
    }
    Ok(())
}

/// `recipes` are those of the library and of the program.
pub(super) fn of(
    run: &Run,
    instance: Option<&String>,
    recipes: [Option<&Recipe>; 2],
    caveats: &mut Vec<String>,
) -> Vec<String> {
    let request = run.request.clone().unwrap_or_default();
    let mut words = vec![run.mode.clone()];
    if let (Some(command), Some(program)) = (&run.command, &run.program) {
        words.extend([program.clone(), format!("--cmd-key={command}")]);
        words.extend(instance.map(|name| format!("--instance={name}")));
    } else {
        words.extend(run.setting(COMMAND).map(|line| format!("--command={line}")));
        words.extend(run.commit().map(|commit| format!("--rev={}", commit.hash)));
        caveats.push(
            "a --command has no manifest, so it starts in this folder, with this folder's files"
                .into(),
        );
    }

    let mut env = compiler_flags(run, recipes);
    env.extend(request.env);
    words.extend(
        env.iter()
            .map(|(name, value)| format!("--env={name}={value}")),
    );
    for (name, value) in run.variant.clone().unwrap_or_default().build_options() {
        words.push(format!(
            "--set={}={value}",
            name.trim_start_matches(OPTION_PREFIX)
        ));
    }
    for flag in request.flags {
        if PORTABLE_FLAGS.contains(&flag_name(&flag)) {
            words.push(flag);
        } else {
            caveats.push(format!(
                "{flag} is left out, since it names a file or a board"
            ));
        }
    }
    words.extend(request.shard.map(|shard| format!("--shard={shard}")));
    if request.known_failures.is_some() {
        caveats
            .push("its file of known failures is not kept, so those tests count as failed".into());
    }
    if run.command.is_some() && !request.args.is_empty() {
        words.push("--".into());
        words.extend(request.args);
    }
    words
}

/// The flags that the run's builds took from their user's environment, where a build here would get
/// others. The compilers stay this machine's.
fn compiler_flags(run: &Run, recipes: [Option<&Recipe>; 2]) -> Variables {
    let builds = [
        run.instance
            .known
            .as_ref()
            .map(|instance| &instance.provenance),
        run.build.as_ref(),
    ];
    let mut flags = Variables::new();
    for (build, recipe) in builds.into_iter().zip(recipes) {
        let (Some(build), Some(recipe)) = (build, recipe) else {
            continue;
        };
        for (name, value) in build
            .environment
            .iter()
            .filter(|(name, _)| name.ends_with("FLAGS"))
        {
            let here = std::env::var(name)
                .ok()
                .or_else(|| recipe.environment.get(name).cloned());
            if here.unwrap_or_default() != *value {
                flags.insert(name.clone(), value.clone());
            }
        }
    }
    flags
}
