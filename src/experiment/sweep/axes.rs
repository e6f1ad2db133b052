//! A sweep's axes: the values that each setting takes.

use super::keys::{AxisKeys, WordList};
use crate::board::{ClockRequest, FrequencyChoice};
use crate::record::{
    COMMAND_AXIS, ClockKind, ENV_AXIS_PREFIX, INSTANCE_AXIS, PROGRAM_AXIS, REVISION_AXIS,
};
use crate::support::error::{Error, Result};
use crate::support::units::frequency;
use crate::support::values::{TomlFile, Variables};
use indexmap::{IndexMap, IndexSet};
use std::ops::Range;
use toml::Spanned;

const CPU_AXIS: &str = "cpu_freq";
const GPU_AXIS: &str = "gpu_freq";
const MEMORY_AXIS: &str = "mem_freq";

/// On a clock's axis, this stands for every step that the board has.
const EVERY_STEP: &str = "all";

/// The values of one setting.
pub(super) struct SweepAxis {
    pub values: IndexSet<String>,
    /// Where the file lists them.
    pub span: Range<usize>,
}

/// By name. The last axis varies fastest.
pub(super) type Axes = IndexMap<String, SweepAxis>;

/// The frequencies that one of the board's clocks can have.
pub(crate) struct ClockSteps {
    pub name: String,
    pub steps_hz: Vec<u64>,
}

/// Finds the board's clocks of a kind.
pub(super) type FindClocks<'a> = &'a dyn Fn(ClockKind) -> Result<Vec<ClockSteps>>;

/// An axis for each of `keys` that the file has. Instances and revisions come last, so that the
/// points that compare them lie together.
pub(super) fn read(file: &TomlFile, keys: AxisKeys<'_>, clocks: FindClocks<'_>) -> Result<Axes> {
    let mut axes = Axes::new();
    if let Some(programs) = keys.programs {
        axes.insert(PROGRAM_AXIS.into(), plain_axis(programs));
    }
    if let Some(commands) = keys.commands {
        axes.insert(COMMAND_AXIS.into(), plain_axis(commands));
    }
    for (name, values) in keys.env {
        axes.insert(format!("{ENV_AXIS_PREFIX}{}", name.0), plain_axis(values));
    }
    for (name, kind, key) in [
        (CPU_AXIS, ClockKind::Cpu, keys.cpu_freq),
        (GPU_AXIS, ClockKind::Gpu, keys.gpu_freq),
        (MEMORY_AXIS, ClockKind::Memory, keys.mem_freq),
    ] {
        if let Some(frequencies) = key {
            axes.insert(name.into(), clock_axis(file, frequencies, kind, clocks)?);
        }
    }
    if let Some(instances) = keys.instances {
        axes.insert(INSTANCE_AXIS.into(), plain_axis(instances));
    }
    if let Some(revs) = keys.revs {
        axes.insert(REVISION_AXIS.into(), plain_axis(revs));
    }
    Ok(axes)
}

/// Gives `request` the clocks of one point.
pub(super) fn set_clocks(request: &mut ClockRequest, point: &Variables) {
    let choice = |axis: &str| point.get(axis)?.parse().ok();
    request.cpu = choice(CPU_AXIS);
    request.gpu = choice(GPU_AXIS);
    request.memory = choice(MEMORY_AXIS);
}

fn plain_axis(list: &Spanned<WordList>) -> SweepAxis {
    SweepAxis {
        values: list.get_ref().words().map(String::from).collect(),
        span: list.span(),
    }
}

/// The axis of a list of frequencies, with `all` expanded. Each frequency gets one spelling, so
/// that `1GHz` and `1000MHz` are one value.
fn clock_axis(
    file: &TomlFile,
    list: &Spanned<WordList>,
    kind: ClockKind,
    clocks: FindClocks<'_>,
) -> Result<SweepAxis> {
    let mut values = IndexSet::new();
    for word in list.get_ref().words() {
        if word == EVERY_STEP {
            values.extend(every_step(kind, &clocks(kind)?)?);
        } else {
            let choice: FrequencyChoice = word
                .parse()
                .map_err(|cause| file.error(list.span(), cause))?;
            values.insert(choice.to_string());
        }
    }
    Ok(SweepAxis {
        values,
        span: list.span(),
    })
}

/// The values that `all` stands for: the steps of the fastest of `clocks`. If the clocks have
/// different steps, each value begins with the fastest one's name, as in `policy4=1.8GHz`.
fn every_step(kind: ClockKind, clocks: &[ClockSteps]) -> Result<Vec<String>> {
    let fastest = clocks
        .iter()
        .filter(|clock| !clock.steps_hz.is_empty())
        .max_by_key(|clock| clock.steps_hz.iter().max());
    let Some(fastest) = fastest else {
        let cause = format!(
            "`all` needs a {} clock with a table of steps, and this board shows none",
            kind.word()
        );
        return Err(Error::board(cause).help("`armbench clocks show` lists what was found"));
    };

    let are_alike = clocks
        .iter()
        .all(|clock| clock.steps_hz == fastest.steps_hz);
    let spell = |hz: &u64| {
        if are_alike {
            frequency::spell(*hz)
        } else {
            format!("{}={}", fastest.name, frequency::spell(*hz))
        }
    };
    Ok(fastest.steps_hz.iter().map(spell).collect())
}
