//! The shapes of the conformance harness's lines.

use crate::record::{Better, Measurement};
use crate::support::text::{self, pattern};

const IMAGE_FORMAT_BYTES: usize = 300;

pub(super) fn is_telltale(line: &str) -> bool {
    let telltale = pattern!(concat!(
        r"^(?:Initializing random seed to \d",
        r"|Requesting \w+ device based on",
        r"|Compute Device Name = ",
        r"|(?:PASSED|FAILED|SKIPPED) (?:\d+ of \d+ (?:sub-)?tests|(?:sub-)?test)\.$",
        r"|Usage: .* \[<test name>\*\]",
        r"|Device does not support images)",
    ));
    let line = line.trim();
    telltale.is_match(line) || is_image_format(line.trim_start_matches("FAILED: "))
}

pub(super) fn starts_suite(line: &str) -> bool {
    line.starts_with("Requesting ") && line.contains(" device based on")
}

/// The name of the test that a line such as `2D...` starts. `Testing...` only tells of progress.
pub(super) fn starting_test(line: &str) -> Option<&str> {
    let name = line.strip_suffix("...")?;
    let test_name = pattern!(r"^\w[\w.+-]{0,200}$");
    (test_name.is_match(name) && name != "Testing").then_some(name)
}

pub(super) fn is_listed_name(line: &str) -> bool {
    pattern!(r"^\w[\w.+-]*$").is_match(line)
}

/// The names and values of the facts in the line that describes the device.
pub(super) fn device_facts(line: &str) -> Option<[(&'static str, &str); 3]> {
    let description = pattern!(concat!(
        r"^Compute Device Name = (.*), Compute Device Vendor = (.*), ",
        r"Compute Device Version = (.*?)(?:, CL C Version = .*)?$",
    ));
    let (_, [device, vendor, version]) = description.captures(line)?.extract();
    Some([
        ("Device", device),
        ("Vendor", vendor),
        ("Device version", version),
    ])
}

/// `Performance Number copy (in GB/s, higher is better): 2.5`
pub(super) fn performance_number(line: &str) -> Option<Measurement> {
    let figure =
        pattern!(r"^Performance Number (.*?)\s*\(in (.*), (higher|lower) is better\):\s*(\S+)$");
    let (_, [name, unit, direction, value]) = figure.captures(line)?.extract();

    let better = match direction {
        "higher" => Better::Higher,
        _ => Better::Lower,
    };
    Some(Measurement {
        primary: true,
        ..Measurement::single(name, value.parse().unwrap_or(f64::NAN), unit, better)
    })
}

pub(super) fn looks_like_error(line: &str) -> bool {
    let error_words = pattern!(
        r"\b(?:ERROR|FAILED|Error for|error:|[Mm]ismatch|did not validate|does not match)"
    );
    error_words.is_match(line)
}

pub(super) fn fails_test_without_verdict(line: &str) -> bool {
    pattern!("Unable to create testing (?:context|command queue)").is_match(line)
}

/// A line that names an image format. The name has single spaces.
pub(super) enum ImageFormatLine {
    /// `[CL_RG   CL_FLOAT   2] - CL_FILTER_LINEAR`
    Trying(String),
    /// The same, after `FAILED: `.
    Failed(String),
}

impl ImageFormatLine {
    pub(super) fn parse(line: &str) -> Option<Self> {
        match line.strip_prefix("FAILED: ") {
            Some(rest) => image_format_name(rest).map(Self::Failed),
            None => image_format_name(line).map(Self::Trying),
        }
    }
}

fn image_format_name(text: &str) -> Option<String> {
    if !is_image_format(text) {
        return None;
    }
    let padded_name = text::head(text, IMAGE_FORMAT_BYTES);
    let words: Vec<&str> = padded_name.split_whitespace().collect();
    Some(words.join(" "))
}

fn is_image_format(text: &str) -> bool {
    text.starts_with("[CL_")
        && pattern!(r"^\[CL_\w+ +CL_\w+ +\d+\](?: +- +\w+){0,4}$").is_match(text)
}
