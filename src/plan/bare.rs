//! A plan for a command line that has no manifest.

use super::launch::ShellStart;
use super::{Launch, OpenCl, Plan, RunSettings};
use crate::parse::Symptom;
use crate::project::manifest::{Expect, Rooted};
use crate::support::error::{At, Result};
use crate::support::files;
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
        opencl: Some(OpenCl::generic(driver.map(|driver| folder.join(driver)))),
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
