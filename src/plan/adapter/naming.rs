//! What the adapters know of the names of tests and metrics: their identities and short forms.
//!
//! A stored run does not say which adapter planned it, and a parsed log had none. So each adapter
//! is asked, and answers only for the names and formats that are its own.

use super::armcl;
use crate::record::Run;

/// A metric's name as tables and sentences show it.
pub(crate) fn short_metric_name(name: &str) -> &str {
    armcl::naming::short_metric_name(name).unwrap_or(name)
}

/// Equal for the metrics of two runs that are the same quantity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct MetricIdentity<'a> {
    test: Option<&'a str>,
    name: &'a str,
}

/// How the tests of two runs correspond.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TestMatching<'a> {
    /// Tests with equal names are the same test.
    ByName,
    /// Each run has one test, whose full name may change between versions, so the two are taken
    /// to be the same. These are their short names.
    SoleTests { a: &'a str, b: &'a str },
}

impl<'a> TestMatching<'a> {
    pub(crate) fn between(a: &'a Run, b: &'a Run) -> Self {
        match (armcl::naming::sole_test(a), armcl::naming::sole_test(b)) {
            (Some(a), Some(b)) => Self::SoleTests { a, b },
            _ => Self::ByName,
        }
    }

    /// The identity of the metric `name` of `test`, in either run.
    pub(crate) fn identity<'m>(self, test: Option<&'m str>, name: &'m str) -> MetricIdentity<'m> {
        match self {
            Self::ByName => MetricIdentity { test, name },
            Self::SoleTests { .. } => MetricIdentity { test: None, name },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::{Better, Measurement, MetricTable, Trust};

    fn run(format: &str, tests: &[&str]) -> Run {
        let measurements = tests.iter().map(|&test| Measurement {
            test: Some(test.into()),
            ..Measurement::single("time", 1.0, "ms", Better::Lower)
        });
        let mut table = MetricTable::default();
        table.add_repetition(measurements.collect(), Trust::Clean);
        Run {
            format: Some(format.into()),
            metrics: table.metrics(),
            ..Run::default()
        }
    }

    #[test]
    fn only_the_wall_clock_loses_its_instrument() {
        assert_eq!(
            short_metric_name("Wall clock/Wall clock time"),
            "Wall clock time"
        );
        assert_eq!(short_metric_name("PMU/CPU cycles"), "PMU/CPU cycles");
    }

    #[test]
    fn a_graph_is_the_same_test_wherever_its_executable_lies() {
        let old = run("armcl-json", &["/old/graph_alexnet"]);
        let new = run("armcl-pretty", &["/new/graph_alexnet"]);

        let matching = TestMatching::between(&old, &new);

        let graph = "graph_alexnet";
        assert_eq!(matching, TestMatching::SoleTests { a: graph, b: graph });
        assert_eq!(
            matching.identity(Some("/old/graph_alexnet"), "time"),
            matching.identity(Some("/new/graph_alexnet"), "time")
        );
    }

    #[test]
    fn other_tests_are_matched_by_name() {
        let graph = run("armcl-json", &["graph"]);
        let suite = run("armcl-json", &["first", "second"]);
        let foreign = run("google-benchmark", &["graph"]);

        assert_eq!(TestMatching::between(&graph, &suite), TestMatching::ByName);
        assert_eq!(
            TestMatching::between(&graph, &foreign),
            TestMatching::ByName
        );
    }
}
