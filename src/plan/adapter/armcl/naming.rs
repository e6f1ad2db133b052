//! How ArmCL names its tests and metrics.

use crate::record::Run;

/// How the name of each of ArmCL's log formats begins.
const FORMAT_PREFIX: &str = "armcl";
/// The instrument in front of `Wall clock time`, which only says the same again.
const WALL_CLOCK_PREFIX: &str = "Wall clock/";

/// The short form of `name`, if it is one of ArmCL's metrics that has one.
pub(in crate::plan::adapter) fn short_metric_name(name: &str) -> Option<&str> {
    name.strip_prefix(WALL_CLOCK_PREFIX)
}

/// The short name of the one test that an ArmCL run measured, if it measured only one.
///
/// A graph's test is named after its executable, whose path differs between versions.
pub(in crate::plan::adapter) fn sole_test(run: &Run) -> Option<&str> {
    if !run.format.as_deref()?.starts_with(FORMAT_PREFIX) {
        return None;
    }

    let mut tests = run
        .metrics
        .iter()
        .filter_map(|metric| metric.test.as_deref());
    let first = tests.next()?;
    if tests.any(|test| test != first) {
        return None;
    }
    first.rsplit('/').next()
}
