//! The shortest labels that tell some metrics apart.

use crate::plan::adapter::naming::short_metric_name;
use crate::record::Metric;

/// Labels for a list of metrics. They leave out the test, or else the name, that all share.
pub(crate) struct MetricLabels {
    /// The name that was left out of the labels, if one was.
    shared_name: Option<String>,
    /// One for each metric.
    pub labels: Vec<String>,
}

impl MetricLabels {
    pub(crate) fn of_metrics<'a>(metrics: impl IntoIterator<Item = &'a Metric>) -> Self {
        let metrics = metrics.into_iter();
        Self::new(metrics.map(|metric| (metric.test.as_deref(), metric.name.as_str())))
    }

    /// `metrics` gives the test and the full name of each.
    pub(crate) fn new<'a>(metrics: impl Iterator<Item = (Option<&'a str>, &'a str)>) -> Self {
        let (tests, names): (Vec<Option<&str>>, Vec<&str>) = metrics
            .map(|(test, name)| (test, short_metric_name(name)))
            .unzip();

        if are_all_equal(&tests) {
            return Self {
                shared_name: None,
                labels: names.into_iter().map(String::from).collect(),
            };
        }

        let share_a_name = are_all_equal(&names);
        let labels = tests.iter().zip(&names).map(|(&test, &name)| match test {
            Some(test) if share_a_name => test.into(),
            Some(test) => format!("{test} {name}"),
            None => name.into(),
        });
        Self {
            shared_name: share_a_name.then(|| names[0].into()),
            labels: labels.collect(),
        }
    }

    /// The title of a column of these labels: the name that they share, or else `general`.
    pub(super) fn heading_or(&self, general: &str) -> String {
        self.shared_name.as_deref().unwrap_or(general).into()
    }
}

fn are_all_equal<T: PartialEq>(items: &[T]) -> bool {
    items.windows(2).all(|pair| pair[0] == pair[1])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels_of(metrics: [(&'static str, &'static str); 2]) -> MetricLabels {
        MetricLabels::new(metrics.into_iter().map(|(test, name)| (Some(test), name)))
    }

    #[test]
    fn a_shared_test_is_left_out() {
        let labels = labels_of([("sort", "time"), ("sort", "rate")]);
        assert_eq!(labels.labels, ["time", "rate"]);
        assert_eq!(labels.heading_or("Metric"), "Metric");
    }

    #[test]
    fn a_shared_name_becomes_the_heading() {
        let labels = labels_of([("sort", "time"), ("find", "time")]);
        assert_eq!(labels.labels, ["sort", "find"]);
        assert_eq!(labels.heading_or("Metric"), "time");
    }

    #[test]
    fn with_nothing_shared_a_label_has_both() {
        let labels = labels_of([("sort", "time"), ("find", "rate")]);
        assert_eq!(labels.labels, ["sort time", "find rate"]);
    }
}
