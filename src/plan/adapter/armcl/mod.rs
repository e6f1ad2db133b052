//! The Arm Compute Library's executables and their arguments.

mod checks;
mod example;
mod instruments;
pub(super) mod naming;
mod targets;

pub(crate) use checks::Checks;
pub(crate) use targets::target;

use super::Setting;
use crate::event::Events;
use crate::parse::Format;
use crate::plan::{Launch, Listing, OpenCl, Suite};
use crate::project::manifest::{Expect, Rooted, SOURCE_DIR};
use crate::support::error::{Error, Result};
use crate::support::values::Variables;
use example::Example;
use serde::{Deserialize, Serialize};

pub(crate) const OPENCL_NAMES: [&str; 3] = ["libOpenCL.so", "libGLES_mali.so", "libmali.so"];
const KERNEL_SOURCES: &str = "src/core/CL/cl_kernels";
const SAMPLES_FILE: &str = "armcl.json";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Backend {
    Neon,
    OpenCl,
}

pub(crate) fn adapt(launch: &mut Launch, setting: &Setting<'_>, events: Events<'_>) -> Result<()> {
    let name = setting
        .target
        .as_deref()
        .and_then(|target| target.rsplit('/').next())
        .unwrap_or_default();
    let has_framework = name.starts_with("benchmark_graph_") || name.starts_with("arm_compute_");
    let mut checks = Checks::default();
    if name.starts_with("graph_") {
        let example = Example::translate(
            &std::mem::take(&mut launch.args),
            name,
            launch,
            setting,
            &mut checks,
        )?;
        launch.args = example;
    } else if has_framework {
        if name.starts_with("benchmark_graph_") {
            gather_example_args(name, launch, setting, &mut checks)?;
        }
        instruments::adapt(launch, setting, &mut checks, events)?;
        adapt_framework(launch, setting)?;
    }
    let runs_nothing = has_flag(launch, "--help") || has_flag(launch, "--list-tests");
    if name == "arm_compute_validation"
        && !runs_nothing
        && launch.parser == Some(Format::Armcl)
        && value_of(launch, "--filter-id", setting).is_none()
    {
        // Without a line for each test, there is no telling where it died.
        let is_followed = value_of(launch, "--log-level", setting).is_none()
            && !has_flag(launch, "--stop-on-error");
        launch.suite = is_followed.then(|| Suite {
            list: "--list-tests".into(),
            select: "--filter-id=".into(),
        });
    }
    if !is_off(setting.options, "opencl") {
        let is_used = checks.backend != Some(Backend::Neon) && !runs_nothing;
        launch.opencl = Some(OpenCl {
            names: OPENCL_NAMES.map(Into::into).into(),
            driver: setting.tree.instance.opencl_library.clone(),
            is_hosts_driver: false,
            is_used,
            takes_first_device: true,
        });
    }
    // Without embedded kernels, ArmCL reads them from the working folder.
    let is_embedded =
        setting.options.contains_key("embed_kernels") && !is_off(setting.options, "embed_kernels");
    if !is_embedded && setting.tree.instance.path.join(KERNEL_SOURCES).is_dir() {
        launch.links.insert(
            "cl_kernels".into(),
            Rooted::root(SOURCE_DIR).join(KERNEL_SOURCES),
        );
    }
    launch.checks = (launch.parser == Some(Format::Armcl) && !runs_nothing)
        .then_some(super::Checks::Armcl(checks));
    Ok(())
}

