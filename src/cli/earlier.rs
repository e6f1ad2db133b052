//! `--resume` and `--rerun-failed`: the earlier run says what to run.

use super::Context;
use super::args::LaunchArgs;
use crate::plan::Earlier;
use crate::record::Status;
use crate::support::error::{Error, Result};

/// Fills in `args` from the earlier run. For a rerun, what the user gave wins; a resumed run must stay the same.
pub(crate) fn apply(
    context: &Context,
    args: &mut LaunchArgs,
    is_benchmark: bool,
) -> Result<Option<Earlier>> {
    let resumes = args.suite.resume.is_some();
    let Some(wanted) = args
        .suite
        .resume
        .as_ref()
        .or(args.suite.rerun_failed.as_ref())
    else {
        return Ok(None);
    };
    let folder = context.store.find(wanted)?;
    let run = folder.load()?;
    let (id, instance) = (run.id, run.instance.known);
    let refuse = |why: &str, help: &str| Err(Error::usage(format!("{id} {why}")).help(help));
    let Some(request) = run.request else {
        return refuse(
            "is a parsed log, so it does not say what to run",
            "run the suite with a FILTER",
        );
    };
    let selection = &mut args.selection;
    if resumes {
        let differs = |given: &Option<String>, stored: Option<&String>| {
            given.as_ref().is_some_and(|given| {
                stored.is_none_or(|stored| {
                    given.trim_start_matches("program:").replace('_', "-")
                        != stored.replace('_', "-")
                })
            })
        };
        let changes_env = selection
            .env
            .iter()
            .any(|(name, value)| run.env.get(name) != Some(&super::ck::undouble(name, value)));
        if is_benchmark {
            return refuse(
                "cannot be resumed as a benchmark: a part of a suite has no time of its own",
                "use `armbench run --resume`",
            );
        }
        if matches!(run.status, Status::Passed | Status::NoTests) {
            return refuse(
                "ran to its end, so there is nothing to resume",
                "`armbench results show` has its result",
            );
        }
        if request.reruns.is_some() {
            return refuse(
                "ran only earlier failures, and cannot be resumed",
                "run --rerun-failed again",
            );
        }
        if changes_env
            || !args.extra_args.is_empty()
            || differs(&selection.cmd_key, run.command.as_ref())
            || differs(
                &selection.instance.first().cloned(),
                instance.as_ref().map(|instance| &instance.name),
            )
        {
            return refuse(
                "had other settings, and a resumed run keeps them",
                "give only --resume RUN",
            );
        }
        selection.program = None;
        args.suite.shard = request.shard.and_then(|shard| shard.parse().ok());
        args.labels.name = args.labels.name.take().or(run.name);
        args.labels.tags.extend(run.tags);
    } else if !folder.has_failures() {
        return refuse("has no failed test", "there is nothing to run again");
    }
    if !resumes
        && matches!(
            run.status,
            Status::Incomplete | Status::Interrupted | Status::TimedOut
        )
    {
        super::output::warning(&format!(
            "{id} did not run to its end, and tests without a verdict are not run again; --resume runs those"
        ));
    }
    if selection.target.target.is_empty() {
        selection
            .target
            .target
            .extend(run.target.map(|target| target.name));
    }
    selection.program.get_or_insert(request.program);
    selection.cmd_key = selection.cmd_key.take().or(run.command);
    if selection.instance.is_empty() {
        selection
            .instance
            .extend(instance.as_ref().map(|instance| instance.name.clone()));
    }
    selection.env.splice(..0, request.env);
    args.extra_args.splice(..0, request.args);
    args.suite.known_failures = args.suite.known_failures.take().or(request.known_failures);
    let resumes_build = resumes.then(|| {
        instance
            .map(|instance| instance.provenance)
            .unwrap_or_default()
    });
    Ok(Some(Earlier {
        id,
        verdicts: folder.verdicts_file(),
        resumes_build,
    }))
}
