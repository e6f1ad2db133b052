//! What `armbench cl --record` and the probe write: a line of JSON for each finding.
//!
//! ```text
//! {"workbench":"figure","test":"t","name":"add","unit":"ms","better":"lower","samples":[0.5,0.25]}
//! {"workbench":"check","test":"s.cltb","status":"failed","message":"not as expected"}
//! {"workbench":"end"}
//! ```

use super::{Collector, FilterSyntax, FormatSpec, Parser, Reports, report_test};
use crate::record::{Better, Measurement, OpenClDevice, TestStatus};
use serde::{Deserialize, Serialize};

pub(super) const SPEC: FormatSpec = FormatSpec {
    producer: "armbench",
    reports: Reports::Tests,
    filter: FilterSyntax::Regex,
    is_telltale: |line| line.starts_with(r#"{"workbench":"#),
    new_parser: || Box::new(WorkbenchParser),
};

/// One line of the record.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "workbench", rename_all = "kebab-case")]
pub(crate) enum WorkbenchFinding {
    /// The device that the work ran on.
    Device(OpenClDevice),
    /// What the reader of the figures must know.
    Warning { message: String },
    /// A measurement.
    Figure {
        test: Option<String>,
        name: String,
        unit: String,
        better: Better,
        samples: Vec<f64>,
    },
    /// A verdict.
    Check {
        test: String,
        status: TestStatus,
        message: String,
    },
    /// An edited kernel's time over the original's.
    Comparison {
        name: String,
        verdict: String,
        ratio: Option<f64>,
        ratio_low: Option<f64>,
        ratio_high: Option<f64>,
    },
    /// The winner of a search. An empty `local` leaves the size to the driver.
    Tuned {
        kernel: String,
        /// Which of the script's searches of this kernel it is, from 1.
        search: u64,
        options: String,
        global: Vec<usize>,
        local: Vec<usize>,
    },
    /// The last line of a record that is whole.
    End,
}

/// Has no state, since each line stands alone.
struct WorkbenchParser;

impl Parser for WorkbenchParser {
    fn read_line(&mut self, line: &str, collector: &mut Collector<'_>) -> bool {
        let Ok(finding) = serde_json::from_str(line) else {
            return false;
        };
        collector.findings.complete = matches!(finding, WorkbenchFinding::End);
        collect(finding, collector);
        true
    }

    fn finish(&mut self, _: &mut Collector<'_>) {}
}

fn collect(finding: WorkbenchFinding, collector: &mut Collector<'_>) {
    match finding {
        WorkbenchFinding::Device(device) => collector.findings.device = Some(device),
        WorkbenchFinding::Warning { message } => collector.warn(&message),
        WorkbenchFinding::Figure {
            test,
            name,
            unit,
            better,
            samples,
        } => {
            let measurement = Measurement {
                test,
                name,
                unit,
                better: Some(better),
                primary: true,
                ..Measurement::default()
            };
            collector.measure(measurement.with_samples(samples));
        }
        WorkbenchFinding::Check {
            test,
            status,
            message,
        } => report_test(collector, &test, status, &message),
        WorkbenchFinding::Comparison { .. }
        | WorkbenchFinding::Tuned { .. }
        | WorkbenchFinding::End => {}
    }
}
