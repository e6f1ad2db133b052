//! Each log format, and the detection of one.

use crate::event::Stream;
use crate::parse::{Format, MetricRule, Reader, Reading, Setup, Symptom, Symptoms, Verdict};
use crate::record::{Counts, Run, Status};
use std::sync::LazyLock;

const ARMCL: [Format; 2] = [Format::Armcl, Format::ArmclJson];

fn read(setup: Setup<'_>, log: &[u8], piece: usize) -> Reading {
    let mut told = Counts::default();
    let mut count = |verdict: &Verdict<'_>| *told.of(verdict.status) += 1;
    let mut reader = Reader::new(setup, &mut count);
    log.chunks(piece)
        .for_each(|piece| reader.feed(Stream::Stdout, piece));
    let reading = reader.finish();
    let findings = &reading.findings;
    assert!(
        findings.counts.failed + findings.counts.crashed >= told.failed + told.crashed,
        "a failure was lost"
    );
    for one in &findings.measurements {
        let numbers = [one.mean, one.median, one.min, one.max];
        assert!(
            numbers
                .iter()
                .flatten()
                .chain(&one.samples)
                .all(|number| number.is_finite()),
            "{one:?}"
        );
        let is_inside =
            |sample: &f64| one.min.is_some_and(|min| min <= *sample) && one.max >= Some(*sample);
        assert!(one.samples.iter().all(is_inside), "{one:?}");
    }
    reading
}

fn read_as(formats: impl IntoIterator<Item = Format>, log: &[u8]) -> bool {
    let is_recognised = |format: &Format| {
        let setup = Setup {
            format: Some(*format),
            is_saved_log: log.len().is_multiple_of(2),
            ..Setup::default()
        };
        read(setup, log, usize::MAX).recognised
    };
    formats.into_iter().filter(is_recognised).count() > 0
}

pub(crate) fn armcl(log: &[u8]) -> bool {
    read_as(ARMCL, log)
}

pub(crate) fn others(log: &[u8]) -> bool {
    read_as(
        Format::ALL
            .into_iter()
            .filter(|format| !ARMCL.contains(format)),
        log,
    )
}

/// The size of the pieces changes nothing, the result reads back, and a log with a failure does not pass.
pub(crate) fn detection(log: &[u8]) -> bool {
    static SYMPTOMS: LazyLock<Vec<Symptom>> = LazyLock::new(|| Symptoms::common().unwrap());
    static RULES: LazyLock<Vec<MetricRule>> = LazyLock::new(|| {
        serde_json::from_str(r#"[{"name": "t", "regex": "(?<value>\\S+) ms"}]"#).unwrap()
    });
    let setup = Setup {
        is_saved_log: true,
        metrics: &RULES,
        ..Setup::default()
    };
    let [whole, cut] = [usize::MAX, 1 + log.len() % 61].map(|piece| read(setup, log, piece));
    assert_eq!((whole.format, &whole.findings), (cut.format, &cut.findings));

    let setup = Setup {
        symptoms: &SYMPTOMS,
        metrics: &[],
        ..setup
    };
    let Ok(run) = crate::execute::parse_log(
        log,
        "log",
        setup,
        None,
        Run::new("parse"),
        None,
        &mut |_| {},
    ) else {
        return false;
    };
    assert!(
        run.status != Status::Passed
            || (run.counts.failed, run.counts.crashed, run.failures.len()) == (0, 0, 0)
    );
    super::messages::reads_back::<Run>(&serde_json::to_vec(&run).unwrap())
        .expect("a result reads back");
    true
}
