//! Checks `--instruments`. ArmCL drops one that it does not know and averages two scales of one,
//! and passes either way.

use super::checks::{ArmclChecks, Backend};
use super::{args, options};
use crate::event::{Event, Events};
use crate::plan::adapter::LaunchContext;
use crate::plan::{Checks, KernelTiming, Launch};
use crate::project::manifest::{Expect, Rooted};
use crate::support::error::{Error, Result};
use crate::support::text;

const FLAG: &str = "--instruments";
/// armbench's own name for the kernel timer of whichever backend runs.
const KERNEL_TIMER_ALIAS: &str = "KERNEL_TIMER";
const WALL_CLOCK: &str = "WALL_CLOCK_TIMER";
/// The instruments that time each kernel, and so slow the whole down.
const KERNEL_TIMERS: [&str; 2] = ["OPENCL_TIMER", "SCHEDULER_TIMER"];

/// One of ArmCL's instruments, in all its scales.
struct InstrumentFamily {
    name: &'static str,
    /// The endings of its name.
    scales: &'static [&'static str],
    /// How the names of its measurements begin.
    measurement_prefix: &'static str,
    needs: BuildNeed,
}

/// What an instrument needs of the library's build.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BuildNeed {
    Nothing,
    /// The build option `opencl`, which is on unless it is turned off.
    OpenCl,
    /// This option, which is off unless it is turned on.
    Counters(&'static str),
}

const TIMES: &[&str] = &["", "_MS", "_S"];
const FINE_TIMES: &[&str] = &["", "_US", "_MS", "_S"];
const COUNTS: &[&str] = &["", "_K", "_M"];

const FAMILIES: [InstrumentFamily; 9] = [
    InstrumentFamily {
        name: WALL_CLOCK,
        scales: TIMES,
        measurement_prefix: "Wall clock/",
        needs: BuildNeed::Nothing,
    },
    InstrumentFamily {
        name: "WALL_CLOCK_TIMESTAMPS",
        scales: TIMES,
        measurement_prefix: "Wall clock timestamps/",
        needs: BuildNeed::Nothing,
    },
    InstrumentFamily {
        name: "SCHEDULER_TIMER",
        scales: TIMES,
        measurement_prefix: "SchedulerTimer/",
        needs: BuildNeed::Nothing,
    },
    InstrumentFamily {
        name: "SCHEDULER_TIMESTAMPS",
        scales: TIMES,
        measurement_prefix: "SchedulerTimestamps/",
        needs: BuildNeed::Nothing,
    },
    InstrumentFamily {
        name: "OPENCL_TIMER",
        scales: FINE_TIMES,
        measurement_prefix: "OpenCLTimer/",
        needs: BuildNeed::OpenCl,
    },
    InstrumentFamily {
        name: "OPENCL_TIMESTAMPS",
        scales: FINE_TIMES,
        measurement_prefix: "OpenCLTimestamps/",
        needs: BuildNeed::OpenCl,
    },
    InstrumentFamily {
        name: "OPENCL_MEMORY_USAGE",
        scales: COUNTS,
        measurement_prefix: "OpenCLMemoryUsage/",
        needs: BuildNeed::OpenCl,
    },
    InstrumentFamily {
        name: "PMU",
        scales: COUNTS,
        measurement_prefix: "PMU Counter/",
        needs: BuildNeed::Counters("pmu"),
    },
    InstrumentFamily {
        name: "MALI",
        scales: COUNTS,
        measurement_prefix: "Mali Counter/",
        needs: BuildNeed::Counters("mali"),
    },
];

/// An instrument in one scale, such as `OPENCL_TIMER_MS`.
struct ScaledInstrument {
    name: String,
    family: &'static InstrumentFamily,
}

/// Rewrites the list in ArmCL's own names, and notes in `checks` what each must measure.
pub(super) fn adapt(
    launch: &mut Launch,
    context: &LaunchContext<'_>,
    checks: &mut ArmclChecks,
    events: Events<'_>,
) -> Result<()> {
    let Some(list) = args::value_of(launch, FLAG, context.roots) else {
        return Ok(());
    };
    let chosen = choose(&list, checks.backend, context, events)?;
    rewrite_args(&chosen, &mut launch.args);

    if launch.expect == Expect::Metrics {
        for ScaledInstrument { name, family } in chosen {
            checks
                .instruments
                .insert(name, family.measurement_prefix.into());
        }
    }
    Ok(())
}

/// Leaves the launch its wall clock and its other instruments, and moves the kernel timers to a
/// second start.
pub(in crate::plan::adapter) fn time_kernels_apart(launch: &mut Launch) {
    let Some(Checks::Armcl(checks)) = &mut launch.checks else {
        return;
    };
    let mut timing_checks = checks.clone();
    let times_kernels = |name: &str| KERNEL_TIMERS.iter().any(|timer| name.starts_with(timer));
    let timers = &mut timing_checks.instruments;
    timers.retain(|name, _| times_kernels(name));
    let mut names = checks.instruments.keys();
    if timers.is_empty() || !names.any(|name| name.starts_with(WALL_CLOCK)) {
        return;
    }
    checks.instruments.retain(|name, _| !times_kernels(name));

    let plain_arg = argument(checks.instruments.keys());
    for arg in launch.args.iter_mut().filter(|arg| arg.0.starts_with(FLAG)) {
        arg.clone_from(&plain_arg);
    }
    launch.kernel_timing = Some(KernelTiming {
        plain_arg: Some(plain_arg),
        timing_args: vec![argument(timers.keys())],
        checks: Some(Checks::Armcl(timing_checks)),
        parse_file: None,
    });
}

