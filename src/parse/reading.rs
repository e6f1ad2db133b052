//! All that was learnt from a program's output.

use super::findings::dropped_measurements_warning;
use super::{Findings, Format, SeenSymptom};

use crate::support::limits;

/// The parser's findings, and what the lines around them showed.
#[derive(Debug, Default)]
pub(crate) struct Reading {
    /// As given, or as detected.
    pub format: Option<Format>,
    /// Whether any line belonged to the format.
    pub recognised: bool,
    pub findings: Findings,
    pub seen_symptoms: Vec<SeenSymptom>,
    /// The line of the parsed output in which a shell or a launcher tells of the program's death.
    pub death: Option<String>,
    /// The last few lines of stderr.
    pub last_errors: Vec<String>,
}

impl Reading {
    /// Adds what a later start of the same program gave, or a file that it wrote.
    pub(crate) fn absorb(&mut self, later: Self) {
        self.format = later.format;
        self.recognised |= later.recognised;
        self.death = self.death.take().or(later.death);
        absorb_findings(&mut self.findings, later.findings);

        for symptom in later.seen_symptoms {
            let is_same = |seen: &SeenSymptom| seen.diagnosis.code == symptom.diagnosis.code;
            if !self.seen_symptoms.iter().any(is_same) {
                self.seen_symptoms.push(symptom);
            }
        }

        if !later.last_errors.is_empty() {
            self.last_errors = later.last_errors;
        }
    }
}

fn absorb_findings(whole: &mut Findings, mut later: Findings) {
    whole.counts.add(later.counts);
    let free_places = limits::FAILURES.saturating_sub(whole.failure_messages.len());
    later.failure_messages.truncate(free_places);
    whole.failure_messages.extend(later.failure_messages);

    if whole.measurements.len() < limits::MEASUREMENTS {
        whole.measurements.extend(later.measurements);
    } else if !later.measurements.is_empty() {
        later.warnings.push(dropped_measurements_warning("20,000"));
    }

    whole.facts.extend(later.facts);
    if later.device.is_some() {
        whole.device = later.device;
    }

    later.warnings.retain(|new| !whole.warnings.contains(new));
    whole.warnings.extend(later.warnings);
    whole.fallback = whole.fallback.take().or(later.fallback);
    whole.faults.extend(later.faults);
    whole.faults.dedup_by(|a, b| a.code == b.code);

    // Only the last part tells how the output ended.
    whole.complete = later.complete;
    whole.aborts_to_fail = later.aborts_to_fail;
    whole.open_test = later.open_test;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Measurement;

    #[test]
    fn restarts_do_not_add_measurements_without_end() {
        let mut whole = Reading::default();
        for _ in 0..5 {
            let mut restart = Reading::default();
            restart.findings.measurements = vec![Measurement::default(); limits::MEASUREMENTS / 2];
            whole.absorb(restart);
        }

        assert_eq!(whole.findings.measurements.len(), limits::MEASUREMENTS);
        assert_eq!(whole.findings.warnings.len(), 1);
    }
}
