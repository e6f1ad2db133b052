//! Turns the scripts that the forwarder captured into `capture/replay.cltb`.

use crate::opencl::capture::originals;
use crate::opencl::profiler::{ScriptPart, Totals};
use crate::plan::Capture;
use crate::record::{Captured, Code, Diagnosis, KernelSource, RunFolder};
use crate::support::error::{At, Result};
use indexmap::{IndexMap, IndexSet};
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::Path;
use walkdir::WalkDir;

pub(crate) const FOLDER: &str = "capture";
const REPLAY: &str = "replay.cltb";

/// An input of up to this many zeros may be a bias or a counter that is meant to be zero.
const MAX_SMALL_INPUT_BYTES: u64 = 64;
/// How many kernels are listed when none was captured.
const MAX_LISTED_KERNELS: usize = 40;

/// The forwarder's captures, sorted by what the user meant.
#[derive(Default)]
struct SortedCaptures<'a> {
    /// By their file names.
    scripts: IndexMap<&'a str, CapturedScript<'a>>,
    kernels: IndexSet<&'a str>,
    dispatches: u64,
    /// The scripts of kernels whose names only contain the name that the user meant, as `gemm_mm`
    /// contains `gemm`.
    unwanted_scripts: Vec<&'a str>,
    /// The reason for the first failure to capture a wanted dispatch.
    first_problem: Option<String>,
}

/// One script file, and what the forwarder reported of it.
struct CapturedScript<'a> {
    /// The kernel of its first dispatch.
    kernel: &'a str,
    /// Never empty.
    parts: Vec<&'a ScriptPart>,
    /// The names that were added for the originals.
    original_names: Vec<String>,
}

/// Removes the unwanted scripts and writes the replay. Returns what was captured, and a diagnosis
/// if that is less than `request` asked for.
pub(crate) fn finish(
    request: &Capture,
    totals: &Totals,
    run: &RunFolder,
) -> Result<(Option<Captured>, Option<Diagnosis>)> {
    let folder = run.path().join(FOLDER);
    let mut sorted = SortedCaptures::of(request, totals);
    let shortfall = sorted.first_problem.clone().map(incomplete);
    if sorted.scripts.is_empty() {
        let _ = fs::remove_dir_all(&folder);
        return Ok((None, shortfall.or_else(|| nothing_matched(request, totals))));
    }

    for script in &sorted.unwanted_scripts {
        let _ = fs::remove_file(folder.join(script));
    }
    let sources = add_originals(&mut sorted.scripts, &folder).at("write", &folder)?;
    write_replay(&sorted.scripts, &folder).at("write", folder.join(REPLAY))?;

    let mut captured = Captured {
        script: format!("{FOLDER}/{REPLAY}"),
        kernels: sorted.kernels.into_iter().map(String::from).collect(),
        sources,
        unchanged: Vec::new(),
        zero_inputs: Vec::new(),
        number: request.kernels.as_ref().map(|choice| choice.dispatch),
        dispatches: sorted.dispatches,
        bytes: total_bytes(&folder),
    };
    if request.kernels.is_some() {
        for script in sorted.scripts.values() {
            note_weak_checks(script, &folder, &mut captured);
        }
    }
    Ok((Some(captured), shortfall))
}

impl<'a> SortedCaptures<'a> {
    fn of(request: &Capture, totals: &'a Totals) -> Self {
        // A pattern that is a kernel's whole name means that kernel alone, although the forwarder
        // also captured the kernels whose names contain it.
        let pattern = request.kernels.as_ref().map(|choice| &choice.pattern);
        let only_kernel = pattern.filter(|pattern| totals.kernels.contains_key(*pattern));

        let mut captures = Self::default();
        for report in &totals.captures {
            let kernel = &report.kernel;
            let is_meant = only_kernel.is_none_or(|only| only == kernel);
            match &report.outcome {
                Ok(part) if is_meant => captures.add(kernel, part),
                Ok(part) => captures.unwanted_scripts.push(&part.script_file),
                Err(why) if is_meant && captures.first_problem.is_none() => {
                    captures.first_problem = Some(format!("{kernel} could not be captured: {why}"));
                }
                Err(_) => {}
            }
        }
        captures
    }

    fn add(&mut self, kernel: &'a str, part: &'a ScriptPart) {
        let script = self
            .scripts
            .entry(&part.script_file)
            .or_insert(CapturedScript {
                kernel,
                parts: Vec::new(),
                original_names: Vec::new(),
            });
        script.parts.push(part);
        self.kernels.insert(kernel);
        self.dispatches += 1;
    }
}

impl CapturedScript<'_> {
    /// The parts that are in the file. Several processes may capture one kernel, and only the first
    /// writes its script. If that one's report is lost, another's is the best that there is.
    fn parts_in_file(&self) -> Vec<&ScriptPart> {
        let mut parts = self.parts.clone();
        if parts.iter().any(|part| part.is_written) {
            parts.retain(|part| part.is_written);
        } else {
            parts.truncate(1);
        }
        parts
    }
}

