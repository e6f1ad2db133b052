//! Turns what the forwarder captured into `capture/replay.cltb`.

use crate::opencl::profiler::Totals;
use crate::plan::Capture;
use crate::record::{Captured, Code, Diagnosis, RunFolder};
use crate::support::error::{At, Result};
use crate::support::text;
use indexmap::IndexSet;
use std::fs;
use std::io::{BufReader, Read};
use std::path::Path;

pub(crate) const FOLDER: &str = "capture";

/// For each `expect`, the file that it names if the memory was made from that file too, so that the kernel only read it.
fn inputs(script: &str) -> Vec<Option<&str>> {
    let checks = script
        .lines()
        .filter_map(|line| line.strip_prefix("expect ")?.split_once(' '));
    let input = |(name, file)| {
        let is_source = |line: &str| line.starts_with(&format!("{name} = ")) && line.contains(file);
        script
            .lines()
            .any(is_source)
            .then(|| str::split(file, '"').nth(1))?
    };
    checks.map(input).collect()
}

/// A few zeros may be a bias or a counter that is meant to be zero.
fn is_blank(file: &Path) -> bool {
    const FEW_BYTES: u64 = 64;
    let Ok(file) = fs::File::open(file) else {
        return false;
    };
    file.metadata().is_ok_and(|found| found.len() > FEW_BYTES)
        && BufReader::new(file)
            .bytes()
            .all(|byte| matches!(byte, Ok(0)))
}

/// Also returns what fell short.
pub(crate) fn finish(
    asked: &Capture,
    totals: &Totals,
    run: &RunFolder,
) -> Result<(Option<Captured>, Option<Diagnosis>)> {
    let folder = run.0.join(FOLDER);
    // A kernel's whole name means that kernel, although others contain it.
    let exact = asked
        .kernels
        .as_ref()
        .map(|(pattern, _)| pattern)
        .filter(|name| totals.kernels.contains_key(*name));
    let is_meant = |kernel: &String| exact.is_none_or(|exact| exact == kernel);
    let (mut scripts, mut kernels) = (IndexSet::new(), IndexSet::new());
    let (mut unchanged, mut zero_inputs, mut dispatches, mut problem) =
        (Vec::new(), Vec::new(), 0, None);
    for (kernel, outcome) in &totals.captures {
        match outcome {
            Ok(script) if is_meant(kernel) => {
                let is_alone = scripts.insert(script) && asked.kernels.is_some();
                if is_alone && let Ok(text) = fs::read_to_string(folder.join(script)) {
                    let inputs = inputs(&text);
                    if inputs.iter().all(Option::is_some) {
                        unchanged.push(kernel.clone());
                    } else if inputs
                        .iter()
                        .flatten()
                        .any(|file| is_blank(&folder.join(file)))
                    {
                        zero_inputs.push(kernel.clone());
                    }
                }
                kernels.insert(kernel.clone());
                dispatches += 1;
            }
            Ok(script) => _ = fs::remove_file(folder.join(script)),
            Err(why) => {
                problem = problem
                    .or(is_meant(kernel).then(|| format!("{kernel} could not be captured: {why}")));
            }
        }
    }
    let cure = "--capture KERNEL#N takes another dispatch, and if it is too large, --capture-limit allows more";
    let problem = problem.map(|cause| Diagnosis::new(Code::CaptureIncomplete, cause, cure));
    let replay = folder.join("replay.cltb");
    match &Vec::from_iter(scripts)[..] {
        [] => {
            let _ = fs::remove_dir_all(&folder);
            let seen = totals
                .kernels
                .iter()
                .take(40)
                .map(|(name, kernel)| format!("{name} ({})", kernel.activity.dispatches))
                .collect::<Vec<_>>()
                .join(", ");
            let missed = Diagnosis::new(
                Code::NothingCaptured,
                format!("no dispatch matched --capture {asked}"),
                format!("the kernels and their dispatches were: {seen}"),
            );
            return Ok((None, problem.or((!seen.is_empty()).then_some(missed))));
        }
        [only] => fs::rename(folder.join(only), &replay),
        several => {
            // Each script names its own objects from 1, so those of the one before are released.
            let part = |script: &&String| {
                let text = fs::read_to_string(folder.join(script)).unwrap_or_default();
                let names: Vec<&str> = text
                    .lines()
                    .filter_map(|line| {
                        Some(
                            text::pattern!(r"^(\w+) = ")
                                .captures(line)?
                                .get(1)?
                                .as_str(),
                        )
                    })
                    .collect();
                format!("script {script}\nrelease {}\n", names.join(" "))
            };
            fs::write(
                &replay,
                format!(
                    "# Each of these also runs alone.\nset local on\n{}",
                    several.iter().map(part).collect::<String>()
                ),
            )
        }
    }
    .at("write", &replay)?;
    let bytes = walkdir::WalkDir::new(&folder)
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.metadata().ok())
        .filter(|found| found.is_file())
        .map(|file| file.len())
        .sum();
    Ok((
        Some(Captured {
            script: format!("{FOLDER}/replay.cltb"),
            kernels: kernels.into_iter().collect(),
            unchanged,
            zero_inputs,
            dispatches,
            bytes,
        }),
        problem,
    ))
}
