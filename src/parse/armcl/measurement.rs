//! ArmCL's measurement names, and the statistics that it prints after them.

use crate::parse::Collector;
use crate::record::{Better, Kernel, Measurement};
use crate::support::limits;
use crate::support::text::{self, pattern};
use std::collections::HashSet;

const WALL_CLOCK: &str = "Wall clock/Wall clock time";

pub(crate) fn named(test: Option<&str>, name: &str, unit: &str) -> Measurement {
    let name = text::head(name, limits::TEXT_BYTES);
    let (instrument, rest) = name.split_once('/').unwrap_or((name, ""));
    Measurement {
        test: test.map(Into::into),
        name: name.into(),
        primary: name == WALL_CLOCK,
        kernel: matches!(instrument, "OpenCLTimer" | "SchedulerTimer")
            .then(|| kernel(rest, instrument == "OpenCLTimer")),
        unit: unit.trim().into(),
        better: (!instrument.ends_with("imestamps")).then_some(Better::Lower),
        ..Measurement::default()
    }
}

fn kernel(text: &str, is_opencl: bool) -> Kernel {
    let found =
        pattern!(r"(?s)^(.*?)(?: GWS\[([0-9, ]*)\])?(?: LWS\[([0-9, ]*)\])?(?: ?#([0-9]+))?$")
            .captures(text);
    let group = |index: usize| {
        found
            .as_ref()
            .and_then(|found| found.get(index))
            .map(|part| part.as_str())
    };
    let sizes = |index: usize| {
        group(index).map(|list| {
            list.split(',')
                .filter_map(|size| size.trim().parse().ok())
                .collect()
        })
    };
    let path = group(1).unwrap_or(text);
    // Nodes and CPU kernels both hold slashes. A CPU kernel starts with its class name.
    let class = pattern!(r"(?:^|/)((?:Cpu|NE|CPP)\w*Kernel)")
        .captures(path)
        .and_then(|found| found.get(1))
        .filter(|_| !is_opencl);
    let start = class.map_or_else(
        || path.rfind('/').map_or(0, |slash| slash + 1),
        |class| class.start(),
    );
    Kernel {
        name: path[start..].into(),
        node: path[..start]
            .strip_suffix('/')
            .filter(|node| !node.is_empty())
            .map(Into::into),
        gws: sizes(2),
        lws: sizes(3),
        dispatch: group(4).and_then(|number| number.parse().ok()),
    }
}

/// Splits `<name>: AVG=…` into the name and the statistics.
pub(crate) fn split(line: &str) -> Option<(&str, &str)> {
    let start = memchr::memchr_iter(b'=', line.as_bytes())
        .find_map(|sign| {
            line[..sign]
                .strip_suffix("AVG")
                .or_else(|| line[..sign].strip_suffix("MEDIAN"))
        })?
        .len();
    let name = line[..start].trim_end().strip_suffix(':')?;
    name.contains('/').then_some((name, &line[start..]))
}

pub(crate) fn seconds_in(unit: &str) -> Option<f64> {
    [("ns", 1e-9), ("us", 1e-6), ("ms", 1e-3), ("s", 1.0)]
        .into_iter()
        .find(|(name, _)| *name == unit)
        .map(|(_, seconds)| seconds)
}

pub(crate) fn from_statistics(
    test: Option<&str>,
    name: &str,
    statistics: &str,
    out: &mut Collector<'_>,
) {
    let is_in_number = |at: usize| {
        statistics
            .as_bytes()
            .get(at + 1)
            .is_some_and(u8::is_ascii_digit)
    };
    if memchr::memchr_iter(b',', statistics.as_bytes()).any(is_in_number) {
        return out.warn("measurements with a comma in their numbers were left out; run the program with LC_ALL=C");
    }
    let items: Vec<(&str, Option<f64>, &str)> = statistics
        .split(',')
        .filter_map(|item| item.trim().split_once('='))
        .map(|(key, value)| (key, value.split_once(' ').unwrap_or((value, ""))))
        .map(|(key, (number, unit))| {
            (
                key,
                number
                    .parse()
                    .ok()
                    .filter(|number: &f64| number.is_finite()),
                unit.trim(),
            )
        })
        .collect();
    let Some(&(_, _, unit)) = items.iter().find(|item| item.0 == "AVG") else {
        return;
    };
    // A timer always has a unit: without one, the line was cut short and so may its number be.
    let is_timer = name == WALL_CLOCK
        || name.starts_with("OpenCLTimer/")
        || name.starts_with("SchedulerTimer/");
    if is_timer && seconds_in(unit).is_none() {
        return;
    }
    let statistic = |key: &str| {
        let &(_, value, own_unit) = items.iter().find(|item| item.0 == key)?;
        let factor = if own_unit == unit {
            1.0
        } else {
            seconds_in(own_unit)? / seconds_in(unit)?
        };
        Some(value? * factor).filter(|value| value.is_finite())
    };
    let mut measurement = named(test, name, unit);
    if items.len() == 1 {
        measurement = measurement.with_samples(statistic("AVG").into_iter().collect());
    } else {
        (measurement.mean, measurement.median) = (statistic("AVG"), statistic("MEDIAN"));
        (measurement.min, measurement.max) = (statistic("MIN"), statistic("MAX"));
    }
    if items.iter().any(|(key, _, other)| {
        *key != "STDDEV" && *other != unit && (!is_timer || seconds_in(other).is_some())
    }) {
        measurement.note = Some("ArmCL mixed units here, so these figures mean nothing".into());
        out.warn("the log has mixed units, so ArmCL's averages mean nothing: use one scale of each instrument, and never --instruments=ALL");
    }
    out.measure(measurement);
}

/// Timing each kernel slows the whole, so such a wall clock must not pass for a plain one.
pub(crate) fn label_wall_clocks(measurements: &mut [Measurement]) {
    let times_kernels = |one: &&Measurement| {
        one.kernel.is_some() || pattern!("^(OpenCL|Scheduler)Timestamps/").is_match(&one.name)
    };
    let timed: HashSet<Option<String>> = measurements
        .iter()
        .filter(times_kernels)
        .map(|one| one.test.clone())
        .collect();
    for wall_clock in measurements
        .iter_mut()
        .filter(|one| one.name == WALL_CLOCK && timed.contains(&one.test))
    {
        wall_clock
            .note
            .get_or_insert_with(|| "taken with kernel timers on".into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernel_names_come_apart() {
        let opencl = named(
            None,
            "OpenCLTimer/conv1/bn/gemm_mm GWS[64,196,1] LWS[4,2,1] #20",
            "ms",
        )
        .kernel
        .unwrap();
        let expected = Kernel {
            name: "gemm_mm".into(),
            node: Some("conv1/bn".into()),
            gws: Some(vec![64, 196, 1]),
            lws: Some(vec![4, 2, 1]),
            dispatch: Some(20),
        };
        assert_eq!(opencl, expected);
        let cpu = named(
            None,
            "SchedulerTimer/Conv/Norm/CpuGemmKernel/a64_mla #2",
            "ms",
        )
        .kernel
        .unwrap();
        assert_eq!(
            (cpu.name.as_str(), cpu.node.as_deref(), cpu.gws),
            ("CpuGemmKernel/a64_mla", Some("Conv/Norm"), None)
        );
        assert_eq!(
            named(None, "OpenCLTimestamps/[end]gemm #1", "ns").kernel,
            None
        );
    }
}
