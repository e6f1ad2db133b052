//! The flags of `benchmark` that make variants, and those for what runs around the repetitions.

use crate::experiment::{Axis, Effect, RunSpec, Setting};
use crate::plan::HookSettings;
use crate::record::ClockKind;
use crate::support::error::{Error, Result};
use clap::Args;
use indexmap::IndexMap;

// Each combination of these flags' values is a variant, and the first is the baseline.
#[derive(Debug, Args)]
#[command(next_help_heading = "Variants")]
pub(crate) struct VariantArgs {
    /// A command line to time, with no manifest and no shell; give several to compare them
    #[arg(long = "command", value_name = "LINE", conflicts_with_all = ["program", "cmd_key", "instance", "set", "resume", "rerun_failed", "shard", "known_failures"])]
    pub command_lines: Vec<String>,
    /// Compare values of a variable, or of cpu-freq, gpu-freq, mem-freq, cpus, lws or set.OPTION
    #[arg(long, value_name = "NAME=A,B", value_parser = name_and_value)]
    pub vary: Vec<(String, String)>,
    /// A git revision of the instance's source, else of the program's folder; . is the working tree
    #[arg(long = "rev", value_name = "REV")]
    pub revisions: Vec<String>,
    /// Build with this option, in a folder of its own
    #[arg(long, value_name = "OPTION=VALUE", value_parser = name_and_value)]
    pub set: Vec<(String, String)>,
}

// What runs around the repetitions, and is not timed.
#[derive(Debug, Args)]
#[command(next_help_heading = "Untimed steps")]
pub(crate) struct HookArgs {
    /// Start the program so often before its first repetition
    #[arg(short, long, value_name = "N")]
    pub warmup: Option<u16>,
    /// For --command: a shell line such as make, to run once in the current folder or in each revision's
    #[arg(long, value_name = "LINE", conflicts_with_all = ["program", "cmd_key", "instance"])]
    pub setup: Option<String>,
    /// A shell line to run before each start; once for all, or once for each --command
    #[arg(long, value_name = "LINE")]
    pub prepare: Vec<String>,
    /// A shell line to run once, after a variant's last start; may be given as --prepare is
    #[arg(long, value_name = "LINE")]
    pub cleanup: Vec<String>,
}

/// An axis of one value for each `--set`. Of two values for one option, the later wins.
pub(super) fn option_axes(given: &[(String, String)]) -> Vec<Axis> {
    let options: IndexMap<_, _> = given.iter().cloned().collect();
    let axis =
        |(option, value): (String, String)| vec![Setting::new(Effect::BuildOption(option), &value)];
    options.into_iter().map(axis).collect()
}

pub(super) fn name_and_value(text: &str) -> std::result::Result<(String, String), String> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.into(), value.into())),
        _ => Err("write a name, `=`, and a value".into()),
    }
}

impl VariantArgs {
    /// Gives `spec` its command lines, axes and hooks. Refuses a setting that it has already.
    pub(super) fn add_to(&self, spec: &mut RunSpec, hooks: &HookArgs) -> Result<()> {
        hooks.check_counts(self.command_lines.len())?;
        spec.settings.hooks = hooks.settings(0);
        for (index, line) in self.command_lines.iter().enumerate() {
            let HookSettings {
                prepare, cleanup, ..
            } = hooks.settings(index);
            let effect = Effect::Command { prepare, cleanup };
            spec.command_lines.push(Setting::new(effect, line));
        }

        let revision = |name: &String| Setting::new(Effect::Revision, name);
        spec.axes
            .push(self.revisions.iter().map(revision).collect());
        spec.axes.extend(option_axes(&self.set));
        for axis in self.varied_axes()? {
            check_is_open(&axis[0], spec)?;
            // Each side is profiled, so that they differ in nothing else.
            spec.profiler.is_requested |= matches!(axis[0].effect, Effect::LocalSize(_));
            spec.axes.push(axis);
        }
        Ok(())
    }

    fn varied_axes(&self) -> Result<Vec<Axis>> {
        let mut by_name: IndexMap<&str, Vec<&str>> = IndexMap::new();
        for (name, values) in &self.vary {
            by_name.entry(name).or_default().push(values);
        }

        let mut varied = Vec::new();
        for (name, given) in by_name {
            let axis = Setting::vary(name, &given).map_err(|help| {
                Error::usage(format!("cannot vary `{name}` as `{}`", given.join(" "))).help(help)
            })?;
            if axis.len() == 1 {
                let error = Error::usage(format!("--vary {name} has only one value"));
                return Err(error.help(format!("write --vary {name}=A,B, or repeat the flag")));
            }
            varied.push(axis);
        }
        Ok(varied)
    }
}

/// Fails if another flag gives `varied` a value too, or if it cannot have an effect.
fn check_is_open(varied: &Setting, spec: &RunSpec) -> Result<()> {
    let name = varied.name();
    let has_clock_flag = |kind: ClockKind| {
        let benchmark = spec.settings.benchmark.as_ref();
        benchmark.is_some_and(|benchmark| benchmark.clocks.choice(kind).is_some())
    };
    let is_fixed = match &varied.effect {
        Effect::Variable(variable) if is_in_setup(variable, spec) => {
            let error = Error::usage(format!("--setup runs once, so it cannot follow {variable}"));
            return Err(error.help("use --prepare, or a manifest with a [build]"));
        }
        Effect::Variable(variable) => spec.env.iter().any(|(given, _)| given == variable),
        Effect::Clock(kind, _) => has_clock_flag(*kind),
        Effect::Cpus(_) => spec.settings.cpus.is_some(),
        Effect::BuildOption(_) if !spec.command_lines.is_empty() => {
            let error = Error::usage(format!("a --command has no build, so it has no {name}"));
            return Err(error.help("give the program a manifest with a [build]"));
        }
        _ => false,
    };
    if is_fixed || spec.axes.iter().flatten().any(|other| other.name() == name) {
        let error = Error::usage(format!("{name} is varied, and another flag sets it too"));
        return Err(error.help("leave out one of them"));
    }
    Ok(())
}

fn is_in_setup(variable: &str, spec: &RunSpec) -> bool {
    let line = spec.settings.hooks.setup.as_deref().unwrap_or_default();
    line.contains(&format!("{{{variable}}}")) || line.contains(&format!("${variable}"))
}

impl HookArgs {
    fn check_counts(&self, commands: usize) -> Result<()> {
        for (flag, lines) in [("--prepare", &self.prepare), ("--cleanup", &self.cleanup)] {
            if lines.len() > 1 && lines.len() != commands {
                let error = Error::usage(format!("{flag} is given {} times", lines.len()));
                return Err(error.help("give it once, or once for each --command"));
            }
        }
        Ok(())
    }

    /// The hooks of the `--command` with this index.
    fn settings(&self, command: usize) -> HookSettings {
        let pick = |lines: &[String]| lines.get(command).or(lines.first()).cloned();
        HookSettings {
            warmup: self.warmup.map(usize::from),
            setup: self.setup.clone(),
            prepare: pick(&self.prepare),
            cleanup: pick(&self.cleanup),
        }
    }
}
