//! A plan for a command line that has no manifest.

use super::launch::ShellStart;
use super::{InputFile, Launch, OpenCl, Plan, RunSettings};
use crate::parse::Symptom;
use crate::project::manifest::{Expect, Rooted, Roots};
use crate::support::error::{At, Result};
use crate::support::files;
use indexmap::IndexSet;
use std::path::{self, Path, PathBuf};

/// Plans the command line in `settings.request.args`. It starts in `folder`, as it would from the
/// user's shell.
pub(crate) fn bare(
    settings: RunSettings,
    driver: Option<PathBuf>,
    folder: &Path,
    reads_stdin: bool,
) -> Result<Plan> {
    let request = &settings.request;
    let mut words = request.args.iter().map(String::as_str);
    let typed_executable = words.next().unwrap_or_default();
    let executable = locate(typed_executable, folder)?;

    let launch = Launch {
        executable: Rooted::literal(&executable),
        args: words.map(Rooted::literal).collect(),
        env: request
            .env
            .iter()
            .map(|(name, value)| (name.clone(), Rooted::literal(value)))
            .collect(),
        user_files: user_files(typed_executable, &executable),
        opencl: Some(OpenCl {
            is_used: settings.profiling.is_some(),
            ..OpenCl::generic(driver.map(|driver| folder.join(driver)))
        }),
        start: Some(ShellStart {
            folder: folder.into(),
            reads_stdin,
        }),
        timeout: settings.timeout,
        idle_timeout: settings.idle_timeout,
        expect: Expect::ExitCode,
        symptoms: Symptom::common()?,
        ..Launch::default()
    };
    let program = program_name(typed_executable).to_owned();
    Ok(Plan {
        program,
        ..Plan::new(launch, settings)
    })
}

/// The files that must go along to a target: the executable, if it was typed as a relative path. An
/// absolute path or a plain name is expected to exist on the target too.
fn user_files(typed_executable: &str, located: &str) -> Vec<PathBuf> {
    if typed_executable.contains('/') && Path::new(typed_executable).is_relative() {
        vec![located.into()]
    } else {
        Vec::new()
    }
}

/// The files in `folder` that the launch's arguments or hooks name by a relative path. On a target,
/// where the command starts in a clean folder, they must be put there.
pub(crate) fn files_named_by(launch: &Launch, folder: &Path) -> Vec<InputFile> {
    const MARKS_AROUND_A_PATH: &str = " =,;&|<>()'\"";
    let mut names = IndexSet::new();
    for word in launch.args.iter().chain(launch.hooks.words()) {
        let text = word.text(&Roots::new());
        let parts = text.split(|mark| MARKS_AROUND_A_PATH.contains(mark));
        for part in parts.chain([text.as_str()]) {
            names.insert(part.trim_start_matches("./").to_owned());
        }
    }
    names.retain(|name| files::stays_inside(name) && folder.join(name).is_file());

    let as_input = |name: String| InputFile {
        source: Rooted::literal(&folder.join(&name).to_string_lossy()),
        name,
    };
    names.into_iter().map(as_input).collect()
}

fn program_name(executable: &str) -> &str {
    executable.rsplit('/').next().unwrap_or_default()
}

/// A path becomes absolute. A plain name stays, to be searched for on `PATH`.
fn locate(executable: &str, folder: &Path) -> Result<String> {
    if !executable.contains('/') {
        return Ok(executable.into());
    }
    let path = path::absolute(folder.join(executable)).at("resolve", executable)?;
    Ok(files::utf8(&path)?.into())
}