/// Merges every `--example_args=` into one, in the instance's dialect.
fn gather_example_args(
    name: &str,
    launch: &mut Launch,
    setting: &Setting<'_>,
    checks: &mut Checks,
) -> Result<()> {
    const FLAG: &str = "--example_args=";
    if let Some(stray) = launch
        .args
        .iter()
        .find(|arg| example::is_example_option(&arg.0))
    {
        let error = Error::usage(format!(
            "{name} ignores `{}` outside its example's arguments",
            stray.0
        ));
        return Err(error.help(format!("pass it with --env ARGS={}", stray.0)));
    }
    let place = launch
        .args
        .iter()
        .position(|arg| arg.0.starts_with(FLAG))
        .unwrap_or(launch.args.len());
    let given: Vec<Rooted> = launch
        .args
        .extract_if(.., |arg| arg.0.starts_with(FLAG))
        .map(|arg| Rooted(arg.0[FLAG.len()..].into()))
        .collect();
    let items = Example::translate(&given, name, launch, setting, checks)?;
    if let Some(item) = items
        .iter()
        .map(|item| item.text(setting.roots))
        .find(|item| item.contains([' ', ',']))
    {
        let error = Error::usage(format!("{name} would cut `{item}` at its space or comma"));
        return Err(error.help("use a path without either, or a symbolic link to it"));
    }
    if !items.is_empty() {
        launch.args.insert(
            place,
            Rooted(format!(
                "{FLAG}{}",
                items
                    .into_iter()
                    .map(|item| item.0)
                    .collect::<Vec<_>>()
                    .join(",")
            )),
        );
    }
    Ok(())
}

fn adapt_framework(launch: &mut Launch, setting: &Setting<'_>) -> Result<()> {
    for (flag, least) in [("--iterations", 1), ("--seed", 0)] {
        if let Some(value) = value_of(launch, flag, setting)
            .filter(|value| !value.parse::<u32>().is_ok_and(|number| number >= least))
        {
            return Err(Error::usage(format!(
                "{} must be a whole number from {least} up, not `{value}`",
                flag[2..].to_uppercase()
            )));
        }
    }
    if let Some(filter) = value_of(launch, "--filter", setting) {
        check_filter(&filter)?;
        let listing = Listing {
            args: vec!["--list-tests".into(), "--mode=all".into()],
            filter,
        };
        launch.listing = value_of(launch, "--filter-id", setting)
            .is_none()
            .then_some(listing);
    }
    if launch.terminal {
        launch.args.push(Rooted::literal("--no-color-output"));
    }
    if launch.expect == Expect::Metrics && launch.parser == Some(Format::Armcl) {
        let own = value_of(launch, "--json-file", setting);
        launch.args.extend(
            own.is_none()
                .then(|| Rooted(format!("--json-file={SAMPLES_FILE}"))),
        );
        launch.samples = Some((
            own.unwrap_or_else(|| SAMPLES_FILE.into()),
            Format::ArmclJson,
        ));
    }
    Ok(())
}

/// ArmCL's dialect is ECMAScript, so only mistakes in both dialects are caught here.
fn check_filter(filter: &str) -> Result<()> {
    use regex_syntax::ast::{ErrorKind, parse::Parser};
    match Parser::new().parse(filter) {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::GroupUnclosed | ErrorKind::GroupUnopened
            ) || filter.starts_with('*') =>
        {
            let error = Error::usage(format!(
                "FILTER `{filter}` is not a regular expression: {}",
                error.kind()
            ));
            Err(error.help(r"it is not a glob: write `.*` for any text and `\(` for a bracket"))
        }
        _ => Ok(()),
    }
}

fn has_flag(launch: &Launch, flag: &str) -> bool {
    launch.args.iter().any(|arg| arg.0 == flag)
}

/// Of a repeated option, ArmCL takes the last.
fn value_of(launch: &Launch, flag: &str, setting: &Setting<'_>) -> Option<String> {
    launch.args.iter().rev().find_map(|arg| {
        Some(
            arg.text(setting.roots)
                .strip_prefix(flag)?
                .strip_prefix('=')?
                .into(),
        )
    })
}

/// SCons's spellings of a boolean.
fn switch(value: &str) -> Option<bool> {
    match value.to_lowercase().as_str() {
        "1" | "y" | "yes" | "t" | "true" | "on" => Some(true),
        "0" | "n" | "no" | "f" | "false" | "off" => Some(false),
        _ => None,
    }
}

fn is_off(options: &Variables, option: &str) -> bool {
    options
        .get(option)
        .is_some_and(|value| switch(value) == Some(false))
}
