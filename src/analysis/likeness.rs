//! Whether two runs measured the same thing, and in which aspects they differ.
//!
//! What counts as the same depends on who asks: a comparison, a history and a sweep each name the
//! aspects that they care about.

use super::circumstances::{instance_name, pinned_clocks};
use crate::record::{Machine, OpenClDevice, PowerMode, Provenance, Request, Run, Sweep};
use crate::support::text;
use indexmap::IndexSet;
use std::collections::BTreeMap;

/// The kind of instance, as a result spells it, that armbench did not build.
const PREBUILT: &str = "prebuilt";

/// One way in which two runs can differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Aspect<'a> {
    /// The names of the program and of its command.
    Command,
    /// The program as the user gave it: a name or a folder.
    RequestedProgram,
    /// All the variables that the user gave, in any order.
    RequestedVariables,
    /// The value that the program got for this variable.
    Variable(&'a str),
    Arguments,
    Shard,

    /// The machine's name together with its model.
    Board,
    /// All that tells one board from another, even if both are called `localhost`.
    BoardIdentity,
    BoardModel,
    CpuModel,
    CoreCount,
    LinuxKernel,
    /// Where a host sent the run.
    Target,
    OpenClDevice,
    OpenClDriver,

    /// The pinned clocks, by name, as a reader is shown them.
    PinnedClocks,
    /// The exact step of every clock, in the board's order.
    ClockSteps,
    /// The board's power mode, with its limits.
    PowerMode,
    /// The CPUs that the program was kept on.
    Affinity,
    /// How the first primary metric was measured, as its note says.
    Measuring,
    /// The local sizes that took the place of the program's own.
    LocalSizes,

    Instance,
    /// All the options and variables that the instance and the program were built with.
    BuildSettings,
    /// The content of the instance's source, whatever it was built with.
    InstanceSource,
    /// The content of the program's own folder, if it is built.
    ProgramSource,
    /// Equal only for builds of a program from the same files and settings.
    ProgramFingerprint,
    /// The content of the executables and shared libraries that the builds made.
    BuiltExecutables,
    /// Equal only for builds of an instance from the same files and settings.
    InstanceFingerprint,
    /// The file name of the executable, if the instance is prebuilt.
    PrebuiltExecutable,
    Compilers,
    /// The value of this option in the build of the instance or the program.
    BuildOption(&'a str),

    /// A setting in a sweep's file. It belongs to runs that are yet to be made.
    Setting(&'a str),
}

/// What a run is like in some aspects. Two runs with equal likenesses measured the same thing.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Likeness<'a> {
    /// A value is `None` where the run does not say, as a parsed log often does not.
    values: Vec<(Aspect<'a>, Option<String>)>,
}

/// An aspect in which two runs are not alike, with what each says about it.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Difference<'a> {
    pub aspect: Aspect<'a>,
    /// The value in the likeness that [`Likeness::differences`] was called on.
    pub a: Option<String>,
    /// The value in the other likeness.
    pub b: Option<String>,
}

impl<'a> Likeness<'a> {
    pub(crate) fn of_run(run: &Run, aspects: &[Aspect<'a>]) -> Self {
        let values = aspects.iter().map(|&aspect| (aspect, aspect.value_in(run)));
        Self {
            values: values.collect(),
        }
    }

    /// The likeness of the runs that a sweep makes with these settings.
    pub(crate) fn of_settings(
        settings: impl IntoIterator<Item = (&'a String, &'a String)>,
    ) -> Self {
        let values = settings
            .into_iter()
            .map(|(name, value)| (Aspect::Setting(name), Some(value.clone())));
        Self {
            values: values.collect(),
        }
    }

    /// Those of its aspects, in their order, in which `other` is not like it.
    pub(crate) fn differences(&self, other: &Self) -> Vec<Difference<'a>> {
        let mut differences = Vec::new();
        for (aspect, value) in &self.values {
            let other_value = other.value(*aspect);
            if value.as_deref() != other_value {
                differences.push(Difference {
                    aspect: *aspect,
                    a: value.clone(),
                    b: other_value.map(String::from),
                });
            }
        }
        differences
    }

    pub(crate) fn value(&self, wanted: Aspect<'a>) -> Option<&str> {
        let (_, value) = self.values.iter().find(|(aspect, _)| *aspect == wanted)?;
        value.as_deref()
    }
}

/// The first setting, of those that all points share, that keeps `sweep` from resuming `earlier`.
///
/// A setting that the earlier sweep did not record is no obstacle.
pub(crate) fn changed_sweep_setting<'a>(sweep: &'a Sweep, earlier: &'a Sweep) -> Option<&'a str> {
    let now = Likeness::of_settings(&sweep.common);
    let before = Likeness::of_settings(&earlier.common);
    now.differences(&before)
        .into_iter()
        .find_map(|difference| match difference.aspect {
            Aspect::Setting(name) if difference.b.is_some() => Some(name),
            _ => None,
        })
}

impl Aspect<'_> {
    /// What `run` says about this aspect. Warnings quote these values.
    pub(super) fn value_in(self, run: &Run) -> Option<String> {
        match self {
            Self::Command => command(run),
            Self::RequestedProgram => Some(request(run)?.program.clone()),
            Self::RequestedVariables => requested_variables(run),
            Self::Variable(name) => run.env.get(name).cloned(),
            Self::Arguments => Some(text::command_line(&request(run)?.args)),
            Self::Shard => request(run)?.shard.clone(),

            Self::Board => board(run),
            Self::BoardIdentity => board_identity(run),
            Self::BoardModel => machine(run)?.board.clone(),
            Self::CpuModel => machine(run)?.cpu.clone(),
            Self::CoreCount => Some(machine(run)?.cores.to_string()),
            Self::LinuxKernel => Some(machine(run)?.kernel.clone()),
            Self::Target => target(run),
            Self::OpenClDevice => Some(device(run)?.device.clone()),
            Self::OpenClDriver => Some(device(run)?.driver.clone()),

            Self::PinnedClocks => listed(pinned_clocks(run)).or_else(|| usual(run, "unpinned")),
            Self::ClockSteps => Some(clock_steps(run)),
            Self::PowerMode => run.clocks.power_mode.as_ref().map(PowerMode::describe),
            Self::Affinity => affinity(run).or_else(|| usual(run, "any")),
            Self::Measuring => measuring(run),
            Self::LocalSizes => local_sizes(run).or_else(|| usual(run, "the program's own")),

            Self::Instance => instance_name(run).map(String::from),
            Self::BuildSettings => Some(build_settings(run)),
            Self::InstanceSource => instance_build(run)?.source_digest.clone(),
            Self::ProgramSource => run.build.as_ref()?.source_digest.clone(),
            Self::ProgramFingerprint => run.build.as_ref()?.fingerprint.clone(),
            Self::BuiltExecutables => built_executables(run),
            Self::InstanceFingerprint => instance_build(run)?.fingerprint.clone(),
            Self::PrebuiltExecutable => prebuilt_executable(run),
            Self::Compilers => listed(run.builds().filter_map(|build| build.compiler.clone())),
            Self::BuildOption(name) => build_option(run, name),

            Self::Setting(_) => None,
        }
    }
}

