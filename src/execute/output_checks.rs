//! Hashes the outputs of a repetition, and checks those that have an `expected` file.

use super::judge::Judgement;
use super::work_folder::KeptFiles;
use crate::analysis::outputs::{self, TypedFile};
use crate::plan::{OutputFile, Plan};
use crate::record::{Code, Diagnosis, OutputCheck, Reference, Status, Trust, ValueType};
use crate::support::error::{At, Result};
use crate::support::files;
use indexmap::IndexMap;
use std::path::Path;
use walkdir::WalkDir;

/// A folder among the outputs has no more of its files hashed.
const MAX_HASHED_FILES: usize = 100;

/// By its path in the working folder: the hash of each file among the plan's outputs.
pub(super) fn hashes(plan: &Plan, kept: &KeptFiles) -> IndexMap<String, String> {
    let mut hashes = IndexMap::new();
    for output in &plan.launch.outputs {
        let Some(top) = kept.get(&output.name).map(|file| &file.path) else {
            continue;
        };
        let entries = WalkDir::new(top).sort_by_file_name().into_iter().flatten();
        let plain_files = entries.filter(|entry| entry.file_type().is_file());
        for entry in plain_files.take(MAX_HASHED_FILES) {
            let below = entry.path().strip_prefix(top).ok().and_then(Path::to_str);
            if let (Some(below), Ok(hash)) = (below, files::sha256(entry.path())) {
                hashes.insert(files::plain_path(&format!("{}/{below}", output.name)), hash);
            }
        }
    }
    hashes
}

/// Fails a repetition that would pass, if an output that is checked is missing or not as expected.
pub(super) fn check(
    plan: &Plan,
    kept: &KeptFiles,
    judgement: &mut Judgement,
) -> Result<Vec<OutputCheck>> {
    let mut checks = Vec::new();
    if !judgement.has_passed() {
        return Ok(checks);
    }
    for output in &plan.launch.outputs {
        let Some(rule) = &output.rule else {
            continue;
        };
        let Some(file) = kept.get(&output.name).filter(|file| file.path.is_file()) else {
            judgement.diagnoses.push(missing(output));
            continue;
        };
        let Some(expected) = &output.expected else {
            std::fs::File::open(&file.path).at("read the output", &file.path)?;
            continue;
        };

        let path = expected.path(&plan.roots);
        let wanted = TypedFile {
            path: &path,
            value_type: type_of_expected(&path, rule.value_type),
        };
        let check = outputs::check(rule, &file.path, wanted, Reference::Expected)?;
        if !check.matches {
            let cure = format!(
                "if this output is right, copy it over {}",
                files::shown(&path)
            );
            judgement
                .diagnoses
                .push(Diagnosis::new(Code::WrongOutput, check.describe(), cure));
        }
        checks.push(check);
    }

    if !judgement.diagnoses.is_empty() {
        judgement.status = Status::Failed;
        judgement.trust = Trust::Void;
    }
    Ok(checks)
}

/// NumPy often makes the right answer, also for a program that writes bare numbers.
fn type_of_expected(path: &Path, of_output: ValueType) -> ValueType {
    match ValueType::by_ending(&path.to_string_lossy()) {
        ValueType::Npy if of_output != ValueType::Bytes => ValueType::Npy,
        _ => of_output,
    }
}

fn missing(output: &OutputFile) -> Diagnosis {
    Diagnosis::new(
        Code::NoFile,
        format!(
            "the program did not write {}, which is to be checked",
            output.name
        ),
        "it must be a plain file in the working folder",
    )
}