/// Returns where the kernels start.
fn add_originals(
    scripts: &mut IndexMap<&str, CapturedScript>,
    folder: &Path,
) -> io::Result<Vec<KernelSource>> {
    originals::keep_sources(folder)?;
    let mut sources = IndexSet::new();
    for (file, script) in scripts {
        let added = originals::add_to(file, folder, script.parts_in_file().len() > 1)?;
        script.original_names = added.defined_names;
        sources.extend(added.sources);
    }
    Ok(sources.into_iter().collect())
}

/// A single script becomes the replay. Several are run by it, one after another.
fn write_replay(scripts: &IndexMap<&str, CapturedScript>, folder: &Path) -> io::Result<()> {
    let replay = folder.join(REPLAY);
    if let Some((only, _)) = scripts.first()
        && scripts.len() == 1
    {
        return fs::rename(folder.join(only), replay);
    }

    let mut text = String::from("# Each of these also runs alone.\nset local on\n");
    for (file, script) in scripts {
        // Each script numbers its objects from 1, so they are released before the next.
        let parts = script.parts_in_file();
        let names = parts.iter().flat_map(|part| &part.defined_names);
        let names: Vec<&str> = names
            .chain(&script.original_names)
            .map(String::as_str)
            .collect();
        text += &format!("script {file}\nrelease {}\n", names.join(" "));
    }
    fs::write(replay, text)
}

/// Notes in `captured` if replaying the script would prove little about its kernel: either the
/// kernel changed no memory, or one of its large inputs held nothing but zeros.
fn note_weak_checks(script: &CapturedScript, folder: &Path, captured: &mut Captured) {
    let parts = script.parts_in_file();
    let mut input_files = parts.iter().flat_map(|part| &part.input_files);
    if parts.iter().all(|part| part.outputs == 0) {
        captured.unchanged.push(script.kernel.into());
    } else if input_files.any(|file| is_large_and_all_zero(&folder.join(file))) {
        captured.zero_inputs.push(script.kernel.into());
    }
}

fn is_large_and_all_zero(path: &Path) -> bool {
    let Ok(file) = File::open(path) else {
        return false;
    };
    let is_large = file
        .metadata()
        .is_ok_and(|metadata| metadata.len() > MAX_SMALL_INPUT_BYTES);
    is_large
        && BufReader::new(file)
            .bytes()
            .all(|byte| matches!(byte, Ok(0)))
}

fn total_bytes(folder: &Path) -> u64 {
    let entries = WalkDir::new(folder).into_iter().flatten();
    entries
        .filter_map(|entry| entry.metadata().ok())
        .filter(fs::Metadata::is_file)
        .map(|metadata| metadata.len())
        .sum()
}

fn incomplete(cause: String) -> Diagnosis {
    let cure = "--capture KERNEL#N takes another dispatch, \
        and if it is too large, --capture-limit allows more";
    Diagnosis::new(Code::CaptureIncomplete, cause, cure)
}

/// Says that no dispatch matched the request, and lists the kernels that did run. `None` if there
/// was no dispatch at all, which the profiler has a better diagnosis for.
fn nothing_matched(request: &Capture, totals: &Totals) -> Option<Diagnosis> {
    if totals.kernels.is_empty() {
        return None;
    }
    let kernels = totals.kernels.iter().take(MAX_LISTED_KERNELS);
    let listed: Vec<String> = kernels
        .map(|(name, kernel)| format!("{name} ({})", kernel.activity.dispatches))
        .collect();
    Some(Diagnosis::new(
        Code::NothingCaptured,
        format!("no dispatch matched --capture {request}"),
        format!(
            "the kernels and their dispatches were: {}",
            listed.join(", ")
        ),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn part(name: &str) -> ScriptPart {
        ScriptPart {
            script_file: "gemm.cltb".into(),
            is_written: false,
            defined_names: vec![name.into()],
            input_files: Vec::new(),
            outputs: 1,
        }
    }

    fn names_in_file(parts: &[ScriptPart]) -> Vec<String> {
        let script = CapturedScript {
            kernel: "gemm",
            parts: parts.iter().collect(),
            original_names: Vec::new(),
        };
        let parts = script.parts_in_file();
        parts
            .iter()
            .flat_map(|part| part.defined_names.clone())
            .collect()
    }

    #[test]
    fn a_script_is_described_by_the_process_that_wrote_it() {
        let mut parts = [part("first"), part("second")];
        assert_eq!(names_in_file(&parts), ["first"]);
        parts[1].is_written = true;
        assert_eq!(names_in_file(&parts), ["second"]);
    }
}
