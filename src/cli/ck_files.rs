//! The files that CK's users expect in a program's folder.

use crate::present::export;
use crate::record::Stored;
use crate::support::error::{At, Result};
use crate::support::files;
use std::fs;
use std::path::Path;

/// CK users' scripts read the latest output from the program's `tmp/`.
pub(crate) fn write(stored: &Stored, program_folder: &Path, with_dvdt: bool) -> Result<()> {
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
        let is_old = |name: &str| {
            crate::support::text::pattern!(r"^tmp-dvdt-prof(-\d+)?\.json$").is_match(name)
        };
        for entry in fs::read_dir(&folder).at("read", &folder)?.flatten() {
            if is_old(&entry.file_name().to_string_lossy()) {
                fs::remove_file(entry.path()).at("remove", entry.path())?;
            }
        }
        let numbered = stored
            .run
            .repetitions
            .iter()
            .enumerate()
            .map(|(index, one)| (format!("-{index}"), one));
        for (suffix, repetition) in numbered.chain(last.map(|last| (String::new(), last))) {
            files::write_with(&folder.join(format!("tmp-dvdt-prof{suffix}.json")), |out| {
                export::write_dvdt(&stored.run, Some(repetition), &stored.folder, out)
            })?;
        }
    }
    Ok(())
}