fn command(run: &Run) -> Option<String> {
    let program = run.program.as_ref()?;
    let command = run.command.as_deref().unwrap_or_default();
    Some(format!("{program} {command}").trim_end().into())
}

fn requested_variables(run: &Run) -> Option<String> {
    let sorted: BTreeMap<_, _> = request(run)?.env.iter().collect();
    Some(spell_pairs(sorted))
}

fn board(run: &Run) -> Option<String> {
    let machine = machine(run)?;
    let slurm_node = run.target.as_ref().and_then(|target| target.node.as_ref());
    let name = slurm_node.unwrap_or(&machine.hostname);
    let model = machine.board.as_ref().or(machine.cpu.as_ref());
    Some(format!("{name} ({})", model.unwrap_or(&machine.arch)))
}

fn board_identity(run: &Run) -> Option<String> {
    let machine = machine(run)?;
    let name = machine.told_apart(&machine.hostname);
    Some(match &run.target {
        Some(target) => format!("{name} at {}", target.node.as_ref().unwrap_or(&target.url)),
        None => name,
    })
}

fn target(run: &Run) -> Option<String> {
    match &run.target {
        Some(target) => Some(target.url.clone()),
        None => usual(run, "this machine"),
    }
}

fn clock_steps(run: &Run) -> String {
    let steps: Vec<Option<u64>> = run.clocks.domains.iter().map(|domain| domain.hz).collect();
    format!("{steps:?}")
}

fn affinity(run: &Run) -> Option<String> {
    let cpus = machine(run)?.affinity.as_ref()?;
    Some(text::ranges(cpus))
}

fn measuring(run: &Run) -> Option<String> {
    let metric = run.primary_metrics().next()?;
    Some(format!("\"{}\"", metric.note.as_deref().unwrap_or("plain")))
}

