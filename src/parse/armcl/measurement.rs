//! What the name of one of ArmCL's measurements says: the instrument, and perhaps a kernel.

use crate::record::{Better, Kernel, Measurement};
use crate::support::limits;
use crate::support::text::{self, pattern};
use std::collections::HashSet;

const WALL_CLOCK: &str = "Wall clock/Wall clock time";

/// A measurement with all but its numbers. `name` is the instrument, a slash, and what it measured.
pub(super) fn named(test: Option<&str>, name: &str, unit: &str) -> Measurement {
    let name = text::head(name, limits::TEXT_BYTES);
    let (instrument, measured) = name.split_once('/').unwrap_or((name, ""));
    let kernel = match instrument {
        "OpenCLTimer" => Some(parse_kernel(measured, start_of_last_part)),
        "SchedulerTimer" => Some(parse_kernel(measured, start_of_cpu_kernel)),
        _ => None,
    };
    // A point in time is neither better nor worse. Instruments spell the word with `T` or `t`.
    let better = if instrument.ends_with("imestamps") {
        None
    } else {
        Some(Better::Lower)
    };

    Measurement {
        test: test.map(Into::into),
        name: name.into(),
        primary: name == WALL_CLOCK,
        kernel,
        unit: unit.trim().into(),
        better,
        ..Measurement::default()
    }
}

/// Takes apart `conv1/gemm_mm GWS[64,196,1] LWS[4,2,1] #20`. Its path, `conv1/gemm_mm`, is a
/// graph's node, if any, and then the kernel's name. `find_name` says where that name starts.
fn parse_kernel(label: &str, find_name: fn(&str) -> usize) -> Kernel {
    let kernel_label = pattern!(concat!(
        r"(?s)^(?<path>.*?)(?: GWS\[(?<gws>[0-9, ]*)\])?(?: LWS\[(?<lws>[0-9, ]*)\])?",
        r"(?: ?#(?<dispatch>[0-9]+))?$",
    ));
    let groups = kernel_label.captures(label);
    let group = |name: &str| Some(groups.as_ref()?.name(name)?.as_str());

    let path = group("path").unwrap_or(label);
    let (before_name, name) = path.split_at(find_name(path));
    let node = before_name.strip_suffix('/').unwrap_or_default();
    Kernel {
        name: name.into(),
        node: (!node.is_empty()).then(|| node.into()),
        gws: group("gws").map(parse_work_size),
        lws: group("lws").map(parse_work_size),
        dispatch: group("dispatch").and_then(|number| number.parse().ok()),
        ..Kernel::default()
    }
}

fn start_of_last_part(path: &str) -> usize {
    path.rfind('/').map_or(0, |slash| slash + 1)
}

/// Where the kernel's name starts in a path such as `Conv/Norm/CpuGemmKernel/a64_mla`. The names of
/// nodes and of CPU kernels may both hold slashes, so this looks for the kernel's class.
fn start_of_cpu_kernel(path: &str) -> usize {
    let kernel_class = pattern!(r"(?:^|/)((?:Cpu|NE|CPP)\w*Kernel)");
    match kernel_class.captures(path).and_then(|groups| groups.get(1)) {
        Some(class) => class.start(),
        None => start_of_last_part(path),
    }
}

fn parse_work_size(sizes: &str) -> Vec<u64> {
    let sizes = sizes.split(',');
    sizes.filter_map(|size| size.trim().parse().ok()).collect()
}

pub(super) fn is_time(name: &str) -> bool {
    name == WALL_CLOCK || is_opencl_kernel_time(name) || name.starts_with("SchedulerTimer/")
}

pub(super) fn is_opencl_kernel_time(name: &str) -> bool {
    name.starts_with("OpenCLTimer/")
}

/// How many seconds one `unit` is, or `None` if it is no unit of time.
pub(super) fn seconds_in(unit: &str) -> Option<f64> {
    match unit {
        "ns" => Some(1e-9),
        "us" => Some(1e-6),
        "ms" => Some(1e-3),
        "s" => Some(1.0),
        _ => None,
    }
}

/// Adds a note to the wall-clock time of each test whose kernels were timed too. Timing each kernel
/// slows the whole test, so that time must not pass for a plain one.
pub(super) fn label_wall_clocks(measurements: &mut [Measurement]) {
    let tests_with_kernel_timers: HashSet<Option<String>> = measurements
        .iter()
        .filter(|measurement| times_a_kernel(measurement))
        .map(|measurement| measurement.test.clone())
        .collect();

    for measurement in measurements {
        if measurement.name == WALL_CLOCK
            && measurement.note.is_none()
            && tests_with_kernel_timers.contains(&measurement.test)
        {
            measurement.note = Some("taken with kernel timers on".into());
        }
    }
}

fn times_a_kernel(measurement: &Measurement) -> bool {
    measurement.kernel.is_some()
        || measurement.name.starts_with("OpenCLTimestamps/")
        || measurement.name.starts_with("SchedulerTimestamps/")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel_in(name: &str) -> Option<Kernel> {
        named(None, name, "ms").kernel
    }

    #[test]
    fn an_opencl_kernel_is_the_last_part_of_its_path() {
        let kernel = kernel_in("OpenCLTimer/conv1/bn/gemm_mm GWS[64,196,1] LWS[4,2,1] #20");

        let expected = Kernel {
            name: "gemm_mm".into(),
            node: Some("conv1/bn".into()),
            gws: Some(vec![64, 196, 1]),
            lws: Some(vec![4, 2, 1]),
            dispatch: Some(20),
            ..Kernel::default()
        };
        assert_eq!(kernel, Some(expected));
    }

    #[test]
    fn a_cpu_kernel_starts_with_its_class() {
        let kernel = kernel_in("SchedulerTimer/Conv/Norm/CpuGemmKernel/a64_mla #2").unwrap();

        assert_eq!(kernel.name, "CpuGemmKernel/a64_mla");
        assert_eq!(kernel.node.as_deref(), Some("Conv/Norm"));
        assert_eq!(kernel.gws, None);
    }

    #[test]
    fn a_timestamp_has_no_kernel() {
        assert_eq!(kernel_in("OpenCLTimestamps/[end]gemm #1"), None);
    }
}
