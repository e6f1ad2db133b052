//! Reads the files in which a program writes its results.

use super::saved_log;
use super::starter;
use super::tally::Tally;
use super::work_folder::KeptFiles;
use crate::parse::{MetricRule, ReaderOptions, Reading};
use crate::plan::adapter::DispatchNotes;
use crate::plan::{Launch, SamplesFile};
use crate::record::{Code, Diagnosis, Measurement};
use crate::support::error::Result;
use std::collections::{HashMap, VecDeque};
use std::mem;
use std::path::Path;

/// Adds what the files hold to `reading`.
pub(super) fn read(
    launch: &Launch,
    kept: &KeptFiles,
    tally: &mut Tally<'_>,
    reading: &mut Reading,
) -> Result<()> {
    if let Some(name) = &launch.parse_file {
        if kept.to_parse.is_empty() {
            reading.findings.faults.push(missing_file(name));
        }
        let mut are_all_complete = true;
        for file in kept.to_parse.iter().filter_map(|name| kept.get(name)) {
            reading.absorb(parse_results(&file.path, launch, tally)?);
            are_all_complete &= reading.findings.complete;
        }
        reading.findings.complete &= are_all_complete;
    }

    if let Some(samples) = &launch.samples
        && let Some(file) = kept.get(&samples.name)
    {
        let raw = parse_samples(&file.path, samples)?;
        use_raw_samples(&mut reading.findings.measurements, raw);
    }
    for file in launch.notes_files().filter_map(|name| kept.get(name)) {
        DispatchNotes::read(&file.path).name_layers(&mut reading.findings.measurements);
    }
    Ok(())
}

/// Parses the launch's `parse_file`. Only the metric rules with a JSON path apply to it: the others
/// have been applied to the program's output.
fn parse_results(path: &Path, launch: &Launch, tally: &mut Tally<'_>) -> Result<Reading> {
    let json_rules: Vec<MetricRule> = launch
        .metrics
        .iter()
        .filter(|rule| rule.json.is_some())
        .cloned()
        .collect();
    let setup = ReaderOptions {
        metrics: &json_rules,
        symptoms: &[],
        ..starter::reader_setup(launch)
    };
    saved_log::read_file(path, setup, &mut |verdict| tally.add(verdict))
}

fn missing_file(name: &str) -> Diagnosis {
    Diagnosis::new(
        Code::NoFile,
        format!("the program did not write {name}"),
        "it must write the file in its working folder",
    )
}

/// The measurements in the file of raw samples. Its verdicts are ignored, since the output has
/// given them already.
fn parse_samples(path: &Path, samples: &SamplesFile) -> Result<Vec<Measurement>> {
    let setup = ReaderOptions {
        format: Some(samples.format),
        ..ReaderOptions::default()
    };
    let reading = saved_log::read_file(path, setup, &mut |_| {})?;
    Ok(reading.findings.measurements)
}

/// What a printed measurement has in common with its raw samples.
#[derive(PartialEq, Eq, Hash)]
struct SamplesKey {
    test: Option<String>,
    name: String,
    unit: String,
}

/// Puts raw samples in place of printed statistics. Measurements with one name pair up in order.
fn use_raw_samples(printed: &mut [Measurement], raw: Vec<Measurement>) {
    let mut queues: HashMap<SamplesKey, VecDeque<Vec<f64>>> = HashMap::new();
    for Measurement {
        test,
        name,
        unit,
        samples,
        ..
    } in raw
    {
        let key = SamplesKey { test, name, unit };
        queues.entry(key).or_default().push_back(samples);
    }

    for measurement in printed {
        let key = SamplesKey {
            test: measurement.test.clone(),
            name: measurement.name.clone(),
            unit: measurement.unit.clone(),
        };
        if let Some(samples) = queues.get_mut(&key).and_then(VecDeque::pop_front)
            && !samples.is_empty()
        {
            *measurement = mem::take(measurement).with_samples(samples);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Better;

    fn time(name: &str, milliseconds: f64) -> Measurement {
        Measurement::single(name, milliseconds, "ms", Better::Lower)
    }

    #[test]
    fn measurements_with_one_name_take_their_samples_in_order() {
        let mut printed = [time("a", 0.0), time("b", 9.0), time("a", 0.0)];
        use_raw_samples(&mut printed, vec![time("a", 1.0), time("a", 2.0)]);
        assert_eq!(printed, [time("a", 1.0), time("b", 9.0), time("a", 2.0)]);
    }
}
