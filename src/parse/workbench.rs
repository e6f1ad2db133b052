//! What `armbench cl --record` and the probe write: a line of JSON for each finding.

use super::{Collector, Parser, Verdict};
use crate::record::{Better, Measurement, OpenClDevice, TestStatus};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "workbench", rename_all = "kebab-case")]
pub(crate) enum Finding {
    Device(OpenClDevice),
    Figure {
        test: Option<String>,
        name: String,
        unit: String,
        better: Better,
        samples: Vec<f64>,
    },
    Check {
        test: String,
        status: TestStatus,
        message: String,
    },
    End,
}

#[derive(Debug, Default)]
pub(crate) struct Workbench;

impl Workbench {
    pub(crate) fn recognises(line: &str) -> bool {
        line.starts_with(r#"{"workbench":"#)
    }
}

impl Parser for Workbench {
    fn line(&mut self, line: &str, out: &mut Collector<'_>) -> bool {
        let Ok(finding) = serde_json::from_str(line) else {
            return false;
        };
        out.findings.complete = matches!(finding, Finding::End);
        match finding {
            Finding::Device(device) => out.findings.device = Some(device),
            Finding::Figure {
                test,
                name,
                unit,
                better,
                samples,
            } => out.measure(
                Measurement {
                    test,
                    name,
                    unit,
                    better: Some(better),
                    primary: true,
                    ..Measurement::default()
                }
                .with_samples(samples),
            ),
            Finding::Check {
                test,
                status,
                message,
            } => out.verdict(Verdict {
                test: &test,
                id: None,
                status,
                message: &message,
            }),
            Finding::End => {}
        }
        true
    }

    fn finish(&mut self, _: &mut Collector<'_>) {}
}