fn local_sizes(run: &Run) -> Option<String> {
    let sizes = &run.profile.as_ref()?.local_sizes;
    listed(sizes.iter().map(ToString::to_string))
}

fn prebuilt_executable(run: &Run) -> Option<String> {
    if run.instance.known.as_ref()?.kind != PREBUILT {
        return None;
    }
    let path = run.argv.first()?;
    path.rsplit('/').next().map(String::from)
}

fn build_settings(run: &Run) -> String {
    let builds = run.builds();
    spell_pairs(builds.flat_map(|build| build.options.iter().chain(&build.environment)))
}

fn built_executables(run: &Run) -> Option<String> {
    let digests = run.builds().map(|build| build.executables_digest.clone());
    listed(digests.flatten())
}

/// The value of the build option `name`: that in the program's build, or else in the instance's.
fn build_option(run: &Run, name: &str) -> Option<String> {
    let values = run.builds().filter_map(|build| build.options.get(name));
    values.last().cloned()
}

fn request(run: &Run) -> Option<&Request> {
    run.request.as_ref()
}

fn machine(run: &Run) -> Option<&Machine> {
    run.machine.known.as_ref()
}

fn device(run: &Run) -> Option<&OpenClDevice> {
    machine(run)?.opencl.as_ref()
}

fn instance_build(run: &Run) -> Option<&Provenance> {
    Some(&run.instance.known.as_ref()?.provenance)
}

/// `value`, as the default for an aspect that the run does not record. A parsed log, which has no
/// machine, gets `None`, because there the aspect is simply unknown.
fn usual(run: &Run, value: &str) -> Option<String> {
    machine(run).map(|_| value.into())
}

/// Each distinct item once, with commas between. `None` if that leaves no text.
fn listed(items: impl Iterator<Item = String>) -> Option<String> {
    let distinct: IndexSet<String> = items.collect();
    let list = Vec::from_iter(distinct).join(", ");
    if list.is_empty() { None } else { Some(list) }
}

/// Names and values as one text. Each is quoted, so that different pairs never give the same text.
fn spell_pairs<'a>(pairs: impl IntoIterator<Item = (&'a String, &'a String)>) -> String {
    text::command_line(pairs.into_iter().flat_map(|(name, value)| [name, value]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::values::Variables;

    fn variables(pairs: &[(&str, &str)]) -> Variables {
        let owned = pairs
            .iter()
            .map(|&(name, value)| (name.into(), value.into()));
        owned.collect()
    }

    fn run_with(env: &[(&str, &str)], args: &[&str]) -> Run {
        let request = Request {
            env: variables(env),
            args: args.iter().map(ToString::to_string).collect(),
            ..Request::default()
        };
        Run {
            request: Some(request),
            ..Run::default()
        }
    }

    fn sweep_with(common: &[(&str, &str)]) -> Sweep {
        Sweep::new(
            "a".into(),
            "a.toml".into(),
            variables(common),
            None,
            Vec::new(),
        )
    }

    #[test]
    fn only_the_named_aspects_count() {
        let a = run_with(&[("X", "1"), ("Y", "2")], &["one word"]);
        let b = run_with(&[("Y", "2"), ("X", "1")], &["one", "word"]);
        let are_alike = |aspect| Likeness::of_run(&a, &[aspect]) == Likeness::of_run(&b, &[aspect]);

        assert!(are_alike(Aspect::RequestedVariables));
        assert!(!are_alike(Aspect::Arguments));
    }

    #[test]
    fn a_difference_shows_which_run_does_not_say() {
        let aspects = [Aspect::Target, Aspect::Arguments];
        let launched = Likeness::of_run(&run_with(&[], &["-v"]), &aspects);
        let parsed_log = Likeness::of_run(&Run::default(), &aspects);

        let expected = Difference {
            aspect: Aspect::Arguments,
            a: Some("-v".into()),
            b: None,
        };
        assert_eq!(launched.differences(&parsed_log), [expected]);
    }

    #[test]
    fn only_a_setting_that_both_sweeps_record_stops_a_resumption() {
        let sweep = sweep_with(&[("cpus", "0"), ("args", "-v")]);
        let with_other_args = sweep_with(&[("args", "-q")]);
        let without_cpus = sweep_with(&[("args", "-v")]);

        assert_eq!(
            changed_sweep_setting(&sweep, &with_other_args),
            Some("args")
        );
        assert_eq!(changed_sweep_setting(&sweep, &without_cpus), None);
    }
}
