//! ArmCL passes a graph that ran on the wrong backend, or without its instruments. These checks do not.

use super::Backend;
use crate::parse::Reading;
use crate::record::{Code, Diagnosis};
use crate::support::text::pattern;
use crate::support::values::Variables;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Checks {
    pub backend: Option<Backend>,
    /// Whether the instance showed neither its source nor its version.
    pub dialect_is_guessed: bool,
    /// Each instrument, with how its measurements' names begin.
    pub instruments: Variables,
    /// Lines of the graph's parameter block, with the values that were asked for.
    pub printed: Variables,
}

impl Checks {
    pub(crate) fn faults(&self, reading: &Reading) -> Vec<Diagnosis> {
        if let Some(fault) = self
            .backend
            .and_then(|backend| self.wrong_backend(backend, reading))
        {
            return vec![fault];
        }
        let findings = &reading.findings;
        let mut faults = Vec::new();
        for (label, wanted) in &self.printed {
            if let Some(printed) = findings
                .facts
                .get(label)
                .filter(|printed| *printed != wanted)
            {
                let cause =
                    format!("{wanted} was asked for, but the graph printed `{label} : {printed}`");
                faults.push(Diagnosis::new(
                    Code::WrongSetting,
                    cause,
                    "this graph or version does not take that value; use the one it printed",
                ));
            }
        }
        // After a failure, missing measurements are no news.
        if findings.complete && findings.counts.passed > 0 {
            for (name, _) in self
                .instruments
                .iter()
                .filter(|(_, prefix)| !measured(reading, prefix))
            {
                let cure = "check that the backend has it (OPENCL_* on OpenCL, SCHEDULER_* on Neon) and that the build does (pmu=1, mali=1), or leave it out of INSTRUMENTS";
                faults.push(Diagnosis::new(
                    Code::SilentInstrument,
                    format!("the instrument {name} was asked for and gave nothing"),
                    cure,
                ));
            }
        }
        faults
    }

    fn wrong_backend(&self, backend: Backend, reading: &Reading) -> Option<Diagnosis> {
        let facts = &reading.findings.facts;
        let fact = |name: &str| facts.get(name).map(String::as_str);
        let (wanted, timed_opencl) = (
            if backend == Backend::Neon {
                "Neon"
            } else {
                "CL"
            },
            measured(reading, "OpenCLTimer/"),
        );
        if let Some(printed) = fact("Target")
            .filter(|printed| !printed.to_uppercase().starts_with(&wanted.to_uppercase()))
        {
            let cause =
                format!("{wanted} was asked for, but the graph printed `Target : {printed}`");
            return Some(Diagnosis::new(
                Code::WrongBackend,
                cause,
                "check that the instance's source matches its build: the source decides how the backend is spelled",
            ));
        }
        let has_passed = reading.findings.counts.passed > 0;
        if backend == Backend::Neon {
            let lacks_neon = fact("Version").is_some_and(|version| {
                pattern!("'neon': '(?i:0|n|no|false|off)'").is_match(version)
            });
            let cause =
                "Neon was asked for, but this build has no Neon, so the graph ran on OpenCL";
            return (has_passed && (lacks_neon || timed_opencl)).then(|| {
                Diagnosis::new(
                    Code::WrongBackend,
                    cause,
                    "use an instance that is built with neon=1",
                )
            });
        }
        if !has_passed || timed_opencl {
            return None;
        }
        let fell_back = |why: &str, cure: &str| {
            Some(Diagnosis::new(
                Code::FellBackToCpu,
                format!("OpenCL was asked for, but the graph ran on the CPU: {why}"),
                cure,
            ))
        };
        if fact("CL_DEVICE_VERSION") == Some("Unavailable")
            || reading
                .symptoms
                .iter()
                .any(|(symptom, _)| symptom.code == Code::NoOpenclDriver)
        {
            fell_back(
                "ArmCL found no OpenCL driver",
                "install the GPU's driver, or name it with `armbench instance add armcl ... --opencl-library PATH`",
            )
        } else if fact("CommandLine").is_some() && fact("CL_DEVICE_VERSION").is_none() {
            fell_back(
                "this build has no OpenCL",
                "use an instance that is built with opencl=1",
            )
        } else if self.dialect_is_guessed && fact("Target").is_none() {
            fell_back(
                "it printed no `Target`, so it predates --target=CL",
                "put the source beside the prebuilt build/ folder, so that armbench can tell its version",
            )
        } else {
            None
        }
    }
}

fn measured(reading: &Reading, prefix: &str) -> bool {
    reading
        .findings
        .measurements
        .iter()
        .any(|measurement| measurement.name.starts_with(prefix))
}
