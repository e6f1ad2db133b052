//! `results export`, and the files that CK's users expect in a program's folder.

use super::{Context, output};
use crate::error::{At, Exit, Result};
use crate::execute::Outcome;
use crate::export::{self, Format};
use crate::files;
use std::fs;
use std::path::Path;

pub fn export(context: &Context, run: &str, format: Format, file: Option<&Path>) -> Result<Exit> {
    let folder = context.store.find(run)?;
    let run = folder.load()?;
    let write = |out: &mut dyn std::io::Write| export::write(format, &run, &folder, out);
    match file {
        Some(file) => {
            files::write_with(file, write)?;
            context
                .answer(&serde_json::json!({ "file": file.to_string_lossy() }), || format!("Wrote {}", file.display()))
        }
        None => output::stream(write).map(|()| Exit::Passed),
    }
}

/// CK users' scripts read the latest output from the program's `tmp/`.
pub fn copy_as_ck_does(outcome: &Outcome, program_folder: &Path, with_dvdt: bool) -> Result<()> {
    let (folder, last) = (program_folder.join("tmp"), outcome.run.repetitions.last());
    fs::create_dir_all(&folder).at("create", &folder)?;
    for (kept, name) in [
        (last.and_then(|last| last.stdout.as_ref()), "tmp-stdout.tmp"),
        (last.and_then(|last| last.stderr.as_ref()), "tmp-stderr.tmp"),
    ] {
        let copy = folder.join(name);
        kept.map_or_else(|| fs::write(&copy, ""), |kept| fs::copy(outcome.folder.0.join(kept), &copy).map(drop))
            .at("write", &copy)?;
    }
    if with_dvdt {
        // An earlier run's files would pass for this one's.
        let is_old = |name: &str| crate::text::pattern!(r"^tmp-dvdt-prof(-\d+)?\.json$").is_match(name);
        for entry in fs::read_dir(&folder).at("read", &folder)?.flatten() {
            if is_old(&entry.file_name().to_string_lossy()) {
                fs::remove_file(entry.path()).at("remove", entry.path())?;
            }
        }
        let numbered = outcome.run.repetitions.iter().enumerate().map(|(index, one)| (format!("-{index}"), one));
        for (suffix, repetition) in numbered.chain(last.map(|last| (String::new(), last))) {
            files::write_with(&folder.join(format!("tmp-dvdt-prof{suffix}.json")), |out| {
                export::write_dvdt(&outcome.run, Some(repetition), &outcome.folder, out)
            })?;
        }
    }
    Ok(())
}
