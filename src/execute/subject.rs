//! What a run measures, file by file: it is recorded before the first repetition, and must stay the
//! same until the last.

use super::command::LocalCommand;
use crate::plan::Plan;
use crate::process;
use crate::project::manifest::{BUILD_DIR, LIBRARY_BUILD_DIR, PROGRAM_DIR, Rooted, SOURCE_DIR};
use crate::record::{FileDigest, HashedFile, Run};
use crate::support::error::{Error, Result};
use crate::support::files;
use std::path::{Path, PathBuf};

/// Fills in the run's inputs, files and fingerprint. Its builds must be recorded already.
pub(super) fn record(command: &LocalCommand<'_>, run: &mut Run) -> Result<()> {
    let plan = command.plan;
    if let Some(instance) = &mut run.instance.known
        && let Some(fingerprint) = plan.prebuilt_fingerprint()
    {
        instance.provenance.fingerprint = Some(fingerprint);
    }

    run.inputs = hash_inputs(command)?;
    for (name, path) in unbuilt_files(command) {
        if let Ok(digest) = files::quick_digest(&path) {
            run.files.push(FileDigest { name, digest });
        }
    }
    run.fingerprint = Some(run.find_fingerprint());
    Ok(())
}

fn hash_inputs(command: &LocalCommand<'_>) -> Result<Vec<HashedFile>> {
    let mut hashed = Vec::new();
    for (input, sha256) in command
        .plan
        .launch
        .inputs
        .iter()
        .zip(command.input_hashes()?)
    {
        hashed.push(HashedFile {
            name: input.name.clone(),
            sha256: sha256.clone(),
            source: Some(input.source.0.clone()).filter(|_| !is_built(&input.source)),
        });
    }
    Ok(hashed)
}

/// The files that take part in the run and that no build accounts for, each with its name for the
/// result: the executable, the program's files among the arguments, and a chosen OpenCL driver.
fn unbuilt_files(command: &LocalCommand<'_>) -> Vec<(String, PathBuf)> {
    let plan = command.plan;
    let launch = &plan.launch;
    let mut found = Vec::new();

    let is_armbench = Path::new(command.executable()) == process::own_binary();
    if !is_built(&launch.executable)
        && !is_armbench
        && let Ok(path) = command.locate_executable()
    {
        found.push((short_name(&launch.executable, plan), path));
    }
    for argument in &launch.args {
        if is_in(argument, [PROGRAM_DIR, SOURCE_DIR]) {
            found.push((short_name(argument, plan), argument.path(&plan.roots)));
        }
    }
    if let Some(driver) = launch
        .opencl
        .as_ref()
        .and_then(|opencl| opencl.driver.clone())
    {
        found.push((driver.display().to_string(), driver));
    }

    found.retain(|(_, path)| path.is_file());
    found
}

fn is_built(path: &Rooted) -> bool {
    is_in(path, [BUILD_DIR, LIBRARY_BUILD_DIR])
}

fn is_in(path: &Rooted, roots: [&str; 2]) -> bool {
    roots.iter().any(|root| path.relative_to(root).is_some())
}

/// A path without the folder that it starts in, which is another on each target.
fn short_name(path: &Rooted, plan: &Plan) -> String {
    path.relative_to(PROGRAM_DIR)
        .or_else(|| path.relative_to(SOURCE_DIR))
        .unwrap_or_else(|| path.text(&plan.roots))
}

/// Fails if the plan resumes a run that measured something else. Verdicts of two builds must not end
/// up in one result.
pub(super) fn check_resumable(plan: &Plan, run: &Run) -> Result<()> {
    let Some(earlier) = &plan.selection.earlier else {
        return Ok(());
    };
    let Some(earlier_build) = &earlier.resumes_build else {
        return Ok(());
    };
    let build = run.instance.known.as_ref().map(|known| &known.provenance);
    let what = if build.is_none_or(|build| build.fingerprint != earlier_build.fingerprint) {
        "the library has been built anew"
    } else if earlier.fingerprint.is_some() && earlier.fingerprint != run.fingerprint {
        "the program or one of its inputs has changed"
    } else {
        return Ok(());
    };

    let id = &earlier.id;
    let error = Error::usage(format!("{what} since {id}, so that run cannot be resumed"));
    Err(error.help("run it again from the start, or use --rerun-failed"))
}

/// The files that no lock protects, each with its size and date when the run began.
pub(super) struct SubjectWatch(Vec<(PathBuf, String)>);

impl SubjectWatch {
    pub(super) fn start(command: &LocalCommand<'_>) -> Self {
        let plan = command.plan;
        let mut paths = plan.prebuilt_files().unwrap_or_default();
        paths.extend(unbuilt_files(command).into_iter().map(|(_, path)| path));
        let inputs = plan.launch.inputs.iter();
        paths.extend(inputs.map(|input| input.source.path(&plan.roots)));

        let with_state = |path: PathBuf| state_of(&path).map(|state| (path, state));
        Self(paths.into_iter().filter_map(with_state).collect())
    }

    /// Fails if one of the files has been replaced. One that has gone fails the next start anyway.
    pub(super) fn check(&self) -> Result<()> {
        for (path, at_start) in &self.0 {
            if state_of(path).is_some_and(|now| now != *at_start) {
                let message = format!("{} changed during the run", files::shown(path));
                let help = "the figures of two versions are not mixed; run it again";
                return Err(Error::usage(message).help(help));
            }
        }
        Ok(())
    }
}

fn state_of(path: &Path) -> Option<String> {
    Some(files::size_and_date(&path.metadata().ok()?))
}