fn argument<'a>(names: impl Iterator<Item = &'a String>) -> Rooted {
    let names: Vec<&str> = names.map(String::as_str).collect();
    Rooted(format!("{FLAG}={}", names.join(",")))
}

/// The instruments of `list` that will measure something, each once.
fn choose(
    list: &str,
    backend: Option<Backend>,
    context: &LaunchContext<'_>,
    events: Events<'_>,
) -> Result<Vec<ScaledInstrument>> {
    // A useless instrument is an error in the user's own list, and only a note in the manifest's.
    let is_users_list = context.user_variables.values().any(|value| value == list);
    let mut chosen = Vec::new();
    for word in list
        .split(',')
        .map(str::trim)
        .filter(|word| !word.is_empty())
    {
        let instrument = ScaledInstrument::named(word, backend)?;
        let name = &instrument.name;
        let measures_nothing =
            backend == Some(Backend::Neon) && instrument.family.needs == BuildNeed::OpenCl;
        if !measures_nothing {
            instrument.check_is_built(context)?;
            add_once(instrument, &mut chosen)?;
        } else if is_users_list {
            let error = Error::usage(format!("{name} measures nothing on Neon"));
            return Err(error.help("SCHEDULER_TIMER_MS times Neon's kernels"));
        } else {
            events(Event::Note(&format!(
                "leaving out {name}, which measures nothing on Neon; SCHEDULER_TIMER_MS times its kernels"
            )));
        }
    }
    Ok(chosen)
}

/// Adds the instrument unless it is there already. Fails if it is there in another scale.
fn add_once(instrument: ScaledInstrument, chosen: &mut Vec<ScaledInstrument>) -> Result<()> {
    let family = instrument.family.name;
    let Some(earlier) = chosen.iter().find(|earlier| earlier.family.name == family) else {
        chosen.push(instrument);
        return Ok(());
    };
    if earlier.name == instrument.name {
        return Ok(());
    }
    let error = Error::usage(format!(
        "ArmCL would average {} and {} across their units",
        earlier.name, instrument.name
    ));
    Err(error.help("keep one of them"))
}

/// Makes every `--instruments` argument list `chosen`, or removes them all if that is empty.
fn rewrite_args(chosen: &[ScaledInstrument], args: &mut Vec<Rooted>) {
    if chosen.is_empty() {
        args.retain(|arg| !arg.0.starts_with(FLAG));
        return;
    }
    for arg in args.iter_mut().filter(|arg| arg.0.starts_with(FLAG)) {
        *arg = argument(chosen.iter().map(|instrument| &instrument.name));
    }
}

impl ScaledInstrument {
    /// The instrument that `word` names, in any case. armbench's alias is resolved for `backend`:
    /// `kernel_timer_ms` is `SCHEDULER_TIMER_MS` on Neon, and otherwise `OPENCL_TIMER_MS`.
    fn named(word: &str, backend: Option<Backend>) -> Result<Self> {
        let real_timer = match backend {
            Some(Backend::Neon) => "SCHEDULER_TIMER",
            Some(Backend::OpenCl) | None => "OPENCL_TIMER",
        };
        let name = word.to_uppercase().replace(KERNEL_TIMER_ALIAS, real_timer);
        match FAMILIES
            .iter()
            .find(|family| family.names().any(|known| known == name))
        {
            Some(family) => Ok(Self { name, family }),
            None => Err(unknown_instrument(&name)),
        }
    }

    /// Fails if the library is built without the option that this instrument needs. A build whose
    /// options are not known passes.
    fn check_is_built(&self, context: &LaunchContext<'_>) -> Result<()> {
        let built_with = context.options;
        if built_with.is_empty() {
            return Ok(());
        }
        let lacking = match self.family.needs {
            BuildNeed::OpenCl if options::is_off(built_with, "opencl") => "opencl",
            BuildNeed::Counters(option) if !options::is_on(built_with, option) => option,
            _ => return Ok(()),
        };

        let name = &self.name;
        let error = Error::usage(format!(
            "{name} would give nothing: instance `{}` is not built with {lacking}=1",
            context.tree.instance.name
        ));
        Err(error.help(format!(
            "add an instance with `--set {lacking}=1`, or leave {name} out of INSTRUMENTS"
        )))
    }
}

impl InstrumentFamily {
    /// Its name in each scale.
    fn names(&self) -> impl Iterator<Item = String> {
        self.scales
            .iter()
            .map(|scale| format!("{}{scale}", self.name))
    }
}

fn unknown_instrument(name: &str) -> Error {
    if name == "ALL" {
        let error = Error::usage(
            "with the instruments ALL, ArmCL averages microseconds, milliseconds and seconds together",
        );
        return error.help("name the instruments: WALL_CLOCK_TIMER_MS,OPENCL_TIMER_MS");
    }
    let known: Vec<String> = FAMILIES.iter().flat_map(InstrumentFamily::names).collect();
    Error::usage(format!("ArmCL has no instrument `{name}`"))
        .help(text::suggest(name, known.iter().map(String::as_str)))
}
