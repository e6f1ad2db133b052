//! `--instruments`. ArmCL drops one that it does not know and averages two scales of one, and passes either way.

use super::{Backend, Checks, is_off, switch, value_of};
use crate::event::{Event, Events};
use crate::plan::Launch;
use crate::plan::adapter::Setting;
use crate::project::manifest::{Expect, Rooted};
use crate::support::error::{Error, Result};
use crate::support::text;

const FLAG: &str = "--instruments";
/// armbench's own name for the kernel timer of whichever backend runs.
const KERNEL_TIMER: &str = "KERNEL_TIMER";

struct Family {
    name: &'static str,
    scales: &'static [&'static str],
    /// How the names of its measurements begin.
    prints: &'static str,
    /// The build option that it needs.
    option: Option<&'static str>,
}

const TIMES: &[&str] = &["", "_MS", "_S"];
const FINE_TIMES: &[&str] = &["", "_US", "_MS", "_S"];
const COUNTS: &[&str] = &["", "_K", "_M"];

const FAMILIES: [Family; 9] = [
    Family {
        name: "WALL_CLOCK_TIMER",
        scales: TIMES,
        prints: "Wall clock/",
        option: None,
    },
    Family {
        name: "WALL_CLOCK_TIMESTAMPS",
        scales: TIMES,
        prints: "Wall clock timestamps/",
        option: None,
    },
    Family {
        name: "SCHEDULER_TIMER",
        scales: TIMES,
        prints: "SchedulerTimer/",
        option: None,
    },
    Family {
        name: "SCHEDULER_TIMESTAMPS",
        scales: TIMES,
        prints: "SchedulerTimestamps/",
        option: None,
    },
    Family {
        name: "OPENCL_TIMER",
        scales: FINE_TIMES,
        prints: "OpenCLTimer/",
        option: Some("opencl"),
    },
    Family {
        name: "OPENCL_TIMESTAMPS",
        scales: FINE_TIMES,
        prints: "OpenCLTimestamps/",
        option: Some("opencl"),
    },
    Family {
        name: "OPENCL_MEMORY_USAGE",
        scales: COUNTS,
        prints: "OpenCLMemoryUsage/",
        option: Some("opencl"),
    },
    Family {
        name: "PMU",
        scales: COUNTS,
        prints: "PMU Counter/",
        option: Some("pmu"),
    },
    Family {
        name: "MALI",
        scales: COUNTS,
        prints: "Mali Counter/",
        option: Some("mali"),
    },
];

pub(crate) fn adapt(
    launch: &mut Launch,
    setting: &Setting<'_>,
    checks: &mut Checks,
    events: Events<'_>,
) -> Result<()> {
    let Some(list) = value_of(launch, FLAG, setting) else {
        return Ok(());
    };
    let is_neon = checks.backend == Some(Backend::Neon);
    let is_default = !setting.given.values().any(|value| *value == list);
    let mut chosen: Vec<(String, &Family)> = Vec::new();
    for name in list
        .split(',')
        .map(|name| name.trim().to_uppercase())
        .filter(|name| !name.is_empty())
    {
        let name = name.replace(
            KERNEL_TIMER,
            if is_neon {
                "SCHEDULER_TIMER"
            } else {
                "OPENCL_TIMER"
            },
        );
        let family = family_of(&name)?;
        if is_neon && family.option == Some("opencl") {
            if is_default {
                events(Event::Note(&format!(
                    "leaving out {name}, which measures nothing on Neon; SCHEDULER_TIMER_MS times its kernels"
                )));
                continue;
            }
            return Err(Error::usage(format!("{name} measures nothing on Neon"))
                .help("SCHEDULER_TIMER_MS times Neon's kernels"));
        }
        check_is_built(&name, family, setting)?;
        match chosen.iter().find(|(_, other)| other.name == family.name) {
            Some((other, _)) if *other == name => {}
            Some((other, _)) => {
                return Err(Error::usage(format!(
                    "ArmCL would average {other} and {name} across their units"
                ))
                .help("keep one of them"));
            }
            None => chosen.push((name, family)),
        }
    }
    let names: Vec<&str> = chosen.iter().map(|(name, _)| name.as_str()).collect();
    for arg in launch.args.iter_mut().filter(|arg| arg.0.starts_with(FLAG)) {
        *arg = Rooted(format!("{FLAG}={}", names.join(",")));
    }
    launch.args.retain(|arg| arg.0 != format!("{FLAG}="));
    if launch.expect == Expect::Metrics {
        checks.instruments = chosen
            .iter()
            .map(|(name, family)| (name.clone(), family.prints.into()))
            .collect();
    }
    Ok(())
}

fn family_of(name: &str) -> Result<&'static Family> {
    let found = FAMILIES.iter().find(|family| {
        name.strip_prefix(family.name)
            .is_some_and(|scale| family.scales.contains(&scale))
    });
    found.ok_or_else(|| {
        if name == "ALL" {
            let error = Error::usage(
                "with the instruments ALL, ArmCL averages microseconds, milliseconds and seconds together",
            );
            return error.help("name the instruments: WALL_CLOCK_TIMER_MS,OPENCL_TIMER_MS");
        }
        let known: Vec<String> = FAMILIES
            .iter()
            .flat_map(|family| family.scales.iter().map(|scale| format!("{}{scale}", family.name)))
            .collect();
        Error::usage(format!("ArmCL has no instrument `{name}`"))
            .help(text::suggest(name, known.iter().map(String::as_str)))
    })
}

fn check_is_built(name: &str, family: &Family, setting: &Setting<'_>) -> Result<()> {
    let Some(option) = family.option.filter(|_| !setting.options.is_empty()) else {
        return Ok(());
    };
    // OpenCL is on unless turned off; the counters are off unless turned on.
    let is_on = if option == "opencl" {
        !is_off(setting.options, option)
    } else {
        setting.options.get(option).and_then(|value| switch(value)) == Some(true)
    };
    if is_on {
        return Ok(());
    }
    let error = Error::usage(format!(
        "{name} would give nothing: instance `{}` is not built with {option}=1",
        setting.tree.instance.name
    ));
    Err(error.help(format!(
        "add an instance with `--set {option}=1`, or leave {name} out of INSTRUMENTS"
    )))
}
