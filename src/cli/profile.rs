//! `profile`, and the profiler's flags on other commands.

use super::args::{ProfileArgs, ProfilerArgs};
use super::site::Site;
use super::{Context, run, summary};
use crate::board::Choice;
use crate::cli::exit::Exit;
use crate::plan::{self, Benchmark, Profiling, Repetitions, RunSettings};
use crate::record::{ClockKind, LocalSize, Request};
use crate::support::error::{Error, Result};
use crate::support::values::Variables;
use std::io::IsTerminal;

/// Any of the profiler's flags turns it on. dvdt-prof's variables are taken out of `env`.
pub(crate) fn profiling(
    context: &Context,
    args: ProfilerArgs,
    is_asked: bool,
    env: &mut Variables,
) -> Result<Option<Profiling>> {
    let mut variable = |name: &str| {
        env.shift_remove(name)
            .or_else(|| std::env::var(name).ok().filter(|_| args.dvdt_prof))
    };
    let all_null = variable("DVDT_PROF_LWS_NULL")
        .filter(|value| !matches!(value.as_str(), "" | "0" | "no"))
        .map(|_| "*:null");
    let listed = variable("DVDT_PROF_LWS").unwrap_or_default();
    let parse = |word: &str| {
        word.parse()
            .map_err(|help| Error::usage(format!("DVDT_PROF_LWS has `{word}`")).help(help))
    };
    let words = all_null
        .into_iter()
        .chain(listed.trim_matches('"').split_whitespace());
    let mut local_sizes: Vec<LocalSize> = words.map(parse).collect::<Result<_>>()?;
    for size in args.lws {
        local_sizes.retain(|earlier| earlier.kernel != size.kernel);
        local_sizes.push(size);
    }
    let is_on = is_asked
        || args.capture.is_some()
        || args.dvdt_prof
        || args.intercept.is_some()
        || args.forwarder.is_some()
        || !local_sizes.is_empty();
    Ok(is_on.then(|| Profiling {
        intercept: args.intercept.unwrap_or_default(),
        local_sizes,
        details: args.dvdt_prof,
        capture: args.capture.map(|capture| plan::Capture {
            limit: args.capture_limit.unwrap_or(capture.limit),
            ..capture
        }),
        forwarder: args
            .forwarder
            .map(|path| context.workspace.current_folder.join(path)),
    }))
}

pub(crate) fn profile(context: &Context, args: ProfileArgs) -> Result<Exit> {
    let mut env: Variables = args.env.into_iter().collect();
    let is_once = args.repetitions == Repetitions::Exactly(1);
    let mut clocks = args.frequencies.request(false);
    clocks.cpu.get_or_insert_with(Choice::keep);
    clocks.gpu.get_or_insert_with(Choice::keep);
    let pins = ClockKind::ALL
        .into_iter()
        .any(|kind| clocks.is_asked_by_flag(kind));
    let settings = RunSettings {
        profiling: profiling(context, args.profiler, true, &mut env)?,
        request: Request {
            env,
            args: args.command,
            ..Request::default()
        },
        benchmark: (pins || !is_once).then(|| Benchmark::new(args.repetitions, clocks)),
        ..run::settings(args.limits, args.labels, args.no_wait)
    };
    // A program in the background cannot read the terminal, and only one repetition could read a pipe.
    let reads_stdin = is_once && !std::io::stdin().is_terminal();
    let plan = plan::bare(
        settings,
        args.opencl_library,
        &context.workspace.current_folder,
        reads_stdin,
    )?;
    context.progress.live.set(is_once);
    let outcome = Site::open(context, args.target.only_target(context)?)?
        .execute(context, &[plan])?
        .swap_remove(0);
    summary::report(
        context,
        &outcome.stored.run,
        Some(&outcome.stored.folder),
        is_once,
    )?;
    Ok(outcome.failure.into())
}
