//! A metric's regex gives the number that the program printed, or says why it does not.

use super::{MatchedValue, MetricPattern};
use proptest::prelude::*;
use std::sync::LazyLock;

fn pattern(written: &str) -> MetricPattern {
    serde_json::from_value(written.into()).unwrap()
}

fn values<'a>(pattern: &MetricPattern, line: &'a str) -> Vec<MatchedValue<'a>> {
    pattern.matches(line).map(|found| found.value).collect()
}

#[test]
fn a_match_that_cuts_a_number_is_told() {
    for (regex, line, part, whole) in [
        ("t: (?<value>[0-9.]+)", "t: 9.5e-05", "9.5", "9.5e-05"),
        ("t: (?<value>[0-9.e]+)", "t: 9.5e-05", "9.5e", "9.5e-05"),
        ("(?<value>[0-9.]+) ns", "1.2E+06 ns", "06", "1.2E+06"),
        ("(?<value>-?[0-9.]+) s", "1e-05 s", "-05", "1e-05"),
        ("(?<value>[0-9.]+) ms", "took -3 ms", "3", "-3"),
        (r"took\W+(?<value>[0-9.]+)", "took −3", "3", "−3"),
        ("(?<value>[0-9]+) ms", "took 12.5 ms", "5", "12.5"),
        ("(?<value>[0-9]+) ms", "took .5 ms", "5", ".5"),
        ("took (?<value>[0-9]+)", "took 12.5 ms", "12", "12.5"),
        (".*(?<value>[0-9.]+) ms", "took 125 ms", "5", "125"),
        ("took (?<value>[0-9]{2})", "took 125", "12", "125"),
        ("n=(?<value>[0-9]+)", "n=0x1f", "0", "0x1f"),
    ] {
        let expected = [MatchedValue::Cut { part, whole }];
        assert_eq!(values(&pattern(regex), line), expected, "{regex} on {line}");
    }
}

#[test]
fn a_number_with_separators_is_not_guessed_at() {
    let regexes = [
        "took (?<value>[0-9.]+)",
        "(?<value>[0-9.]+) ms",
        ".*?(?<value>[0-9.]+) ms",
        "took (?<value>[^ ]+) ms",
        "took ${NUMBER}",
        "took ${NUMBER} ms",
    ];
    let numbers = [
        "1,5",
        "1,234.5",
        "1.234,5",
        "1,234,567",
        "12,34,567",
        "1'234",
        "1_000",
        "1\u{202f}234",
    ];
    for regex in regexes.map(pattern) {
        for number in numbers {
            let line = format!("took {number} ms");
            let expected = [MatchedValue::Ambiguous(number)];
            assert_eq!(values(&regex, &line), expected, "{}", regex.as_str());
        }
    }
}

#[test]
fn punctuation_beside_a_number_does_not_cut_it() {
    for (regex, line, sample) in [
        ("took (?<value>[0-9.]+)", "took 1.5, then", 1.5),
        ("took (?<value>[0-9.]+)", "took 1.5,2.5", 1.5),
        ("took (?<value>[0-9]+)", "took 5.0ms", 5.0),
        (r"^a,\d+,(?<value>[0-9.]+)", "a,512,123.5", 123.5),
        ("^a,${NUMBER},", "a,512,123.5,b", 512.0),
        ("^a,${NUMBER},(?<value>${NUMBER})$", "a,1,234.5", 234.5),
        ("(?<value>[0-9.]+) ms", "run-3 ms", 3.0),
        ("time -(?<value>[0-9.]+)", "time -3", 3.0),
        ("x(?<value>[0-9]+)", "640x480", 480.0),
        ("took ${NUMBER}", "It took 1.5.", 1.5),
        ("${NUMBER} ms", "step 1...5 ms", 5.0),
    ] {
        let expected = [MatchedValue::Sample(sample)];
        assert_eq!(values(&pattern(regex), line), expected, "{regex} on {line}");
    }
}

#[test]
fn what_is_not_finite_is_matched_and_a_word_is_not() {
    let regex = pattern("took ${NUMBER}");
    for number in ["nan", "-nan", "Inf", "1e999"] {
        let line = format!("took {number} ms");
        let expected = [MatchedValue::NoFiniteNumber(number)];
        assert_eq!(values(&regex, &line), expected);
    }
    assert!(!regex.is_match("took info"));
}

#[test]
fn a_number_that_the_regex_does_not_match_is_found() {
    let regex = pattern("(?:took|in) (?<value>[0-9.]+) ms");
    assert_eq!(regex.missed_number("took 9.5e-05 ms"), Some("9.5e-05"));
    assert_eq!(regex.missed_number("took many ms"), None);
}

#[test]
fn of_several_numbers_one_must_be_marked() {
    assert!(pattern("a ${NUMBER}").has_value());
    assert!(pattern("${NUMBER} of (?P<value>${NUMBER})").has_value());
    assert!(!pattern("${NUMBER} of ${NUMBER}").has_value());
}

static ANY_NUMBER: LazyLock<[MetricPattern; 4]> = LazyLock::new(|| {
    let regexes = [
        "t=${NUMBER}",
        "${NUMBER}ms",
        ".*${NUMBER}ms",
        "(?ixU) t= (?<value>${NUMBER}) ms",
    ];
    regexes.map(pattern)
});

static HAND_WRITTEN: LazyLock<[MetricPattern; 4]> = LazyLock::new(|| {
    let regexes = [
        "t=(?<value>[0-9.]+)",
        "(?<value>[0-9.]+)ms",
        r".*(?<value>\d+)",
        "(?<value>[-0-9.e]+)ms",
    ];
    regexes.map(pattern)
});

fn printed_numbers() -> impl Strategy<Value = String> {
    r"[-+]?([0-9]{1,7}(\.[0-9]{0,6})?|\.[0-9]{1,6})([eE][-+]?[0-9]{1,2})?"
}

proptest! {
    #![proptest_config(crate::support::seeded::config())]

    #[test]
    fn the_placeholder_reads_every_number(number in printed_numbers()) {
        let line = format!("t={number}ms");
        let expected = [MatchedValue::Sample(number.parse().unwrap())];
        for regex in ANY_NUMBER.iter() {
            prop_assert_eq!(&values(regex, &line), &expected, "{}", regex.as_str());
        }
    }

    #[test]
    fn no_regex_gives_a_wrong_sample_or_drops_one_unseen(number in printed_numbers()) {
        let line = format!("t={number}ms");
        let right = MatchedValue::Sample(number.parse().unwrap());
        for regex in HAND_WRITTEN.iter() {
            prop_assert!(regex.is_match(&line) || regex.missed_number(&line).is_some());
            for value in values(regex, &line) {
                let is_cut = matches!(value, MatchedValue::Cut { .. });
                prop_assert!(is_cut || value == right, "{}: {value:?}", regex.as_str());
            }
        }
    }
}
