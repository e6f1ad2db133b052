//! The shapes of the lines that ArmCL's pretty printer and its examples print.
//!
//! A log may have millions of lines, so a search for plain text comes before each regex.

use crate::support::text::pattern;
use regex::Regex;

/// Whether ArmCL itself printed the line, as it does inside any runtime that is built on it.
pub(in crate::parse) fn is_from_the_library(line: &str) -> bool {
    pattern!(r"^\s*Couldn't find any (?:of the following )?OpenCL library").is_match(line)
}

pub(super) fn is_telltale(line: &str) -> bool {
    let telltale = pattern!(concat!(
        r"^(?:Running \[\d+\] '",
        r"|Executed \d+ test\(s\) \(",
        r"|Version = arm_compute_version=",
        r"|CL_DEVICE_VERSION = ",
        r"|Dataset mode = ",
        r"|Tuner enabled\? :",
        r"|No data folder provided: using random values",
        r"|Usage: \S*graph_\w+ \[target\])",
    ));
    let line = line.trim();
    telltale.is_match(line)
        || ListingLine::parse(line).is_some()
        || MeasurementLine::parse(line).is_some()
}

/// Each line that matters starts with one of these words, or has a sign that [`has_sign`] finds.
const LINE_STARTS: [&str; 5] = ["[", "Test ", "Executed ", "ERROR ", "terminat"];

fn has_sign(text: &str) -> bool {
    memchr::memchr3(b':', b'=', b'_', text.as_bytes()).is_some()
}

/// A quick test that spares a program's chatter all the others. It overlooks a test's start.
pub(super) fn is_plain_prose(line: &str) -> bool {
    !has_sign(line) && !LINE_STARTS.iter().any(|start| line.starts_with(start))
}

/// Whether many lines are all plain prose, and start no test.
pub(super) fn is_all_plain_prose(text: &str) -> bool {
    let holds = |word: &&str| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some();
    !has_sign(text) && !LINE_STARTS.iter().any(holds)
}

/// Splits the rest of a `Running [` line, such as `3] 'CL/Scale/RunSmall'`.
pub(super) fn id_and_name(rest: &str) -> Option<(&str, &str)> {
    // The id is short and the last quote ends the line, so plain loops are the quickest searches.
    let (id, after_id) = rest.split_at(rest.bytes().position(|byte| byte == b']')?);
    let quoted = after_id.strip_prefix("] '")?;
    let last_quote = quoted.bytes().rposition(|byte| byte == b'\'');
    Some((id, &quoted[..last_quote.unwrap_or(quoted.len())]))
}

/// `[12, PRECOMMIT, ACTIVE] CL/Scale/RunSmall`
pub(super) struct ListingLine<'a> {
    pub id: u64,
    /// Such as `PRECOMMIT, ACTIVE`.
    pub mode_and_status: &'a str,
    pub name: &'a str,
}

impl<'a> ListingLine<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let (fields, name) = line.strip_prefix('[')?.split_once("] ")?;
        let (id, mode_and_status) = fields.split_once(", ")?;
        let (mode, status) = mode_and_status.split_once(", ")?;

        let is_mode = matches!(mode, "ALL" | "PRECOMMIT" | "NIGHTLY" | "DISABLED");
        let is_status = matches!(status, "ACTIVE" | "EXPECTED_FAILURE" | "DISABLED");
        if !is_mode || !is_status {
            return None;
        }
        Some(Self {
            id: id.parse().ok()?,
            mode_and_status,
            name,
        })
    }
}

/// `Wall clock/Wall clock time:    AVG=2.0000 ms, STDDEV=1.00 %`
pub(super) struct MeasurementLine<'a> {
    /// The instrument, a slash, and what it measured.
    pub name: &'a str,
    pub statistics: &'a str,
}

impl<'a> MeasurementLine<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let before_statistics = text_before_statistics(line)?;
        let name = before_statistics.trim_ascii_end().strip_suffix(':')?;
        memchr::memchr(b'/', name.as_bytes())?;
        let statistics = &line[before_statistics.len()..];
        Some(Self { name, statistics })
    }
}

/// The part of `line` before its statistics, which start with `AVG=` or, in old versions of ArmCL,
/// with `MEDIAN=`.
fn text_before_statistics(line: &str) -> Option<&str> {
    memchr::memchr_iter(b'=', line.as_bytes()).find_map(|equals_sign| {
        let before = &line[..equals_sign];
        let before_average = before.strip_suffix("AVG");
        before_average.or_else(|| before.strip_suffix("MEDIAN"))
    })
}

/// A setting that a program prints before it starts its work.
pub(super) struct PrintedSetting<'a> {
    pub key: &'a str,
    pub value: &'a str,
}

impl<'a> PrintedSetting<'a> {
    /// `Iterations = 10`
    pub(super) fn of_framework(line: &'a str) -> Option<Self> {
        if !line.contains(" =") {
            return None;
        }
        let header_entry = pattern!(concat!(
            r"^(Version|CommandLine|Seed|Iterations|Threads|Dataset mode|CL_DEVICE_VERSION",
            r"|cpu_has_\w+|CPU\d+) =(.*)$",
        ));
        Self::captured_by(header_entry, line)
    }

    /// `Data type : F32`
    pub(super) fn of_graph(line: &'a str) -> Option<Self> {
        if !line.contains(" :") {
            return None;
        }
        let graph_parameter = pattern!(concat!(
            r"^(Threads|Target|Data type|Data layout|Tuner enabled\?|Cache enabled\?|Tuner mode",
            r"|Tuner file|MLGO file|Fast math enabled\?|Data path|Image file|Labels file) :(.*)$",
        ));
        Self::captured_by(graph_parameter, line)
    }

    fn captured_by(key_and_value: &Regex, line: &'a str) -> Option<Self> {
        let (_, [key, value]) = key_and_value.captures(line)?.extract();
        let value = value.trim();
        Some(Self { key, value })
    }
}

/// The `graph_alexnet` of `./build/examples/graph_alexnet`. A graph example starts by printing its
/// own path.
pub(super) fn example_name(line: &str) -> Option<&str> {
    let start = memchr::memrchr(b'/', line.as_bytes()).map_or(0, |slash| slash + 1);
    let file_name = &line[start..];
    let is_example = file_name.starts_with("graph_") && !file_name.contains(' ');
    is_example.then_some(file_name)
}
