//! `results export`, and the files that CK's users expect in a program's folder.

use super::args::ExportArgs;
use super::{Context, output};
use crate::compare::{self, Comparison};
use crate::error::{At, Error, Exit, Result};
use crate::export::{self, Export, Format};
use crate::files;
use crate::record::{Status, Stored};
use serde_json::json;
use std::fs;
use std::io::Write;
use std::path::Path;

pub fn export(context: &Context, args: ExportArgs) -> Result<Exit> {
    if args.better.is_some() && args.to != Format::GithubBenchmark {
        return Err(Error::usage("only github-benchmark takes --better"));
    }
    let (stored, baseline) =
        (context.store.open(&args.run)?, args.baseline.map(|run| context.store.open(&run)).transpose()?);
    let comparison = baseline
        .as_ref()
        .map(|baseline| Comparison::of(baseline, &stored, args.threshold.unwrap_or(compare::THRESHOLD)))
        .transpose()?;
    if stored.run.status != Status::Passed {
        output::warning(&format!("{} did not pass: its status is {}", stored.run.id, stored.run.status.word()));
    }
    let export = Export { stored: &stored, baseline: baseline.as_ref().zip(comparison.as_ref()), better: args.better };
    let write = |out: &mut dyn Write| {
        export.write(args.to, out).map(|warning| warning.iter().for_each(|warning| output::warning(warning)))
    };
    match args.output {
        Some(file) => to_file(context, &file, write),
        // Held back, so that an error is the only document.
        None if context.json => {
            let mut content = Vec::new();
            write(&mut content)?;
            if args.to.is_json() {
                output::raw(&content)
            } else {
                output::json(&json!({ "content": String::from_utf8_lossy(&content) }))
            }
            .map(|()| Exit::Passed)
        }
        None => output::stream(write).map(|()| Exit::Passed),
    }
}

pub fn to_file(context: &Context, file: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Exit> {
    if file == Path::new("-") {
        return output::stream(write).map(|()| Exit::Passed);
    }
    files::write_with(file, write)?;
    context.answer(&json!({ "file": file.to_string_lossy() }), || format!("Wrote {}", file.display()))
}

/// CK users' scripts read the latest output from the program's `tmp/`.
pub fn copy_as_ck_does(stored: &Stored, program_folder: &Path, with_dvdt: bool) -> Result<()> {
    let (folder, last) = (program_folder.join("tmp"), stored.run.repetitions.last());
    fs::create_dir_all(&folder).at("create", &folder)?;
    for (kept, name) in [
        (last.and_then(|last| last.stdout.as_ref()), "tmp-stdout.tmp"),
        (last.and_then(|last| last.stderr.as_ref()), "tmp-stderr.tmp"),
    ] {
        let copy = folder.join(name);
        match kept {
            Some(kept) => files::copy(&stored.folder.file(kept)?, &copy)?,
            None => files::write_with(&copy, |_| Ok(()))?,
        }
    }
    if with_dvdt {
        // An earlier run's files would pass for this one's.
        let is_old = |name: &str| crate::text::pattern!(r"^tmp-dvdt-prof(-\d+)?\.json$").is_match(name);
        for entry in fs::read_dir(&folder).at("read", &folder)?.flatten() {
            if is_old(&entry.file_name().to_string_lossy()) {
                fs::remove_file(entry.path()).at("remove", entry.path())?;
            }
        }
        let numbered = stored.run.repetitions.iter().enumerate().map(|(index, one)| (format!("-{index}"), one));
        for (suffix, repetition) in numbered.chain(last.map(|last| (String::new(), last))) {
            files::write_with(&folder.join(format!("tmp-dvdt-prof{suffix}.json")), |out| {
                export::write_dvdt(&stored.run, Some(repetition), &stored.folder, out)
            })?;
        }
    }
    Ok(())
}
