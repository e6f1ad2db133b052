//! A primary time or rate of zero or less is no measurement: the work was not done, or the timer
//! is broken or too coarse.
//!
//! It fails the run and not the repetition, in which the program did all that was asked of it. So
//! the run's other metrics still get all their repetitions.

use crate::record::{Code, Diagnosis, Measurement, Metric, Run, Status, Trust};
use std::collections::HashSet;

/// The metrics of a run that came to zero or less in some repetition.
#[derive(Debug, Default)]
pub(in crate::execute) struct Zeros {
    /// Each one's test and name.
    metrics: HashSet<(Option<String>, String)>,
    /// About the first of them.
    diagnosis: Option<Diagnosis>,
}

impl Zeros {
    /// Looks for them among one repetition's measurements, unless those do not count anyway.
    pub(in crate::execute) fn find_in(&mut self, measurements: &[Measurement], trust: Trust) {
        if trust == Trust::Void {
            return;
        }
        for measurement in measurements {
            if let Some(value) = measurement.impossible_value() {
                let label = (measurement.test.clone(), measurement.name.clone());
                self.metrics.insert(label);
                self.diagnosis
                    .get_or_insert_with(|| diagnose(measurement, value));
            }
        }
    }

    /// Takes their figures away. What each repetition gave stays in the result.
    pub(in crate::execute) fn withhold_figures(&self, metrics: &mut [Metric]) {
        if self.metrics.is_empty() {
            return;
        }
        for metric in metrics {
            let label = (metric.test.clone(), metric.name.clone());
            if self.metrics.contains(&label) {
                metric.count_no_repetition();
            }
        }
    }

    /// Says why figures are missing, and fails a run that would have passed.
    pub(in crate::execute) fn judge(self, run: &mut Run) {
        let Some(diagnosis) = self.diagnosis else {
            return;
        };
        if run.status == Status::Passed {
            run.status = Status::Failed;
        }
        run.diagnoses.push(diagnosis);
    }
}

fn diagnose(measurement: &Measurement, value: f64) -> Diagnosis {
    let title = measurement.title();
    let unit = &measurement.unit;
    Diagnosis::new(
        Code::ZeroFigure,
        format!("{title} was {value} {unit}, which is no measurement"),
        "check that the work is done, and is long enough for the timer; to allow such values, give \
         the metric `allow_zero = true`, or a command whose parser reads tests `expect = \"tests\"`",
    )
}
