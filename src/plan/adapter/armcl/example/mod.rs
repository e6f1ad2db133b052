//! Puts a graph's own arguments in the instance's dialect. They were positional until v18.05 and
//! are named since; either version takes the other's dialect without complaint and runs on the CPU.

mod named;
mod paths;
mod positional;
mod request;
mod seeding;

use super::checks::{ArmclChecks, Backend};
use super::options;
use crate::plan::Launch;
use crate::plan::adapter::LaunchContext;
use crate::project::manifest::Rooted;
use crate::support::error::{Error, Result};
use crate::support::text::pattern;
use request::{GraphRequest, GraphTarget};
use std::mem;

/// The framework's flag that carries the graph's arguments, with commas between them.
const EXAMPLE_ARGS: &str = "--example_args=";

/// For a graph that is an executable of its own, whose arguments are all the graph's.
pub(super) fn adapt_plain(
    executable: &str,
    launch: &mut Launch,
    context: &LaunchContext<'_>,
    checks: &mut ArmclChecks,
) -> Result<()> {
    let given = mem::take(&mut launch.args);
    launch.args = translate(&given, executable, launch, context, checks)?;
    Ok(())
}

/// For a graph inside the test framework. Every `--example_args=` is merged into the first.
pub(super) fn adapt_wrapped(
    executable: &str,
    launch: &mut Launch,
    context: &LaunchContext<'_>,
    checks: &mut ArmclChecks,
) -> Result<()> {
    check_no_stray_option(executable, &launch.args)?;

    let carries_args = |arg: &Rooted| arg.0.starts_with(EXAMPLE_ARGS);
    let position = launch
        .args
        .iter()
        .position(carries_args)
        .unwrap_or(launch.args.len());
    let given: Vec<Rooted> = launch
        .args
        .iter()
        .filter_map(|arg| Some(Rooted(arg.0.strip_prefix(EXAMPLE_ARGS)?.into())))
        .collect();
    launch.args.retain(|arg| !carries_args(arg));

    let graph_args = translate(&given, executable, launch, context, checks)?;
    for arg in &graph_args {
        check_stays_whole(executable, &arg.text(context.roots))?;
    }
    if !graph_args.is_empty() {
        let texts: Vec<String> = graph_args.into_iter().map(|arg| arg.0).collect();
        launch.args.insert(
            position,
            Rooted(format!("{EXAMPLE_ARGS}{}", texts.join(","))),
        );
    }
    Ok(())
}

/// Fails for an option of the graph, such as `--target=CL`, that stands outside `--example_args=`,
/// where the framework would ignore it.
fn check_no_stray_option(executable: &str, args: &[Rooted]) -> Result<()> {
    let graph_option = pattern!(
        "^--(target|threads|type|layout|fast-math|enable-tuner|tuner-file|tuner-mode|data|image|labels|batches)(=|$)"
    );
    let Some(Rooted(stray)) = args.iter().find(|arg| graph_option.is_match(&arg.0)) else {
        return Ok(());
    };
    let error = Error::usage(format!(
        "{executable} ignores `{stray}` outside its example's arguments"
    ));
    Err(error.help(format!("pass it with --env ARGS={stray}")))
}

fn check_stays_whole(executable: &str, arg: &str) -> Result<()> {
    if arg.contains([' ', ',']) {
        let error = Error::usage(format!(
            "{executable} would cut `{arg}` at its space or comma"
        ));
        return Err(error.help("use a path without either, or a symbolic link to it"));
    }
    Ok(())
}

/// The graph's arguments in the instance's dialect. The files that they name are added to
/// `launch`, and what the graph must print to `checks`.
fn translate(
    given: &[Rooted],
    executable: &str,
    launch: &mut Launch,
    context: &LaunchContext<'_>,
    checks: &mut ArmclChecks,
) -> Result<Vec<Rooted>> {
    let mut request = GraphRequest::parse(given, context.roots)?;
    seeding::apply(&mut request, launch, context)?;
    checks.backend = request.target.map(GraphTarget::backend);
    if let Some(backend) = checks.backend {
        check_is_built(backend, context)?;
    }
    if checks.backend == Some(Backend::Neon) && request.is_fp16() {
        check_has_neon_fp16(context)?;
    }

    let has_named_options = context.tree.has_feature("named-options");
    checks.dialect_is_guessed = has_named_options.is_none();
    let args = if has_named_options == Some(false) {
        positional::spell(request, executable, launch, context)?
    } else {
        named::spell(request, executable, launch, context, checks)?
    };
    Ok(args
        .iter()
        .map(|arg| paths::rooted(arg, context.roots))
        .collect())
}

/// Without the backend, ArmCL runs on the other one and still prints the one that was asked for.
fn check_is_built(backend: Backend, context: &LaunchContext<'_>) -> Result<()> {
    let option = match backend {
        Backend::Neon => "neon",
        Backend::OpenCl => "opencl",
    };
    if !options::is_off(context.options, option) {
        return Ok(());
    }
    let error = Error::usage(format!(
        "instance `{}` is built with {option}=0, so the graph would run on the other backend",
        context.tree.instance.name
    ));
    Err(error.help(format!(
        "choose the other backend, or add an instance with `--set {option}=1` (Neon needs an Arm machine)"
    )))
}

/// ArmCL would say that the CPU lacks FP16, even if only the build does.
fn check_has_neon_fp16(context: &LaunchContext<'_>) -> Result<()> {
    let arch = context.options.get("arch").map_or("", String::as_str);
    let is_before_fp16 = ["arm64-v8a", "armv8a"].contains(&arch);
    if !is_before_fp16 || options::is_on(context.options, "multi_isa") {
        return Ok(());
    }
    let error = Error::usage(format!(
        "instance `{}` is built with arch={arch}, which has no FP16 kernels for Neon",
        context.tree.instance.name
    ));
    Err(error.help(
        "add an instance with `--set multi_isa=1`, or with `--set arch=arm64-v8.2-a`; \
         the board's /proc/cpuinfo must list asimdhp",
    ))
}
