//! Decides whether a repetition passed. A pass needs the exit status, the end marker and something
//! that really ran; anything less names its cause.

mod abnormal_end;
mod fault;
mod shortcoming;
mod zeros;

pub(super) use abnormal_end::death;
pub(super) use shortcoming::Expected;
pub(super) use zeros::Zeros;

use crate::parse::{Format, Reading};
use crate::process::ChildEnding;
use crate::record::{Code, Diagnosis, Status, Trust};

use fault::RunFault;

/// Whether a repetition passed, why not, and whether its numbers can be used.
#[derive(Debug)]
pub(super) struct Judgement {
    pub status: Status,
    pub diagnoses: Vec<Diagnosis>,
    pub trust: Trust,
}

impl Judgement {
    pub(super) fn has_passed(&self) -> bool {
        self.status == Status::Passed
    }
}

/// Judges a repetition by its output and by how its process ended. A saved log has no `ending`.
pub(super) fn judge(
    reading: &Reading,
    ending: Option<&ChildEnding>,
    expected: &Expected<'_>,
) -> Judgement {
    let disqualifications = disqualifications(reading, expected);
    let fault = ending
        .and_then(|ending| abnormal_end::find(reading, ending))
        .or_else(|| shortcoming::find(reading, ending, expected));

    match fault {
        None if disqualifications.is_empty() => Judgement {
            status: Status::Passed,
            diagnoses: Vec::new(),
            trust: Trust::Clean,
        },
        None => Judgement {
            status: Status::Failed,
            diagnoses: disqualifications,
            trust: Trust::Void,
        },
        Some(fault) => {
            let is_void = !disqualifications.is_empty() || disowns_its_numbers(reading, ending);
            Judgement {
                status: fault.status.clone(),
                diagnoses: explain(fault, disqualifications, reading, ending),
                trust: if is_void {
                    Trust::Void
                } else {
                    Trust::Salvaged
                },
            }
        }
    }
}

/// Reasons why none of the numbers is what was asked for, however well the program ended.
fn disqualifications(reading: &Reading, expected: &Expected<'_>) -> Vec<Diagnosis> {
    let mut reasons = expected.failed_checks(reading);
    for symptom in &reading.seen_symptoms {
        if symptom.is_fatal {
            reasons.push(symptom.diagnosis.clone());
        }
    }
    for fault in &reading.findings.faults {
        if !fault::spares_the_numbers(fault) {
            reasons.push(fault.clone());
        }
    }
    reasons
}

/// Whether the program exited with an error and has no tests to confine that error to, so that none
/// of its numbers can be trusted.
fn disowns_its_numbers(reading: &Reading, ending: Option<&ChildEnding>) -> bool {
    let Some(ending) = ending else {
        return false;
    };
    let has_exited_with_error =
        ending.stop.is_none() && ending.exit_code.is_some_and(|code| code != 0);
    has_exited_with_error && !reading.format.is_some_and(Format::has_tests)
}

/// The diagnoses of a repetition that has a fault, the most telling first.
fn explain(
    fault: RunFault,
    disqualifications: Vec<Diagnosis>,
    reading: &Reading,
    ending: Option<&ChildEnding>,
) -> Vec<Diagnosis> {
    let mut diagnoses = disqualifications;
    if fault.status != Status::Interrupted {
        for symptom in &reading.seen_symptoms {
            if !symptom.is_fatal {
                diagnoses.push(symptom.diagnosis.clone());
            }
        }
    }

    // A file is missing because the program failed, not the other way round.
    if !ending.is_some_and(ChildEnding::succeeded) {
        diagnoses.retain(|diagnosis| diagnosis.code != Code::NoFile);
    }

    // A known message explains a failure better than its exit code or its count of tests does.
    let is_vague = matches!(
        fault.diagnosis.code,
        Code::ExitCode | Code::TestsFailed | Code::NoSummary | Code::NoMetrics
    );
    if diagnoses.is_empty() || !is_vague {
        diagnoses.push(fault.diagnosis);
    }
    diagnoses
}
