//! ArmCL passes a graph that ran on the wrong backend, or without its instruments. These checks do
//! not.

use crate::parse::Reading;
use crate::record::{Code, Diagnosis};
use crate::support::text::pattern;
use crate::support::values::Variables;
use serde::{Deserialize, Serialize};

/// Where a graph runs: on the CPU or the GPU.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Backend {
    Neon,
    OpenCl,
}

/// What was asked of ArmCL, to be compared with what it printed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct ArmclChecks {
    pub(super) backend: Option<Backend>,
    /// Whether the instance showed neither its source nor its version.
    pub(super) dialect_is_guessed: bool,
    /// Each instrument, with how its measurements' names begin.
    pub(super) instruments: Variables,
    /// Lines of the graph's parameter block, with the values that were asked for.
    pub(super) printed: Variables,
}

impl ArmclChecks {
    pub(in crate::plan::adapter) fn faults(&self, reading: &Reading) -> Vec<Diagnosis> {
        // The wrong backend would explain every other fault, so it is reported alone.
        if let Some(fault) = self.wrong_backend(reading) {
            return vec![fault];
        }
        let mut faults = self.wrong_settings(reading);
        // After a failure, missing measurements are no news.
        if reading.findings.complete && has_passed(reading) {
            faults.extend(self.silent_instruments(reading));
        }
        faults
    }

    pub(super) fn times_opencl_kernels(&self) -> bool {
        self.instruments
            .values()
            .any(|prefix| prefix.starts_with("OpenCLTimer/"))
    }

    fn wrong_backend(&self, reading: &Reading) -> Option<Diagnosis> {
        let backend = self.backend?;
        if let Some(fault) = wrong_target_line(backend, reading) {
            return Some(fault);
        }
        if !has_passed(reading) {
            return None;
        }
        // ArmCL prints the target that was asked for, even when it ran on the other.
        match backend {
            Backend::Neon => fell_back_to_opencl(reading),
            Backend::OpenCl => self.fell_back_to_cpu(reading),
        }
    }

    fn fell_back_to_cpu(&self, reading: &Reading) -> Option<Diagnosis> {
        if has_timed_opencl(reading) {
            return None;
        }
        let device_version = fact(reading, "CL_DEVICE_VERSION");
        let has_header = fact(reading, "CommandLine").is_some();
        let lacks_driver = reading
            .seen_symptoms
            .iter()
            .any(|symptom| symptom.diagnosis.code == Code::NoOpenclDriver);

        if device_version == Some("Unavailable") || lacks_driver {
            Some(ran_on_cpu(
                "ArmCL found no OpenCL driver",
                "install the GPU's driver, or name it with `armbench instance add armcl ... --opencl-library PATH`",
            ))
        } else if has_header && device_version.is_none() {
            Some(ran_on_cpu(
                "this build has no OpenCL",
                "use an instance that is built with opencl=1",
            ))
        } else if self.dialect_is_guessed && fact(reading, "Target").is_none() {
            Some(ran_on_cpu(
                "it printed no `Target`, so it predates --target=CL",
                "put the source beside the prebuilt build/ folder, so that armbench can tell its version",
            ))
        } else {
            None
        }
    }

    fn wrong_settings(&self, reading: &Reading) -> Vec<Diagnosis> {
        let mut faults = Vec::new();
        for (label, wanted) in &self.printed {
            if let Some(printed) = fact(reading, label)
                && printed != wanted
            {
                faults.push(Diagnosis::new(
                    Code::WrongSetting,
                    format!("{wanted} was asked for, but the graph printed `{label} : {printed}`"),
                    "this graph or version does not take that value; use the one it printed",
                ));
            }
        }
        faults
    }

    fn silent_instruments(&self, reading: &Reading) -> Vec<Diagnosis> {
        let mut faults = Vec::new();
        for (name, prefix) in &self.instruments {
            if !has_measurement(reading, prefix) {
                faults.push(Diagnosis::new(
                    Code::SilentInstrument,
                    format!("the instrument {name} was asked for and gave nothing"),
                    "check that the backend has it (OPENCL_* on OpenCL, SCHEDULER_* on Neon) and that the build does (pmu=1, mali=1), or leave it out of INSTRUMENTS",
                ));
            }
        }
        faults
    }
}

/// A fault if the graph printed `Target : ...` with another backend. Versions differ in the case of
/// that word, and `CLVK` counts as `CL`.
fn wrong_target_line(backend: Backend, reading: &Reading) -> Option<Diagnosis> {
    let wanted = match backend {
        Backend::Neon => "Neon",
        Backend::OpenCl => "CL",
    };
    let printed = fact(reading, "Target")?;
    if printed.to_uppercase().starts_with(&wanted.to_uppercase()) {
        return None;
    }
    Some(Diagnosis::new(
        Code::WrongBackend,
        format!("{wanted} was asked for, but the graph printed `Target : {printed}`"),
        "check that the instance's source matches its build: the source decides how the backend is spelled",
    ))
}

fn fell_back_to_opencl(reading: &Reading) -> Option<Diagnosis> {
    // The version line lists the build's options.
    let neon_is_off = pattern!("'neon': '(?i:0|n|no|false|off)'");
    let lacks_neon = fact(reading, "Version").is_some_and(|version| neon_is_off.is_match(version));
    if !lacks_neon && !has_timed_opencl(reading) {
        return None;
    }
    Some(Diagnosis::new(
        Code::WrongBackend,
        "Neon was asked for, but this build has no Neon, so the graph ran on OpenCL",
        "use an instance that is built with neon=1",
    ))
}

fn ran_on_cpu(why: &str, cure: &str) -> Diagnosis {
    let cause = format!("OpenCL was asked for, but the graph ran on the CPU: {why}");
    Diagnosis::new(Code::FellBackToCpu, cause, cure)
}

fn fact<'a>(reading: &'a Reading, name: &str) -> Option<&'a str> {
    reading.findings.facts.get(name).map(String::as_str)
}

/// Whether any test passed. ArmCL reports a graph as a single test.
fn has_passed(reading: &Reading) -> bool {
    reading.findings.counts.passed > 0
}

fn has_timed_opencl(reading: &Reading) -> bool {
    has_measurement(reading, "OpenCLTimer/")
}

fn has_measurement(reading: &Reading, prefix: &str) -> bool {
    let measurements = &reading.findings.measurements;
    measurements
        .iter()
        .any(|measurement| measurement.name.starts_with(prefix))
}
